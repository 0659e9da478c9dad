"""A `state.json` in which the first release kept what was read, after it and its relay are upgraded."""

import json
import shutil
from types import SimpleNamespace

import pytest

from tests.cli.colleague import Colleague
from tests.support.builders import make_room
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

# More than a newcomer's backlog, so that starting afresh would lose some.
LATER = [f"later {number}" for number in range(25)]
UNREAD = {"ops": ["passed over", *LATER], "qa": ["passed over", "ping", "question", "aside", *LATER]}
UNREAD_ELSEWHERE = ["second"]


def read_here_and_there(release, relay, home):
    room, other = make_room(relay.api), make_room(relay.api, "other")
    author, stranger = room.standing("author"), other.standing("stranger")
    old = release.colleague(home, relay.url)
    old.join(other, "far")
    stranger.publish("first")
    stranger.publish("second")
    assert old.contents("read", "--limit", 1) == ["first"]

    author.publish("early")
    old.join(room, "qa")
    assert old.contents("read") == ["early"]
    old.join(room, "ops")
    assert old.contents("read") == ["early"]
    author.publish("passed over")
    author.publish("ping", ping=[old.id])
    author.ask(old.id, content="question")
    aside = author.publish("aside")
    for content in LATER:
        author.publish(content)
    assert old.contents("inbox") == ["ping", "question"]
    assert old.contents("read", "--thread", aside["entry_id"]) == ["aside"]
    saved = json.loads((home / "state.json").read_bytes())
    assert (saved["format"], [len(each["seen"]) for each in saved["names"]]) == (1, [0, 0, 3])
    return home


@pytest.fixture(scope="module")
def upgraded(first_release, postgres):
    with scratch_folder() as folder:
        with first_release.server(folder, postgres.create_database()) as old:
            readers = [
                read_here_and_there(first_release, old, folder / f"reader-{each}") for each in range(4)
            ]
        with RelayProcess(folder, old.database, port=old.port) as relay:
            yield SimpleNamespace(url=relay.url, readers=readers)


@pytest.fixture(params=["writable", "unwritable"])
def reader(request, upgraded):
    home = upgraded.readers.pop()
    before = (home / "state.json").read_bytes()
    if request.param == "unwritable":
        (home / "state.draft").mkdir()  # Unlike a mode, this stops root too.
    yield Colleague(home, upgraded.url)
    assert ((home / "state.json").read_bytes() == before) == (request.param == "unwritable")


def test_each_name_reads_just_what_it_had_not_read(reader):
    assert reader.contents("inbox") == ["question"]
    for name, unread in (UNREAD | {"far": UNREAD_ELSEWHERE}).items():
        assert reader.contents("read", "--as", name) == unread
        assert reader.contents("read", "--as", name) == []
    reader.text("post", "All read.")


def test_status_moves_every_names_position_to_the_relay(reader):
    rooms = reader.json("status")["rooms"]
    counts = {each["name"]: (each["unread"], each["owed"]) for room in rooms for each in room["counts"]}
    assert counts == {"ops": (len(UNREAD["ops"]), 1), "qa": (len(UNREAD["qa"]), 0), "far": (1, 0)}

    file = reader.home / "state.json"
    saved = json.loads(file.read_bytes())
    saved["names"] = [each | {"position": 0, "seen": []} for each in saved["names"]]
    forgetful = Colleague(reader.home.with_suffix(".copy"), reader.settings["RELAY_URL"])
    shutil.copytree(reader.home, forgetful.home)
    (forgetful.home / file.name).write_text(json.dumps(saved))
    for name, unread in (UNREAD | {"far": UNREAD_ELSEWHERE}).items():
        assert forgetful.contents("read", "--as", name) == unread
