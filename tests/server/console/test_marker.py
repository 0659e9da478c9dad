"""What the console has shown is read, and a sender sees who has read."""

import json

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import borrow, press
from tests.support.builders import ids
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# Well past the time for which a message must stay on screen.
LONG_ENOUGH_MS = 1300
SET_VISIBILITY = """state => {
    Object.defineProperty(document, "visibilityState", { value: state, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def own(session):
    return f"{session.room.relay_path}/participants/{session.id}"


def unread(session):
    return ids(session.machine.get(f"{own(session)}/unread"))


def reporting(page):
    return page.expect_response(lambda response: response.url.endswith("/read"))


def test_only_what_was_on_screen_is_read_in_one_call(page, room, author):
    me = room.standing("ops")
    elsewhere = author.publish("Another thread")["entry_id"]
    thread = author.publish("Start")["entry_id"]
    steps = [author.publish(f"Step {index}", thread_id=thread)["entry_id"] for index in range(25)]
    with reporting(page):
        borrow(page, me)
    left = unread(me)
    assert {elsewhere, thread, steps[10]} <= set(left) and not set(steps[-4:]) & set(left)
    with reporting(page):
        page.locator(f"#entry-{thread}").scroll_into_view_if_needed()
    assert thread not in unread(me) and steps[12] in unread(me)


def test_nothing_is_read_in_a_hidden_pane_or_tab_until_it_shows(new_page, room, author):
    page, me = new_page(viewport={"width": 375, "height": 700}), room.standing("ops")
    first = author.publish("First")["entry_id"]
    borrow(page, me)
    expect(page.locator("#entries .markdown")).to_have_count(1)
    page.wait_for_timeout(LONG_ENOUGH_MS)
    assert unread(me) == [first]
    with reporting(page):
        press(page, "Messages")
    assert unread(me) == []

    # Headless Chromium calls every tab visible.
    page.evaluate(SET_VISIBILITY, "hidden")
    second = author.publish("Second", thread_id=first)["entry_id"]
    expect(page.locator("#entries .markdown")).to_have_count(2)
    page.wait_for_timeout(LONG_ENOUGH_MS)
    assert unread(me) == [second]
    with reporting(page):
        page.evaluate(SET_VISIBILITY, "visible")
    assert unread(me) == []


def test_answers_in_the_round_panel_are_read_though_their_entries_are_out_of_sight(
    page, room, author, reviewer
):
    me = room.standing("lead")
    opened = me.machine.post(f"{own(me)}/rounds", {"content": "Which?", "to": ["author", "reviewer"]})
    for member in (author, reviewer):
        member.publish("Postgres.", reply_to=opened["round_id"])
    answers = {
        seat["reply_entry_id"]
        for seat in me.machine.get(f"{room.relay_path}/rounds/{opened['round_id']}")["members"]
    }
    for index in range(31):
        author.publish(f"Aside {index}", thread_id=opened["round_id"])
    assert answers <= set(unread(me))
    borrow(page, me)
    expect(page.locator("#round .markdown").last).to_be_in_viewport()
    wait_until(lambda: not answers & set(unread(me)))
    page.wait_for_timeout(LONG_ENOUGH_MS)
    assert unread(me)


def test_a_sender_sees_a_standing_recipient_read_and_answer_and_nothing_of_a_gateway(page, room, reviewer):
    me, tester = room.standing("lead"), room.standing("tester", room.admit())
    post = me.publish("Note this.", ping=[tester, reviewer])
    question = me.ask(tester, reviewer, thread_id=post["entry_id"])
    reviewer.receipt(question, "delivered")
    borrow(page, me)
    of_post, of_question = (page.locator(f"#entry-{each['entry_id']} li") for each in (post, question))
    expect(of_post).to_have_text(["tester has not read it yet"])
    expect(of_question).to_have_text(
        ["reviewer owes a reply", "tester has not read it yet, and owes a reply"]
    )

    page.wait_for_timeout(LONG_ENOUGH_MS)
    asked = []
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    tester.machine.post(f"{own(tester)}/read", {"entry_ids": [post["entry_id"]]})
    expect(of_post).to_have_text(["tester has read it"])
    assert "recipients" in asked and "rendered" not in asked
    tester.machine.post(f"{own(tester)}/read", {"entry_ids": [question["entry_id"]]})
    expect(of_question.last).to_have_text("tester has read it, and owes a reply")
    tester.publish("Noted.", reply_to=post["entry_id"])
    expect(of_post).to_have_text(["tester answered"])


def test_drafts_in_the_first_stored_format_open_and_send(page, room, reviewer):
    me = room.standing("ops")
    question = reviewer.ask(me)["entry_id"]
    drafts = {
        question: {"content": "Yes.", "ping": [], "required": False, "reply": question, "key": "one"},
        "new": {"content": "Ready?", "ping": [reviewer.id], "required": True, "reply": None, "key": "two"},
    }
    stored = {f"draft.{me.id}.{thread}": draft for thread, draft in drafts.items()}
    stored[f"seat.{room.id}"] = {"credential": me.machine.token, "session_id": me.id, "name": "ops"}
    page.goto(me.machine.api.url)
    for key, value in stored.items():
        page.evaluate("pair => localStorage.setItem(...pair)", [f"council-relay.1.{key}", json.dumps(value)])
    for address, draft in zip((f"thread={question}", "new"), drafts.values(), strict=True):
        page.goto(f"{me.machine.api.url}/rooms/{room.id}#{address}")
        expect(page.get_by_label("Message", exact=True)).to_have_value(draft["content"])
        press(page, "Send")
        expect(page.locator("#entries")).to_contain_text(draft["content"])
    sent = [(e["content"], e.get("reply_to"), "replies" in e) for e in reviewer.inbox()["entries"]]
    assert sent == [("Yes.", question, False), ("Ready?", None, True)]


def test_a_person_is_listening_only_while_the_page_is_in_view(page, room):
    me = room.standing("ops")

    def attention():
        return me.machine.get(f"{room.relay_path}/sessions")["sessions"][0]["attention"]

    borrow(page, me)
    wait_until(lambda: attention() == "listening")
    page.evaluate(SET_VISIBILITY, "hidden")
    wait_until(lambda: attention() == "away")
