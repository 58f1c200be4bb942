"""`hand-retarget compile`: compile the solvers ahead of their first use."""

from __future__ import annotations

from typing import Annotated

import typer

from hand_retarget.cli.options import Jobs
from hand_retarget.core.errors import check_choice


def compile_solvers(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[SOLVER]...", help="Such as hand, set-up or arm; all by default.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Compile the solvers now, on every core, so that their first start is quick."""
    from tqdm import tqdm

    from hand_retarget.pipeline.warm_up import ENTRIES, warm_up

    wanted = list(dict.fromkeys(names or ENTRIES))
    for name in wanted:
        check_choice("solver", name, ENTRIES)
    done = list(tqdm(warm_up(wanted, jobs), "Compiling the solvers", len(wanted), leave=False, disable=None))
    typer.echo(f"Compiled: {', '.join(done)}.")
