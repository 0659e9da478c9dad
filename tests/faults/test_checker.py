import pytest

from tests.faults.checker import Counts, History, Message, check

A, B, C = Message(1, "a"), Message(4, "b"), Message(9, "c")


def history(*, writer=(A, B, C), reader=(A, B, C), log=(A, B, C)):
    return History([list(writer)], [list(reader), list(log)], list(log))


def test_a_sound_history_has_only_acknowledged_messages():
    assert check(history()) == Counts(acknowledged=3)


def test_a_message_that_was_stored_but_never_acknowledged_is_no_fault():
    assert check(history(writer=[A, B])) == Counts(acknowledged=2)


def test_an_acknowledged_message_that_is_not_in_the_log_is_lost():
    assert check(history(reader=[A, C], log=[A, C])) == Counts(acknowledged=3, lost=1)


def test_a_message_that_was_read_and_then_vanished_is_lost():
    assert check(history(writer=[A, B], log=[A, B])) == Counts(acknowledged=2, lost=1)


@pytest.mark.parametrize("changed", [Message(5, "b"), Message(4, "another")])
def test_a_message_whose_id_or_content_changed_is_lost(changed):
    assert check(history(reader=[A, changed, C], log=[A, changed, C])) == Counts(acknowledged=3, lost=1)


def test_a_retry_that_was_stored_again_is_duplicated():
    log = [A, Message(3, "b"), B, C]
    assert check(History([[A, B, C]], [], log)) == Counts(acknowledged=3, duplicated=1)


def test_an_entry_that_a_reader_was_given_twice_is_duplicated():
    assert check(history(reader=[A, B, A, C])) == Counts(acknowledged=3, duplicated=1)


def test_entries_that_a_reader_was_given_out_of_order_are_reordered():
    assert check(history(reader=[A, C, B])) == Counts(acknowledged=3, reordered=1)


def test_a_later_message_with_a_lower_id_is_reordered():
    assert check(history(writer=[B, A, C])) == Counts(acknowledged=3, reordered=1)


def test_an_entry_that_a_cursor_passed_over_is_skipped():
    assert check(history(reader=[A, C])) == Counts(acknowledged=3, skipped=1)


def test_the_counts_of_rooms_add_up():
    assert check(history(reader=[A]), history(reader=[A, C])) == Counts(acknowledged=6, skipped=3)
