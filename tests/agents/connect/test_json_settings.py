"""Our entries go into a user's JSON settings, and come out again without a trace."""

import json

import pytest

from relay.agents import settings_entries
from relay.agents.json_settings import JsonSettings
from relay.client.errors import RelayError
from tests.agents.connect.apply import apply

SERVER = ["mcpServers", "council"]
THEIRS = '{"hooks": [{"type": "command", "command": "make lint"}]}'
FILES = {
    "missing": None,
    "no bytes": "",
    "blank": "\n",
    "only a comment": "// Nothing yet.",
    "empty": "{}",
    "empty, on two lines": "{\n}\n",
    "empty, with a comment": "{\n  // Nothing yet.\n}\n",
    "one line": '{"a":1,"hooks":{"Stop":[' + THEIRS + "]}}",
    "one spaced line": '{ "a": 1, }',
    "empty tables": '{\n  "hooks": {\n    "Stop": []\n  },\n  "mcpServers": { }\n}\n',
    "empty tables on one line": '{"hooks":{},"mcpServers":{}}',
    "comments": '// Mine.\n{\n  /* } */ "url": "http://x/*", // Why. \n  "a": 1 // Last.\n  // "b": 2\n}\n',
    "trailing commas": '{\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t' + THEIRS + ",\n\t\t],\n\t},\n}",
    "Windows": '\ufeff{\r\n    "name": "Zoë \\u00e9",  \r\n    "n": 1.50  \r\n\r\n}\r\n',
    "hugging brackets": '{"a": 1,\n "hooks": {"Stop": [\n  ' + THEIRS + "]}}",
    "a repeated name": '{\n  "hooks": {"Stop": 1},\n  "hooks": {}\n}',
}


def hook(python="/bin/python"):
    return {"type": "command", "command": f"{python} -EP -m relay.agents.hook claude /home"}


def connect(path, python="/bin/python"):
    settings = JsonSettings(path)
    settings_entries.set_hooks(settings, {"Stop": [hook(python)], "SessionEnd": [hook(python)]})
    settings_entries.set_server(settings, SERVER, {"command": python, "args": ["-m", "relay.agents.bridge"]})
    apply([settings.change()])
    return path.read_bytes().decode()


def remove(path):
    settings = JsonSettings(path)
    settings_entries.set_hooks(settings, {})
    settings_entries.remove_server(settings, SERVER)
    return settings.text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


@pytest.mark.parametrize("original", FILES.values(), ids=FILES)
def test_connecting_repeats_safely_follows_a_moved_interpreter_and_is_undone_exactly(path, original):
    if original is not None:
        path.write_bytes(original.encode())
    theirs = JsonSettings(path).get(["hooks", "Stop"], list)

    first = connect(path)

    assert JsonSettings(path).get(["hooks", "Stop"]) == [*theirs, {"hooks": [hook()]}]
    assert JsonSettings(path).get([*SERVER, "command"]) == "/bin/python"
    assert connect(path) == first
    assert connect(path, "/new/python") == first.replace("/bin/python", "/new/python")
    assert remove(path) == original


def test_an_entry_is_written_in_the_style_of_its_file_and_after_the_last_comment(path):
    path.write_bytes(b'\xef\xbb\xbf{\r\n\t"a": 1 // Why.\r\n}')
    settings = JsonSettings(path)

    settings.append(["b"], "é")

    assert settings.text == '\ufeff{\r\n\t"a": 1, // Why.\r\n\t"b": [\r\n\t\t"é"\r\n\t]\r\n}'


def test_what_the_user_added_among_our_entries_stays(path):
    value = json.loads(connect(path))
    value["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    value["theme"] = "dark"
    path.write_text(json.dumps(value, indent=2).replace('"SessionEnd": [', '"SessionEnd": [ // Mine.'))

    path.write_text(remove(path))

    hooks = {"Stop": [{"hooks": [{"command": "mine"}]}], "SessionEnd": []}
    assert JsonSettings(path).get([]) == {"hooks": hooks, "theme": "dark"}
    assert "// Mine." in path.read_text()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"a": 1\n"secret": 2}', "line 3: Expecting ',' or '}'"),
        ('{\n"a": "secret\n}', "line 2: Invalid control character"),
        ("{\n'secret': 1}", "line 2: Expecting a name in double quotes"),
        ('{"a": [1,\n,]}', "line 2: Expecting value"),
        ('{"a": 1,\n/* secret', "line 2: Expecting a name"),
        ("{}\n{}", "line 2: Expecting the end"),
        ("[]", "line 1: Expecting an object"),
        ('{\n"hooks": []}', "line 2: Expecting an object"),
        ('{"hooks": {\n\n"Stop": "secret"}}', "line 3: Expecting a list"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
        ('{"mcpServers": {"council": {"url": "secret"}}}', "already has an MCP server called council"),
    ],
)
def test_a_file_that_cannot_be_edited_is_refused_with_the_cause_and_left_alone(path, text, said):
    path.write_text(text)

    with pytest.raises(RelayError, match=said) as refusal:
        connect(path)

    assert str(path) in str(refusal.value)
    assert "secret" not in str(refusal.value)
    assert path.read_text() == text
