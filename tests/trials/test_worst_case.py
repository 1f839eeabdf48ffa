"""The greatest type I error over control values, against a scan of them."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from monitoring import Design, load_example, smallest_size, threshold_map
from monitoring.search.influence import drift

ROBUST = [{"weight": 0.9, "beta": [150, 350]}, {"weight": 0.1, "beta": [1, 1]}]


def one_look_errors(design, controls):
    """Sum the two binomials over the pairs of counts that succeed, for a design of one look."""
    size = int(design.looks[0]) // 2
    table, counts = design.boundaries(look=1), np.arange(size + 1)
    wins = (counts[:, None] >= table["success_from"].to_numpy()) & (
        counts[:, None] <= table["success_to"].to_numpy()
    )
    chances = stats.binom.pmf(counts, size, np.asarray(controls)[:, None])
    return np.einsum("ci,ij,cj->c", chances, wins, chances)


def random_design(seed):
    rng = np.random.default_rng(seed)
    worth, mean = rng.uniform(20, 400), rng.uniform(0.15, 0.6)
    prior = [{"weight": 0.9, "beta": [worth * mean, worth * (1 - mean)]}, {"weight": 0.1, "beta": [1, 1]}]
    return Design(
        looks=[2 * int(rng.integers(30, 120))],
        endpoint={
            "kind": "two-arm-binary",
            "prior": {"beta": [1, 1]},
            "control_prior": prior if seed % 2 else None,
        },
        rules=[{"decision": "success", "above": 0, "probability": 0.975}],
        planning={"alternative": 0.15, "control": round(mean, 2)},
    )


def test_a_narrow_peak_between_grid_points_is_found():
    design = load_example("mortality").with_prior({"beta": [1, 1]}, control_prior=ROBUST)
    found, dense = drift(design), np.linspace(0.1, 0.55, 901)
    scanned = design.operating_characteristics([0], control=dense, overrule="futility").chance("success")
    assert (found.greatest.error, found.greatest.control) == approx(
        (scanned.max(), dense[scanned.argmax()]), rel=2e-3
    )
    assert found.greatest.error >= scanned.max() > 0.175
    assert f"{found.greatest.error:.2%}" in found.describe()
    assert np.sort(found.errors)[-2] < 0.17


@pytest.mark.parametrize("seed", range(8))
def test_calibration_holds_between_the_grid_points_of_the_reports_range(seed):
    design = random_design(seed)
    shown, found = drift(design).table["control"], design.calibration(alpha=0.025)
    dense = np.linspace(shown.min(), shown.max(), 4001)
    assert one_look_errors(found.design, dense).max() == approx(found.error, rel=1e-4)
    assert one_look_errors(found.design, dense).max() <= 0.025
    looser = design.replace(rules=[design.to_dict()["rules"][0] | {"probability": found.threshold - 0.004}])
    assert one_look_errors(looser, dense).max() > 0.025


def test_two_control_rates_stand_for_the_range_between_them():
    design = random_design(1).with_prior({"beta": [1, 1]}, control_prior=ROBUST)
    found, dense = design.calibration(alpha=0.025, control=[0.3, 0.7]), np.linspace(0.3, 0.7, 2001)
    assert (
        2 * one_look_errors(found.design, [0.3, 0.7]).max()
        < one_look_errors(found.design, dense).max()
        <= 0.025
    )
    assert found.table["error"].max() == approx(found.error)


def test_sizes_and_maps_cover_the_range_too():
    design = random_design(2)
    sized = smallest_size(design, alpha=0.05, power=0.5).design
    assert drift(sized).greatest.error <= 0.05
    mapped = threshold_map(design.replace(looks=[40, 80]), success=[0.97], futility=[0.1])
    assert mapped.table["error"][0] == approx(drift(mapped.design(0)).greatest.error)


def test_a_simulated_calibration_holds_the_upper_limit():
    # Under a vague Normal-Gamma prior, one look is the t-test, whose error is one minus the threshold.
    endpoint = {"kind": "normal", "sd": 1, "prior": {"normal_gamma": [0, 1e-9, 1e-9, 1e-9]}}
    design = Design(
        looks=[400], endpoint=endpoint, rules=[{"decision": "success", "above": 0, "probability": 0.9}]
    )
    for alpha in (0.005, 0.025, 0.1):
        found = design.calibration(alpha=alpha)
        interval = stats.binomtest(round(found.error * 100_000), 100_000).proportion_ci()
        assert 0.95 * alpha < interval.high <= alpha
        assert found.error_limit == approx(interval.high)
    with pytest.raises(ValueError, match="cannot show"):
        design.calibrate(alpha=1e-5)
