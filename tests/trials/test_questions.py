"""The null, direction and findings that are guessed from a design."""

import pytest

from monitoring import Design

ONE = {"kind": "binary", "prior": {"beta": [1, 1]}}
TWO = {"kind": "two-arm-binary", "prior": {"beta": [1, 1]}}
SURVIVAL = {"kind": "time-to-event", "prior": "flat"}


def rule(decision, **region):
    return {"decision": decision, "probability": 0.95, **region}


def asked(endpoint, *rules, looks=(100, 200), **more):
    return Design(looks=looks, endpoint=endpoint, rules=rules, **more).question


@pytest.mark.parametrize(
    "other",
    [
        "harm",
        "Stop for harm",
        "No-Go",
        "nogo",
        "futile",
        "stop for futility",
        "inferior",
        "toxicity",
        "worse",
    ],
)
@pytest.mark.parametrize("finding", ["efficacy", "Go", "promising", "superior", "not harmful", "noninferior"])
def test_harm_and_futility_are_not_findings(finding, other):
    question = asked(SURVIVAL, rule(other, above=1), rule(finding, below=1))
    assert (question.decisions, question.null, question.direction) == ((finding,), 1, -1)
    assert question.alternative < 1


def test_a_safety_rule_is_the_finding_where_there_is_no_other():
    question = asked(ONE, rule("futility", below=0.1), rule("too toxic", above=0.3))
    assert (question.decisions, question.null, question.direction) == (("too toxic",), 0.3, 1)


def test_a_futility_rule_is_known_by_its_kind():
    wald = {"null": 0.2, "alternative": 0.4, "alpha": 0.05, "power": 0.9}
    question = asked(
        ONE, {"decision": "A", "sprt": "null", **wald}, {"decision": "B", "sprt": "alternative", **wald}
    )
    assert (question.decisions, question.null, question.direction) == (("B",), 0.2, 1)


@pytest.mark.parametrize(
    ("endpoint", "finding", "null", "direction", "alternative"),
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
def test_margins_are_planned_for_no_difference(endpoint, finding, null, direction, alternative):
    question = asked(endpoint, finding)
    assert (question.null, question.direction, question.alternative) == (null, direction, alternative)


@pytest.mark.parametrize("last_rule", [[], [{"decision": "success", "at_least": 13, "looks": [43]}]])
def test_count_boundaries_without_a_null(last_rule):
    # Simon's (1989) optimal design for 20% against 40%.
    futility = {"decision": "futility", "at_most": [3, 12]}
    question = asked(ONE, futility, *last_rule, looks=[13, 43], otherwise="success")
    assert (question.decisions, question.direction) == (("success",), 1)
    assert (question.null, question.alternative) == pytest.approx((0.2, 0.4), abs=0.025)


def test_few_events_on_treatment_claim_efficacy():
    vaccine = {"kind": "two-arm-count", "effect": "efficacy", "prior": {"beta": [1, 1]}}
    question = asked(vaccine, {"decision": "success", "at_most": [35, 85]})
    assert (question.null, question.direction) == (0, 1)
    question = asked(vaccine | {"effect": "ratio"}, {"decision": "success", "at_most": [35, 85]})
    assert (question.null, question.direction) == (1, -1)
    assert question.alternative < 1


def test_the_null_of_equivalence_is_a_possible_truth():
    assert asked(TWO, rule("equivalent", between=[-0.1, 0.1]), planning={"control": 0.05}).null == 0.1
