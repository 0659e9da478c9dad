"""The profile of permissions that holds Codex's commands to a copy of the project."""

import json
import re
import sys
import tempfile
from pathlib import Path
from uuid import uuid4

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import NotReadOnly, inspected

# Codex's programs need what it calls minimal. That has all of these folders, where secrets lie too.
_SYSTEM = (Path("/etc"), Path("/usr"), Path("/usr/local"))
_FOR_PROGRAMS = re.compile(
    r"s?bin|lib.*|local|share|alternatives|ld\.so\..*|passwd|group|nsswitch.*|.*bashrc"
)
_WHERE = 'readlink "$(command -v apply_patch)" || readlink /proc/1/exe'
_TRIAL = 'test -r ../.git && ! cat "$0" && echo held || true'


def overrides(settings: list[str]) -> list[str]:
    return [f"--config={each}" for each in settings]


def string(text: str) -> str:
    """As TOML."""
    return json.dumps(text, ensure_ascii=False)


def profile(program: str, copy: Copy, files: Path | None) -> list[str]:
    """Its settings, once a command has been seen to be held by them."""
    table = ",".join(f'{string(path)}="{right}"' for path, right in _rights(program, copy, files).items())
    # Settings would be merged into a profile whose name they could know.
    name = f"on-call-{uuid4().hex}"
    settings = [f"permissions.{name}.filesystem={{{table}}}", f'default_permissions="{name}"']
    with tempfile.NamedTemporaryFile() as outside:
        trial = [*overrides(settings), "--", "sh", "-c", _TRIAL, outside.name]
        if inspected([program, "sandbox", "-P", name, *trial], copy=copy).strip() != "held":
            raise NotReadOnly("This Codex's sandbox does not hold commands to one folder. Update it.")
    return settings


def _rights(program: str, copy: Copy, files: Path | None) -> dict[str, str]:
    needed = [*_install(program, copy), copy.root, *filter(None, [files])]
    hidden = [Path.home().resolve(), copy.readable.folder, *copy.readable.private]
    rights = dict.fromkeys([":minimal", *map(str, needed)], "read")

    def deny(path: Path) -> bool:
        """A denial outranks leave to read something inside it."""
        if any(each.is_relative_to(path) for each in needed):
            return False
        if path.exists() and not any(rights.get(str(each)) == "deny" for each in path.parents):
            rights[str(path)] = "deny"
        return True

    for folder in _SYSTEM if sys.platform == "linux" else ():
        for each in folder.glob("*"):
            if not (each.is_symlink() or _FOR_PROGRAMS.fullmatch(each.name)):
                deny(each)
    for each in hidden:
        if not deny(each) and any(map(each.is_relative_to, _SYSTEM)):
            raise NotReadOnly(
                f"Codex cannot be kept from {each}, which is among the system's files. Move it."
            )
    return rights


def _install(program: str, copy: Copy) -> list[Path]:
    """Its sandbox starts Codex again. What is on the PATH is often only a package manager's script."""
    asking = [program, "sandbox", "-P", ":read-only", "--", "sh", "-c", _WHERE]
    real = Path(inspected(asking, copy=copy).strip())
    bundled = (real.parent.parent / name for name in ("codex-path", "codex-resources"))
    return [real, *filter(Path.exists, bundled)]
