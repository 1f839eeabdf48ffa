"""The kinds of stopping rule, behind `Rule`. A rule's keys say which kind it is."""

from typing import Annotated, Any

from pydantic import Discriminator, Tag

from monitoring.trials.rules.base import Rule
from monitoring.trials.rules.evidence import BayesFactorRule, SprtRule
from monitoring.trials.rules.fixed import FixedRule
from monitoring.trials.rules.group_sequential import BetaSpendingRule, BoundaryRule
from monitoring.trials.rules.posterior import CriteriaRule, PosteriorRule
from monitoring.trials.rules.predictive import PredictiveRule

RULES: dict[str, type[Rule]] = {
    "criteria": CriteriaRule,
    "predictive": PredictiveRule,
    "fixed": FixedRule,
    "beta-spending": BetaSpendingRule,
    "boundary": BoundaryRule,
    "bayes-factor": BayesFactorRule,
    "sprt": SprtRule,
    "posterior": PosteriorRule,
}


def rule_kind(rule: Any) -> str:
    """The key in RULES of a rule or of its table. One with no telling key is read as a posterior rule."""
    keys = dict(rule) if isinstance(rule, dict | Rule) else {}
    return next(
        (kind for kind, model in RULES.items() if any(key in keys for key in model.marks)), "posterior"
    )


AnyRule = Annotated[
    Annotated[CriteriaRule, Tag("<criteria>")]
    | Annotated[PredictiveRule, Tag("<predictive>")]
    | Annotated[FixedRule, Tag("<fixed>")]
    | Annotated[BetaSpendingRule, Tag("<beta-spending>")]
    | Annotated[BoundaryRule, Tag("<boundary>")]
    | Annotated[BayesFactorRule, Tag("<bayes-factor>")]
    | Annotated[SprtRule, Tag("<sprt>")]
    | Annotated[PosteriorRule, Tag("<posterior>")],
    Discriminator(lambda rule: f"<{rule_kind(rule)}>"),
]
