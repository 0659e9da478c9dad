"""Searching lists and the audit log, and finding an invitation by its link."""

from urllib.parse import quote

import pytest

from tests.support.api import refused
from tests.support.builders import Machine, Room
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant
from tests.support.waiting import wait_until


@pytest.fixture
def tenant(api):
    return Tenant(api)


def test_each_word_of_a_search_is_part_of_a_name_or_begins_an_id(api, tenant):
    billing, other = tenant.room("Billing 100%"), tenant.room("other")
    invitation, joiner = billing.invite(), Machine(api, "vm")
    joiner.join(invitation)
    billing.standing("Zofia", joiner)

    def found(kind, words):
        return [each[f"{kind[:-1]}_id"] for each in listed(tenant, kind, q=words, limit=1)]

    assert found("machines", "billing") == [billing.owner.id, joiner.id]
    assert found("machines", " ZOF  bill ") == found("machines", joiner.id[:8].upper()) == [joiner.id]
    assert found("machines", joiner.id[9:18]) == found("machines", "zofia other") == found("rooms", "_") == []
    assert found("rooms", "%") == [billing.id]
    assert found("rooms", other.owner.id) == [other.id]
    assert found("invites", "vm used") == [invitation.id]
    assert [each["participants"] for each in listed(tenant, f"rooms/{billing.id}/members", q="zof")] == [
        ["Zofia"]
    ]


def test_an_exact_name_is_listed_first_and_paging_misses_nothing(tenant, clock):
    ids = []
    for name in ("vm-10", "VM-1", "vm-11", "vm-1"):
        ids.append(tenant.machine(name).id)
        clock.advance(1)
    found = [each["machine_id"] for each in listed(tenant, "machines", q="vm-1 ", limit=1)]
    assert found == [ids[1], ids[3], ids[0], ids[2]]
    assert [each["machine_id"] for each in listed(tenant, "machines", limit=1)] == ids


def test_case_is_ignored_in_every_script_though_the_databases_locale_knows_only_ascii(relay, tenant):
    assert relay.database.value("SELECT lower('É')") == "É"
    names = {"Émile": "émile", "ZOE\u0308": "zoë", "żółw": "ŻÓŁW", "ΟΔΟΣ": "οδος", "Straße": "STRASSE"}
    names |= {"İzmir": "izmir", "Ярослав": "яРОСЛАВ", "समीक्षा": "समीक्षा"}
    ids = {name: tenant.machine(name).id for name in names}
    for name, typed in names.items():
        for query in ({"q": typed[:-1]}, {"name": typed}):
            assert [each["machine_id"] for each in listed(tenant, "machines", **query)] == [ids[name]]
        assert [each["machine_name"] for each in listed(tenant, "audit", q=typed)] == [name]


def test_a_search_in_a_body_gives_what_the_same_query_does_and_only_to_its_tenant(api, tenant):
    room, outsider = tenant.room("merger", members=1), shared_tenant(api, "host")
    for kind in ("tenants", "tokens", "machines", "rooms", "invites", "subscriptions", "audit"):
        query = {"q": "e", "limit": 1, "tenant_id": tenant.id}
        assert tenant.post(f"{ADMIN}/search", {"list": kind, **query}) == tenant.get(
            f"{ADMIN}/{kind}", **query
        )
        assert outsider.post(f"{ADMIN}/search", {"list": kind, **query}) == {"items": []}
    members = {"list": "members", "room_id": room.id}
    assert tenant.post(f"{ADMIN}/search", members) == tenant.get(f"{ADMIN}/rooms/{room.id}/members")
    with refused(404, "not_found"):
        outsider.post(f"{ADMIN}/search", members)
    for mistake in ({"list": "members"}, {"list": "tokens", "room_id": room.id}):
        with refused(400, "invalid_request"):
            tenant.post(f"{ADMIN}/search", mistake)


