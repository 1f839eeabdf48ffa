"""Designs at the edges: odd inputs, tiny scales, heavy tails and very many looks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from monitoring import Design, load_example, summarize

BINARY = {"kind": "binary", "prior": {"beta": [1, 1]}}
TWO_ARMS = {"kind": "two-arm-binary", "prior": {"beta": [1, 1]}}
FORECAST = {"decision": "futility", "predictive": "success", "under": 0.05}


def design(looks=(10,), endpoint=BINARY, margin=0.5, *more):
    rules = [{"decision": "success", "above": margin, "probability": 0.9}, *more]
    return Design(looks=looks, endpoint=endpoint, rules=rules)


def test_deep_and_endless_input_is_refused():
    loop = []
    loop.append(loop)
    for looks, message in [(loop, "deep"), (range(1, 10**30), "limit")]:
        with pytest.raises(ValueError, match=message):
            design(looks)
    with pytest.raises(ValueError, match="deep"):
        Design.from_toml("a" + ".a" * 2000 + " = 1")
    assert design(np.array([5, 10], np.longdouble)) == design(range(5, 11, 5))


@pytest.mark.parametrize("unit", [1e-10, 1e7])
def test_the_unit_of_exposure_changes_nothing(unit):
    def counter(unit):
        endpoint = {"kind": "count", "prior": {"gamma": [1, unit]}}
        return design({"every": 1.1 * unit, "last": 11 * unit}, endpoint, 1 / unit, FORECAST)

    plain, scaled = counter(1), counter(unit)
    assert_allclose(
        scaled.operating_characteristics([1.5 / unit]).chances,
        plain.operating_characteristics([1.5]).chances,
        atol=1e-12,
    )
    counts = [1, 2, 1, 3, 3, 0]
    assert (
        scaled.monitor(counts, exposure=[1.1 * unit] * 6).look
        == plain.monitor(counts, exposure=[1.1] * 6).look
        < 6
    )
    with pytest.raises(ValueError, match="expected events"):
        plain.simulate([1e9]).chance("success")


@pytest.mark.parametrize(
    ("df", "mean", "sd"), [(1, np.nan, np.inf), (2, 3, np.inf), (5, 3, 2 * (5 / 3) ** 0.5)]
)
def test_a_t_prior_with_no_data_is_the_t(df, mean, sd):
    plan = design(endpoint={"kind": "normal", "sd": 1, "prior": {"student_t": [df, 3, 2]}})
    result = plan.monitor([])
    summary = summarize(result.posterior)
    assert result.current.proper
    assert_allclose(
        [summary.mean, summary.sd, *summary.interval], [mean, sd, *stats.t.interval(0.95, df, 3, 2)]
    )
    posterior, chances = plan.monitor([40.0]).posterior, [0, 1e-9, 0.3, 0.999, 1]
    assert np.isfinite([posterior.mean, posterior.sd]).all()
    assert_allclose(posterior.cdf(posterior.quantile(chances)), chances, rtol=1e-9)


def test_looks_that_no_trial_reaches_change_nothing():
    coin, truths = load_example("coin"), [0.3, 0.5, 0.53]
    short, long = (coin.replace(looks={"last": last}) for last in (3000, 100_000))
    assert_allclose(*(one.operating_characteristics(truths).table for one in (short, long)), atol=1e-12)
    assert "partition" not in vars(long.regions)


def test_a_large_two_arm_forecast_is_the_same_in_blocks():
    plan = design([2600, 3000], TWO_ARMS, 0, FORECAST)
    last = int(plan.boundaries(control=0.5)["futility_to"][0])
    held = {"treatment_n": 1300, "control_n": 1300, "control_events": 650}
    verdicts = [
        plan.monitor(held=[held | {"treatment_events": count}]).decision for count in (last, last + 1)
    ]
    assert verdicts == ["futility", None]


def test_large_two_arm_designs_still_get_their_warnings():
    looks, twin = [4000, 8000, 12_000], {"decision": "twin", "above": 0, "probability": 0.99}
    assert design(looks, TWO_ARMS, 0).warnings() == []
    assert "can never fire" in design(looks, TWO_ARMS, 0, twin).warnings()[0]


@pytest.mark.parametrize(
    ("looks", "endpoint", "more"),
    [
        ({"last": 200_000}, BINARY, [FORECAST]),
        ({"every": 2, "last": 6000}, TWO_ARMS, []),
        ({"last": 5000}, {"kind": "normal", "sd": 1, "prior": {"cauchy": [0, 1]}}, []),
        ({"last": 500}, {"kind": "normal", "sd": 1, "prior": {"normal_gamma": [0, 1, 1, 1]}}, [FORECAST]),
    ],
)
def test_a_table_that_would_take_minutes_is_refused(looks, endpoint, more):
    with pytest.raises(ValueError, match="past the limit"):
        design(looks, endpoint, 0.1, *more).boundaries()


def test_a_region_beyond_any_hazard_ratio_is_shown_as_empty():
    table = design(
        [1, 5000], {"kind": "time-to-event", "prior": {"normal": [0, 0.002]}}, 1.1
    ).protocol_table()
    assert table.loc[0, ["success", "inconclusive"]].tolist() == ["–", "–"]


def test_rescheduling_past_every_rule_is_refused():
    rules = [{"decision": "futility", "below": 0.5, "probability": 0.9, "looks": [20]}]
    with pytest.raises(ValueError, match="pass every look"):
        Design(looks=[20, 40], endpoint=BINARY, rules=rules).rescheduled([45])
