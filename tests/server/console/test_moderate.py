import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, press
from tests.support.builders import Invitation, Machine

pytestmark = pytest.mark.slow


def test_a_moderator_runs_a_sealed_round_from_question_to_brief(page, room, author, reviewer):
    tester = room.session(title=MARKUP)
    borrow(page, room.standing("lead"))
    press(page, "Open a round")
    page.get_by_label("Question").fill("Which queue?")
    for name in ("/ author", "/ reviewer", MARKUP, "must approve"):
        page.get_by_role("dialog").get_by_label(name).check()
    assert_accessible(page)
    press(page, "Open the round")
    round = page.get_by_role("region", name="Round", exact=True)
    expect(round).to_contain_text("0 of 3 answered")
    for member, answer in ((author, "Postgres."), (reviewer, "Redis.")):
        member.publish(answer, reply_to=member.pending()[0]["entry_id"])
    expect(round).to_contain_text("2 of 3 answered")
    assert "Redis" not in page.content()
    press(page, f"Skip {MARKUP}", confirm="Skip")
    expect(round.locator(".markdown")).to_have_count(2)
    assert len({each.bounding_box()["y"] for each in round.locator(".card:has(.markdown)").all()}) <= 2
    expect(round).to_contain_text("partial")
    assert_accessible(page)

    press(page, "Record the decision")
    page.get_by_label("Decision", exact=True).fill("Postgres it is.")
    press(page, "Record")
    with page.expect_download() as download:
        press(page, "Download the brief")
    assert "Postgres it is." in download.value.path().read_text()
    press(page, "Ask again")
    page.get_by_label("Reason").fill("One is missing.")
    page.get_by_role("dialog").get_by_role("button", name="Ask again").click()
    press(page, "Approve")
    expect(round).to_contain_text("revision 2")
    assert "One is missing." in tester.pending()[0]["content"]


def test_a_moderator_pauses_sets_the_policy_marks_a_person_and_redacts(page, room, reviewer):
    entry = reviewer.publish("The password is hunter2.")
    borrow(page, room.standing("lead"))
    press(page, "Pause")
    expect(page.locator("#paused")).to_be_visible()
    press(page, "Policy")
    page.get_by_label("Mode").select_option("directed")
    page.get_by_role("combobox", name="Director").select_option(reviewer.id)
    press(page, "Set the policy")
    press(page, "Mark as person: lead")
    expect(page.locator("#people")).to_contain_text("Mark as agent")
    assert room.owner.get(room.relay_path).items() >= {"paused": True, "director": reviewer.id}.items()
    press(page, "Resume")
    expect(page.locator("#paused")).to_be_hidden()
    press(page, f"Redact #{entry['entry_id']}", confirm="Redact")
    expect(page.locator("body")).not_to_contain_text("hunter2")


def test_an_owner_invites_revokes_and_removes_and_a_member_is_offered_none_of_it(new_page, api, room):
    owner, member = new_page(), new_page()
    borrow(owner, room.standing("lead"))
    press(owner, "Invite")
    owner.get_by_label("Machines it admits").fill("2")
    press(owner, "Make a link")
    invitation = Invitation(
        room, {"token": owner.get_by_label("Invitation link", exact=True).input_value().partition("=")[2]}
    )
    press(owner, "Close")
    guest = Machine(api, MARKUP)
    guest.join(invitation)
    borrow(member, room.mark_person(room.standing("guest", guest)))
    expect(member.locator("#room-actions button:not([aria-haspopup])")).to_have_text(
        [
            "Open a round",
            "Hold a council",
            "Decisions",
            "Notifications",
            "Add a device",
            "Devices and keys",
            "Sign out",
        ]
    )

    press(owner, "Members")
    press(owner, f"Make moderator: {MARKUP}")
    expect(member.locator("#room-actions")).to_contain_text("Pause")
    assert_accessible(owner)
    press(owner, "Revoke", confirm="Revoke")
    expect(owner.get_by_role("dialog", name="Members")).to_contain_text("revoked")
    press(owner, f"Remove {MARKUP}", confirm="Remove")
    expect(member.get_by_role("heading", name="You cannot see this room")).to_be_visible()
