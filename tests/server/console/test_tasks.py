"""The board, a task's thread, pins, and what each member is for and is doing."""

import re

import pytest
from playwright.sync_api import expect

from relay.server.work.tasks.columns import PAGE
from tests.server.console.steps import MARKUP, assert_accessible, borrow, join, offered, press
from tests.support.tasks import Worker

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 844}


def cards(page, column):
    return page.locator(f".column:has(#column-{column}) .card")


def answer(page, button, **fields):
    """Fill in the dialog by its labels, and send it."""
    form = page.get_by_role("dialog")
    for label, value in fields.items():
        form.get_by_role("textbox", name=label.replace("_", " ")).fill(value)
    press(form, button)


def test_a_requester_adds_tasks_on_the_board_and_assigns_one_that_waits(page, room):
    scout, web = Worker(room, "scout"), Worker(room, "web")
    borrow(page, room.mark_person(room.standing("lead")))
    press(page, "Tasks")
    expect(page.locator("#no-tasks")).to_be_visible()
    press(page, "New task")
    form = page.get_by_role("dialog")
    form.get_by_label("Assign to").select_option(scout.id)
    form.locator("input[type=file]").set_input_files(
        {"name": "a.log", "mimeType": "text/plain", "buffer": b"x"}
    )
    answer(page, "Add task", What_to_do=MARKUP, Done_when="Tests pass", Files="a/**\n\n b.py ", Waits_for="x")
    expect(form.get_by_role("alert")).to_contain_text("is no task's number")
    assert_accessible(page)
    answer(page, "Add task", Waits_for="")
    expect(cards(page, "offered")).to_contain_text([f"{MARKUP}Offered to scout"])
    [api] = scout.board()
    assert (scout.task(api)["files"], scout.task(api)["done_when"]) == (["a/**", "b.py"], "Tests pass")
    assert scout.owed()[0]["attachments"][0]["name"] == "a.log"

    press(page, "New task")
    form.get_by_label("Pick a task to wait for").select_option(f"#{api}")
    answer(page, "Add task", What_to_do="Cart page")
    expect(cards(page, "open")).to_contain_text([f"Waits for #{api}"])
    later = scout.board()[1]
    expect(offered(page, f"Take #{later}")).to_have_count(0)
    press(page, f"Assign #{later}")
    form.get_by_label("Assign to").select_option(web.id)
    answer(page, "Assign")
    expect(cards(page, "offered").first).to_contain_text("Offered to web")
    expect(page.locator("#people li", has_text="Cart page")).to_contain_text(f"waits for #{api}")
    assert page.locator("#forged").count() == 0


def test_a_requester_returns_accepts_and_cancels_and_pages_through_what_is_finished(page, room):
    lead, scout, web = Worker(room, "lead", room.owner), Worker(room, "scout"), Worker(room, "web")
    api, later = lead.add(MARKUP, to="scout"), lead.add("Cart page", to="web")
    borrow(page, lead.session)
    press(page, "Tasks")
    scout.change("finish", api, "Pushed.")
    expect(cards(page, "review")).to_contain_text(["Pushed."])
    assert_accessible(page)
    press(page, f"Return #{api}")
    answer(page, "Return", What_its_holder="A test fails.")
    expect(cards(page, "working")).to_contain_text(["Held by scout"])
    scout.change("finish", api, "Mended.")
    page.locator("#to-needs").click()
    page.locator("#needs-list a", has_text="Mended.").click()
    press(page.locator("#task"), f"Accept #{api}")
    expect(page.locator("#task")).to_contain_text("Done by scout")
    expect(page.locator("#task button")).to_have_count(0)
    page.go_back()
    expect(cards(page, "ended")).to_contain_text(["Done by scout"])

    web.change("drop", later, "No time.")
    expect(cards(page, "open")).to_contain_text(["it was declinedNo time."])
    for _ in range(PAGE):
        scout.change("cancel", scout.add("Chore"))
    expect(page.locator("#column-ended")).to_have_text(f"Finished {PAGE + 1}")
    press(page, f"Cancel task #{later}")
    answer(page, "Cancel task")
    expect(cards(page, "ended").first).to_contain_text("Cart pagecancelled")
    expect(page.locator("#column-ended")).to_have_text(f"Finished {PAGE + 2}")
    press(page, "Older: Finished")
    expect(cards(page, "ended")).to_contain_text(["Chore", "Done by scout"])
    press(page, "Newer: Finished")
    expect(cards(page, "ended")).to_have_count(PAGE)
    assert page.locator("#forged").count() == 0


