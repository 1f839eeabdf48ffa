"""Random small designs against every possible sequence of outcomes, judged with scipy.stats alone."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

from monitoring import Design


def random_prior(rng, least=0.3):
    return [
        {"weight": rng.uniform(0.2, 1), "beta": rng.uniform(least, 9, 2).tolist()}
        for _ in range(rng.integers(1, 3))
    ]


def updated(prior, x, n):
    weights = np.array([part["weight"] * stats.betabinom.pmf(x, n, *part["beta"]) for part in prior])
    a, b = np.array([part["beta"] for part in prior]).T
    return weights / weights.sum(), a + x, b + n - x


def cdf(posterior, theta):
    weights, a, b = posterior
    return weights @ stats.beta.cdf(theta, a, b)


def future(posterior, more):
    weights, a, b = posterior
    return [weights @ stats.betabinom.pmf(y, more, a, b) for y in range(more + 1)]


def in_region(criterion, distribution):
    low, high = criterion.get("between") or (criterion.get("above"), criterion.get("below"))
    return (1 if high is None else distribution(high)) - (0 if low is None else distribution(low))


def random_binary_design(seed):
    rng = np.random.default_rng(seed)
    looks = sorted(rng.choice(np.arange(1, 12), rng.integers(2, 6), replace=False).tolist())
    low = rng.uniform(0.1, 0.45)
    rules = [
        {
            "decision": "high",
            "above": rng.uniform(0.3, 0.7),
            "probability": rng.uniform(0.7, 0.99, len(looks)).tolist(),
        },
        {"decision": "middle", "between": [low, low + 0.4], "probability": rng.uniform(0.5, 0.8)},
        {
            "decision": "low",
            "below": 0.4,
            "probability": 0.85,
            "prior": random_prior(rng),
            "looks": looks[1:],
        },
        {"decision": "both", "all": [{"above": 0.2, "probability": 0.9}, {"below": 0.5, "probability": 0.6}]},
        {"decision": "low", "at_most": 0, "looks": looks[-2:]},
        {"decision": "high", "z_at_least": rng.uniform(1, 2.5), "null": 0.4},
        {
            "decision": "futility",
            "predictive": str(rng.choice(["high", "middle", "open"])),
            "under": rng.uniform(0, 0.15),
        },
        {
            "decision": "early",
            "predictive": "high",
            "over": rng.uniform(0.6, 0.95),
            "prior": random_prior(rng),
        },
        {"decision": "evidence", "bayes_factor": rng.uniform(2, 9), "null": 0.5, "direction": "below"},
    ]
    rules = [rules[i] for i in rng.permutation(len(rules)) if i < 2 or rng.random() < 0.6]
    return {
        "looks": looks,
        "otherwise": "open",
        "endpoint": {"kind": "binary", "prior": random_prior(rng)},
        "rules": rules,
    }


def binary_judge(fields):
    looks, last = fields["looks"], fields["looks"][-1]

    def holds(rule, n, x):
        prior = rule.get("prior", fields["endpoint"]["prior"])
        posterior = updated(prior, x, n)
        if "predictive" in rule:
            ends = (
                [decide(last, x + y) == rule["predictive"] for y in range(last - n + 1)] if n < last else None
            )
            chance = np.dot(future(posterior, last - n), ends) if ends else np.nan
            return chance < rule["under"] if "under" in rule else chance > rule["over"]
        if "at_most" in rule:
            return x <= rule["at_most"]
        if "z_at_least" in rule:
            return (x - 0.4 * n) / np.sqrt(0.24 * n) >= rule["z_at_least"]
        if "bayes_factor" in rule:
            marginal = sum(p["weight"] * stats.betabinom.pmf(x, n, *p["beta"]) for p in prior)
            marginal *= cdf(posterior, 0.5) / cdf(updated(prior, 0, 0), 0.5) / sum(p["weight"] for p in prior)
            return marginal / stats.binom.pmf(x, n, 0.5) >= rule["bayes_factor"]
        return all(
            in_region(one, lambda theta: cdf(posterior, theta))
            > np.broadcast_to(one["probability"], len(looks))[looks.index(n)]
            for one in rule.get("all", [rule])
        )

    @cache
    def decide(n, x):
        found = (
            rule["decision"]
            for rule in fields["rules"]
            if n in rule.get("looks", looks) and holds(rule, n, x)
        )
        return next(found, "open" if n == last else None)

    return decide


@pytest.mark.parametrize("seed", range(25))
def test_one_binary_arm(seed):
    fields = random_binary_design(seed)
    design, decide, looks, prior = (
        Design(**fields),
        binary_judge(fields),
        fields["looks"],
        fields["endpoint"]["prior"],
    )
    truths = np.array([0, 0.07, 0.5, 0.83, 1])
    chances = np.zeros((len(truths), len(looks), len(design.decisions)))
    endings = {}
    for index, outcomes in enumerate(product((0, 1), repeat=looks[-1])):
        n = next(n for n in looks if decide(n, sum(outcomes[:n])))
        x, total = sum(outcomes[:n]), sum(outcomes)
        chance = truths**total * (1 - truths) ** (looks[-1] - total)
        chances[:, looks.index(n), design.decisions.index(decide(n, x))] += chance
        endings[n, x] = endings.get((n, x), 0) + chance
        if index % 97 == 0:
            verdict = design.monitor(outcomes)
            assert (verdict.decision, verdict.n) == (decide(n, x), n)
    result = design.operating_characteristics(truths)
    assert_allclose(
        result.by_look[list(design.decisions)], chances.reshape(-1, len(design.decisions)), atol=1e-12
    )
    assert_allclose(result.table[list(design.decisions)], chances.sum(axis=1), atol=1e-12)
    assert_allclose(result.table["expected_n"], chances.sum(axis=2) @ looks, atol=1e-11)
    medians = np.array(looks)[(chances.sum(axis=2).cumsum(axis=1) < 0.5 - 1e-12).sum(axis=1)]
    assert_allclose(result.sample_size()["50%"], medians)

    expected = np.zeros((4, len(truths)))
    for (n, x), chance in endings.items():
        weights, a, b = posterior = updated(prior, x, n)
        low, high = (
            optimize.brentq(lambda t, p, d: cdf(d, t) - p, 0, 1, (p, posterior), 1e-15) for p in (0.05, 0.95)
        )
        error = weights @ (a / (a + b)) - truths
        expected += chance * np.array(
            [error, error**2, (low <= truths) & (truths <= high), high - low + 0 * truths]
        )
    assert_allclose(result.estimation(0.9)[["bias", "mse", "coverage", "width"]].T, expected, atol=1e-10)


@pytest.mark.parametrize(
    ("effect", "margin", "truth"), [("difference", -0.1, 0.2), ("ratio", 1.2, 2), ("odds-ratio", 1, 0.5)]
)
def test_two_binary_arms(effect, margin, truth):
    rng = np.random.default_rng(len(effect))
    prior, control_prior, sizes = random_prior(rng, 1), random_prior(rng, 1), [(0, 1), (2, 2), (4, 3), (6, 3)]
    design = Design(
        looks=[1, 4, 7, 9],
        endpoint={
            "kind": "two-arm-binary",
            "effect": effect,
            "allocation": [2, 1],
            "prior": prior,
            "control_prior": control_prior,
        },
        rules=[
            {"decision": "success", "above": margin, "probability": [0.97, 0.9, 0.8, 0.6]},
            {"decision": "futility", "predictive": "success", "under": 0.08},
        ],
    )

    def treated(control, theta):
        odds = theta * control / (1 - control + theta * control) if effect == "odds-ratio" else None
        return {"difference": control + theta, "ratio": control * theta, "odds-ratio": odds}[effect]

    @cache
    def succeeds(look, x, c):
        own, (weights, a, b) = updated(prior, x, sizes[look][0]), updated(control_prior, c, sizes[look][1])
        chance = 0
        for low, high in [(0, 0.1), (0.1, 1 / 1.2), (1 / 1.2, 1)]:
            chance += integrate.fixed_quad(
                lambda p: (
                    (weights @ stats.beta.pdf(p, a[:, None], b[:, None]))
                    * (1 - own[0] @ stats.beta.cdf(treated(p, margin), own[1][:, None], own[2][:, None]))
                ),
                low,
                high,
                n=60,
            )[0]
        return chance > [0.97, 0.9, 0.8, 0.6][look]

    @cache
    def decide(look, x, c):
        if succeeds(look, x, c) or look == 3:
            return "success" if succeeds(look, x, c) else "inconclusive"
        ahead = future(updated(prior, x, sizes[look][0]), 6 - sizes[look][0])
        control_ahead = future(updated(control_prior, c, sizes[look][1]), 3 - sizes[look][1])
        chance = sum(
            p * q * succeeds(3, x + y, c + z)
            for y, p in enumerate(ahead)
            for z, q in enumerate(control_ahead)
        )
        return "futility" if chance < 0.08 else None

    rate, expected = treated(0.3, truth), np.zeros((4, 3))
    for arm, control in product(product((0, 1), repeat=6), product((0, 1), repeat=3)):
        verdicts = [decide(look, sum(arm[:t]), sum(control[:c])) for look, (t, c) in enumerate(sizes)]
        look = next(look for look, verdict in enumerate(verdicts) if verdict)
        chance = (
            rate ** sum(arm) * (1 - rate) ** (6 - sum(arm)) * 0.3 ** sum(control) * 0.7 ** (3 - sum(control))
        )
        expected[look, design.decisions.index(verdicts[look])] += chance
    assert (expected.sum(axis=0) > 0).sum() > 1
    result = design.operating_characteristics([truth], control=0.3)
    assert_allclose(result.by_look[list(design.decisions)], expected, atol=1e-12)


def test_a_middle_region_under_a_spiky_prior_at_many_looks():
    # The spikes make the region's ends jump, so that cuts guessed from nearby looks are wrong.
    prior = [
        {"weight": 1, "beta": [300, 700]},
        {"weight": 1, "beta": [1, 1]},
        {"weight": 30, "beta": [40, 10]},
    ]
    prior.append({"weight": 30, "beta": [900, 300]})
    rule = {"decision": "inside", "between": [0.28, 0.77], "probability": 0.85}
    bounds = Design(
        looks={"last": 300}, endpoint={"kind": "binary", "prior": prior}, rules=[rule]
    ).boundaries()
    assert bounds["inside_from"].notna().sum() > 100
    for n in range(3, 301, 11):
        row = bounds.iloc[n - 1]
        ends = zip(
            row.filter(like="inside_from").dropna(), row.filter(like="inside_to").dropna(), strict=True
        )
        found = [x for first, last in ends for x in range(int(first), int(last) + 1)]
        a, b = np.array([part["beta"] for part in prior]).T
        x = np.arange(n + 1)[:, None]
        weights = np.array([part["weight"] for part in prior]) * stats.betabinom.pmf(x, n, a, b)
        inside = stats.beta.cdf(0.77, a + x, b + n - x) - stats.beta.cdf(0.28, a + x, b + n - x)
        assert found == np.flatnonzero((weights * inside).sum(axis=1) / weights.sum(axis=1) > 0.85).tolist()


def test_a_tie_does_not_exceed_its_threshold():
    rules = [{"decision": "heads", "above": 0.5, "probability": 0.75}]
    design = Design(looks=[1, 2], endpoint={"kind": "binary", "prior": {"beta": [1, 1]}}, rules=rules)
    assert design.monitor([1]).decision is None
    assert design.operating_characteristics([1]).table["expected_n"][0] == 2
