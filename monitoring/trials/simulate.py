"""Seeded simulation of many trials at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from monitoring import limits
from monitoring.arrays import Floats, Integers, Seed, floats
from monitoring.exact.partition import GO_ON, Partition
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.looks import rounded_sizes
from monitoring.trials.regions import Regions
from monitoring.trials.statistic import Statistic
from monitoring.trials.stops import LineStops, Stops

_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class Simulation(OperatingCharacteristics):
    """The same tables as the exact result, from `trials` simulated trials at each truth.

    Trials are drawn again from `seed` for each table, so all describe the same trials and none is stored.
    """

    trials: int
    seed: int

    @property
    def method(self) -> str:
        survival = ", with a normal log hazard ratio" * (self.regions.endpoint.kind == "time-to-event")
        return (
            f"Simulated: {self.trials:,} trials at each true value, seed {self.seed}{survival}. "
            f"A chance's Monte Carlo error is at most {0.5 / self.trials**0.5:.2g}."
        )

    def _batches(self) -> Iterator[Integers]:
        """The row of `truths` for each trial of each batch."""
        total = self.trials * len(self.truths)
        for start in range(0, total, _BATCH):
            yield np.arange(start, min(start + _BATCH, total)) // self.trials

    def _looks(self) -> Iterator[tuple[int, Integers, Statistic, Integers]]:
        """Each look of each batch: its index, and each running trial's number, statistic and label."""
        regions, rng, start = self.regions, np.random.default_rng(self.seed), 0
        for rows in self._batches():
            trial, truth, control = start + np.arange(len(rows)), self.truths[rows], self.controls[rows]
            statistic, start = regions.endpoint.planned(floats(0)), start + len(rows)
            for look in range(regions.last + 1):
                statistic = regions.endpoint.advance(statistic, regions.frames[look], truth, control, rng)
                labels = _labels(regions, look, statistic)
                yield look, trial, statistic, labels
                if not (on := labels == GO_ON).all():
                    trial, truth, control, statistic = trial[on], truth[on], control[on], statistic[on]
                if not len(trial):
                    break

    def stops(self, partition: Partition | None = None) -> Iterator[Stops]:
        for look, trial, statistic, labels in self._looks():
            stopped = np.flatnonzero(labels != GO_ON)
            rows = trial[stopped] // self.trials
            for row, own in zip(*_runs(rows, stopped), strict=True):
                own = own[np.argsort(labels[own].astype(np.int8), kind="stable")]
                mass = np.full((1, len(own)), 1 / self.trials)
                yield LineStops(np.array([row]), np.full(len(own), look), labels[own], statistic[own], mass)

    @cached_property
    def table(self) -> pd.DataFrame:
        """As the exact table, with each number's Monte Carlo standard error in a column ending in `_se`."""
        columns = self._overall()
        errors = {
            name: np.sqrt(columns[name] * (1 - columns[name]) / self.trials)
            for name in self.regions.decisions
        }
        errors["expected_n"] = self.sample_size(())["sd"].to_numpy() / np.sqrt(self.trials)
        return self._frame(columns | {f"{name}_se": error for name, error in errors.items()})

    def paths(self, count: int = 100) -> pd.DataFrame:
        """The first `count` trials at each truth: a row for each look held, with the trial's ending."""
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError(f"count must be a whole number, 1 or more, not {count!r}.")
        regions, count = self.regions, min(count, self.trials)
        trials, looks, seen = [], [], []
        endings = np.zeros((len(self.truths), count), dtype=np.int64)
        for look, trial, statistic, labels in self._looks():
            kept = np.flatnonzero(trial % self.trials < count)
            if len(kept):
                trials.append(trial[kept])
                looks.append(np.full(len(kept), look))
                seen.append(statistic[kept])
                endings[np.divmod(trial[kept], self.trials)] = regions.decision_of[labels[kept]]
        order = np.argsort(np.concatenate(trials), kind="stable")
        (row, trial), position = (
            np.divmod(np.concatenate(trials)[order], self.trials),
            np.concatenate(looks)[order],
        )
        statistic = Statistic.join(seen)[order]
        return pd.DataFrame(
            {"truth": self.truths[row], "trial": trial + 1}
            | {key: values[position] for key, values in regions.look_columns().items()}
            | {
                "statistic": regions.endpoint.displayed(statistic.value),
                "estimate": regions.endpoint.estimate(statistic),
                "decision": np.array(regions.decisions)[endings[row, trial]],
            }
        )


def _runs(keys: Integers, items: Integers) -> tuple[Integers, list[Integers]]:
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.split(items, starts)[1:]


def _labels(regions: Regions, look: int, statistic: Statistic) -> Integers:
    if regions.endpoint.space == "simulated":
        return regions.simulated_labels(look, statistic)
    if regions.endpoint.space != "plane":
        return regions.reachable.partition.at(look, statistic.value)
    counts, control_counts = statistic.value.astype(np.int64), statistic.control_value.astype(np.int64)
    rows, columns = (np.arange(seen.min(), seen.max() + 1) for seen in (counts, control_counts))
    limits.check_limit("pairs of counts at these rates", len(rows) * len(columns), limits.EXACT_STATES)
    return np.asarray(
        regions.plane(look, rows, columns)[counts - rows[0], control_counts - columns[0]], np.int64
    )


def draw_seed(rng: Seed) -> int:
    """A whole number that reproduces the run: `rng` itself if it is one."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**31))
    if not isinstance(rng, int | np.integer) or rng < 0:
        raise ValueError(f"rng must be a whole number, 0 or more, or a NumPy Generator, not {rng!r}.")
    return int(rng)


def simulate(regions: Regions, truths: Floats, controls: Floats, trials: int, rng: Seed) -> Simulation:
    if not isinstance(trials, int | np.integer) or trials < 1:
        raise ValueError(f"trials must be a whole number, 1 or more, not {trials!r}.")
    limits.check_limit("trials", trials, limits.DRAWS)
    work = float(trials) * len(truths) * len(regions.sizes)
    limits.check_limit("simulated looks (trials × truths × looks)", work, limits.SIMULATED_LOOKS)
    return Simulation(regions, truths, controls, int(trials), draw_seed(rng))


def draw_track(regions: Regions, truth: float, control: float, seed: int, steps: int) -> Statistic:
    """One trial's statistic at every look and at about `steps` sizes between, with no stopping."""
    endpoint, rng = regions.endpoint, np.random.default_rng(seed)
    between = np.linspace(0, regions.sizes[-1], steps + 1)[1:]
    sizes = np.union1d(regions.sizes, np.ceil(between) if endpoint.whole_looks else rounded_sizes(between))
    frames, track = endpoint.planned(floats(sizes)), [endpoint.planned(floats(0))]
    for step in range(len(sizes)):
        track.append(endpoint.advance(track[-1], frames[step], floats([truth]), floats([control]), rng))
    return Statistic.join(track[1:])
