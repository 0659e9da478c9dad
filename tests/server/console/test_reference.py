"""The reference's own commands, run as a reader would: in a shell, with curl."""

import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible
from tests.support.builders import make_machine, make_room, new_id, new_secret
from tests.support.keys import Key
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant

pytestmark = pytest.mark.slow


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


def test_every_example_has_the_right_bearer_and_a_shape_that_the_relay_takes(page, scratch, database):
    with RelayProcess(scratch, database) as relay:
        open_every_operation(page, relay.api)
        examples = page.locator("details pre").all_inner_texts()
        (scratch / "file").write_text("text")
        known = {
            "RELAY_URL": relay.url,
            "WEBHOOK_URL": relay.url,
            "ADMIN_TOKEN": relay.api.admin.token,
            "CREDENTIAL": make_machine(relay.api).token,
            "RELAY_KEY": Key(make_room(relay.api), "ci").token,
            "LINK": f"{relay.url}/rooms/join#invite={new_secret()}",
            "FILE": scratch / "file",
            "TOKEN_ID": "0" * 12,
        } | dict.fromkeys(("ENTRY_ID", "ROUND_ID", "COUNCIL_ID", "TASK_ID", "NUMBER"), 1)
        faults = []
        for example in examples:
            # The ids name nothing, so most calls are refused, but only after their input has been checked.
            names = re.findall(r"\$([A-Z_]+)", example)
            made_up = {name: new_id() if name.endswith("_ID") else new_secret() for name in names}
            only_status = f"curl() {{ command curl -o {scratch}/answer -w '%{{http_code}}' \"$@\"; }}\n"
            (status,) = run(only_status + example, **made_up | known)
            answer = (scratch / "answer").read_text()
            if status not in (200, 403, 404, 409, 410) or re.search("This needs|No such path", answer):
                faults.append((example, answer))
        assert not faults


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
