"""Bad input is `invalid_request` and changes nothing. Most of it is made by spoiling a valid request."""

import json
import re
from copy import deepcopy

import pytest

from tests.server.platform.http.wire import publication
from tests.server.route_table import PUBLIC, ROUTES
from tests.server.world import World
from tests.support.builders import new_id

pytestmark = pytest.mark.slow

INVALID = (400, "invalid_request")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
BAD_NUMBERS = [
    "",
    "-1",
    "+1",
    "1.0",
    "1e1",
    "0x1",
    "1_0",
    " 1",
    "1\n",
    "\u0661",
    "\0",
    str(2**53),
    "9" * 5000,
]
API_ROUTES = [route for route in ROUTES if route.access is not PUBLIC]


@pytest.fixture(scope="module")
def shared_world(api):
    return World(api)


@pytest.fixture
def world(shared_world):
    return shared_world.renew()


def outcome(response):
    return response.status_code, response.json()["error"]["code"] if response.is_error else None


def not_refused(responses):
    """The labelled responses that are not `invalid_request`."""
    outcomes = {label[:120]: outcome(response) for label, response in responses}
    assert outcomes
    return {label: result for label, result in outcomes.items() if result != INVALID}


def visible_state(world):
    room = world.room
    paths = [f"{room.path}/{name}" for name in ("members", "sessions", "entries")]
    machines = [machine.describe() for machine in (world.owner, world.member)]
    return machines, [world.owner.get(path) for path in ("/v1/rooms", *paths)]


def bad_ids(good):
    return [f"A{good[1:]}", good.replace("-", ""), f"{{{good}}}", f"urn:uuid:{good}", f"{good}\n", good[:-1]]


def bad_values(name, good):
    match good:
        case bool():
            return [None, int(good), json.dumps(good)]
        case int():
            return [None, str(good), True, good + 0.5, -1, 2**53, 2**64, 1e300]
        case str() if UUID.fullmatch(good) and name.endswith("_id"):
            return [None, 1, *bad_ids(good)]
        case str():
            # A session's title is the one text whose control characters are kept, as spaces.
            nul = [] if name.startswith(".sessions") and name.endswith("title") else [f"{good}\0"]
            return [None, 1, [good, 1], f"{good}\ud800", *nul]
        case list():
            return [None, {}, json.dumps(good)]
        case dict():
            return [None, [good], json.dumps(good), good | {"extra": 1}]


def spoiled(good, name=""):
    """Copies of a JSON value, each labelled with the one thing in it that is wrong."""
    for bad in bad_values(name, good):
        yield f"{name} = {bad!a}", bad
    if isinstance(good, dict | list):
        for key in good if isinstance(good, dict) else range(len(good)):
            for label, bad in spoiled(good[key], f"{name}.{key}"):
                copy = deepcopy(good)
                copy[key] = bad
                yield label, copy


@pytest.mark.parametrize("route", [route for route in API_ROUTES if route.body], ids=str)
def test_no_field_of_a_body_is_coerced_or_takes_text_that_cannot_be_stored(route, world):
    caller = route.allowed_caller(world)
    path, good = route.path(world), route.body(world, caller)
    if route.name.endswith("presence"):
        good["sessions"][0]["title"] = "A title that must not show"
    before = visible_state(world)
    responses = [(label, caller.request(route.method, path, json=bad)) for label, bad in spoiled(good)]
    responses.append(("no body", caller.request(route.method, path)))
    assert not_refused(responses) == {}
    assert visible_state(world) == before


@pytest.mark.parametrize("route", API_ROUTES, ids=str)
def test_a_bad_path_parameter_or_an_unknown_query_parameter_is_refused(route, world):
    caller = route.allowed_caller(world)
    options = route.options(world, caller)
    extra = options | {"params": options.get("params", {}) | {"extra": "1"}}
    responses = [("?extra=1", caller.request(route.method, route.path(world), **extra))]
    for name, good in route.path_parameters(world).items():
        if isinstance(good, int):
            bads = ["0", "-1", f"+{good}", f"{good}.0", "first", str(2**53), "9" * 5000]
        else:
            bads = [f"A{good[1:]}", good.replace("-", ""), good[:-1], f"{good}%0A", "%00", "%ff"]
        for bad in (bad for bad in bads if bad != good):
            path = route.path(world, **{name: bad})
            responses.append((f"{name} = {bad}", caller.request(route.method, path, **options)))
    assert not_refused(responses) == {}


@pytest.mark.parametrize("route", ["entries", "threads", "inbox"])
def test_a_page_query_takes_only_plain_digits_in_range_given_once(room, author, route):
    given = [("session_id", author.id)] if route == "inbox" else []
    queries = [[(name, bad)] for name in ("after", "limit") for bad in BAD_NUMBERS]
    queries += [[("limit", "0")], [("limit", "51")], [("limit", "1")] * 2, [("after", "0")] * 2]
    queries += [[("thread_id", "0" if route == "entries" else "1")], [("group_id", "")]]
    path = f"{room.path}/{route}"
    responses = [(ascii(query), room.owner.request("GET", path, params=given + query)) for query in queries]
    assert not_refused(responses) == {}


@pytest.mark.parametrize("route", ["inbox", "pending"])
def test_a_poll_needs_exactly_one_well_formed_session_id(room, author, route):
    queries = [[], [("session_id", author.id)] * 2, *([("session_id", bad)] for bad in bad_ids(author.id))]
    path = f"{room.path}/{route}"
    assert (
        not_refused((ascii(query), room.owner.request("GET", path, params=query)) for query in queries) == {}
    )


def test_a_body_that_is_not_sound_json_in_utf8_is_refused_and_not_stored(relay, room, author):
    marker = new_id()
    good = publication(author, f"{marker} TEXT", thread_id=123456789)
    texts = [
        b"\xff",
        b"\xc3",
        b"\xc0\xaf",
        b"\xed\xa0\x80",
        b"\0",
        rb"\u0000",
        rb"\udc00",
        rb"\ud83d",
        rb"\x",
    ]
    numbers = [b"NaN", b"Infinity", b"1e999", b"9" * 100_000, b"9007199254740992.0", b"01"]
    nested = [b"[" * 100_000 + b"]" * 100_000, b"[" * 900 + b"]" * 900, b'{"a":' * 900 + b"1" + b"}" * 900]
    bodies = {ascii(text): good.replace(b"TEXT", text) for text in texts}
    bodies |= {
        f"{value[:20]!a} ({len(value)})": good.replace(b"123456789", value) for value in numbers + nested
    }
    bodies |= {
        "empty": b"",
        "blank": b" ",
        "only a BOM": b"\xef\xbb\xbf",
        "cut short": good[:-5],
        "twice": good * 2,
        "UTF-16": good.decode().encode("utf-16"),
        "never closed": b"[" * 200_000,
        "broken key": good.replace(b"kind", b"k\xffnd"),
        "surrogate key": good.replace(b"thread_id", rb"\ud800"),
    }
    path = f"{room.path}/entries"
    responses = [(label, room.owner.request("POST", path, content=body)) for label, body in bodies.items()]
    assert not_refused(responses) == {}
    assert marker not in relay.database.dump()
