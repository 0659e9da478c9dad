"""Writing an agent's settings, with no relay and no lock."""

from relay.agents import settings_write


def apply(changes):
    settings_write.rehearse(changes)
    with settings_write.written(changes):
        pass
