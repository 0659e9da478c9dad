"""What `relay review` takes from a real repository."""

import os
import subprocess

import pytest

from relay.cli.review.change import MOST_FILES, collect
from relay.server.work.councils.review.diff import Diff
from relay.shared.errors import CommandError
from tests.support.repository import Repository

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return Repository(tmp_path / "shop")


def shown(folder, base=None, *paths):
    """Each file with its lines, as the relay reads them."""
    return Diff(collect(folder, base, paths).diff).files


def test_it_takes_what_is_uncommitted_but_nothing_that_an_agents_copy_leaves_out(repo, monkeypatch):
    monkeypatch.setenv("RELAY_HOME", str(repo.folder / "home"))
    repo.commit({"staged": "a\n", "edited": "a\n", "same": "a\n", "undone": "a\n", "was.key": "SECRET\n"})
    repo.commit({"kept.key": "a\n", ".gitignore": "*.log\n"})
    repo.write({"staged": "b\n", "undone": "b\n"}).git("add", ".")
    repo.git("rm", "-q", "--cached", "was.key")
    repo.write({"edited": "c\n", "same": "a\n", "undone": "a\n", "sub/new": "d\n", ".env.example": "A=\n"})
    repo.write(dict.fromkeys(["a.log", "sub/.env", "kept.key", "home/state.json"], "SECRET\n"))
    repo.write({".git/info/exclude": "*.key\n"})
    before = repo.stored()
    change = collect(repo.folder / "sub", None, ())
    assert Diff(change.diff).files == {
        ".env.example": {1: "A="},
        "edited": {1: "c"},
        "staged": {1: "b"},
        "sub/new": {1: "d"},
    }
    assert [*change.left_out] == ["home/state.json", "kept.key", "sub/.env", "undone", "was.key"]
    assert change.commit == repo.git("rev-parse", "HEAD") and "SECRET" not in change.diff
    assert repo.stored() == before
    assert [*shown(repo.folder / "sub", None, ".")] == ["sub/new"]
    assert [*shown(repo.folder, None, ":!sub", ":!.env.example")] == ["edited", "staged"]


def test_a_repository_may_have_no_commit(repo):
    repo.write({"one": "1\n"}).git("add", ".")
    repo.write({"two": "2"})
    assert shown(repo.folder) == {"one": {1: "1"}, "two": {1: "2"}}
    with pytest.raises(CommandError, match="no commit yet"):
        shown(repo.folder, "main")


def test_a_base_counts_from_where_the_branch_left_it_also_in_a_worktree(repo, tmp_path):
    repo.commit({"old": "1\n"})
    repo.git("worktree", "add", "-q", "-b", "topic", tmp_path / "topic")
    repo.commit({"later-on-main": "1\n"})
    topic = Repository(tmp_path / "topic")
    topic.commit({"committed": "1\n"})
    assert not collect(topic.folder, "main", ()).is_dirty
    topic.write({"new": "1\n"})
    assert [*shown(topic.folder, "main")] == ["committed", "new"]
    assert [*shown(topic.folder)] == ["new"]
    with pytest.raises(CommandError, match="no commit is called"):
        shown(topic.folder, "--output=x")

    clone = tmp_path / "clone"
    repo.git("clone", "-q", "--depth=1", "--branch=topic", repo.folder.as_uri(), clone)
    with pytest.raises(CommandError, match="shallow") as refused:
        shown(clone, "main")
    subprocess.run(str(refused.value).split("`")[-2], shell=True, cwd=clone, check=True, capture_output=True)
    assert [*shown(clone, "main")] == ["committed"]


def test_a_name_with_and_in_it_hides_no_text(repo):
    repo.commit({"this and that": "a\n".encode("utf-16")})
    repo.write(dict.fromkeys(["this and that", "terms and\tconditions and more"], "b\n".encode("utf-16")))
    assert shown(repo.folder) == {"this and that": {1: "b"}, "terms and\tconditions and more": {1: "b"}}


