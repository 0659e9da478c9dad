"""The relay compares hashes of changed files."""

import pytest

from relay.client import Invalid, Participant
from relay.server.work.overlaps.report import SETS_PER_MACHINE
from relay.shared.overlaps import MOST_FILES, MOST_HASHES
from tests.cli.colleague import link_to
from tests.support.builders import make_room
from tests.support.clock import Clock
from tests.support.jobs import after_jobs
from tests.support.server import RelayProcess

HERE, THERE = "a" * 32, "b" * 32


def files(*numbers):
    return {f"{each:024x}": "0" * 8 for each in numbers}


def shared(me, checkout):
    return [(int(each.file, 16), each.name) for each in me.overlaps.own(checkout).shared]


def pair(room, folder):
    return [
        Participant.join(link_to(room), name, machine=name, home=folder / name) for name in ("api", "web")
    ]


def test_two_learn_what_they_share_until_one_no_longer_reports_it(room, tmp_path):
    api, web = pair(room, tmp_path)
    api.overlaps.report(HERE, files(1, 2, 3))
    web.overlaps.report(THERE, files(2, 3, 4))
    assert shared(api, HERE) == [(2, "web/web"), (3, "web/web")]
    assert shared(web, THERE) == [(2, "api/api"), (3, "api/api")]
    assert [(each.names, each.files) for each in api.overlaps.list()] == [(["api/api", "web/web"], 2)]
    web.overlaps.report(THERE, files(4))
    assert shared(api, HERE) == api.overlaps.list() == []


def test_one_checkout_one_name_or_another_room_is_no_overlap(api, room, tmp_path):
    one, other = pair(room, tmp_path)
    stranger = Participant.join(link_to(make_room(api)), "web", home=tmp_path / "stranger")
    for who, checkout, number in ((one, HERE, 1), (other, HERE, 1), (stranger, THERE, 1)):
        who.overlaps.report(checkout, files(number))
    assert shared(one, HERE) == []
    one.overlaps.report(HERE, files(2))
    one.overlaps.report(THERE, files(2))
    assert shared(one, HERE) == one.overlaps.list() == []


def test_a_change_outlives_its_name_and_only_its_machine_can_settle_it(room, tmp_path):
    api, web = pair(room, tmp_path)
    second = api.with_key().borrow("api-2", "first")
    second.overlaps.report(HERE, files(1))
    second.leave()
    again = api.with_key().borrow("api-2", "second")
    again.overlaps.report("c" * 32, files(1))
    assert shared(again, "c" * 32) == []
    again.overlaps.report("c" * 32, {})
    web.overlaps.report(THERE, files(1))
    web.overlaps.report(HERE, settled=files(1))
    assert shared(web, THERE) == [(1, "api/api-2")]
    api.overlaps.report(HERE, settled=files(1))
    assert shared(web, THERE) == []


def test_what_is_kept_is_bounded_and_no_path_is_taken(room, tmp_path):
    api, web = pair(room, tmp_path)
    for refused in ({"src/cart.py": "0" * 8}, files(*range(MOST_HASHES + 1))):
        with pytest.raises(Invalid):
            api.overlaps.report(HERE, refused)
    most = files(*range(MOST_HASHES))
    api.overlaps.report(HERE, most, settled=files(*range(MOST_FILES)))
    web.overlaps.report(THERE, most)
    assert api.overlaps.list()[0].files == MOST_HASHES
    for number in range(SETS_PER_MACHINE):
        api.overlaps.report(f"{number:032x}", files(MOST_HASHES))
    assert api.overlaps.list() == []


@pytest.mark.slow
def test_a_change_is_remembered_for_a_day(scratch, database, tmp_path):
    with RelayProcess(scratch, database) as relay, Clock(database) as clock:
        api, web = pair(make_room(relay.api), tmp_path)
        clock.freeze()
        api.overlaps.report(HERE, files(1))
        clock.advance(24 * 3600)
        web.overlaps.report(THERE, files(1))
        assert shared(web, THERE) == [(1, "api/api")]
        clock.advance(600)
        assert shared(web, THERE) == []
        after_jobs(relay, lambda: database.value("SELECT count(*) FROM changed_files") == 1)
