"""Editing a JSON settings file in its own style, so that undoing an edit gives back the same bytes."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from relay.agents.adapters import Change
from relay.agents.json_syntax import Node, parse
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

Keys = Sequence[str | int]

# Left in what was empty before we filled it. That stays when it is emptied again, and what we made goes.
_WAS_EMPTY = " "
_BLANK = " \t\r\n"


class JsonSettings:
    """Edits are made to `text`, and never to the file. Keys lead from the top: `["hooks", "Stop", 0]`."""

    def __init__(self, path: Path) -> None:
        self.path, self.text = path, text_of(path)
        text = self.text or ""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._step = indented[1] if indented else "  "
        self._trail([])

    def change(self) -> Change:
        return Change(self.path, self.text)

    def get(self, keys: Keys, kind: type | None = None) -> Any:
        """None if it is not there. With `kind`, `dict` or `list`, an empty one; and any other is refused."""
        trail = self._trail(keys)
        if len(trail) <= len(keys):
            return kind and kind()
        if kind:
            self._require(trail[-1], kind)
        return trail[-1].value

    def trailing_comma(self) -> int | None:
        """The line of one."""
        at = next((each.trailing_comma() for each in self._trail([])), None)
        return at and (self.text or "").count("\n", 0, at) + 1

    def set(self, keys: Keys, value: object) -> None:
        """What leads to it is made as needed. An index just past the end of a list adds to that."""
        if is_new := not self._trail([]):
            self.text = f"{'' if self.text is None else self.text + self._blank_mark()}{{}}{self._newline}"
        trail = self._trail(keys)
        node, missing = trail[-1], keys[len(trail) - 1 :]
        if missing:
            for key in reversed(missing[1:]):
                value = {key: value} if isinstance(key, str) else [value]
            self._add(node, missing[0], value, mark=not is_new)
        elif node.value != value:
            indent = self._indent(node.head) if self._has_lines(trail[-2]) else None
            self._splice(node.start, node.end, self._written(value, indent))

    def append(self, keys: Keys, value: object) -> None:
        self.set([*keys, len(self.get(keys, list))], value)

    def remove(self, keys: Keys) -> None:
        """With it go the objects and lists that were made for it, and a file that holds nothing else."""
        trail, text = self._trail(keys), self.text or ""
        if len(trail) <= len(keys):
            return
        parent, node = trail[-2:]
        if len(parent.children) > 1:
            self._cut(parent, node)
            return
        before = text[parent.start + 1 : node.head]
        after = text[node.end : parent.end - 1]
        if node.comma is not None:
            after = text[node.end : node.comma] + text[node.comma + 1 : parent.end - 1]
        marked = re.search(rf"{_WAS_EMPTY}\r?\n[ \t]*\Z", before)
        if marked and not after.strip(_BLANK) and "//" not in before[: marked.start()].rpartition("\n")[2]:
            self._splice(parent.start + 1, parent.end - 1, before[: marked.start()])
        elif (before + after).strip(_BLANK):
            self._cut(parent, node)
        elif len(keys) > 1:
            self.remove(keys[:-1])
        else:
            self._remove_root(parent)

    def _remove_root(self, root: Node) -> None:
        text = self.text or ""
        before, after = text[: root.start], text[root.end :]
        if not (before or after.strip(_BLANK)):
            self.text = None
        elif before.endswith(self._blank_mark()) and not after.strip(_BLANK):
            self.text = before.removesuffix(self._blank_mark())
        else:
            self._splice(root.start, root.end, "{}")

    def _blank_mark(self) -> str:
        return _WAS_EMPTY + self._newline

    def _trail(self, keys: Keys) -> list[Node]:
        """The top, and then the node of each key for as far as they exist."""
        try:
            node = parse(self.text or "")
        except json.JSONDecodeError as error:
            raise self._refusal(error.pos, error.msg.removesuffix(" at")) from None
        except (RecursionError, ValueError):
            raise self._refusal(0, "It is nested too deeply, or has too long a number") from None
        if node is None:
            return []
        self._require(node, dict)
        trail = [node]
        for key in keys:
            self._require(trail[-1], dict if isinstance(key, str) else list)
            # Of two with one name, agents take the last.
            if not (found := [each for each in trail[-1].children if each.key == key]):
                break
            trail.append(found[-1])
        return trail

    def _require(self, node: Node, kind: type) -> None:
        if node.kind is not kind:
            raise self._refusal(
                node.start, f"Expecting {'an object, {…}' if kind is dict else 'a list, […]'}"
            )

    def _refusal(self, at: int, cause: str) -> RelayError:
        line = (self.text or "").count("\n", 0, at) + 1
        return RelayError(f"{self.path}, line {line}: {cause}. Mend that, and repeat this.")

    def _add(self, parent: Node, key: str | int, value: object, *, mark: bool) -> None:
        text, closer = self.text or "", parent.end - 1
        label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
        outer = self._indent(parent.start)
        if not parent.children:
            entry = outer + self._step + label + self._written(value, outer + self._step)
            self._splice(closer, closer, self._newline.join([_WAS_EMPTY * mark, entry, outer]))
            return
        last = parent.children[-1]
        if self._has_lines(parent):
            is_first_on_line = not text[: last.head].rpartition("\n")[2].strip(_BLANK)
            indent = self._indent(last.head) if is_first_on_line else outer + self._step
            entry = self._newline + indent + label + self._written(value, indent)
        else:
            entry = f" {label}{self._written(value, None)}"
        # After any comment, which belongs to what it follows.
        end = len(text[:closer].rstrip(_BLANK))
        if line_end := re.compile(r"[ \t]*(?=\r?\n)").match(text, end):
            end = line_end.end()
        self._splice(end, end, entry if last.comma is None else f"{entry},")
        if last.comma is None:
            self._splice(last.end, last.end, ",")

    def _cut(self, parent: Node, node: Node) -> None:
        text = self.text or ""
        if node.comma is not None:
            self._splice(node.comma, node.comma + 1, "")
        # Its line goes too, unless what follows on that could end up in a comment above.
        rest = (self.text or "")[node.end :]
        lead = r"(\r?\n[ \t]*| )\Z" if re.match(r"[ \t]*\r?\n", rest) else r" \Z"
        found = re.search(lead, text[parent.start : node.head])
        self._splice(node.head - len(found[0] if found else ""), node.end, "")
        if node.comma is None and len(parent.children) > 1 and (comma := parent.children[-2].comma):
            self._splice(comma, comma + 1, "")

    def _has_lines(self, node: Node) -> bool:
        """Whether its closing bracket is on a line below its last entry."""
        return "\n" in (self.text or "")[node.children[-1].end : node.end]

    def _indent(self, at: int) -> str:
        line = (self.text or "")[:at].rpartition("\n")[2]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: object, indent: str | None) -> str:
        """On one line, if there is no indent."""
        written = json.dumps(value, ensure_ascii=False, indent=None if indent is None else self._step)
        return written.replace("\n", self._newline + (indent or ""))

    def _splice(self, start: int, end: int, new: str) -> None:
        text = self.text or ""
        self.text = text[:start] + new + text[end:]
