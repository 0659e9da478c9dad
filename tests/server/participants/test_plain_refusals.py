"""What a person can cause from a form is refused in words, with no id, flag or field."""

import uuid

import pytest

from tests.support.api import refused
from tests.support.attachments import PNG, uploads


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        ("post", {"content": " "}, "The message is blank."),
        ("post", {"content": "x" * 65_537}, "The message is 65,537 bytes. The limit is 65,536. Attach long"),
        ("post", {"to": [str(uuid.UUID(int=1))]}, "Somebody whom you chose is not in the room now."),
        ("rounds", {"to": ["all"], "max_words": 0}, "The word limit must be at least 1."),
        (
            "rounds",
            {"to": ["all"], "deadline_seconds": 10**6},
            "The deadline, in seconds, must be at most 604,",
        ),
        ("decline", {"entry_id": 1, "content": "x" * 1001}, "The text can have at most 1,000 characters."),
    ],
    ids=range(6),
)
def test_a_message_is_refused_in_words(room, action, fields, words):
    path = f"{room.relay_path}/participants/{room.standing('ann').id}/{action}"
    with refused(400, "invalid_recipient" if "chose" in words else "invalid_request") as caught:
        room.owner.post(path, {"content": "Hello."} | fields)
    assert caught.value.message.startswith(words)


def test_a_limit_is_refused_in_words(api):
    with refused(400, "invalid_request") as caught:
        api.admin.post("/relay/v1/admin/tenants", {"name": "acme", "max_bytes": "lots"})
    assert caught.value.message.startswith("The storage limit must be")


def test_only_a_message_with_files_may_have_no_text(room):
    ann = room.standing("ann")
    path = f"{room.relay_path}/participants/{ann.id}/post"
    entry = ann.machine.post(path, {"attachments": uploads(ann, {"shot.png": PNG, "b.log": b"b"})})
    assert entry["title"] == "Sent shot.png and 1 more"
    with refused(400, "invalid_request"):
        ann.machine.post(path, {})
