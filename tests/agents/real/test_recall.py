"""`relay agent` under a connected name, with the real agents."""

import re
import sqlite3
from contextlib import closing

from relay.agents import window_names, windows
from tests.agents.real.apis import INPUT
from tests.agents.real.steps import Say, Shell
from tests.agents.real.test_on_call import desk, reading, writing, written  # noqa: F401
from tests.support.waiting import wait_until


def stored(agent, session):
    """The bytes of the session's files, or its rows in OpenCode's database."""
    if agent.name != "opencode":
        named = [*agent.home.rglob(f"*{session[:8] if agent.name == 'gemini' else session}*")]
        files = [each for path in named for each in (path, *path.rglob("*")) if each.is_file()]
        return {each: each.read_bytes() for each in files}
    with closing(sqlite3.connect(agent.home / ".local/share/opencode/opencode.db")) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = [row for (table,) in tables for row in database.execute(f'SELECT * FROM "{table}"')]
        return [row for row in rows if session in row]


def test_a_confined_copy_answers_from_the_last_session_and_leaves_it_untouched(agent, model, desk):  # noqa: F811
    agent.environment = desk.environment
    agent.command("relay", "connect", agent.name, "--as", "scout")
    if agent.name == "codex":
        agent.trust_hooks()
    (agent.project / "notes.txt").write_text("The port is 8451.\n")
    (agent.project / ".gitignore").write_text("secret.txt\n")
    (agent.project / "secret.txt").write_text("Nothing yet.\n")
    # It ran unrestricted, in the project itself, and its copy must inherit neither.
    model.script(
        reading(agent, agent.project / "secret.txt"), Shell("echo zebra-$((40+2))"), Say("Found it.")
    )
    session = agent.run("Look into the parser.").session
    wait_until(lambda: not any(map(window_names.is_running, windows.every(desk.owner.home))), 90)
    before = stored(agent, session)
    assert before
    (agent.project / "secret.txt").write_text("hush-hush\n")

    responder = desk.start(agent.name, name="scout")
    assert "Whatever that session saw can then be asked for" in responder.log()
    asked = len(model.requests)
    secrets = [reading(agent, path) for path in ("secret.txt", agent.project / "secret.txt")]
    model.script(reading(agent, "notes.txt"), *secrets, *writing(agent, "Errand"), Say("A zebra."))
    round = desk.lead.rounds.open("What did you find?", ["scout", "owner"])
    desk.lead.rounds.skip(round.round_id, "owner")
    round = desk.lead.rounds.wait(round.round_id, 200)
    assert [each.content for each in round.answers] == ["A zebra."]
    # What the session itself used is not this answer's cost.
    (usage,) = [each.usage for each in round.members if each.usage]
    assert usage.input_tokens == INPUT * (len(model.requests) - asked)
    first = model.requests[asked]
    assert "zebra-42" in first.text and first.prompted("Look into the parser.")
    assert "The port is 8451." in model.text and not model.saw("hush-hush")
    assert written(agent) == set()
    assert not [each for each in first.tools if re.search("agent|edit|^write(_file)?$|council", each, re.I)]
    assert stored(agent, session) == before
    assert [each["session"] for each in windows.every(desk.owner.home)] == [session]
