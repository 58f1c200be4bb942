"""Kernels that are rewritten to float32."""

from __future__ import annotations

import math
from typing import Annotated

import numba
import numpy as np
import pytest

from hand_retarget.kernels import trigonometry
from hand_retarget.kernels.float32 import in_float32
from hand_retarget.kernels.jit import kernel
from hand_retarget.kernels.records import Floats, Record, Time, converted, record_type
from hand_retarget.kernels.vectors import clip
from hand_retarget.solver.object_terms import field_at

ROWS = 5
GAINS = (0.5, 0.25)


class Clock(Record):
    last_t: Time
    count: int


class Sample(Record):
    gain: float
    clock: Clock
    values: Annotated[Floats, ROWS]


@kernel
def mixed(sample: Sample, t: Time) -> float:
    """Has each way in which a float64 could creep in."""
    count = sample.clock.count
    total = float(t - sample.clock.last_t) + count / 4 + max(count, sample.gain, 1e-40) + math.pi
    for i in range(2):
        total += GAINS[i] * clip(sample.values[i] * count, 0, 1.5) ** 2
    return total + math.sin(sample.gain) + (1.0 if count else -math.inf)


def samples():
    records = np.zeros(1, record_type(Sample))
    records[0] = (0.3, (1.8e9, 3), np.arange(1, 6) / 3)
    return records


def test_a_rewritten_kernel_gives_the_same_in_float32_but_subtracts_times_in_float64():
    narrow = converted(samples(), record_type(Sample, "f4", ROWS=2))[0]
    expected = mixed(samples()[0], 1.8e9 + 0.01)
    compiled = numba.njit(in_float32(mixed))
    assert compiled(narrow, 1.8e9 + 0.01) == pytest.approx(expected, rel=1e-6)
    assert compiled.nopython_signatures[0].return_type == numba.float32
    assert in_float32(mixed)(narrow, np.float64(1.8e9 + 0.01)) == pytest.approx(expected, rel=1e-6)


def test_what_is_known_replaces_a_field_or_a_global_and_changes_the_cached_name():
    changed = samples()[0]
    changed.gain = 7.0
    changed.values = 0.0
    known = in_float32(mixed, {"Sample.gain": 7.0, "GAINS": (0.0, 0.0)})
    assert known(samples()[0], 1.8e9) == pytest.approx(mixed(changed, 1.8e9), rel=1e-6)
    assert known.__qualname__ != in_float32(mixed, {"Sample.gain": 7.0}).__qualname__


def test_a_record_of_float32_keeps_an_inner_one_aligned():
    """A GPU cannot read a misaligned number."""
    narrow = record_type(Sample, "f4", ROWS=3)
    assert (narrow.fields["clock"][1], narrow.itemsize) == (8, 40)


def test_the_polynomials_are_right_in_every_quadrant():
    sin, cos, atan2 = map(in_float32, (trigonometry.sin, trigonometry.cos, trigonometry.atan2))
    for angle in np.linspace(-20.0, 20.0, 1001, dtype=np.float32):
        y, x = np.float32([math.sin(angle), math.cos(angle)])
        assert (sin(angle), cos(angle), atan2(y, x)) == pytest.approx((y, x, math.atan2(y, x)), abs=5e-7)
    assert atan2(np.float32(0.0), np.float32(0.0)) == 0.0


def test_a_point_in_an_object_keeps_its_negative_distance_in_float32():
    grid = np.fromfunction(lambda i, j, k: 0.003 * (i - 60), (50, 50, 50), dtype=np.float32)
    narrow = in_float32(field_at)
    for point in np.random.default_rng(0).uniform(0.01, 0.14, (30, 3)).astype(np.float32):
        distance_m, slope = narrow(grid, tuple(point), np.float32(0.003))
        assert (distance_m, *slope) == pytest.approx((point[0] - 0.18, 1.0, 0.0, 0.0), abs=1e-4)
