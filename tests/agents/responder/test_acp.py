import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PARROT = ["--acp", "--allow-writes", "--", sys.executable, Path(__file__).with_name("acp_parrot.py")]


def test_a_thread_is_one_session_until_that_cannot_be_loaded(desk):
    desk.start(*PARROT, "--loads")
    first = desk.lead.ask("one", "oncall")
    assert desk.outcome(first) == "one"
    assert desk.ask("two", thread=first.entry_id) == "one two"
    (session,) = desk.project.glob("*.session")
    session.unlink()
    assert desk.ask("three", thread=first.entry_id) == "three"


def test_an_edit_is_granted_once_a_command_is_refused_and_a_crash_is_told(desk):
    desk.start(*PARROT)
    first = desk.lead.ask("edit", "oncall")
    assert desk.outcome(first) == "allow_once"
    assert desk.ask("execute", thread=first.entry_id) == "reject_once"
    assert "its program failed" in desk.ask("crash")
