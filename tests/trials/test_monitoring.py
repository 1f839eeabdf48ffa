import numpy as np
import pytest
from scipy import stats

from monitoring import Design, load_example

PHASE_2 = Design(
    looks=[10, 20, 30, 40],
    endpoint={"kind": "binary", "prior": {"beta": [1, 1]}},
    rules=[
        {"decision": "success", "above": 0.2, "probability": [0.9999, 0.99, 0.98, 0.95]},
        {"decision": "futility", "at_most": [0, 2], "looks": [10, 20]},
    ],
)
ONE_IN_THREE = [1, 0, 0] * 20


def test_between_looks_all_outcomes_count():
    result = PHASE_2.monitor(ONE_IN_THREE[:14])
    assert (result.decision, result.n, result.next_look, len(result.history)) == (None, 14, 20, 1)
    assert result.posterior.sf(0.2) == pytest.approx(stats.beta.sf(0.2, 6, 10))


def test_the_first_verdict_stands_and_later_data_are_shown_beside_it():
    result = PHASE_2.monitor([0] * 10 + [1] * 25)
    assert (result.decision, result.n, result.next_look) == ("futility", 10, None)
    assert result.posterior.mean == pytest.approx(1 / 12)
    assert (result.all_data.decision, result.all_data.n) == ("success", 35)
    assert "would decide “success”" in result.describe()[1]


def test_a_blank_is_pending_and_no_failure():
    result = PHASE_2.monitor([1, None, 0, np.nan])
    assert (result.n, result.pending, float(result.posterior.mean)) == (2, 2, 0.5)


def test_a_real_look_takes_the_thresholds_of_the_nearest_planned_one():
    result = PHASE_2.monitor(ONE_IN_THREE[:30], looks=[10, 23])
    success = result.evidence.query("decision == 'success'")
    assert success[["n", "threshold"]].to_numpy().tolist() == [[10, 0.9999], [23, 0.99], [30, 0.98]]
    assert PHASE_2.rescheduled([10, 23]).looks.tolist() == [10, 23, 30, 40]


@pytest.mark.parametrize(
    ("real", "looks", "thresholds"),
    [
        ([12, 33], [12, 33, 40], [0.9999, 0.98, 0.95]),
        ([12, 44], [12, 44], [0.9999, 0.95]),
        ([9, 19, 29, 37], [9, 19, 29, 37, 40], [0.9999, 0.99, 0.98, 0.98, 0.95]),
    ],
)
def test_passed_looks_are_dropped_and_the_last_stays_last(real, looks, thresholds):
    moved = PHASE_2.rescheduled(real).to_dict()
    assert (moved["looks"], moved["rules"][0]["probability"]) == (looks, thresholds)


def test_late_outcomes_never_rewrite_a_held_look():
    late = [0] * 10 + [1] * 12
    assert PHASE_2.monitor(late).decision == "futility"
    result = PHASE_2.monitor(late, held=[{"n": 10, "successes": 2}])
    assert result.history["successes"].tolist() == [2, 10]
    assert (result.decision, result.n) == ("success", 20)


def test_monitoring_goes_on_past_an_overruled_stop():
    result = PHASE_2.monitor([0] * 10 + [1] * 10, overruled=[10])
    assert (result.decision, result.n) == ("success", 20)
    assert "overruled" in " ".join(result.describe())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": [1, 0, 2]}, "outcome 3.*0 or 1"),
        ({"looks": [20, 10]}, "must increase"),
        ({"looks": 10}, "must be a list"),
        ({"final": True}, "no data yet"),
        ({"extra_looks": "ignore"}, "keep.*adjust.*idle"),
        ({"data": [1, 0], "arms": [0, 1]}, "arms would be ignored"),
        ({"looks": [10.5]}, "whole number"),
        ({"looks": [40, 50]}, "no look can follow"),
        ({"held": [{"n": 10, "successes": 11}]}, "look 1: successes .11. is more than n"),
        ({"held": [{"n": 10, "successes": -1}]}, "0 or more"),
        ({"held": [{"n": 10, "successes": 4}, {"n": 20, "successes": 3}]}, "look 2: successes falls"),
        ({"held": [{"n": 10, "wins": 4}]}, "unknown key 'wins'"),
        ({"held": [{"n": 10}]}, "successes is missing"),
        ({"data": ONE_IN_THREE, "overruled": [10]}, "no rule stops"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        PHASE_2.monitor(**arguments)


@pytest.mark.parametrize("name", ["mortality", "proof-of-concept", "bnt162b2", "bhat"])
def test_two_arms_need_arms_but_one_may_be_empty(name):
    design, exposure = (
        load_example(name),
        {"exposure": [2.0, 1.0, 3.0]} if name in ("bnt162b2", "bhat") else {},
    )
    with pytest.raises(ValueError, match="arm"):
        design.monitor([1, 0, 1], **exposure)
    result = design.monitor([1, 0, 1], arms=[0, 0, 0], **exposure)
    assert result.decision is None
    assert result.current.rules.empty


def test_a_negative_count_is_named():
    with pytest.raises(ValueError, match=r"outcome 2.*0 or more"):
        load_example("complications").monitor([1, -1])
