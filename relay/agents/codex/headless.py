"""Codex on call. Its sandbox holds only the model's commands, so all that runs outside it is turned off."""

import json
import tempfile
from pathlib import Path
from uuid import uuid4

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, inspected, located

_FEATURES = (
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "request_permissions_tool",
    "shell_snapshot",
    "skill_mcp_dependency_install",
    "view_image",
)
_OUTSIDE_THE_SANDBOX = [
    *(f"features.{each}=false" for each in _FEATURES),
    "notify=[]",
    'web_search="disabled"',
]
# Its commands get no variable that could be a secret, from us or from a shell's profile.
_BARE_SHELL = [
    "allow_login_shell=false",
    'shell_environment_policy.include_only=["PATH","HOME","LANG","LC_*","TERM","SYSTEMROOT","PATHEXT"]',
]
# What programs need in order to start.
_OF_ETC = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group")
# Other windows would inherit a daemon's environment, and so be taken for on call.
_ALWAYS = ['approval_policy="never"', "features.daemon_auto_start=false"]


def _overrides(settings: list[str]) -> list[str]:
    return [f"--config={each}" for each in settings]


def _servers(program: str, settings: list[str], copy: Copy | None) -> list[str]:
    try:
        listed = json.loads(inspected([program, "mcp", "list", "--json", *_overrides(settings)], copy=copy))
        return [each["name"] for each in listed if each["enabled"]]
    except (ValueError, LookupError, TypeError):
        raise NotReadOnly("This Codex does not list its MCP servers in a form that we know.") from None


def _install(program: str) -> list[Path]:
    """Its sandbox starts Codex again. A package manager puts that program in a package of its own."""
    real = Path(program).resolve()
    if real.suffix != ".js":
        return [real, *real.parent.parent.glob("codex-path"), *real.parent.parent.glob("codex-resources")]
    package = real.parents[1]
    return [package, *(each.resolve() for each in package.parent.glob("codex-*"))]


def _held_to(program: str, copy: Copy, files: Path | None) -> list[str]:
    """A profile of permissions, once a command has been seen to be held by it."""
    # What it calls minimal is the system's folders, where a project or a home may lie too.
    denied = [Path("/etc"), Path.home(), copy.readable.folder, *copy.readable.private]
    needed = [*map(Path, _OF_ETC), *_install(program), copy.root, *filter(None, [files])]
    rights = {":minimal": "read"}
    rights |= {str(each.resolve()): "deny" for each in denied if each.exists()}
    rights |= {str(each): "read" for each in needed if each.exists() and not each.is_symlink()}
    table = ",".join(f'{_string(path)}="{right}"' for path, right in rights.items())
    # Settings would be merged into a profile whose name they could know.
    name = f"on-call-{uuid4().hex}"
    profile = [f"permissions.{name}.filesystem={{{table}}}", f'default_permissions="{name}"']
    with tempfile.NamedTemporaryFile() as outside:
        trial = ["sh", "-c", 'test -r ../.git && ! cat "$0" && echo held || true', outside.name]
        sandbox = [program, "sandbox", f"--permission-profile={name}", *_overrides(profile), "--"]
        if inspected([*sandbox, *trial], copy=copy).strip() != "held":
            raise NotReadOnly(
                "The sandbox of this Codex does not hold its commands to one folder. Update it."
            )
    return [*profile, *_BARE_SHELL, f"developer_instructions={_string(copy.note)}"]


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _read_only(program: str, files: Path | None, copy: Copy | None) -> list[str]:
    """No setting turns off every MCP server, so they are listed before each run."""
    settings = _OUTSIDE_THE_SANDBOX
    if servers := _servers(program, settings, copy):
        tables = ",".join(f"{_string(each)}={{enabled=false}}" for each in servers)
        settings = [*settings, f"mcp_servers={{{tables}}}"]
        if left := _servers(program, settings, copy):
            raise NotReadOnly(f"Codex keeps the MCP server {left[0]} on, and no sandbox holds that.")
    sandbox = _overrides(_held_to(program, copy, files)) if copy else ["--sandbox=read-only"]
    # A rule that allows a command runs it outside the sandbox.
    return [*sandbox, "--ignore-rules", *_overrides(settings)]


def invocation(
    conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None = None
) -> Invocation:
    program = located("codex")
    rights = ["--sandbox=workspace-write"] if allow_writes else _read_only(program, files, copy)
    resuming = ["resume", conversation] if conversation else []
    flags = ["--json", "--skip-git-repo-check", *_overrides(_ALWAYS), *rights]
    return Invocation([program, "exec", *flags, *resuming, "-"])


def said(output: str) -> Said:
    text, conversation, failed = "", None, True
    for event in events(output):
        if event["type"] == "thread.started":
            conversation = event["thread_id"]
        elif event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            text = event["item"]["text"]
        elif event["type"] == "item.started" and event["item"]["type"] == "command_execution":
            text = ""  # What came before a command was not the answer.
        elif event["type"] == "turn.completed":
            failed = False
    return Said(text, conversation, failed)
