from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from relay.client import FileError, FileExists, InvalidRecipient, Participant, Unreachable, save_file
from tests.cli.colleague import link_to
from tests.support.attachments import PATCH, PNG, say


@pytest.fixture
def me(room, tmp_path):
    return Participant.join(link_to(room), "triage", home=tmp_path / "home")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "deep" / "saved"


def stored(relay, room):
    return relay.database.value("SELECT stored_bytes FROM rooms WHERE room_id = $1", room.id)


def test_whatever_is_written_takes_files(me, ann, bob, tmp_path):
    (patch := tmp_path / "fix.diff").write_bytes(PATCH)
    both, members = [patch, ("shot.png", PNG)], ["ann", "bob"]
    written = [
        me.post("See.", attach=both).entry_id,
        me.ask("See?", "ann", attach=both).entry_id,
        me.reply(ann.do("post")["entry_id"], "See.", attach=both).entry_id,
        me.rounds.open("See?", members, attach=both).round_id,
        me.councils.open("See?", members, attach=both).council_id,
    ]
    for entry_id in written:
        files = me.room.entry(entry_id).attachments
        assert [(each.name, me.files.read(each)) for each in files] == [
            ("fix.diff", PATCH),
            ("shot.png", PNG),
        ]
    assert [each.name for each in me.files.of(me.post("One.", attach=str(patch)).entry_id)] == ["fix.diff"]


def test_a_refused_post_leaves_no_upload(relay, room, me, tmp_path):
    with pytest.raises(InvalidRecipient):
        me.post("See.", "nobody", attach=[("a", PATCH)])
    with (large := tmp_path / "large").open("wb") as file:
        file.truncate(25 * 2**20 + 1)
    for bad, cause in [(tmp_path / "missing", "No such file"), (tmp_path, "directory"), (large, "too large")]:
        with pytest.raises(FileError, match=cause):
            me.post("See.", attach=[("a", PATCH), bad])
    with pytest.raises(FileError, match="at most 20 files"):
        me.post("See.", attach=[("a", b"")] * 21)
    assert stored(relay, room) == 0


def test_no_name_leads_out_of_the_folder_or_onto_another_file(me, ann, folder, tmp_path):
    given = [
        "../up",
        f"{tmp_path}/abs"[-200:],
        "..",
        ".",
        "C:\\x",
        ".envrc",
        "-rf",
        "NUL.txt",
        "a.md",
        "A.md",
    ]
    given += ["a-2.md", "é" * 120 + ".diff", "." + "x" * 254, "end. "]
    entry = say(ann, "post", {name: name.encode() for name in given})
    saved = me.files.fetch(entry["entry_id"], folder)
    assert [path.read_bytes().decode() for path in saved] == given
    assert {*folder.parent.rglob("*")} == {folder, *saved} and {path.parent for path in saved} == {folder}
    assert not any(path.name.startswith((".", "-", "NUL")) for path in saved)


@pytest.mark.parametrize("name", ["fix.diff", "Bildschirmfoto 1 (größer).png", "Makefile", "console.log"])
def test_an_ordinary_name_is_kept(name):
    assert save_file.plain_name(name) == name


def test_nothing_is_replaced_unasked_and_a_link_is_never_followed(me, ann, folder, tmp_path):
    entry_id = say(ann, "post", {"new": b"1", "mine": b"2", "link": b"3"})["entry_id"]
    folder.mkdir(parents=True)
    (folder / "mine").write_bytes(b"my work")
    (folder / "link").symlink_to(outside := tmp_path / "outside")
    with pytest.raises(FileExists) as caught:
        me.files.fetch(entry_id, folder)
    assert [Path(each).name for each in caught.value.paths] == ["mine", "link"]
    assert (
        sorted(each.name for each in folder.iterdir()) == ["link", "mine"]
        and (folder / "mine").read_bytes() == b"my work"
    )
    saved = me.files.fetch(entry_id, folder, overwrite=True)
    assert [path.read_bytes() for path in saved] == [b"1", b"2", b"3"] and not outside.exists()
    assert me.files.fetch(entry_id, folder) == saved


def test_a_damaged_download_leaves_no_file(relay, me, ann, folder):
    entry_id = say(ann, "post", {"a": PATCH})["entry_id"]
    relay.database.execute("UPDATE attachments SET sha256 = sha256('other') WHERE entry_id = $1", entry_id)
    with pytest.raises(Unreachable, match="cut short or damaged"):
        me.files.fetch(entry_id, folder)
    assert not any(folder.iterdir())


def test_one_pair_needs_no_list_and_a_name_that_is_not_utf_8_stays_readable(me):
    latin_1 = b"caf\xe9.txt".decode(errors="surrogateescape")
    (file,) = me.files.of(me.post("See.", attach=(latin_1, PATCH)).entry_id)
    assert (file.name, me.files.read(file)) == ("caf_.txt", PATCH)


def test_fetches_into_one_folder_at_once_all_succeed(me, ann, folder):
    entry_id = say(ann, "post", {"a": PATCH, "b": PNG})["entry_id"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: me.files.fetch(entry_id, folder), range(4)))
    assert {each.name: each.read_bytes() for each in folder.iterdir()} == {"a": PATCH, "b": PNG}
