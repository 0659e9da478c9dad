import re

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, press
from tests.server.console.test_councils import drop
from tests.support.rounds import Round

pytestmark = pytest.mark.slow


def panel(page):
    return page.get_by_role("region", name="Round", exact=True)


def answered(convener, *members, **fields):
    round = Round(convener, *members, **fields)
    for member in members:
        round.answer(member)
    return round


def test_a_moderator_cancels_and_decides_a_round_whose_convener_is_gone(page, room, author, reviewer):
    convener = room.standing("chief", room.admit())
    round = Round(convener, author, reviewer)
    round.answer(author, "Redis.")
    borrow(page, room.standing("lead"))
    press(page, "Skip reviewer", confirm="Cancel")
    assert not round.seat(reviewer)["skipped"]
    press(page, "Cancel the round", confirm="End the round")
    expect(panel(page).locator(".card")).to_contain_text(["Redis.", "skipped"])
    expect(panel(page).get_by_role("button")).to_have_text(["Download the brief"])

    room.remove(convener.machine)
    expect(panel(page)).to_contain_text("Its convener, chief, is gone")
    press(page, "Record the decision")
    page.get_by_label("Decision", exact=True).fill("Redis it is.")
    press(page, "Record")
    expect(panel(page)).to_contain_text("See the decision")
    assert "Redis it is." in round.brief()


def test_changing_a_decision_keeps_its_dissent(page, room, author, reviewer):
    lead = room.standing("lead")
    round = answered(lead, author, reviewer)
    round.as_convener("decision", decision=f"Postgres.\n\n{MARKUP}", dissent="Ops prefers Redis.")
    answered(lead, author, reviewer).as_convener("decision", decision="Another round's.")
    borrow(page, lead)
    page.evaluate(f"location.hash = 'thread={round.id}'")
    expect(page.locator(f"#entry-{round.id}")).to_be_attached()
    press(page, "Change the decision")
    decision = page.get_by_role("textbox", name="Decision", exact=True)
    expect(decision).to_have_value(f"Postgres.\n\n{MARKUP}")
    decision.fill("Postgres 17.")
    press(page, "Record")
    expect(page.get_by_role("dialog")).to_have_count(0)
    latest = room.owner.get(f"{room.relay_path}/decisions")["entries"][0]
    assert (latest["decision"], latest["dissent"]) == ("Postgres 17.", "Ops prefers Redis.")


def test_any_thread_is_decided_from_its_heading(page, room, author):
    lead = room.standing("lead")
    answered(lead, author, room.session()).as_convener("decision", decision="Another thread's.")
    asked = author.publish("Which queue?")
    borrow(page, lead)
    press(page, "Decide")
    decision = page.get_by_role("textbox", name="Decision", exact=True)
    expect(decision).to_have_value("")
    decision.fill("Postgres.")
    page.get_by_role("textbox", name="Dissent").fill("Ops prefers Redis.")
    press(page, "Record")
    expect(page.locator("#entries")).to_contain_text("Postgres.")
    press(page, "Decide")
    expect(page.get_by_role("textbox", name="Dissent")).to_have_value("Ops prefers Redis.")
    (found,) = room.owner.get(f"{room.relay_path}/decisions", thread_id=asked["entry_id"])["entries"]
    assert (found["decision"], found["on_thread"]) == ("Postgres.", True)


def test_a_deadline_is_called_one_and_namesakes_who_left_are_told_apart(page, room, clock):
    lead, host = room.standing("lead"), room.admit()
    twins = [room.session(host, title="worker") for _ in range(2)]
    round = Round(lead, *twins, deadline_seconds=5)
    clock.advance(6)
    assert [seat["state"] for seat in round.wait()["members"]] == ["interrupted"] * 2
    room.remove(host)
    borrow(page, lead)
    for name in (f"worker ({twin.id[:8]})" for twin in twins):
        expect(panel(page).locator(".card", has_text=name)).to_contain_text("no answer by the deadline")
        assert f"{name}: no answer by the deadline" in round.brief()
    closing = round.thread()[-1]["content"]
    assert closing.count("no answer by the deadline") == 2
    expect(page.locator("#entries")).to_contain_text("is closed")
    expect(page.locator("#log")).not_to_contain_text(twins[0].id)
    expect(page.locator("#log")).not_to_contain_text("interrupted")


