"""The test that decides a claim about a system."""

from random import Random

import pytest

from pytest_judgesheet.stats.betting import Wager
from pytest_judgesheet.stats.sequential import Sample


@pytest.mark.parametrize("failures", range(4))
def test_on_passes_and_fails_it_decides_when_a_gate_would(failures):
    wager = Wager(0.9, 0.95)
    for _ in range(failures):
        wager.add(0, 1)
    gate = Sample(failures, failures, failures).draws_to_show(0.1, 0, 0.95)
    assert wager.draws_to_show_above(1, 1) == pytest.approx(gate, abs=1)


@pytest.mark.parametrize(
    "draws",
    [
        [(1, 1)] * 4 + [(0, 1)],
        [(0.75, 1), (0.85, 1)],
        [(1, 0.25)] * 4 + [(0.6, 1)],
    ],
    ids=["passes and fails", "scores", "light draws that pass"],
)
@pytest.mark.parametrize("bold", [False, True])
def test_a_mean_at_the_limit_seldom_passes(draws, bold):
    dice, passed = Random(0), 0
    for _ in range(300):
        wager = Wager(0.8, 0.95, bold)
        passed += any(wager.add(*dice.choice(draws)) or wager.shows_above for _ in range(200))
    assert passed <= 15


def test_its_bounds_are_the_limits_that_it_would_decide():
    def after(limit):
        wager = Wager(limit, 0.95)
        for value in (1, 1, 0.5, 1, 0) * 10:
            wager.add(value, 1)
        return wager

    low, high = after(0.5).bound(upper=False), after(0.5).bound(upper=True)
    assert [after(low + step).shows_above for step in (-0.001, 0.001)] == [True, False]
    assert [after(high + step).shows_below for step in (-0.001, 0.001)] == [False, True]
