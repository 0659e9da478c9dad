"""The checker of the participants' run finds each kind of wrong."""

from collections import Counter
from dataclasses import replace

import pytest

from tests.faults.accounts import Account, wrongs

SOUND = Account(
    pinged={"seen", "seen again", "waiting"},
    shown={"seen", "seen again"},
    unread={"seen again", "waiting"},
    owed={"why?"},
    listed={"why?", "waiting"},
    meant=Counter(["once", "twice", "twice"]),
    stored=Counter(["once", "twice", "twice"]),
)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({}, []),
        ({"unread": set()}, ["swallowed: waiting"]),
        ({"shown": set()}, ["swallowed: seen"]),
        ({"listed": {"waiting"}}, ["unlisted: why?"]),
        ({"stored": Counter(["once", "twice"])}, ["dropped: twice"]),
        ({"stored": Counter(["once", "once", "twice", "twice"])}, ["doubled: once"]),
        ({"stored": Counter(["other", "twice", "twice"])}, ["doubled: other", "dropped: once"]),
    ],
)
def test_each_wrong_is_named(change, found):
    assert wrongs(replace(SOUND, **change)) == found
