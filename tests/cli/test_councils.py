import json
import re
import signal

import pytest

from tests.cli.colleague import Colleague
from tests.cli.test_rounds import invited, lead
from tests.support.builders import make_room
from tests.support.councils import step
from tests.support.project import PROJECT
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

__all__ = ["invited", "lead"]

pytestmark = pytest.mark.slow

ASK = ("council", "Postgres or Redis?", "--to", "a", "--to", "b")


def owed(member):
    entries = wait_until(
        lambda: [each for each in member.json("inbox")["entries"] if each.get("reply_required")]
    )
    return entries[0]["entry_id"]


def test_the_docs_agenda_is_checked_run_and_awaited_with_a_move(lead, invited, tmp_path):
    a, b = invited("a"), invited("b")
    source = re.search("```toml\n(.*?)```", (PROJECT / "docs/use/councils.md").read_text(), re.S)[1]
    (file := tmp_path / "design.toml").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert lead.text("agenda", file).splitlines()[1:] == [
        "  propose asks members; sealed",
        "  check asks critic; sees propose; may revisit, with a budget of 1",
    ]
    with lead.started(*ASK, "--agenda", file, "--lens", "a = cost=money", "--wait", "--json") as convening:
        assert "is running" in convening.stderr.readline()
        assert "Still thinking: a, b" in convening.stderr.readline()
        file.unlink()
        for move in (("move", "REVISIT", "Wrong figure.", "--to", "propose"), ("reply", "Sound.")):
            a.text("reply", owed(a), "Postgres.")
            b.text("reply", owed(b), "Redis.")
            b.text(move[0], owed(b), *move[1:])
        printed, told = convening.communicate(timeout=20)
    result = json.loads(printed)
    assert [(each["name"], each["revision"], each["outcome"]) for each in result["steps"]] == [
        (name, revision, "complete") for revision in (1, 2) for name in ("propose", "check")
    ]
    assert result["outcome"] == "complete" and "Lens: cost=money" in result["brief"]
    assert "check.1: complete, with the move revisit" in told
    assert result["brief"].startswith("# Council: Postgres or Redis?\n")
    number = result["council_id"]
    assert "too late to cancel" in lead.text("cancel", number)
    assert a.text("brief", number) == a.text("councils", number, "--wait") == result["brief"]
    assert lead.contents("read") == []
    assert f"#{number} lead | complete | Council: Postgres or Redis?" in a.text("councils")


def test_a_council_outlasts_its_waiter_and_is_ruled_on_and_cancelled(lead, invited, tmp_path):
    a, _ = invited("a"), invited("b")
    (file := tmp_path / "gate.toml").write_text(step("one", may=["revisit"], gate=True))
    opened = lead.json(*ASK, "--agenda", file)
    number = opened["council_id"]
    assert (opened["outcome"], opened["brief"], opened["steps"][0]["outcome"]) == (None, None, None)
    assert lead.run("councils", number, "--timeout", 0).exit_code == 124
    with lead.started("councils", number, "--wait") as waiting:
        waiting.stderr.readline()
        waiting.stderr.readline()
        waiting.send_signal(signal.SIGINT)
        assert "goes on" in waiting.communicate(timeout=20)[1]
    a.text("move", number, "revisit", "Again.")
    lead.text("skip", number, "b")
    wait_until(lambda: "must rule" in lead.text("councils", number))
    lead.text("person", "lead", "--remove")
    assert "Only a person" in lead.failure("approve", number)
    lead.text("person", "lead")
    assert "Approved" in lead.text("approve", number)
    assert "ordinary answer: this step's budget" in a.text("move", number, "revisit", "And again.")
    assert "convener or a moderator" in a.failure("cancel", number)
    assert "blocked, cancelled" in lead.text("cancel", number)


def test_presets_are_shown_and_mistakes_are_named(lead, tmp_path):
    assert [each["name"] for each in lead.json("agenda")] == ["council", "review", "debate"]
    (copy := tmp_path / "copy.toml").write_text(lead.text("agenda", "debate"))
    assert lead.json("agenda", copy)["steps"] == lead.json("agenda", "debate")["steps"]
    copy.write_text(step("one", "scribe"))
    assert 'Step "one" asks the unknown role "scribe"' in lead.failure("agenda", copy)
    assert "valid" in lead.text("agenda", copy, "--role", "scribe=eve")
    assert "cannot be read" in lead.failure(*ASK, "--agenda", "missing.toml")
    assert "No preset" in lead.failure(*ASK, "--agenda", "reveiw")
    assert "Nobody here is called" in lead.failure(*ASK)
    assert lead.json("councils")["entries"] == []


def test_a_post_that_corrects_nothing_says_so(lead, invited):
    a, _ = invited("a"), invited("b")
    number = lead.json(*ASK)["council_id"]

    def told(text, thread=number):
        done = lead.run("post", text, "--thread", thread, "--force")
        assert done.exit_code == 0
        return done.stderr

    lead.text("person", "lead", "--remove")
    assert "relay person NAME" in told("Ten a day.")
    assert told("More.", lead.json("post", "Lunch?", "--force")["entry_id"]) == ""
    lead.text("person", "lead")
    assert told("Twenty a day.") == ""
    assert a.contents("inbox")[1:] == ["Twenty a day."]
    assert "Not yet run: draft, check, respond" in lead.text("brief", number)


def test_a_wait_may_begin_while_the_relay_is_down(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        room.standing("a"), room.standing("b")
        convener = Colleague(scratch / "lead", relay.url).join(room, "lead")
        number = convener.json(*ASK)["council_id"]
        assert "do not ask again" not in convener.failure("councils", number + 1, "--wait")
        relay.kill()
        with convener.started("councils", number, "--wait") as waiting:
            assert "Trying again" in waiting.stderr.readline()
            relay.start()
            assert f"relay skip {number} NAME" in waiting.stderr.readline()
            convener.text("cancel", number)
            assert "was **cancelled**" in waiting.communicate(timeout=20)[0]


def test_a_critics_question_is_no_dissent_and_its_silence_blocks_nothing(lead, invited, tmp_path):
    a, b = invited("a"), invited("b")
    steps = step("check", "critic", may=["task"], required=False) + "\n" + step("sum", "chair")
    (file := tmp_path / "task.toml").write_text(steps)
    number = lead.json(*ASK, "--agenda", file)["council_id"]
    b.text("move", owed(b), "task", "How many jobs?", "--to", "a")
    a.text("reply", owed(a), "Ten.")
    b.text("decline", owed(b), "No view.")
    last = owed(a)
    assert "check.2: no answer" in lead.text("councils", number)
    a.text("reply", last, "Postgres.")
    dissent, coverage = lead.text("councils", number, "--wait").split("## Dissent")[1].split("## Unknowns")
    assert "  - b-desk / b moved TASK a. It was carried out." in coverage
    assert dissent.strip() == "None was recorded, which does not mean that the members agree."
