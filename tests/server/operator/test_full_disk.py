"""A relay with its private Postgres, on a real file system of 300 MB."""

import json
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.server.operator.postgres.find_existing import running_private_url
from relay.server.platform.db.disk import MIB, RESERVE_BYTES
from tests.cli.command import run
from tests.support.api import assert_refused, refused
from tests.support.attachments import download, noise, say
from tests.support.builders import make_room
from tests.support.postgres import Database
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

FILE = noise(20 * MIB)
# It does not compress, and has no words to index.
TEXT = "".join(random.Random(0).choices("!#$%()*,;<=>?[]^{|}", k=64_000))


@pytest.fixture
def disk(scratch):
    folder = scratch / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=300m,mode=755", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def relay(scratch, disk):
    with RelayProcess(scratch, workers=2, RELAY_DATA_DIR=disk / "data") as relay:
        yield relay


def upload(who):
    options = {"params": {"name": "f"}, "headers": {"Content-Type": "application/octet-stream"}}
    return who.machine.request("POST", f"{who.room.relay_path}/attachments", content=FILE, **options)


def post(who, content=TEXT, **fields):
    body = {"session_id": who.id, "publication": {"content": content, "kind": "coordination"} | fields}
    return who.machine.request("POST", f"{who.room.path}/entries", json=body)


def until_refused(send):
    response = next(each for each in (send() for _ in range(5000)) if each.status_code != 200)
    assert_refused(response, 409, "capacity")
    return response.json()["error"]["message"]


def leave_free(disk, free):
    """Another program takes the rest."""
    with (disk / "other").open("ab") as other:
        other.write(bytes(max(0, shutil.disk_usage(disk).free - free)))


def table_mib(relay, name):
    database = Database(running_private_url(relay.settings["RELAY_DATA_DIR"]))
    return database.value(f"SELECT pg_total_relation_size('{name}')") / MIB


def redact(who, entry):
    who.machine.post(f"{who.room.relay_path}/entries/{entry['entry_id']}/redact")


def doctor(relay):
    found = run(relay.folder, "doctor", "--json", RELAY_DATA_DIR=relay.settings["RELAY_DATA_DIR"])
    [finding] = [each for each in json.loads(found.stdout)["findings"] if each["check"] == "disk"]
    return finding


def test_uploads_at_once_stop_while_entries_have_room_and_a_deletion_lets_them_go_on(relay):
    ann, bob = (make_room(relay.api).standing(name) for name in ("ann", "bob"))
    with ThreadPoolExecutor(8) as senders:
        refusals = set(senders.map(lambda _: until_refused(lambda: upload(ann)), range(8)))
    assert ["disk is too full for this file" in each for each in refusals] == [True]
    bob.publish()
    ann.machine.delete(ann.room.path)
    wait_until(lambda: table_mib(relay, "attachment_chunks") < 4, 60)
    assert upload(bob).status_code == 200
    assert "The database failed" not in relay.output()


def test_entries_stop_while_there_is_room_to_reply_start_and_delete_and_then_come_back(relay, disk):
    room, other = make_room(relay.api), make_room(relay.api).standing("other")
    ann, bob = room.standing("ann"), room.standing("bob")
    question = ann.ask(bob)
    first, last = (say(ann, "post", {"f": FILE}) for _ in range(2))
    leave_free(disk, 104 * MIB)
    assert "too full for new entries" in until_refused(lambda: post(ann))
    relay.restart()
    leave_free(disk, 94 * MIB)
    wait_until(lambda: "refuses files and entries" in relay.output())
    assert "refuses files" in doctor(relay)["message"]
    bob.publish(reply_to=question["entry_id"])

    # The oldest file is at the start of its table, where a plain vacuum gives the disk nothing.
    redact(ann, first)
    wait_until(lambda: table_mib(relay, "attachment_chunks") < 24, 60)
    kept = other.publish(TEXT)
    assert download(ann, last).content == FILE

    room.owner.delete(room.path)
    wait_until(lambda: table_mib(relay, "entries") < 2, 60)
    assert other.room.entries()["entries"] == [kept]


def test_new_entries_take_the_room_of_deleted_ones_where_the_table_is_not_rewritten(relay, disk):
    early, late = (make_room(relay.api).standing(name) for name in ("early", "late"))
    for who in [early] * 50 + [late] * 200:
        who.publish(TEXT)
    relay.restart()
    leave_free(disk, 90 * MIB)
    until_refused(lambda: post(late))
    early.machine.delete(early.room.path)
    wait_until(lambda: post(late).status_code == 200, 60)
    assert shutil.disk_usage(disk).free < 96 * MIB


def test_at_the_last_reserve_nothing_is_added_and_an_owed_reply_is_told_to_try_again(relay, disk):
    room = make_room(relay.api)
    ann, bob = room.standing("ann"), room.standing("bob")
    question = ann.ask(bob)
    leave_free(disk, RESERVE_BYTES - 8 * MIB)
    wait_until(lambda: "even owed replies" in relay.output())
    assert_refused(post(bob, reply_to=question["entry_id"]), 503, "rooms_unavailable")
    for add in (room.invite, room.session):
        with refused(503, "rooms_unavailable"):
            add()
    redact(ann, question)
    (disk / "other").unlink()
    wait_until(lambda: "has room again" in relay.output())
    assert bob.publish(reply_to=question["entry_id"])["reply_to"] == question["entry_id"]
