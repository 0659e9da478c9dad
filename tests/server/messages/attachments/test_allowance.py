"""What one machine's files may add up to."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.server.messages.attachments.uploads import LEAST_COUNTED_BYTES
from relay.server.settings import Settings
from tests.support.api import refused
from tests.support.attachments import noise, say, upload
from tests.support.builders import make_room
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def api(postgres):
    with (
        scratch_folder() as folder,
        RelayProcess(folder, postgres.create_database(), RELAY_UPLOAD_ALLOWANCE_BYTES="100 kB") as relay,
    ):
        yield relay.api


def test_there_is_one_by_default():
    assert Settings.model_fields["upload_allowance_bytes"].default == 2 * 2**30


def test_a_machine_past_it_is_told_what_to_do_and_a_redaction_frees_it(room):
    ann, bob = room.standing("ann"), room.standing("bob", room.admit())
    entry = say(ann, "post", {"log": noise(100_000)})
    answer = ann.machine.request("POST", f"{room.relay_path}/attachments", params={"name": "f"}, content=b"1")
    assert (answer.status_code, answer.json()["error"]["code"]) == (409, "capacity")
    assert answer.json()["error"]["message"].endswith("raise RELAY_UPLOAD_ALLOWANCE_BYTES.")
    upload(bob, "log", noise(100_000))
    ann.machine.post(f"{room.relay_path}/entries/{entry['entry_id']}/redact")
    upload(ann, "log", noise(100_000))


def test_it_is_exact_across_rooms_and_counts_empty_files(api, room):
    rooms = [make_room(api) for _ in range(12)]
    for each in rooms:
        each.admit(room.owner)

    def send(to):
        return room.owner.request("POST", f"{to.relay_path}/attachments", params={"name": "f"}).status_code

    with ThreadPoolExecutor(len(rooms)) as senders:
        assert list(senders.map(send, rooms)).count(200) == 100_000 // LEAST_COUNTED_BYTES
    with refused(409, "capacity"):
        upload(room.standing("ann"), "f", b"")
