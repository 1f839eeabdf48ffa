"""How each feature's time grows in Python: a small input, a usual one, and one ten times as large."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.growth import Feature, growth
from benchmarks.inputs import one_arm, one_design, patients_file, two_arms
from benchmarks.timing import Row
from monitoring import Design, GroupSequential, read_outcomes, summarize
from monitoring.frequentist.simon import simon_designs
from monitoring.inference.distributions import Normal
from monitoring.lessons.correlated_normal import CorrelatedNormal
from monitoring.report import build_report, to_html, to_workbook
from monitoring.samplers.diagnostics import diagnose
from monitoring.samplers.gibbs import gibbs
from monitoring.samplers.grid import grid
from monitoring.samplers.hamiltonian import Leapfrog, hamiltonian
from monitoring.samplers.metropolis import RandomWalk, metropolis_hastings
from monitoring.samplers.rejection import rejection
from monitoring.search.assurance import assurance
from monitoring.search.compare import compare
from monitoring.search.influence import drift
from monitoring.search.optimal import optimal_design
from monitoring.search.second_opinions import frequentist_verdict, other_priors
from monitoring.search.size import smallest_size
from monitoring.search.threshold_map import threshold_map

LOOKS, PATIENTS, DRAWS = (7, 70, 700), (60, 600, 6000), (3_000, 30_000, 300_000)
NORMAL = Normal(0, 1)


def _on(build: Callable[[int], Design], ask: Callable[[Design], object]) -> Callable[[int], object]:
    """The design is built anew each time, so nothing that it remembers is used twice."""
    return lambda size: ask(build(size))


def _table(design: Design) -> object:
    return design.operating_characteristics().table


def _tosses(count: int) -> list[int]:
    """They stay near the null, so that no rule stops the trial early."""
    return [int(toss % 20 in (0, 3, 6, 9, 12, 15, 18)) for toss in range(count)]


def _gap(size: int) -> float:
    """The gap between two rates that about this many patients can tell apart."""
    return float(1.4 / np.sqrt(size))


def _optimal(size: int) -> object:
    looks = {"last": size}
    return optimal_design(null=0.35, alternative=0.35 + _gap(size), alpha=0.05, power=0.8, looks=looks)


def _size(size: int) -> object:
    return smallest_size(one_arm(4), alpha=0.05, power=0.85, alternative=0.35 + _gap(size))


def _chains(draws: int) -> object:
    return metropolis_hastings(NORMAL.logpdf, RandomWalk(2.0), np.zeros(30), draws=draws // 30, rng=1)


def _gibbs(draws: int) -> object:
    return gibbs(CorrelatedNormal(0.7).one_at_a_time(), np.zeros((30, 2)), draws=draws // 30, rng=1)


def _hamiltonian(draws: int) -> object:
    return hamiltonian(NORMAL.logpdf, Leapfrog(np.negative, 0.3, 5), np.zeros(30), draws=draws // 30, rng=1)


def _draws(count: int) -> np.typing.NDArray[np.float64]:
    return np.random.default_rng(1).gamma(3, size=(6, count // 6))


# Each power is what the method needs. A look's live states span √n counts, or √n by √n in two arms, and a
# look of a normal outcome needs √looks nodes. Backward induction and predictions visit every count,
# and the continued fraction of a beta's tail takes up to √n terms.
FEATURES = [
    Feature("Evaluate one binary arm", "looks", (70, 700, 7000), 1.5, _on(one_arm, _table)),
    Feature(
        "Evaluate predictive futility", "looks", LOOKS, 2, _on(partial(one_arm, predictive=True), _table)
    ),
    Feature("Evaluate two binary arms", "patients", PATIENTS, 2, _on(two_arms, _table)),
    *(
        Feature(f"Evaluate {kind}", "looks", (3, 30, 300), 1.5, _on(partial(one_design, kind), _table))
        for kind in ("count", "normal", "two-arm-count", "two-arm-normal", "time-to-event")
    ),
    Feature("Protocol table", "looks", (70, 700, 7000), 1, _on(one_arm, Design.protocol_table)),
    Feature("Warnings", "looks", (70, 700, 7000), 1.5, _on(one_arm, Design.warnings)),
    Feature(
        "Bias and coverage",
        "looks",
        LOOKS,
        1.5,
        _on(one_arm, lambda it: it.operating_characteristics().estimation()),
    ),
    Feature(
        "Simulate", "trials", DRAWS, 1, lambda size: one_arm(40).simulate([0.4], trials=size, rng=1).table
    ),
    Feature("Simulate", "looks", LOOKS, 1, lambda size: one_arm(size).simulate([0.4], rng=1).table),
    Feature("Replay a trial", "looks", LOOKS, 1, lambda size: one_arm(size).replay(0.4, rng=1).history),
    Feature(
        "A design's file and link, out and in",
        "listed looks",
        (70, 700, 7000),
        1,
        lambda size: Design.from_link(
            Design.from_toml(
                one_arm(3).replace(looks=[2 * n + n % 2 for n in range(1, size + 1)]).to_toml()
            ).to_link()
        ),
    ),
    Feature("Calibrate one arm", "looks", LOOKS, 1.5, _on(one_arm, lambda it: it.calibrate(alpha=0.04))),
    Feature(
        "Calibrate two arms",
        "patients",
        (30, 300, 3000),
        2,
        _on(two_arms, lambda it: it.calibrate(alpha=0.04)),
    ),
    Feature("Smallest size", "patients", (12, 120, 1200), 1.5, _size),
    Feature("Threshold map", "looks", (3, 30, 300), 1.5, _on(one_arm, lambda it: threshold_map(it).table)),
    Feature("Compare with rivals", "looks", LOOKS, 1.5, _on(one_arm, lambda it: compare(it).summary)),
    Feature("Optimal design", "patients", (12, 40, 400), 2, _optimal),
    Feature(
        "Simon's designs",
        "patients",
        (12, 40, 400),
        3,
        lambda size: simon_designs(0.35, 0.35 + _gap(size), 0.05, 0.85),
    ),
    Feature(
        "Spending boundary",
        "looks",
        LOOKS,
        1.5,
        lambda size: GroupSequential(
            fractions=np.arange(1, size + 1) / size, boundary="lan-demets-pocock"
        ).table(),
    ),
    Feature(
        "Assurance, one arm", "looks", (70, 700, 7000), 1.5, _on(one_arm, lambda it: assurance(it).table)
    ),
    Feature(
        "Assurance, two arms", "patients", (30, 300, 3000), 2, _on(two_arms, lambda it: assurance(it).table)
    ),
    Feature("Drift of the control rate", "patients", (30, 300, 3000), 2, _on(two_arms, drift)),
    Feature("Read a file", "rows", DRAWS, 1, lambda size: read_outcomes(patients_file(size), kind="binary")),
    Feature(
        "Monitor", "looks", (70, 7000, 70_000), 1.5, lambda size: one_arm(size).monitor(_tosses(size)).history
    ),
    Feature(
        "Other priors' verdicts",
        "looks",
        LOOKS,
        1,
        lambda size: other_priors(one_arm(size).monitor(_tosses(size - 1))),
    ),
    Feature(
        "A boundary's verdict",
        "looks",
        LOOKS,
        1.5,
        lambda size: frequentist_verdict(one_arm(size).monitor(_tosses(size - 1))),
    ),
    Feature("HTML report", "looks", LOOKS, 1.5, _on(one_arm, lambda it: to_html(build_report(it)))),
    Feature("Workbook report", "looks", LOOKS, 1.5, _on(one_arm, lambda it: to_workbook(build_report(it)))),
    Feature("Metropolis-Hastings", "draws", DRAWS, 1, _chains),
    Feature("Gibbs", "draws", DRAWS, 1, _gibbs),
    Feature("Hamiltonian", "draws", DRAWS, 1, _hamiltonian),
    Feature(
        "Rejection",
        "draws",
        DRAWS,
        1,
        lambda size: rejection(NORMAL.logpdf, Normal(0, 2), proposals=size, rng=1),
    ),
    Feature(
        "Grid",
        "points",
        DRAWS,
        1,
        lambda size: grid(NORMAL.logpdf, np.linspace(-6, 6, size), draws=size, rng=1),
    ),
    Feature("Diagnostics", "draws", DRAWS, 1, lambda size: diagnose(_draws(size))),
    Feature("Summary of draws", "draws", DRAWS, 1, lambda size: summarize(_draws(size)).hpd),
]


def run() -> list[Row]:
    for rows in DRAWS:
        patients_file(rows)
    return [growth(feature) for feature in FEATURES]
