"""Results that a visitor has already waited for, and a button before those that take long."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from monitoring.choices import ChoiceNeededError
from monitoring.search.overview import rough_seconds
from monitoring.trials.design import Design

Result = TypeVar("Result")
Store = dict[object, tuple[object, Any, ValueError | None]]


@st.cache_resource(scope="session", on_release=dict.clear, show_spinner=False)
def _while_connected() -> dict[str, Any]:
    return {}


def hold_results() -> None:
    """Call it before a page. A closed tab's session lingers for an hour, but its results go at once."""
    st.session_state["results"] = _while_connected()


def _results() -> dict[str, Any]:
    results: dict[str, Any] = st.session_state.setdefault("results", {})
    return results


def _bare(error: ValueError) -> ValueError:
    """Return the error without its traceback, whose frames would keep a visitor's data in memory."""
    if isinstance(error, ChoiceNeededError):
        return ChoiceNeededError(error.question, **error.answers)
    return ValueError(str(error))


def _latest(store: Store, name: object, inputs: object, compute: Callable[[], Result]) -> Result:
    """One result for each name, so that a visitor's memory does not grow with the settings that they try."""
    if name not in store or store[name][0] != inputs:
        try:
            store[name] = inputs, compute(), None
        except ValueError as error:
            store[name] = inputs, None, _bare(error)
    value: Result
    _, value, refusal = store[name]
    if refusal is not None:
        raise _bare(refusal)
    return value


def remembered(name: str, inputs: object, compute: Callable[[], Result]) -> Result:
    """The latest result under this name, or its refusal, for as long as `inputs` stay equal.

    It is this visitor's alone, so unlike a shared cache it may hold patient data.
    """
    return _latest(_results().setdefault("remembered", {}), name, inputs, compute)


def kept(design: Design, key: str | tuple[object, ...], compute: Callable[[], Result]) -> Result:
    """Likewise, until the design changes. `key` is a name, or a name and then the inputs."""
    held = _results().get("kept")
    if held is None or held[0] is not design:
        held = _results()["kept"] = design, {}
    return _latest(held[1], key if isinstance(key, str) else key[0], key, compute)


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
