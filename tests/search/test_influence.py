import mpmath
import numpy as np
import pytest
from scipy import special, stats

from monitoring import Design
from monitoring.search.influence import drift, effective_sample_sizes, tipping_point


def design(kind, looks=(20,), margin=0.3, probability=0.95, planning=None, **endpoint):
    rules = [{"decision": "success", "above": margin, "probability": probability}]
    return Design(looks=looks, endpoint={"kind": kind, **endpoint}, rules=rules, planning=planning or {})


def worth(kind, prior, **endpoint):
    return effective_sample_sizes(design(kind, prior=prior, **endpoint))[0]


@pytest.mark.parametrize(
    ("kind", "prior", "endpoint", "size"),
    [
        ("binary", {"beta": [0.2, 0.8]}, {}, 1),
        ("count", {"gamma": [3, 40]}, {}, 40),
        ("normal", {"normal": [5, 2]}, {"sd": 10}, 25),
        ("normal", "flat", {"sd": 10}, 0),
        ("normal", [{"weight": 1, "normal": [0.2, 0.1]}, {"weight": 0, "normal": [0, 1.5]}], {"sd": 0.1}, 1),
        # The Fisher information of a t's location is (df + 1) / (df + 3) over its squared scale.
        ("normal", {"student_t": [4, 1, 1]}, {"sd": 10}, 500 / 7),
        ("normal", {"cauchy": [0, 1]}, {"sd": 10}, 50),
        ("normal", {"normal_gamma": [0, 7, 2, 2]}, {}, 7),
        ("two-arm-normal", {"normal": [0, 1]}, {"sd": 3, "allocation": [2, 1]}, 40.5),
        ("time-to-event", {"normal": [0, 0.2]}, {}, 100),
    ],
)
def test_sizes_in_closed_form(kind, prior, endpoint, size):
    assert worth(kind, prior, **endpoint).size == pytest.approx(size, abs=1e-8)


@pytest.mark.parametrize(
    ("kind", "family", "parts", "density", "information", "points"),
    [
        (
            "binary",
            "beta",
            [(19, 78), (3, 4)],
            lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) / mpmath.beta(a, b),
            lambda x: 1 / (x * (1 - x)),
            [1e-9, 0.1, 0.2, 0.3, 0.5, 1 - 1e-9],
        ),
        (
            "count",
            "gamma",
            [(20, 10), (3, 1)],
            lambda x, a, b: b**a * x ** (a - 1) * mpmath.exp(-b * x) / mpmath.gamma(a),
            lambda x: 1 / x,
            [1e-9, 1, 2, 4, 8, 50],
        ),
        ("normal", "normal", [(0, 0.2), (1, 2)], mpmath.npdf, lambda x: 1, [-20, -1, -0.5, 0, 0.5, 1, 20]),
    ],
)
def test_a_mixture_against_the_definition(kind, family, parts, density, information, points):
    def mixed(x):
        return 0.8 * density(x, *parts[0]) + 0.2 * density(x, *parts[1])

    def ratio(x):
        return -mpmath.diff(lambda y: mpmath.log(mixed(y)), x, 2) / information(x) * mixed(x)

    prior = [{"weight": weight, family: part} for weight, part in zip((0.8, 0.2), parts, strict=True)]
    found = worth(kind, prior, **({"sd": 1} if kind == "normal" else {}))
    assert (found.size, found.method) == (pytest.approx(float(mpmath.quad(ratio, points)), rel=1e-6), "ELIR")


def test_the_posterior_is_worth_the_prior_plus_the_data_on_average():
    a, b, weights, n = np.array([12, 0.5]), np.array([30, 0.5]), np.array([0.7, 0.3]), 6

    def size(weights, a, b):
        return worth("binary", [{"weight": w, "beta": ab} for w, *ab in zip(weights, a, b, strict=True)]).size

    joint = [weights * stats.betabinom.pmf(x, n, a, b) for x in range(n + 1)]
    expected = sum(one.sum() * size(one, a + x, b + n - x) for x, one in enumerate(joint))
    assert expected == pytest.approx(size(weights, a, b) + n, rel=1e-7)


def test_where_the_ratio_is_undefined_moments_are_matched():
    found = worth("binary", [{"beta": [0.5, 0.5]}, {"beta": [1, 1]}])
    assert (found.size, found.method) == (pytest.approx(0.25 / ((1 / 8 + 1 / 12) / 2) - 1), "matched moments")


