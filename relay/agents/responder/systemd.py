"""A service of the user's systemd."""

import os
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from relay.agents.responder.service import Service, control, write_privately
from relay.shared.errors import CommandError

_SYSTEMCTL = ("systemctl", "--user")


def file(name: str) -> Path:
    return platformdirs.user_config_path("systemd") / "user" / f"{name}.service"


def _variables_file(name: str) -> Path:
    return file(name).with_suffix(".env")


def _word(text: str) -> str:
    escaped = re.sub(r'[\x00-\x1f\x7f\\"\']', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped.replace("%", "%%")}"'


def _path(path: Path) -> str:
    """A path's setting takes no quotes, and loses a space or a backslash at its end."""
    if re.search(r"[\x00-\x1f]", str(path)):
        raise CommandError(f"systemd cannot use {path}, whose name has a control character. Rename it.")
    return str(path).replace("%", "%%") + "/" * str(path).endswith((" ", "\\"))


def unit(service: Service) -> str:
    program, *arguments = service.command
    # Variables are expanded in the arguments alone.
    words = [program, *(each.replace("$", "$$") for each in arguments)]
    lines = [
        "[Unit]",
        f"Description={service.description.replace('%', '%%')}.",
        "",
        "[Service]",
        "Type=exec",
        f"ExecStart={' '.join(map(_word, words))}",
        f"WorkingDirectory={_path(service.folder)}",
        f"Environment={_word(f'RELAY_HOME={service.home}')} {_word(f'PATH={service.path}')}",
        f"EnvironmentFile={_path(_variables_file(service.name))}",
        "Restart=on-failure",
        "RestartSec=10",
        # The responder ends its own run first, so that the question is not declined as a failure.
        "KillMode=mixed",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def _variables(service: Service) -> str:
    escaped = {name: re.sub(r'["\\`$]', r"\\\g<0>", value) for name, value in service.variables.items()}
    return "".join(f'{name}="{value}"\n' for name, value in escaped.items())


def check() -> None:
    try:
        control(*_SYSTEMCTL, "daemon-reload")
    except CommandError as error:
        error.add_note("--service needs your own systemd: log in directly, not by su or sudo.")
        error.add_note("In a container, make `relay agent` its command, and give it a restart policy.")
        raise


def install(service: Service) -> list[str]:
    name = file(service.name).name
    write_privately(file(service.name), os.fsencode(unit(service)))
    write_privately(_variables_file(service.name), os.fsencode(_variables(service)))
    # By its path, since the manager may have another XDG_CONFIG_HOME than this shell.
    control(*_SYSTEMCTL, "enable", str(file(service.name)))
    control(*_SYSTEMCTL, "start", name)
    return [_linger(), f"Its log: journalctl --user -u {name}"]


def _linger() -> str:
    """Without this, a user's services run only while the user is logged in."""
    try:
        control("loginctl", "--no-ask-password", "enable-linger")
    except CommandError:
        return "It runs while you are logged in. To start it at boot, run: sudo loginctl enable-linger $USER"
    return "It starts at boot, and goes on when you log out, since lingering is now on for your user."


def stop(name: str) -> None:
    with suppress(CommandError):  # It is not loaded.
        control(*_SYSTEMCTL, "stop", file(name).name)


def remove(name: str) -> None:
    control(*_SYSTEMCTL, "disable", "--now", file(name).name)
    for each in (file(name), _variables_file(name)):
        each.unlink(missing_ok=True)
    control(*_SYSTEMCTL, "daemon-reload")
    with suppress(CommandError):  # It had not failed.
        control(*_SYSTEMCTL, "reset-failed", file(name).name)
