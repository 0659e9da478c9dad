"""The source of relay/client/shapes.py, from the OpenAPI document.

A new field needs no edit here, nor does a new schema that a field holds. A new kind of answer needs a row
in `SHAPES`. Generators at large cannot give these names and bases, or one class for several schemas.
"""

import re
import subprocess
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from relay.client import shape_methods

Schema = Mapping[str, Any]


class Row(NamedTuple):
    schemas: str
    """The schemas that the class stands for. A field is optional unless they all require it."""
    summary: str
    base: str = "Shape"


SHAPES = {
    "Delivery": Row("ReplyState", "How far a question has come with one recipient."),
    "Recipient": Row("Recipient", "A delivery, with who it is for.", "Delivery"),
    "Sent": Row("Sent", "An entry of yours, with whom it pinged."),
    "Entry": Row("Entry", "An entry, as the protocol gives it."),
    "Attachment": Row("Attachment", "A file of an entry. Do not use its `name` as a path."),
    "Message": Row(
        "NamedEntry", "An entry with its author's names. The relay's own have no machine.", "Entry"
    ),
    "Hit": Row("Hit", "A message that a search found.", "Message"),
    "Question": Row("Entry", "`answers`, `declines` and `recipients` are filled in by waiting.", "Entry"),
    "Unread": Row("Unread", "A page of unread messages."),
    "UnreadCount": Row("UnreadCount", "What waits for one of this machine's names."),
    "Session": Row("Participant", "A participant of a room."),
    "Member": Row("Membership", "A machine in a room."),
    "Rules": Row("ModeratedRoom", "A room's policy, pause and moderators."),
    "Debt": Row("Debt", "An answer that is owed."),
    "Thread": Row("ActiveThread", "A thread, with the answers that are owed in it."),
    "Invitation": Row("InviteCreated", "An invitation, with its link."),
    "Key": Row("ListedKey", "A key or a device, without its secret."),
    "NewKey": Row("NewKey", "A key that was just made, with its text.", "Key"),
    "DeviceLink": Row("NewDeviceLink", "A link that works once, and makes a device the same participant."),
    "Seat": Row("Seat", "A member's place in a round.", "Delivery"),
    "Round": Row("Round RoundSummary", "One question to several members."),
    "Decision": Row("Decision", "What was decided after a round."),
    "Move": Row("CouncilMove", "A move that a council's member asked for."),
    "Moved": Row("Entry", "An answer that asks for a move.", "Entry"),
    "Step": Row("CouncilStep", "A round, or a child council."),
    "Gate": Row("Gate", "A move that awaits a ruling."),
    "Council": Row("CouncilView CouncilSummary", "A question that is taken through an agenda's steps."),
    "Pin": Row("Pin", "An entry that every agent in the room is shown."),
    "Contributor": Row("Contributor", "Somebody who has written or worked on a subject."),
    "Task": Row("Task", "Work that is followed until it is done."),
    "Need": Row("Need", "Something that waits for the participant called `name`."),
    "Happened": Row("Decided Ended BusyThread", "A line of a catch-up."),
    "CatchUp": Row("CatchUp", "What has happened since a time."),
    "Overlap": Row("Overlap", "Two who have changed the same files."),
    "OverlapNews": Row("OverlapNews", "Who else has changed the files that you reported."),
    "Subscription": Row("Subscription NewSubscription", "A place to which notices are sent."),
}
# The sets of choices that have a name, each with a field that has it.
CHOICES = {
    "Kind": ("Entry", "kind"),
    "DeliveryState": ("ReplyState", "state"),
    "Attention": ("Participant", "attention"),
    "MoveKind": ("CouncilMove", "kind"),
    "Outcome": ("Ended", "outcome"),
    "Mode": ("ModeratedRoom", "mode"),
}
# What the client joins to an answer itself.
_MESSAGES = {"type": "array", "items": {"$ref": "NamedEntry"}}
JOINED: dict[str, dict[str, Schema]] = {
    "Question": {
        "answers": _MESSAGES,
        "declines": _MESSAGES,
        "recipients": {"type": "array", "items": {"$ref": "Recipient"}},
    },
    "Round": {"answers": _MESSAGES},
    "Moved": {"void": {"type": "string", "description": "Why it will count only as an ordinary answer."}},
    "Council": {
        "brief": {"type": "string"},
        "findings": {"type": "array", "items": {"$ref": "Finding"}, "description": "Of a review that ended."},
        "unparsed": {"type": "array", "items": {"$ref": "Unparsed"}},
        "gaps": {"type": "array", "items": {"type": "string"}, "description": "Why those may not be all."},
    },
}
# Any other field that is absent is False, empty or None, as its type suggests.
DEFAULTS = {"Unread.more_owed": "0", "Happened.new_entries": "0", "Session.attention": "None"}

_SECRET = re.compile(r"(secret|token|credential|invite_url|^key|^link|^code)$")
_PLAIN = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_HEAD = '''"""The relay's answers, typed. Times are Unix milliseconds, and `json` is the answer as it came.

Do not edit: `uv run python -m tools.generate` writes this from openapi.json.
"""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, Literal

from relay.client import shape_methods
from relay.client.shape_methods import Shape as Shape
'''


