"""A design applied to data: the posterior at each look, and the first verdict."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import cast

import numpy as np
import pandas as pd

from monitoring.arrays import Floats, Integers, floats
from monitoring.exact.partition import GO_ON
from monitoring.inference.distributions import Distribution
from monitoring.outcomes import Outcomes, as_outcomes
from monitoring.trials.analysis import Analysis, decision_named, whole
from monitoring.trials.extra_looks import EXTRA_LOOKS, ExtraLooks, HeldRegions
from monitoring.trials.fields import listing, number
from monitoring.trials.questions import ask_open_questions
from monitoring.trials.regions import Regions
from monitoring.trials.schedule import RealSchedule, real_schedule
from monitoring.trials.statistic import Statistic
from monitoring.trials.summaries import Summaries, read_summaries, summary_rows
from monitoring.trials.verdict import describe_verdict

_PATH_WORK = 4_000_000


@dataclass(frozen=True, eq=False)
class Given:
    """The design as planned, and what was recorded of its looks."""

    regions: Regions
    looks: tuple[float, ...]
    held: tuple[Mapping[str, float], ...]
    final: bool = False
    extra_looks: ExtraLooks | None = None


@dataclass(frozen=True, eq=False)
class Monitoring:
    """`decision` is None while the trial runs.

    `n` and `posterior` are those of the look at which it stopped, or else of all the outcomes so far.
    `regions` follow the real schedule, `seen` is the statistic at each look reached, and `latest` at the end.
    A simulated trial has a `track` in place of `outcomes`, `given` and `schedule`.
    """

    regions: Regions = field(repr=False)
    seen: Statistic = field(repr=False)
    latest: Statistic = field(repr=False)
    overruled: Integers = field(repr=False)
    outcomes: Outcomes | None = field(default=None, repr=False)
    track: Statistic | None = field(default=None, repr=False)
    given: Given | None = field(default=None, repr=False)
    schedule: RealSchedule | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        return f"Monitoring(decision={self.decision!r}, n={self.n})"

    @property
    def planned(self) -> Regions:
        """The design before any look was moved."""
        return self.regions if self.given is None else self.given.regions

    @property
    def overruled_stops(self) -> dict[float, str | None]:
        """The decision that was overruled, by the size of its look."""
        sizes = self.regions.sizes
        return {
            whole(sizes[look]): decision_named(self.regions, self.labels[look]) for look in self.overruled
        }

    def overruling(self, stops: Mapping[float, str | None]) -> "Monitoring":
        """These data with just these stops overruled: those where that look does reach that decision."""
        sizes = self.regions.sizes[: min(len(self.seen.n), self.regions.last)]
        looks = [
            look
            for look in np.flatnonzero(np.isin(sizes, list(stops)))
            if self.labels[look] != GO_ON
            and decision_named(self.regions, self.labels[look]) == stops[float(sizes[look])]
        ]
        unchanged = np.array_equal(looks, self.overruled)
        return self if unchanged else replace(self, overruled=np.array(looks, dtype=np.int64))

    def under(self, regions: Regions) -> "Monitoring":
        """The same data and real looks under another design's `regions`.

        A stop stays overruled only where the other design makes the same one.
        """
        given = self.given or Given(self.regions, (), summary_rows(self.regions.endpoint, self.seen))
        outcomes = as_outcomes(()) if self.outcomes is None else self.outcomes
        return _analysed(outcomes, replace(given, regions=regions)).overruling(self.overruled_stops)

    def settled(self) -> "Monitoring":
        """Return this result, or raise a ChoiceNeededError if its verdict rests on an open question."""
        ask_open_questions(self)
        return self

    @cached_property
    def _quantities(self) -> list[list[Floats]]:
        """Each condition's quantity at each look. It is NaN where a rule is idle or an arm is empty."""
        looks, usable = np.arange(len(self.seen.n)), self.regions.endpoint.compares(self.seen)
        return [
            [
                np.where(usable, one.where_active(looks, self.seen), np.nan) if len(looks) else np.empty(0)
                for one in conditions
            ]
            for conditions in self.regions.conditions
        ]

    @cached_property
    def labels(self) -> Integers:
        """The first rule that holds at each look reached, as `Regions` labels it."""
        looks = np.arange(len(self.seen.n))
        holding = [
            np.all([one.met(value, looks) for one, value in zip(conditions, values, strict=True)], axis=0)
            for conditions, values in zip(self.regions.conditions, self._quantities, strict=True)
        ]
        return self.regions.first_holding(holding, looks)

    @cached_property
    def look(self) -> int | None:
        """The look at which the trial stopped, counted from 1."""
        stops = np.setdiff1d(np.flatnonzero(self.labels != GO_ON), self.overruled, assume_unique=True)
        return int(stops[0]) + 1 if len(stops) else None

    @property
    def decision(self) -> str | None:
        return None if self.look is None else decision_named(self.regions, self.labels[self.look - 1])

    @cached_property
    def all_data(self) -> Analysis:
        """Every outcome so far, under the rules of the latest look reached, or else of the first."""
        return Analysis(self.regions, self.latest, max(len(self.seen.n) - 1, 0))

    @cached_property
    def current(self) -> Analysis:
        """The look at which the trial stopped, or else all the data."""
        return (
            self.all_data
            if self.look is None
            else Analysis(self.regions, self.seen[self.look - 1], self.look - 1)
        )

    @property
    def n(self) -> float:
        return self.current.n

    @property
    def posterior(self) -> Distribution:
        return self.current.posterior

    @property
    def pending(self) -> int:
        return self.outcomes.pending if self.outcomes is not None else 0

    @property
    def next_look(self) -> float | None:
        """The size at which the next look is due; None once the trial has stopped."""
        return None if self.look is not None else whole(self.regions.sizes[len(self.seen.n)])

    @cached_property
    def every_look(self) -> pd.DataFrame:
        """A row for each look that the data reach, before the stop and after it."""
        regions, count = self.regions, len(self.seen.n)
        posterior = regions.endpoint.posterior(self.seen) if count else None
        data = {"n": self.seen.n} | regions.endpoint.summary(self.seen)
        table = pd.DataFrame(
            {"look": np.arange(1, count + 1)} | {key: _column(key, data[key], count) for key in data}
        )
        table["estimate"] = regions.endpoint.estimate(self.seen)
        table["posterior_mean"] = posterior.mean if posterior else np.empty(0)
        for rule, conditions, values in zip(
            regions.specification.rules, regions.conditions, self._quantities, strict=True
        ):
            for condition, value in zip(conditions, values, strict=True):
                name = f"{rule.decision}: {condition.label}"
                if name in table and not (table[name].notna() & ~np.isnan(value)).any():
                    value = np.where(np.isnan(value), table[name], value)
                elif name in table:
                    name += f" ({len(table.columns)})"
                table[name] = value
        names = np.array([*regions.decisions, None], dtype=object)
        table["decision"] = pd.Series(names[regions.decision_of[self.labels]], dtype=object)
        if len(self.overruled):
            table["overruled"] = np.isin(np.arange(count), self.overruled)
        return table

    @property
    def evidence(self) -> pd.DataFrame:
        """A row for each look reached and each condition that applies there, with its threshold."""
        regions, count = self.regions, len(self.seen.n)
        tables = [
            pd.DataFrame(
                {"decision": rule.decision, "quantity": one.label, "n": self.seen.n}
                | {"value": value, "threshold": one.thresholds[:count]}
            )
            for rule, conditions, values in zip(
                regions.specification.rules, regions.conditions, self._quantities, strict=True
            )
            for one, value in zip(conditions, values, strict=True)
        ]
        return pd.concat(tables, ignore_index=True).dropna(subset="value")

    @property
    def history(self) -> pd.DataFrame:
        """A row for each look up to the stop: the data, the posterior mean, each rule's quantity."""
        return self.every_look.iloc[: self.look]

    def path(self, steps: int = 400) -> Statistic:
        """The statistic at about `steps` sizes up to the latest and at the stop, after any looks held."""
        if self.track is not None:
            return self.track
        held = len(self.given.held) if self.given else 0
        start = self.seen.n[held - 1] if held else 0
        if not self.outcomes or self.latest.n <= start:
            return self.seen
        if self.regions.endpoint.outcome_kind == "survival":
            # Each step is a log-rank test on every patient.
            steps = int(np.clip(_PATH_WORK // len(self.outcomes), 1, steps))
        endpoint, sizes = self.regions.endpoint, np.linspace(start, self.latest.n, steps + 1)[1:]
        looks = self.seen.n[held:] if len(self.seen.n) <= steps else np.empty(0)
        sizes = np.union1d(np.ceil(sizes) if endpoint.whole_looks else sizes, [*looks, self.n])
        later = endpoint.observe(self.outcomes, sizes[sizes > start])
        return Statistic.join([self.seen[:held], later]) if held else later

    def describe(self) -> list[str]:
        """The verdict in a sentence, then whatever qualifies it."""
        return describe_verdict(self)


def _column(key: str, values: Floats, count: int) -> Floats | Integers:
    values = np.broadcast_to(values, count)
    counts = key == "n" or key.endswith(("_n", "successes", "events", "exposure"))
    return values.astype(np.int64) if counts and not (values % 1).any() else values.copy()


def monitor(
    regions: Regions,
    outcomes: Outcomes,
    *,
    looks: Sequence[float],
    held: Summaries,
    overruled: Sequence[float],
    final: bool,
    extra_looks: ExtraLooks | None,
) -> Monitoring:
    """See `Design.monitor`."""
    rows = held.to_dict("records") if isinstance(held, pd.DataFrame) else held
    for name, values, example in (
        ("looks", looks, "10, 23"),
        ("overruled", overruled, "10"),
        ("held", rows, "{...}, {...}"),
    ):
        if isinstance(values, str | Mapping) or not isinstance(values, Collection):
            raise ValueError(
                f"{name} is {values!r}; it must be a list with an entry for each look, as in [{example}]."
            )
    if final not in (True, False):
        raise ValueError(f"final is {final!r}; it must be True or False.")
    if extra_looks not in (None, *EXTRA_LOOKS):
        raise ValueError(f"extra_looks is {extra_looks!r}; it must be {listing(EXTRA_LOOKS, 'or')}.")
    given = Given(regions, tuple(looks), tuple(cast(Sequence[Mapping[str, float]], rows)), final, extra_looks)
    result = _analysed(outcomes, given)
    sizes = result.regions.sizes[: len(result.seen.n)]
    stopping = sizes[result.labels != GO_ON]
    for size in overruled:
        if size not in stopping or size == result.regions.sizes[-1]:
            raise ValueError(
                f"overruled holds {size}, but no rule stops the trial early at a look of that size."
            )
    if len(overruled):
        result = replace(result, overruled=np.flatnonzero(np.isin(sizes, overruled)))
    return result.settled()


def _analysed(outcomes: Outcomes, given: Given) -> Monitoring:
    regions, planned = given.regions, given.regions.specification
    endpoint, recorded = regions.endpoint, read_summaries(regions.endpoint, given.held)
    latest = endpoint.observe(outcomes, floats([np.inf]))[0]
    if len(recorded.n) and latest.n <= recorded.n[-1]:
        latest = recorded[-1]
    real = _real_looks(given, outcomes, recorded, float(latest.n))
    schedule = real_schedule(planned, real, final=given.final)
    if not schedule.is_planned:
        regions = HeldRegions(planned, real, final=given.final, extra_looks=given.extra_looks)
    due = regions.sizes[len(recorded.n) :]
    seen = endpoint.observe(outcomes, due[due * (1 - 1e-10) <= latest.n])
    if len(seen.n) and seen.n[-1] == latest.n:
        # A look that has every event takes all the follow-up too, including what came after the last event.
        seen = Statistic.join([seen[:-1], latest])
    if len(recorded.n):
        seen = Statistic.join([recorded, seen])
    none = np.empty(0, dtype=np.int64)
    return Monitoring(regions, seen, latest, none, outcomes, given=given, schedule=schedule)


def _real_looks(given: Given, outcomes: Outcomes, recorded: Statistic, in_hand: float) -> list[float]:
    """Return the sizes of the first looks: those held, those that were named, and a last one if it is due."""
    planned, later = given.regions.specification, [size for size in given.looks if size not in recorded.n]
    if later and len(recorded.n) and isinstance(later[0], Real) and 0 < later[0] < recorded.n[-1]:
        raise ValueError(
            f"The look at {number(later[0])} came before the one held at {number(recorded.n[-1])}, "
            "so give its totals in held too."
        )
    real = [*recorded.n.tolist(), *later]
    sizes = real_schedule(planned, real).sizes
    if planned.endpoint.whole_looks and any(rule.names_counts for rule in planned.rules):
        # A row with several events can take a look past its size, where its count no longer holds.
        due = sizes[len(recorded.n) :]
        reached = np.unique(planned.endpoint.observe(outcomes, due[due <= in_hand]).n)
        real = [*recorded.n.tolist(), *reached.tolist(), *(size for size in later if size > in_hand)]
        sizes = real_schedule(planned, real).sizes
    if not given.final or (
        len(real) == len(sizes) and real[-1] <= in_hand and real[-1] in (*recorded.n, *later)
    ):
        return real
    if not in_hand:
        raise ValueError("final says that the latest look is the last, but there are no data yet.")
    return [*sizes[:-1][sizes[:-1] < in_hand].tolist(), in_hand]
