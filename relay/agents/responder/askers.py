"""Who may ask. Anyone can choose any name, so a name is bound to a machine's id when it is first given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relay.agents.responder.ledger import Ledger
from relay.client import Message, Participant
from relay.shared.errors import CommandError
from relay.shared.names import name_key


class Asker(NamedTuple):
    machine_id: str
    # None is everyone on that machine.
    name: str | None

    def wrote(self, entry: Message) -> bool:
        return self.covers(entry.json.get("author_machine_id"), entry.author_title)

    def covers(self, machine_id: str | None, name: str) -> bool:
        return machine_id == self.machine_id and self.name in (None, name_key(name))

    def shown(self, machines: Mapping[str, str]) -> str:
        return f"{self.name or 'anyone'} on {machines[self.machine_id]} ({self.machine_id})"


def bind(me: Participant, typed: Sequence[str], ledger: Ledger) -> dict[Asker, str]:
    """Each asker, with how to show it."""
    found, machines = resolve(me, "--from", typed, ledger.askers)
    for key, asker in found.items():
        if key not in ledger.askers:
            ledger.bind(key, asker)
    return {each: each.shown(machines) for each in found.values()}


def resolve(
    me: Participant, option: str, typed: Sequence[str], earlier: Mapping[str, tuple[str, str | None]]
) -> tuple[dict[str, Asker], dict[str, str]]:
    """Whom each word means, which is whom it meant `earlier`. And the names of the room's machines."""
    machines, found = {each.machine_id: each.name for each in me.room.members()}, {}
    for key in map(name_key, typed):
        found[key] = Asker(*earlier[key]) if key in earlier else _meant(me, option, key, machines)
        if found[key].machine_id not in machines:
            raise CommandError(
                f'{option} "{key}" meant a machine that has left the room. For another, give its id: '
                f"{_listed(machines)}."
            )
    return found, machines


def _listed(machines: Mapping[str, str]) -> str:
    return ", ".join(f"{name} ({machine_id})" for machine_id, name in machines.items())


def _meant(me: Participant, option: str, key: str, machines: Mapping[str, str]) -> Asker:
    def on_machines(names: Mapping[str, str]) -> set[Asker]:
        return {
            Asker(machine_id, key[len(name) + 1 :].strip() or None)
            for machine_id, name in names.items()
            if key == name or key.startswith(f"{name}/")
        }

    # An id comes first, so that nobody can spoil it by taking it for a name.
    found = on_machines({each: each for each in machines}) or (
        on_machines({machine_id: name_key(name) for machine_id, name in machines.items()})
        | {Asker(each.machine_id, key) for each in me.room.sessions() if name_key(each.title) == key}
    )
    if len(found) == 1:
        return found.pop()
    if found:
        choices = ", or ".join(sorted(each.shown(machines) for each in found))
        raise CommandError(f'{option} "{key}" could be {choices}. Give MACHINE_ID or MACHINE_ID/NAME.')
    raise CommandError(
        f'{option} "{key}" is nobody who is in the room now. Give MACHINE or MACHINE/NAME. '
        f"The machines are {_listed(machines)}."
    )
