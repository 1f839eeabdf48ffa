"""The survival endpoint's normal approximation, against trials drawn patient by patient."""

import pytest

from benchmarks.survival_error import compare


def test_computed_results_are_close_to_those_of_whole_trials():
    null, alternative = (compare(150, 1, ratio, trials=500, rng=1) for ratio in (1, 0.65))
    for row in (null, alternative):
        assert row.simulated_success == pytest.approx(row.success, abs=3 * row.standard_error + 0.005)
        assert row.simulated_events == pytest.approx(row.events, rel=0.05)
    assert abs(alternative.simulated_success - null.success) > 10 * alternative.standard_error
