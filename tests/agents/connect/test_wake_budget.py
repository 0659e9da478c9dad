import time

from relay.agents import memory


def test_a_wake_leaves_the_budget_after_an_hour_even_if_the_clock_is_set_back(tmp_path, monkeypatch):
    def woken_at(minute):
        monkeypatch.setattr(time, "time", lambda: 10**9 + minute * 60)
        return memory.may_wake(tmp_path, "scout", 1) and memory.spend_wake(tmp_path, "scout", 1)

    assert [woken_at(each) for each in (0, 59, 60, -1000, -941, -940)] == [1, 0, 1, 0, 0, 1]
