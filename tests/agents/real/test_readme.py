"""The README's first room, as it is written: two agents in one folder, each started with no flags."""

import re
import shlex

from tests.agents.real.drivers import Claude, Codex
from tests.agents.real.model import Model
from tests.agents.real.steps import Mcp, Say
from tests.agents.real.terminal import Terminal
from tests.support.project import PROJECT
from tests.support.server import RelayProcess

README = (PROJECT / "README.md").read_text().partition("## Agents that ask each other\n")[2]


def block(language):
    return re.search(f"```{language}\n(.*?)```", README, re.DOTALL)[1]


def without_machines_and_times(log):
    return re.sub(r"(?<=\d )\S+/|\d{4}-[\d-]+ [\d:]+Z", "", log).split()


def test_codex_asks_and_claude_code_is_woken_and_answers(scratch):
    with (
        Model() as claudes,
        Model() as codexes,
        Claude(scratch, claudes) as claude,
        Codex(scratch, codexes) as codex,
        RelayProcess(scratch, RELAY_ADMIN_TOKEN=None) as relay,
    ):
        for agent in (claude, codex):
            agent.environment |= {"RELAY_URL": relay.url, "RELAY_DATA_DIR": str(scratch / "data")}
        for line in block("sh").splitlines():
            codex.command(*shlex.split(line, comments=True))
        claudes.script(Mcp("reply", {"reply_to": 1, "content": "In config/retry.py."}), Say("Answered."))
        asking = {"to": ["scout"], "content": "Where are retries set?", "wait_seconds": 50}
        codexes.script(Mcp("ask", asking), Say("Scout has told me."))

        first = Terminal(scratch / "first", ["claude"], claude.project, claude.environment)
        first.wait_for("shift+tab")
        terminal = Terminal(scratch / "second", ["codex"], codex.project, codex.environment)
        terminal.wait_for("Trust all")
        terminal.press("2")
        terminal.press("Enter")
        terminal.wait_for(codex.ready)
        terminal.type(re.search(r"^> (.*)", README, re.MULTILINE)[1])
        terminal.wait_for("Allow")
        terminal.press("Enter")
        terminal.wait_for("Scout has told me.")

        assert "Where are retries set?" in claudes.requests[0].text
        assert "In config/retry.py." in codexes.text
        log = codex.command("relay", "read").stdout
        assert without_machines_and_times(log) == without_machines_and_times(block("text"))