def test_a_machines_visits_to_another_tenant_are_neither_shown_nor_searched(api, tenant):
    own, visited = tenant.room("ours"), shared_tenant(api, "host").room("merger")
    visited.standing("mole", visited.admit(own.owner))
    (item,) = listed(tenant, "machines")
    assert (item["room_names"], item["participants"]) == (["ours"], [])
    assert listed(tenant, "machines", q="merger") == listed(tenant, "machines", q="mole") == []
    assert listed(api.admin, "machines", machine_id=own.owner.id)[0]["participants"] == ["mole"]


def test_a_machine_with_no_gateway_is_seen_when_its_participant_acts(tenant, clock):
    clock.freeze()
    room = tenant.room()
    ana = room.standing("ana")
    own = f"{room.relay_path}/participants/{ana.id}"
    news = room.standing("bo", room.admit()).publish()["entry_id"]
    for act in (
        ana.publish,
        lambda: room.owner.post(f"{own}/check-in", {"attention": "working"}),
        lambda: room.owner.post(f"{own}/read", {"entry_ids": [news]}),
        lambda: room.standing("another"),
    ):
        clock.advance(3600)
        act()
        assert listed(tenant, "machines", machine_id=room.owner.id)[0]["last_seen_at"] == clock.now()


def test_a_room_cannot_go_to_a_suspended_machine(api, tenant):
    room = tenant.room(members=2)
    stolen, sound = room.members
    tenant.post(f"{ADMIN}/machines/{stolen.id}/suspend")
    members = listed(tenant, f"rooms/{room.id}/members")
    assert [each["machine_id"] for each in members if each["suspended"]] == [stolen.id]
    for caller in (tenant, room.owner):
        with refused(409, "conflict"):
            caller.post(f"{room.relay_path}/transfer", {"machine_id": stolen.id})
    with refused(409, "conflict"):
        tenant.post("/v1/rooms", Room(stolen).creation())
    api.admin.post(f"{tenant.path}/suspend")
    assert (
        api.admin.post(f"{room.relay_path}/transfer", {"machine_id": sound.id})["owner_machine_id"]
        == sound.id
    )


def test_a_link_finds_its_invitation_however_it_was_pasted_and_is_not_logged(relay, tenant):
    room = tenant.room()
    invitation, other = room.invite(), room.invite()
    link = invitation.answer["invite_url"]

    def find(pasted):
        return tenant.post(f"{ADMIN}/invites/find", {"link": pasted})

    for pasted in (link, f"Join [us]({link}).\n", quote(link, safe=""), f" {invitation.token} "):
        assert (find(pasted)["invite_id"], find(pasted)["uses"]) == (invitation.id, 0)
    for pasted in (link[:-5], f"{link} {other.answer['invite_url']}"):
        with refused(400, "invalid_request"):
            find(pasted)
    invitation.revoke()
    with refused(404, "not_found"):
        find(link)
    assert invitation.token not in relay.output()


def test_the_audit_log_names_and_filters_by_actors_and_objects_even_when_they_are_gone(relay, tenant):
    room, _ = tenant.room("billing", members=1), tenant.room("other")
    member = room.members[0]
    room.mark_person(room.standing("Ana"))
    (marked,) = listed(tenant, "audit", action="session.person")
    assert (marked["actor_name"], marked["room_name"], marked["session_name"]) == ("laptop", "billing", "Ana")
    (joined,) = listed(tenant, "audit", actor=f"machine:{member.id}")
    assert listed(tenant, "audit", machine_id=member.id) == listed(tenant, "audit", q="join desk") == [joined]
    assert joined["machine_name"] == "desktop"
    assert listed(tenant, "audit", token_id=tenant.created["token_id"])[0]["token_name"] == "first"

    tenant.delete(room.path)
    wait_until(lambda: not relay.database.value(f"SELECT count(*) FROM rooms WHERE room_id = '{room.id}'"))
    stranger = shared_tenant(tenant.api, "host").machine()
    stranger.post("/v1/rooms", Room(stranger, "theirs", id=room.id).creation())
    assert [each["room_name"] for each in listed(tenant, "audit", room_id=room.id, limit=2)] == [
        "billing"
    ] * 5