def test_every_kind_of_file_is_shown_as_what_it_is(repo, tmp_path):
    (tmp_path / "outside").write_text("SECRET\n")
    text = "".join(f"line {number}\n" for number in range(40))
    repo.commit({"before": text, "gone": "bye\n", "wide": "a\n".encode("utf-16"), "swap": "file\n"})
    repo.commit({".gitattributes": "hidden -diff\n", "hidden": "a\n"})
    (repo.folder / "before").rename(repo.folder / "after")
    (repo.folder / "gone").unlink()
    (repo.folder / "swap").unlink()
    (repo.folder / "link").symlink_to(tmp_path / "outside")
    odd = ["a b.txt", 'q"\t\n.txt', "-n", "caf\xe9", "*", ":(top)x"]
    repo.write(dict.fromkeys(odd, "x\n") | {os.fsdecode(b"caf\xe9"): "x\n", "empty": "", "swap/in": "x\n"})
    repo.write(
        {"logo": b"\x89\0SECRET", "dos": b"a\r\nb\x0cc\rd\r\n", "latin": b"caf\xe9\n", "hidden": "b\n"}
    )
    repo.write({"swap/.env": "SECRET\n"})
    repo.write({"wide": "a\n\xe9\n".encode("utf-16"), "patch": "++ b/other\n@@ -1 +1 @@\n"})
    change = collect(repo.folder, None, ())
    assert Diff(change.diff).files == {
        **{name: {1: "x"} for name in [*odd, "caf\\xe9", "swap/in"]},
        **{name: {} for name in ("after", "empty", "logo")},
        "gone": {1: "bye"},
        "swap": {1: "file"},
        "link": {1: str(tmp_path / "outside")},
        "dos": {1: "a", 2: "b\x0cc\rd"},
        "latin": {1: "caf\\xe9"},
        "hidden": {1: "b"},
        "wide": {1: "a", 2: "\xe9"},
        "patch": {1: "++ b/other", 2: "@@ -1 +1 @@"},
    }
    assert "rename from before" in change.diff and "SECRET" not in change.diff


def test_a_submodule_is_its_commit_and_what_changed_inside_is_named(repo, tmp_path):
    Repository(tmp_path / "lib").commit({"a": "1\n"})
    for name in ("moved", "dirty"):
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "lib", name)
    repo.commit({})
    Repository(repo.folder / "moved").commit({"a": "2\n"})
    repo.write({"dirty/a": "3\n"})
    Repository(repo.folder / "nested").write({"a": "4\n"})
    change = collect(repo.folder, None, ())
    assert [*Diff(change.diff).files] == ["moved"] and "+Subproject commit" in change.diff
    assert [*change.left_out] == ["dirty", "nested/"]


def test_no_setting_reshapes_it_or_runs_a_program(repo, tmp_path, monkeypatch):
    repo.commit({".gitattributes": "*.py diff=own\n", "a.py": "a\n\nb\n"})
    repo.write({"a.py": "a\n\nc\n", "sub/b.py": "d\r\n"})
    plain = collect(repo.folder, None, ()).diff
    (program := tmp_path / "post-index-change").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    program.chmod(0o755)
    for key in ("diff.external", "diff.own.command", "diff.own.textconv", "core.fsmonitor"):
        repo.git("config", key, program)
    for key in ("diff.noprefix", "diff.relative", "diff.suppressBlankEmpty", "core.splitIndex"):
        repo.git("config", "--global", key, "true")
    for key, value in {"color.ui": "always", "diff.context": "0", "core.hooksPath": tmp_path}.items():
        repo.git("config", "--global", key, value)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    before = repo.stored()
    assert collect(repo.folder / "sub", None, ()).diff == plain
    assert repo.stored() == before and not (tmp_path / "ran").exists()


def test_a_conflict_is_shown_as_the_folder_has_it(repo):
    repo.commit({"a": "1\n"}).git("branch", "other")
    repo.commit({"a": "2\n"}).git("switch", "-q", "other")
    repo.commit({"a": "3\n"}).git("merge", "main", check=False)
    assert shown(repo.folder)["a"][1] == "<<<<<<< HEAD"


def test_the_conventions_are_those_above_the_change_each_once(repo, tmp_path):
    (tmp_path / "outside").write_text("SECRET\n")
    repo.commit({"AGENTS.md": "Top.\n", "a/CLAUDE.md": "Near.\n", "b/AGENTS.md": "Far.\n", "a/x": "1\n"})
    (repo.folder / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.folder / "GEMINI.md").symlink_to(tmp_path / "outside")
    repo.write({"a/x": "2\n", ".gitignore": "CONVENTIONS.md\n", "CONVENTIONS.md": "SECRET\n"})
    assert collect(repo.folder, None, ()).conventions == {"AGENTS.md": "Top.\n", "a/CLAUDE.md": "Near.\n"}


def test_what_is_too_large_or_no_project_is_refused(repo, tmp_path, monkeypatch):
    repo.write({"large": "0123456789\n" * 100_000})
    with pytest.raises(CommandError, match="over 1,000,000 bytes"):
        shown(repo.folder)
    repo.write({f"built/{number}": "" for number in range(MOST_FILES)})
    with pytest.raises(CommandError, match="over 2,000 files"):
        shown(repo.folder)
    with pytest.raises(CommandError, match="not a git repository"):
        shown(tmp_path)
    monkeypatch.setenv("HOME", str(repo.folder))
    with pytest.raises(CommandError, match="all your own files"):
        shown(repo.folder / "built")
