"""The reference's own commands, run as a reader would: in a shell, with curl."""

import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible
from tests.server.route_table import ADMIN_OR_SELF, ROUTES
from tests.server.world import World
from tests.support.builders import new_secret
from tests.support.notices import shared_receiver
from tests.support.tenants import Tenant

pytestmark = pytest.mark.slow

# So that no one test runs for long.
PARTS = 8


def run(script, **variables):
    """Give each JSON value that it printed."""
    environment = {"PATH": os.environ["PATH"]} | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(["sh", "-eu"], input=script, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), script
    answers, rest = [], done.stdout
    while rest := rest.strip():
        answer, end = json.JSONDecoder().raw_decode(rest)
        answers.append(answer)
        rest = rest[end:]
    return answers


def open_every_operation(page, api):
    page.goto(f"{api.url}/reference")
    described = sum(map(len, api.request("GET", "/openapi.json").json()["paths"].values()))
    expect(page.locator("details")).to_have_count(described)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    expect(page.locator("details pre")).to_have_count(described)


@pytest.mark.parametrize("way", ["join", "create"])
def test_a_newcomer_gets_from_nothing_to_a_published_message(page, api, room, way):
    page.goto(f"{api.url}/reference")
    expect(page.locator("#origin")).to_have_text(api.url)
    script = "\n".join(page.locator(f"#step-{step}").inner_text() for step in ("ids", way, "publish"))
    given = {
        "join": {"LINK": room.invite().answer["invite_url"]},
        "create": {"ADMIN_TOKEN": Tenant(api).token},
    }
    *answers, log = run(script, **given[way])
    assert not [each for each in answers if "error" in each]
    assert [(each["author_title"], each["content"]) for each in log["entries"]] == [("newcomer", "Hello.")]
    assert len(room.entries()["entries"]) == (way == "join")


def variables_for(example, route, world):
    """What a reader would have to hand. The route table knows ids and names with which a call succeeds."""
    caller = route.allowed_caller(world)
    fields = route.path_parameters(world)
    for given in route.options(world, caller).values():
        fields = given | given.get("receipts", [{}])[0] | given.get("sessions", [{}])[0] | fields
    if re.search(r"\$(FIRST|MEMBER)_", example):
        for place, member in zip(("first", "second", "member"), world.panel * 2, strict=False):
            fields |= {f"{place}_name": member.title, f"{place}_session_id": member.id}
    if "[$ENTRY_ID]" in example:
        fields["entry_id"] = world.panel_entry_id
    return {
        "RELAY_URL": world.api.url,
        "WEBHOOK_URL": shared_receiver().url,
        "ADMIN_TOKEN": world.operator.token,
        "CREDENTIAL": (world.member if route.access is ADMIN_OR_SELF else world.owner).token,
        "RELAY_KEY": fields.get("link", caller.token),
        "NEW_SECRET": new_secret(),
        "MACHINE_ID": world.owner.id,
    } | {name.upper(): value for name, value in fields.items()}


@pytest.fixture(scope="module")
def examples(browser, relay):
    """Each with its method and path."""
    read = "all => all.map(row => ['.badge', '.mono', 'pre'].map(at => row.querySelector(at).textContent))"
    with browser.new_page() as page:
        open_every_operation(page, relay.api)
        return page.locator("details").evaluate_all(read)


@pytest.mark.parametrize("part", range(PARTS))
def test_every_example_succeeds_as_it_is_written(examples, api, scratch, part):
    routes = {(route.method, route.template): route for route in ROUTES}
    (scratch / "file").write_text("text")
    shared, faults = World(api), []
    for method, path, example in examples[part::PARTS]:
        route = routes[method, path]
        world = World(api) if route.fresh else shared.renew()
        # A stream has no end, so only its head is read.
        options = f"-o {scratch}/answer -w '%{{http_code}}' {'-I -X GET' if path.endswith('/events') else ''}"
        only_status = f'curl() {{ command curl {options} "$@"; }}\n'
        given = variables_for(example, route, world)
        (status,) = run(only_status + example, FILE=scratch / "file", **given)
        if status != 200:
            faults.append((example, (scratch / "answer").read_text()))
    assert not faults, faults


def test_each_field_shows_its_pattern_and_its_bounds(page, api):
    open_every_operation(page, api)
    shown = page.locator("main").inner_text()
    assert "undefined" not in shown
    patterns = re.findall(r'"pattern":\s*("(?:[^"\\]|\\.)*")', api.request("GET", "/openapi.json").text)
    assert patterns and all(f"Matches {json.loads(each)}" in shown for each in set(patterns))
    page.get_by_label("Filter").fill("post /relay/v1/rooms/{room_id}/rounds open")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("details")).to_contain_text("deadline_seconds integer, 1 to 604800")
    assert_accessible(page)
