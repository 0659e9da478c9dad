"""An answer costs the same however many members its round has, so that the round is linear in them."""

from functools import partial

import pytest

from relay.server.participants import declines, replies
from relay.server.participants.schemas import Decline, Reply
from relay.server.platform.secret_hash import digest
from relay.server.work.rounds import view
from tests.support.builders import Session, make_room
from tests.support.councils import Council, agenda, step
from tests.support.rounds import Round
from tests.support.work_done import work_done


@pytest.fixture(scope="module")
def crowd(api):
    room = make_room(api, members=1)
    members = [Session(room, room.members[0], title=f"m{at:02}") for at in range(64)]
    return room, members


def as_member(member, operation, *arguments):
    return lambda db: operation(db, digest(member.machine.token), member.room.id, member.id, *arguments)


def reply(member, entry_id):
    return as_member(member, replies.reply, Reply(entry_id=entry_id, content="Postgres."))


def decline(member, entry_id):
    return as_member(member, declines.decline, Decline(entry_id=entry_id, content="No time."))


def council_step(convener, *members):
    return Council(convener, *members, agenda=agenda(step("one", sealed=True)))


@pytest.mark.parametrize("act", [reply, decline])
@pytest.mark.parametrize("ask", [Round, partial(Round, sealed=False), council_step])
def test_an_answer_reads_no_other_members_seat_or_delivery(relay, crowd, ask, act):
    room, members = crowd

    def cost(size):
        room.present(room.members[0], members)
        asked = ask(room.session(), *members[:size])
        return work_done(relay.database, act(members[0], asked.id))

    few, many = cost(4), cost(64)
    assert many["statements"] == few["statements"]
    assert 0 < many["rows"] < few["rows"] + 30, (few, many)
    # A council's participants are one value in its row.
    assert ask is council_step or many["bytes"] < few["bytes"] * 1.1, (few, many)


def test_closing_is_linear_and_a_waiters_look_is_flat(relay, crowd):
    room, members = crowd

    def cost(size):
        room.present(room.members[0], members)
        round = Round(room.session(), *members[:size])
        look = work_done(
            relay.database, lambda db: view.glance(db, digest(room.owner.token), room.id, round.id)
        )
        whole = work_done(relay.database, *(reply(each, round.id) for each in members[:size]))
        assert round.get()["outcome"] == "complete"
        return look, whole

    (first_look, few), (second_look, many) = cost(8), cost(32)
    assert second_look["bytes"] < first_look["bytes"] * 1.1
    assert all(many[each] < few[each] * 5 for each in ("statements", "rows", "bytes")), (few, many)
