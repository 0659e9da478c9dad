"""Logins that `relay watch --web` lends, and those that the released console stored."""

import json

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, join, lent_address, press

pytestmark = pytest.mark.slow


def assert_here_as(page, name):
    expect(page.locator("#people li").first).to_contain_text(f"{name}you")


def in_new_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def test_the_link_works_in_one_browser_and_elsewhere_says_what_to_do(page, new_page, room):
    address = lent_address(room.standing("ops"))
    assert room.owner.token not in address
    page.goto(address)
    assert_here_as(page, "ops")
    assert "#" not in page.url
    assert_here_as(in_new_tab(page, address), "ops")
    other = new_page()
    for link, cause in ((address, "used or has expired"), (address[:-9], "incomplete")):
        other.goto(link)
        expect(other.get_by_role("alert")).to_contain_text(cause)
        expect(other.get_by_role("alert")).to_contain_text("relay watch --web")
    assert_accessible(other)


def test_a_permalink_opens_after_its_tab_has_closed_for_seven_days(page, api, room, author, clock):
    number = author.publish()["entry_id"]
    borrow(page, room.standing("ops"))
    permalink = f"{api.url}/rooms/{room.id}#entry={number}"
    page.close()
    tab = in_new_tab(page, permalink)
    expect(tab.locator(f"#entry-{number}.pointed")).to_be_visible()
    expect(in_new_tab(page, api.url).locator("#rooms")).to_contain_text("as ops")
    assert room.owner.token not in str(page.context.storage_state())
    clock.advance(7 * 86_400)
    expect(in_new_tab(page, permalink).get_by_role("alert")).to_contain_text("relay watch --web")


def test_signing_out_ends_every_tab_and_leaves_the_machine_in_the_room(page, api, room):
    ops = room.standing("ops", room.admit())
    borrow(page, ops)
    address = page.url
    tab = in_new_tab(page, address)
    assert_here_as(tab, "ops")
    press(page, "Sign out")
    for each in (page, tab):
        expect(each.locator("#none")).to_be_visible()
    tab.goto(address)
    expect(tab.get_by_role("alert")).to_contain_text("has not joined")
    assert ops.machine.room_ids() == [room.id]


def test_a_borrowed_name_stays_an_agent_and_keeps_to_its_tab_where_the_browser_has_its_own(page, room):
    join(page, room, "visitor")
    borrow(page, room.standing("agent"))
    assert_here_as(page, "agent")
    assert_here_as(in_new_tab(page, page.url), "visitor")
    assert not any(each["person"] for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"])


def test_a_code_outlasts_an_outage(page, room):
    page.route("**/hand-overs", lambda route: route.abort())
    page.goto(lent_address(room.standing("ops")))
    expect(page.get_by_role("alert")).to_contain_text("keeps trying")
    page.unroute("**/hand-overs")
    assert_here_as(page, "ops")


def test_a_new_tab_waits_out_an_outage_for_its_login(page, room):
    borrow(page, room.standing("ops"))
    page.context.route("**/v1/**", lambda route: route.abort())
    tab = in_new_tab(page, page.url)
    expect(tab.get_by_role("alert")).to_contain_text("keeps trying")
    page.context.unroute("**/v1/**")
    assert_here_as(tab, "ops")
    expect(tab.locator("#outage")).to_be_hidden()


@pytest.mark.parametrize("storage", ["localStorage", "sessionStorage"])
def test_what_the_released_console_stored_still_opens(page, api, room, storage):
    invitation, visitor = room.invite(max_uses=2), room.standing("visitor", room.admit())
    visitor.machine.join(invitation)
    credential = visitor.machine.token
    kept = {f"seat.{room.id}": {"credential": credential, "session_id": visitor.id, "name": "visitor"}}
    if storage == "localStorage":
        kept["machine"] = {"machine_id": visitor.machine.id, "credential": credential, "joined": True}
    page.goto(api.url)
    for key, value in kept.items():
        page.evaluate(
            f"([key, value]) => {storage}.setItem(key, value)", [f"council-relay.1.{key}", json.dumps(value)]
        )
    page.goto(invitation.answer["invite_url"] if "machine" in kept else f"{api.url}/rooms/{room.id}")
    assert_here_as(page, "visitor")
    assert invitation.uses() == 1
