"""The commands that open a browser. `BROWSER` names a program that only notes what it was given."""

import stat
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from relay.client.home import Home
from tests.cli.colleague import Colleague
from tests.support.server import clean_environment
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def opener(tmp_path):
    """The setting, and a function that waits for the address."""
    program, noted = tmp_path / "opener", tmp_path / "address"
    program.write_text(f'#!/bin/sh\necho "$1" > {noted}\n')
    program.chmod(0o700)
    return {"BROWSER": program}, lambda: wait_until(lambda: noted.exists() and noted.read_text().strip(), 60)


def test_watch_opens_the_room_with_no_credential_in_the_browsers_arguments_or_history(
    page, relay, room, tmp_path, opener
):
    setting, opened = opener
    colleague = Colleague(tmp_path / "home", relay.url, **setting).join(room, "ops & <co>")
    with colleague.started("watch", "--web") as command:
        assert command.wait() == 0
    file = tmp_path / "home/open.html"
    assert opened() == file.as_uri() and stat.S_IMODE(file.stat().st_mode) == 0o600
    credential = Home(colleague.home).load().identities[relay.url].credential
    assert credential not in file.read_text()
    page.goto(opened())
    expect(page.locator("#people")).to_contain_text("desk / ops & <co>you")
    assert page.url == f"{relay.url}/rooms/{room.id}"
    assert credential not in str(page.context.storage_state())
    page.get_by_role("link", name="All your rooms").click()
    expect(page.locator("#rooms")).to_contain_text("review")


def test_the_demo_leaves_its_council_on_show_until_it_is_stopped(page, opener):
    setting, opened = opener
    command = [sys.executable, "-m", "relay", "demo", "--web"]
    with subprocess.Popen(command, env=clean_environment(**setting), stdout=subprocess.DEVNULL) as demo:
        try:
            page.goto(opened())
            expect(page.locator("#entries")).to_contain_text("Recommendation: Postgres.")
            page.get_by_role("list", name="Steps").get_by_role("button", name="propose.1").click()
            expect(page.locator("#round li .markdown")).to_have_count(2)
        finally:
            demo.terminate()
    assert demo.returncode == 0