def test_a_stale_page_cannot_approve_another_revisit(page, room, author, reviewer):
    round = answered(room.standing("chief", room.admit()), author, reviewer, revisit_needs_approval=True)
    round.as_convener("revisit", reason="The load figure was wrong.")
    borrow(page, room.standing("lead"))
    request = page.get_by_role("group", name="Awaiting approval")
    expect(request).to_contain_text("The load figure was wrong.")
    assert_accessible(page)

    page.route(f"**/rounds/{round.id}", lambda route: route.abort())
    room.owner.post(f"{round.path}/refuse")
    second = round.as_convener("revisit", reason="Force-push first.")["request_entry_id"]
    press(page, "Approve")
    expect(page.locator("#toasts")).to_contain_text("Another revisit awaits approval now")
    assert round.get()["request_entry_id"] == second

    page.unroute(f"**/rounds/{round.id}")
    expect(request).to_contain_text("Force-push first.")
    expect(request.locator(":focus")).to_have_count(0)
    press(page, "Approve")
    expect(panel(page)).to_contain_text("revision 2")


def test_a_round_from_the_page_does_not_trip_the_ping_budget(page, room, author, reviewer):
    room.set_policy("open", ping_budget=1)
    borrow(page, room.standing("guest", room.admit()))
    press(page, "Open a round")
    page.get_by_label("Question").fill("Which queue?")
    for name in ("/ author", "/ reviewer"):
        page.get_by_role("dialog").get_by_label(name).check()
    drop(page.get_by_role("dialog"), "load.csv")
    press(page, "Open the round")
    expect(panel(page)).to_contain_text("0 of 2 answered")
    expect(page.locator("#entries").get_by_role("list", name="Files")).to_contain_text("load.csv")
    assert not room.owner.get(room.relay_path)["paused"]


def test_the_form_tells_machines_apart_and_says_who_is_away(page, room):
    members = [room.standing(name, room.admit()) for name in ("ann", "bob")]
    borrow(page, room.standing("lead"))
    press(page, "Open a round")
    for each in members:
        label = f"desktop ({each.machine.id[:8]}) / {each.title} away since"
        expect(page.get_by_role("dialog").get_by_role("checkbox", name=label)).to_be_visible()


def test_on_a_phone_the_rooms_buttons_are_in_its_menu_and_resume_is_in_view(new_page, room, author):
    page = new_page(viewport={"width": 375, "height": 700})
    Round(room.standing("chief", room.admit()), author, room.session())
    borrow(page, room.standing("lead"))
    press(page, "Messages")
    expect(panel(page)).to_be_visible()
    expect(page.locator("#room-actions").get_by_role("button")).to_have_count(2)
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()


def test_a_rounds_answers_are_read_by_the_page_and_not_one_by_one(page, room):
    lead, members = room.standing("lead"), [room.standing(f"member {index}") for index in range(8)]
    round = Round(lead, *members, sealed=False)
    for each in members:
        round.answer(each, f"From {each.title}.")
        for _ in range(50 if each is members[3] else 0):
            lead.publish("Talk.", thread_id=round.id)
    pages = set()
    # The thread's own pages have a limit.
    page.on("request", lambda each: re.search(r"/rendered\?(?!.*limit)", each.url) and pages.add(each.url))
    borrow(page, lead)
    expect(panel(page).locator(".markdown")).to_have_text([f"From {each.title}." for each in members])
    assert len(pages) == 2
