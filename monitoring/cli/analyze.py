from typing import Any

import click
import pandas as pd

from monitoring.cli.options import data_options, design_argument, inline_table, json_option, monitored
from monitoring.cli.output import cell, print_json, print_table, print_text
from monitoring.inference.summary import summarize
from monitoring.trials.design import Design
from monitoring.trials.monitor import Analysis
from monitoring.trials.priors import describe_prior


def _posterior(analysis: Analysis) -> dict[str, Any] | None:
    if not analysis.proper:
        return None
    summary = summarize(analysis.posterior)
    return {
        key: getattr(summary, key) for key in ("mean", "median", "mode", "sd", "interval", "hpd", "level")
    }


def _fields(analysis: Analysis) -> dict[str, Any]:
    return {
        "n": analysis.n,
        "posterior": _posterior(analysis),
        "data": analysis.summary,
        "rules": analysis.rules,
    }


def _print(title: str, analysis: Analysis) -> None:
    print_table(pd.DataFrame([analysis.summary], dtype=object), title)
    if posterior := _posterior(analysis):
        low, high = map(cell, posterior["interval"])
        point = ", ".join(f"{key} {cell(posterior[key])}" for key in ("mean", "median", "sd"))
        print_text(
            f"Posterior {analysis.regions.endpoint.scale.name}: {point}; 95% interval {low} to {high}."
        )
    if len(analysis.rules):
        print_table(analysis.rules.assign(threshold=analysis.rules["threshold"].map("{:.12g}".format)))


@click.command()
@design_argument
@click.argument("data", required=False)
@data_options
@click.option(
    "--prior",
    "priors",
    type=inline_table,
    multiple=True,
    metavar="PRIOR",
    help="Also give the verdict under this prior, such as beta=[1,1]. May be repeated.",
)
@click.option("--full", is_flag=True, help="Print every look.")
@json_option
def command(
    design: Design,
    data: str | None,
    priors: tuple[dict[str, Any], ...],
    full: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """The verdict on the outcomes in DATA: a CSV, TSV, text or xlsx file."""
    result = monitored(design, data, options)
    extra: dict[str, pd.DataFrame] = {}
    real = Design(**result.regions.specification.to_dict())
    if real != design and (
        not design.endpoint.needs_control or design.specification.planning.control is not None
    ):
        extra["real_schedule"] = real.operating_characteristics().table
    if priors:
        others = [monitored(design.with_prior(prior), data, options) for prior in priors]
        extra["other_priors"] = pd.DataFrame(
            {
                "prior": [describe_prior(other.regions.endpoint.prior) for other in others],
                "decision": pd.Series([other.decision for other in others], dtype=object),
                "n": [other.n for other in others],
            }
        )
    if as_json:
        verdict = {"decision": result.decision, **_fields(result.current), "look": result.look}
        later = {"decision": result.all_data.decision, **_fields(result.all_data)}
        more = {"next_look": result.next_look, "pending": result.pending, "remarks": result.describe()}
        print_json(verdict | more | {"all_data": later, "history": result.history} | extra)
        return
    verdict_line, *remarks = result.describe()
    print_text(verdict_line, style="bold")
    print_text(*remarks)
    _print("So far" if result.look is None else "At the stop", result.current)
    if result.all_data.n > result.n:
        _print("All the data", result.all_data)
    if len(result.history):
        print_table(result.history, "The looks", most=None if full else 12)
    titles = {
        "real_schedule": "Operating characteristics of the real schedule",
        "other_priors": "Under other priors",
    }
    for key, table in extra.items():
        print_table(table, titles[key])
