"""What `relay agent` is to answer with, and with which rights."""

import hashlib
import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from relay.agents import hand_over, setups
from relay.agents.acp.headless import AcpAgent
from relay.agents.adapters import TITLES
from relay.agents.responder import confinement, ledger, route_adapter
from relay.agents.responder.adapter import Adapter
from relay.agents.responder.program_adapter import Program
from relay.agents.responder.programs import Command
from relay.agents.responder.readable import Readable
from relay.agents.responder.route import FORMS, Route
from relay.agents.responder.session_copy import LastSession
from relay.client import Participant
from relay.shared.errors import CommandError


@dataclass
class Choice:
    route: Route | None
    command: list[str]
    acp: bool
    allow_writes: bool
    allow_reading: Sequence[Path]
    # Once it is checked, what a read-only agent may read.
    _readable: Readable | None = None

    def __post_init__(self) -> None:
        if self.acp and not self.command:
            raise typer.BadParameter("--acp needs the agent's command, after --.")
        if bool(self.route) == bool(self.command):
            raise typer.BadParameter(f"name either {FORMS}, or a command after --.")
        if self._is_model and self.allow_writes:
            raise typer.BadParameter(
                "--allow-writes is for a coding agent. A model has no tools to write with."
            )

    @property
    def title(self) -> str:
        return self.route.title if self.route else self.command[0]

    @property
    def is_command(self) -> bool:
        return not (self.route or self.acp)

    @property
    def _is_model(self) -> bool:
        return bool(self.route and not self.route.is_agent)

    def _program(self) -> Program:
        return Program(AcpAgent(self.command) if self.acp else Command(self.command))

    def check(self) -> None:
        if not self.route:
            self._program().check_starts(self.allow_writes)
        else:
            if self.route.is_agent and not self.allow_writes:
                self._readable = route_adapter.checked([self.route], self.allow_reading)
            route_adapter.adapter_of(self.route).check()
        if self.allow_reading and not self._readable:
            reads = "A model reads no file." if self._is_model else "Nothing limits what this one reads."
            raise typer.BadParameter(f"--allow-reading is for a read-only agent. {reads}")

    def check_suits(self, me: Participant) -> None:
        """Only its own agent can copy a connected name's session, and only a read-only run can give way."""
        if not (connected := hand_over.setups_of(me)):
            return
        agent = self.route.provider if self.route else None
        setup = next((each for each in connected if each.agent == agent), connected[0])
        if setup.agent != agent:
            reason = f"only {TITLES[setup.agent]} can answer from its sessions"
        elif self.allow_writes:
            reason = "a copy of its session is always read-only"
        elif setups.find(me.home.folder, setup.agent, Path.cwd()) not in connected:
            reason = "its sessions know that folder"
        else:
            return
        command = shlex.join(["relay", "agent", setup.agent, "--as", me.name])
        raise CommandError(
            f"{me.name} is {TITLES[setup.agent]} in {setup.folder}, and {reason}. "
            f"Run `{command}` there, or use another name."
        )

    @contextmanager
    def opened(self, me: Participant, kept: ledger.Ledger) -> Iterator[Adapter]:
        if not self.route:
            yield self._program()
        elif self._readable and hand_over.setups_of(me):
            with confinement.mirrored(self._readable, kept) as mirror:
                yield LastSession(me, self.route, mirror)
        else:
            with route_adapter.opened(self.route, self._readable, kept) as adapter:
                yield adapter

    def digest(self) -> str:
        """Of the terms that its conversations end with. A command's arguments may hold a secret."""
        # A conversation remembers what it read, so it ends with the leave to read that.
        reading = [[*map(str, self._readable.allowed)]] if self._readable else []
        terms = [self.route and str(self.route), self.command, self.allow_writes, str(Path.cwd()), *reading]
        return hashlib.sha256(json.dumps(terms).encode()).hexdigest()

    def arguments(self) -> list[str]:
        """To make the same choice again."""
        return [
            *(f"--allow-reading={each}" for each in (self._readable.allowed if self._readable else ())),
            *["--allow-writes"] * self.allow_writes,
            *["--acp"] * self.acp,
            *([str(self.route)] if self.route else ["--", *self.command]),
        ]

    def rights(self, me: Participant) -> Iterator[str]:
        if self._is_model:
            yield "It reads none of your files. Each question, with its thread and files, goes to that model."
        elif self.is_command:
            yield "The command runs with all your rights, on text that others write."
        elif not self._readable:
            yield (
                "Those who ask can have it change files, read secrets, "
                "and do all that its own settings allow."
            )
        else:
            also = "".join(f", and {each}" for each in self._readable.allowed)
            yield f"It is read-only. It can read the files here that git does not ignore{also}."
        if hand_over.setups_of(me):
            yield f"While no window has the name, it answers from a copy of {me.name}'s last session."
            yield "Whatever that session saw can then be asked for, your prompts and any secrets included."
