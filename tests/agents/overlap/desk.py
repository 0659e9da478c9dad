"""A window whose watch is stepped by the test, with real git and a real relay."""

import time
import uuid

from relay.agents import notices, setups, state_files, window_names
from relay.agents.overlap.watch import Watch
from relay.agents.windows import Place
from relay.client import Participant
from tests.cli.colleague import link_to
from tests.support.repository import Repository
from tests.support.waiting import wait_until


def join(room, home, name, folder):
    me = Participant.join(link_to(room), name, machine=name, home=home)
    setups.save(home, "claude", folder, setups.Setup("claude", str(folder), room.id, name, 0))
    return me


class Desk(Repository):
    def __init__(self, home, folder):
        super().__init__(folder)
        self.place = Place(home, "claude", str(uuid.uuid4()))
        self.window = window_names.take(self.place, str(folder))
        self._watch = Watch(self.place, self.window, folder, self.window["entered_at"])
        self.told()

    def tool_ends(self):
        """Files' times are coarse, so this lets theirs move on."""
        self.place.note_activity()
        ended, mark = time.time(), self.place.home / "mark"
        wait_until(lambda: mark.touch() or mark.stat().st_ctime > ended, pause=0.002)

    def told(self):
        """After a tool call, and once all the relay's news has come."""
        self.tool_ends()
        self._watch.look()
        self._watch.is_stale = True
        self._watch.compare(self.window)
        with state_files.locked(self.place.home), notices.saying(self.place, 9000) as said:
            return "\n".join(said)

    def close(self):
        window_names.close(self.place)
