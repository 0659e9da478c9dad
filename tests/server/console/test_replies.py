"""Declining, asking back and sending only a file, and what must outlast others' doings meanwhile."""

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, device_link, press
from tests.server.console.test_composer import box, effect, me, send, written
from tests.server.console.test_files import pick
from tests.support.attachments import PNG, say

__all__ = ["me"]

pytestmark = pytest.mark.slow

OPENING = "Before the release goes out tonight, may I also"


def test_on_a_phone_questions_are_told_apart_asked_about_and_declined(new_page, room, me, author):
    page, other = new_page(viewport={"width": 390, "height": 844}), room.standing("other")
    first = author.ask(me, other, content=f"{OPENING} delete the backups?")["entry_id"]
    second = author.ask(me, content=f"{OPENING} fix a typo?", thread_id=first)["entry_id"]
    borrow(page, me)
    page.locator("#threads a").click()
    choices = page.locator("#answers label > span")
    expect(choices).to_contain_text(["delete the backups?", "fix a typo?", "Comment"])
    assert choices.evaluate_all("all => all.every((each) => each.scrollWidth <= each.clientWidth)")

    press(page, f"Reply to #{second}")
    page.get_by_label("Needs a reply").check()
    box(page).fill("Which typo?")
    expect(effect(page)).to_contain_text(f"Asks about #{second}, and answers nothing. Pings author, who must")
    send(page)
    assert [each["content"] for each in author.pending()] == ["Which typo?"]

    press(page, f"Decline #{first}")
    page.get_by_label("Why you will not answer").fill("Not mine to say.")
    assert_accessible(page)
    press(page.get_by_role("dialog"), "Decline")
    reason = {"entry_id": first, "content": "Nor mine."}
    other.machine.post(f"{room.relay_path}/participants/{other.id}/decline", reason)
    for words in ("you declined", "other declined"):
        expect(page.locator(f"#entry-{first}").get_by_role("link", name=words)).to_be_attached()
    expect(page.locator("#entries")).to_contain_text("Not mine to say.")
    assert [each["entry_id"] for each in me.pending()] == [second]


def test_a_log_keeps_its_place_and_a_picture_goes_alone_to_a_relay_that_hangs(page, room, me, reviewer):
    log = "".join(f"\x1b[31mline {each}\x1b[0m\n" for each in range(300)).encode()
    question = say(room.standing("bot"), "ask", {"build.log": log}, to=["ops", "reviewer"])["entry_id"]
    borrow(page, me)
    press(page, "Preview build.log")
    lines = page.locator(".files pre")
    expect(lines).to_contain_text("line 298 line 299")
    lines.evaluate("each => each.scrollTop = 900")
    reviewer.publish("Seen.", reply_to=question)
    expect(page.locator(f"#entry-{question}")).to_contain_text("reviewer answered")
    assert lines.evaluate("each => each.scrollTop") == 900

    press(page, f"Reply to #{question}")
    press(page, "Send")
    expect(page.locator("#unsent")).to_have_text("Not sent. Write something, or attach a file.")
    pick(page, {"shot.png": PNG})
    expect(page.locator("#held")).to_contain_text("shot.png")
    hung = []
    page.route("**/reply", lambda route: hung.append(route))
    with page.expect_request("**/reply"):
        press(page, "Send")
    expect(page.locator("#send")).to_have_text("Sending…")
    expect(page.locator("#unsent")).to_be_empty()
    page.unroute_all()
    expect(page.locator("#entries")).to_contain_text("Sent shot.png")
    expect(page.locator("#send")).to_have_text("Send")
    assert [each["reply_to"] for each in written(me)] == [question]


def test_a_draft_outlasts_a_new_link_and_another_tabs_draft_leaves_the_pings(page, me, author):
    author.publish()
    borrow(page, me)
    page.locator("#ping-summary").click()
    page.locator("#ping").get_by_label("author").check()
    other = page.context.new_page()
    borrow(other, me)
    expect(effect(other)).to_have_text("Answers nothing. Pings nobody.")
    box(other).fill("From the other tab.")
    expect(page.locator("#drafts")).to_contain_text("From the other tab.")
    expect(effect(page)).to_have_text("Answers nothing. Pings author.")
    other.close()
    third = page.context.new_page()
    third.goto(device_link(me))
    expect(box(third)).to_have_value("From the other tab.")
