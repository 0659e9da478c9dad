"""The command line of the release just before, on today's relay."""

import pytest

from tests.cli.colleague import Colleague
from tests.released.comparing import fields
from tests.support.councils import agenda
from tests.support.councils import step as council_step
from tests.support.tenants import Tenant

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def story(colleague, relay, folder):
    """Run each command of a room's life, and give what it printed with --json."""
    folder.mkdir()
    lead = colleague(folder / "lead", relay.url, RELAY_ADMIN_TOKEN=Tenant(relay.api).token)
    guest, printed = colleague(folder / "guest", relay.url), {}

    def step(who, *arguments):
        printed[f"{len(printed)} {arguments[0]}"] = answer = who.json(*arguments)
        return answer

    def contents(who, *arguments):
        return [each["content"] for each in step(who, *arguments)["entries"]]

    step(lead, "new", "release", "--as", "lead", "--machine", "laptop")
    link = step(lead, "invite")["invite_url"]
    step(guest, "join", link, "--as", "b", "--machine", "desk")
    step(guest, "join", link, "--as", "a")
    step(lead, "post", "Hello.")
    assert "1 unread message" in guest.failure("post", "Too soon.")
    assert contents(guest, "read") == ["Hello."]
    question = step(lead, "ask", "Ship it?", "--to", "a")["entry_id"]
    assert step(guest, "status")["owed"] == [question]
    assert contents(guest, "inbox") == ["Ship it?"]
    assert step(guest, "reply", question, "Yes.")["reply_to"] == question
    assert contents(lead, "wait", "--timeout", 20) == ["Yes."]
    assert lead.run("wait", "--timeout", 0).exit_code == 124
    assert contents(lead, "search", "ship") == ["Ship it?"]

    terms = ("--to", "a", "--to", "b", "--sealed", "--needs-approval", "--max-words", 5)
    number = step(lead, "round", "Which queue?", *terms)["round_id"]
    step(guest, "reply", number, "Postgres.")
    assert step(lead, "skip", number, "b")["outcome"] == "partial"
    step(lead, "revisit", number, "New figures.")
    assert step(lead, "approve", number)["revision"] == 2
    step(guest, "reply", number, "Postgres.")
    step(guest, "reply", number, "Redis.", "--as", "b")
    answers = step(lead, "rounds", number, "--wait")["answers"]
    assert sorted(each["content"] for each in answers) == ["Postgres.", "Redis."]
    step(lead, "decide", number, "Postgres.", "--dissent", "b fears the load.")
    assert len(step(guest, "rounds")["entries"]) == len(step(guest, "decisions")["entries"]) == 1
    assert "b fears the load." in step(guest, "brief", number)["markdown"]

    (patch := folder / "fix.patch").write_text("+ a line\n")
    question = step(lead, "ask", "Review this?", "--to", "a", "--attach", patch)["entry_id"]
    step(guest, "fetch", question, "--output", folder / "fetched")
    assert (folder / "fetched/fix.patch").read_text() == "+ a line\n"
    step(guest, "decline", question, "No time: I am away.")
    (steps := folder / "steps.toml").write_text(agenda(council_step("one", "chair", may=["finish"])))
    council = step(lead, "council", "Which index?", "--to", "a", "--to", "b", "--agenda", steps)["council_id"]
    step(guest, "move", council, "finish", "A B-tree.")
    assert step(lead, "councils", council, "--wait")["outcome"] == "complete"
    assert "A B-tree." in step(guest, "brief", council)["markdown"]

    step(lead, "policy", "--director", "lead")
    policy = step(lead, "policy", "--ping-budget", 9)
    assert (policy["mode"], policy["ping_budget"]) == ("directed", 9)
    step(lead, "person", "lead")
    step(lead, "moderator", "a")
    assert step(guest, "pause")["paused"] and not step(guest, "resume")["paused"]
    # Not `watch --web`: the release's lends the machine's credential, which the relay no longer does.
    for arguments in (["read", "--thread", number], ["mcp-config"], ["skill"]):
        step(lead, *arguments)
    for listing in ("room", "machine", "invite", "token"):
        step(lead, "admin", listing, "list")
    assert [step(guest, "leave")["still_member"] for _ in "ab"] == [True, False]
    return printed


def test_it_lives_a_rooms_whole_life_and_todays_prints_every_field_that_it_does(release, relay, tmp_path):
    released = story(release.colleague, relay, tmp_path / "released")
    printed = story(Colleague, relay, tmp_path / "today")
    lacking = {step: fields(each) - fields(printed[step]) for step, each in released.items()}
    assert {step: each for step, each in lacking.items() if each} == {}
