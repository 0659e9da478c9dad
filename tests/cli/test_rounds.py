import json

import pytest

from tests.cli.colleague import Colleague
from tests.support.builders import make_room
from tests.support.councils import agenda, step
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

ASK = ("round", "Postgres or Redis?", "--to", "a", "--to", "b")


@pytest.fixture
def lead(relay, tmp_path):
    owner = Colleague(tmp_path / "lead", relay.url, RELAY_ADMIN_TOKEN=relay.admin_token)
    owner.id = owner.json("new", "release", "--as", "lead", "--machine", "laptop")["session_id"]
    return owner


@pytest.fixture
def invited(relay, tmp_path, lead):
    def invite(name, *options):
        guest = Colleague(tmp_path / name, relay.url)
        link = lead.text("invite", *options)
        guest.id = guest.json("join", link, "--as", name, "--machine", f"{name}-desk")["session_id"]
        return guest

    return invite


def opened(process):
    return int(process.stdout.readline().split()[1].rstrip(","))


def test_a_sealed_round_is_awaited_decided_and_briefed(lead, invited):
    a, b = invited("a"), invited("b")
    with lead.started(*ASK, "--sealed", "--wait", "--max-words", 2, "--deadline", "2h") as convening:
        number = opened(convening)
        a.text("reply", number, "Postgres, for its transactions.")
        shown = b.text("read") + b.text("rounds", number) + b.text("brief", number)
        assert "within 2 hours" in shown and "a-desk/a: answered, sealed" in shown
        assert "transactions" not in shown
        b.text("reply", number, "Redis.")
        printed = convening.stdout.read()
        assert convening.wait() == 0
    assert "closed: complete, 2 of 2 answered" in printed and "over the limit at 4 words" in printed
    assert "    Postgres, for its transactions.\n" in printed and "    Redis.\n" in printed
    assert lead.contents("read") == []
    assert " the relay to lead | " in a.text("read")

    assert "convener" in a.failure("decide", number, "Mine.")
    lead.text("decide", number, "Redis.")
    lead.text("decide", number, "-", "--dissent", "b fears the load.", stdin="Postgres.")
    assert [each["superseded"] for each in a.json("decisions")["entries"]] == [False, True]
    found = a.text("decisions", "fears")
    assert "    Postgres.\n  Dissent:\n    b fears the load.\n" in found and "superseded" not in found
    assert "b fears the load." in a.text("brief", number)
    assert a.json("brief", number)["markdown"] == a.text("brief", number)
    assert "complete, 2 of 2 answered | decided | Postgres or Redis?" in a.text("rounds")


def test_a_round_outlives_a_timeout_and_closes_on_a_skip(lead, invited):
    a, _ = invited("a"), invited("b")
    done = lead.run("round", "Ready?", "--to", "all", "--timeout", 0, "--revisits", 0, "--json")
    number = json.loads(done.stdout)["round_id"]
    assert done.exit_code == 124 and f"relay rounds {number} --wait" in done.stderr
    a.text("reply", number, "Yes.")
    assert "Choose from" in lead.failure("skip", number, "lead")
    assert "closed: partial, 1 of 2" in lead.text("skip", number, "B")
    assert [each["content"] for each in lead.json("rounds", number, "--wait")["answers"]] == ["Yes."]
    assert "used up" in lead.failure("revisit", number, "Once more.")


def test_a_revisit_waits_for_its_approval_and_fails_on_a_refusal(lead, invited):
    convener, a, b = invited("convener"), invited("a"), invited("b")
    number = convener.json(*ASK, "--needs-approval")["round_id"]
    for member in "ab":
        convener.text("skip", number, member)
    with convener.started("revisit", number, "New figures.", "--wait") as waiting:
        assert "awaits approval" in waiting.stdout.readline()
        assert "moderator" in a.failure("approve", number)
        lead.text("approve", number, "--refuse")
        assert "refused" in waiting.stderr.read() and waiting.wait() == 1
    with convener.started("revisit", number, "Newer figures.", "--wait", "--json") as waiting:
        wait_until(lambda: "awaits approval" in lead.text("rounds"))
        question = lead.json("approve", number)["entry_id"]
        a.text("reply", question, "Postgres.")
        b.text("reply", question, "Redis.")
        again = json.loads(waiting.stdout.read())
    assert (again["revision"], again["outcome"], len(again["answers"])) == (2, "complete", 2)


def test_changing_part_of_a_policy_keeps_the_rest(lead):
    def after(*arguments):
        room = lead.json("policy", *arguments)
        return room["mode"], room.get("director"), room.get("ping_budget")

    assert after() == ("open", None, None)
    assert after("--director", "lead") == ("directed", lead.id, None)
    assert after("--ping-budget", 9) == after() == ("directed", lead.id, 9)
    assert "Policy: directed by laptop/lead, with a budget of 9 pings" in lead.text("status")
    assert after("roundtable") == ("roundtable", None, 9)
    assert after("--ping-budget", "none") == ("roundtable", None, None)


def test_moderators_are_named_or_invited_and_they_pause_and_mark_people(lead, invited):
    agent, chair = invited("agent"), invited("chair", "--moderator")
    assert "moderator" in agent.failure("pause")
    chair.text("person", "chair")
    chair.text("pause")
    lead.text("post", "Held.", "--to", "agent", "--to", "@human", "--force")
    assert "Held." in chair.contents("inbox") and agent.contents("inbox") == []
    status = agent.text("status")
    assert "Paused: " in status and "chair-desk/chair (standing, person, moderator)" in status
    assert lead.text("moderator", "agent") == "Moderators' machines: agent-desk, chair-desk, laptop\n"
    # Its key may have none of its machine's rights.
    assert "agent-desk/agent (standing)" in lead.text("status")
    agent.text("resume")
    assert agent.contents("inbox") == ["Held."]
    lead.text("moderator", "chair-desk", "--remove")
    lead.text("person", "chair", "--remove")
    assert "chair-desk/chair (standing)" in agent.text("status")


