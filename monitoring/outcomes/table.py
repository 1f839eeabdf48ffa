"""A file's columns, parsed once, and the outcomes that a choice of them gives."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from monitoring import limits
from monitoring.arrays import Booleans, Floats
from monitoring.outcomes import choosing
from monitoring.outcomes.coding import check_kind, read_arms, read_values
from monitoring.outcomes.column import Column, as_cells, filled
from monitoring.outcomes.quantities import read_numbers, read_times
from monitoring.outcomes.record import Outcomes
from monitoring.outcomes.words import CODES, PENDING, is_run, key, listed, quoted, role, split_runs, tidy


@dataclass(frozen=True, eq=False)
class Table:
    """The patients of one file. `skipped` lists the rows that were left out as totals or notes."""

    contents: tuple[Column, ...] = field(repr=False)
    skipped: tuple[int, ...] = ()
    sheet: str | None = None

    def __len__(self) -> int:
        return len(self.contents[0])

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.contents]

    def labels(self, column: str) -> list[str]:
        """A column's distinct labels, the most frequent first, without blanks."""
        return [label.text for label in _spelt_out(self._column(column), self, None).labels.values()]

    def outcome_columns(self, kind: str | None = None) -> list[str]:
        """The columns that could be the outcome."""
        check_kind(kind)
        return choosing.outcome_columns(self.contents, kind)

    def arm_columns(self) -> list[str]:
        """The columns that could be the arm."""
        return choosing.arm_columns(self.contents)

    def exposure_columns(self) -> list[str]:
        """The columns that could be the exposure or follow-up time."""
        return choosing.number_columns(self.contents)

    def outcomes(
        self,
        *,
        outcome: str | None = None,
        success: str | None = None,
        order: str | None = None,
        arm: str | None = None,
        control_label: str | None = None,
        exposure: str | None = None,
        entry: str | None = None,
        kind: str | None = None,
        two_arms: bool = False,
    ) -> Outcomes:
        """The outcomes under these options, which `read_outcomes` describes."""
        check_kind(kind)
        taken = [self._column(name) for name in (arm, exposure, entry) if name is not None]
        ordering = None if order is None else self._column(order)
        if outcome is None:
            outcome = choosing.choose_outcome(self.contents, kind, [*taken, *filter(None, [ordering])])
        column = self._column(outcome)
        if column in taken:
            raise ValueError(f"Column {quoted(column.name)} cannot be the outcome and play another part too.")
        if role(column.name) == "id" and len(column.take(choosing.SAMPLE).labels) > 2:
            raise ValueError(f"Column {quoted(column.name)} identifies patients, so it is not the outcome.")
        free = [other.name for other in self.contents if other is not column and other not in taken]
        column = _spelt_out(column, self, kind)
        values, success = read_values(column, kind, success)
        self._refuse_a_bare_total(column, values)
        known = ~np.isnan(values)
        result = Outcomes(
            values[known],
            rows=column.rows[known],
            pending=int((~known).sum()),
            column=column.name,
            success=success,
        )
        # A column that nobody asked for may fail only where its loss could change the answer unnoticed.
        result = _add(
            result,
            lambda: self._arms(arm, control_label, free, known),
            None if two_arms or arm is not None or control_label is not None else "arm_problem",
            tried=bool(choosing.named(free, "arm")),
        )
        has_time = kind in (None, "count", "survival") and bool(choosing.named(free, "exposure"))
        counts = kind == "count" or bool(((values > 1) & (values == np.floor(values)))[known].any())
        result = _add(
            result,
            lambda: self._exposure(exposure, kind, free, known, values),
            None
            if exposure is not None or kind == "survival" or (has_time and counts)
            else "exposure_problem",
            tried=has_time,
        )
        if entry is not None or len(choosing.named(free, "entry")) == 1:
            try:
                times = read_times(self._column(entry or choosing.named(free, "entry")[0]).take(known))
                result = replace(result, entry=times)
            except ValueError:
                if entry is not None or kind == "survival":
                    raise
        if ordering is None:
            return result
        if len(ordering) != len(known):
            raise ValueError(f"Column {quoted(ordering.name)} holds the outcomes, so it cannot order them.")
        return _sorted(result, read_times(ordering.take(known)), ordering.name)

    def _column(self, name: str) -> Column:
        for spelling in (tidy, key, lambda text: re.sub(r"[\s_.-]", "", key(text))):
            matches = [column for column in self.contents if spelling(column.name) == spelling(str(name))]
            if len(matches) == 1:
                return matches[0]
        raise ValueError(f"There is no column {quoted(name)}. The columns are {listed(self.columns)}.")

    def _sole(self, part: str, what: str, free: list[str], choices: Callable[[], list[str]]) -> Column:
        names = choosing.named(free, part)
        if len(names) == 1:
            return self._column(names[0])
        names = names or [name for name in choices() if name in free] or choosing.named(free, None)
        raise ValueError(
            f"Name the {what} column: {listed(names)}." if names else f"The file has no {what} column."
        )

    def _arms(
        self, name: str | None, control: str | None, free: list[str], known: Booleans
    ) -> dict[str, Any]:
        column = self._sole("arm", "arm", free, self.arm_columns) if name is None else self._column(name)
        codes, labels = read_arms(
            column, control, ask=f"Name the control label of column {quoted(column.name)}:"
        )
        column.refuse(np.isnan(codes) & known, "every known outcome needs an arm")
        return {"treated": codes[known] == 1, "arms": labels}

    def _exposure(
        self, name: str | None, kind: str | None, free: list[str], known: Booleans, values: Floats
    ) -> dict[str, Any]:
        what = "follow-up time" if kind == "survival" else "exposure"
        column = (
            self._sole("exposure", what, free, self.exposure_columns) if name is None else self._column(name)
        )
        column = column.take(known)
        times = read_numbers(column)
        # A patient who has only just entered has no exposure and no events.
        just_entered = (times == 0) & (values[known] == 0) & (kind != "survival")
        column.refuse(~((times > 0) | just_entered), f"the {what} must be a number above 0")
        return {"exposure": times}

    def _refuse_a_bare_total(self, column: Column, values: Floats) -> None:
        """Refuse a last row that sums the rest, if it stands apart or chance would hardly give it."""
        if len(values) < 4 or len(values) != len(self) or not values[-1]:
            return
        first = self.contents[0].cells
        unnumbered = not first[-1].strip() and filled(first[:-1]).all()
        apart = column.rows[-1] - column.rows[-2] > 1 and values[-1] > 1
        improbable = len(self.contents) == 1 and (values[:-1] > 0).sum() >= 8 and not (values < 0).any()
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-9, atol=0)
        if is_sum and (unnumbered or apart or improbable):
            column.refuse(column.rows == column.rows[-1], "it is the sum of the rows above; remove a total")


