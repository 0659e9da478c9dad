"""An owner who runs `relay agent` in a project's folder, and a colleague on another machine who asks."""

import subprocess
import sys

from relay.client import Participant
from tests.cli.colleague import Colleague, link_to
from tests.support.server import clean_environment
from tests.support.waiting import wait_until


class Desk:
    def __init__(self, room, folder, project=None, environment=None):
        self.room, self.folder = room, folder
        self.project = project or folder / "project"
        self.project.mkdir(exist_ok=True)
        self.lead = self.colleague("lead", "tower")
        self.owner = Colleague(folder / "owner", self.lead.room.url).join(room, "owner")
        self.environment = (environment or clean_environment()) | {
            name: str(value) for name, value in self.owner.settings.items()
        }
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in self._started:
            each.kill()
            each.wait()
            print(each.log())
        for each in self.owner.home.rglob("*.failure.txt"):
            print(each.read_text()[-3000:])

    def colleague(self, name, machine):
        return Participant.join(link_to(self.room), name, machine=machine, home=self.folder / f"of-{name}")

    def launch(self, *arguments, name="oncall"):
        log = self.folder / f"responder-{len(self._started)}.log"
        command = [sys.executable, "-m", "relay", "agent", "--as", name, *map(str, arguments)]
        with log.open("w") as file:
            options = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            process = subprocess.Popen(command, cwd=self.project, env=self.environment, **options)
        process.log = log.read_text
        self._started.append(process)
        return process

    def start(self, *arguments, **options):
        process = self.launch(*arguments, **options)
        wait_until(lambda: "Ctrl-C" in process.log() or process.poll() is not None, 90)
        assert process.poll() is None, process.log()
        return process

    def script(self, script, *flags, **options):
        return self.start(*flags, "--", "sh", "-c", script, **options)

    def refusal(self, *arguments, **options):
        process = self.launch(*arguments, **options)
        assert process.wait(90) != 0
        assert "Traceback" not in process.log()
        return process.log()

    def outcome(self, question, asker=None):
        """The one answer or refusal."""
        settled = (asker or self.lead).wait_for_answers(question.entry_id, 150)
        (only,) = [*settled.answers, *settled.declines]
        return only.content

    def ask(self, content="Is it up?", asker=None, **options):
        return self.outcome((asker or self.lead).ask(content, "oncall", **options), asker)

    def round(self, **options):
        """In which only `oncall` is still asked."""
        opened = self.lead.rounds.open("Which queue?", ["oncall", "owner"], **options)
        return self.lead.rounds.skip(opened.round_id, "owner")

    def seat(self, round):
        return self.lead.rounds.wait(round.round_id, 60).members[0]

    def notice(self, asker=None):
        """The next word that a question waits."""
        asker = asker or self.lead
        for entry in asker.listen(to_me=True, timeout=90):
            if entry.content.startswith("Not yet"):
                asker.mark_read([entry])
                return entry
        raise AssertionError("no notice came")

    def lines(self, name):
        path = self.project / name
        return path.read_text().splitlines() if path.exists() else []

    def attention(self):
        return next(each.attention for each in self.lead.room.sessions() if each.title == "oncall")


def stop(process):
    process.terminate()
    assert process.wait(20) == 0, process.log()
