from typing import Annotated

import pytest
from fastapi import Cookie, Depends, Header, Query, Security

from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Route
from relay.server.platform.http.signatures import UnsupportedEndpoint
from relay.server.platform.shapes import Input


async def check(call: Call): ...
async def nested(call: Call, inner: Annotated[None, Depends(check)] = None): ...
async def disguised(call: Annotated[Call, Depends(check)]): ...
async def keyed(call: Call, key: Annotated[str, Header()] = ""): ...
def blocking(call: Call): ...
async def yielding(call: Call):
    yield


Checked = Annotated[None, Depends(check)]


async def header(call: Call, key: Annotated[str, Header()] = ""): ...
async def header_default(call: Call, key: str = Header("")): ...
async def header_model(call: Call, query: Annotated[Input, Header()]): ...
async def cookie(call: Call, key: Annotated[str, Cookie()] = ""): ...
async def second(call: Call, one: Checked, two: Checked): ...
async def stacked(call: Call, one: Annotated[Checked, Depends(check)]): ...
async def default(call: Call, one: None = Depends(check)): ...
async def security(call: Call, one: Annotated[None, Security(check, scopes=["admin"])]): ...
async def on_body(call: Call, body: Annotated[Input, Depends(check)]): ...
async def loose_query(call: Call, limit: Annotated[int, Query()] = 5): ...
async def unfilled(call: Call, limit: int = 5): ...
async def untyped(call: Call, body=None): ...
async def no_call(one: Checked): ...


@pytest.mark.parametrize(
    ("endpoint", "remedy"),
    [
        *((each, "read headers from `call`") for each in (header, header_default, header_model, cookie)),
        *((each, "Check access in one") for each in (second, stacked, default, security, on_body)),
        *((each, "`query` or `body`") for each in (loose_query, unfilled, untyped)),
        (no_call, "`call: Call` first"),
    ],
)
def test_a_parameter_that_would_be_ignored_fails_with_the_endpoint_and_the_remedy(endpoint, remedy):
    with pytest.raises(UnsupportedEndpoint, match=f"test_signatures.{endpoint.__name__}: .*{remedy}"):
        Route("GET", "/things", endpoint)


@pytest.mark.parametrize("dependency", [nested, disguised, keyed, blocking, yielding, None])
def test_a_dependency_that_would_run_only_in_part_fails(dependency):
    async def endpoint(call: Call, caller: Annotated[None, Depends(dependency)]): ...

    with pytest.raises(UnsupportedEndpoint, match="async function of `call: Call` alone"):
        Route("GET", "/things", endpoint)


@pytest.mark.parametrize(
    ("name", "value"),
    [("dependencies", [Depends(check)]), ("status_code", 201), ("response_model_exclude", {"secret"})],
)
def test_an_option_that_would_be_ignored_fails(name, value):
    with pytest.raises(UnsupportedEndpoint, match=f"`{name}=`"):
        Route("GET", "/things", check, **{name: value})


def test_all_that_a_route_fills_is_accepted_and_a_path_parameter_must_be_taken():
    async def endpoint(call: Call, who: Checked, id: str, query: Annotated[Input, Query()], body: Input): ...

    assert Route("POST", "/things/{id}", endpoint).caller == ("who", check)
    with pytest.raises(UnsupportedEndpoint, match="`id` in the path"):
        Route("GET", "/things/{id}", check)
