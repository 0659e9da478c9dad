"""A program on the Python client."""

from contextlib import suppress

from relay.client import Busy, Participant, Unreachable
from tests.faults.users.user import PATIENCE, TRIES, User

_LISTENER = """
import sys
from relay.client import Participant

me = Participant.load()
with me.patiently(90):
    me.post(sys.argv[1], key=sys.argv[1])
    for message in me.listen(to_me=True, timeout=0):
        print(message.content, flush=True)
"""


class Program(User):
    name = "python"

    def client(self):
        return Participant.load(home=self.home).notify(lambda notice: None)

    def listen(self, me):
        with me.patiently(PATIENCE):
            for message in me.listen(to_me=True, timeout=0):
                self.see(message.content)

    def killed_listener(self):
        self.be_pinged(3)
        text = self.to_write()
        with self.suffering(self.cut(among=6, also=lambda: process.kill()), "killed"):
            process = self.start("-c", _LISTENER, text)
            self.finish(process)
        with (me := self.client()).patiently(PATIENCE):
            me.post(text, key=text)

    def cut_listener(self):
        self.be_pinged(3)
        with self.suffering(self.cut(among=6)):
            self.listen(self.client())

    def aborted_listener(self):
        self.be_pinged(3)
        me = self.client()
        with self.suffering(self.cut(among=6, also=me.abort), "cancelled"), suppress(Unreachable, Busy):
            self.listen(me)

    def cut_writes(self):
        with (me := self.client()).patiently(PATIENCE):
            with self.suffering(self.cut()):
                me.post(self.to_write(), self.peer.name)
            with self.suffering(self.cut()):
                me.reply(*self.to_answer())

    def aborted_ask(self):
        """The caller that gave up asks again with its key, and so is given the answer."""
        text, me = self.to_write(), self.client()
        with me.patiently(PATIENCE):
            self.peer.reply(me.ask(text, self.peer.name, key=text).entry_id, self.text())
        with self.suffering(self.cut(among=5, also=me.abort), "cancelled"):
            for _ in range(TRIES):
                with suppress(Unreachable, Busy):
                    self.see(me.ask(text, self.peer.name, key=text, wait=PATIENCE).answers[0].content)
                    return
                me = self.client()
        raise AssertionError("the answer never came")

    episodes = (killed_listener, *(cut_listener, aborted_listener, cut_writes, aborted_ask) * 3)

    def list_owed(self):
        return {each.content for each in self.me.unread("inbox", limit=10**6).entries}
