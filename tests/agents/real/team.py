"""A room in which `lead` asks, and an agent is connected as `scout`."""

import json

from relay.client import Participant
from tests.cli.colleague import link_to


class Team:
    def __init__(self, room, agent, *flags):
        self.room, self.agent = room, agent
        self.lead = Participant.join(link_to(room), "lead", machine="desk", home=agent.folder / "lead")
        agent.environment["RELAY_HOME"] = str(agent.folder / """Zoë's "relay" home""")
        self.connect(link_to(room), "--as", "scout", *flags)
        if agent.name == "codex":
            agent.trust_hooks()

    def connect(self, *arguments, **options):
        return self.agent.command("relay", "connect", self.agent.name, *arguments, **options).stdout

    def ask(self, content, to="scout"):
        return self.lead.ask(content, to).entry_id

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
