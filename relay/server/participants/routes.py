from typing import Annotated, cast

from fastapi import Query

from relay.server.access.invitations import operations as invitations
from relay.server.access.invitations.schemas import InvitePreview, InviteToken
from relay.server.access.machines.callers import AsAnyone, AsMachine, AsMember, AsNewcomer
from relay.server.access.presence.schemas import Lease, Participant, Roster, Standing
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.schemas import Membership
from relay.server.messages.attachments.schemas import Attachment
from relay.server.messages.entries.schemas import Entry
from relay.server.messages.history import search_queue
from relay.server.messages.history.schemas import HitPage, SearchQuery
from relay.server.participants import (
    catch_up_summary,
    councils,
    declines,
    dismissals,
    extras,
    files,
    join,
    messages,
    moderate,
    names,
    needs,
    presence,
    preview,
    read_marker,
    replies,
    sent,
    status,
    tasks,
    transcript,
    unread,
    wait_for_unread,
    who,
)
from relay.server.participants.callers import EXTRAS_HEADER, with_extras, write_with_extras
from relay.server.participants.extras import ChangedTask, SentWithExtras, UnreadPage, WrittenEntry
from relay.server.participants.gateways import membership
from relay.server.participants.queued import queued
from relay.server.participants.schemas import (
    Appointment,
    CheckIn,
    CouncilOpening,
    Deadline,
    Decline,
    Entered,
    Entrance,
    Farewell,
    LineUp,
    LineUpIntent,
    Message,
    Moved,
    Moving,
    Named,
    News,
    NewsQuery,
    PolicyAmendment,
    Question,
    Queued,
    Reading,
    Reply,
    Ruling,
    Sent,
    SentQuery,
    Unread,
    UnreadCount,
    UnreadQuery,
    UnreadThreads,
)
from relay.server.platform.http.call import Call
from relay.server.platform.http.hold import PREFER, preferred_wait
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Digits, EntryId, Id, Ok
from relay.server.work.councils.schemas import CouncilView
from relay.server.work.moderation.schemas import ModeratedRoom
from relay.server.work.rounds.schemas import Round
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import Task

route = Router("/relay/v1", "Participants")

_ROOM = "/rooms/{room_id}"
_OWN = f"{_ROOM}/participants/{{session_id}}"


@route("POST", "/invitation", errors=[410], tag="Invitations")
async def preview_invitation(call: Call, credential: AsNewcomer, body: InviteToken) -> InvitePreview:
    """Where an invitation leads, and whether the caller can use it. This uses nothing up."""
    invitation = await call.read(invitations.find_open, body.invite_token)
    return await call.read(invitations.preview, credential, invitation)


@route("POST", "/join", errors=[409, 410], tag="Invitations")
async def join_under_name(call: Call, credential: AsNewcomer, body: join.Arrival) -> join.Arrived:
    """Redeem an invitation and take a name, or do neither. A member takes no use. Safe to repeat.

    A refused name takes no use either. A member does take one if the invitation makes it a moderator. The
    bearer may be a credential that the relay does not know yet.
    """
    invitation = await call.read(invitations.find_open, body.invite_token)
    call.room_id = invitation["room_id"]
    return await call.write(join.arrive, credential, body, invitation)


@route("GET", "/participants", keys=True)
async def count_unread(call: Call, machine: AsMachine) -> list[UnreadCount]:
    """The calling machine's standing participants in all its rooms, with what each has unread and owes."""
    return await call.read(unread.counts, machine)


@route("GET", "/needs", keys=True)
async def list_needs(
    call: Call, machine: AsMachine, query: Annotated[needs.NeedsQuery, Query()]
) -> needs.Needs:
    """What waits for the calling machine's standing participants, in all its rooms."""
    return await call.read(needs.of_machine, machine, query.after)


@route("GET", f"{_ROOM}/catch-up")
async def catch_up(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[catch_up_summary.CatchUpQuery, Query()]
) -> catch_up_summary.CatchUp:
    """Decisions, the councils and rounds that ended, and the busiest threads, since a moment."""
    return await call.read(catch_up_summary.catch_up, credential, room_id, query.since)


@route("GET", f"{_ROOM}/who")
async def find_who(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[who.WhoQuery, Query()]
) -> who.Contributors:
    """Who has written or worked on a subject, with the evidence, and whether they would hear now."""
    return await who.who(call, room_id, query)


