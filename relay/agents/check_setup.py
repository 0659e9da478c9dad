"""Trying each link of the chain from the relay to an agent's model. It takes no name, and marks nothing."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from relay.agents import install, state_files, window_names, windows, worktrees
from relay.agents.adapters import CHECK_VARIABLE, TITLES, FirstStart, Installed, settings_of
from relay.agents.setups import Setup
from relay.agents.windows import failure_file
from relay.client import Forbidden, Participant, RelayError
from relay.client.home import Home

_SECONDS = 40
_RECENT_SECONDS = 3600


class Finding(NamedTuple):
    link: str
    ok: bool
    text: str
    # It fails only until its user has installed the agent, or has answered what it asks at its first start.
    first_start: bool = False


class _NotYet(RelayError):
    pass


def check(home: Path, setup: Setup, folder: Path, *, thorough: bool) -> list[Finding]:
    """For an agent that is started in `folder`. Unless `thorough`, what is slow or past is left out."""
    if has_left(home, setup):
        mend = f"Run `relay connect {setup.agent} LINK`, or `relay connect {setup.agent} --remove`."
        return [Finding("room", False, f"{setup.name} has left its room. {mend}")]
    chain = _Chain(home, setup, folder, thorough)
    # The room comes first, since an earlier release's setup gets its key there.
    first = _finding("room", chain.room)
    links = {"agent": chain.agent, "settings": chain.settings, "tools": chain.tools, "hook": chain.hook}
    with ThreadPoolExecutor() as pool:
        return [first, *pool.map(_finding, links, links.values())]


def has_left(home: Path, setup: Setup) -> bool:
    return all((each.room_id, each.name) != (setup.room_id, setup.name) for each in Home(home).load().names)


def _finding(link: str, try_it: Callable[[], str]) -> Finding:
    try:
        return Finding(link, True, try_it())
    except RelayError as error:
        return Finding(
            link, False, " ".join([str(error), *getattr(error, "__notes__", ())]), isinstance(error, _NotYet)
        )


def reach(setup: Setup) -> list[str]:
    """What to say if the agent does not hear everywhere under the setup's folder."""
    is_read_below = getattr(settings_of(setup.agent), "is_read_below", None)
    if not is_read_below or is_read_below(Path(setup.folder)):
        return []
    return [
        f"Started in a folder below {setup.folder}, {TITLES[setup.agent]} does not hear, until you run "
        f"`relay connect {setup.agent}` there too."
    ]


