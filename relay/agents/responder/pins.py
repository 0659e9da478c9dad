"""Which pins an agent on call is shown: all in a new conversation, and later each new one."""

from collections.abc import Collection

from relay.agents import pin_text
from relay.agents.responder.askers import Asker
from relay.client import Participant

_MOST_THREADS = 1000


class ShownPins:
    """After a restart, a conversation is shown them all again."""

    def __init__(self) -> None:
        # By thread: the entry of each pin, by the pin's id.
        self._known: dict[int, dict[int, int]] = {}
        self._latest: dict[int, int] = {}

    def new_to(self, me: Participant, askers: Collection[Asker], thread_id: int, *, is_fresh: bool) -> str:
        with me.patiently():
            pins = me.room.pins()
            if askers and pins:
                # As in a thread, only askers have a say.
                sessions = me.room.sessions()
                heard = {
                    s.session_id for s in sessions if any(a.covers(s.machine_id, s.title) for a in askers)
                }
                pins = [each for each in pins if heard & {each.author_session_id, each.pinned_by_session_id}]
        known = {} if is_fresh else self._known.get(thread_id, {})
        self._latest = {each.pin_id: each.entry_id for each in pins}
        lifted = [pin_text.unpinned(each) for each in known.values() if each not in self._latest.values()]
        new = pin_text.pins([each.json for each in pins if each.pin_id not in known])
        return "\n".join(filter(None, [*lifted, new]))

    def note_answered(self, thread_id: int) -> None:
        self._known.pop(thread_id, None)
        self._known = dict([*self._known.items(), (thread_id, self._latest)][-_MOST_THREADS:])