def test_drift_against_the_closed_form_for_two_normal_arms():
    planning = {"control": 10, "alternative": 1}
    trial = design(
        "two-arm-normal", [100], 0, 0.975, planning, sd=2, prior="flat", control_prior={"normal": [10, 0.4]}
    )
    table = drift(trial, [9.5, 10, 11]).table
    # The prior is worth 25 patients beside each arm's 50.
    bound, spread = special.ndtri(0.975) * 2 * np.sqrt(1 / 50 + 1 / 75), 2 * np.sqrt((1 + 4 / 9) / 50)
    shift = np.array([-0.5, 0, 1]) / 3
    assert table["drift"].tolist() == [-0.5, 0, 1]
    assert table["error"].to_numpy() == pytest.approx(special.ndtr((shift - bound) / spread), abs=0.009)
    assert table["power"].to_numpy() == pytest.approx(special.ndtr((1 + shift - bound) / spread), abs=0.012)
    assert table["error_unborrowed"].to_numpy() == pytest.approx(0.025, abs=0.004)


def test_drift_against_enumeration_for_two_binary_arms():
    planning = {"control": 0.25, "alternative": 0.3}
    trial = design(
        "two-arm-binary", [24], 0, 0.9, planning, prior={"beta": [1, 1]}, control_prior={"beta": [10, 30]}
    )
    x, p = np.arange(13), (np.arange(4000) + 0.5) / 4000
    above = (
        stats.beta.sf(p, 1 + x[:, None], 13 - x[:, None]) @ stats.beta.pdf(p[:, None], 10 + x, 42 - x) / 4000
    )
    found = drift(trial)
    for row in found.table.itertuples():
        null, better = (stats.binom.pmf(x, 12, row.control + effect) for effect in (0, 0.3))
        assert (row.error, row.power) == pytest.approx(
            (null @ (above > 0.9) @ null, better @ (above > 0.9) @ null)
        )
    assert found.table["control"][found.worst] > 0.5
    with pytest.raises(ValueError, match="borrows no control"):
        drift(design("binary", prior={"beta": [1, 1]}))


@pytest.mark.parametrize(
    ("prior", "part", "flipped"),
    [
        ({"beta": [12, 12]}, None, False),
        ([{"weight": 4, "beta": [12, 12]}, {"beta": [1, 1]}], None, False),
        ([{"weight": 4, "beta": [12, 12]}, {"beta": [1, 1]}], 2, True),
    ],
)
def test_the_tipping_weight_in_closed_form(prior, part, flipped):
    found = tipping_point(design("binary", prior=prior).monitor([1] * 8 + [0] * 12), part=part)
    lead = [stats.betabinom.pmf(8, 20, s, s) * (stats.beta.sf(0.3, s + 8, s + 12) - 0.95) for s in (12, 1)]
    weight = lead[1] / (lead[1] - lead[0])
    (tip,) = found.tips
    assert tip.weight == pytest.approx(1 - weight if flipped else weight, abs=3e-5)
    assert (tip.under, tip.over) == ("inconclusive", "success")[:: -1 if flipped else 1]
    assert found.nearest == tip


def test_the_control_prior_is_the_one_that_tips():
    trial = design("two-arm-binary", [40], 0, prior={"beta": [1, 1]}, control_prior={"beta": [20, 80]})
    held = [{"treatment_n": 20, "treatment_events": 9, "control_n": 20, "control_events": 6}]
    (tip,) = tipping_point(trial.monitor(held=held)).tips
    for step, decision in ((-1e-3, "inconclusive"), (1e-3, "success")):
        weight = tip.weight + step
        mixed = [{"weight": weight, "beta": [20, 80]}, {"weight": 1 - weight, "beta": [1, 1]}]
        assert trial.with_prior({"beta": [1, 1]}, control_prior=mixed).monitor(held=held).decision == decision


def test_verdicts_that_cannot_tip():
    trial = design("binary", prior={"beta": [12, 12]})
    assert "at every prior weight" in tipping_point(trial.monitor([1] * 20)).describe()[0]
    for result, keywords, message in [
        (trial.monitor([1]), {}, "No look"),
        (trial.monitor([1] * 20), {"part": 2}, "part is 2"),
        (trial.with_prior({"beta": [1, 1]}).monitor([1] * 20), {}, "already vague"),
        (design("normal", sd=1, prior="flat").monitor(range(20)), {}, "flat"),
    ]:
        with pytest.raises(ValueError, match=message):
            tipping_point(result, **keywords)
