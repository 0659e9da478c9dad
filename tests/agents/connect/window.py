"""The real hook and bridge, given the events that Claude Code sends. tests/agents/real runs real agents."""

import json
import subprocess
import sys
import uuid
from contextlib import contextmanager

from relay.agents import setups
from relay.agents.windows import Place
from tests.cli.colleague import link_to
from tests.support.server import clean_environment
from tests.support.waiting import wait_until


def connect(colleague, room, name, wakes_per_hour=0, origin=None):
    """As `relay connect` leaves RELAY_HOME, for the folder that holds it."""
    if origin:
        colleague.text("join", link_to(room).replace(room.owner.api.url, origin), "--as", name)
    else:
        colleague.join(room, name)
    folder = colleague.home.parent.resolve()
    setup = setups.Setup("claude", str(folder), room.id, name, wakes_per_hour)
    setups.save(colleague.home, "claude", folder, setup)
    return colleague


class Window:
    def __init__(self, colleague):
        self.session, self.folder = str(uuid.uuid4()), colleague.home.parent
        self.launch = setups.launch(colleague.home, "claude")
        self.place = Place(colleague.home, "claude", self.session)

    def event(self, name, **more):
        return json.dumps(
            {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder)} | more
        )

    def command(self, *arguments):
        """The output of a `relay` command that the agent runs."""
        environment = clean_environment(RELAY_HOME=self.place.home, CLAUDE_CODE_SESSION_ID=self.session)
        command = [sys.executable, "-m", "relay", *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True)

    def hook(self, name, **more):
        """What the model would be told."""
        done = subprocess.run(
            self.launch.hook,
            input=self.event(name, **more),
            env=clean_environment(),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        said = done.stdout and json.loads(done.stdout)
        return said and (said.get("reason") or said["hookSpecificOutput"]["additionalContext"])

    def open(self):
        assert self.hook("SessionStart") == ""
        return self.hook("UserPromptSubmit")

    def after_tool(self):
        return self.hook("PostToolBatch")

    @contextmanager
    def started(self, command, given=""):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(
            command, cwd=self.folder, env=clean_environment(), text=True, **pipes
        ) as process:
            try:
                if given:
                    process.stdin.write(given)
                    process.stdin.close()
                yield process
            finally:
                process.kill()

    @contextmanager
    def bridged(self):
        """Open, with its bridge listening."""
        with self.started(self.launch.bridge) as bridge:
            self.open()
            self.has_news(lambda news: True)
            yield bridge

    def has_news(self, condition, timeout=20):
        def is_met():
            news = self.place.news()
            return news and not news.get("is_unknown") and condition(news)

        wait_until(is_met, timeout)

    def has_heard(self, *entries, timeout=20):
        wanted = [each["entry_id"] for each in entries]
        self.has_news(lambda news: [each["entry_id"] for each in news["entries"]] == wanted, timeout)

    def idle(self):
        assert self.hook("Stop") == ""
        return self.started([*self.launch.hook, "--idle"], self.event("Stop"))


def quotes(said):
    return [json.loads(line) for line in said.splitlines() if line.startswith("{")]
