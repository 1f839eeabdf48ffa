"""What a rule of each kind says when it is added: the design's own question, at usual thresholds."""

from typing import Any

from monitoring.trials.design import Design
from monitoring.ui.editor.draft import Table

KINDS = {
    "posterior": "Posterior probability",
    "criteria": "Several posterior criteria",
    "predictive": "Predictive probability",
    "fixed": "Fixed boundary",
    "boundary": "Group-sequential boundary",
    "beta-spending": "Beta-spending futility",
    "bayes-factor": "Bayes factor",
    "sprt": "Wald's sequential test",
}


def new_rule(kind: str, design: Design) -> Table:
    asked = design.question
    up, claimed = asked.alternative >= asked.null, (design if asked.doubt else asked).decisions[0]
    side, other = ("above", "below") if up else ("below", "above")
    claim = {"decision": claimed, "null": asked.null}
    criteria = [{side: asked.null, "probability": 0.975}, {side: asked.alternative, "probability": 0.5}]
    spending = "lan-demets-obrien-fleming"
    rules: dict[str, dict[str, Any]] = {
        "posterior": {"decision": "futility", other: asked.alternative, "probability": 0.95},
        "criteria": {"decision": claimed, "all": criteria},
        "predictive": {"decision": "futility", "predictive": claimed, "under": 0.05},
        "fixed": claim | ({"z_at_least": 3} if up else {"z_at_most": -3}),
        "boundary": claim | {"boundary": spending, "alpha": 0.025, "direction": side},
        "beta-spending": {
            "decision": "futility",
            "beta_spending": spending,
            "partner": claimed,
            "power": 0.9,
        },
        "bayes-factor": claim | {"bayes_factor": 40, "direction": side},
        "sprt": claim
        | {"sprt": "alternative", "alternative": asked.alternative, "alpha": 0.025, "power": 0.9},
    }
    return rules[kind]
