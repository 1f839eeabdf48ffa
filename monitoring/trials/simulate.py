"""Seeded simulation of many trials at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from monitoring import limits
from monitoring.arrays import Floats, Seed, floats
from monitoring.exact.partition import GO_ON, Partition
from monitoring.trials.evaluate import OperatingCharacteristics
from monitoring.trials.looks import rounded_sizes
from monitoring.trials.regions import Regions
from monitoring.trials.statistic import Statistic
from monitoring.trials.stops import LineStops, Stops
from monitoring.trials.walk import Batch, States, Step, walk

# For a design that has no exact method.
FALLBACK_TRIALS, FALLBACK_SEED = 100_000, 1
_BATCH = 200_000
# Paths that are kept while the tables are drawn, at each truth; and their looks in all.
_KEPT_PATHS = 300
_KEPT_STATES = 200_000


@dataclass(frozen=True, eq=False)
class Simulation(OperatingCharacteristics):
    """The same tables as the exact result, from `trials` simulated trials at each truth.

    Trials are drawn again from `seed` where a table needs them, so all describe the same trials. Only the
    first few paths are stored.
    """

    trials: int
    seed: int
    _seen: dict[int, list[States]] = field(default_factory=dict, init=False, repr=False)

    @property
    def method(self) -> str:
        survival = ", with a normal log hazard ratio" * (self.regions.endpoint.kind == "time-to-event")
        return (
            f"Simulated: {self.trials:,} trials at each true value, seed {self.seed}{survival}. "
            f"A chance's Monte Carlo error is at most {0.5 / self.trials**0.5:.2g}. "
            f"{self.regions.endpoint.assumption}"
        ).strip()

    def _steps(self, watched: int) -> Iterator[Step]:
        """All the trials, in batches. The first `watched` at each truth are seen at every look."""
        rng, total = np.random.default_rng(self.seed), self.trials * len(self.truths)
        for start in range(0, total, _BATCH):
            trial = np.arange(start, min(start + _BATCH, total))
            rows, place = np.divmod(trial, self.trials)
            batch = Batch(trial, self.truths[rows], self.controls[rows], place < watched)
            yield from walk(self.regions, batch, rng)

    def stops(self, partition: Partition | None = None) -> Iterator[Stops]:
        watched = min(_KEPT_PATHS, _KEPT_STATES // (len(self.truths) * len(self.regions.sizes)))
        seen = []
        for stopped, passed in self._steps(watched):
            seen += [passed] * bool(len(passed.trial))
            yield from self._by_truth(stopped)
        self._seen[watched] = seen

    def _by_truth(self, stopped: States) -> Iterator[LineStops]:
        """In runs of one look and label, which are what a tally adds up."""
        if not len(stopped.trial):
            return
        rows = np.arange(stopped.trial[0] // self.trials, stopped.trial[-1] // self.trials + 1)
        edges = np.searchsorted(stopped.trial, np.append(rows, rows[-1] + 1) * self.trials).tolist()
        ending = (stopped.look - stopped.look.min()) * len(self.regions.decision_of) + stopped.label
        ending = ending.astype(np.min_scalar_type(ending.max()))
        for row, start, end in zip(rows, edges[:-1], edges[1:], strict=True):
            if start < end:
                own = start + np.argsort(ending[start:end], kind="stable")
                mass = np.full((1, len(own)), 1 / self.trials)
                yield LineStops(
                    row[None], stopped.look[own], stopped.label[own], stopped.statistic[own], mass
                )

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
        seen = next((seen for watched, seen in self._seen.copy().items() if watched >= count), None)
        states = States.join(seen or [passed for _, passed in self._steps(count)])
        kept = np.flatnonzero(states.trial % self.trials < count)
        kept = kept[np.argsort(states.trial[kept], kind="stable")]
        row, trial = np.divmod(states.trial[kept], self.trials)
        look, label, statistic = states.look[kept], states.label[kept], states.statistic[kept]
        ends = np.flatnonzero(label != GO_ON)
        endings = regions.decision_of[label[ends]].repeat(look[ends] + 1)
        return pd.DataFrame(
            {"truth": self.truths[row], "trial": trial + 1}
            | {key: values[look] for key, values in regions.look_columns().items()}
            | {
                "statistic": regions.endpoint.displayed(statistic.value),
                "estimate": regions.endpoint.estimate(statistic),
                "decision": pd.Index(regions.decisions).take(endings),
            }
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


def characteristics(regions: Regions, truths: Floats, controls: Floats) -> OperatingCharacteristics:
    """Return exact results, or simulated ones from a fixed seed where there is no exact method."""
    if regions.endpoint.space == "simulated":
        return simulate(regions, truths, controls, FALLBACK_TRIALS, FALLBACK_SEED)
    return OperatingCharacteristics(regions, truths, controls)


def draw_track(regions: Regions, truth: float, control: float, seed: int, steps: int) -> Statistic:
    """One trial's statistic at every look and at about `steps` sizes between, with no stopping."""
    endpoint, rng = regions.endpoint, np.random.default_rng(seed)
    between = np.linspace(0, regions.sizes[-1], steps + 1)[1:]
    sizes = np.union1d(regions.sizes, np.ceil(between) if endpoint.whole_looks else rounded_sizes(between))
    frames, track = endpoint.planned(floats(sizes)), [endpoint.planned(floats(0))]
    for step in range(len(sizes)):
        track.append(endpoint.advance(track[-1], frames[step], floats([truth]), floats([control]), rng))
    return Statistic.join(track[1:])
