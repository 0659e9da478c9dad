import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, join, press
from tests.support.builders import make_room
from tests.support.rounds import Round

pytestmark = pytest.mark.slow


def items(page):
    return page.locator("#needs-list a")


def assert_points_at(page, entry_id):
    expect(page.locator(f"#entry-{entry_id}.pointed")).to_be_in_viewport()


def test_questions_in_every_room_are_listed_and_open_their_message_until_answered(page, api, room, author):
    other = make_room(api, MARKUP)
    there, here = join(page, other, "visitor"), join(page, room, "ops")
    expect(page.locator("#needs")).to_be_hidden()
    far = other.session(title=MARKUP).ask(there["session_id"], content=MARKUP)["entry_id"]
    near = author.ask(here["session_id"])["entry_id"]
    expect(items(page)).to_contain_text(["author asks ops in review", f"{MARKUP} asks visitor in {MARKUP}"])
    assert_accessible(page)
    items(page).first.click()
    assert_points_at(page, near)
    press(page, f"Reply to #{near}")
    page.keyboard.type("Yes.")
    press(page, "Send")
    expect(page.locator("#needs-title")).to_have_text("Needs you · 1")

    page.get_by_role("link", name="All your rooms").click()
    expect(page.locator(".page-home #needs-list a")).to_have_count(1)
    assert page.locator("#forged").count() == 0
    assert_accessible(page)
    items(page).click()
    assert_points_at(page, far)


def test_an_approval_opens_its_request_below_a_tall_round_on_a_phone_and_again(new_page, room):
    page, machine = new_page(viewport={"width": 375, "height": 700}), room.admit()
    convener, *members = (room.standing(name, machine) for name in "abcdefg")
    round = Round(convener, *members, revisit_needs_approval=True)
    for member in members:
        round.answer(member)
    round.as_convener("revisit", reason="New facts.")
    borrow(page, room.standing("lead"))
    page.get_by_role("link", name="All your rooms").click()
    page.locator(".page-home #needs-list a").click()
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_be_in_viewport()
    page.locator(".pointed").scroll_into_view_if_needed()
    expect(approve).not_to_be_in_viewport()
    press(page, "Threads")
    items(page).click()
    expect(approve).to_be_in_viewport()
    press(page, "Approve")
    expect(items(page)).to_have_count(0)


def test_a_device_follows_an_item_to_another_room_that_it_was_added_to_and_outlasts_its_tabs(page, api, room):
    other = make_room(api, "other", owner=room.owner)
    borrow(page, me := other.mark_person(other.standing("me")))
    asker = other.session(other.admit())
    asker.ask(other.standing("agent"))
    question = asker.ask(me)["entry_id"]
    borrow(page, room.standing("ops"))
    expect(items(page)).to_have_count(1)
    with page.context.expect_page() as opened:
        items(page).click(modifiers=["Control"])
    assert_points_at(opened.value, question)
    expect(opened.value.locator("#people li").first).to_contain_text("laptop / me")
    address, context = opened.value.url, page.context
    assert room.owner.token not in str(context.storage_state()) + address
    for each in context.pages:
        each.close()
    later = context.new_page()
    later.goto(address)
    expect(later.locator("#people li").first).to_contain_text("laptop / me")
