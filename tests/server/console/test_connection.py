"""The console says how things stand with many tabs, and with a relay that hangs or has lost its database."""

import os
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, press
from tests.support.builders import make_room
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow


@pytest.fixture
def own_relay(scratch, database):
    with RelayProcess(scratch, database) as relay:
        yield relay


@contextmanager
def hung(relay):
    os.killpg(relay.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(relay.process.pid, signal.SIGCONT)


@contextmanager
def unreachable(database, relay_database):
    relay_database.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")
    try:
        relay_database.execute(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{database.name}'"
        )
        yield
    finally:
        relay_database.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")


def status(page):
    return page.locator("#connection")


def test_eight_tabs_all_keep_up_and_the_one_turned_to_is_live(page, room):
    borrow(page, room.standing("ops"))
    tabs = [page]
    for _ in range(7):
        tabs.append(page.context.new_page())
        tabs[-1].goto(page.url)
        expect(status(tabs[-1])).to_have_text("Live")
    room.session().publish("To all tabs")
    for tab in tabs:
        expect(tab.locator("#threads")).to_contain_text("To all tabs")
    states = [status(tab).inner_text() for tab in tabs]
    assert sorted(states) == ["Live"] * 3 + ["Updates every 5 s"] * 5
    waiting = [tab for tab, state in zip(tabs, states, strict=True) if state != "Live"]
    waiting[0].evaluate("dispatchEvent(new Event('focus'))")
    expect(status(waiting[0])).to_have_text("Live")
    for tab in tabs:
        if tab is not waiting[1]:
            tab.close()
    expect(status(waiting[1])).to_have_text("Live")


def test_a_hung_relay_is_not_live_and_frees_a_dialog_that_is_saving(page, own_relay):
    room = make_room(own_relay.api)
    borrow(page, room.standing("lead"))
    press(page, "Policy")
    page.get_by_label("Ping budget").fill("7")
    with hung(own_relay):
        press(page, "Set the policy")
        expect(page.get_by_role("dialog")).to_contain_text("It may still do this", timeout=40_000)
        expect(page.get_by_label("Ping budget")).to_have_value("7")
        press(page, "Cancel")
        expect(status(page)).to_have_text("Reconnecting")
    room.session().publish("Back again")
    expect(status(page)).to_have_text("Live")
    expect(page.locator("#threads")).to_contain_text("Back again")


def test_without_its_database_a_relay_is_not_live_and_no_room_seems_lost(page, own_relay, relay_database):
    borrow(page, make_room(own_relay.api).standing("ops"))
    home = page.context.new_page()
    with unreachable(own_relay.database, relay_database):
        home.goto(own_relay.url)
        expect(home.get_by_role("alert")).to_contain_text("Your rooms could not be read")
        expect(home.locator("#none")).to_be_hidden()
        assert_accessible(home)
        expect(status(page)).to_have_text("Reconnecting")
        page.reload()
        expect(page.locator("#outage")).to_be_visible()
    expect(home.locator("#rooms a strong")).to_have_text("review")
    expect(home.locator("#outage")).to_be_hidden()
    expect(status(page)).to_have_text("Live")
    expect(page.locator("#outage")).to_be_hidden()
