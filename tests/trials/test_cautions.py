"""Warnings, above all for designs whose states are not all searched."""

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


@pytest.mark.parametrize(("margin", "fires"), [(0.5, True), (0.02, False)])
def test_a_rule_that_needs_a_small_sample_sd_can_fire(margin, fires):
    design = Design(
        looks=[30, 60],
        endpoint={"kind": "normal", "sd": 2, "prior": {"normal_gamma": [0, 0.1, 1, 1]}},
        rules=[{"decision": "equivalent", "between": [-margin, margin], "probability": 0.95}],
    )
    held = [{"n": n, "mean": 0, "sd": 0.01} for n in (30, 60)]
    assert (design.monitor(held=held).decision == "equivalent") == fires
    assert len(design.warnings()) == (not fires)


def test_a_rule_that_needs_the_controls_to_agree_with_history_can_fire():
    history = [{"weight": 0.9, "normal": [0, 0.02]}, {"weight": 0.1, "normal": [0, 10]}]
    design = Design(
        looks=[100],
        endpoint={"kind": "two-arm-normal", "sd": 1, "prior": "flat", "control_prior": history},
        rules=[{"decision": "equivalent", "between": [-0.33, 0.33], "probability": 0.95}],
        planning={"control": 3},
    )
    far, near = design.simulate([0], control=[3, 0], trials=2000, rng=1).chance("equivalent")
    assert far == 0 < near
    assert design.warnings() == []


def test_a_clash_is_told_only_where_the_first_of_the_two_decides():
    rules = [
        {"decision": name, "above": 0.2, "probability": p}
        for name, p in zip("abc", (0.8, 0.9, 0.99), strict=True)
    ]
    warnings = Design(
        looks=[20], endpoint={"kind": "binary", "prior": {"beta": [1, 1]}}, rules=rules
    ).warnings()
    assert [line.split(". There ")[1] for line in warnings if "at once" in line] == [
        "“a” decides, being first."
    ] * 2
