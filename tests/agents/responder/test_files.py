"""What a program on call is given of a question's files."""

from pathlib import Path

import pytest

from tests.support.attachments import PATCH
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

SHOWING = 'cd "${COUNCIL_ATTACHMENTS:-.}"; echo Files:; for f in $(ls); do echo "$f $(cat "$f")"; done'


def test_it_has_the_files_of_the_question_and_of_its_thread_but_not_a_strangers(desk):
    stranger = desk.colleague("stranger", "elsewhere")
    desk.script(SHOWING, "--from", "lead")
    assert desk.ask() == "Files:"
    first = desk.lead.ask("Merge?", "oncall", attach=[("AGENTS.md", b"one"), ("../up", b"two")])
    listing = f"Files:\n{first.entry_id}-1-AGENTS.md one\n{first.entry_id}-2-.._up two"
    assert desk.outcome(first) == listing
    stranger.post("Mine too.", thread=first.entry_id, attach=[("mine", b"three")])
    assert desk.ask("Sure?", thread=first.entry_id) == listing
    assert desk.ask() == "Files:"
    assert not list(desk.project.iterdir()) and not list(desk.owner.home.rglob("*AGENTS.md"))


def test_a_file_that_cannot_be_saved_waits_and_holds_up_no_other_question(desk):
    desk.script("echo Up.")
    (lock,) = (desk.owner.home / "agents/on-call").glob("*.lock")
    lock.with_suffix(".files").touch()
    question = desk.lead.ask("Merge?", "oncall", attach=[("a", PATCH)])
    assert "the attached files cannot be saved" in desk.notice().content
    assert desk.ask() == "Up."
    lock.with_suffix(".files").unlink()
    assert desk.outcome(question) == "Up."


def test_what_a_killed_responder_left_is_gone_once_it_is_back(desk):
    responder = desk.script('echo "$COUNCIL_ATTACHMENTS" > folder; sleep 60')
    question = desk.lead.ask("Merge?", "oncall", attach=[("a", b"1")])
    folder = Path(wait_until(lambda: desk.lines("folder"))[0])
    responder.kill()
    responder.wait()
    assert list(folder.iterdir())
    desk.room.owner.post(f"{desk.room.relay_path}/entries/{question.entry_id}/redact")
    desk.script("echo Up.")
    assert not folder.exists()
