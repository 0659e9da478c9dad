"""The check of answers against openapi.json can fail."""

import json

import pytest

from relay.client import Participant
from tests.cli.colleague import link_to
from tests.support import client_answers, openapi

JSON = "application/json"
LIMITS = "/relay/v1/rooms/r/attachment-limits"
GOOD = {"max_bytes": 1, "max_files": 1}

client_mismatches = client_answers.client_mismatches


@pytest.fixture(autouse=True)
def strict(monkeypatch):
    monkeypatch.delenv("OPENAPI_REPORT", raising=False)


@pytest.mark.parametrize(
    ("path", "status", "content_type", "body", "complaint"),
    [
        (LIMITS, 200, JSON, GOOD | {"more": 1}, "more"),
        (LIMITS, 200, JSON, {"max_bytes": 1}, "max_files"),
        (LIMITS, 200, JSON, GOOD | {"max_files": "1"}, "max_files"),
        (LIMITS, 200, "text/plain", GOOD, "text/plain"),
        (LIMITS, 410, JSON, {}, "does not list"),
        (LIMITS, 403, JSON, {"error": {"code": "nope", "message": "No."}}, "nope"),
        ("/relay/v1/unknown", 200, JSON, {}, "is not in openapi.json"),
    ],
)
def test_an_answer_that_is_not_described_fails(path, status, content_type, body, complaint):
    with pytest.raises(AssertionError, match=complaint):
        openapi.check_described("GET", path, status, content_type, json.dumps(body))


def test_the_tests_own_calls_and_the_clients_are_checked(room, tmp_path, monkeypatch, client_mismatches):
    me = Participant.join(link_to(room), "bot", home=tmp_path)
    monkeypatch.setattr(openapi, "_validators", lambda *answer: {JSON: openapi._validator('{"not": {}}')})
    with pytest.raises(AssertionError, match=r"against openapi\.json"):
        room.sessions()
    me.room.sessions()
    assert "/sessions answered 200, against openapi.json" in client_mismatches.pop()
