"""What the copy in which an agent runs holds. Real git, and no agent."""

import os
import shutil
import subprocess

import pytest

from relay.agents.responder import mirror, readable
from relay.shared.errors import CommandError


class Shop:
    def __init__(self, folder):
        self.top, self.folder = folder, folder / "shop"
        self.folder.mkdir()

    def write(self, *names, text="text"):
        for path in (self.folder / each for each in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def link(self, name, end):
        (self.folder / name).symlink_to(end)

    def git(self, *words, at="."):
        who = ["-c", "user.name=Test", "-c", "user.email=test@relay.invalid"]
        subprocess.run(["git", *who, *words], cwd=self.folder / at, check=True, capture_output=True)

    def mirror(self, *allowed, at="."):
        found = readable.Readable(self.folder / at, [self.folder / each for each in allowed], [self.private])
        return mirror.Mirror(found, self.top / "copy")

    @property
    def private(self):
        return self.folder / "relay-home"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return Shop(tmp_path.resolve())


def held(kept):
    project = kept.refreshed("one").project
    return {
        str(each.relative_to(project)) for each in project.rglob("*") if each.is_symlink() or each.is_file()
    }


def test_in_a_repository_it_holds_what_no_rule_of_gits_ignores(shop, monkeypatch):
    shop.git("init")
    shop.write("a.py", "tracked.key", "gone", "swapped/id", "../ssh/id")
    shop.git("add", ".")
    (shop.folder / "gone").unlink()
    shutil.rmtree(shop.folder / "swapped")
    shop.link("swapped", "../ssh")
    shop.write(".gitignore", text="*.key")
    shop.write("../home/.config/git/ignore", text="mine")
    odd = os.fsdecode(b"caf\xe9 \n.txt")
    shop.write("new.key", "mine", ".env", "web/.env.local", ".env.example", "relay-home/state.json", odd)
    shop.write(".Gemini/settings.json", ".Gemini.off")
    os.mkfifo(shop.folder / "pipe")
    monkeypatch.setenv("GIT_DIR", str(shop.top))
    settings = {".Gemini.off/settings.json", ".Gemini.off.off"}
    assert held(shop.mirror()) == {"a.py", ".gitignore", ".env.example", odd, *settings}


def test_submodules_and_nested_repositories_keep_their_own_rules_also_from_a_subfolder(shop):
    shop.git("init")
    for name in ("lib/module", "lib/nested"):
        shop.write(f"{name}/.gitignore", text="own")
        shop.write(f"{name}/own", f"{name}/code")
        shop.git("init", at=name)
    shop.git("commit", "--allow-empty", "-m", "First", at="lib/module")
    shop.git("add", "lib/module")
    shop.write("above")
    expected = {f"{name}/{file}" for name in ("module", "nested") for file in ("code", ".gitignore")}
    assert held(shop.mirror(at="lib")) == expected


def test_outside_a_repository_it_holds_no_dot_files(shop):
    shop.write("a", ".netrc", ".aws/keys", "sub/.token", "repo/code", "repo/own", "relay-home/state.json")
    shop.git("init", at="repo")
    shop.write("repo/.git/info/exclude", text="own")
    assert held(shop.mirror()) == {"a", "repo/code"}


def test_a_link_is_kept_only_if_it_ends_at_what_may_be_read(shop):
    shop.write("src/a", "src/.secret", "../outside")
    ends = {"file": shop.folder / "src/a", "folder": "src", "dot": "src/.secret", "out": "../outside"}
    for name, end in (ends | {"up": "..", "loop": "loop", "broken": "nowhere"}).items():
        shop.link(name, end)
    copy = (kept := shop.mirror()).refreshed("one")
    assert (copy.project / "file").resolve() == copy.project / "src/a"
    assert [each.name for each in (copy.project / "folder").iterdir()] == ["a"]
    assert {each.name for each in copy.project.iterdir()} == {"src", "file", "folder"}
    (shop.folder / "src/a").unlink()
    assert held(kept) == set()


def test_it_follows_the_folder_and_copies_only_what_changed(shop, monkeypatch):
    monkeypatch.setattr(mirror, "_SETTLED_NANOSECONDS", 0)
    shop.write("same", "edited", "was-file", "was-folder/a")
    kept = shop.mirror()
    before = (kept.refreshed("one").project / "same").stat()
    (shop.folder / "was-file").unlink()
    shutil.rmtree(shop.folder / "was-folder")
    shop.write("edited", "was-file/a", "was-folder", text="newer")
    project = kept.refreshed("two").project
    assert {(project / each).read_text() for each in ("edited", "was-file/a", "was-folder")} == {"newer"}
    assert (project / "same").stat().st_ctime_ns == before.st_ctime_ns
    shutil.rmtree(shop.top / "copy")
    assert len(held(kept)) == 4
    kept.close()
    assert not (shop.top / "copy").exists()


def test_allowing_all_of_it_still_leaves_out_the_relays_credentials(shop):
    shop.write(".env", "relay-home/state.json")
    shop.link("state", "relay-home/state.json")
    assert held(shop.mirror(".")) == {".env"}


def test_it_refuses_what_it_cannot_judge_or_should_not_copy(shop, monkeypatch):
    shop.write("a", "b", "relay-home/state.json")
    with pytest.raises(CommandError, match="does not exist"):
        shop.mirror("typo")
    with pytest.raises(CommandError, match="credentials"):
        shop.mirror("relay-home/state.json")
    with pytest.raises(CommandError, match="all your own files"):
        shop.mirror(at="..")
    monkeypatch.setattr(readable, "MOST_FILES", 1)
    with pytest.raises(CommandError, match="Run this in a subfolder"):
        held(shop.mirror())
    shop.write(".git", text="gitdir: moved")
    with pytest.raises(CommandError, match="Git cannot say"):
        held(shop.mirror())
