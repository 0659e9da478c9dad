"""OpenCode needs only plugins of ours, which add the MCP server too. No file of the user's changes."""

import json
import shutil
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from relay.agents import repository
from relay.agents.adapters import ON_CALL_VARIABLE, SERVER, Change, Installed, Launch
from relay.agents.event import NEWS_KEEPS_SECONDS
from relay.agents.opencode import version
from relay.agents.opencode.hooks import SESSION_ARGUMENT, SESSION_VARIABLE
from relay.agents.settings_entries import ALLOWED_TOOLS
from relay.agents.settings_text import text_of
from relay.client.errors import RelayError

PROGRAM = "opencode"
CAN_WAKE = True

_PLUGIN = f".opencode/plugins/{SERVER}.js"
_TERMINAL = f".opencode/plugins/{SERVER}-terminal"
_HEADING = "Written by `relay connect opencode`"


def _files(folder: Path) -> list[Path]:
    return [folder / _TERMINAL / ".gitignore", folder / _TERMINAL / "tui.js", folder / _PLUGIN]


def _code(*parts: str) -> str:
    return "".join(
        "\n" + files(__package__).joinpath(f"plugin/{each}.js").read_text("utf-8") for each in parts
    )


def _is_ours(path: Path) -> bool:
    return _HEADING in (text_of(path) or "")


def connected(folder: Path, launch: Launch, wake: bool) -> list[Change]:
    setup = {
        "hook": launch.hook,
        "bridge": launch.bridge,
        "wake": wake,
        "server": SERVER,
        "allowedTools": ALLOWED_TOOLS,
        "onCallVariable": ON_CALL_VARIABLE,
        "sessionVariable": SESSION_VARIABLE,
        "sessionArgument": SESSION_ARGUMENT,
        "newsKeepsSeconds": NEWS_KEEPS_SECONDS,
        "terminals": str(Path(launch.hook[-1], "agents/opencode-terminals")),
    }
    heading = f"{_HEADING}, for this machine alone. The next one overwrites any edit.\n"
    start = f"// {heading}const SETUP = {json.dumps(setup, indent=2)};\n"
    # They suit both versions, so an upgrade of OpenCode needs nothing of us.
    texts = [f"# {heading}*\n", start + _code("terminal"), start + _code("windows", "version1", "version2")]
    for path in _files(folder):
        if text_of(path) and not _is_ours(path):
            raise RelayError(
                f"{path} is a plugin that `relay connect` did not write. Rename it, and repeat this."
            )
    return [*map(Change, _files(folder), texts), *repository.excluding(folder, PROGRAM, [_PLUGIN])]


def removed(folder: Path, elsewhere: list[Path]) -> list[Change]:
    included = repository.no_longer_excluding(folder, PROGRAM, [_PLUGIN], elsewhere)
    return [*(Change(each, None) for each in _files(folder) if _is_ours(each)), *included]


def installed(folder: Path) -> Installed | None:
    for each in (folder, *folder.parents):
        with suppress(ValueError, LookupError, TypeError):
            text = (text_of(each / _PLUGIN) or "").partition("const SETUP = ")[2]
            setup = json.JSONDecoder().raw_decode(text)[0]
            return Installed(setup["hook"], setup["bridge"])
    return None


def refusals(folder: Path) -> list[str]:
    if not (program := shutil.which(PROGRAM)):
        return []
    if version.is_second(version.of(program)):
        asking = ["api", "post", f"/api/rpc/{SERVER}/loaded", "--standalone", '--data={"input": {}}']
        is_loaded, showing = '"output":true' in version.printed([program, *asking], folder), "plugin list"
    else:
        is_loaded = "relay.agents.bridge" in version.printed([program, "debug", "config"], folder)
        showing = "debug config"
    if is_loaded:
        return []
    return [
        f"OpenCode does not load {_PLUGIN} in {folder}. Run `opencode {showing}` there, and mend "
        "the setting or the OPENCODE_ variable that is invalid or turns the project's plugins off."
    ]


def problems(folder: Path) -> list[str]:
    """OpenCode asks for no trust before it loads a plugin."""
    return []
