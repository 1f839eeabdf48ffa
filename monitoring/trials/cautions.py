"""What is odd about a design: rules that can never fire, and rules that can hold at once."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from monitoring.arrays import Booleans, Floats, Integers
from monitoring.exact.counts import BINOMIAL
from monitoring.exact.partition import Partition
from monitoring.trials.boundaries import check_table_size, typical_frames
from monitoring.trials.endpoints.counted import Counted
from monitoring.trials.fields import number
from monitoring.trials.planning import default_control
from monitoring.trials.priors import normal_mixture
from monitoring.trials.regions import Regions, goes_on, lattice
from monitoring.trials.rules.predictive import PredictiveRule
from monitoring.trials.specification import Specification
from monitoring.trials.statistic import Statistic

# At each of a batch of looks, where each rule holds.
Holding = Iterable[tuple[Integers | int, list[Booleans]]]
# Of two binary arms: patients summed over the looks, up to which every look is searched at once.
_SMALL = 20_000
_WALKED_LOOKS = 5000
# Patients, past which a forecast at every control rate reads too many pairs of final counts.
_WHOLE_FORECAST = 10_000
# Multiples of the planned sd.
_OTHER_SDS = (1e-3, 0.25, 0.5, 2, 4)
_NEVER = "can never fire"


def cautions(regions: Regions) -> list[str]:
    if regions.endpoint.space == "simulated":
        return _at_any_nuisance(regions)
    if regions.endpoint.space != "plane":
        return _found_in(regions, _along_the_statistic(regions.rule_partitions))
    # A large design is searched in full only if a few looks leave a doubt.
    if regions.sizes.sum() > _SMALL:
        found = _found_in(regions, _sample_of_planes(regions), "for example")
        # A clash that was seen is certain, unlike a rule that was not seen to fire.
        if not any(_NEVER in sentence for sentence in found):
            return found
    check_table_size(regions)
    return _found_in(regions, _planes(regions, range(regions.last + 1), np.linspace(0, 1, 201)))


def _at_any_nuisance(regions: Regions) -> list[str]:
    """Clashes at the planned sd or control mean. A rule that is idle there may fire at another."""
    rules, looks = range(len(regions.conditions)), np.arange(regions.last + 1)

    def along(frames: Statistic) -> Holding:
        return _along_the_statistic([regions.rule_partition(rule, looks, frames) for rule in rules])

    typical = typical_frames(regions, default_control(regions.specification))
    planned = list(along(typical))
    found = _found_in(regions, planned)
    clashes = [sentence for sentence in found if _NEVER not in sentence]
    if clashes == found:
        return found
    if control_prior := getattr(regions.endpoint, "control_prior", None):
        # A mixture borrows most where the control arm agrees with one of its parts.
        means = np.unique(normal_mixture(control_prior).parts.mean)
        others = [typical_frames(regions, mean) for mean in means]
    else:
        others = [replace(typical, squares=typical.squares * times**2) for times in _OTHER_SDS]
    found = _found_in(regions, chain(planned, *map(along, others)))
    return [sentence for sentence in found if _NEVER in sentence] + clashes


def _found_in(regions: Regions, holdings: Holding, which: str = "first") -> list[str]:
    rules, unit = regions.specification.rules, regions.endpoint.unit
    names = [f"{index + 1} (“{rule.decision}”)" for index, rule in enumerate(rules)]
    holds, fires = np.zeros((2, len(rules)), dtype=bool)
    clashes: dict[tuple[int, int], int] = {}
    for looks, holding in holdings:
        labels = regions.first_holding(holding, looks)
        holds |= [one.any() for one in holding]
        fires |= np.isin(np.arange(len(rules)), labels)
        for first, second in combinations(range(len(rules)), 2):
            if (
                rules[first].decision != rules[second].decision
                and (both := (labels == first) & holding[second]).any()
            ):
                clashes.setdefault((first, second), int(np.broadcast_to(looks, both.shape)[both].min()))
    found = []
    for index, reachable in enumerate(_reachable(regions)):
        if not holds[index]:
            found.append(f"Rule {names[index]} {_NEVER}: no data meet it at any of its looks.")
        elif not fires[index]:
            found.append(f"Rule {names[index]} {_NEVER}: wherever it holds, an earlier rule holds too.")
        elif not reachable:
            found.append(f"Rule {names[index]} {_NEVER}: every trial stops before it could hold.")
    for (first, second), look in clashes.items():
        found.append(
            f"Rules {names[first]} and {names[second]} can hold at once, {which} at "
            f"{number(regions.sizes[look])} {unit}. There “{rules[first].decision}” decides, being first."
        )
    return found


def _planes(regions: Regions, looks: Iterable[int], control_rates: Floats) -> Holding:
    """A region as thin as the gaps between these control rates is of no use anyway."""
    for look in looks:
        frame = regions.frames[look]
        controls = np.unique(np.rint(control_rates * frame.control_size).astype(np.int64))
        states = lattice(frame, np.arange(int(frame.size) + 1), controls)
        yield look, [regions.holds(rule, look, states) for rule in range(len(regions.conditions))]


def _sample_of_planes(regions: Regions) -> Holding:
    """Rules clash where a posterior is narrow: at a rule's last look, and at a control rate near 0 or 1."""
    applying = [rule.positions(regions.sizes) for rule in regions.specification.rules]
    looks = {int(own[place * (len(own) - 1) // 4]) for own in applying if len(own) for place in range(5)}
    rates = np.array([default_control(regions.specification) or 0])
    forecasts = any(isinstance(rule, PredictiveRule) for rule in regions.specification.rules)
    if not forecasts or regions.sizes[-1] <= _WHOLE_FORECAST:
        rates = np.concatenate([rates, np.linspace(0, 1, 11), [0.01, 0.99]])
    return _planes(regions, sorted(looks), rates)


def _along_the_statistic(partitions: list[Partition]) -> Holding:
    """Where each rule holds, over states that meet every piece of every region."""
    starts = np.hstack([partition.edges[:, :-1] for partition in partitions])
    looks = np.arange(len(starts))
    yield looks[:, None], [(one.at(looks[:, None], starts) == 1) & (starts < np.inf) for one in partitions]


def _reachable(regions: Regions) -> Booleans:
    """Whether some trial lasts until each rule decides, as far as that is known without a true value."""
    rules, endpoint = np.arange(len(regions.conditions)), regions.endpoint
    if isinstance(endpoint, Counted) and endpoint.law is BINOMIAL and regions.last < _WALKED_LOOKS:
        states = regions.stopping_states(0, 1)
        return np.isin(rules, states.label[states.weight > 0])
    if endpoint.space not in ("count", "estimate"):
        return np.ones(len(rules), dtype=bool)
    return np.isin(rules, regions.partition.labels[: np.argmin(goes_on(regions.partition)) + 1])


def narrow_forecasts(specification: Specification) -> list[str]:
    """Point out a futility rule that forecasts one claim, where the best trials end in a stronger one."""
    rules, sizes, found = specification.rules, specification.sizes, []
    final = [rule for rule in rules if rule.applies_at_last_look(sizes) and rule.claim(specification)]
    claims = [(rule.decision, rule.claim(specification) or (0, 0)) for rule in final]
    for index, rule in enumerate(rules):
        if isinstance(rule, PredictiveRule) and rule.under is not None:
            stronger = [
                first
                for (first, inner), (second, outer) in combinations(claims, 2)
                if second == rule.predictive != first and outer[0] <= inner[0] and inner[1] <= outer[1]
            ]
            if stronger:
                found.append(
                    f"Rule {index + 1} (“{rule.decision}”) forecasts “{rule.predictive}” alone, so it also "
                    f"stops trials that are heading for “{stronger[0]}”. A posterior rule would not."
                )
    return found
