import json
from base64 import b64decode
from functools import partial

import pytest

from relay.server.messages.attachments.transfer import CHUNK_BYTES
from tests.server.platform.http.wire import Wire
from tests.server.test_races import race, tally
from tests.support.api import assert_refused, refused
from tests.support.attachments import PATCH, download, files_path, names, noise, say, upload, uploads
from tests.support.builders import new_id
from tests.support.councils import Council, agenda, step
from tests.support.jobs import after_jobs
from tests.support.participants import Actor
from tests.support.rounds import Round
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def shared(api):
    return Tenant(api)


@pytest.fixture
def tenant(shared):
    shared.change(max_bytes=None, retention_days=None)
    return shared


def stored(tenant):
    return tenant.usage()["stored_bytes"]


def redact(room, entry):
    room.owner.post(f"{room.relay_path}/entries/{entry['entry_id']}/redact")


def rows_of(relay, upload_ids):
    """A file's row outlasts its chunks, which refer to it."""
    return relay.database.value("SELECT count(*) FROM attachments WHERE attachment_id = ANY ($1)", upload_ids)


def test_a_sealed_answers_files_are_neither_named_nor_given_before_the_close(ann, bob, room, author):
    round, secret = Round(author, ann, bob), f"verdict-{new_id()}"
    cover = say(ann, "reply", {secret: PATCH}, entry_id=round.id)
    for who in (ann, bob, author):
        assert_refused(download(who, cover), 404, "not_found")
        assert names(who, cover) == []
    paths = [f"{room.relay_path}/{each}" for each in ("entries", "rendered", "export", "search?q=attached")]
    for path in [*paths, f"{room.path}/entries", round.path, f"{round.path}/brief"]:
        answer = room.owner.request("GET", path)
        assert answer.is_success and secret not in answer.text and "Attached" not in answer.text
    bob.reply(round.opened)
    answer = room.entry(round.seat(ann)["reply_entry_id"])
    assert secret in answer["content"] and f"relay fetch {answer['entry_id']}" in answer["content"]
    assert download(bob, answer).content == PATCH
    assert_refused(download(bob, cover), 404, "not_found")


@pytest.mark.parametrize("when", ["before the close", "after it"])
def test_redacting_a_placeholder_takes_the_files_behind_it(relay, ann, bob, room, author, when):
    round = Round(author, ann, bob)
    cover = say(ann, "reply", {"a": PATCH}, entry_id=round.id)
    steps = [partial(redact, room, cover), partial(bob.reply, round.opened)]
    for each in steps if when == "before the close" else reversed(steps):
        each()
    assert not relay.database.value("SELECT count(*) FROM attachments WHERE room_id = $1", room.id)
    answer = room.entry(round.seat(ann)["reply_entry_id"])
    assert (answer["content"], names(bob, answer)) == ("[redacted]", [])


def test_a_revisit_gives_its_members_the_questions_files(ann, bob, room):
    lead = Actor(room, "lead")
    opened = say(lead, "rounds", {"fix.diff": PATCH}, to=["ann", "bob"])
    for each in (ann, bob):
        each.reply(opened)
    path = f"{room.relay_path}/rounds/{opened['round_id']}/revisit"
    again = lead.machine.post(path, {"session_id": lead.id, "reason": "Look again."})
    assert again["entry_id"] != opened["entry_id"] and names(ann, again) == ["fix.diff"]


def test_each_step_of_a_council_has_the_questions_files_and_those_of_the_answers_it_sees(ann, bob, author):
    plan = agenda(step("propose"), step("judge", sees=["propose"]))
    council = Council(author, ann, bob, agenda=plan, attachments=uploads(author, {"fix.diff": PATCH}))
    first = council.question()
    assert f"relay fetch {council.id}" in first["content"] and names(bob, first) == ["fix.diff"]
    say(ann, "reply", {"better.diff": b"+2"}, entry_id=first["entry_id"])
    assert names(bob, first) == ["fix.diff"]
    bob.reply(first)
    assert names(bob, council.question()) == ["fix.diff", "better.diff"]


def test_racing_uploads_fill_the_quota_exactly_and_a_withdrawal_frees_it(tenant):
    ann = Actor(tenant.room(), "ann")
    tenant.change(max_bytes=(limit := stored(tenant) + 3000))
    withdrawn = upload(ann, "a", noise(3000))
    ann.machine.delete(f"{ann.room.relay_path}/attachments/{withdrawn['attachment_id']}")
    assert tally(race([partial(upload, ann, "a", noise(1000))] * 8)) == {"ok": 3, "capacity": 5}
    assert stored(tenant) == limit


