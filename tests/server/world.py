"""A room with every kind of caller in and around it. Each part is made when it is first used."""

from functools import cached_property

from relay.server.console import static_files
from tests.support.api import Caller
from tests.support.attachments import say
from tests.support.builders import Machine, make_machine, make_room, new_id, new_secret
from tests.support.councils import Council, agenda, step
from tests.support.keys import Key
from tests.support.notices import Subscription, shared_receiver
from tests.support.rounds import Round
from tests.support.tenants import ADMIN, Tenant, shared_tenant

# Each kind of caller is an attribute of `World`, with the status that it gets where it is not allowed.
CALLERS = {
    "no_token": 401,
    "malformed_token": 401,
    "unknown_token": 401,
    "deleted_machine": 401,
    "revoked_token": 401,
    "suspended_machine": 403,
    "operator": 403,
    "tenant_admin": 403,
    "other_admin": 403,
    "home_admin": 403,
    "guest": 403,
    "stranger": 403,
    "other_owner": 403,
    "removed_member": 403,
    "moderator": 403,
    "member": 403,
    "owner": 403,
}

# The same for `KeyWorld`, and the last for `AgentWorld`.
KEYS = {
    "revoked_key": 401,
    "other_room_key": 403,
    "sibling_key": 403,
    "agent_key": 403,
    "moderator_key": 403,
    "person_key": 403,
    "default_key": 403,
}


class World:
    def __init__(self, api):
        self.api = api
        self.operator = api.admin
        self.no_token = Caller(api, None)
        self.malformed_token = Caller(api, new_secret()[:42])
        self.unknown_token = Machine(api)
        self._sessions = {}

    @cached_property
    def room(self):
        return self.tenant_admin.room()

    @property
    def tenant_admin(self):
        return shared_tenant(self.api, "host")

    @property
    def other_admin(self):
        return shared_tenant(self.api, "other")

    @cached_property
    def guest(self):
        return self.room.admit(shared_tenant(self.api, "home").machine())

    @property
    def home_admin(self):
        """The admin of the tenant that the room's guest comes from."""
        assert self.guest in self.room.members
        return shared_tenant(self.api, "home")

    @cached_property
    def revoked_token(self):
        """It was the room's tenant's. Now it is as good as any unknown secret."""
        issued = self.tenant_admin.post(f"{ADMIN}/tokens", {"name": "old"})
        self.tenant_admin.delete(f"{ADMIN}/tokens/{issued['token_id']}")
        return Machine(self.api, token=issued["token"])

    @cached_property
    def suspended_machine(self):
        machine = self.room.admit()
        self.tenant_admin.post(f"{ADMIN}/machines/{machine.id}/suspend")
        self.room.members.remove(machine)
        return machine

    @property
    def owner(self):
        return self.room.owner

    @cached_property
    def member(self):
        """The machine that `{machine_id}` names, so it is the "self" of a route that has one."""
        return self.room.admit()

    @cached_property
    def moderator(self):
        machine = self.room.admit()
        self.owner.put(f"{self.room.relay_path}/moderators/{machine.id}")
        return machine

    @cached_property
    def stranger(self):
        return make_machine(self.api)

    @cached_property
    def other_owner(self):
        return make_room(self.api).owner

    @cached_property
    def removed_member(self):
        machine = self.room.admit()
        self.room.remove(machine)
        self.room.members.remove(machine)
        return machine

    @cached_property
    def deleted_machine(self):
        """What is left to a member that was deleted: its credential, here with a new id."""
        machine = self.room.admit()
        machine.delete(machine.path)
        self.room.members.remove(machine)
        return Machine(self.api, token=machine.token)

    # A path's parameters are filled from the attributes of the same names.

    file = static_files.named("console.css").address.removeprefix("/static/")
    number = 1

    @property
    def room_id(self):
        return self.room.id

    @property
    def machine_id(self):
        return self.member.id

    @property
    def unused_id(self):
        return new_id()

    @property
    def tenant_id(self):
        return self.tenant_admin.id

    @cached_property
    def spare_tenant_id(self):
        """For the routes that would spoil the room's tenant, which worlds share."""
        return Tenant(self.api).id

    @cached_property
    def token_id(self):
        return self.tenant_admin.post(f"{ADMIN}/tokens", {"name": "spare"})["token_id"]

    @cached_property
    def invite_id(self):
        return self.room.invite().id

    @cached_property
    def entry_id(self):
        return self.session(self.owner).publish()["entry_id"]

    @cached_property
    def entry_with_file_id(self):
        return say(self.session(self.owner), "post", {"fix.diff": b"+1\n"})["entry_id"]

    @property
    def session_id(self):
        return self.panel[0].id

    @cached_property
    def panel(self):
        return [self.room.standing(name) for name in ("first", "second")]

    @property
    def owner_session_id(self):
        return self.session(self.owner).id

    @cached_property
    def task_id(self):
        author = self.panel[0]
        path = f"{self.room.relay_path}/participants/{author.id}/tasks"
        return author.machine.post(path, {"content": "Write the cart."})["task_id"]

    @cached_property
    def panel_entry_id(self):
        return self.panel[0].publish()["entry_id"]

    def _closed_round(self, **fields):
        round = Round(self.session(self.owner), *self.panel, **fields)
        for member in self.panel:
            round.skip(member)
        return round

    @cached_property
    def round_id(self):
        return self._closed_round().id

    @cached_property
    def contested_round_id(self):
        """A revisit of this one awaits approval."""
        return self._closed_round(revisit_needs_approval=True).as_convener("revisit", reason="Why?")[
            "round_id"
        ]

    @cached_property
    def council_id(self):
        return Council(self.session(self.owner), *self.panel).id

    @cached_property
    def review_id(self):
        return Council(self.session(self.owner), *self.panel, agenda="review").id

    @cached_property
    def joined_council_id(self):
        """The owner's session is one of its members."""
        return Council(self.panel[0], self.session(self.owner), self.panel[1]).id

    @cached_property
    def gated_council_id(self):
        """A move of this one awaits a ruling, which the owner's session may give."""
        self.room.mark_person(self.session(self.owner))
        gated = agenda(step("one", "chair", may=["finish"], gate=True))
        council = Council(self.session(self.owner), *self.panel, agenda=gated)
        council.answer(self.panel[0], "FINISH: Enough.")
        council.until(lambda found: "gate" in found)
        return council.id

    @cached_property
    def subscription_id(self):
        return Subscription(self.panel[0], shared_receiver(), "/spare", after_seconds=3600).id

    @cached_property
    def key_id(self):
        return self.key().id

    def key(self):
        """A new one of the owner's machine."""
        return Key(self.room, "keyed")

    def name_for(self, caller):
        return f"team {new_id()}"

    def machine(self, caller):
        """The machine that a caller speaks for: itself, or the owner if it is none."""
        return caller if isinstance(caller, Machine) else self.owner

    def session(self, caller):
        """A live session of the caller's, or of the owner's if the caller is not in the room."""
        machine = caller if caller in self.room.members else self.owner
        if machine not in self._sessions:
            self._sessions[machine] = self.room.session(machine, wake_allowed=True)
        return self._sessions[machine]

    def renew(self):
        """Renew the leases, for a world that outlives one test."""
        for session in self._sessions.values():
            session.show()
        return self


