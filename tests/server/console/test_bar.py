"""The room's bar and its menus, a new room's first steps, and a person's keys."""

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, offered, press
from tests.support.builders import make_room

pytestmark = pytest.mark.slow


def test_the_bar_is_one_line_and_its_menus_work_by_keyboard_through_a_redraw(page, api):
    room = make_room(api, "a long name " * 6 + "indeed")
    room.set_policy("roundtable")
    borrow(page, room.mark_person(room.standing("lead")))
    expect(page.locator("#mode")).to_be_visible()
    assert page.locator(".room-bar").bounding_box()["height"] < 56

    opener, focused = page.get_by_role("button", name="Room menu"), page.locator(":focus")
    opener.press("Enter")
    for key, item in (("End", "Pause"), ("ArrowUp", "Policy")):
        page.keyboard.press(key)
        expect(focused).to_have_text(item)
    assert_accessible(page)
    room.owner.post(f"{room.relay_path}/pause")
    expect(offered(page, "Pause")).to_have_count(0)
    expect(focused).to_have_text("Policy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="Speaking policy")).to_be_visible()
    expect(page.get_by_role("menu")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()


def test_a_person_makes_a_key_sees_it_and_revokes_it(page, room):
    borrow(page, room.mark_person(room.standing("ops")))
    press(page, "Devices and keys")
    press(page, "Make a key")
    page.get_by_label("Acts as").fill("builder")
    page.get_by_label("What it is for").fill(MARKUP)
    press(page, "Make the key")
    expect(page.get_by_role("dialog", name="Make a key")).to_contain_text("names such as ops-2")
    assert_accessible(page)
    page.get_by_label("Acts as").fill(" ops-ci ")
    press(page, "Make the key")
    assert page.get_by_label("Key", exact=True).input_value().startswith("relaykey")
    press(page.get_by_role("dialog", name="Keep this key"), "Close")
    expect(page.get_by_role("list", name="Your keys")).to_contain_text(f"{MARKUP}RevokeActs as ops-ci")
    (key,) = [each for each in room.owner.get(f"{room.relay_path}/keys") if not each["device"]]
    assert not key["moderates"] and round((key["expires_at"] - key["created_at"]) / 86_400_000) == 90

    press(page, f"Revoke {MARKUP}", confirm="Revoke")
    expect(page.get_by_text("You have made no key")).to_be_visible()
    assert [each["name"] for each in room.owner.get(f"{room.relay_path}/keys")] == ["ops"]


def test_a_new_room_says_what_to_do_first_until_someone_writes(page, room):
    borrow(page, room.standing("ops"))
    steps = page.get_by_role("region", name="First steps")
    expect(steps).to_contain_text("relay connect")
    assert_accessible(page)
    page.set_viewport_size({"width": 375, "height": 700})
    press(steps, "Make an invitation")
    press(page, "Cancel")
    steps.get_by_role("link", name="Write the first message").click()
    expect(page.get_by_label("Message", exact=True)).to_be_focused()
    room.session().publish("Hello.")
    expect(steps).to_contain_text("Start a thread")
    expect(page.get_by_text("Nobody has written here yet.")).to_have_count(0)
