"""Results that a visitor has already waited for, and a button before those that take long."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from monitoring.search.overview import rough_seconds
from monitoring.trials.design import Design

Result = TypeVar("Result")
_KEPT = 24


def _store(design: Design) -> dict[Hashable, Any]:
    """One visitor's results for one design."""
    held = st.session_state.get("kept_results")
    if held is None or held[0] is not design:
        held = st.session_state["kept_results"] = design, {}
    store: dict[Hashable, Any] = held[1]
    return store


def kept(design: Design, key: Hashable, compute: Callable[[], Result]) -> Result:
    """`compute()`, once for each design and key."""
    store = _store(design)
    store[key] = result = store.pop(key) if key in store else compute()
    if len(store) > _KEPT:
        del store[next(iter(store))]
    found: Result = result
    return found


def go_ahead(
    design: Design,
    label: str,
    *,
    times: float = 1,
    seconds: float = 0,
    patience: float = 3,
    key: Hashable = None,
) -> bool:
    """Whether to do `times` the work of an evaluation, and `seconds` more. If that is long, a button asks."""
    seconds += times * kept(design, "seconds", lambda: rough_seconds(design))
    if seconds <= patience:
        return True
    agreed: set[Hashable] = kept(design, "agreed", set)
    if (label, key) not in agreed:
        wait = "some seconds" if seconds < 20 else "a minute or so" if seconds < 120 else "several minutes"
        st.write(f"At this size that may take {wait}.")
        st.button(label, type="primary", key=f"go-{label}", on_click=agreed.add, args=((label, key),))
    return (label, key) in agreed
