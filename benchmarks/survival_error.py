"""`python -m benchmarks.survival_error`: what the normal approximation to the log hazard ratio costs.

Whole trials are drawn patient by patient and monitored by the log-rank statistic. Their results are set
beside the operating characteristics, which take the log hazard ratio as normal with Schoenfeld's variance.
"""

import sys
from dataclasses import dataclass

import numpy as np

from monitoring import Design

ACCRUAL_MONTHS, CONTROL_MEDIAN, PATIENTS_AN_EVENT = 24, 12, 1.5
# The last look's events, and the hazard ratios: none, and those with about half and 85% power at 1:1.
SCENARIOS = {60: (1, 0.6, 0.45), 300: (1, 0.8, 0.7)}


@dataclass(frozen=True)
class Comparison:
    """The chance of success and the expected events, each as computed and as simulated."""

    success: float
    simulated_success: float
    standard_error: float
    events: float
    simulated_events: float


def survival_design(events: int, treated: int) -> Design:
    """Three equal looks, O'Brien-Fleming-type spending at one-sided 0.025, and predictive futility."""
    boundary = {"boundary": "lan-demets-obrien-fleming", "alpha": 0.025, "null": 1, "direction": "below"}
    return Design(
        looks=[events // 3, 2 * events // 3, events],
        endpoint={"kind": "time-to-event", "prior": "flat", "allocation": [treated, 1]},
        rules=[
            {"decision": "success", **boundary},
            {"decision": "futility", "predictive": "success", "under": 0.05},
        ],
    )


def compare(events: int, treated: int, hazard_ratio: float, *, trials: int, rng: int) -> Comparison:
    """Exactly `treated` patients to each control, with uniform entry and exponential survival."""
    design, generator = survival_design(events, treated), np.random.default_rng(rng)
    patients = round(events * PATIENTS_AN_EVENT)
    arms = np.arange(patients) % (treated + 1) > 0
    means = CONTROL_MEDIAN / np.log(2) / np.where(arms, hazard_ratio, 1)
    successes, counted = 0, 0.0
    for _ in range(trials):
        entry, life = generator.uniform(0, ACCRUAL_MONTHS, patients), generator.exponential(means)
        verdict = design.monitor(np.ones(patients), arms=arms, exposure=life, entry=entry)
        successes, counted = successes + (verdict.decision == "success"), counted + verdict.n
    computed, share = design.operating_characteristics([hazard_ratio]), successes / trials
    return Comparison(
        success=computed.chance("success").item(),
        simulated_success=share,
        standard_error=(share * (1 - share) / trials) ** 0.5,
        events=computed.expected_n.item(),
        simulated_events=counted / trials,
    )


def main(trials: int = 20_000) -> None:
    print(f"{trials:,} trials a row, seed 1.\n")
    print("| Events | Allocation | Hazard ratio | Success, computed | Simulated (standard error) ", end="")
    print("| Mean events, computed | Simulated |\n|--:|--:|--:|--:|--:|--:|--:|")
    for events, ratios in SCENARIOS.items():
        for treated in (1, 2):
            for ratio in ratios:
                row = compare(events, treated, ratio, trials=trials, rng=1)
                print(
                    f"| {events} | {treated}:1 | {ratio} | {row.success:.4f} | {row.simulated_success:.4f} "
                    f"({row.standard_error:.4f}) | {row.events:.1f} | {row.simulated_events:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
