"""The Gibbs sampler: each block of parameters in turn, from its conditional or by a Metropolis step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from monitoring.arrays import Booleans, Floats, Seed
from monitoring.samplers.chains import Chains, LogDensity, Transitions, collect, starting_points
from monitoring.samplers.metropolis import Proposal, metropolis_steps

Block = int | list[int]
"""The column of one parameter, or the columns of several that move together."""


@dataclass(frozen=True)
class Conditional:
    """`draw(state, rng)` draws the block given the rest; `state` is (chains, parameters)."""

    block: Block
    draw: Callable[[Floats, np.random.Generator], Floats]

    def update(self, state: Floats, rng: np.random.Generator) -> tuple[Floats, Booleans | bool]:
        return self.draw(state, rng), True


@dataclass(frozen=True)
class MetropolisStep:
    """For a block whose conditional cannot be drawn from. `log_density` takes the whole state."""

    block: Block
    log_density: LogDensity
    proposal: Proposal

    def update(self, state: Floats, rng: np.random.Generator) -> tuple[Floats, Booleans | bool]:
        def given_the_rest(values: Floats) -> Floats:
            trial = state.copy()
            trial[:, self.block] = values
            return self.log_density(trial)

        step = next(metropolis_steps(given_the_rest, self.proposal, state[:, self.block], rng))
        return step.position, step.accepted


Update = Conditional | MetropolisStep


def gibbs(
    updates: Sequence[Update], start: ArrayLike, *, draws: int, burn_in: int = 0, rng: Seed = None
) -> Chains:
    """Run a chain from each row of `start`. A draw is one sweep through `updates`, in their order.

    A sweep counts as accepted when all of its Metropolis steps were.
    """
    start = np.atleast_2d(starting_points(start))
    covered = sorted({int(column) for update in updates for column in np.atleast_1d(update.block)})
    if covered != list(range(start.shape[1])):
        raise ValueError(
            f"updates cover the columns {covered}; they must cover each of 0 to {start.shape[1] - 1}."
        )
    sweeps = _sweeps(updates, start.copy(), np.random.default_rng(rng))
    chains = collect(sweeps, start, draws=draws, burn_in=burn_in)
    if not np.isfinite(chains.draws).all():
        raise ValueError("updates drew a value that is not finite; each conditional must be proper.")
    return chains


def _sweeps(updates: Sequence[Update], state: Floats, rng: np.random.Generator) -> Transitions:
    while True:
        all_accepted = np.ones(len(state), dtype=np.bool_)
        for update in updates:
            state[:, update.block], accepted = update.update(state, rng)
            all_accepted &= accepted
        yield state, all_accepted
