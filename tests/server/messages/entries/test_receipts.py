import pytest

from tests.support.api import refused
from tests.support.builders import make_room

STATES = ["delivered", "unavailable", "interrupted"]


def send(machine, room, *receipts):
    body = [
        {"session_id": session.id, "entry_id": entry["entry_id"], "state": state}
        for session, entry, state in receipts
    ]
    return machine.post(f"{room.path}/receipts", {"receipts": body})


@pytest.mark.parametrize("state", STATES)
def test_a_receipt_changes_a_pending_or_delivered_delivery(room, author, reviewer, state):
    pending, delivered = author.ask(reviewer), author.ask(reviewer)
    reviewer.receipt(delivered, "delivered")
    for request in (pending, delivered):
        assert reviewer.receipt(request, state) == {"ok": True}
        assert room.states(request) == {reviewer.id: state}


@pytest.mark.parametrize("final", ["unavailable", "interrupted", "replied"])
def test_a_receipt_for_a_settled_delivery_succeeds_and_changes_nothing(room, author, reviewer, final):
    request = author.ask(reviewer)
    if final == "replied":
        reviewer.publish(reply_to=request["entry_id"])
    else:
        reviewer.receipt(request, final)
    for state in STATES:
        assert reviewer.receipt(request, state) == {"ok": True}
        assert room.states(request) == {reviewer.id: final}


def test_one_request_carries_receipts_for_several_sessions_and_entries(room, author, reviewer):
    sibling = room.session(reviewer.machine)
    first, second = author.ask(reviewer, sibling), author.ask(reviewer, sibling)
    send(reviewer.machine, room, (reviewer, first, "delivered"), (sibling, second, "interrupted"))
    assert room.states(first) == {reviewer.id: "delivered", sibling.id: "pending"}
    assert room.states(second) == {reviewer.id: "pending", sibling.id: "interrupted"}


def test_receipts_for_one_delivery_apply_in_the_order_given(room, author, reviewer):
    request = author.ask(reviewer)
    send(reviewer.machine, room, *((reviewer, request, s) for s in ("delivered", "interrupted", "delivered")))
    assert room.states(request) == {reviewer.id: "interrupted"}


def test_no_receipts_is_a_success(room):
    assert send(room.owner, room) == {"ok": True}


def test_one_receipt_with_no_delivery_undoes_them_all(api, room, author, reviewer):
    request, other = author.ask(reviewer), make_room(api)
    elsewhere = other.session().ask(other.session(other.admit(reviewer.machine), id=reviewer.id))
    for entry in (author.publish(), elsewhere, {"entry_id": 2**53 - 1}):
        with refused(404, "not_found"):
            send(reviewer.machine, room, (reviewer, request, "delivered"), (reviewer, entry, "delivered"))
    assert room.states(request) == other.states(elsewhere) == {reviewer.id: "pending"}


def test_one_receipt_for_another_machines_session_undoes_them_all(room, author, reviewer):
    foreign = room.session()
    request = author.ask(reviewer, foreign)
    with refused(403, "forbidden"):
        send(reviewer.machine, room, (reviewer, request, "delivered"), (foreign, request, "delivered"))
    assert set(room.states(request).values()) == {"pending"}
