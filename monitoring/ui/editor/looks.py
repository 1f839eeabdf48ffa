"""The controls for a design's looks, or for a rule's own."""

from itertools import pairwise

from pydantic import TypeAdapter

from monitoring.charts.trial.axes import capital
from monitoring.trials.design import Design
from monitoring.trials.fields import plain
from monitoring.trials.looks import Looks, look_sizes
from monitoring.ui.editor.form import Form

_SPACINGS = {"even": "Evenly spaced", "listed": "Listed one by one"}


def looks_form(form: Form, key: str, design: Design, label: str = "Looks") -> None:
    looks, unit = form.value(key), design.endpoint.unit

    def respace(spacing: str) -> None:
        try:
            sizes = plain(look_sizes(TypeAdapter(Looks).validate_python(form.value(key))))
        except ValueError:
            sizes = plain(design.looks)
        gap = next((round(later - earlier, 9) for earlier, later in pairwise(sizes)), sizes[0])
        form.put(key, sizes if spacing == "listed" else {"first": sizes[0], "every": gap, "last": sizes[-1]})

    form.select(label, f"{key}_spacing", _SPACINGS, "even" if isinstance(looks, dict) else "listed", respace)
    if isinstance(looks, dict):
        first, every, last = form.within(key).row(1, 1, 1)
        first.number("First", "first", blank=f"{looks.get('every', 1):g}")
        every.number("Then every", "every", blank="1")
        last.number("Last", "last", step=10.0)
    else:
        form.numbers(
            f"{capital(unit)} at each look", key, listed=True, help="Running totals, such as 20, 40, 60."
        )