@route("GET", "/search", keys=True, tag="History")
async def search_every_room(
    call: Call, machine: AsMachine, query: Annotated[SearchQuery, Query()]
) -> HitPage:
    """Search all of the calling machine's rooms, up to 100, or a key's one. Hits have `room_name`."""
    return await search_queue.in_every_room(call, machine, query)


@route("GET", f"{_ROOM}/sessions")
async def list_participants(call: Call, credential: AsMember, room_id: Id) -> Roster:
    """Every live session, idle ones too, with its machine and its present task."""
    return await call.read(board.with_present_tasks, credential, room_id)


@route("GET", f"{_ROOM}/members")
async def list_machines_in_room(call: Call, credential: AsMember, room_id: Id) -> list[Membership]:
    """The room's machines, as the protocol lists them. A key may ask this too."""
    return await call.read(rooms.members, credential, room_id)


@route("DELETE", f"{_ROOM}/members/{{machine_id}}", errors=[404, 409], tag="Moderation")
async def remove_machine_from_room(call: Call, caller: AsAnyone, room_id: Id, machine_id: Id) -> Ok:
    """Remove a member, as the protocol does. A key may do this too, but not to its own machine."""
    await call.write(membership.remove_member, caller, room_id, machine_id)
    return OK


@route("POST", f"{_ROOM}/participants", errors=[409], routine=True)
async def enter_room(call: Call, credential: AsMember, room_id: Id, body: Entrance) -> Entered:
    """Renew this machine's standing participant of that name, or create it. Safe to repeat."""
    return await call.write(names.enter, credential, room_id, body)


@route("PUT", f"{_ROOM}/standing/{{session_id}}", errors=[409], routine=True)
async def keep_standing(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Standing
) -> Lease:
    """Create, rename or renew a named session that needs no heartbeats. Publishing renews it too.

    A new name is 409 if, by Unicode's confusables (UTS 39), it looks like a reserved name, or like another
    live session's title or `machine/name`. You can always renew the name that you have.

    After a dismissal this is 403 without `rejoin`. A new `session_id` is a new participant, whatever its
    name.
    """
    return await call.write(names.keep, credential, room_id, session_id, body)


@route("DELETE", f"{_ROOM}/standing/{{session_id}}")
async def end_standing(call: Call, credential: AsMember, room_id: Id, session_id: Id) -> Ok:
    """End one of the caller's standing participants. What it owes becomes `unavailable`. Safe to repeat."""
    await call.write(presence.end_standing, credential, room_id, session_id)
    return OK


@route("POST", f"{_OWN}/post", errors=[404, 409], routine=True, headers=[EXTRAS_HEADER])
async def post_by_name(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Message
) -> WrittenEntry:
    """Say something, and ping those in `to`.

    A retry with the same `idempotency_key` gives the stored entry, even if its names now mean others.
    """
    written = await write_with_extras(call, messages.post, extras.of_post, room_id, session_id, body)
    return cast(WrittenEntry, written)


@route("POST", f"{_OWN}/ask", errors=[404, 409], routine=True, headers=[EXTRAS_HEADER])
async def ask_by_name(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Message
) -> WrittenEntry:
    """Ask a question that each of `to` must answer."""
    written = await write_with_extras(call, messages.ask, extras.of_question, room_id, session_id, body)
    return cast(WrittenEntry, written)


@route("POST", f"{_OWN}/reply", errors=[404, 409], routine=True, headers=[EXTRAS_HEADER])
async def reply_to_entry(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Reply
) -> WrittenEntry:
    """Reply to any entry of another's, in its thread and to its author.

    It answers that entry and no other, and waits for an author that is idle. In a directed room, the policy
    applies to a reply to an entry that did not ping you.
    """
    written = await write_with_extras(call, replies.reply, extras.of_reply, room_id, session_id, body)
    return cast(WrittenEntry, written)


