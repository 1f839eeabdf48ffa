"""`python -m benchmarks.classroom`: a class of thirty on one server, which this starts on loopback.

A lone visitor takes the tour of the pages first. Then the class takes it, each changing a control about
every ten seconds, and at the end one more visitor runs the largest jobs beside them. It reads the server's
memory from /proc, so it needs Linux.
"""

import asyncio
import random
import re
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.server import Server, serving
from benchmarks.visitor import Visitor, visiting
from monitoring import limits, load_example
from monitoring.cli.serve import CLASS_SETTINGS

VISITORS, PAUSE, CLASS_SECONDS, BUSY_SECONDS = 30, 10.0, 300.0, 50.0
MOST_MEGABYTES, MOST_SLOWDOWN, LOCKED_OUT_SECONDS = 2000, 5, 5

# A page, its control, and a new value for that from a uniform draw.
TOUR: list[tuple[str, str, Callable[[float], float | str]]] = [
    ("", "Exceeds", lambda u: f"{0.95 + 0.04 * u:.5f}"),
    ("bayesian_thinking", "Prior mean", lambda u: round(1 + 18 * u) / 20),
    ("monitor", "Type outcomes", lambda u: "HT" * round(1 + 3 * u)),
    ("conjugate_priors", "Prior α", lambda u: 1 + 20 * u),
    ("simulate", "Seed", lambda u: round(1e6 * u)),
    ("grid_approximation", "Trials", lambda u: round(9 + 200 * u)),
    ("rejection_sampling", "Seed", lambda u: round(1e6 * u)),
    ("compare", "Two-sided α", lambda u: 0.01 + 0.08 * u),
    ("metropolis_hastings", "Seed", lambda u: round(1e6 * u)),
    ("predictive_distributions", "Prior shape α", lambda u: 1 + 9 * u),
    ("scaling_and_improper_priors", "Shade θ below", lambda u: round(1 + 18 * u) / 20),
    ("search", "Error, α", lambda u: 0.01 + 0.08 * u),
    ("additional_considerations", "Seed", lambda u: round(1e6 * u)),
    ("gibbs_sampler", "Seed", lambda u: round(1e6 * u)),
    ("jeffreys_lindley_paradox", "Spike's weight", lambda u: round(1 + 98 * u) / 100),
    ("likelihood_principle", "Failures", lambda u: round(60 * u)),
]


class Student:
    """A visitor with a design and tosses of their own, which every answer is checked against."""

    def __init__(self, visitor: Visitor, number: int) -> None:
        self._visitor, self._name, self._rng = visitor, f"Student{number:03}", random.Random(number)
        self._place, self._tosses = number, 0

    async def arrive(self) -> None:
        await self._visitor.open("", design=load_example("coin").replace(name=self._name).to_link())

    async def act(self) -> float:
        """Open the next page and change its control. A tour ends before memory is asked to be level."""
        visitor, (page, label, draw) = self._visitor, TOUR[self._place % len(TOUR)]
        await visitor.open(page)
        self._check(page)
        self._place, value = self._place + 1, draw(self._rng.random())
        seconds = await visitor.change(label, value, then_click="Add" if page == "monitor" else None)
        self._check(page)
        if page == "monitor":
            self._tosses += len(str(value))
            if not re.search(rf"\b{self._tosses // 2} \D+ {self._tosses}\b", visitor.text):
                raise RuntimeError(f"{self._name} entered {self._tosses} tosses, but reads: {visitor.text}")
        return seconds

    def _check(self, page: str) -> None:
        names = {name.decode() for name in re.findall(rb"Student\d{3}", self._visitor.received)}
        own = {self._name} if page in ("", "simulate", "compare", "search", "monitor") else set()
        if names != own:
            raise RuntimeError(f"{self._name} sees the designs of {sorted(names)} on the page '{page}'.")


async def attend(server: Server, number: int, until: float, pause: float) -> list[tuple[float, float]]:
    """When each of one student's changes began, and how long it took."""
    rng, changes = random.Random(-number), []
    await asyncio.sleep(pause * rng.random())
    async with visiting(server) as visitor:
        student = Student(visitor, number)
        await student.arrive()
        while (now := time.monotonic()) < until:
            changes.append((now, await student.act()))
            await asyncio.sleep(min(pause * rng.uniform(0.5, 1.5), until - time.monotonic()))
    return changes


