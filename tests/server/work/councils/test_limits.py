"""Councils as large and as many as they may be."""

import pytest

from tests.support.api import refused
from tests.support.builders import make_machine
from tests.support.councils import Council, agenda, step

pytestmark = pytest.mark.slow

# A letter of four bytes.
WIDE = "\U00020000"


def test_the_longest_names_lenses_and_prompt_leave_room_for_the_question(api, room, lead):
    gone, machine = room.admit(), room.admit(make_machine(api, WIDE * 40))
    members = [room.session(machine if n else gone, title=WIDE * 39 + chr(0x20001 + n)) for n in range(64)]
    names = [WIDE * 31 + chr(0x20001 + n) for n in range(32)]
    last = {"prompt": "p" * 8192, "sees": names[:-1], "may": ["reexecute", "finish", "task", "council"]}
    steps = [
        *(step(name, "chair", prompt="Go.", required=False) for name in names[:-1]),
        step(names[-1], **last),
    ]
    lenses = [{"name": each.id, "lens": "l" * 200} for each in members]
    council = Council(lead, *members, agenda=agenda(*steps), lenses=lenses, content="Why? " * 400)
    room.remove(gone)
    council.until(lambda found: len(found["steps"]) == 32)
    question = council.question()["content"]
    assert len(question.encode()) <= 65_536 and question.count("Why?") == 400


def test_a_room_has_a_hundred_running_councils(lead, ann, bob):
    councils = [Council(lead, ann, bob) for _ in range(100)]
    with refused(409, "capacity"):
        Council(lead, ann, bob)
    councils[0].cancel()
    assert Council(lead, ann, bob).opened["state"] == "running"
