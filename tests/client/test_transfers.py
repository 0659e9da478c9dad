from itertools import count
from threading import Barrier

import pytest

from relay.client import Invalid, Participant, Unreachable
from tests.cli.colleague import link_to
from tests.support.waiting import wait_until

FILES = [(f"part-{index}.txt", b"%d" % index * 100) for index in range(20)]


@pytest.fixture
def me(room, tmp_path):
    return Participant.join(link_to(room), "triage", home=tmp_path / "home")


def seven_at_once(call):
    together, calls = Barrier(7, timeout=60), count()

    def met(*arguments, **options):
        if next(calls) < 7:
            together.wait()
        return call(*arguments, **options)

    return met


def test_twenty_files_go_and_come_seven_at_once_and_keep_their_order(me, tmp_path):
    me.connection.upload = seven_at_once(me.connection.upload)
    me.connection.pieces = seven_at_once(me.connection.pieces)
    saved = me.files.fetch(me.post("See.", attach=FILES).entry_id, tmp_path / "saved")
    assert [(path.name, path.read_bytes()) for path in saved] == FILES


def test_only_a_file_that_failed_beside_others_is_sent_again(me):
    upload, names = me.connection.upload, []

    def failing_once(path, file, name):
        names.append(name)
        if name == "part-9.txt" and names.count(name) == 1:
            raise Unreachable("The line broke.")
        return upload(path, file, name=name)

    me.connection.upload = failing_once
    files = me.files.of(me.post("See.", attach=FILES).entry_id)
    assert [(each.name, me.files.read(each)) for each in files] == FILES
    assert len(names) == 21


def test_a_file_that_is_refused_beside_others_is_named_and_none_is_kept(relay, room, me):
    with pytest.raises(Invalid) as refusal:
        me.post("See.", attach=[*FILES[:9], ("x" * 1000, b"Long."), *FILES[10:]])
    assert "xxx" in refusal.value.__notes__[0]
    assert relay.database.value("SELECT stored_bytes FROM rooms WHERE room_id = $1", room.id) == 0


def test_one_copy_may_be_attached_many_times(me):
    data = bytes(range(256)) * 1000
    with me.files.copies(("same.bin", data)) as copies:
        files = me.files.of(me.post("See.", attach=copies * 6).entry_id)
    assert [me.files.read(each) for each in files] == [data] * 6


def test_an_interrupted_fetch_cuts_off_its_downloads_and_leaves_nothing(me, tmp_path):
    entry_id, meet = me.post("See.", attach=FILES).entry_id, seven_at_once(lambda: None)

    def stalled(path):
        yield b"A beginning."
        meet()
        if path.endswith("/1"):
            raise KeyboardInterrupt
        wait_until(lambda: me.connection.aborted, 60)

    me.connection.pieces = stalled
    with pytest.raises(KeyboardInterrupt):
        me.files.fetch(entry_id, tmp_path / "saved")
    assert list((tmp_path / "saved").iterdir()) == []
    assert len(me.files.of(entry_id)) == 20
