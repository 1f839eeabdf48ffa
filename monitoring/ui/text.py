"""Users' text and error messages on a page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from monitoring.choices import ChoiceNeededError

_WORD_JOINER = "\u2060"


def escape(text: object) -> str:
    """Markdown that shows `text` as it is, on one line: no emphasis, link, image, formula or HTML."""
    escaped = re.sub(
        r"[\\`*_{}\[\]<>#|~$&!:@]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", " ".join(str(text).split())
    )
    # Streamlit finds bare addresses, :icons: and arrows after it has read the backslashes.
    return re.sub(
        r"(?i)(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=-)(?=-|\\>)|(?<=[<>])(?=[-=])", _WORD_JOINER, escaped
    )


def explain(error: ValueError, where: DeltaGenerator | None = None) -> None:
    """Show an error as its sentence. A question is no fault, and the page has a control for its answer."""
    if isinstance(error, ChoiceNeededError):
        (st.info if where is None else where.info)(escape(error.question), icon=":material/help:")
    else:
        (st.error if where is None else where.error)(escape(error), icon=":material/error:")


@contextmanager
def refusals(where: DeltaGenerator | None = None, *, stop: bool = False) -> Iterator[None]:
    """Show a ValueError from the block as its sentence. The page goes on after the block, unless `stop`."""
    try:
        yield
    except ValueError as error:
        explain(error, where)
        if stop:
            st.stop()
