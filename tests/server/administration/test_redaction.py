from tests.support.api import refused
from tests.support.builders import make_room, new_id
from tests.support.tenants import listed


def redact(caller, room, entry):
    return caller.post(f"{room.relay_path}/entries/{entry['entry_id']}/redact")


def test_redaction_leaves_nothing_of_the_text_and_keeps_the_id_and_thread(relay, room, author, reviewer):
    secret = f"key-{new_id()}"
    request = author.ask(reviewer, content=secret, idempotency_key="once")
    titled = author.publish("Here it is.", title=secret)
    fingerprint = relay.database.value(
        "SELECT fingerprint FROM entries WHERE entry_id = $1", request["entry_id"]
    )
    traces = [secret, fingerprint.hex()]
    before = relay.database.dump()
    assert all(trace in before for trace in traces)

    marked = {"content": "[redacted]", "title": "[redacted]"}
    request["replies"] = [{"session_id": reviewer.id, "state": "interrupted"}]
    for entry in (request, titled):
        assert redact(room.owner, room, entry) == entry | marked == room.entry(entry["entry_id"])
    after = relay.database.dump()
    assert [trace for trace in traces if trace in after] == []
    assert author.ask(reviewer, content=secret, idempotency_key="once") == request | marked
    assert reviewer.pending() == []
    assert reviewer.publish(reply_to=request["entry_id"])["thread_id"] == request["entry_id"]


def test_an_authors_machine_redacts_its_own_entries_only(room, author, reviewer):
    first = author.publish()
    own = reviewer.publish(thread_id=first["entry_id"])
    assert redact(reviewer.machine, room, own) == own | {"content": "[redacted]"}
    with refused(403, "forbidden"):
        redact(reviewer.machine, room, first)
    other = make_room(room.owner.api)
    with refused(404, "not_found"):
        redact(other.owner, other, first)
    assert room.entry(first["entry_id"]) == first


def test_redacting_twice_frees_the_bytes_and_is_recorded_once(api, room, author):
    entry = author.publish("é" * 100)
    assert redact(api.admin, room, entry) == redact(api.admin, room, entry)
    assert listed(api.admin, "rooms", room_id=room.id)[0]["stored_bytes"] == len("[redacted]")
    events = listed(api.admin, "audit", action="entry.redact")
    assert [event["subject"] for event in events].count(
        {"room_id": room.id, "entry_id": entry["entry_id"]}
    ) == 1
