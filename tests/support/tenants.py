"""Tenants, made through the admin API. Each token costs an Argon2 hash, so share them where you can."""

from functools import cache

from tests.support.api import Caller
from tests.support.builders import make_machine, make_room, new_id

ADMIN = "/relay/v1/admin"


class Tenant(Caller):
    """A new tenant, which calls with its first admin token."""

    def __init__(self, api, **limits):
        self.created = api.admin.post(f"{ADMIN}/tenants", {"name": f"team {new_id()}"} | limits)
        super().__init__(api, self.created["token"])
        self.id = self.created["tenant_id"]
        self.name = self.created["name"]
        self.path = f"{ADMIN}/tenants/{self.id}"

    def machine(self, name="laptop"):
        return make_machine(self.api, name, can_create_rooms=True, admin=self)

    def room(self, name="review", *, members=0):
        return make_room(self.api, name, owner=self.machine(), members=members)

    def usage(self):
        return self.get(self.path)

    def change(self, **fields):
        return self.api.admin.patch(self.path, fields)


@cache
def shared_tenant(api, role):
    """The one tenant of this role on a relay, for tests that leave its settings alone."""
    return Tenant(api)


def listed(admin, kind, **query):
    """Every item of a list, over all its pages."""
    page = admin.get(f"{ADMIN}/{kind}", **query)
    return page["items"] + (listed(admin, kind, **query | {"cursor": page["next"]}) if "next" in page else [])
