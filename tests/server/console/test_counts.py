"""What needs someone, what is unread and who would hear are shown wherever they are looking."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, press
from tests.support.builders import Machine
from tests.support.councils import Council, agenda, step
from tests.support.rounds import Round

pytestmark = pytest.mark.slow

PHONE = {"width": 375, "height": 700}
# The browser's own class still runs. Headless Chromium says that every tab has the focus.
RECORD_NOTICES = """
    window.notices = [];
    window.Notification = class extends Notification {
        constructor(...given) { super(...given); notices.push(this); }
    };
    document.hasFocus = () => Boolean(window.looking);
"""


def test_a_phone_shows_the_counts_in_every_pane_in_the_title_and_at_home(new_page, room, author):
    page, me = new_page(viewport=PHONE), room.standing("ops")
    me.publish("Mine")
    borrow(page, me)
    expect(page).to_have_title("review · Council Relay")
    press(page, "Messages")
    question = author.ask(me)["entry_id"]
    author.publish("It is urgent.", thread_id=question)
    expect(page).to_have_title("1 needs you · 2 unread · review · Council Relay")
    for pane in ("Messages", "Present", "Threads"):
        press(page, pane)
        for count in ("#to-needs", "#to-unread"):
            expect(page.locator(count)).to_be_in_viewport(ratio=1)
    expect(page.locator("#threads li").first).to_contain_text("2 unread")

    page.get_by_role("link", name="All your rooms").click()
    expect(page).to_have_title("1 needs you · 2 unread · Rooms · Council Relay")
    expect(page.locator("#rooms li")).to_have_text("review2 unreadas ops")
    assert_accessible(page)
    page.locator("#rooms a").click()
    press(page, "Present")
    page.locator("#to-needs").press("Enter")
    expect(page.locator("#needs-list a")).to_be_focused()
    page.locator("#to-unread").press("Enter")
    expect(page.locator(f"#entry-{question}.pointed")).to_be_in_viewport()
    expect(page).to_have_title("1 needs you · review · Council Relay")


def test_the_counts_outlast_scrolling_and_searching_until_all_is_marked_read(page, room, author):
    me = room.standing("ops")
    author.ask(me)
    for index in range(25):
        author.publish(f"Topic {index}")
    me.publish("Mine")
    borrow(page, me)
    expect(page.locator("#threads li").last).to_contain_text("1 unread")
    page.locator("#threads li").last.scroll_into_view_if_needed()
    expect(page.locator("#needs-list a")).to_be_in_viewport()
    page.get_by_label("Search this room").fill("nowhere")
    page.keyboard.press("Enter")
    expect(page.locator("#no-threads")).to_have_text("Nothing matches.")
    expect(page.locator("#needs-list a")).to_be_in_viewport()
    expect(page.locator("#to-unread")).to_have_text("26 unread")
    assert_accessible(page)
    press(page, "Mark all as read")
    expect(page).to_have_title("1 needs you · review · Council Relay")


def test_a_revisit_a_gate_and_a_pause_each_need_a_moderator(page, room):
    me, machine = room.standing("lead"), room.admit()
    room.mark_person(me)
    convener, *members = (room.standing(name, machine) for name in "abc")
    borrow(page, me)
    round = Round(convener, *members, revisit_needs_approval=True)
    for member in members:
        round.answer(member)
    round.as_convener("revisit", reason="New facts.")
    expect(page.locator("#to-needs")).to_have_text("1 needs you")
    council = Council(convener, *members, agenda=agenda(step("one", "chair", may=["finish"], gate=True)))
    council.answer(members[0], "FINISH: Enough.")
    expect(page.locator("#to-needs")).to_have_text("2 need you")
    room.set_policy("open", ping_budget=1)
    convener.publish(ping=members)
    expect(page.locator("#needs-list .badge")).to_have_text(["Paused", "Approval", "Approval"])
    expect(page).to_have_title(re.compile("^3 need you"))


def test_a_message_that_arrives_above_a_tall_round_is_pointed_out(new_page, room, author):
    page, me, machine = new_page(viewport=PHONE), room.standing("lead"), room.admit()
    members = [room.standing(name, machine) for name in "abcdefgh"]
    round = Round(me, *members)
    borrow(page, me)
    press(page, "Messages")
    page.locator("#round li").last.scroll_into_view_if_needed()
    aside = author.publish("Wait for me.", thread_id=round.get()["round_id"])["entry_id"]
    page.get_by_role("link", name="1 unread in this thread").press("Enter")
    expect(page.locator(f"#entry-{aside}")).to_be_in_viewport()
    expect(page.locator("#out-of-sight")).to_be_hidden()
    expect(page.locator("#to-unread")).to_be_hidden()


def test_the_browser_tells_once_of_what_is_new_and_only_after_opting_in(new_page, room, author):
    page, me = new_page(permissions=["notifications"]), room.standing("ops")
    page.add_init_script(RECORD_NOTICES)

    def told_after_asking(content, count):
        author.ask(me, content=content)
        expect(page.locator("#needs-list a")).to_have_count(count)
        return page.evaluate("notices.map((each) => [each.title, each.body])")

    def switch(on):
        press(page, "Notifications")
        page.get_by_label("Notify me in this browser").set_checked(on)
        page.wait_for_function("on => ('council-relay.1.told' in localStorage) === on", arg=on)
        press(page, "Close")

    borrow(page, me)
    assert told_after_asking("Before?", 1) == []
    switch(True)
    assert told_after_asking("Deploy?", 2) == [["author asks ops in review", "Deploy?"]]
    page.evaluate("notices[0].dispatchEvent(new Event('click'))")
    expect(page.locator(".pointed")).to_contain_text("Deploy?")
    page.reload()
    assert told_after_asking("Again?", 3) == [["author asks ops in review", "Again?"]]
    page.evaluate("window.looking = true")
    assert len(told_after_asking("In view?", 4)) == 1
    page.evaluate("window.looking = false")
    switch(False)
    assert len(told_after_asking("After?", 5)) == 1


def test_each_state_is_kept_fresh_and_namesakes_are_told_apart(page, api, room, clock):
    first, second = (room.admit(Machine(api, "vm")) for _ in range(2))
    coder, _ = room.standing("coder", first), room.standing("tester", second)
    borrow(page, room.standing("lead"))
    row = page.locator("#people li", has_text=f"vm ({first.id[:8]}) / coder")
    expect(row).to_contain_text(re.compile(r"away since \d"))
    for attention in ("working", "listening"):
        first.post(f"{room.relay_path}/participants/{coder.id}/check-in", {"attention": attention})
        expect(row.locator(".attention")).to_have_text(attention)
    clock.advance(91)
    expect(row).to_contain_text("away since")
    press(page, "Members")
    expect(page.get_by_role("dialog")).to_contain_text(f"vm ({second.id[:8]})tester")
    press(page, f"Remove vm ({second.id[:8]})", confirm="Remove")
    # The other's messages may still be on the page, so the one that stays keeps its mark.
    expect(page.locator("#people .name")).to_have_text(["laptop / lead", f"vm ({first.id[:8]}) / coder"])
