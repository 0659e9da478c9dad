"""Someone who types `relay admin` commands, run in this process."""

import json
import os
import signal
from unittest.mock import patch

from typer.testing import CliRunner

from relay.cli.main import app
from tests.support.api import Caller
from tests.support.builders import make_machine, make_room, new_id
from tests.support.server import clean_environment


class Administrator:
    def __init__(self, relay, token, **settings):
        self.relay = relay
        self.token = token
        self.settings = {"RELAY_URL": relay.url, "RELAY_ADMIN_TOKEN": token} | settings

    def run(self, *arguments):
        handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
        try:
            with patch.dict(os.environ, clean_environment(**self.settings), clear=True):
                return CliRunner().invoke(app, ["admin", *map(str, arguments)], catch_exceptions=False)
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)

    def text(self, *arguments):
        done = self.run(*arguments)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def failure(self, *arguments):
        done = self.run(*arguments)
        assert (done.exit_code, done.stdout) == (1, ""), done.stderr
        return done.stderr


class Team(Administrator):
    """The admin of a new tenant, in which names are the test's own."""

    def __init__(self, relay):
        self.name = f"team {new_id()[:8]}"
        tenant = relay.api.admin.post("/relay/v1/admin/tenants", {"name": self.name})
        super().__init__(relay, tenant["token"])
        self.id = tenant["tenant_id"]
        self.token_id = tenant["token_id"]

    def machine(self, name="laptop"):
        api = self.relay.api
        return make_machine(api, name, can_create_rooms=True, admin=Caller(api, self.token))

    def room(self, name="review", owner="laptop"):
        return make_room(self.relay.api, name, owner=self.machine(owner))
