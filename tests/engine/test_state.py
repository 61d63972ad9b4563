import numpy as np
import pytest

from samecar.engine.state import StageState


def play(state, refresh, step):
    """Run a stage on a pretend clock, and return the progress at each step."""
    progress = []
    while not state.finished:
        now = [refresh]
        for place in state.steps_of_round(lambda now=now: now[0]):
            progress.append(place)
            now[0] += step
        state.spent += now[0]
    return progress


def test_without_a_budget_the_counts_hold():
    assert play(StageState(2, 3), refresh=9, step=9) == pytest.approx(np.arange(6) / 6)


@pytest.mark.parametrize(("refresh", "step"), [(1, 1), (10, 0.5), (0.1, 0.01), (100, 2)])
def test_a_budget_is_filled_and_leaves_time_to_finish(refresh, step):
    state = StageState(6, 80, seconds=600)
    progress = play(state, refresh, step)
    assert state.spent + refresh == pytest.approx(600, abs=step + refresh)
    assert progress == sorted(progress)
    assert progress[-1] > 0.95
    assert len(progress) * step > 0.45 * 600


def test_a_budget_that_is_already_spent_still_takes_one_step():
    assert len(play(StageState(6, 80, seconds=1), refresh=5, step=1)) == 1
