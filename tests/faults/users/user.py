"""What every user has: a name on a machine of its own, a line that breaks, and a peer who is spared."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from itertools import count
from random import Random

from relay.client import Participant
from tests.cli.colleague import link_to
from tests.faults.accounts import Account
from tests.faults.line import Cut, line_to
from tests.support.server import clean_environment

PATIENCE = 90
TRIES = 20
_TEXT = re.compile(r"\[[a-z ]+ \d+\]")


def texts_in(output):
    return set(_TEXT.findall(output))


class User:
    """A subclass has a `name`, its `episodes`, and `list_owed`. Each text says which episode made it."""

    def __init__(self, relay, room, folder, seed, stack):
        self.random, self.stack = Random(f"{seed} {self.name}"), stack
        self.account, self.faults = Account(), Counter()
        self.line = stack.enter_context(line_to(relay))
        self.folder, self.home = folder / self.name, folder / self.name / "home"
        self.folder.mkdir()
        link = link_to(room).replace(relay.url, self.line.url)
        self.me = Participant.join(link, self.name, machine=self.name, home=self.home)
        self.peer = Participant.join(
            link_to(room), f"{self.name}-peer", machine=f"by-{self.name}", home=self.folder / "peer"
        )
        for each in (self.me, self.peer):
            each.notify(lambda notice: None)
        self.questions = {}
        self._episode, self._numbers = "at the start", count(1)

    def play(self, times):
        with self.me.patiently(24 * 3600), self.peer.patiently(24 * 3600):
            for _ in range(times):
                for episode in self.random.sample(self.episodes, len(self.episodes)):
                    self._episode = episode.__name__.replace("_", " ")
                    episode(self)
                    yield
            self._episode = "at the end"

    def text(self):
        return f"[{self.name} {self._episode} {next(self._numbers)}]"

    def to_write(self, times=1):
        text = self.text()
        self.account.meant[text] += times
        return text

    def see(self, output):
        self.account.shown |= texts_in(output)

    def be_pinged(self, times=1):
        for _ in range(times):
            self.peer.post(self.text(), self.name)

    def be_asked(self):
        question = self.peer.ask(self.text(), self.name)
        self.questions[question.entry_id] = question.content
        return question.entry_id

    def to_answer(self):
        """A question's id and its answer. Some others are left owed."""
        while len(self.questions) < 4:
            self.be_asked()
        entry_id = self.random.choice(sorted(self.questions))
        self.see(self.questions.pop(entry_id))  # Whoever answers it has seen it.
        return entry_id, self.to_write()

    def cut(self, among=1, **terms):
        """One of the next requests, before or after the relay has carried it out."""
        return Cut(self.random.randrange(among), **{"answered": self.random.random() < 0.7} | terms)

    @contextmanager
    def suffering(self, cut, fault="cut off"):
        with self.line.cutting(cut):
            yield
        self.faults[fault] += cut.made.is_set()

    def start(self, *command, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = clean_environment(RELAY_HOME=self.home, RELAY_URL=self.line.url, PYTHONUNBUFFERED=None)
        process = subprocess.Popen(
            [sys.executable, *map(str, command)],
            cwd=self.folder,
            env=environment,
            text=True,
            **streams | options,
        )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def finish(self, process):
        output, errors = process.communicate(timeout=PATIENCE)
        assert "Traceback" not in errors, errors
        self.see(output or "")
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def settle(self):
        """Complete the account, once no more faults come."""
        account, own = self.account, self.me.session_id
        # The relay adds words to a round's question.
        log = [(each, found[0]) for each in self.peer.room.history() if (found := _TEXT.match(each.content))]
        account.stored = Counter(text for each, text in log if each.author_session_id == own)
        account.pinged = {text for each, text in log if own in each.ping}
        account.unread = {each.content for each in self.me.unread("addressed", limit=10**6).entries}
        account.owed = set(self.questions.values())
        account.listed = self.list_owed()

    def bury_the_owed(self):
        """Some questions that are read, under more than a page of pings."""
        for _ in range(3):
            self.be_asked()
        read = [self.me.room.entry(each) for each in list(self.questions)[-3:]]
        self.see(" ".join(each.content for each in read))
        self.me.mark_read(read)
        self.be_pinged(60)
