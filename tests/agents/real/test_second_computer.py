"""The README's "A second computer", as it is written. 127.0.0.2 stands for the network."""

import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from tests.agents.real.steps import Mcp, Say
from tests.cli.command import run
from tests.server.console.conftest import browser  # noqa: F401
from tests.server.console.steps import press
from tests.support.far_proxy import FarProxy
from tests.support.project import PROJECT
from tests.support.server import RelayProcess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has 127.0.0.2.")


def written(command):
    """The arguments of the section's first `relay COMMAND`."""
    section = (PROJECT / "README.md").read_text().partition("## A second computer\n")[2].partition("\n## ")[0]
    return shlex.split(re.search(f"relay ({command}[^`\n]*)", section)[1], comments=True)


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_far_agent_asks_and_a_phone_answers(scratch, postgres, agent, model, browser):  # noqa: F811
    relay = RelayProcess(scratch, postgres.create_database(), RELAY_ADMIN_TOKEN=None)
    relay.options = [*written("serve")[1:], "--host", "127.0.0.2"]
    lan = f"https://127.0.0.2:{relay.port}"
    first = {"RELAY_URL": relay.url, "RELAY_DATA_DIR": scratch / "data", "RELAY_HOME": scratch / "home"}

    def link_from(command):
        return re.search(r"https://\S+", run(scratch, *written(command), **first).stdout)[0]

    with (
        relay,
        FarProxy(lan) as far,
        browser.new_context(ignore_https_errors=True) as desk_profile,
        browser.new_context(
            ignore_https_errors=True, viewport={"width": 375, "height": 700}
        ) as phone_profile,
    ):
        run(scratch, "new", "team", "--as", "lead", **first)
        link = far.moved(link_from("invite"))
        agent.command("relay", *(link if word == "LINK" else word for word in written("connect")))

        desk, phone = desk_profile.new_page(), phone_profile.new_page()
        desk.goto(link_from("device"))
        press(desk, "Add a device")
        phone.goto(desk.get_by_label("Device link", exact=True).input_value())

        asking = {"to": ["@human"], "content": "May I deploy?", "wait_seconds": 50}
        model.script(Mcp("ask", asking), Say("Finished."))
        connections = far.connections
        with agent.start(*agent.headless("Do the work")) as working:
            phone.locator("#needs").get_by_text("May I deploy?").click(timeout=120_000)
            expect(desk.locator("#people li", has_text="claude")).to_contain_text("listening")
            phone.get_by_label("Message", exact=True).fill("Yes, from my phone.")
            press(phone, "Send")
            assert working.wait(120) == 0

        assert "Yes, from my phone." in model.requests[1].text
        assert far.connections > connections
