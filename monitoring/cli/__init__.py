"""The `monitoring` command. Each subcommand is a module with a `command`, loaded only when it is run."""

from importlib import import_module
from typing import Any

import click

from monitoring import __version__

COMMANDS = (
    "examples",
    "evaluate",
    "analyze",
    "compare",
    "calibrate",
    "size",
    "map",
    "optimal",
    "assurance",
    "report",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ValueError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, invoke_without_command=True)
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The dashboard's port. Default: 8501 or the next."
)
@click.option(
    "--share",
    metavar="HOST",
    help="Serve a class: listen on the network, for visitors who type this name or address of yours.",
)
@click.option("--browser/--no-browser", default=True, help="Whether to open the dashboard in a browser.")
@click.version_option(__version__, prog_name="monitoring")
@click.pass_context
def main(context: click.Context, port: int | None, share: str | None, browser: bool) -> None:
    """Sequential Bayesian monitoring. Without a command, open the dashboard.

    DESIGN is a design file, or the name of an example such as coin.
    """
    if context.invoked_subcommand is None:
        from monitoring.cli.serve import serve

        serve(port, share, browser=browser)
