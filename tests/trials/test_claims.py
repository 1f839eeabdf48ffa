"""Which decisions count as claims, and the type I error and power that follow from them."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import stats

from monitoring import (
    ChoiceNeededError,
    Design,
    DesignError,
    assurance,
    compare,
    example_names,
    load_example,
    smallest_size,
    threshold_map,
)
from monitoring.cli import main
from monitoring.report import build_report
from monitoring.search import overview
from monitoring.wording import percent

BINARY = {"kind": "binary", "prior": {"beta": [1, 1]}}
NORMAL = {"kind": "two-arm-normal", "prior": "flat", "sd": 1}


def rule(decision, probability=0.95, **keys):
    return {"decision": decision, "probability": probability, **keys}


def design(*rules, endpoint=BINARY, looks=(20, 40), otherwise=None, **planning):
    return Design(looks=looks, endpoint=endpoint, rules=rules, otherwise=otherwise, planning=planning)


def summary(of):
    labels, values = build_report(of).tables[0].columns
    return dict(zip(labels.values, values.values, strict=True))


HALF = {"boundary": "pocock", "alpha": 0.05, "null": 0.3, "sides": 2}
WIN, GIVE_UP = rule("success", above=0.2), {"decision": "futility", "predictive": "success", "under": 0.05}


@pytest.mark.parametrize(
    ("rules", "otherwise", "claims"),
    [
        ([rule("early", above=0.2, looks=[20]), WIN, GIVE_UP], None, {"success", "early"}),
        ([WIN, rule("harm", below=0.1)], "failure", {"success"}),
        ([WIN, {"decision": "sure", "predictive": "success", "over": 0.99}], None, {"success", "sure"}),
        ([WIN, {"decision": "sure", "predictive": "no", "under": 0.01}], "no", {"success", "sure"}),
        ([WIN, {"decision": "many", "at_least": 12, "looks": [20]}], None, {"success", "many"}),
        (
            [
                HALF | {"decision": "x", "direction": "below"},
                HALF | {"decision": "Success", "direction": "above"},
            ],
            None,
            {"Success", "x"},
        ),
        ([rule("futility", below=0.4), rule("active", above=0.2)], None, {"active"}),
        ([rule("go", above=0.2), rule("strong go", above=0.4)], "no go", {"go", "strong go"}),
        ([rule("futility", below=0.2)], "promising", {"promising"}),
        ([rule("fast", above=0.2, looks=[20]), rule("futility", below=0.2)], "slow", {"fast", "slow"}),
        ([rule("inactive", below=0.4), rule("active", above=0.2)], None, None),
        (
            [rule("efficacy", above=0.2), {"decision": "stop", "predictive": "efficacy", "under": 0.1}],
            None,
            None,
        ),
        ([rule("same", between=[0.2, 0.5])], None, None),
        ([rule("futility", below=0.2)], None, None),
        ([WIN | {"looks": [20]}, rule("futility", below=0.2, looks=[20])], "promising", None),
    ],
)
def test_claims_follow_from_the_rules_or_are_asked_for(rules, otherwise, claims):
    undeclared = design(*rules, otherwise=otherwise)
    assert undeclared.operating_characteristics().chance(undeclared.decisions) == approx(1)
    if claims:
        assert set(undeclared.question.decisions) == claims
        return
    for need in (compare, build_report, overview.errors, lambda it: it.calibrate(alpha=0.05)):
        with pytest.raises(ChoiceNeededError, match=f"{rules[0]['decision']}.*claims"):
            need(undeclared)


def test_an_answer_given_to_a_calibration_is_kept():
    undeclared = design(rule("inactive", 0.99, below=0.4), rule("active", above=0.2))
    found = undeclared.calibrate("active", alpha=0.05)
    assert Design.from_toml(found.to_toml()).question.decisions == ("active",)
    assert found.to_dict()["rules"][0]["probability"] == 0.99


def test_a_claim_must_be_a_decision():
    with pytest.raises(DesignError, match="claims holds 'win'"):
        design(WIN, claims=["win"])
    assert all(load_example(name).specification.planning.claims for name in example_names())
    assert load_example("coin").replace(rules=[WIN]).question.decisions == ("success",)


def test_a_decision_that_was_left_out_of_the_claims_is_pointed_out():
    assert "leaves out “early”" in design(rule("early", above=0.3), WIN, claims=["success"]).warnings()[-1]


def test_an_early_success_counts_towards_the_error():
    def error(threshold):
        first, last = (
            np.argmax(stats.beta.sf(0.2, 1 + np.arange(n), n + 1 - np.arange(n)) > threshold)
            for n in (20, 40)
        )
        going = np.arange(first)
        return stats.binom.sf(first - 1, 20, 0.2) + stats.binom.pmf(going, 20, 0.2) @ stats.binom.sf(
            last - going - 1, 20, 0.2
        )

    both = design(rule("early success", above=0.2, looks=[20]), WIN | {"looks": [40]}, alternative=0.4)
    assert summary(both)["Type I error (one-sided), every rule followed"] == approx(error(0.95))
    found = both.calibration(alpha=0.05)
    assert found.error == approx(error(found.threshold))
    assert found.error <= 0.05 < error(0.95)


def test_each_claim_is_held_at_its_own_margin():
    rules = rule("superior", above=0), rule("non-inferior", above=-0.3)
    found = design(*rules, endpoint=NORMAL, looks=[200, 400], null=0).calibration(alpha=0.025)
    # Either claim is made once z against -0.3 passes one constant: Pocock's, 2.178 for two looks.
    assert (found.truth, stats.norm.ppf(found.threshold)) == approx((-0.3, 2.178), abs=5e-4)
    at_zero = found.design.operating_characteristics([0]).table
    assert found.table["error"].tolist() == approx([0.025, at_zero["superior"][0]], abs=1e-5)
    assert compare(found.design, []).summary["power"][0] == approx(at_zero["non-inferior"][0])


def test_several_criteria_are_judged_at_the_weakest():
    criteria = [{"above": 0, "probability": 0.8}, {"above": -0.2, "probability": 0.7}]
    assert design({"decision": "success", "all": criteria}, endpoint=NORMAL).question.nulls == [-0.2]


def test_simons_design_with_its_claim_as_the_ending():
    stops = {"decision": "futility", "at_most": [3, 12]}
    simon = design(stops, looks=[13, 43], otherwise="promising", null=0.2, alternative=0.4)
    row = compare(simon, []).summary.iloc[0]
    # Simon (1989), table 1. Going on regardless leaves one binomial test.
    assert (row.alpha, row.power) == approx((0.0496, 0.800), abs=3e-4)
    assert row.alpha_overruled == approx(stats.binom.sf(12, 43, 0.2))


def test_a_binding_stop_can_be_overruled_too():
    compared = compare(load_example("lee-liu"), "simon-optimal", alpha=0.1)
    expected = stats.binom.sf(10, 37, 0.2)
    assert compared.summary["alpha_overruled"][1] == approx(expected)
    assert summary(compared.designs["Simon's optimal"])["Type I error, “futility” overruled"] == approx(
        expected
    )


def test_every_interface_has_the_same_power(tmp_path, open_page):
    rules = rule("tails", below=0.5), rule("strong", 0.999, above=0.5), rule("heads", above=0.5)
    coin = design(*rules, looks=[30, 60], claims=["tails", "strong", "heads"], alternative=0.7)
    power = coin.operating_characteristics([0.7]).table[["strong", "heads"]].sum(axis=1).item()
    coin.save(path := tmp_path / "coin.toml")
    printed = json.loads(CliRunner().invoke(main, ["compare", str(path), "--json"]).output)
    assert [printed["summary"][0]["power"], summary(coin)["Power if θ = 0.7"]] == approx([power] * 2)
    assert any(
        f"**{percent(power)}** (power)" in text.value
        for text in open_page("design", design=coin.to_link()).markdown
    )


def renamed(of, names):
    fields = of.to_dict()
    rules = [
        one | {key: names[one[key]] for key in ("decision", "predictive", "partner") if key in one}
        for one in fields["rules"]
    ]
    planning = fields["planning"] | {"claims": [names[name] for name in fields["planning"]["claims"]]}
    return of.replace(rules=rules, otherwise=names[of.specification.otherwise], planning=planning)


def numbers(of):
    found = of.calibration(alpha=0.07)
    return [
        *vars(overview.errors(of)).values(),
        found.threshold,
        found.error,
        *compare(of).summary.select_dtypes("number").fillna(-1).to_numpy().ravel(),
        assurance(of).finding.chance,
        smallest_size(of, alpha=0.1, power=0.6).size,
        *threshold_map(of, success=[0.9, 0.97], futility=[0.3, 0.8]).table.to_numpy(float).ravel(),
    ]


@pytest.mark.parametrize("seed", range(12))
def test_renaming_the_decisions_changes_no_number(seed):
    rng = np.random.default_rng(seed)
    endpoint, null, gap = [(BINARY, 0.3, 0.3), (NORMAL | {"prior": {"normal": [0, 2]}}, 0, 0.9)][seed % 2]
    optional = [
        rule("b", 0.99, above=null + gap * rng.choice([0, 0.5]), looks=[20]),
        rule("c", 0.97, below=null),
        rule("d", 0.9, below=null + gap, binding=bool(rng.integers(2))),
    ]
    rules = [{"decision": "e", "predictive": "a", "under": 0.05}, rule("a", above=null)]
    rules += [one for one in optional if rng.random() < 0.7]
    rules = [rules[index] for index in rng.permutation(len(rules))]
    claims = [name for name in "abc"[: 2 + seed % 3 // 2] if any(one["decision"] == name for one in rules)]
    original = design(*rules, endpoint=endpoint, otherwise="z", claims=claims, alternative=null + gap)
    misleading = rng.permutation(["success", "futility", "harm", "inconclusive", "no go", "failure"]).tolist()
    assert numbers(renamed(original, dict(zip("abcdez", misleading, strict=True)))) == numbers(original)


def test_the_pages_ask_and_keep_the_answer(open_page):
    undeclared = design(rule("inactive", below=0.4), rule("active", above=0.2), alternative=0.4)
    for name in ("design", "compare", "search", "report"):
        page = open_page(name, design=undeclared.to_link())
        assert "Which decisions are claims?" in page.info[0].value
        assert not any("type I error" in text.value for text in page.markdown)
        page.checkbox("claim-active").check().run()
        next(button for button in page.button if button.label == "These are the claims").click().run()
        assert not page.exception
        assert page.session_state["design"] == undeclared.with_planning(claims=["active"])
    for name in ("simulate", "monitor"):
        assert not open_page(name, design=undeclared.to_link()).error
