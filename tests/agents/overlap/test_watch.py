"""Who is told of which change."""

import os
import time

import pytest

from relay.agents.overlap.claims import covers
from relay.agents.peer_text import size
from relay.shared.overlaps import MOST_FILES
from tests.agents.overlap.desk import Desk, join
from tests.support.repository import Repository

pytestmark = pytest.mark.slow

CART = "src/cart.py"


@pytest.fixture
def origin(tmp_path):
    return Repository(tmp_path / "origin").commit({CART: "0", "README": "0"}).commit({"README": "1"})


@pytest.fixture
def clone(origin, room, tmp_path):
    def clone(name, *options):
        origin.git("clone", "-q", *options, origin.folder.as_uri(), folder := tmp_path / name)
        me = join(room, home := tmp_path / f"{name}-home", name, folder)
        (desk := Desk(home, folder)).me = me
        return desk

    return clone


@pytest.fixture
def app(clone):
    return clone("app")


@pytest.fixture
def web(clone):
    return clone("web")


def worktree(desk, name):
    desk.git("worktree", "add", "-q", "-b", name, folder := desk.folder.with_name(name))
    return folder


def test_each_is_told_once_of_a_change_whether_or_not_it_is_committed(app, web):
    assert app.commit({CART: "app", "app.py": ""}).told() == ""
    said = web.write({CART: "web", "web.py": ""}).told()
    assert said.startswith('Overlap: "app/app" has also changed "src/cart.py", in another')
    assert '"web/web" has also changed "src/cart.py",' in app.told()
    assert app.write({CART: "more"}).told() == web.commit({CART: "more too"}).told() == app.told() == ""
    app.close()
    assert Desk(app.place.home, app.folder).told() == ""


def test_the_same_change_made_twice_is_an_overlap(app, web):
    app.commit({CART: "same"}).told()
    assert CART in web.write({"other": ""}).commit({CART: "same"}).told()


def test_one_who_changes_what_anothers_task_claims_is_told_once_and_its_holder_never(app, web):
    task_id = web.me.tasks.add("Cart API", to="app", files=["src/**"]).task_id
    app.me.tasks.take(task_id)
    assert app.write({"src/own.py": ""}).told() == web.write({"README": "web"}).told() == ""
    said = web.write({CART: "web"}).told()
    assert said.startswith(f'Overlap: you have changed "{CART}", which task {task_id} of "app/app" claims.')
    assert web.write({CART: "more"}).told() == ""
    web.me.tasks.cancel(task_id)
    assert web.write({"src/new.py": ""}).told() == ""


def test_a_change_that_is_undone_or_pushed_is_forgotten(origin, app, web):
    app.write({CART: "app"}).told()
    app.git("checkout", CART)
    app.commit({"README": "app"}).told()
    app.git("push", "-q", "origin", "HEAD:incoming")
    origin.git("merge", "-q", "incoming")
    app.git("fetch", "-q")
    app.told()
    assert web.write({CART: "web", "README": "web"}).told() == ""


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_an_ended_sessions_change_stands_until_the_other_has_merged_it(origin, app, web, how):
    app.commit({CART: "app"}).write({"README": "app"}).told()
    app.close()
    origin.git("fetch", "-q", app.folder, "main")
    origin.git("merge", "-q", "--no-commit", how, "FETCH_HEAD")
    origin.commit({})
    web.git("pull", "-q")
    assert 'has also changed "README", in' in web.write({CART: "web", "README": "web"}).told()


def test_nobody_is_told_of_work_that_builds_on_a_merge_which_its_author_has_not_fetched(origin, app, web):
    app.commit({CART: "app"}).told()
    origin.git("pull", "-q", app.folder, "main")
    web.git("pull", "-q")
    assert web.write({CART: "web"}).told() == app.told() == ""
    assert app.me.overlaps.list() == []
    assert CART in app.write({CART: "more"}).told()
    assert CART in web.told()


def test_with_no_remote_a_commit_on_main_stands_for_the_worktrees_that_lack_it(app):
    app.git("remote", "remove", "origin")
    early = Desk(app.place.home, worktree(app, "early"))
    app.commit({CART: "app"}).told()
    late = Desk(app.place.home, worktree(app, "late"))
    assert late.write({CART: "late"}).told() == app.told() == ""
    assert '"app/app" has also' in early.write({CART: "early"}).told()
    assert '"app/app-2" has also' in app.told()


