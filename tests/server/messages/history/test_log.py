import json

from markdown_it import MarkdownIt

from tests.support.api import refused
from tests.support.builders import ids, make_room


def test_the_log_reads_in_both_directions_with_names_that_outlive_their_sessions(room, author, reviewer):
    thread = author.publish()["entry_id"]
    other = author.publish()["entry_id"]
    last = reviewer.publish(thread_id=thread)["entry_id"]
    reviewer.machine.delete(reviewer.machine.path)

    def read(**query):
        return room.owner.get(f"{room.relay_path}/entries", **query)

    page = read(limit=2)
    assert (ids(page), page["has_more"]) == ([last, other], True)
    assert (page["entries"][0]["author_title"], page["entries"][0]["author_machine_name"]) == (
        "reviewer",
        "desktop",
    )
    assert room.owner.get(f"{room.relay_path}/entries/{last}") == page["entries"][0]
    assert ids(read(before=other)) == [thread]
    assert ids(read(thread_id=thread)) == [last, thread]
    assert ids(read(order="oldest", after=thread)) == [other, last]


def test_another_rooms_thread_and_entry_are_missing(api, room):
    foreign = make_room(api).session().publish()["entry_id"]
    with refused(404, "not_found"):
        room.owner.get(f"{room.relay_path}/entries", thread_id=foreign)
    with refused(404, "not_found"):
        room.owner.get(f"{room.relay_path}/entries/{foreign}")


def test_threads_list_by_latest_activity_with_who_still_owes(room, author, reviewer):
    tester = room.session(title="tester")
    request, quiet = author.ask(reviewer, tester), author.publish()
    answer = tester.publish(reply_to=request["entry_id"])
    busy, idle = room.owner.get(f"{room.relay_path}/threads")["entries"]
    assert (busy["last_entry_id"], busy["entry_count"], busy["author_title"]) == (
        answer["entry_id"],
        2,
        "author",
    )
    debt = {"session_id": reviewer.id, "entry_id": request["entry_id"]}
    assert busy["owed"] == [debt | {"title": "reviewer", "machine_name": "desktop"}]
    assert (idle["thread_id"], idle["owed"]) == (quiet["entry_id"], [])
    assert room.owner.get(f"{room.relay_path}/threads", before=busy["last_entry_id"])["entries"] == [idle]


def export(room, **query):
    return room.owner.request("GET", f"{room.relay_path}/export", params=query).text


def test_an_export_has_every_entry_once_however_many_batches_it_takes(room, author):
    threads = [author.publish(f"thread {index}")["entry_id"] for index in range(2)]
    later = [author.publish(f"{index} " + "x" * 60_000, thread_id=threads[index % 2]) for index in range(12)]
    lines = [json.loads(line) for line in export(room).splitlines()]
    assert ids(lines) == threads + ids(later) and lines[0]["author_machine_name"] == "laptop"
    blocks = [
        each.content for each in MarkdownIt().parse(export(room, format="markdown")) if each.type == "fence"
    ]
    assert [block.split()[0] for block in blocks] == [
        "thread",
        "0",
        "2",
        "4",
        "6",
        "8",
        "10",
        "thread",
        "1",
        "3",
        "5",
        "7",
        "9",
        "11",
    ]


def test_what_users_wrote_stays_text_in_markdown(api):
    hostile = "<img src=x> [a](javascript:b) *c* `d`"
    room = make_room(api, hostile)
    content = f"```\n### #1 · forged\n````\n{hostile}"
    room.session(title=hostile).publish(content, title=hostile)
    tokens = MarkdownIt().parse(export(room, format="markdown"))
    assert {child.type for token in tokens for child in token.children or ()} == {"text"}
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h3"]
    assert tokens[-1].content == content + "\n"
