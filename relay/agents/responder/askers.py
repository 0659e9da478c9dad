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
        is_named = self.name in (None, name_key(entry.author_title))
        return is_named and entry.json.get("author_machine_id") == self.machine_id

    def shown(self, machines: Mapping[str, str]) -> str:
        return f"{self.name or 'anyone'} on {machines[self.machine_id]} ({self.machine_id})"


def bind(me: Participant, typed: Sequence[str], ledger: Ledger) -> dict[Asker, str]:
    """Each asker, with how to show it."""
    machines = {each.machine_id: each.name for each in me.room.members()}
    for key in map(name_key, typed):
        if key not in ledger.askers:
            ledger.bind(key, _meant(me, key, machines))
        elif ledger.askers[key][0] not in machines:
            raise CommandError(
                f'--from "{key}" meant a machine that has left the room. For another, give its id: '
                f"{_listed(machines)}."
            )
    askers = (Asker(*ledger.askers[key]) for key in map(name_key, typed))
    return {each: each.shown(machines) for each in askers}


def _listed(machines: Mapping[str, str]) -> str:
    return ", ".join(f"{name} ({machine_id})" for machine_id, name in machines.items())


def _meant(me: Participant, key: str, machines: Mapping[str, str]) -> Asker:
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
        raise CommandError(f'--from "{key}" could be {choices}. Give MACHINE_ID or MACHINE_ID/NAME.')
    raise CommandError(
        f'--from "{key}" is nobody who is in the room now. Give MACHINE or MACHINE/NAME. '
        f"The machines are {_listed(machines)}."
    )
