"""What holds for any request. `Api.request` also checks each answer's headers, shape and size."""

import codecs

import pytest

from tests.server.platform.http.wire import publication
from tests.support.api import assert_refused
from tests.support.builders import Machine, new_id
from tests.support.contract import LIMITS, REQUIRED_HEADERS


def publish(author, body, content_type="application/json"):
    path, headers = f"{author.room.path}/entries", {"Content-Type": content_type}
    return author.machine.request("POST", path, content=body, headers=headers)


@pytest.mark.parametrize(
    "request_line",
    [
        "GET /no/such/path",
        "GET /v1/rooms/{room}/nothing",
        "GET /v1/rooms/{room}/entries/1/more",
        "GET /v2/rooms",
        "PUT /v1/rooms",
        "PUT /v1/rooms/{room}/entries",
        "DELETE /v1/rooms/{room}/entries",
        "GET /v1/rooms/{room}/presence",
        "POST /healthz",
        "TRACE /v1/rooms",
    ],
)
def test_an_unknown_path_or_method_is_not_found(room, request_line):
    response = room.owner.request(*request_line.format(room=room.id).split())
    assert_refused(response, 404, "not_found")
    assert {name: response.headers.get(name) for name in REQUIRED_HEADERS} == REQUIRED_HEADERS


def test_a_trailing_slash_is_ignored(room, author):
    entry = room.owner.call("POST", f"{room.path}/entries/", content=publication(author))
    assert room.owner.get(f"{room.path}/entries/", limit=1)["entries"] == [entry]
    assert room.owner.get("/v1/rooms/") == room.owner.get("/v1/rooms")


@pytest.mark.parametrize("path", ["/v1/rooms", "/v1/rooms/join", "/v1/rooms/any/thing"])
def test_options_needs_no_token_and_has_no_content(api, path):
    response = api.request("OPTIONS", path)
    assert (response.status_code, response.content) == (204, b"")


@pytest.mark.parametrize("scheme", ["bearer", "BEARER", "bEaReR"])
def test_the_bearer_scheme_is_read_in_any_case(api, room, scheme):
    headers = {"Authorization": f"{scheme} {room.owner.token}"}
    assert api.request("GET", "/v1/rooms/machine", headers=headers).json()["machine_id"] == room.owner.id


def test_a_malformed_authorization_is_unauthorized_even_where_unknown_tokens_are_forbidden(api):
    token = api.admin.token
    values = [
        "",
        "Bearer",
        token,
        f"Basic {token}",
        f"Bearer {token} x",
        f"Bearer {token}=",
        f"Bearer {token}é",
    ]
    for value in [*values, "Bearer " + "a" * 42, "Bearer " + "a" * 129]:
        response = api.request(
            "POST", "/v1/rooms/machines", json={}, headers={"Authorization": value.encode()}
        )
        assert_refused(response, 401, "unauthorized")


@pytest.mark.parametrize("length", [43, 128])
def test_the_shortest_and_longest_credentials_work(api, length):
    machine = Machine(api, token=new_id().ljust(length, "_"))
    assert machine.register() == machine.describe()


@pytest.mark.parametrize(
    "content_type", ["application/json; charset=utf-8", "application/json;charset=UTF-8", "Application/JSON"]
)
def test_json_is_accepted_however_its_content_type_is_spelled(author, content_type):
    assert publish(author, publication(author, "Żółw"), content_type).json()["content"] == "Żółw"


@pytest.mark.parametrize(
    "content_type", ["", "text/plain", "application/x-www-form-urlencoded", "application/jsonp"]
)
def test_another_content_type_is_refused(room, author, content_type):
    assert_refused(publish(author, publication(author), content_type), 400, "invalid_request")
    assert room.entries()["entries"] == []


def test_a_content_type_on_a_request_with_no_body_is_ignored(room):
    headers = {"Content-Type": "application/json"}
    assert room.owner.call("GET", "/v1/rooms/machine", headers=headers) == room.owner.describe()
    assert room.owner.call("DELETE", room.path, headers=headers) == {"ok": True}


def test_a_byte_order_mark_is_skipped_before_the_json_and_kept_in_content(author):
    response = publish(author, codecs.BOM_UTF8 + publication(author, "\ufeffHello"))
    assert response.json()["content"] == "\ufeffHello"


def test_a_whole_number_with_a_decimal_point_is_an_integer(room, author):
    thread_id = author.publish()["entry_id"]
    assert author.publish(thread_id=float(thread_id))["thread_id"] == thread_id
    assert room.invite(max_uses=2.0).answer["invite"]["max_uses"] == 2


def test_a_body_may_fill_the_limit_and_not_pass_it(room, author):
    body = publication(author).ljust(LIMITS["request_bytes"])
    stored = [publish(author, body).json(), publish(author, iter([body])).json()]
    assert_refused(publish(author, body + b" "), 413, "too_large")
    assert_refused(publish(author, iter([body, b" "])), 413, "too_large")
    assert room.entries()["entries"] == stored


def test_answers_are_unescaped_utf8(room, author):
    content = "Zażółć 日本語 🙂 </script>"
    assert content.encode() in publish(author, publication(author, content)).content
    assert content.encode() in room.owner.request("GET", f"{room.path}/entries").content


def test_content_that_grows_when_escaped_still_gives_pages_within_the_limit(room, author):
    for _ in range(2):
        author.publish('"' * 65_536)
    page = room.entries()
    assert (len(page["entries"]), page["has_more"]) == (1, True)


def test_times_are_unix_milliseconds(room, author, clock):
    before = clock.now()
    created_at = author.publish()["created_at"]
    expires_at = room.present(room.owner, [author], lease_seconds=15)["expires_at"]
    assert 10**12 < before <= created_at <= expires_at - 15_000 <= clock.now() < 10**13


@pytest.mark.parametrize("route", ["entries", "threads"])
def test_a_page_takes_the_rooms_own_id_as_group_id_and_no_other(room, author, route):
    author.publish()
    path = f"{room.path}/{route}"
    assert room.owner.get(path, group_id=room.id) == room.owner.get(path)
    assert_refused(room.owner.request("GET", path, params={"group_id": new_id()}), 403, "forbidden")


def test_the_largest_exact_number_is_a_valid_cursor_and_entry_id(room):
    largest = 2**53 - 1
    assert room.entries(after=largest) == {"entries": [], "after": largest, "has_more": False}
    assert_refused(room.owner.request("GET", f"{room.path}/entries/{largest}"), 404, "not_found")


@pytest.mark.parametrize(
    ("fields", "name"),
    [({"kind": "gossip"}, "kind"), ({"reply_required": 1}, "reply_required"), ({"title": None}, "title")],
)
def test_a_refusal_names_the_field(author, fields, name):
    assert name in publish(author, publication(author, **fields)).json()["error"]["message"]


@pytest.mark.parametrize(
    ("ping", "code"),
    [
        (["reviewer"], "invalid_recipient"),
        (["vis_session_id#"], "invalid_recipient"),
        ([""], "invalid_request"),
        ([7], "invalid_request"),
        (["reviewer", None], "invalid_request"),
        ("everyone", "invalid_request"),
    ],
    ids=str,
)
def test_a_ping_is_an_invalid_recipient_only_if_it_fits_the_schema(author, ping, code):
    assert_refused(publish(author, publication(author, ping=ping)), 400, code)
