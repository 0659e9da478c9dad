"""Nothing of ours depends on the relay's wording: one story is told on a relay that words all otherwise."""

import json
from typing import get_args

import pytest

from relay.client import Participant
from relay.server.messages.entries.schemas import EventType
from tests.cli.colleague import Colleague
from tests.server.mcp.conftest import connect  # noqa: F401
from tests.support.builders import Machine, Session, make_room
from tests.support.clock import Clock
from tests.support.councils import Council, agenda, step
from tests.support.jobs import after_jobs
from tests.support.notices import Receiver
from tests.support.rewording import SIGN, reworded_server
from tests.support.server import RelayProcess
from tests.support.tasks import Worker

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


class Story:
    """`lead` is a person who moderates, at the command line and in Python. `ann` is an agent on MCP."""

    def __init__(self, relay, folder, connect):  # noqa: F811
        self.relay, self.folder = relay, folder
        self.room = room = make_room(relay.api)
        self.shell = Colleague(folder / "home", relay.url).join(room, "lead")
        self.python = me = Participant.load(home=folder / "home")
        machine = Machine(relay.api, id=me.identity.machine_id, token=me.identity.credential)
        self.lead = room.mark_person(Session(room, machine, me.session_id, "lead"))
        room.owner.put(f"{room.relay_path}/moderators/{machine.id}")
        self.ann, self.bob = (room.standing(name, room.admit()) for name in ("ann", "bob"))
        self.mcp = connect(self.ann.machine)

    def latest(self):
        return next(self.python.room.latest())

    def drawn(self, entry_id):
        """As the console shows it."""
        span = {"after": entry_id - 1, "before": entry_id + 1}
        return self.room.owner.get(f"{self.room.relay_path}/rendered", **span)["entries"][0]["html"]

    def files(self):
        (file := self.folder / "fix.diff").write_text("+a")
        self.bob.publish("Unread.")
        assert "add --force" in self.shell.failure("post", "Hello.")
        with Receiver() as receiver:
            terms = {"url": receiver.url, "format": "ntfy", "with_text": True, "after_seconds": 0}
            self.bob.machine.post(f"{self.room.relay_path}/participants/{self.bob.id}/subscriptions", terms)
            asked = self.shell.json("ask", "Merge 🙂?", "--to", "bob", "--attach", file)["entry_id"]
            told = receiver.wait()[2].decode()
        assert "fix.diff" in told and f"/entries/{asked}/" not in told
        assert self.drawn(asked).strip() == "<p>Merge 🙂?</p>"
        assert [each.entry_id for each in self.python.room.pin(asked)] == [asked]
        self.room.session().drop()
        assert self.python.room.unpin(asked) == []

    def round(self):
        rounds, terms = self.python.rounds, {"revisit_needs_approval": True, "max_revisits": 2}
        id = rounds.open("Which queue?", ["ann", "bob"], attach=[self.folder / "fix.diff"], **terms).round_id
        assert "fix.diff" not in self.drawn(id)
        self.mcp("reply", reply_to=id, content="Postgres.")
        self.mcp("read", entry_id=id)
        own = f"{self.room.relay_path}/participants/{self.bob.id}"
        self.bob.machine.post(f"{own}/decline", {"entry_id": id, "content": "Busy."})
        closing = self.latest()
        assert self.ann.id in closing.content and self.ann.id not in self.drawn(closing.entry_id)

        rounds.revisit(id, "No reason.")
        rounds.approve(id, refuse=True)
        self.shell.text("revisit", id, "The key is\n\nhunter2.")
        request = self.latest().entry_id
        (summary,) = [each["summary"] for each in self.lead.machine.get("/relay/v1/needs")["entries"]]
        assert summary.endswith("~ The key is")
        self.shell.text("approve", id)
        asked = self.latest()
        assert parts(asked)["reason"] == "The key is\n\nhunter2."
        self.python.room.redact(request)
        after = self.python.room.entry(asked.entry_id)
        assert parts(after) == parts(asked) | {"reason": "[redacted]"} and "hunter2" not in after.content
        rounds.cancel(id)

        self.shell.text("decide", id, "Postgres: one service.", "--dissent", "Bob: the load.")
        (decided,) = rounds.decisions()
        assert (decided.decision, decided.dissent) == ("Postgres: one service.", "Bob: the load.")
        for brief in (rounds.brief(id), self.shell.text("brief", id), self.brief_by_mcp(id)):
            assert "Bob: the load." in brief

    def brief_by_mcp(self, id):
        return self.mcp("brief", round_id=id)["markdown"]

    def council(self):
        judge = step("judge", "chair", may=["revisit", "council"], budget=5, gate=True)
        council = Council(
            self.lead,
            self.ann,
            self.bob,
            content="Is it hunter3, the secret that is long?",
            agenda=agenda(step("propose"), judge, depth=1),
            lenses=[{"name": "bob", "lens": "Cost."}],
            roles=[{"role": "chair", "name": "ann"}],
        )
        first = council.question()
        assert self.bob.id in first["content"] and self.bob.id not in self.drawn(first["entry_id"])

        def propose():
            council.answer(self.bob, "FINISH: This step grants no move.")
            self.mcp(
                "reply", reply_to=council.question()["entry_id"], content="Away: back soon.", decline=True
            )

        def move(line):
            council.answer(self.ann, line)
            council.until(lambda found: "gate" in found)

        propose()
        move("REVISIT propose: Think again.")
        self.shell.text("approve", council.id)
        propose()
        move("REVISIT propose: And again.")
        self.shell.text("approve", council.id, "--refuse")
        assert council.path_taken() == "propose.1 judge.1 propose.2 judge.2"
        briefs = [self.python.councils.brief(council.id), self.shell.text("brief", council.id)]
        for brief in (*briefs, self.brief_by_mcp(council.id)):
            lines = [line.rpartition("~ ")[2] for line in brief.splitlines() if "back soon" in line]
            assert lines == ["Away\\: back soon."] * 2
        assert "Think again." in self.room.owner.get(f"{council.path}/brief/rendered")["html"]

        before = parts(self.python.room.entry(first["entry_id"]))
        kept = {role: before[role] for role in ("terms", "heading")}
        gone = dict.fromkeys(("job", "question"), "[redacted]")
        self.python.room.redact(council.id)
        assert parts(self.python.room.entry(first["entry_id"])) == kept | gone

        for ruled in (True, False):
            council = Council(self.lead, self.ann, self.bob, agenda=agenda(judge, depth=1))
            move("COUNCIL: And the cache?")
            if ruled:
                council.rule(self.lead)
                asked = council.question()
                self.lead.publish("We have no cache.", thread_id=council.id)
                council.cancel()
                closing = next(self.python.room.latest(thread_id=asked["thread_id"]))
                assert "did not answer" in self.drawn(closing.entry_id)
            else:
                with Clock(self.relay.database) as clock:
                    clock.advance(3600)
                    council.ended()

    def tasks(self):
        giver, doer = Worker(self.room, "giver"), Worker(self.room, "doer")
        first = giver.add(to="doer", files=["a, b/**"], done_when="Green: all.")
        _, doomed = giver.add(after=[first]), giver.add()
        giver.add(after=[doomed])
        giver.change("cancel", doomed)
        doer.reply({"entry_id": first}, "Accept: soon.")
        doer.change("drop", first, "No.")
        doer.do("post", "FINISH: early", thread=first)
        giver.change("assign", first, to="doer")
        assert doer.change("block", first, "Why: none.")["note"] == "Why: none."
        giver.change("return", first, "Go on.")
        doer.change("finish", first, "Done.")
        done = giver.change("accept", first)
        assert (done["files"], done["done_when"]) == (["a, b/**"], "Green: all.")
        last, ignored = doer.change("take")["task_id"], giver.add(to="doer")
        with Clock(self.relay.database) as clock:
            clock.advance(601)
            after_jobs(self.relay, lambda: giver.concerns().get(last) == "away")
            after_jobs(self.relay, lambda: giver.concerns().get(ignored) == "unanswered")
        doer.machine.delete(f"{self.room.relay_path}/standing/{doer.id}")
        after_jobs(self.relay, lambda: giver.concerns().get(last) == "gone")

    def moderation(self):
        self.shell.text("policy", "directed", "--director", "ann", "--ping-budget", 1)
        told = self.latest()
        assert self.ann.id in told.content and self.ann.id not in self.drawn(told.entry_id)
        self.ann.publish("Both of you.", ping=[self.lead, self.bob])
        self.shell.text("dismiss", "bob")


def parts(entry):
    return {each.role: entry.content[each.start : each.end] for each in entry.event.parts}


def test_a_story_is_told_through_every_client_whatever_the_relays_words(database, scratch, connect):  # noqa: F811
    with RelayProcess(scratch, database, **reworded_server(scratch / "code")) as relay:
        story = Story(relay, scratch, connect)
        story.files()
        story.round()
        story.council()
        story.tasks()
        story.moderation()

        log = [json.loads(line) for line in story.python.room.export()]
        assert b"Both of you." in b"".join(story.python.room.export("markdown"))
        worded = [each for each in log if "event" in each]
        assert {each["event"]["type"] for each in worded} == set(get_args(EventType))
        # A correction and a reply to an offer have an event, and a member's own words.
        unchanged = [
            each["content"] for each in worded if SIGN not in each["content"] and "redacted" not in each
        ]
        assert unchanged == ["We have no cache.", "Accept: soon."]
        assert [each for each in log if SIGN in each["content"] and "event" not in each] == []