def test_an_upload_that_is_broken_off_frees_its_quota(relay, tenant):
    ann = Actor(tenant.room(), "ann")
    before, path = stored(tenant), f"{ann.room.relay_path}/attachments?name=a"
    with Wire(relay) as wire:
        wire.begin("POST", path, ann.machine.token, "Content-Length: 1000000")
        wire.send(noise(CHUNK_BYTES + 1))
        wait_until(lambda: stored(tenant) == before + 1_000_000)
    wait_until(lambda: stored(tenant) == before)


def test_a_tenants_export_holds_the_bytes_but_for_those_that_are_sealed(tenant):
    room, data = tenant.room(), noise(CHUNK_BYTES + 5)
    ann, bob = Actor(room, "ann"), Actor(room, "bob")
    entry = say(ann, "post", {"empty": b"", "core": data})
    say(ann, "reply", {"sealed": b"no"}, entry_id=Round(room.session(), ann, bob).id)
    lines = [json.loads(line) for line in tenant.request("GET", f"{tenant.path}/export").content.splitlines()]
    lines = [line for line in lines if room.id in (line.get("room_id"), line.get("group_id"))]
    chunks = [line for line in lines if line["type"] == "attachment_chunk"]
    assert {(each["entry_id"], each["number"]) for each in chunks} == {(entry["entry_id"], 2)}
    assert b"".join(b64decode(each["base64"]) for each in chunks) == data
    assert [file["name"] for line in lines for file in line.get("attachments", ())] == ["empty", "core"]


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["redaction", "removal"])
def test_a_download_under_way_stops_when_its_reader_may_no_longer_have_it(relay, room, ann, bob, cause):
    entry = say(ann, "post", {"core": (data := noise(20 * 2**20))})
    with Wire(relay) as wire:
        wire.begin("GET", f"{files_path(room, entry)}/1", bob.machine.token)
        assert wire.socket.recv(12) == b"HTTP/1.1 200"
        redact(room, entry) if cause == "redaction" else room.remove(bob.machine)
        assert len(wire.read_until_closed()) < len(data)
    assert "failed unexpectedly" not in relay.output()


@pytest.mark.slow
def test_a_deleted_tenants_files_are_erased(relay, api):
    tenant = Tenant(api)
    ann = Actor(tenant.room(), "ann")
    files = uploads(ann, {"taken": PATCH, "left": PATCH})
    ann.do("post", attachments=files[:1])
    api.admin.delete(tenant.path)
    after_jobs(relay, lambda: not rows_of(relay, files))


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["redaction", "retention", "deletion"])
def test_files_go_with_their_entry(relay, tenant, clock, cause):
    room, name = tenant.room(), f"key-{new_id()}"
    ann = Actor(room, "ann")
    files = uploads(ann, {name: noise(40 * CHUNK_BYTES), "small": PATCH})
    entry = ann.do("post", attachments=files)
    assert rows_of(relay, files) == 2
    if cause == "redaction":
        redact(room, entry)
    elif cause == "deletion":
        room.owner.delete(room.path)
    else:
        tenant.change(retention_days=1)
        clock.advance(2 * 86_400)
        after_jobs(relay, lambda: not room.entries()["entries"])
    assert download(ann, entry).status_code == (403 if cause == "deletion" else 404)
    after_jobs(relay, lambda: not rows_of(relay, files))
    assert name not in relay.database.dump(but="attachment_chunks")
    counted = relay.database.value("SELECT stored_bytes FROM rooms WHERE room_id = $1", room.id)
    assert (counted or 0) == (len("[redacted]") if cause == "redaction" else 0)


@pytest.mark.slow
def test_an_upload_that_no_entry_takes_is_swept_after_an_hour(relay, ann, clock):
    kept, left = uploads(ann, {"kept": PATCH, "left": PATCH})
    clock.advance(3590)
    entry = ann.do("post", attachments=[kept])
    clock.advance(20)
    with refused(400, "invalid_request"):
        ann.do("post", attachments=[left])
    after_jobs(relay, lambda: not rows_of(relay, [left]))
    assert download(ann, entry).content == PATCH
    counted = relay.database.value("SELECT stored_bytes FROM rooms WHERE room_id = $1", ann.room.id)
    assert counted == len(entry["content"]) + len(PATCH)
