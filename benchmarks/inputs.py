"""Designs and data of any size, for the benchmarks of growth."""

from functools import cache
from typing import Any

from benchmarks.reading import patients
from monitoring import Design

_ENDPOINTS: dict[str, tuple[dict[str, Any], float]] = {
    "count": ({"prior": {"gamma": [1.5, 2]}}, 0.7),
    "normal": ({"sd": 7, "prior": {"normal": [0, 4]}}, 0),
    "two-arm-count": ({"prior": {"beta": [1, 1]}}, 1),
    "two-arm-normal": ({"sd": 7, "prior": {"normal": [0, 4]}}, 0),
    "time-to-event": ({"prior": {"normal": [0, 0.6]}}, 1),
}


def _rules(null: float, *, predictive: bool = False) -> list[dict[str, Any]]:
    futility = (
        {"predictive": "success", "under": 0.04} if predictive else {"below": null, "probability": 0.93}
    )
    return [
        {"decision": "success", "above": null, "probability": 0.985},
        {"decision": "futility", **futility},
    ]


def one_arm(looks: int, *, predictive: bool = False) -> Design:
    """A look after every patient, from the tenth on."""
    return Design(
        looks={"first": 10, "every": 1, "last": 9 + looks},
        endpoint={"kind": "binary", "prior": {"beta": [0.7, 1.3]}},
        rules=_rules(0.35, predictive=predictive),
    )


def two_arms(size: int) -> Design:
    return Design(
        looks={"every": size // 5, "last": size},
        endpoint={"kind": "two-arm-binary", "prior": {"beta": [0.7, 1.3]}},
        rules=_rules(0),
        planning={"control": 0.35, "alternative": 0.12},
    )


def one_design(kind: str, looks: int) -> Design:
    endpoint, null = _ENDPOINTS[kind]
    return Design(
        looks={"every": 6, "last": 6 * looks}, endpoint={"kind": kind, **endpoint}, rules=_rules(null)
    )


@cache
def patients_file(rows: int) -> bytes:
    return patients(rows).to_csv(index=False).encode()
