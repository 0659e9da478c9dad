import time

import pytest

from tests.support.api import assert_refused
from tests.support.builders import make_room, new_id
from tests.support.postgres import Database
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow


def shut_out(server, database):
    server.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS false")
    server.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", database.name
    )


def test_a_database_outage_is_503_never_401_and_passes_without_a_restart(scratch, postgres, database):
    server = Database(postgres.url)
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author, owner, content = room.session(), room.owner, f"confidential-{new_id()}"
        body = {"session_id": author.id, "publication": {"content": content, "kind": "coordination"}}

        shut_out(server, database)
        for response in (
            owner.request("DELETE", owner.path),
            owner.request("GET", f"{room.path}/inbox", params={"session_id": author.id}),
            owner.request("POST", f"{room.path}/entries", json=body),
        ):
            assert_refused(response, 503, "rooms_unavailable")
        assert relay.api.request("GET", "/readyz").status_code == 503
        assert relay.api.request("GET", "/healthz").status_code == 200

        server.execute(f"ALTER DATABASE {database.name} ALLOW_CONNECTIONS true")
        assert relay.api.request("GET", "/readyz").status_code == 200
        later = author.publish()
        assert room.entries()["entries"] == [later]
    assert content not in relay.output()
    assert owner.token not in relay.output()


def test_an_outage_does_not_flood_the_log(scratch, postgres, database):
    with RelayProcess(scratch, database) as relay:
        owner, began = make_room(relay.api).owner, time.monotonic()
        shut_out(Database(postgres.url), database)
        for _ in range(400):
            assert_refused(owner.request("GET", "/v1/rooms"), 503, "rooms_unavailable")
    allowed = 50 + 5 * (time.monotonic() - began)
    assert 50 <= relay.output().count("The database failed") <= allowed
    assert 50 <= relay.output().count('"status":503') <= allowed
