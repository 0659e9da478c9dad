from concurrent.futures import ThreadPoolExecutor

from tests.support.builders import ids
from tests.support.events import events


def pause(room):
    return room.owner.post(f"{room.relay_path}/pause")


def resume(room):
    return room.owner.post(f"{room.relay_path}/resume")


def paused(room):
    return room.owner.get(room.relay_path)["paused"]


def test_agents_get_nothing_new_until_the_resume_and_people_get_everything(room, author, reviewer):
    person = room.mark_person(room.session())
    before, mine = author.ask(reviewer, person), reviewer.show(wake_allowed=True).ask(author)
    assert pause(room)["paused_after"] == mine["entry_id"]
    held = [author.ask(reviewer, person), author.publish(reply_to=mine["entry_id"]), reviewer.wake()]
    assert pause(room)["paused_after"] == mine["entry_id"]
    assert ids(reviewer.inbox()) == ids(reviewer.pending()) == ids([before])
    assert ids(person.inbox()) == ids(person.pending()) == ids([before, held[0]])
    assert ids(room.entries())[-3:] == ids(held)
    resume(room)
    assert ids(reviewer.inbox(after=before["entry_id"])) == ids(held)


def test_an_automatic_reply_never_answers_what_the_pause_holds_back(room, author, reviewer):
    seen = author.ask(reviewer)
    pause(room)
    author.ask(reviewer, thread_id=seen["entry_id"])
    assert reviewer.publish(thread_id=seen["entry_id"])["reply_to"] == seen["entry_id"]


def test_a_cursor_misses_nothing_while_pauses_race_with_pings(room, author, reviewer):
    seen = []

    def poll():
        page = reviewer.inbox(after=seen[-1] if seen else 0, limit=50)
        seen.extend(ids(page))
        return page["has_more"]

    with ThreadPoolExecutor(3) as threads:
        sent = [threads.submit(author.publish, ping=[reviewer]) for _ in range(60)]
        while not sent[-1].done():
            for step in (pause, resume):
                step(room)
                poll()
    while poll():
        pass
    assert seen == sorted(each.result()["entry_id"] for each in sent)


def test_a_resume_wakes_a_waiting_agent_and_is_an_event(room, author, reviewer):
    pause(room)
    entry = author.publish(ping=[reviewer])
    options = {"params": {"session_id": reviewer.id}, "headers": {"Prefer": "wait=60"}}
    with ThreadPoolExecutor() as threads, events(room.owner, room) as stream:
        waiting = threads.submit(reviewer.machine.call, "GET", f"{room.path}/inbox", **options)
        resume(room)
        assert ids(waiting.result(10)) == ids([entry])
        assert stream.next("room") == {}


def test_the_ping_budget_pauses_a_thread_that_no_person_attends_and_tells_the_moderators(
    room, author, reviewer, clock
):
    person = room.mark_person(room.standing("person"))
    room.set_policy("open", ping_budget=3)
    thread = author.publish()["entry_id"]

    def chatter(count):
        for _ in range(count):
            author.show().publish(thread_id=thread, ping=[reviewer.show()])
        return paused(room)

    assert not chatter(3)
    author.publish("Another thread has its own budget.", ping=[reviewer])
    person.publish(thread_id=thread)
    assert not chatter(3)
    clock.advance(601)
    assert not chatter(3)
    assert chatter(1)
    (notice,) = person.inbox()["entries"]
    assert f"thread {thread} passed its ping budget" in notice["content"] and notice["ping"] == [person.id]
    assert room.owner.get(room.relay_path)["paused_by_thread"] == thread
    resume(room)
    assert not chatter(3)


def test_with_no_person_the_notice_reaches_a_moderators_agent(room, author, reviewer):
    room.set_policy("open", ping_budget=1)
    reviewer.publish(reply_to=author.ask(reviewer)["entry_id"])
    assert paused(room) and "ping budget" in author.inbox()["entries"][-1]["content"]
