"""From a column's labels to outcomes and arms."""

from typing import Literal, get_args

import numpy as np

from monitoring.arrays import Floats
from monitoring.choices import ChoiceNeededError
from monitoring.outcomes.column import Column
from monitoring.outcomes.quantities import is_number, read_numbers
from monitoring.outcomes.words import (
    ANSWERS,
    CODINGS,
    CONTROL,
    EVENTS,
    TREATMENT,
    key,
    listed,
    misspelt,
    quoted,
)

Kind = Literal["binary", "count", "measurement", "survival"]


def check_kind(kind: str | None) -> None:
    if kind is not None and kind not in get_args(Kind):
        raise ValueError(f"kind is {quoted(kind)}; it must be one of {listed(get_args(Kind))}.")


def read_values(
    column: Column, kind: str | None, success: str | None = None, *, typed: bool = False
) -> tuple[Floats, str | None]:
    """The outcomes, NaN where pending, and the label read as 1. In `typed` data a lone T is tails."""
    if kind in ("binary", "survival") or (kind is None and (success is not None or _holds_words(column))):
        return _read_binary(column, success, survival=kind == "survival", typed=typed)
    if success is not None:
        raise ValueError(f"The success label is {quoted(success)}, but a {kind} has no such label.")
    values = read_numbers(column)
    if kind == "count":
        column.refuse((values < 0) | (values > np.floor(values)), "a count is a whole number, 0 or more")
    return values, None


def read_arms(
    column: Column, control_label: str | None, *, ask: str, answer: dict[str, str]
) -> tuple[Floats, tuple[str, str]]:
    """1 for treatment, 0 for control and NaN where blank, and the two arms' labels in that order.

    `ask` opens the message that lists the labels when none is plainly the control, and `answer` is the
    option that names it.
    """
    labels = column.labels
    control = None if control_label is None else key(control_label)
    coding = _coding_of(column, ANSWERS, control)
    # In a column named "placebo", 1 is no sign of treatment.
    if coding and labels.keys() <= coding.keys() and (control or not CONTROL.search(key(column.name))):
        coding = {word: int(code != coding.get(control or "", 0)) for word, code in coding.items()}
    else:
        coding = _two_arms(column, control, control_label, ask, answer)
    arms = [labels[word].text for word in coding if word in labels]
    treated = column.coded(coding, f"a trial has two arms, and the others read {listed(arms)}")
    return treated, (_label_of(column, coding, 1) or "treatment", _label_of(column, coding, 0) or "control")


def _two_arms(
    column: Column, control: str | None, control_label: str | None, ask: str, answer: dict[str, str]
) -> dict[str, int]:
    words = list(column.labels)
    if control is None:
        controls = [word for word in words[:20] if CONTROL.fullmatch(word)]
        if len(controls) == 1:
            control = controls[0]
        elif len(words) <= 1 and all(map(TREATMENT.fullmatch, words)):
            return dict.fromkeys(words, 1)
        else:
            _refuse_a_third(column, "arms")
            raise ChoiceNeededError(f"{ask} {column.choices}.", **answer)
    if control not in words and (
        len(words) > 1 or any(CONTROL.fullmatch(word) or misspelt(word, control) for word in words)
    ):
        raise ValueError(
            f"The control label {quoted(control_label)} is not in column {quoted(column.name)}, "
            f"which holds {column.choices}."
        )
    return {control: 0} | dict.fromkeys(_other(column, control), 1)


def _read_binary(
    column: Column, success: str | None, *, survival: bool, typed: bool
) -> tuple[Floats, str | None]:
    labels = column.labels
    wanted = None if success is None else key(success)
    coding = _coding_of(column, (*CODINGS, EVENTS) if survival else CODINGS, wanted)
    ask = f"Name the label that counts as {'an event' if survival else 'a success'}"
    if wanted is not None:
        if coding and labels.keys() <= coding.keys():
            coding = {word: int(code == coding[wanted]) for word, code in coding.items()}
        elif wanted in labels or not labels:
            coding = {wanted: 1} | dict.fromkeys(_other(column, wanted), 0)
        else:
            raise ValueError(
                f"The success label {quoted(success)} is not in column {quoted(column.name)}, which holds "
                f"{column.choices}. If there has been no success yet, code the outcomes as 0."
            )
    elif typed:
        coding = coding or {}
    elif labels.keys() == {"t"}:
        question = f"{ask}: column {quoted(column.name)} holds only T, which is tails or true (H or T)."
        raise ChoiceNeededError(question, success="LABEL")
    elif labels and coding is None:
        _refuse_a_third(column, "outcomes")
        raise ChoiceNeededError(f"{ask} in column {quoted(column.name)}: {column.choices}.", success="LABEL")
    coding = coding or {}
    one, zero = _label_of(column, coding, 1), _label_of(column, coding, 0)
    allowed = f"{quoted(one)} or {quoted(zero)}" if one and zero else "1 or 0, H or T, or yes or no"
    advice = f"write {allowed}, or NA if it is not known"
    if len(labels) == 2 and not typed:
        advice += ", or name the success label"
    return column.coded(coding, advice), one


def _coding_of(
    column: Column, codings: tuple[dict[str, int], ...], including: str | None
) -> dict[str, int] | None:
    """The usual coding that covers most cells, if any covers one, among those with the word `including`."""

    def covered(coding: dict[str, int]) -> int:
        return sum(column.labels[word].count for word in coding if word in column.labels)

    usable = [coding for coding in codings if covered(coding) and (including is None or including in coding)]
    return max(usable, key=covered, default=None)


def _other(column: Column, word: str) -> list[str]:
    """The most frequent label beside `word`, if there is one, unless it is `word` misspelt."""
    return [other for other in list(column.labels)[:20] if other != word and not misspelt(other, word)][:1]


def _label_of(column: Column, coding: dict[str, int], code: int) -> str | None:
    words = [word for word in coding if coding[word] == code]
    seen = [column.labels[word].text for word in words if word in column.labels]
    return next(iter(seen + [word.upper() if len(word) == 1 else word for word in words]), None)


def _refuse_a_third(column: Column, what: str) -> None:
    two = list(column.labels)[:2]
    shown = " and ".join(quoted(column.labels[word].text) for word in two)
    column.coded(dict.fromkeys(two, 0), f"only two {what} are allowed, and the most frequent are {shown}")


def _holds_words(column: Column) -> bool:
    sample = column.take(slice(1000))
    labels = (sample.labels or column.labels).values()
    return 2 * sum(label.count for label in labels if is_number(label.text)) < sum(
        label.count for label in labels
    )
