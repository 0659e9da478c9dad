"""Someone at the command line, who types again whatever did not finish."""

import signal
import subprocess

from tests.faults.line import Cut
from tests.faults.users.user import PATIENCE, TRIES, User, texts_in

_WAITING = b"Prefer: wait=2"


class Shell(User):
    name = "shell"

    def relay(self, *words, **options):
        return self.start("-m", "relay", *words, **options)

    def until_done(self, *words):
        for _ in range(TRIES):
            if not (done := self.finish(self.relay(*words))).returncode:
                return done
        raise AssertionError(done.stderr)

    def stopped(self, cut, *words):
        """By `kill -9` or by Ctrl-C, at the moment of the cut."""
        fault, number = self.random.choice([("killed", signal.SIGKILL), ("cancelled", signal.SIGINT)])
        cut.also = lambda: process.send_signal(number)
        with self.suffering(cut, fault):
            process = self.relay(*words)
            return self.finish(process)

    def write(self, cut, *words):
        done = self.stopped(cut, *words)
        if done.returncode and "Posted" not in done.stdout:
            self.until_done(*words)

    def stopped_reading(self):
        self.be_pinged(self.random.randint(1, 5))
        words = self.random.choice([["inbox"], ["inbox", "--json"], ["wait", "--to-me"]])
        self.stopped(self.cut(among=2), *words)

    def reading_into_head(self):
        # So that all fits in the pipe, and no write fails.
        earlier = self.me.unread(limit=10**6).entries
        self.see(" ".join(each.content for each in earlier))
        self.me.mark_read(earlier)
        self.be_pinged(5)
        head = subprocess.Popen(["head", "-3"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        reading = self.relay("read", stdout=head.stdin)
        self.see(head.communicate(timeout=PATIENCE)[0])
        self.finish(reading)
        self.faults["cut off"] += 1

    def stopped_post(self):
        self.write(self.cut(marked=b"POST"), "post", self.to_write(), "--force")

    def stopped_reply(self):
        self.write(self.cut(marked=b"POST"), "reply", *self.to_answer())

    def stopped_after_replying(self):
        self.write(Cut(marked=b"POST", answered=True), "reply", *self.to_answer())

    def parallel_posts(self):
        words = ["post", self.to_write(times=4), "--force"]
        # The one whose answer is lost is still trying while the others run.
        with self.suffering(Cut(marked=b"POST", answered=True)):
            done = [self.finish(each) for each in [self.relay(*words) for _ in range(4)]]
        for each in done:
            if each.returncode:
                self.until_done(*words)

    def stopped_ask(self):
        text = self.to_write()
        words = ["ask", text, "--to", self.peer.name, "--wait"]
        self.stopped(Cut(marked=_WAITING), *words)
        for each in self.peer.unread("inbox", limit=1000).entries:
            if each.content == text:
                self.peer.reply(each.entry_id, self.text())
        self.stopped(Cut(marked=_WAITING), *words)

    def stopped_round(self):
        self._convene("round")

    def stopped_council(self):
        self._convene("council")

    def _convene(self, command):
        words = [command, self.to_write(), "--to", self.peer.name, "--to", "python-peer", "--wait"]
        for _ in range(2):
            self.stopped(Cut(marked=_WAITING), *words)

    episodes = (
        stopped_reading,
        stopped_reading,
        reading_into_head,
        reading_into_head,
        stopped_post,
        stopped_reply,
        stopped_after_replying,
        parallel_posts,
        stopped_ask,
        stopped_round,
        stopped_council,
    )

    def list_owed(self):
        return texts_in(self.until_done("inbox", "--limit", 10_000).stdout)
