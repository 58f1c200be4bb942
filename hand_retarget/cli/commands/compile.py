"""`hand-retarget compile`: compile the solvers ahead of their first use."""

from __future__ import annotations

import typer


def compile_solvers() -> None:
    """Compile the solvers now, on every core, so that their first start is quick."""
    from tqdm import tqdm

    from hand_retarget.pipeline.warm_up import ENTRIES, warm_up

    names = list(tqdm(warm_up(), "Compiling the solvers", len(ENTRIES), leave=False))
    typer.echo(f"Compiled: {', '.join(names)}.")
