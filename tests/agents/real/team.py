"""A room in which `lead` asks, and an agent is connected as `scout`."""

import json
from pathlib import Path

from relay.agents import window_names, windows
from relay.client import Participant
from tests.cli.colleague import link_to
from tests.support.waiting import wait_until


class Team:
    def __init__(self, room, agent, *flags, far=None):
        """With a `FarProxy`, the agent reaches the relay through that."""
        self.room, self.agent = room, agent
        self.lead = Participant.join(link_to(room), "lead", machine="desk", home=agent.folder / "lead")
        agent.environment["RELAY_HOME"] = str(agent.folder / """Zoë's "relay" home""")
        if far:
            agent.environment["SSL_CERT_FILE"] = str(far.authority)
        self.connect(far.moved(link_to(room)) if far else link_to(room), "--as", "scout", *flags)
        if agent.name == "codex":
            agent.trust_hooks()

    def connect(self, *arguments, **options):
        return self.agent.command("relay", "connect", self.agent.name, *arguments, **options).stdout

    def ask(self, content, to="scout"):
        return self.arrived(self.lead.ask(content, to).entry_id, to)

    def arrived(self, entry_id, to="scout"):
        """Wait until it is on the agent's machine, or a script's next step would race it."""
        home = Path(self.agent.environment["RELAY_HOME"])

        def is_on_its_way(window):
            news = windows.place_of(home, window).news()
            if not (news and window["name"] == to and window_names.is_running(window)):
                return False
            here = [*window["shown"], *(each["entry_id"] for each in news["entries"])]
            return not (entry_id in here or news["has_more"] or news.get("paused"))

        wait_until(lambda: not any(map(is_on_its_way, windows.every(home))), 60, 0.02)
        return entry_id

    def answers(self, question):
        return [(each.author_title, each.content) for each in self.lead.question(question).answers]

    def declines(self, question):
        return [each.content for each in self.lead.question(question).declines]

    def attention(self):
        """Of everyone but `lead`, by name."""
        return {each.title: each.attention for each in self.lead.room.sessions() if each.title != "lead"}

    def problems(self):
        """What `--check` says to mend."""
        findings = json.loads(self.connect("--check", "--json", check=False))[self.agent.name]
        return " ".join(each["text"] for each in findings if not each["ok"])
