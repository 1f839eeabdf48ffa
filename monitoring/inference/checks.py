"""Refusals of impossible arguments, worded alike everywhere."""

import math


def check_finite(**values: float) -> None:
    for name, value in values.items():
        if not math.isfinite(value):
            raise ValueError(f"{name} is {value}, but must be a finite number.")


def check_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} is {value:g}, but must be a finite number above 0.")


def check_proportion(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < 1:
            raise ValueError(f"{name} is {value:g}, but must lie strictly between 0 and 1.")


def check_count(**values: float) -> None:
    for name, value in values.items():
        if not 0 <= value < math.inf or value != int(value):
            raise ValueError(f"{name} is {value:g}, but must be a whole number, 0 or more.")


def check_order(low: float, high: float) -> None:
    if not low < high:
        raise ValueError(f"The interval runs from {low:g} to {high:g}, but its lower end must come first.")