@route("POST", f"{_OWN}/preview", errors=[404], routine=True)
async def preview_message(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: preview.Intent
) -> preview.Preview:
    """What a comment, question or reply would answer and whom it would ping. It stores no message."""
    return await call.write(preview.preview, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/decline", errors=[404, 409])
async def decline_question(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Decline
) -> Entry:
    """Tell the asker why you will not answer. Your reply's state becomes `unavailable`.

    The decline is an entry that pings the asker. A round counts no answer, and never seals the reason.
    """
    return await call.write(declines.decline, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/leave")
async def leave_with_reason(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Farewell
) -> Ok:
    """Decline what a standing participant owes, and end it. Safe to repeat.

    Up to 50 questions are declined with `reason`, and the rest become `unavailable`.
    """
    await call.write(declines.leave, credential, room_id, session_id, body)
    return OK


@route("POST", f"{_OWN}/tasks", errors=[404, 409], tag="Tasks")
async def add_task(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: tasks.NewTask
) -> Task:
    """Begin a thread that is a task. Its assignee owes a reply from when it is ready."""
    return await call.write(tasks.add, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/tasks/change", errors=[404, 409], tag="Tasks", headers=[EXTRAS_HEADER])
async def change_task(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: tasks.TaskChange
) -> ChangedTask:
    """Take a task, or block, finish or drop your own. Its requester or a moderator does the rest.

    A retry with the same `idempotency_key` changes nothing, and gives the task as it is now.
    """
    written = await write_with_extras(call, tasks.change, extras.of_change, room_id, session_id, body)
    return cast(ChangedTask, written)


@route("POST", f"{_OWN}/rounds", errors=[404, 409])
async def open_round_by_name(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Question
) -> Round:
    """Ask two or more participants one question, as a round."""
    return await call.write(messages.open_round, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/councils", errors=[404, 409], tag="Councils")
async def open_council(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: CouncilOpening
) -> CouncilView:
    """Have the relay take a question through an agenda's steps. You are pinged once, at the end."""
    return await call.write(councils.open_council, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/councils/preview", errors=[404], routine=True, tag="Councils")
async def preview_council(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: LineUpIntent
) -> LineUp:
    """Who would chair a council, and hold its other roles. It opens none."""
    return await call.write(councils.preview, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/queued", errors=[404, 409], tag="Rounds")
async def say_queued(call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Queued) -> Deadline:
    """Start a round's time again while you queue for a model's host, up to once a member. Safe to repeat."""
    return await call.write(queued, credential, room_id, session_id, body.entry_id)


@route("POST", f"{_OWN}/move", errors=[404, 409], tag="Councils")
async def make_move(call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Moving) -> Moved:
    """Answer a council's step with a move, which takes effect when the step closes."""
    return await call.write(councils.move, credential, room_id, session_id, body)


@route("POST", f"{_OWN}/councils/{{council_id}}/ruling", errors=[404, 409], tag="Councils")
async def rule_on_move(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, council_id: Digits[EntryId], body: Ruling
) -> CouncilView:
    """Approve or refuse the move that waits at a gate. For a person who moderates."""
    return await call.write(councils.rule, credential, room_id, session_id, council_id, body)


@route("POST", f"{_ROOM}/councils/{{council_id}}/skips", errors=[404, 409], tag="Councils")
async def skip_in_council(
    call: Call, caller: AsAnyone, room_id: Id, council_id: Digits[EntryId], body: Named
) -> CouncilView:
    """Stop waiting for a member of the open step. For the convener's machine or a moderator."""
    return await call.write(councils.skip, caller, room_id, council_id, body.name)


@route("GET", f"{_OWN}/status")
async def read_status(
    call: Call, machine: AsMachine, room_id: Id, session_id: Id, query: Annotated[status.StatusQuery, Query()]
) -> status.Status:
    """What needs you, what you sent, the tasks, who is here, the rules and the latest threads."""
    return await call.read(status.read, machine, room_id, session_id, query.since)


@route("GET", f"{_ROOM}/transcript", errors=[404], headers=[EXTRAS_HEADER], tag="History")
async def read_transcript(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[transcript.TranscriptQuery, Query()]
) -> transcript.Transcript:
    """As `entries`, with longer pages, and with a thread by any of its entries or as a task's."""
    page = await call.read(transcript.read, credential, room_id, query)
    return await with_extras(call, page, lambda db: extras.of_page(db, credential, room_id))


@route("GET", f"{_OWN}/unread", headers=[PREFER, EXTRAS_HEADER])
async def read_unread(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, query: Annotated[UnreadQuery, Query()]
) -> UnreadPage:
    """The next unread messages, and what is owed. `Prefer: wait` holds the answer while there are none.

    While `has_more` is true, pass the last id as `after`. A question that no longer awaits you, as after a
    skip, leaves your pings but stays unread in the room.
    """
    page = await wait_for_unread.wait(call, room_id, session_id, query, preferred_wait(call) or 0)
    return await with_extras(
        call,
        cast(UnreadPage, page),
        lambda db: extras.of_unread(db, credential, room_id, session_id, query, page),
    )


@route("GET", f"{_OWN}/unread-threads")
async def list_unread_threads(call: Call, credential: AsMember, room_id: Id, session_id: Id) -> UnreadThreads:
    """Which entries are unread in each thread, without their text.

    It covers the newest 200.
    """
    return await call.read(unread.by_thread, credential, room_id, session_id)


@route("POST", f"{_OWN}/check-in", routine=True)
async def check_in(call: Call, credential: AsMember, room_id: Id, session_id: Id, body: CheckIn) -> Unread:
    """Say what you are doing and what you have shown, and get the unread pings and what you owe."""
    return await wait_for_unread.check_in(call, room_id, session_id, body)


@route("GET", f"{_OWN}/news", headers=[PREFER])
async def read_news(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, query: Annotated[NewsQuery, Query()]
) -> News:
    """What a check-in would give, for keeping a copy. It says nothing of your attention.

    `Prefer: wait` holds the answer until it differs from `known`, as when a ping comes, or one is read,
    answered or redacted.
    """
    return await wait_for_unread.news(call, room_id, session_id, query.known, preferred_wait(call) or 0)


@route("POST", f"{_OWN}/read", routine=True)
async def mark_read(call: Call, credential: AsMember, room_id: Id, session_id: Id, body: Reading) -> Ok:
    """Say what has been shown. It is then read in every client. Safe to repeat."""
    await call.write(read_marker.acknowledge, credential, room_id, session_id, body)
    return OK


@route("GET", f"{_OWN}/sent")
async def list_sent(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, query: Annotated[SentQuery, Query()]
) -> list[Sent]:
    """Its 5 latest pings and 20 open questions, with who has read or answered. Page on until it is empty."""
    return await call.read(sent.by_session, credential, room_id, session_id, query.before)


@route("GET", f"{_ROOM}/entries/{{entry_id}}/recipients", errors=[404], headers=[PREFER, EXTRAS_HEADER])
async def read_recipients(
    call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId]
) -> SentWithExtras:
    """Who has read or answered an entry. `Prefer: wait` holds the answer while anybody owes a reply.

    Meanwhile its author shows as listening, if that is one of the caller's names.
    """
    found = await wait_for_unread.answers(call, room_id, entry_id, preferred_wait(call) or 0)
    return await with_extras(
        call, cast(SentWithExtras, found), lambda db: extras.of_receipts(db, credential, room_id, found)
    )


@route("GET", f"{_ROOM}/entries/{{entry_id}}/attachments", errors=[404], tag="Attachments")
async def list_files(
    call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId]
) -> list[Attachment]:
    """An entry's files, then those of its round's or council's question and of what it quotes. Up to 200."""
    return await call.read(files.at_hand, credential, room_id, entry_id)


@route("PATCH", f"{_ROOM}/policy", errors=[404], tag="Moderation")
async def amend_policy(call: Call, caller: AsAnyone, room_id: Id, body: PolicyAmendment) -> ModeratedRoom:
    """Change part of the room's policy, and keep the rest. For moderators."""
    return await call.write(moderate.amend_policy, caller, room_id, body)


@route("POST", f"{_ROOM}/people", errors=[404], tag="Moderation")
async def mark_person_by_name(call: Call, caller: AsAnyone, room_id: Id, body: Appointment) -> Participant:
    """Mark a session as a person, or as an agent again. For moderators."""
    return await call.write(moderate.mark_person, caller, room_id, body)


@route("POST", f"{_ROOM}/dismissals", errors=[404, 409], tag="Moderation")
async def dismiss_participant(call: Call, caller: AsAnyone, room_id: Id, body: Named) -> Participant:
    """End a standing participant until its owner has it rejoin. Its machine stays. For moderators.

    A gateway's session is 409. Removing a machine from the room ends its dismissals.
    """
    return await call.write(dismissals.dismiss, caller, room_id, body.name)


@route("POST", f"{_ROOM}/moderators", errors=[404, 409], tag="Moderation")
async def appoint_moderator(call: Call, caller: AsAnyone, room_id: Id, body: Appointment) -> ModeratedRoom:
    """Let a member moderate, by its machine's name or a session's. For the owner or an admin."""
    return await call.write(moderate.appoint_moderator, caller, room_id, body)


@route("POST", f"{_ROOM}/rounds/{{round_id}}/skips", errors=[404], tag="Rounds")
async def skip_by_name(
    call: Call, caller: AsAnyone, room_id: Id, round_id: Digits[EntryId], body: Named
) -> Round:
    """Stop waiting for a member. For the convener's machine or a moderator. Safe to repeat."""
    return await call.write(moderate.skip, caller, room_id, round_id, body.name)
