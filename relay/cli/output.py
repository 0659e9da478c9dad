"""What commands print. Users' text passes through `plain`, so it cannot drive or disguise a terminal."""

import json
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]

# Each heading, with the key of its value or a function of the item. The first two name an item.
Columns = Mapping[str, str | Callable[[Any], object]]

_UNSEEN = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Persian spelling and emoji need these, and they move nothing.
_JOINERS = "\u200c\u200d"
_GAP = "  "


def plain(text: object) -> str:
    """One line of text, in which control characters, bidi controls among them, are spelled out."""
    return "".join(map(_visible, str(text)))


def _visible(character: str) -> str:
    if character in "\t\r\n":
        return " "
    if unicodedata.category(character) in _UNSEEN and character not in _JOINERS:
        return character.encode("unicode_escape").decode()
    return character


def say(*lines: str) -> None:
    for line in lines:
        print(plain(line))


def say_indented(text: str) -> None:
    """Users' text of many lines, none of which starts at the margin."""
    for line in text.rstrip().split("\n"):
        print(f"    {plain(line.expandtabs(4))}".rstrip())


def say_document(lines: Iterable[bytes]) -> None:
    """Markdown from the relay, with its tabs kept."""
    for line in lines:
        print("\t".join(map(plain, line.decode().rstrip("\r\n").split("\t"))))


def warn(*lines: str) -> None:
    """Print beside the result, where a script that reads stdout does not meet it."""
    for line in lines:
        print(plain(line), file=sys.stderr)


def print_json(value: object, *, indent: int | None = 2) -> None:
    # ASCII escapes lose nothing, and leave no control character for a terminal to obey.
    print(json.dumps(value, indent=indent))


def report(answer: object, as_json: bool, *lines: str) -> None:
    """The outcome of a change: the answer for a script, or sentences for a person."""
    if as_json:
        print_json(answer)
    else:
        say(*lines)


def print_item(item: Any, columns: Columns, as_json: bool) -> None:
    width = max(map(len, columns))
    fields = zip(columns, _cells(item, columns), strict=True)
    report(item, as_json, *(f"{heading:{width}}{_GAP}{cell or '-'}" for heading, cell in fields))


def print_list(items: Sequence[Any], columns: Columns, as_json: bool, *, empty: str) -> None:
    """A table with one line an item. On a terminal too narrow for that, a few lines an item."""
    if as_json or not items:
        report(items, as_json, empty)
        return
    from rich.cells import cell_len

    rows = [_cells(item, columns) for item in items]
    width = sum(max(map(cell_len, column)) + len(_GAP) for column in zip(columns, *rows, strict=True))
    room = shutil.get_terminal_size().columns
    if sys.stdout.isatty() and width - len(_GAP) > room:
        for row in rows:
            _print_stacked(list(columns), row, room)
    else:
        _print_table(list(columns), rows, width)


def _cells(item: Any, columns: Columns) -> list[str]:
    values = (item.get(source) if isinstance(source, str) else source(item) for source in columns.values())
    return ["" if value is None else plain(value) for value in values]


def _print_table(headings: list[str], rows: list[list[str]], width: int) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        # Rich reads markup in a string, but not in a Text.
        table.add_row(*(Text(cell or "-") for cell in row))
    console = Console(width=width, height=len(rows))
    with console.capture() as drawn:
        console.print(table)
    for line in drawn.get().splitlines():
        print(line.rstrip())


def _print_stacked(headings: list[str], row: list[str], room: int) -> None:
    """Lines break between fields, or between the words of a long one, and so never within an id."""
    from rich.cells import cell_len

    indent = _GAP * 2
    lines = [row[0] + _GAP + row[1], indent]
    for heading, cell in zip(headings[2:], row[2:], strict=True):
        if not cell:
            continue
        field = f"{heading}: {cell}"
        for piece in [field] if cell_len(indent + field) <= room else field.split(" "):
            if lines[-1] != indent and cell_len(lines[-1] + piece) > room:
                lines.append(indent)
            lines[-1] += piece + " "
        lines[-1] += " "
    print("\n".join(line.rstrip() for line in lines))


def moment(milliseconds: int | None) -> str | None:
    if not milliseconds:
        return None
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime("%Y-%m-%d %H:%M:%SZ")


def size(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
