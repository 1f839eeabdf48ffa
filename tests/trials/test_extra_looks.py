"""Looks beyond the plan, against rpact and against every sequence of outcomes."""

import itertools

import numpy as np
import pytest
from scipy import stats

from monitoring import ChoiceNeededError, Design
from monitoring.search.second_opinions import frequentist_verdict
from monitoring.search.z_verdict import z_verdict

OBF = {"decision": "success", "boundary": "lan-demets-obrien-fleming", "alpha": 0.025}
FUTILITY = {"decision": "futility", "predictive": "success", "under": 0.1}
RESPONSE = Design(
    looks=[6, 12],
    endpoint={"kind": "binary", "prior": {"beta": [1, 1]}},
    rules=[{"decision": "success", "above": 0.3, "probability": 0.95}],
)


def survival(null=1, direction="below", looks=(120, 240, 360)):
    rules = [OBF | {"null": null, "direction": direction}, FUTILITY]
    return Design(looks=looks, endpoint={"kind": "time-to-event", "prior": "flat"}, rules=rules)


def held(*looks):
    return [{"events": events, "hazard_ratio": ratio} for events, ratio in looks]


def test_an_extra_look_recomputes_a_spending_boundary_as_rpact_does():
    result = survival().monitor(held=held((120, 0.8), (240, 0.8), (300, 0.8), (360, 0.8)))
    bounds = result.evidence.query("decision == 'success'")["threshold"]
    assert -bounds.to_numpy() == pytest.approx([3.710302873, 2.511427484, 2.248695098, 2.043604366], abs=1e-5)
    assert frequentist_verdict(result).decision == result.decision == "success"


@pytest.mark.parametrize("last", [(300, 0.8), (410, 0.8)])
def test_a_later_look_never_rewrites_an_earlier_one(last):
    earlier = held((100, 0.85), (250, 0.82))
    before, after = (survival().monitor(held=looks).history for looks in (earlier, [*earlier, *held(last)]))
    assert np.allclose(before.iloc[:, :-1].to_numpy(float), after.iloc[:2, :-1].to_numpy(float), atol=1e-9)


def error_by_enumeration(looks, extra_looks):
    error = 0
    steps = np.diff(looks, prepend=0)
    for added in itertools.product(*(range(step + 1) for step in steps)):
        totals = [{"n": n, "successes": count} for n, count in zip(looks, np.cumsum(added), strict=True)]
        if RESPONSE.monitor(held=totals, extra_looks=extra_looks).decision == "success":
            error += stats.binom.pmf(added, steps, 0.3).prod()
    return error


def test_only_keeping_the_thresholds_raises_the_error():
    planned = error_by_enumeration([6, 12], None)
    assert error_by_enumeration([6, 8, 12], "keep") > planned + 0.005
    assert error_by_enumeration([6, 8, 12], "idle") == pytest.approx(planned)
    assert error_by_enumeration([6, 8, 12], "adjust") <= planned + 1e-12


def test_the_question_gives_the_real_error():
    with pytest.raises(ChoiceNeededError) as asked:
        RESPONSE.monitor(held=[{"n": 6, "successes": 3}, {"n": 8, "successes": 5}])
    planned, real = error_by_enumeration([6, 12], None), error_by_enumeration([6, 8, 12], "keep")
    assert f"from {planned:.2%} to {real:.2%}" in asked.value.question


def test_an_extra_look_without_a_claim_asks_nothing():
    assert RESPONSE.monitor(held=[{"n": 6, "successes": 2}, {"n": 8, "successes": 2}]).next_look == 12


def test_a_rule_is_idle_where_the_nearest_planned_look_has_no_threshold():
    rules = [*RESPONSE.to_dict()["rules"], {"decision": "futility", "below": 0.3, "probability": 0.6}]
    rules[1]["looks"] = [20]
    design = RESPONSE.replace(looks=[10, 20, 30], rules=rules)
    result = design.monitor([0] * 19, looks=[10, 12, 19])
    assert (result.decision, result.n) == ("futility", 19)


def test_a_positive_z_is_on_the_side_of_the_claim():
    verdict = z_verdict([1.9, 2.8], [120, 240], design=survival(direction="above"))
    assert verdict.decision == "success"
    assert verdict.table["hazard_ratio"].iloc[-1] == pytest.approx(np.exp(2 * 2.8 / 240**0.5))


@pytest.mark.parametrize(("z", "decision"), [(0.9, None), (1.0, "success")])
def test_z_values_are_judged_against_the_margin(z, decision):
    # The margin adds √240 × log(1.3) / 2 = 2.032 to z, and rpact's bound at half way is 2.9626.
    verdict = z_verdict([z], [240], design=survival(null=1.3, looks=[240, 480]))
    assert verdict.decision == decision


@pytest.mark.parametrize(
    ("looks", "sizes"),
    [([60], [60, 120, 240, 360]), ([120, 185], [120, 185, 240, 360]), ([120, 205], [120, 205, 360])],
)
def test_a_look_long_before_a_planned_one_leaves_it_in_place(looks, sizes):
    assert survival().rescheduled(looks).looks.tolist() == sizes


def test_a_forecast_of_the_weaker_claim_alone_is_pointed_out():
    claims = [
        {"decision": name, "above": margin, "probability": 0.9} for name, margin in [("a", 0.5), ("b", 0.3)]
    ]
    for name, expected in (("a", False), ("b", True)):
        design = RESPONSE.replace(rules=[*claims, {"decision": "quit", "predictive": name, "under": 0.1}])
        assert any("heading for “a”" in sentence for sentence in design.warnings()) == expected
