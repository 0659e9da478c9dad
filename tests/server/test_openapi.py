"""`openapi.json` is true of the running relay."""

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from relay.server.app import openapi_document, routes
from tests.server.route_table import ADMIN, ROUTES, Route
from tests.server.world import World
from tests.support.contract import OPERATIONS
from tests.support.project import PROJECT
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess

COMMITTED = PROJECT / "openapi.json"
DOCUMENT = openapi_document()
DESCRIBED = {
    f"{method.upper()} {path}": operation
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}
PUBLISHED = [f"{operation['method']} {operation['path']}" for operation in OPERATIONS]
ROWS = {route.name: route for route in ROUTES}
STREAMS = {"text/event-stream"}
FUZZED = [
    name
    for name, operation in DESCRIBED.items()
    if not any(STREAMS & set(answer.get("content", ())) for answer in operation["responses"].values())
]
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


def resolved(node):
    while "$ref" in node:
        section, name = node["$ref"].split("/")[-2:]
        node = DOCUMENT["components"][section][name]
    return node


def test_it_has_the_23_published_operations_and_every_other_api_route():
    assert len(PUBLISHED) == 23
    assert {name for name in DESCRIBED if " /v1/rooms" in name} == set(PUBLISHED)
    served = {f"{method} {route.path}" for route in routes() for method in route.methods}
    assert {name for name in served if " /relay/v1" in name} <= set(DESCRIBED)


def test_every_published_operation_asks_for_a_bearer_token():
    schemes = DOCUMENT["components"]["securitySchemes"]
    for name in PUBLISHED:
        ((scheme,),) = DESCRIBED[name].get("security", DOCUMENT.get("security"))
        assert (schemes[scheme]["type"], schemes[scheme]["scheme"]) == ("http", "bearer"), name


def test_every_published_operation_describes_its_errors_in_the_one_shape():
    for name in PUBLISHED:
        answers = DESCRIBED[name]["responses"]
        assert {"200", "400", "401", "403", "429", "503"} <= set(answers), name
        for status in set(answers) - {"200"}:
            body = resolved(resolved(answers[status])["content"]["application/json"]["schema"])
            assert body["required"] == ["error"], (name, status)
            assert set(resolved(body["properties"]["error"])["required"]) == {"code", "message"}


def test_no_two_shapes_share_a_name():
    """They would both be described under their modules' paths."""
    assert "relay__" not in COMMITTED.read_text()


def test_it_promises_no_422():
    assert [name for name, operation in DESCRIBED.items() if "422" in operation["responses"]] == []
    assert "HTTPValidationError" not in DOCUMENT["components"]["schemas"]


@pytest.fixture(scope="module")
def own_relay(postgres):
    """Generated requests carry the operator's token, so they stay away from the shared relay."""
    with scratch_folder() as folder, RelayProcess(folder, postgres.create_database()) as relay:
        yield relay


@pytest.fixture(scope="module")
def description():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.fixture(scope="module")
def connection():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def with_real_values(generated, real):
    """Generated fields, but for the ids, tokens and times that must be real to pass the first checks."""
    if not isinstance(generated, dict):
        return generated
    needed = ("_id", "_token", "expires_at")
    return generated | {
        key: value for key, value in real.items() if key in generated and key.endswith(needed)
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", FUZZED)
def test_generated_requests_get_only_the_answers_described(name, own_relay, description, connection):
    # A route with no row yet is still fuzzed, as the operator and with the ids that the world has.
    route = ROWS.get(name) or Route(name, ADMIN)
    operation = description[route.template][route.method]
    world = World(own_relay.api)
    caller = route.allowed_caller(world)
    sources = {each.name: route.sources.get(each.name, each.name) for each in operation.path_parameters}
    path = {
        parameter: getattr(world, source) for parameter, source in sources.items() if source in dir(world)
    }
    real = route.options(world, caller)

    def send(case, token=caller.token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = case.call(own_relay.url, session=connection, headers=headers)
        case.validate_response(response, checks=CHECKS)
        return response.status_code

    if name in ROWS:
        parts = {"body": real["json"], "media_type": "application/json"} if route.body else {}
        valid = operation.Case(path_parameters=path, query=real.get("params"), **parts)
        assert send(valid, None) == route.access.status("no_token")
        assert send(valid) == 200

    modes = [schemathesis.GenerationMode.POSITIVE]
    if operation.body or operation.query:
        modes.append(schemathesis.GenerationMode.NEGATIVE)

    @settings(
        max_examples=16 if operation.body or operation.query else 3,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(mode, path_parameters=path or None) for mode in modes]))
    def fuzz(case):
        case.body = with_real_values(case.body, real.get("json", {}))
        case.query = with_real_values(case.query, real.get("params", {}))
        send(case)

    fuzz()
