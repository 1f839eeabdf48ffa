"""A column of cells as text, which knows the row of each."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from monitoring.arrays import Booleans, Floats, Integers
from monitoring.outcomes.words import PENDING, key, listed, quoted, tidy

# Text held by Arrow, so that a cell becomes a Python string only when it is looked at.
Cells = ExtensionArray


def as_cells(texts: list[str] | ExtensionArray) -> Cells:
    cells: Cells = pd.Series(texts, dtype="string[pyarrow]", copy=False).array
    return cells


def filled(cells: Cells) -> Booleans:
    """Whether each cell holds more than white space."""
    texts = pa.array(cells)
    return np.asarray(pc.and_not(pc.greater(pc.binary_length(texts), 0), pc.utf8_is_space(texts)), dtype=bool)


def matching(cells: Cells, pattern: str) -> Booleans:
    """Whether a regular expression, in RE2's syntax, is found in each cell."""
    return np.asarray(pc.match_substring_regex(pa.array(cells), pattern), dtype=bool)


@dataclass(frozen=True)
class Label:
    """One label, whatever its case and spacing: as first written, and how many cells hold it."""

    text: str
    count: int


@dataclass(frozen=True, eq=False)
class Column:
    """Work is done once for each distinct cell, so a long column of few labels costs little.

    `place` words a position for messages. `continental` marks a file in which 1.234 may be a thousand.
    """

    name: str
    cells: Cells
    rows: Integers
    place: str = "Row {row} of column {name}"
    continental: bool = False

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def is_unnamed(self) -> bool:
        return bool(re.fullmatch(r"column \d+", self.name))

    def take(self, which: slice | Booleans) -> "Column":
        if isinstance(which, np.ndarray) and which.all():
            return self
        return replace(self, cells=self.cells[which], rows=self.rows[which])

    @cached_property
    def distinct(self) -> tuple[Integers, Cells]:
        """The distinct cells, after each cell's position among them."""
        positions, texts = self.cells.factorize()
        return positions.astype(np.int64, copy=False), texts

    @cached_property
    def keys(self) -> list[str]:
        return [key(text) for text in self.distinct[1].tolist()]

    @cached_property
    def labels(self) -> dict[str, Label]:
        """The labels by their keys, the most frequent first, without those that mean pending."""
        positions, texts = self.distinct
        found: dict[str, Label] = {}
        counts = np.bincount(positions).tolist()
        for word, text, count in zip(self.keys, texts.tolist(), counts, strict=True):
            if word not in PENDING:
                seen = found.get(word) or Label(tidy(text), 0)
                found[word] = Label(seen.text, seen.count + count)
        return dict(sorted(found.items(), key=lambda item: -item[1].count))

    @property
    def choices(self) -> str:
        """The labels, listed for a message."""
        return listed([label.text for label in self.labels.values()])

    @cached_property
    def identities(self) -> Integers:
        """A number for each cell, which cells with the same label share; -1 where a cell is blank."""
        words = pc.utf8_lower(pc.utf8_trim_whitespace(pa.array(self.cells)))
        codes = pd.arrays.ArrowExtensionArray(words).factorize()[0]
        return np.where(pc.is_in(words, pa.array(sorted(PENDING))), -1, codes)

    def spread(self, values: Floats) -> Floats:
        """One value for each cell, from one for each distinct cell."""
        return values[self.distinct[0]]

    def coded(self, coding: dict[str, int], advice: str) -> Floats:
        """Each cell's code, or NaN where it is pending. Any other label is refused with `advice`."""
        codes = [np.nan if word in PENDING else coding.get(word, np.inf) for word in self.keys]
        values = self.spread(np.array(codes, dtype=np.float64))
        self.refuse(np.isinf(values), advice)
        return values

    def refuse(self, wrong: Booleans, advice: str) -> None:
        """Raise for the first cell that is `wrong`, if there is one."""
        if wrong.any():
            index = int(wrong.argmax())
            place = self.place.format(row=self.rows[index], name=quoted(self.name))
            cell = self.cells[index]
            raise ValueError(f"{place} is {quoted(cell) if tidy(cell) else 'blank'}: {advice}.")