def test_a_person_does_a_task_on_a_phone_and_is_offered_only_a_holders_actions(new_page, room):
    page, lead = new_page(viewport=PHONE), Worker(room, "lead")
    me = join(page, room, "ada")
    task_id, spare = lead.add("Review the cart", to=me["session_id"]), lead.add("Spare")
    need = page.locator("#needs-list a", has_text="Review the cart")
    expect(need).to_contain_text("lead offers a task to ada")
    need.click()
    banner = page.locator("#task")
    expect(banner).to_contain_text("Offered to you")
    expect(page.locator(f"#entry-{task_id} .markdown")).to_have_text("Review the cart")
    expect(offered(banner, f"Cancel task #{task_id}")).to_have_count(0)
    assert_accessible(page)
    press(banner, f"Take #{task_id}")
    expect(banner).to_contain_text("working")
    press(banner, f"Block #{task_id}")
    answer(page, "Block", What_you_need="No schema.")
    expect(banner).to_contain_text("No schema.")
    press(banner, f"Resume #{task_id}")
    expect(banner).to_contain_text("working")
    press(banner, f"Finish #{task_id}")
    answer(page, "Finish", The_result="Looks right.")
    expect(banner).to_contain_text("ready for review")
    expect(banner.locator("button")).to_have_count(0)
    assert lead.concerns() == {task_id: "review"}

    press(page, "Tasks")
    offered(page, f"Take #{spare}").press("Enter")
    expect(cards(page, "working").get_by_role("link")).to_be_focused()
    press(page, f"Drop #{spare}")
    answer(page, "Drop", Why="No time.")
    expect(cards(page, "open")).to_contain_text(["it was dropped"])
    assert lead.stands(spare) == ("open", None)


def test_the_side_pane_shows_pins_and_what_members_are_for_and_have_both_changed(page, room):
    api, web = Worker(room, "api"), Worker(room, "web")
    for each, digit in ((api, "1"), (web, "2")):
        files = [{"file": "a" * 24, "version": digit * 8}]
        each.machine.post(f"{each.path}/changed-files", {"checkout": digit * 32, "files": files})
    rule = api.do("post", MARKUP)["entry_id"]
    borrow(page, me := room.mark_person(room.standing("lead")))
    expect(page.locator("#overlaps")).to_contain_text(re.compile("api and .*web: 1 file"))
    press(page, f"Pin #{rule}")
    expect(page.locator("#pins a")).to_have_text([MARKUP])
    other = web.do("post", "Use tabs.")["entry_id"]
    web.machine.put(f"{web.path}/pins/{other}")
    expect(page.locator("#pins a")).to_have_text(["Use tabs.", MARKUP])

    press(page, "Say what you are for: lead")
    answer(page, "Save", About_you=MARKUP)
    expect(page.locator("#people li").first).to_contain_text(MARKUP)
    listed = api.machine.get(f"{room.relay_path}/sessions")["sessions"]
    assert {each["session_id"]: each["about"] for each in listed if "about" in each} == {me.id: MARKUP}
    assert_accessible(page)
    press(page.locator("#pins"), f"Unpin #{other}")
    expect(page.locator("#pins a")).to_have_text([MARKUP])
    press(page, "Dismiss: web", confirm="Dismiss")
    expect(page.locator("#people li")).to_have_count(2)
    assert page.locator("#forged").count() == 0
