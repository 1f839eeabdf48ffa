"""The line of a statistic, cut into labelled pieces at every look."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from monitoring.arrays import Floats, Integers

GO_ON = -1


@dataclass(frozen=True)
class Partition:
    """At look k, piece j is `cuts[k, j - 1] <= statistic < cuts[k, j]` and has `labels[k, j]`.

    The first piece starts at minus infinity. Rows of `cuts` ascend and are padded with infinity, so
    trailing pieces may be empty. For a count, each cut is a whole number.
    """

    cuts: Floats
    labels: Integers

    @property
    def edges(self) -> Floats:
        """The cuts with both infinities, so that piece j runs from column j to column j + 1."""
        end = np.full((len(self.cuts), 1), np.inf)
        return np.hstack([-end, self.cuts, end])

    def at(self, look: Integers | int, statistic: Floats) -> Integers:
        """The label of each statistic at its look; the two broadcast."""
        piece = np.zeros(np.broadcast_shapes(np.shape(look), np.shape(statistic)), dtype=np.int64)
        for column in self.cuts.T:
            piece += statistic >= column[look]
        return np.asarray(self.labels[look, piece])


def spread(firsts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Runs of whole numbers, end to end: each number's run, and the number."""
    run = np.arange(len(lengths)).repeat(lengths)
    return run, np.arange(len(run)) + (firsts + lengths - lengths.cumsum())[run]


def overlay(partitions: Sequence[Partition], combine: Callable[[list[Integers]], Integers]) -> Partition:
    """One partition whose labels are `combine` of the others', with equal neighbours merged."""
    cuts = np.sort(np.hstack([partition.cuts for partition in partitions]), axis=1)
    looks = np.arange(len(cuts))[:, None]
    starts = np.hstack([np.full((len(cuts), 1), -np.inf), cuts])
    labels = combine([partition.at(looks, starts) for partition in partitions])
    needed = (labels[:, 1:] != labels[:, :-1]) & (cuts < np.inf)
    order = np.argsort(~needed, axis=1, kind="stable")[:, : needed.sum(axis=1).max()]
    kept = np.where(needed, cuts, np.inf)[looks, order]
    return Partition(kept, np.hstack([labels[:, :1], labels[:, 1:][looks, order]]))
