import json
import re
import signal
from pathlib import Path

import pytest

from tests.cli.test_rounds import invited, lead
from tests.support.councils import step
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
    source = re.search(
        "```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/councils.md").read_text(), re.S
    )[1]
    (file := tmp_path / "design.toml").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "valid agenda of 2 steps" in lead.text("agenda", file)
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
    number = result["council_id"]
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
