"""A choice of the part of a page that is on view. Only that part should be computed."""

from collections.abc import Iterable

import streamlit as st


def chosen_part(label: str, names: Iterable[str], *, key: str, first: str = "", linked: bool = True) -> str:
    """`label` is for screen readers. The part that opens is `first`, or else the first named.

    Streamlit's tabs would do, but the browser then draws all that they hold several times on each run.
    """
    names = list(names)
    chosen = st.segmented_control(
        label,
        names,
        default=first or names[0],
        required=True,
        label_visibility="collapsed",
        wrap=True,
        key=key,
        bind="query-params" if linked else None,
    )
    return str(chosen)
