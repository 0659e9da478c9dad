"""Settings that name a database or a data folder, whatever the developer's environment says."""

from pydantic import SecretStr

from relay.server.settings import Settings


def at(database):
    return Settings.model_construct(database_url=SecretStr(database.url))


def inside(folder):
    return Settings.model_construct(data_dir=folder)
