"""What looking more often does to the type I error of a rule that is not adjusted for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from monitoring.search.compare.contender import Contender
from monitoring.search.rivals import NAIVE_ALPHA, naive_rival, why_unsuited
from monitoring.trials.design import Design
from monitoring.trials.endpoints.base import TwoArmsOfPatients
from monitoring.trials.rules import rule_kind

BAYESIAN, NAIVE = "This design's Bayesian rule", f"Naive test at {NAIVE_ALPHA}"
_COUNTS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)
# Past these, one more point on the curve would cost more than all the others together.
_MOST = {"count": 1000, "estimate": 100, "plane": 20, "simulated": 10}


def most_looks(design: Design) -> float:
    """The most looks that each add an observation, and leave neither arm empty at the first."""
    endpoint, last = design.endpoint, float(design.looks[-1])
    if isinstance(endpoint, TwoArmsOfPatients):
        return max(last * min(endpoint.treated_share, 1 - endpoint.treated_share), 1)
    return last if endpoint.whole_looks else np.inf


def _at_every_look(rule: dict[str, Any]) -> dict[str, Any]:
    """The rule with its last threshold throughout."""
    kept = {key: value for key, value in rule.items() if key != "looks"}
    if "all" in kept:
        return kept | {"all": [_at_every_look(criterion) for criterion in kept["all"]]}
    key = "bayes_factor" if "bayes_factor" in kept else "probability"
    return kept | {key: np.ravel(kept[key])[-1]}


def error_by_looks(design: Design, counts: Sequence[int] | None = None) -> pd.DataFrame:
    """The type I error with each number of equally spaced looks up to the design's last: rule, looks, alpha.

    The rules are the design's Bayesian ones for a claim, each with its last threshold at every look, and
    the naive test. Nothing else stops the trial.
    """
    most, last = most_looks(design), design.looks[-1]
    if counts is None:
        most = min(most, _MOST[design.endpoint.space])
        counts = sorted({count for count in (*_COUNTS, len(design.looks)) if count <= most})
    for count in counts:
        if not 1 <= count <= most or count % 1:
            raise ValueError(f"counts holds {count}; a number of looks is whole, from 1 to {most:g}.")
    fields = design.to_dict()
    bayesian = [
        _at_every_look(rule)
        for rule in fields["rules"]
        if rule["decision"] in design.question.decisions
        and rule_kind(rule) in ("posterior", "criteria", "bayes-factor")
    ]
    rules = {BAYESIAN: bayesian} if bayesian else {}
    if why_unsuited(design, "naive") is None:
        rules[NAIVE] = naive_rival(design).to_dict()["rules"]
    rows, ending = [], f"not {design.question.decisions[0]}"[:200]
    for name, own in rules.items():
        for count in counts:
            looks = last * (np.arange(1, count + 1) / count)
            looks = np.ceil(looks - 1e-9) if design.endpoint.whole_looks else looks
            planning = fields.get("planning", {}) | {"claims": [rule["decision"] for rule in own]}
            variant = design.replace(looks=looks, rules=own, otherwise=ending, planning=planning)
            entry = Contender(name, variant, design)
            rows.append(
                (name, count, float(entry.claims.error(entry.results(variant.regions, entry.nulls)).max()))
            )
    return pd.DataFrame(rows, columns=["rule", "looks", "alpha"])
