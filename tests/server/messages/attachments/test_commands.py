import subprocess

import pytest

from tests.cli.colleague import Colleague
from tests.deploy.shipped import program
from tests.support.attachments import PATCH, PNG, download, names, say


@pytest.fixture
def me(relay, room, tmp_path):
    return Colleague(tmp_path / "home", relay.url).join(room, "lead")


def test_each_command_that_writes_takes_files(me, ann, bob, tmp_path):
    (patch := tmp_path / "fix.diff").write_bytes(PATCH)
    (shot := tmp_path / "shot.png").write_bytes(PNG)
    files, both = ("--attach", patch, "--attach", shot), ("--to", "ann", "--to", "bob")
    written = [
        me.json("post", "See.", *files)["entry_id"],
        me.json("ask", "See?", "--to", "ann", *files)["entry_id"],
        me.json("reply", ann.do("post")["entry_id"], "See.", *files)["entry_id"],
        me.json("round", "See?", *both, *files)["round_id"],
        me.json("council", "See?", *both, *files)["council_id"],
    ]
    for entry in ({"entry_id": each} for each in written):
        assert names(bob, entry) == ["fix.diff", "shot.png"]
        assert [download(bob, entry, number).content for number in (1, 2)] == [PATCH, PNG]


def test_a_fetched_patch_applies_to_a_file_with_a_bom_and_crlf(me, ann, tmp_path, monkeypatch):
    before, after = b"\xef\xbb\xbfold\r\n", b"\xef\xbb\xbfnew\r\n"
    entry = say(ann, "post", {"fix.diff": b"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-%s+%s" % (before, after)})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x").write_bytes(before)
    assert me.text("fetch", f"#{entry['entry_id']}") == "Saved fix.diff (46 bytes).\n"
    subprocess.run([program("git"), "apply", "fix.diff"], check=True, capture_output=True)
    assert (tmp_path / "x").read_bytes() == after


def test_fetch_replaces_a_file_only_when_told_to(me, ann, tmp_path):
    fetch = ("fetch", say(ann, "post", {"../a": PATCH})["entry_id"], "--output", folder := tmp_path / "new")
    (file,) = me.json(*fetch)["files"]
    (path,) = folder.iterdir()
    assert (file["name"], file["path"]) == ("../a", str(path))
    path.write_bytes(b"my work")
    assert "add --yes" in me.failure(*fetch) and path.read_bytes() == b"my work"
    me.text(*fetch, "--yes")
    assert path.read_bytes() == PATCH


def test_a_failure_names_its_cause_and_posts_nothing(me, ann, room, tmp_path):
    plain, with_file = ann.do("post")["entry_id"], say(ann, "post", {"a": b"1"})["entry_id"]
    (file := tmp_path / "file").touch()
    assert "has no files" in me.failure("fetch", plain)
    assert "is a file. Name a folder" in me.failure("fetch", with_file, "--output", file)
    assert "cannot be written" in me.failure("fetch", with_file, "--output", file / "below")
    assert "needs a message too" in me.failure("round", "--to", "all", "--attach", file)
    (odd := tmp_path / "two\nlines").touch()
    assert r"The file is 'two\nlines'." in me.failure(
        "reply", plain, "See.", "--attach", file, "--attach", odd
    )
    assert "No such file" in me.failure("reply", plain, "See.", "--attach", tmp_path / "missing")
    assert len(room.entries()["entries"]) == 2


@pytest.mark.parametrize("data", [b"x" * 65_537, b"x" * 200_000, PNG], ids=len)
def test_what_cannot_be_a_message_is_refused_with_the_hint_to_attach_it(me, data):
    hint = "Attach long text as a file." if len(data) == 65_537 else "with --attach."
    assert hint in me.failure("post", "-", stdin=data)
    assert "--attach" not in me.failure("decide", 1, "-", stdin=data)


def test_a_file_needs_no_text(me, room, tmp_path):
    (picture := tmp_path / "shot.png").write_bytes(PNG)
    me.run("post", "--attach", picture)
    assert room.entries()["entries"][-1]["title"] == "Sent shot.png"
