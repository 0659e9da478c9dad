"""`relay council` with members of its own, which are models at a scripted server."""

import json
import os
import pty
import threading

import pytest

from relay.client import Participant
from tests.agents.models.scripted import Scripted, Status
from tests.cli.colleague import Colleague
from tests.cli.test_councils import owed
from tests.cli.test_rounds import invited, lead

__all__ = ["invited", "lead"]

pytestmark = pytest.mark.slow


@pytest.fixture
def newcomer(relay, tmp_path):
    return Colleague(tmp_path / "home", relay.url)


def held(who, *arguments, status=0, **options):
    """Its stdout and stderr. It has a process of its own, since it starts threads and takes signals."""
    with who.started("council", *arguments, **options) as convening:
        printed, told = convening.communicate(timeout=100)
    assert convening.returncode == status, told
    return printed, told


def test_a_council_with_no_room_is_saved_followed_and_deleted(newcomer, tmp_path):
    (file := tmp_path / "load.txt").write_text("Ten jobs a day.")
    with Scripted("Use Postgres.", model="qwen3:8b") as host:
        asked = ("Which queue?", "--with", host.openai, "--attach", file, "--lens", "qwen3:8b=the rent")
        result = json.loads(held(newcomer, *asked, "--json")[0])
        assert (result["council_id"], result["outcome"]) == ("L1", "complete")
        assert [(each["name"], each["output_tokens"]) for each in result["seats"]] == [("qwen3-8b", 14)]
        assert "Ten jobs a day." in host.chats[0].prompt
        assert newcomer.json("councils", "l1") == result
        assert newcomer.text("councils", "L1") == result["brief"]
        folder = newcomer.home / "councils"
        assert all(each.stat().st_mode & 0o077 == 0 for each in (newcomer.home, folder, *folder.iterdir()))

        host.requests.clear()
        host.replies = ["Still so."]
        printed, told = held(newcomer, "--follow", "L1", "And at a million?")
        assert "Still so." in printed and "Saved as L2." in told
        assert all(each in host.chats[0].prompt for each in ("Use Postgres.", "a million?", "the rent"))
    assert [line[:2] for line in newcomer.text("councils").splitlines()] == ["L2", "L1"]
    for words in (("brief", "L1"), ("cancel", "L1"), ("decide", "L1", "Yes."), ("read", "--thread", "L1")):
        assert "`relay councils L1`" in newcomer.failure(*words)
    assert "as in L1" in newcomer.failure("councils", 1)
    assert "--yes" in newcomer.failure("councils", "L2", "--delete")
    newcomer.text("councils", "L2", "--delete", "--yes")
    assert "No council L2" in newcomer.failure("council", "--follow", "L2", "Why?")
    (folder / "L7.json").write_text("{")
    (folder / "L8.json").write_text('{"format": 2}')
    listed = newcomer.run("councils", "--json")
    assert [each["council_id"] for each in json.loads(listed.stdout)["saved"]] == ["L1"]
    assert "L7.json is damaged" in listed.stderr and "another version" in listed.stderr


def test_a_brief_that_cannot_be_saved_is_printed_all_the_same(newcomer):
    newcomer.home.mkdir()
    (newcomer.home / "councils").touch()
    with Scripted("Use Postgres.") as host:
        printed, told = held(newcomer, "Which queue?", "--with", host.openai)
    assert "Use Postgres." in printed and "is not saved" in told


def test_a_model_that_is_not_at_its_address_opens_nothing(newcomer):
    with Scripted("Yes.") as host:
        routes = ("--with", host.openai, "--with", f"ollama:absent@{host.url}")
        printed, told = held(newcomer, "Why?", *routes, status=1)
    assert (printed, host.chats) == ("", []) and "absent" in told and "Traceback" not in told
    assert newcomer.text("councils") == "No councils yet.\n"


def test_failures_and_queueing_are_told_while_the_council_goes_on(lead, invited):
    far, go = invited("far"), threading.Event()
    refusal = Status(401, {"error": {"message": "Incorrect API key provided."}})
    with (
        Scripted(lambda request: go.wait(60) and "Postgres.") as busy,
        Scripted(refusal, model="shut") as shut,
    ):
        seats = ("--to", "far", "--with", shut.openai, "--with", busy.openai, "--with", busy.ollama)
        with lead.started("council", "Which?", *seats, "--chair", busy.ollama, "--json") as convening:
            Participant.load(home=far.home).decline(owed(far), failure="out_of_credit")
            awaited = {
                "far did not answer propose.1: It is out of credit. Ask its owner to add credit",
                "declined: it is not signed in.",
                "Queueing for a busy host: scripted",
            }
            while awaited:
                line = convening.stderr.readline()
                assert line, awaited
                awaited = {each for each in awaited if each not in line}
            go.set()
            result = json.loads(convening.communicate(timeout=60)[0])
    assert result["outcome"] == "partial"
    assert [each["title"] for each in result["participants"] if "chair" in each["roles"]] == ["scripted-2"]
    assert "Incorrect API key" not in far.text("read", "--from", 1) + result["brief"]


def test_an_agendas_members_are_confirmed_seated_and_seated_again_to_follow(lead, tmp_path):
    lead.settings["TEAM_KEY"] = "hush"
    with Scripted("Use Postgres.", model="big") as big, Scripted("Use Redis.", model="small") as small:
        (file := tmp_path / "team.toml").write_text(
            f'[[member]]\nroute = "{small.ollama}"\nlens = "the rent"\n'
            f'[[member]]\nroute = "{big.openai},key=TEAM_KEY"\nrole = "chair"\n'
        )
        assert f"It seats {big.openai},key=TEAM_KEY; chair" in lead.text("agenda", file)
        told = lead.failure("council", "Which?", "--agenda", file, stdin="")
        assert f"{big.url}/v1, which is sent the key in TEAM_KEY" in told and "--yes" in told
        assert "hush" not in told and big.requests == small.requests == []

        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"y\n")
        first = json.loads(held(lead, "Which?", "--agenda", file, "--json", stdin=terminal)[0])
        os.close(keyboard), os.close(terminal)
        file.unlink()
        small.requests.clear()
        second = json.loads(held(lead, "--follow", first["council_id"], "And then?", "--json")[0])
    assert second["follows"] == first["council_id"] and "Use Postgres." in small.chats[0].prompt
    for result in (first, second):
        line_up = [
            (each["title"], "chair" in each["roles"], each.get("lens")) for each in result["participants"]
        ]
        assert line_up == [("small", False, "the rent"), ("big", True, None)]
    assert lead.json("councils")["saved"] == []


def test_a_rooms_own_members_are_asked_again_to_follow(lead, invited):
    invited("a"), invited("b")
    number = lead.json("council", "Which?", "--to", "a", "--to", "b", "--agenda", "debate")["council_id"]
    assert "still running" in lead.failure("council", "--follow", number, "And then?")
    lead.text("cancel", number)
    second = lead.json("council", "--follow", number, "And then?")
    assert (second["preset"], [each["title"] for each in second["participants"]]) == ("debate", ["a", "b"])
