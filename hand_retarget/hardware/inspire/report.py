"""A hand's state in words."""

from __future__ import annotations

from hand_retarget.hardware.inspire.device import Health
from hand_retarget.hardware.inspire.registers import CHANNELS, ERROR_BITS, STATUS_NAMES


def faults(health: Health) -> list[str]:
    """Return a phrase for each channel with an error."""
    return [f"{channel}: {_errors(bits)}" for channel, bits in zip(CHANNELS, health.errors, strict=False) if bits]


def by_channel(health: Health) -> dict[str, str]:
    """Return all that is known of each channel."""
    columns = (
        [STATUS_NAMES.get(status, f"unknown status {status}") for status in health.statuses],
        [f"{force} g" for force in health.forces_g],
        [f"{temperature} C" for temperature in health.temperatures_c],
        [_errors(bits) or "no error" for bits in health.errors],
    )
    return dict(zip(CHANNELS, map(", ".join, zip(*filter(None, columns), strict=True)), strict=False))


def _errors(bits: int) -> str:
    return " and ".join(ERROR_BITS.get(bit, f"unknown error {bit}") for bit in (1 << n for n in range(8)) if bits & bit)
