"""A two-sided boundary whose other half is named for harm."""

import math

import pytest
from pytest import approx
from scipy import stats

from monitoring import Design
from monitoring.report import build_report, to_html
from monitoring.search.assurance import assurance
from monitoring.search.compare import compare
from monitoring.search.second_opinions import frequentist_verdict
from monitoring.search.size import smallest_size


def two_sided(benefit="benefit", harm="harm", looks=(150, 300), **planning):
    half = {"boundary": "lan-demets-obrien-fleming", "alpha": 0.05, "null": 1, "sides": 2}
    return Design(
        looks=looks,
        endpoint={"kind": "time-to-event", "prior": "flat"},
        rules=[
            {"decision": harm, "direction": "above", **half},
            {"decision": benefit, "direction": "below", **half},
        ],
        planning={"claims": None if benefit == "success" else [benefit, harm]} | planning,
    )


@pytest.mark.parametrize("names", [("benefit", "harm"), ("success", "worse"), ("success", "reverse")])
def test_alpha_is_the_total_and_the_size_is_rpacts(names):
    design = two_sided(*names, alternative=0.7)
    found = smallest_size(design, alpha=0.05, power=0.9).design
    # rpact 4.4.0, getSampleSizeSurvival for an "asOF" design with two looks and sided = 2: 331.5 events.
    assert found.looks[-1] == approx(331.5, abs=1)
    assert [rule["alpha"] for rule in found.to_dict()["rules"]] == approx([0.05, 0.05], abs=1e-4)


def test_the_default_alternative_is_on_the_first_claims_side():
    asked = two_sided().question
    assert (asked.decisions, asked.direction) == (("benefit", "harm"), 0)
    assert asked.alternative < 1


def test_a_half_that_is_not_declared_is_no_claim():
    assert two_sided(claims=["benefit"]).question.direction == -1


def test_assurance_leaves_out_harm():
    design = two_sided(looks=[300])
    error = (4 / 300) ** 0.5
    expected = stats.norm.cdf(stats.norm.ppf(0.025) * error, -0.1, (0.3**2 + error**2) ** 0.5)
    assert assurance(design, {"normal": [-0.1, 0.3]}).finding.chance == approx(expected, abs=1e-8)
    assert "Assurance is the chance of “benefit”." in to_html(
        build_report(design.with_prior({"normal": [0, 1]}))
    )


def test_a_second_opinion_sees_harm():
    verdict = frequentist_verdict(two_sided().monitor(held=[{"events": 160, "hazard_ratio": 1.8}]))
    assert (verdict.decision, verdict.sides, verdict.alpha) == ("harm", 2, 0.05)


@pytest.mark.parametrize("matched", [False, True])
def test_rivals_are_two_sided_too(matched):
    design = two_sided(alternative=0.95)
    summary = compare(design, ["fixed-size", "pocock"], matched=matched).summary
    assert summary[["nominal_alpha", "alpha"]].to_numpy() == approx(0.05, abs=1e-4)
    assert set(summary["futility"]) == {"none"}
    # At so small an effect, a stop for harm would add an eighth to the power.
    power = stats.norm.cdf(stats.norm.ppf(0.025) - math.log(0.95) * (300 / 4) ** 0.5)
    assert summary["power"][1] == approx(power, abs=1e-4)
