"""Optimal designs and comparisons. Neither gsDesign nor rpact does the same job, so there is no peer."""

from collections.abc import Callable
from functools import partial

from benchmarks.timing import Row, seconds
from monitoring import load_example
from monitoring.search.compare import compare
from monitoring.search.optimal import optimal_design


def _comparison(name: str, matched: bool) -> object:
    result = compare(load_example(name), matched=matched)
    return result.summary, result.curves, result.boundaries


def run() -> list[Row]:
    binary = partial(optimal_design, null=0.2, alpha=0.1, power=0.9)
    survival = partial(
        optimal_design, null=1, alternative=0.7, alpha=0.025, power=0.9, endpoint={"kind": "time-to-event"}
    )
    jobs: dict[str, Callable[[], object]] = {
        "Optimal design, one binary arm, 37 looks": partial(binary, alternative=0.4, looks=range(1, 38)),
        "Optimal design, one binary arm, 370 looks": partial(binary, alternative=0.26, looks=range(1, 371)),
        "Optimal design, survival, 5 looks": partial(survival, looks=range(80, 401, 80)),
        "Optimal design, survival, 50 looks": partial(survival, looks=range(8, 401, 8)),
        "Compare the coin with three rivals": partial(_comparison, "coin", False),
        "Compare two binary arms with three rivals": partial(_comparison, "mortality", False),
        "The same at a matched type I error": partial(_comparison, "mortality", True),
    }
    return [Row(name, seconds(job)) for name, job in jobs.items()]
