"""The one number that a search turns, and the rules that it sets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from monitoring.arrays import Floats, floats
from monitoring.trials.fields import quoted
from monitoring.trials.rules.base import Rule
from monitoring.trials.rules.evidence import BayesFactorRule, SprtRule
from monitoring.trials.rules.fixed import FixedRule
from monitoring.trials.rules.group_sequential import BoundaryRule
from monitoring.trials.rules.posterior import CriteriaRule, PosteriorRule
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.specification import Specification


@dataclass(frozen=True)
class Scale:
    """A kind of threshold. Along `z_of`, an error rate falls roughly as a normal tail does.

    `sign` is 1 where a higher threshold is the stricter. At `never`, if there is one, the rule is idle.
    """

    name: str
    least: float
    most: float
    sign: int = 1
    never: float | None = None
    z_of: Callable[[float], Any] = special.ndtri
    level_of: Callable[[float], Any] = special.ndtr

    def strictness(self, level: float) -> float:
        return self.sign * float(self.z_of(min(max(level, self.least), self.most)))

    def level(self, strictness: float) -> float:
        return min(max(float(self.level_of(self.sign * strictness)), self.least), self.most)

    @property
    def ends(self) -> list[float]:
        return sorted(map(self.strictness, (self.least, self.most)))

    def allows(self, level: float) -> bool:
        return self.least <= level <= self.most or level == self.never


POSTERIOR = Scale("posterior probability", 1e-9, 1 - 1e-11, never=1.0)
_SCALES = {
    "probability": POSTERIOR,
    "over": replace(POSTERIOR, name="predictive probability"),
    "under": Scale("predictive probability", 1e-11, 1 - 1e-9, -1, never=0.0),
    "alpha": Scale("nominal α", 1e-10, 0.49, -1),
    "bayes_factor": Scale(
        "Bayes factor",
        1.0001,
        1e14,
        never=1e15,
        z_of=lambda factor: -special.ndtri(1 / factor),
        level_of=lambda z: 1 / special.ndtr(-z),
    ),
    "z": Scale("z-bound", -30, 30, never=100.0, z_of=float, level_of=float),
}


def _kind(rule: Rule) -> str | None:
    """Rules of one kind can share a threshold."""
    if isinstance(rule, FixedRule):
        return "z" if rule.key.startswith("z") else rule.key
    if isinstance(rule, PredictiveRule):
        return "under" if rule.over is None else "over"
    if isinstance(rule, PosteriorRule | CriteriaRule):
        return "probability"
    if isinstance(rule, BayesFactorRule):
        return "bayes_factor"
    if isinstance(rule, BoundaryRule) or (isinstance(rule, SprtRule) and rule.sprt == "alternative"):
        return "alpha"
    return None


@dataclass(frozen=True)
class Dial:
    """The rules at the positions in `moved` share one threshold, of the kind `kind`.

    Of several criteria, the one at `criterion` (from 1) moves, or else the most demanding. With
    `tighten_from`, only the looks from that position on move, and only to a stricter threshold.
    """

    specification: Specification
    moved: tuple[int, ...]
    kind: str
    scale: Scale
    criterion: int | None = None
    tighten_from: int | None = None

    @property
    def rules(self) -> list[Rule]:
        return [self.specification.rules[index] for index in self.moved]

    @property
    def looks(self) -> list[int]:
        """The looks at which any of the moved rules applies."""
        sizes = self.specification.sizes
        return sorted({look for rule in self.rules for look in rule.positions(sizes).tolist()})

    @property
    def current(self) -> float:
        """The first moved rule's threshold at its last look, as the design has it."""
        return float(self._levels(self.rules[0])[-1])

    def _levels(self, rule: Rule) -> Floats:
        holder = rule.all[self._chosen(rule)] if isinstance(rule, CriteriaRule) else rule
        key = rule.key if isinstance(rule, FixedRule) else self.kind
        return floats(np.ravel(getattr(holder, key))) * (-1 if key == "z_at_most" else 1)

    def _chosen(self, rule: CriteriaRule) -> int:
        if self.criterion is not None:
            return self.criterion - 1
        return int(np.argmax([np.max(one.probability) for one in rule.all]))

    def set(self, levels: float | Floats, specification: Specification | None = None) -> Specification:
        """The design with one threshold, or one for each of its looks. It is not validated again."""
        specification = specification or self.specification
        rules: list[Rule] = list(specification.rules)
        for index in self.moved:
            own = floats(levels)
            own = own[rules[index].positions(specification.sizes)] if own.ndim else own
            if self.tighten_from is not None:
                own = self._tightened(rules[index], own, self.tighten_from)
            rules[index] = rules[index].model_copy(update=self._fields(rules[index], own))
        return specification.model_copy(update={"rules": tuple(rules)})

    def _tightened(self, rule: Rule, level: Floats, first_look: int) -> Floats:
        looks = rule.positions(self.specification.sizes)
        planned = np.resize(self._levels(rule), len(looks))
        return np.where((looks >= first_look) & (self.scale.sign * (level - planned) > 0), level, planned)

    def _fields(self, rule: Rule, levels: Floats) -> dict[str, Any]:
        if isinstance(rule, FixedRule):
            if self.kind != "z":
                levels = np.round(floats(getattr(rule, rule.key)) - self.current + levels, 9)
            return {rule.key: _written(0 - levels if rule.key == "z_at_most" else levels)}
        if isinstance(rule, CriteriaRule):
            criteria, chosen = list(rule.all), self._chosen(rule)
            criteria[chosen] = criteria[chosen].model_copy(update={"probability": _written(levels)})
            return {"all": tuple(criteria)}
        if isinstance(rule, BoundaryRule) and rule.spending:
            shares = tuple(round(value / rule.spending[-1], 12) for value in rule.spending)
            return {"alpha": _written(levels), "spending": shares}
        return {self.kind: _written(levels)}

    def describe(self) -> str:
        """What moves and what stays, in a sentence or two."""
        names = quoted(dict.fromkeys(rule.decision for rule in self.rules), "and")
        text = f"The search moves the {self.scale.name} for {names}."
        for rule in self.rules:
            if isinstance(rule, CriteriaRule) and len(rule.all) > 1:
                label = rule.all[self._chosen(rule)].label()
                text += f" Of the criteria for “{rule.decision}”, {label} moves and the others stay."
        if self.kind.startswith("at_") and len(self.looks) > 1:
            text += " Every look's count moves by the same number."
        return text


