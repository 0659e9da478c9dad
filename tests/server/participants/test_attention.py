from concurrent.futures import ThreadPoolExecutor

from tests.support.builders import ids
from tests.support.waiting import wait_until


def seen(room, session):
    listed = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    return next(each for each in listed if each["session_id"] == session.id)


def check_in(actor, attention, **fields):
    return actor.machine.post(f"{actor.path}/check-in", {"attention": attention} | fields)


def test_a_name_works_until_it_stops_or_falls_silent_and_gateways_see_no_change(room, ann, clock):
    for_gateways, joined = room.sessions(), seen(room, ann)
    assert joined["attention"] == "away"
    clock.advance(60)
    check_in(ann, "working")
    assert (seen(room, ann)["attention"], "away_since" in seen(room, ann)) == ("working", False)
    clock.advance(601)
    silent = seen(room, ann)
    assert (silent["attention"], silent["away_since"] > joined["away_since"]) == ("away", True)
    check_in(ann, "working")
    check_in(ann, "away")
    stopped = seen(room, ann)
    clock.advance(60)
    check_in(ann, "away")
    assert (stopped["attention"], seen(room, ann)) == ("away", stopped)
    assert room.sessions() == for_gateways


def test_a_name_that_reads_something_new_is_away_only_since_then(room, ann, bob, clock):
    posted, joined = bob.do("post"), seen(room, ann)
    clock.advance(60)
    ann.mark(posted)
    read = seen(room, ann)
    assert (read["attention"], read["away_since"] >= joined["away_since"] + 60_000) == ("away", True)
    clock.advance(60)
    ann.mark(posted)
    bob.do("ask", to=["ann"])
    (recipient,) = bob.machine.get(f"{bob.path}/sent")[0]["recipients"]
    assert recipient["away_since"] == read["away_since"]


def test_a_name_listens_while_it_waits_and_not_for_long_after(room, ann, bob, clock):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ann.machine.request, "GET", f"{ann.path}/unread", headers={"Prefer": "wait=50"})
        wait_until(lambda: seen(room, ann)["attention"] == "listening")
        question = bob.do("ask", to=["ann"])
        assert ids(waiting.result().json()) == ids([question])
    clock.advance(6)
    (recipient,) = bob.machine.get(f"{bob.path}/sent")[0]["recipients"]
    assert (recipient["attention"], recipient["away_since"]) == ("away", seen(room, ann)["away_since"])


def test_a_name_still_listens_when_the_earlier_of_its_two_waits_ends(relay, room, ann, bob, clock):
    def wait(scope):
        options = {"params": {"scope": scope}, "headers": {"Prefer": "wait=50"}}
        return pool.submit(ann.machine.request, "GET", f"{ann.path}/unread", **options)

    def listens_until():
        return relay.database.value("SELECT attention_until FROM sessions WHERE session_id = $1", ann.id)

    with ThreadPoolExecutor() as pool:
        earlier = wait("all")
        first = wait_until(listens_until)
        later = wait("addressed")
        wait_until(lambda: listens_until() > first)
        bob.do("post")
        earlier.result()
        clock.advance(6)
        assert seen(room, ann)["attention"] == "listening"
        bob.do("ask", to=["ann"])
        later.result()


def test_a_gateways_session_is_judged_by_its_presence(room, author):
    found = []
    for state, wake_allowed in [("running", False), ("idle", True), ("idle", False)]:
        author.show(state=state, wake_allowed=wake_allowed)
        found.append(seen(room, author)["attention"])
    assert found == ["working", "listening", "away"]


def test_checking_in_marks_only_what_was_shown(ann, bob):
    first, second = (bob.do("ask", to=["ann"]) for _ in range(2))
    assert ids(check_in(ann, "working")) == ids([first, second])
    after = check_in(ann, "working", shown=ids([first]))
    assert (ids(after), after["owed"]) == (ids([second]), ids([first, second]))


def test_fifty_questions_left_open_hide_no_new_one_from_a_hook(ann, bob):
    old = [bob.do("ask", to=["ann"]) for _ in range(50)]
    ann.mark(*old[1:])
    new = bob.do("ask", to=["ann"])
    found = check_in(ann, "working")
    assert (ids(found), found["owed"]) == (ids([old[0], new]), ids([*old, new]))
