"""Published designs, against values that were recomputed independently of this package."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from monitoring import Design, load_example


def binary(looks, rules, prior=(1, 1), **more):
    return Design(looks=looks, endpoint={"kind": "binary", "prior": {"beta": prior}}, rules=rules, **more)


@pytest.mark.parametrize(
    ("last", "truth", "expected"),
    [
        (100, 0.5, [0.41405284, 0.41405284, 0, 0.17189432, 28.31759943]),
        (100, 0.6, [0.15524371, 0.79974712, 0, 0.04500917, 18.44443082]),
        (500, 0.5, [0.44569669, 0.44569669, 0.07350529, 0.03510132, 75.52237540]),
        (500, 0.55, [0.25825577, 0.71904425, 0.00903130, 0.01366868, 47.07566937]),
        (1000, 0.5, [0.44950162, 0.44950162, 0.10099675, 0.00000001, 78.52175930]),
    ],
)
def test_the_lectures_coin(last, truth, expected):
    table = load_example("coin").replace(looks={"last": last}).operating_characteristics([truth]).table
    assert list(table) == ["truth", "tails", "heads", "equivalence", "futility", "expected_n"]
    assert_allclose(table.iloc[0, 1:], expected, atol=6e-9, rtol=0)


def test_the_coins_equivalence_starts_at_416_and_later_overlaps():
    coin = load_example("coin")
    assert coin.boundaries().dropna(subset="equivalence_from")["n"].min() == 416
    assert coin.warnings() == coin.replace(looks={"last": 1000}).warnings() == []
    assert "(“equivalence”) can never fire" in coin.replace(looks={"last": 415}).warnings()[0]
    assert sum("can hold at once" in line for line in coin.replace(looks={"last": 2000}).warnings()) == 2


@pytest.mark.parametrize(
    ("tosses", "mean", "heads"),
    [("H", 0.72727273, 0.81933594), ("HHT", 0.67032967, 0.77124023), ("HHTH", 0.75409836, 0.90463707)],
)
def test_the_coins_posterior(tosses, mean, heads):
    result = load_example("coin").monitor(tosses)
    assert (result.decision, result.n) == (None, len(tosses))
    assert result.posterior.mean == pytest.approx(mean, abs=1e-8)
    assert result.history["heads: P(θ > 0.5)"].iloc[-1] == pytest.approx(heads, abs=1e-8)


def test_lee_and_liu_table_1():
    # Lee and Liu, Clinical Trials 2008;5:93-106.
    rules = [
        {"decision": "success", "above": 0.6, "probability": 0.9, "looks": [40]},
        {"decision": "futility", "predictive": "success", "under": 0.1},
    ]
    design = binary([23, 40], rules, prior=(0.6, 0.4))
    result = design.monitor([1] * 16 + [0] * 7)
    assert result.history["futility: P(success at the end)"].item() == pytest.approx(0.5655589, abs=1e-7)
    assert result.posterior.sf(0.6) == pytest.approx(0.83598081, abs=1e-8)
    assert design.boundaries()["success_from"].iloc[-1] == 28


def test_lee_and_liu_table_2():
    design = load_example("lee-liu")
    table = design.operating_characteristics([0.2, 0.4]).table
    assert_allclose(table["success"], [0.087779262, 0.9061815], atol=1e-7)
    assert_allclose(table["expected_n"], [27.667668, 35.654112], atol=1e-6)
    assert table["futility"][0] == pytest.approx(0.85711647, abs=1e-8)
    steps = design.boundaries().dropna(subset="futility_to").drop_duplicates("futility_to")
    assert steps["n"].tolist() == [10, 17, 21, 24, 27, 29, 31, 33, 34, 35]
    assert steps["futility_to"].tolist() == list(range(10))


# Pfizer protocol C4591001, Tables 6 to 8.
EFFICACIES = np.array([0.3, 0.5, 0.6, 0.7, 0.8])
VACCINE = load_example("bnt162b2")
VACCINE_BY_SHARE = binary(
    VACCINE.looks,
    [
        {"decision": "success", "below": 7 / 17, "probability": [0.995] * 4 + [0.986]},
        VACCINE.to_dict()["rules"][1],
    ],
    prior=(0.700102, 1),
)


@pytest.mark.parametrize(
    ("design", "truths"), [(VACCINE, EFFICACIES), (VACCINE_BY_SHARE, (1 - EFFICACIES) / (2 - EFFICACIES))]
)
def test_bnt162b2(design, truths):
    assert design.boundaries()["success_to"].tolist() == [6, 15, 25, 35, 53]
    assert_array_equal(design.boundaries()["futility_from"], [15, 26, 35, np.nan, np.nan])
    result = design.operating_characteristics(truths)
    assert_allclose(
        result.table["success"], [0.020967565, 0.43925196, 0.86562251, 0.99447885, 0.99992934], 1e-7
    )
    at_60 = result.by_look[result.by_look["truth"] == truths[2]]
    assert_allclose(at_60["success"], [0.14978513, 0.16041507, 0.17495961, 0.16038158, 0.22008111], 1e-7)
    assert_allclose(at_60["futility"], [0.02124863, 0.010272377, 0.018647063, 0, 0], 1e-7)
    overruled = design.operating_characteristics(truths, overrule=["futility"]).table["success"]
    assert_allclose(overruled, [0.021799787, 0.45783535, 0.88425072, 0.9977141, 0.99999976], 1e-7)


def test_bnt162b2_probabilities_beside_its_boundaries():
    def history(cases):
        sizes = VACCINE.looks[: len(cases)]
        held = [{"treatment_events": x, "control_events": n - x} for x, n in zip(cases, sizes, strict=True)]
        return VACCINE.monitor(held=held).every_look

    close = history([7, 16, 26, 36, 54])
    assert_allclose(
        close["success: P(θ > 0.3)"], [0.98922853, 0.99426756, 0.99499005, 0.99440095, 0.98529059], 1e-8
    )
    assert close["decision"].tolist() == [None] * 4 + ["inconclusive"]
    predictive = history([15, 26, 35])["futility: P(success at the end)"]
    assert_allclose(predictive, [0.031145156, 0.024867786, 0.047044967], 1e-7)


def test_thall_and_simon():
    # The MD Anderson Multc Lean tutorial.
    response = load_example("thall-simon")
    expected = [-1] * 5 + [0] * 6 + [1] * 5 + [2] * 5 + [3] * 5 + [4] * 3
    assert response.boundaries()["futility_to"].fillna(-1).tolist()[:29] == expected
    assert response.monitor([0] * 6).current.rules["value"].item() == pytest.approx(0.9645939, abs=1e-7)
    rule = {"decision": "toxic", "standard": {"beta": [20, 60]}, "above": 0, "probability": 0.95}
    toxicity = binary({"last": 29}, [rule], prior=(0.5, 1.5)).boundaries()
    least = [2, 3, 3, 3, 4, 4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 8, 8, 9, 9, 10, 10, 10, 11, 11, 11, 12, 12, 12, 13]
    assert toxicity["toxic_from"].fillna(toxicity["n"] + 1).tolist() == least


def test_gsbdesign_with_a_prior_on_the_difference():
    # Gerber and Gsponer, Journal of Statistical Software 2016;69(11), section 4.
    design = load_example("proof-of-concept")
    assert_allclose(design.boundaries()["success_from"], [7.8571429, 7.4285714, 7.2857143, 7.2142857], 1e-7)
    assert_allclose(
        design.boundaries()["futility_to"], [-0.72860714, 0.19521094, 0.56498918, 0.77541386], 1e-7
    )
    result = design.operating_characteristics([0, 2, 7])
    assert_allclose(result.table["success"], [0.0019039365, 0.016591755, 0.63843108], 1e-7)
    assert_allclose(result.table["futility"], [0.80648408, 0.3326343, 0.0023038314], 1e-7)
    assert_allclose(result.table["expected_n"], [68.034076, 97.759279, 75.375895], 1e-7)
    assert_allclose(result.by_look["success"][-4:], [0.37593981, 0.13889245, 0.075086958, 0.048511863], 1e-7)


def test_gsbdesign_with_a_prior_on_the_control_arm():
    # The same paper's Table 1.
    design = Design(
        looks=[30, 60],
        endpoint={
            "kind": "two-arm-normal",
            "sd": 88,
            "allocation": [2, 1],
            "prior": "flat",
            "control_prior": {"normal": [49, 88 / 20**0.5]},
        },
        rules=[
            {
                "decision": "success",
                "all": [{"above": 0, "probability": 0.975}, {"above": 50, "probability": 0.5}],
            },
            {"decision": "futility", "below": 40, "probability": 0.9},
        ],
    )
    result = design.operating_characteristics([0, 40, 50, 60, 70], control=50)
    assert result.method.startswith("Simulated")
    expected = {
        "success": [0.012628093, 0.42437917, 0.63895588, 0.81899394, 0.92984667],
        "futility": [0.838311, 0.10167137, 0.034890524, 0.0096715358, 0.0022102201],
        "expected_n": [40.980565, 48.080786, 43.929211, 39.142183, 35.076742],
    }
    for column, values in expected.items():
        assert (abs(result.table[column] - values) < 4 * result.table[f"{column}_se"]).all()
    drifted = design.operating_characteristics([40], control=70).table
    assert abs(drifted["success"][0] - 0.42437917) > 20 * drifted["success_se"][0]


def test_walds_test():
    # As gsDesign's binomialSPRT prints it.
    keys = {"null": 0.04, "alternative": 0.1, "alpha": 0.04, "power": 0.8}
    rules = [{"decision": "low", "sprt": "null", **keys}, {"decision": "high", "sprt": "alternative", **keys}]
    table = binary({"first": 4, "last": 75}, rules).operating_characteristics([0.02, 0.04, 0.1, 0.16]).table
    assert_allclose(table["low"], [0.96380659, 0.76920034, 0.15501156, 0.01960206], 1e-6)
    assert_allclose(table["high"], [0.00063901571, 0.018890685, 0.51572963, 0.93045808], 1e-6)
    assert_allclose(table["expected_n"], [34.788613, 46.3643, 52.805962, 34.21109], 1e-6)


def test_continuous_toxicity_monitoring():
    # Ivanova, Qaqish and Schell, Biometrics 2005;61:540, with numbers from clinfun's toxbdry.
    rule = {
        "decision": "toxic",
        "boundary": "pocock",
        "exact": True,
        "alpha": 0.1,
        "null": 0.1,
        "direction": "above",
    }
    table = binary({"first": 2, "last": 30}, [rule]).operating_characteristics([0.1, 0.3]).table
    assert_allclose(table["toxic"], [0.097413023, 0.89829664], 1e-7)
    assert_allclose(table["expected_n"], [28.145982, 12.710031], 1e-7)


@pytest.mark.parametrize(("prior", "error"), [((1, 1), 0.207196), ((4, 7), 0.421959)])
def test_the_prior_reaches_the_error_rate(prior, error):
    design = binary([10, 20, 30], [{"decision": "success", "above": 0.2, "probability": 0.9}], prior)
    assert design.operating_characteristics([0.2]).table["success"][0] == pytest.approx(error, abs=1e-6)


def test_a_part_with_no_weight_changes_nothing():
    def design(prior):
        rules = [{"decision": "success", "above": 0.2, "probability": 0.9}]
        return Design(looks=[5, 10], endpoint={"kind": "normal", "sd": 0.1, "prior": prior}, rules=rules)

    mixed = design([{"weight": 1, "normal": [0.2, 0.1]}, {"weight": 0, "normal": [0, 1.5]}])
    assert mixed.boundaries().equals(design({"normal": [0.2, 0.1]}).boundaries())
    assert mixed.monitor([0.4]).posterior.mean == pytest.approx(0.3)


@pytest.mark.parametrize(("events", "chance"), [(3, 0.5062), (4, 0.2390), (5, 0.0806)])
def test_predictive_probability_where_lower_is_better(events, chance):
    design = Design(
        looks=[20, 40],
        endpoint={"kind": "two-arm-binary", "prior": {"beta": [0.5, 0.5]}},
        rules=[
            {"decision": "success", "below": 0, "probability": 0.9, "looks": [40]},
            {"decision": "futility", "predictive": "success", "under": 0.1},
        ],
    )
    held = [{"treatment_n": 10, "treatment_events": events, "control_n": 10, "control_events": 5}]
    assert design.monitor(held=held).current.rules["value"].item() == pytest.approx(chance, abs=5e-5)


@pytest.mark.parametrize(("allocation", "chance", "digits"), [([1, 4], 0.959481, 6), ([1, 1], 0.910, 3)])
def test_no_events_in_one_arm(allocation, chance, digits):
    endpoint = {"kind": "two-arm-count", "prior": {"beta": [0.5, 0.5]}, "allocation": allocation}
    design = Design(
        looks=[5], endpoint=endpoint, rules=[{"decision": "harm", "above": 1, "probability": 0.99}]
    )
    posterior = design.monitor([1, 0], arms=[1, 0], exposure=[1, 4]).posterior
    assert round(float(posterior.sf(1)), digits) == chance


def test_spending_follows_looks_off_the_plan():
    rule = {"boundary": "lan-demets-obrien-fleming", "alpha": 0.025, "null": 1, "direction": "below"}
    design = Design(
        looks=[40, 80, 120],
        endpoint={"kind": "time-to-event", "prior": "flat"},
        rules=[{"decision": "success", **rule}],
    )
    bounds = design.rescheduled([41, 86]).boundaries()
    assert_allclose(
        (np.log(bounds["success_to"]) * np.sqrt(bounds["n"] / 4))[:2], [-3.6607, -2.4061], atol=5e-5
    )
    for looks in ([41, 86], [41, 86, 110], [41, 135]):
        error = design.rescheduled(looks).operating_characteristics([1]).table["success"][0]
        assert error == pytest.approx(0.025, abs=1e-9)
