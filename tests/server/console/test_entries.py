"""What a thread shows of its entries is true, and is in names and words."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, press
from tests.support.councils import Council
from tests.support.rounds import Round

pytestmark = pytest.mark.slow

ID_OR_CODE = re.compile(r"[0-9a-f]{8}|interrupted")


def test_those_who_have_left_keep_their_names(page, room, author, reviewer):
    silent = room.session(room.admit(), title="silent")
    question = author.ask(reviewer, silent)
    reviewer.publish("Elsewhere.")
    author.publish("Well?", thread_id=question["entry_id"])
    for each in (reviewer, silent):
        room.remove(each.machine)
    borrow(page, room.standing("ops"))
    recipients = page.get_by_role("list", name="Recipients")
    expect(recipients).to_contain_text("reviewer unavailable")
    expect(recipients).to_contain_text("someone on desktop who has left unavailable")


def test_a_round_that_met_its_deadline_reads_plainly_and_its_placeholder_is_a_permalink_away(
    page, room, clock
):
    convener, prompt, slow = (room.standing(name) for name in ("lead", "prompt", "slow"))
    round = Round(convener, prompt, slow)
    placeholder = round.answer(prompt, "It is hunter2.")["entry_id"]
    borrow(page, convener)
    entries = page.locator("#entries")
    expect(entries).to_contain_text("Sealed until")
    clock.advance(601)
    expect(entries).to_contain_text("slow: no answer by the deadline")
    expect(entries).to_contain_text("slow did not answer")
    expect(entries).not_to_contain_text("Sealed until")
    assert not ID_OR_CODE.search(entries.inner_text()) and slow.id in round.thread()[-1]["content"]

    page.goto(f"{page.url.partition('#')[0]}#entry={placeholder}")
    expect(page.locator(".pointed")).to_contain_text("Sealed until")
    press(page, f"Redact #{placeholder}", confirm="Redact")
    expect(page.locator("body")).not_to_contain_text("hunter2")


def test_a_councils_lenses_and_a_director_are_shown_without_ids(page, room, author, reviewer):
    lead = room.standing("lead")
    step = Council(lead, author, reviewer, lenses=[{"name": "reviewer", "lens": "Cost."}]).question()
    borrow(page, lead)
    page.goto(f"{page.url.partition('#')[0]}#entry={step['entry_id']}")
    expect(page.locator("#entries")).to_contain_text("reviewer: Cost.")
    room.set_policy("directed", director=author.id)
    page.locator("#threads").get_by_role("link", name="policy is now").click()
    expect(page.locator("#entries")).to_contain_text("The director is author. A post")


def test_namesakes_on_one_host_are_told_apart(page, room):
    first, second = (room.session(room.admit(), title="claude") for _ in range(2))
    names = [f"desktop ({each.machine.id[:8]}) / claude" for each in (first, second)]
    thread = first.publish(ping=[second])["entry_id"]
    second.publish(thread_id=thread)
    borrow(page, room.standing("ops"))
    expect(page.locator("#entries .name")).to_have_text(names)
    expect(page.locator("#entries")).to_contain_text(f"to {names[1]}")


def test_text_is_shown_as_typed_and_its_source_can_be_copied(new_page, room, author):
    content = "**Edit** __init__.py in C:\\new\\_dir\\*.py, as https://example.com/a_b_c says.\n\n\tTabbed  "
    entry_id = author.publish(content)["entry_id"]
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    borrow(page, room.standing("ops"))
    page.locator("#threads a").click()
    expect(page.locator(".markdown p")).to_have_text(content.split("\n")[0].replace("**", ""))
    expect(page.locator(".markdown a")).to_have_attribute("href", "https://example.com/a_b_c")
    page.get_by_role("button", name=f"Actions for #{entry_id}").press("Enter")
    page.get_by_role("menuitem", name=f"Source of #{entry_id}").press("Enter")
    assert page.locator(".source").text_content() == content
    assert_accessible(page)
    press(page, f"Copy the source of #{entry_id}")
    expect(page.locator("#toasts")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == content


def test_a_redaction_says_what_remains_and_leaves_no_copy_on_any_open_page(new_page, room, author):
    me = room.standing("ops")
    entry_id = author.ask(me, content="Is hunter2 the password?")["entry_id"]
    asked, moderator = new_page(), new_page()
    borrow(asked, me)
    press(asked, f"Source of #{entry_id}")
    expect(asked.locator("#answers")).to_contain_text("hunter2")
    borrow(moderator, room.standing("lead"))
    moderator.get_by_label("Search this room").fill("password")
    moderator.keyboard.press("Enter")
    press(moderator, f"Redact #{entry_id}")
    expect(moderator.get_by_role("dialog")).to_contain_text(
        re.compile("model providers.*backups.*replace it")
    )
    assert_accessible(moderator)
    press(moderator, "Redact")
    for page in (asked, moderator):
        expect(page.locator("html")).not_to_contain_text("hunter2")
        assert "hunter2" not in page.content()


@pytest.mark.parametrize(
    ("typed", "match"), [("libraries", "library"), ("CAFE -tea", "Café"), ("pool", "Pool")]
)
def test_a_hit_in_a_long_message_opens_at_the_match(new_page, room, author, typed, match):
    filler = "Nothing to see.\n\n" * 150
    author.publish(f"{filler}The **library** of Café has a `connectionPool`.\n\n{filler}")
    author.publish("Another thread.")
    page = new_page(viewport={"width": 375, "height": 700})
    borrow(page, room.standing("ops"))
    page.get_by_label("Search this room").fill(typed)
    page.keyboard.press("Enter")
    page.locator("#threads a[href^='#entry']").click()
    expect(page.locator("mark")).to_have_text(match)
    expect(page.locator("mark")).to_be_in_viewport()
