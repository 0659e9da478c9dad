"""A launch agent of macOS."""

import os
import plistlib
import shlex
import time
from contextlib import suppress
from pathlib import Path

from relay.agents.responder.service import Service, control, write_privately
from relay.shared.errors import CommandError

# launchd kills what has not ended 20 s after it was asked to.
_STOP_SECONDS = 25


def file(name: str) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{name}.plist"


def _log(name: str) -> Path:
    return Path.home() / "Library/Logs" / f"{name}.log"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def plist(service: Service) -> bytes:
    job = {
        "Label": service.name,
        "ProgramArguments": list(service.command),
        "WorkingDirectory": str(service.folder),
        "EnvironmentVariables": {**service.variables, "RELAY_HOME": str(service.home), "PATH": service.path},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "StandardErrorPath": str(_log(service.name)),
    }
    try:
        return plistlib.dumps(job)
    except ValueError:
        raise CommandError("launchd takes no control character in an argument, path or variable.") from None


def check() -> None:
    try:
        control("launchctl", "print", _domain())
    except CommandError as error:
        error.add_note("--service needs you to be logged in at this Mac's screen.")
        raise


def install(service: Service) -> list[str]:
    write_privately(file(service.name), plist(service))
    write_privately(_log(service.name), b"")
    control("launchctl", "enable", f"{_domain()}/{service.name}")
    control("launchctl", "bootstrap", _domain(), str(file(service.name)))
    return ["It starts whenever you log in.", f"Its log: tail -f {shlex.quote(str(_log(service.name)))}"]


def stop(name: str) -> None:
    target, deadline = f"{_domain()}/{name}", time.monotonic() + _STOP_SECONDS
    with suppress(CommandError):  # It is not loaded.
        control("launchctl", "bootout", target)
    # `bootout` may return before the job has gone. `print` fails once it has.
    with suppress(CommandError):
        while time.monotonic() < deadline:
            control("launchctl", "print", target)
            time.sleep(0.2)


def remove(name: str) -> None:
    stop(name)
    file(name).unlink()
