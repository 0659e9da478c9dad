"""The generated files are fresh, and follow their sources."""

import copy
import re
from dataclasses import FrozenInstanceError

import pytest
import typer

from relay.cli.main import app
from relay.client import shapes
from relay.server.app import openapi_document
from tests.released.list_commands import described
from tests.support.project import PROJECT
from tools import client_shapes, generate


def test_the_generated_files_are_fresh():
    assert generate.refresh(PROJECT, write=False) == [], "Run `uv run python -m tools.generate`."


def test_a_check_names_a_stale_file_and_leaves_it_for_a_run_to_write(tmp_path, monkeypatch):
    monkeypatch.setattr(generate, "PROJECT", tmp_path)
    monkeypatch.setattr(generate, "generated", lambda: [("same", "text"), ("changed", "new")])
    (tmp_path / "same").write_text("text")
    (tmp_path / "changed").write_text("old")
    with pytest.raises(SystemExit, match=r"Stale: changed\."):
        generate.main(["--check"])
    assert (tmp_path / "changed").read_text() == "old"
    generate.main([])
    assert (tmp_path / "changed").read_text() == "new"


def test_a_new_field_of_the_server_reaches_python_with_no_edit():
    document = copy.deepcopy(openapi_document())
    schemas = document["components"]["schemas"]
    for kind, name in (("Sang", "song"), ("Danced", "dance")):
        fields = {"type": {"const": kind.lower()}, name: {"type": "string"}}
        schemas[kind] = {"properties": fields, "required": list(fields)}
    kinds = {"oneOf": [{"$ref": f"#/components/schemas/{kind}"} for kind in ("Sang", "Danced")]}
    schemas["Debt"]["properties"] |= {
        "late": {"type": "boolean"},
        "acts": {"type": "array", "items": kinds},
        "reply_token": {"type": "string"},
    }
    made = {"__name__": shapes.__name__}
    exec(client_shapes.source(document), made)

    sent = {"session_id": "s", "entry_id": 1, "title": "ann", "machine_name": "laptop", "reply_token": "hush"}
    debt = made["Debt"].read(
        dict.fromkeys(schemas["Debt"]["required"]) | sent | {"acts": [{"type": "sang", "song": "Ode"}]}
    )
    assert (debt.late, debt.acts[0].song, debt.acts[0].dance) == (False, "Ode", None)
    assert debt.reply_token == "hush" and "hush" not in repr(debt)


def test_a_shape_is_a_value_whatever_else_its_json_holds():
    sent = {"session_id": "s", "state": "pending"}
    first, newer = shapes.Delivery.read(sent), shapes.Delivery.read(sent | {"added": 1})
    assert {first} == {newer} and newer.json["added"] == 1
    assert first != shapes.Delivery.read(sent | {"state": "replied"}) and first != sent
    assert repr(first) == "Delivery(session_id='s', state='pending', reply_entry_id=None)"
    with pytest.raises(FrozenInstanceError):
        first.state = "replied"


def test_the_command_reference_has_every_command_and_option():
    page = (PROJECT / "docs/reference/commands.md").read_text(encoding="utf-8")
    commands = dict(described(typer.main.get_command(app), "relay"))
    assert len(commands) > 70
    for path, parameters in commands.items():
        if any(other.startswith(f"{path} ") for other in commands):
            continue
        entry = re.search(rf"^{path}( .*)?\n( .*\n)+", page, re.MULTILINE)
        assert entry, path
        rules = page[: entry.start()].rpartition("\n## ")[2].partition("```")[0].split(".")
        name = path.removeprefix("relay ")
        said = " ".join([entry[0], *(rule for rule in rules if f"`{name}`" not in rule)])
        named = set(re.findall(r"--[\w-]+", said))
        options = {each for each in parameters if each.startswith("--")}
        assert {each for each in options if not each.startswith("--no-")} <= named, path
        assert named & {"--room", "--as", "--json"} <= options, path
