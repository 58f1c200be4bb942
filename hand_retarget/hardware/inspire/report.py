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
    known = [column for column in columns if column]
    if not known:
        return {}
    return {channel: ", ".join(column[row] for column in known) for row, channel in enumerate(CHANNELS)}


def _errors(bits: int) -> str:
    set_bits = [1 << place for place in range(8) if bits & (1 << place)]
    return " and ".join(ERROR_BITS.get(bit, f"unknown error {bit}") for bit in set_bits)
