from dataclasses import dataclass

import pytest

from relay.server.operator.backup.save import back_up
from tests.server.operator.backup.places import at
from tests.support.attachments import say
from tests.support.builders import make_room
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess

AWKWARD = 'Tab\t, line\n\\.\n\\N, "quotes", a backslash \\ and żółć 🦀.'
EVERY_BYTE = bytes(range(256)) * 1100


@dataclass
class Original:
    relay: RelayProcess
    room: object
    author: object
    reviewer: object
    question: dict
    with_file: dict
    file: object
    rows: str


@pytest.fixture(scope="package")
def original(postgres):
    """A relay that is serving, a backup of it, and its rows at that time."""
    with scratch_folder() as folder, RelayProcess(folder, postgres.create_database()) as relay:
        room = make_room(relay.api)
        author, reviewer = room.session(title="author"), room.session(room.admit())
        question = author.ask(reviewer, content=AWKWARD)
        with_file = say(author, "post", {"core": EVERY_BYTE})
        file = folder / "relay.backup"
        back_up(at(relay.database), str(file))
        yield Original(
            relay, room, author, reviewer, question, with_file, file, relay.database.dump(but="timeline")
        )