def test_what_was_undone_in_a_worktree_after_its_session_ended_is_no_overlap(app):
    second = Desk(app.place.home, worktree(app, "second"))
    second.write({CART: "second"}).commit({"README": "second"}).told()
    second.close()
    second.git("checkout", "main", "--", CART)
    second.commit({})
    assert '"app/app-2" has also changed "README", in' in app.write({CART: "app", "README": "app"}).told()


def test_nobody_is_warned_of_its_own_changes_or_of_those_that_it_found(app, web):
    app.close()
    app.write({"README": "Left by a person."})
    web.write({"README": "web", "both": ""}).told()
    first, second = Desk(app.place.home, app.folder), Desk(app.place.home, app.folder)
    assert first.write({CART: "first"}).told() == second.write({CART: "second"}).told() == first.told() == ""
    second.write({"both": ""}).tool_ends()
    assert first.told() == ""
    assert '"web/web" has also changed "both", in' in second.told()
    assert '"app/app-2" has also changed "both", in' in web.told()
    first.write({"own": ""}).told()
    first.close()
    assert Desk(app.place.home, worktree(app, "later")).write({"own": ""}).told() == ""


def test_switching_to_anothers_branch_changes_nothing(app, web):
    app.commit({CART: "app"}).write({CART: "and more"}).told()
    web.git("fetch", "-q", app.folder, "main:review")
    web.git("switch", "-q", "review")
    assert web.told() == app.told() == ""


def test_a_rename_changes_both_names_and_an_odd_name_stays_text(app, web):
    odd = os.fsdecode(b'-a b/"<x>\n@\xff*.py')
    app.git("mv", CART, "src/basket.py")
    app.write({odd: "", "cafe\u0301": ""}).told()
    said = web.write({CART: "web", "src/basket.py": "", odd: "", "caf\u00e9": ""}).told()
    assert r'"-a b/\"\u003cx>\n\u0040\udcff*.py", "café", "src/basket.py", "src/cart.py", in' in said


def test_a_shallow_clone_is_compared_with_a_whole_one(clone, app):
    shallow = clone("ci", "--depth=1")
    shallow.write({CART: "ci"}).told()
    app.write({CART: "app"}).told()
    assert '"ci/ci" has also' in app.told()
    assert '"app/app" has also' in shallow.told()
    assert [each.files for each in app.me.overlaps.list()] == [1]


def test_other_repositories_and_one_with_no_commit_overlap_with_nobody(app, room, tmp_path):
    join(room, tmp_path / "new-home", "new", Repository(tmp_path / "new").folder)
    new = Desk(tmp_path / "new-home", tmp_path / "new")
    app.write({CART: "app"}).told()
    assert new.write({CART: "new"}).told() == new.commit({}).write({CART: "newer"}).told() == app.told() == ""


def test_of_thousands_of_files_tracked_ones_come_first_and_the_warning_is_short(app, web):
    many = {f"{'deep/' * 30}{number}": "" for number in range(MOST_FILES + 200)}
    app.write({CART: "app"} | many).told()
    assert CART in web.write({CART: "web"}).told()
    said = web.write(many).told()
    assert " more, in another" in said
    assert size(said) < 1000


def test_git_is_left_as_it_was_and_runs_nothing_of_the_projects(app, web, tmp_path):
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    program.chmod(0o700)
    app.commit({".gitattributes": "* filter=own diff=own", "README": "2"})
    for name in ("core.fsmonitor", "filter.own.clean", "filter.own.process", "diff.own.textconv"):
        app.git("config", name, program)
    stored = app.stored()
    web.write({CART: "web"}).told()
    os.utime(app.folder / "README", (time.time() + 5,) * 2)
    assert CART in app.write({CART: "1"}).told()
    assert app.stored() == stored
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        ("src/cart/**", "src/cart/a/b.py", "src/cartel.py"),
        ("./src/cart/", "src/cart/a.py", "lib/src/cart/a.py"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("**/test_*.py", "test_a.py", "a/test.py"),
        ("src\\[id].tsx", "src/[id].tsx", "src/x.tsx"),
        ("*a" * 40 + "b", "a" * 40 + "b", "a" * 200),
    ],
)
def test_what_a_claim_covers(pattern, covered, spared):
    assert covers(pattern, covered)
    assert not covers(pattern, spared)
