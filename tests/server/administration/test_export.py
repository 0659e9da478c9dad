"""A tenant's export has all that deleting the tenant would erase."""

import json
from types import SimpleNamespace

import pytest

from relay.server.administration.export_tables import EXEMPT, EXPORTED
from tests.support.attachments import say
from tests.support.councils import Council, agenda, step
from tests.support.notices import Subscription, shared_receiver
from tests.support.rounds import Round
from tests.support.tenants import Tenant


def export(tenant, by=None):
    text = (by or tenant).request("GET", f"{tenant.path}/export").text
    lines = [json.loads(line) for line in text.split("\n")[:-1]]
    assert (lines[0]["format"], lines[-1]) == (1, {"type": "end"})
    return text, lambda kind, **fields: [
        each for each in lines if each["type"] == kind and fields.items() <= each.items()
    ]


def busy_tenant(api):
    tenant = Tenant(api)
    room = tenant.room(members=1)
    lead, ana, bo = room.mark_person(room.standing("lead")), room.standing("ana"), room.standing("bo")
    subscription = Subscription(lead, shared_receiver(), "/hidden-path", after_seconds=3600)
    room.owner.post(f"{room.relay_path}/keys", {"name": "ana"})
    fix = say(room.session(), "post", {"fix.diff": b"+1\n"})
    room.owner.put(f"{room.relay_path}/participants/{lead.id}/pins/{fix['entry_id']}")
    room.owner.post(f"{room.relay_path}/participants", {"name": "bo", "about": "The cart"})
    round = Round(lead, ana, bo)
    for member in (ana, bo):
        round.answer(member, f"Round answer of {member.title}.")
    round.as_convener("decision", decision="Merge.", dissent="Bo would wait.")
    council = Council(lead, ana, bo, agenda=agenda(step("propose"), step("weigh", "chair", sees=["propose"])))
    answers = [council.answer(member, f"Proposal of {member.title}.") for member in (ana, bo)]
    council.until(lambda found: len(found["steps"]) == 2)
    correction = lead.publish("CORRECTION: We have no Redis.", thread_id=council.id)
    council.cancel()
    room.owner.post(f"{room.relay_path}/participants/{lead.id}/tasks", {"content": "Cart API", "to": "bo"})
    return SimpleNamespace(**locals())


def test_every_table_is_exported_or_exempt_for_a_reason(relay):
    tables = relay.database.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    assert {each["tablename"] for each in tables} - set(EXEMPT) == set(EXPORTED)
    assert all(EXEMPT.values())


def test_an_export_says_what_a_participant_read_and_skipped(api):
    tenant = Tenant(api)
    room = tenant.room()
    ana, author = room.standing("ana"), room.session()
    first, skipped, last = (author.publish()["entry_id"] for _ in range(3))
    room.owner.post(f"{room.relay_path}/participants/{ana.id}/read", {"entry_ids": [first, last]})
    (session,) = export(tenant)[1]("session", title="ana", read_through=last)
    ((start, end),) = session["skipped"]
    assert first < start <= skipped <= end < last


def test_an_export_does_not_call_skipped_what_was_read_later(api):
    tenant = Tenant(api)
    room = tenant.room()
    ana, author = room.standing("ana"), room.session()
    _, second, third, last = (author.publish()["entry_id"] for _ in range(4))
    for reading in ({"entry_ids": [last]}, {"through": second}):
        room.owner.post(f"{room.relay_path}/participants/{ana.id}/read", reading)
    (session,) = export(tenant)[1]("session", title="ana", read_through=last)
    ((start, end),) = session["skipped"]
    assert second < start <= third <= end < last


def test_an_export_has_councils_rounds_agendas_and_briefs_even_of_a_suspended_tenant(api):
    busy = busy_tenant(api)
    round, council = busy.round, busy.council
    views, briefs = (round.get(), council.get()), (round.brief(), council.brief())
    api.admin.post(f"{busy.tenant.path}/suspend")
    _, lines = export(busy.tenant, by=api.admin)

    assert [kind for kind in EXPORTED.values() if not lines(kind)] == ["subscription"]
    assert lines("round", **views[0]) and lines("decision", decision="Merge.", dissent="Bo would wait.")
    (found,) = lines("council", **views[1])
    assert [each["prompt"] for each in found["agenda"]["steps"]] == ["Do propose.", "Do weigh."]
    assert found["corrections"] == [busy.correction["entry_id"]]
    assert len(lines("round", council_id=council.id)) == 2
    assert tuple(each["markdown"] for each in lines("brief")) == briefs
    assert lines("session", title="lead", person=True) and lines("room", mode="open")
    assert lines("pin", entry_id=busy.fix["entry_id"], pinned_by="lead")
    assert lines("task", state="offered", holder_title="bo")
    assert lines("session", title="bo", about="The cart")
    assert lines("entry", entry_id=busy.correction["entry_id"], by_person=True)


def test_an_export_has_no_secret_no_redacted_text_and_no_sealed_answer(api):
    busy = busy_tenant(api)
    room, council = busy.room, busy.council
    Round(busy.lead, busy.ana, busy.bo).answer(busy.ana, "Still sealed.")
    Council(busy.lead, busy.ana, busy.bo).answer(busy.ana, "Still sealed.")
    erased = ["Proposal of ana", "Do weigh", "Bo would wait"]
    assert [each for each in erased if each not in export(busy.tenant)[0]] == []
    weighing, decision = council.get()["steps"][1]["round_id"], busy.round.get()["decision_entry_id"]
    for entry_id in (busy.answers[0]["entry_id"], weighing, decision):
        room.owner.post(f"{room.relay_path}/entries/{entry_id}/redact")

    text, lines = export(busy.tenant)
    secrets = ["hidden-path", busy.subscription.added["secret"], room.owner.token, "_hash"]
    assert [each for each in (*erased, *secrets, "Still sealed") if each in text] == []
    assert "Proposal of bo" in text and "Do propose" in text
    assert lines("subscription", subscription_id=busy.subscription.id) and lines("room", sealed_answers=2)


@pytest.mark.slow
def test_rows_and_briefs_that_take_several_pages_are_whole(api):
    tenant = Tenant(api)
    room = tenant.room()
    lead, *members = (room.standing(f"member {at}") for at in range(21))
    for _ in range(25):
        lead.publish(ping=[each.id for each in members])
    round = Round(lead, *members, sealed=False)
    for member in members:
        round.answer(member, "é" + "long " * 12_000)
    _, lines = export(tenant)
    assert (
        len({(each["entry_id"], each["session_id"]) for each in lines("delivery")})
        == len(lines("delivery"))
        > 520
    )
    first, second = lines("brief")
    assert (first["markdown"] + second["markdown"], second["start"]) == (
        round.brief(),
        len(first["markdown"]),
    )