def _written(levels: Floats) -> float | tuple[float, ...]:
    return tuple(levels.tolist()) if levels.size > 1 else float(levels.item())


def dial_for(specification: Specification, decisions: Collection[str], criterion: int | None = None) -> Dial:
    """The threshold of these decisions' rules: of the kind that applies last, where kinds differ."""
    sizes = specification.sizes
    kinds = {
        index: kind
        for index, rule in enumerate(specification.rules)
        if rule.decision in decisions and (kind := _kind(rule)) and len(rule.positions(sizes))
    }
    if not kinds:
        raise ValueError(f"No rule for {quoted(decisions)} has a threshold of its own to move.")
    kind = kinds[max(kinds, key=lambda index: specification.rules[index].positions(sizes)[-1])]
    moved = tuple(index for index in kinds if kinds[index] == kind)
    if criterion is not None:
        rules = [specification.rules[index] for index in moved]
        most = min((len(rule.all) for rule in rules if isinstance(rule, CriteriaRule)), default=0)
        if not isinstance(criterion, int) or not 1 <= criterion <= most:
            allowed = f"it must be from 1 to {most}" if most else "it is for a rule with several criteria"
            raise ValueError(f"criterion is {criterion!r}; {allowed}.")
    scale = _SCALES.get(kind) or Scale(
        "count", -1, 1e8, 1 if kind == "at_least" else -1, None, lambda x: x / 4, lambda z: z * 4
    )
    return Dial(specification, moved, kind, scale, criterion)
