"""From a change to a warning through the real bridge and hook, with all that they send on record."""

import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from relay.agents.overlap import checkout
from tests.agents.connect.window import Window, connect
from tests.cli.colleague import Colleague
from tests.support.repository import Repository
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SECRET = "src/secret_plans.py"


@contextmanager
def recording(url):
    """While `is_down`, it hangs up on whatever is about changed files."""
    target, wire = urlsplit(url), SimpleNamespace(sent=[], is_down=False, refused=0)

    class Connection(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((target.hostname, target.port)) as relay:
                other = {relay: self.request, self.request: relay}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    if wire.is_down and b"/changed-files" in data:
                        wire.refused += 1
                        return
                    wire.sent += [data] * (source is self.request)
                    other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        wire.url = f"http://127.0.0.1:{proxy.server_address[1]}"
        try:
            yield wire
        finally:
            proxy.shutdown()


def test_both_are_warned_after_an_outage_and_the_relay_is_sent_no_path(relay, room, tmp_path):
    main = Repository(tmp_path / "checkout-one").commit({SECRET: "0", ".gitignore": "home"})
    main.git("worktree", "add", "-q", "-b", "secret-branch", tmp_path / "checkout-two")
    linked = Repository(tmp_path / "checkout-two")
    with recording(relay.url) as wire:
        api, web = (
            Window(connect(Colleague(folder / "home", wire.url), room, name, origin=wire.url))
            for name, folder in (("api", main.folder), ("web", linked.folder / "src"))
        )
        with api.bridged(), web.bridged():
            for window in (api, web):
                assert window.after_tool() == ""
                wait_until(lambda: checkout.in_room(window.place.home, room.id))  # noqa: B023
            assert not any(b"/changed-files" in each or b"/overlaps" in each for each in wire.sent)
            wire.is_down = True
            main.write({SECRET: "secret content"})
            linked.commit({SECRET: "other secret content"})
            assert api.after_tool() == web.after_tool() == ""
            wait_until(lambda: wire.refused, 60)
            wire.is_down = False
            for window, other in ((api, "web"), (web, "api")):
                wait_until(window.place.notices_file.exists, 90)
                assert f'/{other}" has also changed "{SECRET}"' in window.after_tool()
                assert window.after_tool() == ""
        status = Colleague(api.place.home, wire.url).text("status")
        assert re.search(r"/api and \S+/web: 1 file\n", status)
    sent = b"".join(wire.sent)
    assert b'"version"' in sent
    for hidden in (
        "secret_plans",
        "secret content",
        "secret-branch",
        "checkout-",
        main.git("rev-parse", "HEAD"),
    ):
        assert hidden.encode() not in sent
