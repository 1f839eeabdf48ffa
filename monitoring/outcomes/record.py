"""The outcomes of a trial so far, however they were given."""

from dataclasses import dataclass

from monitoring.arrays import Booleans, Floats, Integers


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The known outcomes, in order of arrival.

    Attributes:
        values: A binary outcome coded 0/1, a count, a measurement, or a survival event indicator.
        treated: Whether each patient is in the treatment arm.
        exposure: Exposure for counts, follow-up time for survival.
        entry: Time of entry: numbers as they were given, dates as days since the first.
        rows: Each outcome's row in its file, as a spreadsheet numbers it.
        pending: How many outcomes were blank. They are in none of the arrays.
        column: The column that held the outcomes.
        ordered_by: The column that gave their order, if it is not that of the file.
        success: The label that was read as 1.
        arms: The labels of the treatment arm and the control arm.
        arm_problem: Why an arm column that nobody asked for was left unread.
        exposure_problem: The same for an exposure column. Whoever needs the column raises this.
    """

    values: Floats
    treated: Booleans | None = None
    exposure: Floats | None = None
    entry: Floats | None = None
    rows: Integers | None = None
    pending: int = 0
    column: str | None = None
    ordered_by: str | None = None
    success: str | None = None
    arms: tuple[str, str] | None = None
    arm_problem: str | None = None
    exposure_problem: str | None = None

    def __len__(self) -> int:
        return len(self.values)

    def where(self, index: int) -> str:
        """Where a person would look for the outcome at `index`: "row 12" or "outcome 12"."""
        return f"outcome {index + 1}" if self.rows is None else f"row {self.rows[index]}"

    def to_csv(self) -> str:
        """A file that `read_outcomes` reads back with no options, the pending outcomes last.

        It holds numbers and fixed words only, so no label can become a spreadsheet formula.
        """
        columns = {"outcome": _written(self.values)}
        if self.treated is not None:
            columns["arm"] = ["treatment" if treated else "control" for treated in self.treated.tolist()]
        if self.exposure is not None:
            columns["exposure"] = _written(self.exposure)
        if self.entry is not None:
            columns["entry"] = _written(self.entry)
        lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]
        lines += ["NA" + "," * (len(columns) - 1)] * self.pending
        return "\n".join(lines) + "\n"


def _written(numbers: Floats) -> list[str]:
    return [repr(number).removesuffix(".0") for number in numbers.tolist()]
