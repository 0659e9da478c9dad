"""An answer goes to the question that was opened, and text stays with the question that it was typed for."""

import json

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, join, press
from tests.server.console.test_composer import box, effect, me, send, written

__all__ = ["me"]

pytestmark = pytest.mark.slow

DELETE, TYPO = "May I delete the backups?", "May I fix a typo?"
# While `late` is a list, news of sizes waits in it, as it does for a frame on a busy computer.
LATE_FRAME = """
ResizeObserver = class extends ResizeObserver {
  constructor(tell) { super((...news) => window.late ? late.push(() => tell(...news)) : tell(...news)); }
};
"""


def quote(page):
    return page.get_by_role("group", name="The message that this answers")


def open_need(page, words):
    page.locator("#needs-list a", has_text=words).click()
    expect(quote(page)).to_contain_text(words)


def answers(me):
    return [(each.get("reply_to"), each["content"].partition("\n")[0]) for each in written(me)]


@pytest.fixture
def deletion(page, me, author):
    """The only question so far, at which the open page is aimed."""
    entry_id = author.ask(me, content=f"{DELETE}\n\nrm -rf old/**/*.tar")["entry_id"]
    borrow(page, me)
    expect(quote(page)).to_contain_text("rm -rf old/**/*.tar")
    return entry_id


@pytest.fixture
def ask_typo(me, reviewer, deletion):
    return lambda: reviewer.ask(me, content=TYPO, thread_id=deletion)["entry_id"]


@pytest.mark.parametrize("before", ["erased text", "a tick", "a comment's tick"])
def test_opening_a_question_outranks_what_was_done_before(page, me, ask_typo, before):
    if before == "erased text":
        box(page).fill("No")
        box(page).fill("")
    typo = ask_typo()
    expect(page.get_by_role("radio")).to_have_count(3)
    if before != "erased text":
        page.get_by_role("radio", name=DELETE if before == "a tick" else "Comment").check()
    open_need(page, TYPO)
    expect(quote(page)).not_to_contain_text(DELETE)
    box(page).fill("Yes")
    send(page)
    assert answers(me) == [(typo, "Yes")]


def test_text_and_files_stay_with_their_question(page, me, deletion, ask_typo):
    box(page).fill("No, keep them")
    page.locator("#file-picker").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a"})
    typo = ask_typo()
    open_need(page, TYPO)
    expect(box(page)).to_have_value("")
    expect(page.locator("#held")).to_be_hidden()
    expect(page.locator("#drafts")).to_contain_text(f"Your draft for #{deletion}: No, keep them")
    box(page).fill("Yes")
    assert_accessible(page)
    press(page, f"Reply to #{deletion}")
    expect(box(page)).to_have_value("No, keep them")
    expect(page.locator("#held")).to_contain_text("a.txt")
    send(page)
    page.evaluate("sessionStorage.clear()")  # As closing the tab does.
    page.goto(page.url.partition("#")[0])
    expect(box(page)).to_have_value("Yes")
    expect(quote(page)).to_contain_text(TYPO)
    send(page)
    assert answers(me) == [(deletion, "No, keep them"), (typo, "Yes")]
    assert ["a.txt" in each["content"] for each in written(me)] == [True, False]


def test_the_quote_does_not_cover_the_end_of_the_thread(new_page, me, author):
    page = new_page(viewport={"width": 1280, "height": 600})
    thread = author.publish("Line.\n" * 60)["entry_id"]
    borrow(page, me)
    expect(page.locator("#entries")).to_contain_text("Line.")
    question = author.ask(me, content=f"{DELETE}\nAll\nof\nthem.", thread_id=thread)["entry_id"]
    expect(quote(page)).to_contain_text(DELETE)
    expect(page.locator(f"#entry-{question}").get_by_text("you owe a reply")).to_be_in_viewport()


