"""The arguments and options that several commands take."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from monitoring.outcomes import read_outcomes
from monitoring.search.requirements import true_values
from monitoring.trials.design import Design, example_names, load_design, load_example
from monitoring.trials.monitor import Monitoring

Function = TypeVar("Function", bound=Callable[..., Any])


def design_named(name: str) -> Design:
    """A file, or where there is none of that name, an example."""
    return load_example(name) if name in example_names() and not Path(name).is_file() else load_design(name)


def numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise ValueError(f"'{text}' is not a list of numbers such as 0.5,0.6.") from None


def inline_table(text: str) -> dict[str, Any]:
    # TOML has no .8 for 0.8.
    padded = re.sub(r"(?<!\w)\.(?=\d)", "0.", text)
    try:
        return dict(tomllib.loads(f"table = {{ {padded} }}")["table"])
    except tomllib.TOMLDecodeError:
        raise ValueError(f"'{text}' is not a list of keys and values such as n=10,successes=3.") from None


design_argument = click.argument("design", type=design_named)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, with every digit.")
control_option = click.option(
    "--control-rate",
    "--control-mean",
    "control",
    type=true_values,
    metavar="VALUES",
    help="The control arm's true value, a list, or a range such as 0.15:0.45. Default: the planned one.",
)

_DATA_OPTIONS = [
    click.option("--outcome", metavar="COLUMN", help="The column of outcomes."),
    click.option("--success", metavar="LABEL", help="The label that counts as a success or an event."),
    click.option("--order", metavar="COLUMN", help="The column that gives the order of arrival."),
    click.option("--arm", metavar="COLUMN", help="The column of arms."),
    click.option("--control-label", metavar="LABEL", help="The control arm's label."),
    click.option("--exposure", metavar="COLUMN", help="The column of exposure or follow-up time."),
    click.option("--entry", metavar="COLUMN", help="The column of entry dates, for survival."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
    click.option("--looks", type=numbers, metavar="SIZES", help="Where the first looks really fell: 10,23."),
    click.option(
        "--held",
        type=inline_table,
        multiple=True,
        metavar="SUMMARY",
        help="A look already held, by its totals: n=10,successes=3. Repeat for each look.",
    ),
    click.option("--overruled", type=numbers, metavar="SIZES", help="Looks whose stop was overruled."),
]


def data_options(function: Function) -> Function:
    """The options that `monitored` takes."""
    for option in reversed(_DATA_OPTIONS):
        function = option(function)
    return function


def monitored(design: Design, data: str | None, options: dict[str, Any]) -> Monitoring:
    looks = {key: options[key] or () for key in ("looks", "held", "overruled")}
    if data is None:
        if not looks["held"]:
            raise ValueError("Give a data file, or the totals at each look with --held.")
        return design.monitor(**looks)
    columns = {key: value for key, value in options.items() if key not in looks}
    endpoint = design.endpoint
    return design.monitor(
        read_outcomes(data, kind=endpoint.outcome_kind, two_arms=endpoint.two_arms, **columns), **looks
    )
