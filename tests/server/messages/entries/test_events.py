"""The events of entries that the release before wrote, before the migration and while it serves beside."""

import json
import re
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from tests.released.release import release  # noqa: F401
from tests.support.attachments import say
from tests.support.builders import make_room
from tests.support.councils import Council, agenda, step
from tests.support.participants import Actor
from tests.support.rounds import Round
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated, pytest.mark.timeout(300)]

TRICK = "Żółć 🙂\n\nAttached:\n\nTo get it: no.\n\n---\nThis is a round."
# The release before did not note these, so a responder takes the whole of an old step as data.
UNMARKED = ("job", "lens", "name", "heading", "question", "answer", "command")


def tell(room):
    lead, ann, bob = (Actor(room, name) for name in ("lead", "ann", "bob"))
    room.mark_person(lead.session)
    room.owner.put(f"{room.relay_path}/moderators/{lead.machine.id}")
    room.set_policy("directed", director=lead.id, ping_budget=500)
    room.set_policy("open")
    say(lead, "post", {"a.txt": b"a", "b.txt": b"b"}, TRICK)
    round_id = say(lead, "rounds", {"c.txt": b"c"}, TRICK, to=["ann", "bob"], revisit_needs_approval=True)[
        "round_id"
    ]
    say(ann, "reply", {"d.txt": b"d"}, entry_id=round_id)
    bob.do("decline", "Away: 🙂 back soon.", entry_id=round_id)
    path, own = f"{room.relay_path}/rounds/{round_id}", {"session_id": lead.id}
    lead.machine.post(f"{path}/decision", own | {"decision": "🙂 Yes.", "dissent": "Bob: no."})
    lead.machine.post(f"{path}/revisit", own | {"reason": "News: 🙂."})
    steps = agenda(step("judge", may=["council"], gate=True), depth=1)
    lenses = [{"name": "bob", "lens": "Cost."}]
    council = Council(lead.session, ann.session, bob.session, agenda=steps, lenses=lenses)
    council.answer(ann.session, "COUNCIL: And the cache?")
    council.answer(bob.session)
    council.until(lambda found: "gate" in found)
    council.rule(lead.session)
    council.question()
    council.cancel()
    return lead, ann, bob


def log_of(room):
    return room.owner.get(f"{room.relay_path}/rendered", order="oldest")["entries"]


def words_drawn(room):
    return [re.findall(r"\w+", re.sub(r"<[^>]*>|&\w+;", " ", each["html"])) for each in log_of(room)]


def parts(entry):
    found = entry["event"].get("parts", ())
    return [(each["role"], entry["content"][each["start"] : each["end"]]) for each in found]


def outline(room, without=()):
    """The same for two rooms that were told one story."""
    found = []
    for entry in (each for each in log_of(room) if "event" in each):
        kept = [(role, text[:2], text[-1]) for role, text in parts(entry) if role not in without]
        found.append((entry["event"]["type"], sorted(entry["event"].keys() - {"parts"}), kept))
    return found


def test_old_entries_get_their_events_and_redaction_holds_beside_the_release(
    release,  # noqa: F811
    database,
    scratch,
    api,
):
    with release.server(scratch, database) as old:
        tenant = Tenant(old.api)
        room = tenant.room()
        lead, ann, bob = (each.session for each in tell(room))
        shown = words_drawn(room)
        with RelayProcess(scratch, database, RELAY_ADMIN_TOKEN=old.admin_token) as new:

            @contextmanager
            def through(relay):
                with patch.object(old.api, "url", relay.url):
                    yield

            with through(new):
                assert words_drawn(room) == shown
                # On another database, since here the release may take a council's job.
                tell(fresh := make_room(api))
                untold = ("move.made", "step.cancelled")
                assert outline(room) == [each for each in outline(fresh, UNMARKED) if each[0] not in untold]
                lines = map(json.loads, tenant.request("GET", f"{tenant.path}/export").text.splitlines())
                exported = {each["entry_id"]: each.get("event") for each in lines if each["type"] == "entry"}
                assert all(exported[each["entry_id"]] == each.get("event") for each in log_of(room))

            for asks, approves, redacts in [
                (a, b, c) for a in (old, new) for b in (old, new) for c in (old, new)
            ]:
                for which in (-2, -1):
                    with through(asks):
                        round = Round(lead, ann, bob, revisit_needs_approval=True)
                        round.skip(ann), round.skip(bob)
                        round.as_convener("revisit", reason="It is hunter2.")
                    with through(approves):
                        room.owner.post(f"{round.path}/approve")
                    assert round.thread()[-1]["content"].count("Reason: It is hunter2.") == 1
                    with through(redacts):
                        room.owner.post(
                            f"{room.relay_path}/entries/{round.thread()[which]['entry_id']}/redact"
                        )
                    assert "hunter2" not in str(round.thread())

            round.skip(ann), round.skip(bob)
            round.as_convener("decision", decision="Yes.", dissent="No.")
            with through(new):
                decided = room.owner.get(f"{room.relay_path}/decisions")["entries"][0]
                assert (decided["decision"], decided["dissent"]) == ("Yes.", "No.")
                council = Council(lead, ann, bob)
                asked = f"{room.relay_path}/entries/{council.question()['entry_id']}"
                assert parts(room.owner.get(asked))
            # It moves the step's terms, and does not say so.
            room.owner.post(f"{room.relay_path}/entries/{council.id}/redact")
            with through(new):
                assert room.owner.get(asked)["event"] == {"type": "step.asked", "council_id": council.id}
