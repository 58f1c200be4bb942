"""The `hand-retarget` program."""

from __future__ import annotations

import logging
import sys

import typer

from hand_retarget.cli.commands import data, inspire, robots, tracking
from hand_retarget.core.errors import BAD_INPUT, RetargetError

app = typer.Typer(
    help="Turn human hand poses into robot hand motion.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


for command in (
    *(tracking.run, tracking.demo, tracking.view, tracking.check, tracking.calibrate),
    *(robots.init, robots.fit_body),
    *(data.dexycb, data.audit, data.refine, data.attach, data.export),
):
    app.command()(command)
app.command("compile")(robots.compile_solvers)
app.add_typer(inspire.app, name="inspire")


def main() -> None:
    """Run the command line. An error that the user can mend is a message, not a traceback."""
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="hand-retarget")
    except RetargetError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
