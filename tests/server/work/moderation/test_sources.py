"""Redacting an entry that only quotes a secret leads on to the entry that holds it."""

import re

import pytest

from relay.cli import confirmation
from tests.cli.colleague import Colleague
from tests.server.work.councils.conftest import ann, bob, lead
from tests.support.councils import Council, agenda, step

__all__ = ["ann", "bob", "lead"]

STEPS = agenda(step("one"), step("two", "chair", sees=["one"], may=["council"]), depth=1)


def path(room, entry_id):
    return f"{room.relay_path}/entries/{entry_id}"


def sources(caller, room, entry_id):
    return {each.pop("entry_id"): each for each in caller.get(f"{path(room, entry_id)}/sources")["entries"]}


@pytest.fixture
def quoting(lead, ann, bob):
    """A council, the answer that holds a secret, another answer, and the step that quotes both."""
    council = Council(lead, ann, bob, agenda=STEPS)
    secret, other = (council.answer(*each)["entry_id"] for each in ((ann, "Use hunter2."), (bob, "Kept.")))
    return council, secret, other, council.question()["entry_id"]


def test_a_quotation_names_its_sources_until_each_is_redacted(relay, room, quoting):
    council, secret, other, question = quoting
    room.owner.post(f"{path(room, question)}/redact")
    assert "hunter2" in council.brief()
    assert list(sources(room.owner, room, question)) == [council.id, secret, other]
    room.owner.post(f"{path(room, secret)}/redact")
    rows = re.split(r"\n(?=\()", relay.database.dump())
    assert "hunter2" not in council.brief() + str([row for row in rows if room.id in row])
    assert list(sources(room.owner, room, question)) == [council.id, other]
    assert sources(room.owner, room, other) == {}


def test_a_member_learns_which_it_may_redact_and_an_admin_reads_no_text(api, room, ann, quoting):
    _, secret, other, question = quoting
    found = sources(ann.machine, room, question)
    assert found[secret] == {"author_title": "ann", "may_redact": True, "summary": "Use hunter2."}
    assert not found[other]["may_redact"]
    assert sources(api.admin, room, question)[secret] == {"author_title": "ann", "may_redact": True}


def test_a_quotation_of_a_quotation_leads_to_the_first_entry(room, ann, bob, quoting):
    council, *_ = quoting
    council.answer(ann, "COUNCIL: And then?")
    council.answer(ann), council.answer(bob)
    deep = council.answer(ann, "Use hunter3.")["entry_id"]
    question = council.question()
    assert "hunter3" in question["content"] and deep in sources(room.owner, room, question["entry_id"])


@pytest.mark.slow
def test_the_command_line_names_the_sources_and_at_a_terminal_offers_each(
    relay, room, quoting, tmp_path, monkeypatch
):
    council, secret, other, question = quoting
    me = Colleague(tmp_path, relay.url).join(room, "pat")
    sessions = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    (machine,) = (each["machine_id"] for each in sessions if each["session_id"] == me.id)
    room.owner.call("PUT", f"{room.relay_path}/moderators/{machine}")
    told = me.run("redact", question, "--yes").stderr
    assert f"#{secret}, by ann, stays until `relay redact {secret}` redacts it." in told
    assert "hunter2" in council.brief() and "hunter2" not in told

    monkeypatch.setattr(confirmation, "_on_terminal", lambda: True)
    told = me.run("redact", question, stdin="y\nn\ny\nn\n").stderr
    assert f"Redacted #{secret}" in told and f"`relay redact {other}`" in told
    assert "hunter2" not in council.brief() and "Kept." in council.brief()
