"""Many thresholds on the same simulated trials, against each design on trials of its own."""

import pytest

from monitoring import Design
from monitoring.search.threshold_map import threshold_map

ENDPOINTS = [
    {"kind": "normal", "sd": 1, "prior": {"normal_gamma": [0, 1, 2, 2]}},
    {"kind": "two-arm-normal", "sd": 0.5, "prior": "flat", "control_prior": {"normal": [0, 0.2]}},
]
STOPS = [
    {"decision": "futility", "predictive": "success", "under": 0.1},
    {"decision": "futility", "below": 0.3, "probability": 0.9, "binding": True},
]


@pytest.mark.parametrize(
    ("endpoint", "stop", "levels"), [*zip(ENDPOINTS, STOPS, ([0, 0.05, 0.3], [1, 0.9, 0.6]), strict=True)]
)
def test_a_row_of_the_map_is_its_design_within_monte_carlo_error(endpoint, stop, levels):
    rules = [{"decision": "success", "above": 0, "probability": 0.97}, stop]
    design = Design(looks=[16, 30, 44], endpoint=endpoint, rules=rules, planning={"alternative": 0.4})
    found = threshold_map(design, success=[0.95, 0.99], futility=levels, control=design.question.control)
    table = found.table
    for row in (0, 2, 4):
        own = found.design(row).simulate([0, 0.4], trials=60_000, rng=5, control=design.question.control)
        chances, sizes = own.chance("success"), own.expected_n
        assert table["error_followed"][row] == pytest.approx(chances[0], abs=0.005)
        assert table["power"][row] == pytest.approx(chances[1], abs=0.009)
        assert [*table.filter(like="expected_n").iloc[row]] == pytest.approx(sizes, abs=0.25)
    assert (table["error_followed"] <= table["error"]).all()
    assert (table.groupby("success")["power"].diff().dropna() < 0).all()
