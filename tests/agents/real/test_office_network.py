"""A relay behind a private authority and a proxy with a password, whose variables an agent may strip."""

import select
import socket
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest

from relay.client import Participant
from tests.agents.real.steps import Mcp, Say
from tests.cli.colleague import link_to
from tests.client.test_network import PASSWORD, certificates, proxying, serve  # noqa: F401


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_the_bridge_and_hooks_use_what_connect_was_given(relay, room, agent, model, serve, certificates):  # noqa: F811
    arrivals = []

    class Front(BaseHTTPRequestHandler):
        def handle(self):
            arrivals.append(self.client_address)
            with suppress(OSError), socket.create_connection(("127.0.0.1", relay.port)) as far:
                other = {far: self.connection, self.connection: far}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    origin = f"https://localhost:{serve(Front, 'good')}"
    proxy = proxying(200, only=origin)
    lead = Participant.join(link_to(room), "lead", machine="desk", home=agent.folder / "lead")
    agent.environment["SSL_CERT_FILE"] = str(certificates / "trusted/ca.pem")
    for name, value in (
        ("https", f"http://me:{quote(PASSWORD, '')}@127.0.0.1:{serve(proxy)}"),
        ("no", "127.0.0.1"),
    ):
        agent.environment |= {f"{name}_proxy": value, f"{name.upper()}_PROXY": value}
    agent.command("relay", "connect", "gemini", link_to(room).replace(relay.url, origin), "--as", "scout")
    question = lead.ask("Which port?", "scout").entry_id
    model.script(Mcp("reply", {"reply_to": question, "content": "8080."}), Say("Finished."))

    agent.run("Do the work")

    assert model.saw("Which port?")
    assert [each.content for each in lead.question(question).answers] == ["8080."]
    assert 0 < len(arrivals) <= proxy.tunnels
