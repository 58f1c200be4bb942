"""The `hand-retarget` program."""

from __future__ import annotations

import atexit
import gc
import logging
import sys
from collections.abc import Callable, Iterable

import typer

from hand_retarget.cli.commands import inspire
from hand_retarget.cli.commands.attach import attach
from hand_retarget.cli.commands.audit import audit
from hand_retarget.cli.commands.calibrate import calibrate
from hand_retarget.cli.commands.check import check
from hand_retarget.cli.commands.check_gpu import check_gpu
from hand_retarget.cli.commands.compile import compile_solvers
from hand_retarget.cli.commands.demo import demo
from hand_retarget.cli.commands.dexycb import dexycb
from hand_retarget.cli.commands.evaluate import evaluate
from hand_retarget.cli.commands.export import export
from hand_retarget.cli.commands.fit_body import fit_body
from hand_retarget.cli.commands.generate import generate
from hand_retarget.cli.commands.init import init
from hand_retarget.cli.commands.refine import refine
from hand_retarget.cli.commands.run import run
from hand_retarget.cli.commands.view import view
from hand_retarget.core.errors import BAD_INPUT, RetargetError

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "demo": demo,
    "view": view,
    "check": check,
    "calibrate": calibrate,
    "init": init,
    "fit-body": fit_body,
    "dexycb": dexycb,
    "audit": audit,
    "refine": refine,
    "attach": attach,
    "generate": generate,
    "export": export,
    "evaluate": evaluate,
    "compile": compile_solvers,
    "check-gpu": check_gpu,
}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def _program(names: Iterable[str]) -> typer.Typer:
    program = typer.Typer(
        help="Turn human hand poses into robot hand motion.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in names:
        program.command(name)(COMMANDS[name])
    program.add_typer(inspire.app, name="inspire")
    return program


app = _program(COMMANDS)


def main() -> None:
    """Run the command line. An error that the user can mend is a message, not a traceback."""
    logging.basicConfig(format="%(message)s")
    # Imports make most of a command's objects. Searching those for garbage would take a fifth of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    named = COMMANDS.keys() & sys.argv[1:2]
    program = _program(named) if named else app  # Typer takes longer over all commands' options than a short run.
    try:
        program(prog_name="hand-retarget")
    except RetargetError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(BAD_INPUT)