def source(document: Schema) -> str:
    module = _Module(document["components"]["schemas"])
    for name in SHAPES:
        module.named(name)
    choices = (f"{name} = {literal}" for literal, name in module.choices.items())
    text = "\n".join([_HEAD, *choices, *module.classes])
    for command in (["check", "--fix-only", "--select", "F401"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", "--stdin-filename", __file__]
        text = subprocess.run(ruff, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return text


class _Module:
    def __init__(self, schemas: Mapping[str, Schema]) -> None:
        self._schemas = schemas
        self._fields: dict[str, dict[str, str]] = {"Shape": {}}
        self._sources: dict[str, Sequence[Schema]] = {}
        self.classes: list[str] = []
        self.choices = {
            _literal(self._variants(schemas[schema]["properties"][field])): name
            for name, (schema, field) in CHOICES.items()
        }

    def named(self, name: str) -> str:
        row = SHAPES[name]
        if row.base in SHAPES:
            self.named(row.base)
        return self._class(name, [self._schemas[each] for each in row.schemas.split()], row.summary, row.base)

    def _class(self, name: str, schemas: Sequence[Schema], summary: str, base: str = "Shape") -> str:
        """Write the class, after those that it holds, unless that is done."""
        if self._sources.setdefault(name, schemas) != schemas:
            raise SystemExit(f"Two shapes would be called {name}. Give one a row in {__name__}.SHAPES.")
        if name in self._fields:
            return name
        fields = self._fields[name] = dict(self._fields[base])
        described: dict[str, list[Schema]] = {}
        for properties in (*(each["properties"] for each in schemas), JOINED.get(name, {})):
            for field, schema in properties.items():
                described.setdefault(field, []).append(schema)
        # `Shape.read` has the name, so `RecipientMethods.has_read` gives the field.
        described.pop("read", None)
        body = [_docstring(summary), ""]
        for field, found in described.items():
            required = all(field in each.get("required", ()) for each in schemas)
            line = self._field(name, field, found, required)
            if fields.get(field) != line:
                fields[field] = line
                notes = {each.get("description", "") for each in found}
                body += [line, *(_docstring(note) for note in notes if note and len(notes) == 1)]
        bases = f"{base}, shape_methods.{name}Methods" if hasattr(shape_methods, f"{name}Methods") else base
        self.classes.append(f"class {name}({bases}):\n" + textwrap.indent("\n".join(body), "    "))
        return name

    def _field(self, shape: str, name: str, found: Sequence[Schema], required: bool) -> str:
        hint = self._hint({"anyOf": found}, name)
        default = DEFAULTS.get(f"{shape}.{name}")
        if default is None and not required:
            default = "False" if hint == "bool" else "()" if re.fullmatch(r"Sequence\[.*]", hint) else "None"
        if default == "None" and not hint.endswith("| None"):
            hint += " | None"
        if _SECRET.search(name):
            default = f"field(default={default}, repr=False)" if default else "field(repr=False)"
        return f"{name}: {hint} = {default}" if default else f"{name}: {hint}"

    def _hint(self, schema: Schema, field: str) -> str:
        variants = self._variants(schema)
        choices = [each for each in variants if "enum" in each or "const" in each]
        objects = [each for each in variants if "properties" in each]
        others = [each for each in variants if each not in choices and each not in objects]
        hints = [self._object(objects, field)] if objects else []
        if choices:
            hints.append(self.choices.get(_literal(choices), _literal(choices)))
        for each in others:
            if each.get("type") == "array":
                hints.append(f"Sequence[{self._hint(each['items'], field)}]")
            else:
                hints.append((_PLAIN | {"object": "Mapping[str, Any]"}).get(each.get("type", ""), "Any"))
        return " | ".join(sorted(dict.fromkeys(hints), key=lambda hint: hint == "None"))

    def _object(self, schemas: Sequence[Schema], field: str) -> str:
        """Alternatives share one class, named for their field, so a newer relay's new kind can be read."""
        if len(schemas) > 1:
            return self._class(field.title().replace("_", ""), schemas, f"Any kind of `{field}`.")
        title = next(name for name, each in self._schemas.items() if each == schemas[0])
        if name := next((name for name, row in SHAPES.items() if title in row.schemas.split()), None):
            return self.named(name)
        return self._class(title, schemas, schemas[0].get("description", f"The API's `{title}`."))

    def _variants(self, schema: Schema) -> list[Schema]:
        if "$ref" in schema:
            return self._variants(self._schemas[schema["$ref"].rpartition("/")[2]])
        if not (alternatives := schema.get("anyOf") or schema.get("oneOf")):
            return [schema]
        found = [variant for each in alternatives for variant in self._variants(each)]
        return [each for at, each in enumerate(found) if each not in found[:at]]


def _literal(schemas: Sequence[Schema]) -> str:
    values = (value for each in schemas for value in each.get("enum") or [each["const"]])
    return f"Literal{list(dict.fromkeys(values))}"


def _docstring(text: str) -> str:
    return textwrap.fill('"""' + text.replace("\\", "\\\\").replace('"', "'") + '"""', 106)
