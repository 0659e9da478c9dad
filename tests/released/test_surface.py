"""Everything that the release just before let a caller name still exists, and nothing new must be given."""

import json
from pathlib import Path

import pytest

from tests.released.comparing import differences
from tests.released.release import PROJECT, Tree
from tests.server.mcp.agent import mcp_agent
from tests.support.builders import make_room
from tests.support.keys import Key
from tests.support.workers import bearer

# What 1d46916 sent, measured as below.
FIRST_GREETING_CHARACTERS = 15_339


def offered(schema, document, path, within=()):
    """Each field, type and choice that a JSON schema has, and each field that it requires."""
    if reference := schema.get("$ref"):
        target = document
        for key in reference.split("/")[1:]:
            target = target[key]
        if reference not in within:
            yield from offered(target, document, path, (*within, reference))
    for kind in [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", ()):
        yield f"{path}: {kind}"
    yield from (f"{path} = {choice}" for choice in schema.get("enum", ()))
    yield from (f"{path}/{name} is required" for name in schema.get("required", ()))
    for name, each in schema.get("properties", {}).items():
        yield f"{path}/{name}"
        yield from offered(each, document, f"{path}/{name}", within)
    if "items" in schema:
        yield from offered(schema["items"], document, f"{path}[]", within)
    for each in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from offered(each, document, path, within)


def check_input(old, new):
    """A caller may leave out more than before, but never less."""
    required = {each for each in old | new if each.endswith(" is required")}
    assert old - new - required == set()
    known = {each.split(": ")[0] for each in old}
    assert {each for each in required - old if each.rsplit("/", 1)[0] in known} == set()


def routes(folder):
    document = json.loads((folder / "openapi.json").read_bytes())
    taken, given = set(), set()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method} {path}"
            taken |= {route}
            for each in operation.get("parameters", ()):
                name = f"{route}/{each['in']} {each['name']}"
                taken |= {name, *offered(each["schema"], document, name)}
                taken |= {f"{name} is required"} if each.get("required") else set()
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                taken |= set(offered(body["schema"], document, f"{route} {kind}"))
            for status, answer in operation["responses"].items():
                for kind, body in answer.get("content", {}).items():
                    given |= set(offered(body.get("schema", {}), document, f"{route} {status} {kind}"))
    return taken, given


def test_every_route_takes_and_gives_every_field_that_it_did(release):
    (took, gave), (takes, gives) = routes(release.folder), routes(PROJECT)
    assert "post /v1/rooms/{room_id}/entries application/json/publication/content: string" in took
    assert "get /relay/v1/rooms/{room_id} 200 application/json/paused: boolean" in gave
    # The changelog gives the upgrade step for these.
    took, gave = ({each for each in fields if "/hand-overs" not in each} for fields in (took, gave))
    check_input(took, takes)
    assert gave - gives == set()


def test_every_command_has_every_flag_and_argument_that_it_had(release):
    script = Path(__file__).with_name("list_commands.py")
    old, new = (json.loads(tree.python(script)) for tree in (release, Tree(PROJECT)))
    assert "--sealed" in old["relay round"] and "--json" in old["relay admin room list"]
    assert "complain" in old["relay post"]["--kind"]["choices"]
    assert "--here" in new["relay join"].keys() - old["relay join"].keys()

    def pop_required(commands):
        return {(path, name) for path in old for name, each in commands[path].items() if each.pop("required")}

    assert pop_required(new) - pop_required(old) == set()
    assert differences(old, new) == []


def test_every_python_name_takes_every_argument_that_it_did(release):
    script = Path(__file__).with_name("list_names.py")
    old, new = (json.loads(tree.python(script)) for tree in (release, Tree(PROJECT)))
    assert old["rounds"]["decide"]["round_id"] == {"place": 1, "required": True}
    assert "is a Refused" in old["Conflict"] and "author_title" in old["Message"]
    assert "more_owed" in new["Unread"].keys() - old["Unread"].keys()

    def pop_required(kinds):
        calls = ((kind, name, kinds.get(kind, {}).get(name, {})) for kind in old for name in old[kind])
        return {(kind, name, key) for kind, name, call in calls for key in call if call[key].pop("required")}

    assert pop_required(new) - pop_required(old) == set()
    assert differences(old, new) == []


def greeting(relay, caller=None):
    """What an MCP session is sent before any call: the instructions and the tools."""
    caller = caller or make_room(relay.api).standing("bot").machine
    with mcp_agent(f"{relay.url}/mcp", bearer(caller.token)) as agent:
        return agent.client.instructions, agent.portal.call(agent.client.list_tools).tools


@pytest.mark.slow
@pytest.mark.unmigrated
def test_every_mcp_tool_takes_every_argument_that_it_did(release, relay, scratch, database):
    def taken(relay):
        return {
            each
            for tool in greeting(relay)[1]
            for each in offered(tool.input_schema, tool.input_schema, tool.name)
        }

    with release.server(scratch, database) as old:
        took = taken(old)
    assert "post/content: string" in took
    check_input(took, taken(relay))


@pytest.mark.slow
@pytest.mark.parametrize(("moderator", "most"), [(True, FIRST_GREETING_CHARACTERS / 2), (False, 7204)])
def test_the_mcp_tools_cost_an_agent_at_most_half_of_what_the_first_releases_did(relay, moderator, most):
    instructions, tools = greeting(relay, Key(make_room(relay.api), "bot", moderator=moderator))
    sent = [instructions, *([each.name, each.description, each.input_schema] for each in tools)]
    assert len(json.dumps(sent, separators=(",", ":"))) <= most
