"""`hand-retarget check-gpu`: compare a GPU's results with the CPU's, and time both."""

from __future__ import annotations

from typing import Annotated

import typer

from hand_retarget.core.errors import ConfigError


def check_gpu(
    hands: Annotated[int, typer.Option(min=1, metavar="N", help="The largest batch to time.")] = 16_384,
    frames: Annotated[int, typer.Option(min=3, metavar="N", help="The number of frames for each hand.")] = 100,
) -> None:
    """Check that the GPU gives the CPU's results, and print the speeds of both.

    It plays built-in gestures on the Inspire hand. Exit status: 0 they agree, 1 they do not, 2 there is no usable GPU.
    """
    from hand_retarget.retargeting.backends.devices import numba_lacks

    if lack := numba_lacks():
        raise ConfigError(f"No GPU can be checked, since {lack}")

    from hand_retarget.retargeting import gpu_trial

    typer.echo(gpu_trial.machine())
    typer.echo("Compiling. The first time, this takes two or three minutes.")
    agreement = gpu_trial.compare(min(hands, 256), frames)
    typer.echo(
        f"{'The results agree' if agreement.is_good else 'THE RESULTS DIFFER'}: {agreement.share:.2%} of frames are "
        f"within {gpu_trial.TOLERANCE} rad and m of the CPU's, and the largest difference is {agreement.largest:.1e}."
    )

    typer.echo(f"Frames a second:\n{'hands':>8}{'on the GPU':>16}{'with copying':>16}{'on the CPU':>16}")
    for count in sorted({max(hands // 16, 1), max(hands // 4, 1), hands}):
        rates = (
            gpu_trial.resident_rate(count, frames),
            gpu_trial.batch_rate("cuda", count, frames),
            gpu_trial.batch_rate("cpu", count, frames),
        )
        typer.echo(f"{count:8,}" + "".join(f"{rate:16,.0f}" for rate in rates))
    for device in ("cuda", "cpu"):
        median_us, slow_us = gpu_trial.live_times_us(device, frames)
        typer.echo(
            f"One live hand on {device}: {median_us:,.0f} us a frame, and {slow_us:,.0f} at the 99th percentile."
        )
    if not agreement.is_good:
        raise typer.Exit(1)
