"""Which room a command means when it is given none."""

import subprocess

import pytest

from relay.client import Participant
from tests.cli.colleague import Colleague, link_to
from tests.support.builders import make_room

pytestmark = pytest.mark.slow


def git(folder, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = tmp_path / "shop é"
    (folder / "src").mkdir(parents=True)
    (folder / "src/cart.py").touch()
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(folder, *arguments)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def team(api):
    return make_room(api, "team")


@pytest.fixture
def billing(api):
    return make_room(api, "billing")


@pytest.fixture
def me(relay, tmp_path, team):
    return Colleague(tmp_path / "home", relay.url, HOME=tmp_path / "user").join(team, "lead")


def post(me, *options):
    done = me.run("post", "Hello.", "--force", *options)
    assert done.exit_code == 0, done.stderr
    return done.stdout.split()[-1].removesuffix("."), done.stderr


@pytest.mark.parametrize("way", ["connect gemini --as scout", "join team --as lead --here"])
def test_a_folder_keeps_its_room_in_subfolders_and_worktrees(me, shop, billing, tmp_path, monkeypatch, way):
    me.text(*way.split())
    joined = me.run("join", link_to(billing), "--as", "lead")
    assert "belongs to another room" in joined.stderr
    git(shop, "worktree", "add", tmp_path / "other")
    (tmp_path / "link").symlink_to(shop)
    for folder in (shop, shop / "src", tmp_path / "other", tmp_path / "other/src", tmp_path / "link"):
        monkeypatch.chdir(folder)
        assert post(me) == post(me, "--as", "lead") == ("team", "")
        assert repr(Participant.load(home=me.home)) == "<Participant 'lead' in 'team'>"
    assert post(me, "--room", "billing") == ("billing", "")
    assert me.json("connect", "opencode", "--as", "builder")["room_name"] == "team"


def test_the_nearest_folder_chooses_and_can_be_given_back(me, shop, billing, monkeypatch):
    me.text("join", "team", "--as", "lead", "--here")
    monkeypatch.chdir(shop / "src")
    assert f"It is the room of {shop / 'src'}." in me.text("join", link_to(billing), "--as", "lead", "--here")
    assert post(me) == ("billing", "")
    me.text("join", "billing", "--as", "lead", "--no-here")
    assert post(me) == ("team", "")


def test_with_nothing_to_choose_by_each_write_says_where_it_goes(me, shop, team, billing):
    assert post(me) == ("team", "")
    me.join(billing, "lead")
    billing.standing("a"), billing.standing("b")
    for typed in ("post Hi", "ask Why? --to a", "round Why? --to a --to b", "council Why? --to a --to b"):
        done = me.run(*typed.split(), "--json")
        assert (done.exit_code, done.stderr.count("This goes to billing")) == (0, 1), done.stderr
    assert me.run("read").stderr.count("This goes to") == 0
    assert team.entries()["entries"][-1]["content"] == "Hello."


def test_a_name_that_the_folders_room_lacks_says_where_it_goes(me, shop, billing):
    me.text("join", "team", "--as", "lead", "--here")
    me.join(billing, "clerk")
    assert post(me, "--as", "clerk") == (
        "billing",
        "relay: This goes to billing, as team has no clerk of yours.\n",
    )


def test_no_other_room_takes_the_place_of_one_that_was_left(me, shop, billing):
    me.text("join", "team", "--as", "lead", "--here")
    me.join(billing, "lead")
    me.text("leave")
    assert "belongs to a room that this machine has left" in me.failure("post", "For the team.")
    assert billing.entries()["entries"] == []
