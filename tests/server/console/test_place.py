"""The reader's place: what a link and a phone open, and what a redraw leaves alone."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import borrow, press
from tests.server.console.test_marker import LONG_ENOUGH_MS, reporting, unread
from tests.support.councils import Council, agenda, step

pytestmark = pytest.mark.slow

TOP = "(element) => Math.round(element.getBoundingClientRect().top)"


def test_a_phone_opens_a_thread_at_its_end_and_then_keeps_the_readers_place_focus_and_selection(
    new_page, room, author
):
    page, me = new_page(viewport={"width": 390, "height": 844}), room.standing("ops")
    thread = author.publish("Start")["entry_id"]
    steps = [author.publish(f"Step {index}", thread_id=thread)["entry_id"] for index in range(25)]
    borrow(page, me)
    last, middle = (page.locator(f"#entry-{steps[index]}") for index in (-1, 10))
    expect(last).to_be_attached()
    press(page, "Messages")
    expect(last).to_be_in_viewport()

    middle.evaluate("(entry) => entry.scrollIntoView()")
    reply = middle.get_by_role("button", name="Reply to")
    reply.focus()
    middle.locator(".markdown").evaluate("(body) => getSelection().selectAllChildren(body)")
    top = middle.evaluate(TOP)
    author.publish("Later", thread_id=thread)
    room.owner.post(f"{room.relay_path}/entries/{steps[0]}/redact")
    expect(page.locator("#entries")).to_contain_text(re.compile(r"\[redacted].*Later", re.DOTALL))
    expect(reply).to_be_focused()
    assert page.evaluate("getSelection().toString().trim()") == "Step 10"
    assert middle.evaluate(TOP) == pytest.approx(top, abs=1)
    press(page, "Threads")
    press(page, "Messages")
    assert middle.evaluate(TOP) == pytest.approx(top, abs=1)


def test_a_slow_link_shows_and_reads_no_other_thread_and_its_question_stays_marked(page, room, author):
    me = room.standing("ops")
    me.publish("Mine")
    borrow(page, me)
    address = page.url
    page.goto("about:blank")
    question = author.ask(me, content="May I merge?")["entry_id"]
    newest = author.publish("The newest")["entry_id"]
    held = []
    page.route(f"**/rendered?after={question - 1}&*", lambda route: held.append(route))
    page.goto(f"{address}#entry={question}")
    expect(page.locator("#threads")).to_contain_text("The newest")
    page.wait_for_timeout(LONG_ENOUGH_MS)
    expect(page.locator("#thread-title")).to_have_text("Loading…")
    assert page.locator("#entries > *").count() == 0 and unread(me) == [question, newest]

    with reporting(page):
        page.unroute_all(behavior="default")
    assert unread(me) == [newest]
    me.publish("Yes.", reply_to=question)
    expect(page.locator(".pointed")).to_contain_text("you answered")
    expect(page.locator(".pointed")).to_have_id(f"entry-{question}")


def test_one_answer_makes_a_room_readable_and_a_link_to_no_thread_still_opens_it(page, room, author):
    author.publish("Hello")
    borrow(page, room.standing("ops"))
    page.route(lambda url: "/v1/" in url and "/opening?" not in url, lambda route: route.abort())
    page.reload()
    for part in ("#threads", "#entries"):
        expect(page.locator(part)).to_contain_text("Hello")
    page.unroute_all()
    page.goto(f"{page.url}#thread=999999999")
    page.reload()
    expect(page.locator("#threads")).to_contain_text("Hello")
    expect(page.locator("#toasts")).not_to_be_empty()
    expect(page.locator("#entries")).to_be_empty()


def test_a_council_is_one_row_which_leads_to_the_step_that_waits_for_you(page, room):
    lead, me, bob = (room.standing(name) for name in ("lead", "ops", "bob"))
    council = Council(lead, me, bob, agenda=agenda(step("propose"), step("sum", "chair", sees=["propose"])))
    asked = council.question()["entry_id"]
    borrow(page, lead)
    rows = page.locator("#threads a")
    expect(rows).to_have_text([re.compile("Waiting for bob, ops")])
    expect(rows).to_have_attribute("href", f"#thread={council.id}")
    borrow(page, me)
    expect(rows).to_have_text([re.compile("You owe a reply")])
    expect(rows).to_have_attribute("href", f"#thread={asked}")