class _Chain:
    def __init__(self, home: Path, setup: Setup, folder: Path, thorough: bool) -> None:
        self.home, self.setup, self.folder, self.thorough = home, setup, folder, thorough
        self.title, self.adapter = TITLES[setup.agent], settings_of(setup.agent)
        self.again = f"Run `relay connect {setup.agent}` in {setup.folder}."

    def room(self) -> str:
        me = Participant.load(self.setup.name, room=self.setup.room_id, home=self.home)
        try:
            me.with_key(check=False).unread(limit=1)
        except Forbidden as refusal:
            if refusal.status != 401:
                raise
            mend = "Set RELAY_KEY to a new one. " * me.has_key + self.again
            raise RelayError(f"The key of {me.name} was revoked, or has ended. {mend}") from None
        paused = " It is paused, so agents hear nothing new." * me.room.rules().paused
        return f"{me.name} is in {me.room.name}, on {me.room.url}.{paused}"

    def agent(self) -> str:
        if not (found := shutil.which(self.adapter.PROGRAM)):
            raise _NotYet(f"`{self.adapter.PROGRAM}` is not on PATH. Install {self.title}.")
        return f"{self.title} is {found}."

    def settings(self) -> str:
        agent, folder = self.setup.agent, Path(self.setup.folder)
        if stale := install.to_connect(self.home, agent, folder, bool(self.setup.wakes_per_hour)):
            raise RelayError(f"Our entries in {stale[0].path} are missing or out of date. {self.again}")
        self._installed()
        problems = self.adapter.problems(self.folder)
        if not problems and self.thorough and (refusals := getattr(self.adapter, "refusals", None)):
            problems = refusals(self.folder)
        if problems:
            is_fault = not all(isinstance(each, FirstStart) for each in problems)
            raise (RelayError if is_fault else _NotYet)(" ".join(problems))
        return " ".join(["They name the hooks and the MCP server.", *reach(self.setup)])

    def _installed(self) -> Installed:
        if found := self.adapter.installed(self.folder):
            return found
        if self.folder == Path(self.setup.folder) or not self.adapter.installed(Path(self.setup.folder)):
            raise RelayError(f"Our entries are missing from its settings. {self.again}")
        place = "folder" if worktrees.in_main_checkout(self.folder) == self.folder else "worktree"
        raise RelayError(
            f"In this {place}, {self.title} does not read the settings of {self.setup.folder}. "
            f"Run `relay connect {self.setup.agent}` here."
        )

    def tools(self) -> str:
        """It also leaves the bridge its answers for a start during an outage."""
        client = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "relay", "version": "0"},
        }
        requests: list[Any] = [{"method": "initialize", "params": client}]
        requests += ({"method": each} for each in ("tools/list", "relay/check"))
        lines = "".join(
            json.dumps(each | {"jsonrpc": "2.0", "id": each["method"]}) + "\n" for each in requests
        )
        found = self._installed()
        answers = {
            each["id"]: each for each in self._run("MCP server", found.bridge, found.bridge_env, lines)
        }
        if failed := [each["error"]["message"] for each in answers.values() if "error" in each]:
            raise RelayError(failed[0])
        if not (tools := answers.get("tools/list", {}).get("result", {}).get("tools")):
            raise RelayError("The MCP server starts, but offers no tools. Mend the room first.")
        return f"The MCP server starts, and offers {len(tools)} tools."

    def hook(self) -> str:
        found, setup = self._installed(), self.setup
        answers = self._run("hook", found.hook, found.hook_env, "{}")
        if len(answers) != 1:
            raise RelayError(f"The hook runs, but gives no answer. {self.again}")
        if not answers[0].get("ok"):
            raise RelayError(f"The hook runs, but cannot hear: {answers[0].get('cause')}")
        failure = self.thorough and state_files.read(failure_file(self.home, setup.agent))
        own = [each for each in windows.every(self.home) if (each["agent"], each["folder"]) == setup[:2]]
        has_recovered = failure and any(each["entered_at"] > failure["at"] for each in own)
        if failure and not has_recovered and (age := time.time() - failure["at"]) < _RECENT_SECONDS:
            raise RelayError(f"A hook failed {age:.0f} s ago: {failure['cause']} It tries again by itself.")
        if not own:
            return f"It runs when tried. {self.title} has not run it yet."
        unserved = "".join(
            f" No MCP server listens for {each['name']} now. If that lasts, restart it."
            for each in own
            if window_names.is_running(each) and windows.place_of(self.home, each).news() is None
        )
        return f"It runs when tried, and last ran as {own[0]['name']}.{unserved}"

    def _run(self, what: str, command: list[str], env: Mapping[str, str] | None, given: str) -> list[Any]:
        """The lines of JSON that it prints."""
        try:
            done = subprocess.run(
                command,
                input=given.encode(),
                cwd=self.folder,
                env={**(os.environ if env is None else env), CHECK_VARIABLE: "1"},
                capture_output=True,
                timeout=_SECONDS,
            )
        except OSError as error:
            raise RelayError(
                f"The {what} cannot start: {command[0]}: {error.strerror}. {self.again}"
            ) from None
        except subprocess.TimeoutExpired:
            raise RelayError(f"The {what} gave no answer in {_SECONDS} s. Mend the room first.") from None
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].rstrip(".")
            raise RelayError(f"The {what} fails: {cause or f'status {done.returncode}'}. {self.again}")
        try:
            return [{**json.loads(line)} for line in done.stdout.splitlines() if line.strip()]
        except (ValueError, TypeError):
            raise RelayError(
                f"Something prints before the {what} does, so {self.title} cannot read its answer. "
                "Make your shell's and Python's start-up files print nothing."
            ) from None
