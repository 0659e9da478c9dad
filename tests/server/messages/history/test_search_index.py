import unicodedata

from relay.server.messages.entries import words
from tests.server.messages.history.test_search import search
from tests.support.builders import ids
from tests.support.history import fill, wait_until_indexed

CHINESE = "".join(chr(0x4E00 + index) for index in range(20_000))


def test_a_publish_indexes_only_the_beginning_of_a_long_text_and_a_job_the_rest(relay, room, author):
    entry = author.publish(CHINESE)
    assert ids(search(room, CHINESE[:3])) == [entry["entry_id"]]
    wait_until_indexed(relay.database, room)
    assert ids(search(room, CHINESE[-3:])) == [entry["entry_id"]]
    # The row was written by the publish, with its thread's, and again by another transaction.
    assert relay.database.value(
        "SELECT entries.xmin <> threads.xmin FROM entries JOIN threads USING (room_id) WHERE room_id = $1",
        room.id,
    )


def test_a_publish_indexes_about_as_many_words_in_any_script():
    english, korean = "word " * 5000, "한" * 5000
    assert len(words.split(words.beginning(english))[0]) == 1639
    for text in (CHINESE, korean, " ".join(CHINESE)):
        assert sum(map(len, words.split(words.beginning(text)))) < 800
    assert words.beginning(f"中 {english}"[:8000]) == f"中 {english}"[:8000]


def test_no_long_run_of_combining_marks_is_ever_sorted(monkeypatch):
    normalize, runs = unicodedata.normalize, []

    def measured(form, text):
        marks = "".join("x" if unicodedata.combining(normalize("NFKD", each)[0]) else " " for each in text)
        runs.extend(map(len, marks.split()))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measured)
    for marks in ("\u05b1\u05b0", "\u0f73", "\uff9e\u05b0", "\u05b1\u00ad\u05b0"):
        assert words.split(f"one {marks * 500} two")[0] == ["one", "two"]
    assert 0 < max(runs) <= 32


def test_after_postgres_is_upgraded_only_entries_whose_stems_differ_are_written_again(
    relay, room, author, reviewer
):
    last = fill(relay.database, author, reviewer, 450, 1)
    stale, secret = author.publish("We added it.", kind="complain"), author.publish("zebrafish")
    room.owner.post(f"{room.relay_path}/entries/{secret['entry_id']}/redact")
    versions = "SELECT xmin::text FROM entries WHERE room_id = $1 AND entry_id <= $2 AND title IS NULL"
    before = relay.database.rows(versions, room.id, last)
    relay.database.execute(
        "UPDATE entries SET words = ts_delete(words, ts_lexize('relay_stems', 'added'))"
        " WHERE room_id = $1 AND entry_id = $2",
        room.id,
        stale["entry_id"],
    )
    assert not ids(search(room, "added"))
    relay.database.execute("UPDATE rooms SET stemmed_by = 14 WHERE room_id = $1", room.id)
    wait_until_indexed(relay.database, room)
    assert ids(search(room, "added", kind="complain", author="author")) == [stale["entry_id"]]
    assert not ids(search(room, "zebrafish or redacted"))
    assert relay.database.rows(versions, room.id, last) == before