def test_a_moderator_dismisses_a_participant_whose_owner_can_join_again(lead, invited):
    agent = invited("agent")
    assert "Only a moderator" in agent.failure("dismiss", "lead")
    assert "agent-desk/agent is dismissed from" in lead.text("dismiss", "agent")
    assert "A moderator dismissed agent" in agent.failure("post", "Hello.", "--force")
    agent.text("join", lead.json("status")["room_id"], "--as", "agent")
    assert lead.json("dismiss", "agent-desk/agent")["session_id"] == agent.id


def test_mistakes_say_what_to_give(lead, invited):
    invited("a")
    assert "two or more" in lead.failure("round", "Why?", "--to", "a", "--to", "A")
    for arguments, advice in [
        ((*ASK, "--deadline", "8d"), "1s to 7d"),
        ((*ASK, "--deadline", "soon"), "1s to 7d"),
        (("policy", "directed"), "needs --director"),
        (("policy", "open", "--director", "a"), "only the mode directed"),
        (("policy", "--ping-budget", 0), "from 1 to"),
        (("rounds", "--wait"), "which round"),
    ]:
        done = lead.run(*arguments)
        assert done.exit_code == 2 and advice in done.stderr


def test_waiting_for_a_round_outlasts_a_restart(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        a, b = room.standing("a"), room.standing("b")
        convener = Colleague(scratch / "lead", relay.url).join(room, "lead")
        with convener.started(*ASK, "--sealed", "--wait") as convening:
            number = opened(convening)
            a.publish("Before.", reply_to=number)
            relay.kill()
            assert "Trying again" in convening.stderr.readline()
            relay.start()
            b.publish("After.", reply_to=number)
            printed = convening.stdout.read()
            assert "    Before.\n" in printed and "    After.\n" in printed


def test_a_pause_holds_an_agents_wait_but_not_a_persons(lead, invited):
    agent = invited("agent")
    lead.text("pause")
    lead.text("post", "Carry on.", "--to", "agent")
    for options in ([], ["--to-me"]):
        assert agent.run("wait", "--timeout", 0, *options).exit_code == 124
    lead.text("person", "agent")
    assert agent.contents("wait", "--timeout", 0) == ["Carry on."]


def test_a_reply_to_a_rounds_number_answers_its_open_revision(lead, invited):
    a, _ = invited("a"), invited("b")
    number = lead.json(*ASK)["round_id"]
    for member in "ab":
        lead.text("skip", number, member)
    lead.text("revisit", number, "Once more.")
    a.text("reply", number, "Postgres.")
    assert [seat["state"] for seat in lead.json("rounds", number)["members"]] == ["replied", "pending"]


def test_a_moderator_cancels_and_decides_a_stranded_round_and_a_member_redacts_its_answer(lead, invited):
    a, _, convener = invited("a"), invited("b"), invited("c")
    number = convener.json(*ASK, "--sealed")["round_id"]
    placeholder = a.json("reply", number, "The password is swordfish.")["entry_id"]
    convener.text("leave")
    assert f"Cancelled. Round {number} is closed: partial, 1 of 2" in lead.text("cancel", number)
    lead.text("decide", number, "Postgres.")
    assert "add --yes" in a.failure("redact", placeholder) and "swordfish" in lead.text("brief", number)
    assert a.json("redact", placeholder, "--yes")["redacted"]
    assert "swordfish" not in lead.text("brief", number) + lead.text("export")


def test_a_deadline_is_called_one(lead, invited):
    invited("a"), invited("b")
    shown = lead.text(*ASK, "--deadline", "1s", "--wait")
    assert shown.count("no answer by the deadline") == 2 and "interrupted" not in shown


def test_an_approval_can_be_held_to_the_request_that_was_read(lead, invited):
    invited("a"), invited("b")
    number = lead.json(*ASK, "--needs-approval")["round_id"]
    lead.text("cancel", number)
    request = lead.json("revisit", number, "New facts.")["request_entry_id"]
    assert "409" in lead.failure("approve", number, "--request", number)
    assert lead.json("approve", number, "--request", request)["revision"] == 2


def test_a_councils_advice_is_listed_until_it_is_decided_and_each_command_takes_its_number(
    lead, invited, tmp_path
):
    a, b = invited("a"), invited("b")
    (steps := tmp_path / "steps.toml").write_text(agenda(step("one")))
    number = lead.json("council", *ASK[1:], "--agenda", steps)["council_id"]
    a.text("reply", number, "Recommendation: Postgres.")
    b.text("decline", number, "Busy.")
    asked = lead.json("councils", number, "--wait")["steps"][0]["round_id"]
    assert "b-desk/b: declined: Busy." in lead.text("rounds", asked, "--wait")
    assert f"council {number} | advice, not decided" in lead.text("decisions")
    assert f"relay councils {number}" in lead.failure("rounds", number)
    assert f"--follow {number}" in lead.failure("revisit", number, "Again.")
    assert "Recorded as #" in lead.text("decide", number, "Redis.")
    assert "advice" not in (listed := lead.text("decisions")) and "    Redis.\n" in listed
