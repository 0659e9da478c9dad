"""The `.env` file in the current folder, for the server and the command line alike."""

import io
import re
from pathlib import Path

from relay.shared.errors import CommandError

ENV_FILE = Path(".env")
ENV_ENCODING = "utf-8-sig"

_LINE_END = re.compile(r"\r\n?|\n")
# UTF-16 of plain letters is valid UTF-8, with a NUL beside each. The surrogates stand for invalid bytes.
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")
_OUR_NAME = re.compile(r"""[\s\ufeff"']*(?:\w+\s+|\$env:)?((?:RELAY|ROOMS)_[A-Z_]+)""")


def dotenv_settings() -> dict[str, str | None]:
    """Refuse a file with a line that dotenv would skip: that could mean the wrong relay, or an empty one."""
    if not ENV_FILE.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        text = ENV_FILE.read_text(ENV_ENCODING, errors="surrogateescape")
    except OSError as error:
        raise CommandError(f"Cannot read {ENV_FILE.absolute()}: {error.strerror}.") from None
    if found := _NOT_UTF8.search(text):
        raise CommandError(
            f"Line {_line_ends(text[: found.start()]) + 1} of {ENV_FILE.absolute()} is not UTF-8 text. "
            "Save it as UTF-8, and type that line again. PowerShell's > and >> may write UTF-16."
        )
    _refuse_skipped_settings(text)
    return dotenv_values(stream=io.StringIO(text))


def _refuse_skipped_settings(text: str) -> None:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        source, first_line = binding.original
        name = _OUR_NAME.match(source)
        if name and (binding.error or binding.key != name[1]):
            line = first_line + _line_ends(source[: name.start(1)])
            raise CommandError(
                f"Cannot read {name[1]} on line {line} of {ENV_FILE.absolute()}. "
                "Type it again as NAME=value, and close any quote."
            )


def _line_ends(text: str) -> int:
    return len(_LINE_END.findall(text))
