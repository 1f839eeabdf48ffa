"""Warnings for two binary arms, whose larger designs are not searched at every look."""

import pytest

from monitoring import Design, limits, load_example

RULES = [
    {"decision": "success", "below": 0, "probability": 0.99},
    {"decision": "futility", "above": -0.02, "probability": 0.9},
]


@pytest.mark.parametrize(
    ("every", "words"), [(500, "first at"), (50, "for example at"), (1, "for example at")]
)
def test_a_clash_away_from_the_planned_control_rate_is_found(every, words):
    # With 6 events against 0 in arms of 750, a difference is both surely under 0 and surely over -0.02.
    design = Design(
        looks={"every": every, "last": 1500},
        endpoint={"kind": "two-arm-binary", "prior": {"beta": [1, 1]}},
        rules=RULES,
        planning={"control": 0.5},
    )
    (warning,) = design.warnings()
    assert f"can hold at once, {words}" in warning


def test_the_largest_two_arm_trial_with_a_predictive_rule_is_not_refused():
    most = limits.TWO_ARM_PATIENTS
    assert load_example("mortality").replace(looks=[most // 2, most]).warnings() == []