async def _alone(server: Server) -> list[float]:
    """The last three of six tours, so that nothing is still being loaded."""
    async with visiting(server) as visitor:
        student, steps = Student(visitor, VISITORS), 3 * len(TOUR)
        await student.arrive()
        return [await student.act() for _ in range(2 * steps)][steps:]


async def _largest_jobs(server: Server, start: float) -> None:
    """Jobs in plain Python, on large arrays and in BLAS, one after another until cancelled."""
    coin, two_arms = load_example("coin"), load_example("mortality")
    longest = coin.replace(looks={"last": limits.LOOKS}).to_link()
    widest = two_arms.replace(looks={"every": limits.TWO_ARM_PATIENTS // 4, "last": limits.TWO_ARM_PATIENTS})
    jobs: list[tuple[str, dict[str, object]]] = [
        ("metropolis_hastings", {"t5_part": "Tuning", "t5_draws": "500,000", "t5_chains": 1}),
        ("rejection_sampling", {"t4_draws": f"{limits.DRAWS:,}"}),
        ("", {"design": longest}),
        ("simulate", {"design": coin.to_link(), "sim_trials": "1,000,000"}),
        ("", {"design": widest.to_link()}),
    ]
    await asyncio.sleep(start - time.monotonic())
    for page, query in cycle(jobs):
        async with visiting(server) as visitor:
            await visitor.open(page, **query)
            while buttons := [*filter(visitor.has, ("Open this design", "Evaluate this design", "Simulate"))]:
                await visitor.click(buttons[0])


def _megabytes(server: Server, measure: str = "VmRSS") -> float:
    status = Path(f"/proc/{server.process_id}/status").read_text()
    return int(status.split(f"{measure}:")[1].split()[0]) / 1000


async def _memory(server: Server, seconds: float) -> list[float]:
    """At the end of each fifth of the class."""
    return [await asyncio.sleep(seconds / 5, 0) + _megabytes(server) for _ in range(5)]


async def _measure(server: Server, seconds: float, busy_seconds: float) -> bool:
    lone = await _alone(server)
    calm_until = time.monotonic() + seconds
    until = calm_until + busy_seconds
    async with asyncio.timeout(seconds + busy_seconds + 60), asyncio.TaskGroup() as group:
        memory = group.create_task(_memory(server, seconds))
        hog = group.create_task(_largest_jobs(server, calm_until))
        students: list[Awaitable[list[tuple[float, float]]]] = [
            attend(server, number, until, PAUSE) for number in range(VISITORS)
        ]
        began, took = np.concatenate(await asyncio.gather(*students)).T
        hog.cancel()
    calm, busy, usual = took[began < calm_until], took[began >= calm_until], np.quantile(lone, 0.95)
    print("| Visitors | Changes | Median | 95th percentile | Longest | 95th percentile / a lone visitor's |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, times in {"One": lone, "Thirty": calm, "Thirty, beside the largest jobs": busy}.items():
        cells = [f"{1000 * each:,.0f} ms" for each in np.quantile(times, [0.5, 0.95, 1])]
        print(f"| {name} | {len(times)} | {' | '.join(cells)} | {np.quantile(times, 0.95) / usual:.2f} |")
    levels, peak = memory.result(), _megabytes(server, "VmHWM")
    print(f"\nMemory after each fifth of the class: {', '.join(f'{each:,.0f}' for each in levels)} MB.")
    print(
        f"At its highest, with the largest jobs: {peak:,.0f} MB. No page showed an error or another's work."
    )
    quick = np.quantile(calm, 0.95) <= MOST_SLOWDOWN * usual and busy.max() < LOCKED_OUT_SECONDS
    return bool(quick and peak < MOST_MEGABYTES and levels[-1] < 1.15 * levels[2])


def main(seconds: float = CLASS_SECONDS, busy_seconds: float = BUSY_SECONDS) -> int:
    with serving(settings=CLASS_SETTINGS) as server:
        met = asyncio.run(_measure(server, seconds, busy_seconds))
    print("Every target is met." if met else "A target is **missed**.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
