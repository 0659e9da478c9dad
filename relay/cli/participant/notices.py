"""What those who are asked say before they answer, such as that the question must wait."""

import math
import sys
import time

from relay.cli.output import warn
from relay.cli.participant.printer import Printer, marking
from relay.client import Message, Participant, Question

# Such a word usually comes at once, so the looks begin close together.
_FIRST_LOOK_SECONDS, _LONGEST_LOOK_SECONDS = 1, 20


def wait_showing_notices(me: Participant, entry_id: int, timeout: int | None, as_json: bool) -> Question:
    """The question, once it is settled or the time is over."""
    until = time.monotonic() + (math.inf if timeout is None else timeout)
    seconds, after = _FIRST_LOOK_SECONDS, entry_id
    heard: set[str] = set()
    while (question := me.question(entry_id, timeout=min(seconds, until - time.monotonic()))).is_open:
        owing = {each.session_id for each in question.replies if each.is_open}
        for entry in me.unread("addressed", after=after, limit=sys.maxsize, during_pause=True).entries:
            after, author = entry.entry_id, entry.author_session_id
            is_notice = author in owing and not entry.reply_to
            is_here = entry.thread_id == question.thread_id
            # One notice may stand for the questions of several threads.
            if is_notice and (is_here or author not in heard):
                heard.add(author)
                _show(me, entry, is_result=is_here and not as_json)
        if time.monotonic() >= until:
            break
        seconds = min(2 * seconds, _LONGEST_LOOK_SECONDS)
    return question


def _show(me: Participant, entry: Message, is_result: bool) -> None:
    """Beside the result, where nobody may be looking, it stays unread."""
    if is_result:
        with marking(me, [entry]):
            Printer(me).entries([entry])
    else:
        warn(f"relay: Meanwhile, {entry.author_title} wrote #{entry.entry_id}: {entry.content}")
