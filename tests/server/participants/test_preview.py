"""A preview says what a message would do, and a message can insist on it."""

import pytest

from tests.support.api import Refusal
from tests.support.rounds import Round


def call(session, action, **body):
    return session.machine.post(f"{session.room.relay_path}/participants/{session.id}/{action}", body)


def test_a_preview_stores_nothing_and_a_comment_leaves_the_question_owed(room, author):
    me = room.standing("ops")
    question = author.ask(me)["entry_id"]
    found = call(me, "preview", thread=question)
    assert found["effect"] == {"counts_as": "message", "answers": None, "ping": []}
    assert [each["summary"] for each in found["owed"]] == ["May I merge?"] and found["obvious"] == question
    assert len(room.entries()["entries"]) == 1
    comment = call(me, "post", content="Hm.", thread=question, comment=True, expect=found["effect"])
    assert "reply_to" not in comment and len(me.pending()) == 1
    assert "obvious" not in call(me, "preview", thread=question)


def test_an_answer_that_would_no_longer_count_is_refused_but_a_retry_is_not(room, author, reviewer):
    me, late = room.standing("ops"), room.standing("late")
    round = Round(author, me, late, reviewer)
    effect = call(me, "preview", entry_id=round.id)["effect"]
    assert effect == {"counts_as": "sealed_answer", "answers": round.id, "ping": []}
    answer = {"entry_id": round.id, "content": "Yes.", "expect": effect, "idempotency_key": "one"}
    stored = call(me, "reply", **answer)["entry_id"]
    assert call(me, "reply", **answer)["entry_id"] == stored
    assert call(me, "preview", idempotency_key="one")["stored"] == {"entry_id": stored, "thread_id": round.id}
    round.skip(late)
    with pytest.raises(Refusal, match="has changed"):
        call(late, "reply", **answer)
    assert call(late, "preview", entry_id=round.id)["effect"]["counts_as"] == "late_answer"