def _add(
    result: Outcomes, read: Callable[[], dict[str, Any]], problem: str | None, *, tried: bool
) -> Outcomes:
    """Add the fields that `read` gives. If there is a field for the `problem`, they are optional."""
    if problem and not tried:
        return result
    try:
        fields = read()
    except ValueError as error:
        if problem is None:
            raise
        fields = {problem: str(error)}
    return replace(result, **fields)


def _sorted(result: Outcomes, times: Floats, name: str) -> Outcomes:
    # Dates repeat, and NumPy sorts their small ranks by radix.
    ranks, distinct = pd.factorize(times, sort=True)
    order = np.argsort(ranks.astype(np.min_scalar_type(len(distinct))), kind="stable")
    arrays: dict[str, Any] = {
        part: array[order] for part, array in vars(result).items() if isinstance(array, np.ndarray)
    }
    return replace(result, ordered_by=name, **arrays)


def _spelt_out(column: Column, table: Table, kind: str | None) -> Column:
    """One outcome a cell, where a file's only column holds lines such as HHTH or "1 0 1"."""
    if len(table.contents) > 1 or not len(column) or kind not in (None, "binary"):
        return column
    first = key(column.cells[0])
    words = first.split()
    if first in CODES or first in PENDING or not all(is_run(word) or word in CODES for word in words):
        return column
    # Above lines of one digit, 10 is a slip; with no kind, a few digits are a number.
    if first.isdigit() and len(first) < (4 if kind is None or len(column) > 1 else 2):
        return column
    if kind is None and first.isdigit() and not column.is_unnamed:
        return column
    if kind is None and re.search("[2-9.,]", "".join(column.cells[choosing.SAMPLE].tolist())):
        return column
    lines = [split_runs(line.split()) for line in column.cells.tolist()]
    lengths = [len(line) for line in lines]
    limits.check_limit("outcomes", sum(lengths), limits.FILE_ROWS)
    cells = as_cells([part for line in lines for part in line])
    return replace(column, cells=cells, rows=np.repeat(column.rows, lengths))
