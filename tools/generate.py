"""Write the generated files again, or with --check say which are stale."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from relay.server.app import openapi_document
from tools import client_shapes, console_types, schema_sql

PROJECT = Path(__file__).parents[1]


def generated() -> Iterator[tuple[str, str]]:
    """Each file with its text, one at a time: the commands import the shapes that were just written."""
    document = openapi_document()
    yield "openapi.json", json.dumps(document, indent=2) + "\n"
    yield "relay/client/shapes.py", client_shapes.source(document)
    yield "types/openapi.d.ts", console_types.source(document)
    yield "migrations/schema.sql", schema_sql.source()
    from tools import command_reference

    yield "docs/reference/commands.md", command_reference.page()


def refresh(folder: Path, *, write: bool) -> list[str]:
    """The files in `folder` that were stale."""
    stale = []
    for name, text in generated():
        path = folder / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            stale.append(name)
            if write:
                path.write_text(text, encoding="utf-8", newline="\n")
    return stale


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tools.generate", description="Write the generated files."
    )
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if any is stale")
    check = parser.parse_args(arguments).check
    stale = ", ".join(refresh(PROJECT, write=not check))
    if check and stale:
        raise SystemExit(f"Stale: {stale}. Run `uv run {parser.prog}`.")
    print(f"Wrote {stale}." if stale else "The generated files are fresh.")


if __name__ == "__main__":
    main()
