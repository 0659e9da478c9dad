"""A redaction does what its dialog says, and reaches whatever is open."""

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, press
from tests.server.console.test_counts import RECORD_NOTICES
from tests.server.work.moderation.test_sources import ann, bob, lead, path, quoting
from tests.support.rounds import Round

__all__ = ["ann", "bob", "lead", "quoting"]

pytestmark = pytest.mark.slow


def test_redacting_a_quotation_offers_its_source_and_an_open_brief_follows(
    new_page, room, lead, ann, quoting
):
    council, secret, _, question = quoting
    moderator, reader, asked = new_page(), new_page(), new_page()
    for page, who, address in (
        (moderator, lead, f"entry={question}"),
        (reader, lead, f"thread={council.id}"),
        (asked, ann, f"entry={question}"),
    ):
        borrow(page, who)
        page.evaluate(f"location.hash = '{address}'")
    reader.get_by_role("button", name="one.1").click()
    expect(reader.locator("#round li.card").first).to_contain_text("hunter2")
    press(reader, "Read the brief")
    expect(reader.get_by_role("document", name="Brief")).to_contain_text("hunter2")
    expect(asked.locator("#quote")).to_contain_text("hunter2")

    press(moderator, f"Redact #{question}")
    dialog = moderator.get_by_role("dialog")
    expect(dialog).to_contain_text("Their text stays in them, in briefs")
    expect(dialog).not_to_contain_text("It also goes")
    dialog.get_by_label(f"#{secret}, by ann: Use hunter2.").check()
    assert_accessible(moderator)
    press(moderator, "Redact")
    for page in (moderator, reader, asked):
        expect(page.locator("html")).not_to_contain_text("hunter2")
    expect(reader.get_by_role("document", name="Brief")).to_contain_text("Kept.")
    assert "hunter2" not in council.brief()


def test_a_redacted_decision_leaves_the_form_that_changes_it(page, room, lead, ann, bob):
    round = Round(lead, ann, bob)
    round.answer(ann), round.answer(bob)
    decision = round.as_convener("decision", decision="Use hunter2.")["decision_entry_id"]
    borrow(page, lead)
    press(page, "Change the decision")
    field = page.get_by_role("textbox", name="Decision")
    expect(field).to_have_value("Use hunter2.")
    room.owner.post(f"{path(room, decision)}/redact")
    expect(page.locator("html")).not_to_contain_text("hunter2")
    assert "hunter2" not in field.input_value()


def test_the_browsers_notice_of_a_redacted_question_is_closed(new_page, room, lead, ann):
    page = new_page(permissions=["notifications"])
    page.add_init_script(f"{RECORD_NOTICES} Notification.prototype.close = () => (window.closedOne = true);")
    page.add_init_script("localStorage['council-relay.1.told'] ??= '[]'")
    borrow(page, lead)
    question = ann.ask(lead, content="Is hunter2 safe?")["entry_id"]
    page.wait_for_function("() => notices.length === 1 && !window.closedOne")
    room.owner.post(f"{path(room, question)}/redact")
    page.wait_for_function("() => window.closedOne")