class KeyWorld(World):
    """The owner's session is a person called host, and every request is made as host."""

    def __init__(self, api):
        super().__init__(api)
        self.host = self._sessions[self.owner] = self.room.standing("host")
        self.room.mark_person(self.host)

    @property
    def session_id(self):
        return self.host.id

    unused_id = session_id

    def name_for(self, caller):
        return "host"

    def key(self, **terms):
        return Key(self.room, "host", **terms)

    @cached_property
    def subscription_id(self):
        return Subscription(self.host, shared_receiver(), "/spare", after_seconds=3600).id

    @property
    def person_key(self):
        return self.key()

    @property
    def moderator_key(self):
        return self.key(moderator=True)

    @property
    def agent_key(self):
        return self.key(moderator=False)

    @property
    def sibling_key(self):
        return Key(self.room, "sibling")

    @property
    def other_room_key(self):
        return Key(make_room(self.api, owner=self.owner), "host", moderator=True)

    @property
    def revoked_key(self):
        key = self.person_key
        key.revoke()
        return key


class AgentWorld(KeyWorld):
    """Here host is an agent on the owner's machine, whose key was made without a word on moderating."""

    def __init__(self, api):
        World.__init__(self, api)
        self.host = self._sessions[self.owner] = self.room.standing("host")

    @cached_property
    def gated_council_id(self):
        council_id = super().gated_council_id
        self.owner.delete(f"{self.room.relay_path}/people/{self.host.id}")
        return council_id

    @property
    def default_key(self):
        return self.key()