def test_nor_does_it_when_the_question_is_drawn_in_the_frame_in_which_the_box_grew(new_page, me, author):
    page = new_page(viewport={"width": 1280, "height": 600})
    page.add_init_script(LATE_FRAME)
    thread = author.publish("Line.\n" * 60)["entry_id"]
    borrow(page, me)
    expect(page.locator("#entries")).to_contain_text("Line.")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.evaluate("window.late = []")
    held = []
    page.route(lambda url: "/rendered?" in url and "order=oldest" in url, lambda route: held.append(route))
    question = author.ask(me, content=f"{DELETE}\nAll\nof\nthem.", thread_id=thread)["entry_id"]
    expect(quote(page)).to_contain_text(DELETE)
    page.unroute_all(behavior="default")
    owed = page.locator(f"#entry-{question}").get_by_text("you owe a reply")
    expect(owed).to_be_attached()
    page.evaluate("() => { const told = late; late = null; told.forEach((each) => each()); }")
    expect(owed).to_be_in_viewport()


def test_a_link_to_a_question_that_is_settled_aims_at_no_other(page, me, author):
    typo = author.ask(me, content=TYPO)["entry_id"]
    me.publish("Yes", reply_to=typo)
    author.ask(me, content=DELETE, thread_id=typo)
    borrow(page, me)
    expect(quote(page)).to_contain_text(DELETE)
    page.evaluate(f"location.hash = 'entry={typo}'")
    expect(effect(page)).to_have_text("Choose what this message answers.")
    expect(quote(page)).to_be_hidden()


def test_nothing_is_sent_while_a_question_is_still_opening(page, me, reviewer, deletion):
    box(page).fill("Yes")
    typo = reviewer.ask(me, content=TYPO)["entry_id"]
    waiting = []
    page.route(f"**/rendered?after={typo - 1}&*", lambda route: waiting.append(route), times=1)
    page.locator("#needs-list a", has_text=TYPO).click()
    expect(box(page)).not_to_be_editable()
    press(page, "Send")
    expect(page.locator("#unsent")).to_contain_text("Not sent")
    waiting[0].continue_()
    expect(quote(page)).to_contain_text(TYPO)
    expect(page.locator("#unsent")).to_be_empty()
    assert answers(me) == []


def test_another_tab_does_not_move_this_ones_aim(page, room, author):
    session_id = join(page, room, "pat")["session_id"]
    thread = author.ask(session_id, content=DELETE)["entry_id"]
    typo = author.ask(session_id, content=TYPO, thread_id=thread)["entry_id"]
    open_need(page, DELETE)
    other = page.context.new_page()
    other.goto(page.url)
    open_need(other, TYPO)
    box(other).fill("Yes")
    expect(page.locator("#drafts")).to_contain_text(f"Your draft for #{typo}: Yes")
    expect(quote(page)).to_contain_text(DELETE)
    expect(box(page)).to_have_value("")


@pytest.mark.parametrize("content", ["No, keep them", ""])
def test_a_draft_that_the_last_release_stored_opens_and_outranks_nothing(
    page, me, deletion, ask_typo, content
):
    typo = ask_typo()
    draft = {"content": content, "ping": [], "required": False, "reply": deletion, "comment": False}
    draft |= {"key": "3f0e2c1a-7b52-4d0c-9a55-0c6f1f6f7a10", "tried": False, "edited": False}
    name = f"council-relay.1.draft.{me.id}.{deletion}"
    page.evaluate("each => sessionStorage.setItem(...each)", [name, json.dumps(draft)])
    page.reload()
    expect(effect(page)).to_contain_text(f"Answers #{deletion}" if content else "Choose")
    expect(box(page)).to_have_value(content)
    open_need(page, TYPO)
    box(page).fill("Yes")
    send(page)
    if content:
        press(page, f"Open your draft for #{deletion}")
        send(page)
    assert answers(me) == [(typo, "Yes"), (deletion, content)][: 1 + bool(content)]
