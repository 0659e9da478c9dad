import pytest

from tests.support.api import refused
from tests.support.builders import Session, ids, make_room, new_id


def test_ping_targets_lose_their_prefix_and_duplicates_and_are_sorted(room, author):
    low, high = sorted(room.session().id for _ in range(2))
    assert author.publish(ping=[f"vis_session_id#{high}", high, low, low])["ping"] == [low, high]


def test_only_the_pinged_sessions_get_a_delivery(room, author, reviewer):
    bystander = room.session(reviewer.machine)
    entry = author.publish(ping=[reviewer])
    assert reviewer.inbox()["entries"] == [entry]
    assert ids(bystander.inbox()) == ids(author.inbox()) == []


def test_a_target_that_is_no_uuid_is_an_invalid_recipient_but_an_empty_one_breaks_the_schema(
    author, reviewer
):
    malformed = ("reviewer", "all", "vis_session_id#", f"session#{reviewer.id}", f"{reviewer.id}\n", "\x00")
    for target in (*malformed, reviewer.id.replace("-", "")):
        with refused(400, "invalid_recipient"):
            author.publish(ping=[target])
    with refused(400, "invalid_request"):
        author.publish(ping=[""])


def test_an_unknown_dropped_foreign_or_own_session_spoils_the_whole_ping(api, room, author, reviewer):
    dropped = room.session()
    dropped.drop()
    removed = room.session(room.admit())
    room.remove(removed.machine)
    for target in (new_id(), dropped, removed, make_room(api).session(), author):
        with refused(400, "invalid_recipient"):
            author.publish(ping=[reviewer, target])
    assert ids(room.entries()) == ids(reviewer.inbox()) == []


def test_more_than_256_targets_are_refused_but_duplicates_do_not_count(author, reviewer):
    with refused(400, "invalid_recipient"):
        author.publish(ping=[new_id() for _ in range(257)])
    assert author.publish(ping=[reviewer] * 257)["ping"] == [reviewer.id]


def test_all_means_every_other_live_session_that_is_not_idle(room, author, reviewer, clock):
    clock.advance(61)
    active = [room.session(state=state).id for state in ("running", "queued", "held")]
    room.session(state="idle", wake_allowed=True)
    assert author.publish(ping="all")["ping"] == sorted(active)


def test_all_may_be_nobody(author):
    assert author.publish(ping="all")["ping"] == []


@pytest.mark.parametrize("ping", [{}, {"ping": []}, {"ping": "all"}], ids=["absent", "empty", "all"])
def test_a_required_reply_needs_a_recipient(author, ping):
    with refused(400, "invalid_recipient"):
        author.publish(reply_required=True, **ping)


def test_a_delivery_is_pending_only_for_a_live_session_that_is_active_or_may_be_woken(room, author, clock):
    lapsed = Session(room, room.admit(), wake_allowed=True)
    room.present(lapsed.machine, [lapsed], lease_seconds=15)
    clock.advance(16)
    asleep = room.session(state="idle")
    reachable = [room.session(state=state) for state in ("running", "queued", "held")]
    reachable.append(room.session(state="idle", wake_allowed=True))

    request = author.ask(lapsed, asleep, *reachable)

    expected = {lapsed.id: "unavailable", asleep.id: "unavailable"} | {s.id: "pending" for s in reachable}
    assert request["replies"] == [
        {"session_id": id, "state": state} for id, state in sorted(expected.items())
    ]
    assert ids(asleep.inbox()) == ids(lapsed.show().inbox()) == []
    assert [session.pending() for session in reachable] == [[request]] * 4


def test_only_an_entry_that_requires_a_reply_shows_replies(author, reviewer):
    assert author.ask(reviewer)["reply_required"] is True
    assert "replies" not in author.publish(ping=[reviewer])
    assert "replies" not in author.publish(ping=[reviewer], reply_required=False)
