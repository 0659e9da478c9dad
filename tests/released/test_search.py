import pytest

from tests.server.messages.history.test_search import TEXTS
from tests.support.api import Caller
from tests.support.builders import ids, make_room
from tests.support.history import wait_until_indexed
from tests.support.server import RelayProcess

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def test_what_the_release_wrote_before_and_during_an_upgrade_is_indexed_again(release, scratch, database):
    with release.server(scratch, database) as old:
        room = make_room(old.api)
        author, path = room.session(), f"{room.relay_path}/search"
        for text in TEXTS.values():
            author.publish(text)
        queries = {word for text in TEXTS.values() for word in text[-80:].split()} | {'"every header"'}
        found = {q: ids(room.owner.get(path, q=q)) for q in queries}
        assert not ids(room.owner.get(path, q="user"))
        with RelayProcess(scratch, database) as new:
            reader = Caller(new.api, room.owner.token)
            wait_until_indexed(database, room)
            assert {q: ids(reader.get(path, q=q)) for q in queries} == found
            (before,) = ids(reader.get(path, q="user"))
            during = author.publish("setUserAge")["entry_id"]
            wait_until_indexed(database, room)
            assert ids(reader.get(path, q="user")) == [during, before]
