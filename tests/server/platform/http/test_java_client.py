import json
import os
from pathlib import Path

import pytest

from tests.deploy.shipped import output_of, program
from tests.server.platform.http.echo import echoing
from tests.server.platform.http.wire import publication

pytestmark = pytest.mark.slow


def gateway(url, token, bodies):
    # Only a JDK runs a source file, and its compiler is the sign of one.
    java = Path(program("javac")).resolve().with_name("java")
    source = Path(__file__).with_name("Gateway.java")
    environment = os.environ | {"TOKEN": token}
    output = output_of(java, source, url, input="\n".join(bodies), encoding="utf-8", env=environment)
    return [json.loads(line) for line in output.splitlines()]


def test_java_offers_h2c_with_every_kind_of_body_and_each_is_kept():
    with echoing() as echo:
        seen = gateway(f"http://127.0.0.1:{echo.listener.getsockname()[1]}/", "token", "abcd")
    assert [each["body"] for each in seen] == [*"abcd", ""]
    headers = [dict(each["headers"]) for each in seen]
    assert {each["upgrade"] for each in headers} == {"h2c"}
    assert len({("transfer-encoding" in each, "expect" in each) for each in headers}) == 4


def test_java_publishes_and_polls(relay, room, author):
    contents = [f"Zażółć 🙂 {number} {'x' * size}." for number, size in enumerate([1] * 4 + [7000] * 4)]
    bodies = [publication(author, content).decode() for content in contents]
    *published, page = gateway(f"{relay.url}{room.path}/entries", author.machine.token, bodies)
    assert [entry["content"] for entry in published] == contents
    assert page["entries"] == published
