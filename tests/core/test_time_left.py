import pytest

from menusim.core.time_left import NOT_YET_KNOWN, TimeLeft


def test_the_time_left_follows_the_pace_of_the_current_stage():
    left = TimeLeft()
    assert left.seconds(0, 0.0, "Starting") is None
    assert [left.seconds(second, second / 100, "Fast") for second in range(1, 51)][-1] == pytest.approx(50)
    slow = [left.seconds(50 + second, 0.5 + second / 1000, "Slow") for second in range(1, 11)]
    assert slow[2:] == pytest.approx([500 - second for second in range(3, 11)])


def test_no_time_is_given_while_the_stage_says_that_it_is_not_known():
    left = TimeLeft()
    assert {left.seconds(second, second / 100, f"Sampling {NOT_YET_KNOWN}") for second in range(1, 20)} == {None}
