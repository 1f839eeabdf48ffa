"""The null, direction and alternative that follow from a design."""

import pytest

from monitoring import ChoiceNeededError, Design, compare

ONE = {"kind": "binary", "prior": {"beta": [1, 1]}}
TWO = {"kind": "two-arm-binary", "prior": {"beta": [1, 1]}}
SURVIVAL = {"kind": "time-to-event", "prior": "flat"}


def rule(decision, **region):
    return {"decision": decision, "probability": 0.95, **region}


def asked(endpoint, *rules, looks=(100, 200), **more):
    return Design(looks=looks, endpoint=endpoint, rules=rules, **more).question


@pytest.mark.parametrize(
    ("endpoint", "claim", "null", "direction", "alternative"),
    [
        (TWO, rule("non-inferior", above=-0.1), -0.1, 1, 0),
        (SURVIVAL, rule("non-inferior", below=1.3), 1.3, -1, 1),
        (TWO, rule("equivalent", between=[-0.15, 0.1]), -0.15, 0, 0),
        (ONE, rule("equivalent", between=[0.4, 0.5]), 0.4, 0, 0.45),
        (
            SURVIVAL,
            {
                "decision": "equivalent",
                "all": [{"above": 0.8, "probability": 0.95}, {"below": 1.25, "probability": 0.95}],
            },
            0.8,
            0,
            1,
        ),
    ],
)
def test_margins_are_planned_for_no_difference(endpoint, claim, null, direction, alternative):
    question = asked(endpoint, claim, planning={"claims": [claim["decision"]]})
    assert (question.null, question.direction, question.alternative) == (null, direction, alternative)


@pytest.mark.parametrize("last_rule", [[], [{"decision": "success", "at_least": 13, "looks": [43]}]])
def test_count_boundaries_without_a_null_ask_for_one(last_rule):
    # Simon's (1989) optimal design for 20% against 40%.
    futility = {"decision": "futility", "at_most": [3, 12]}
    design = Design(looks=[13, 43], endpoint=ONE, rules=[futility, *last_rule], otherwise="success")
    assert design.question.decisions == ("success",)
    assert len(design.operating_characteristics().table) == 3
    with pytest.raises(ChoiceNeededError, match="null and alternative"):
        compare(design)
    stated = design.with_planning(null=0.2).question
    assert (stated.direction, stated.alternative) == (1, pytest.approx(0.4, abs=0.05))


def test_few_events_on_treatment_claim_efficacy():
    vaccine = {"kind": "two-arm-count", "effect": "efficacy", "prior": {"beta": [1, 1]}}
    question = asked(vaccine, {"decision": "success", "at_most": [35, 85]})
    assert (question.null, question.direction) == (0, 1)
    question = asked(vaccine | {"effect": "ratio"}, {"decision": "success", "at_most": [35, 85]})
    assert (question.null, question.direction) == (1, -1)
    assert question.alternative < 1


def test_the_null_of_equivalence_is_a_possible_truth():
    assert (
        asked(
            TWO, rule("equivalent", between=[-0.1, 0.1]), planning={"claims": ["equivalent"], "control": 0.05}
        ).null
        == 0.1
    )
