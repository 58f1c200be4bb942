"""Sines and arc tangents for float32 kernels: polynomials that are right to a few parts in ten million.

The libraries' own are calls, which a CPU cannot vectorise, and on a GPU they reduce a large angle in float64.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from hand_retarget.kernels.jit import kernel

# Each is a polynomial in x^2, highest power first: sin(x) / x and cos(x) up to a quarter turn, and atan(x) / x up to 1.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(6)))
_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in reversed(range(7)))
_FITTED = Chebyshev.interpolate(lambda square: np.arctan(square**0.5) / square**0.5, 8, (0.0, 1.0))
_ARC_TANGENT = tuple(reversed(_FITTED.convert(kind=Polynomial).coef.tolist()))

# Their sum is pi. The first has so few digits that its multiples are exact.
_PI_COARSE = 3.140625
_PI_FINE = math.pi - _PI_COARSE


@kernel
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    value = coefficients[0]
    for coefficient in coefficients[1:]:
        value = value * x + coefficient
    return value


@kernel
def _reduced(angle: float) -> tuple[float, float]:
    """Return an angle less the nearest number of half turns, and the sign that those give its sine and cosine."""
    half_turns = int(angle * (1.0 / math.pi) + math.copysign(0.5, angle))
    return angle - half_turns * _PI_COARSE - half_turns * _PI_FINE, -1.0 if half_turns & 1 else 1.0


@kernel
def sin(angle: float) -> float:
    x, sign = _reduced(angle)
    return sign * x * _polynomial(_SINE, x * x)


@kernel
def cos(angle: float) -> float:
    x, sign = _reduced(angle)
    return sign * _polynomial(_COSINE, x * x)


@kernel
def atan2(y: float, x: float) -> float:
    """Return the angle of the point (x, y), which is found in the first octant and then mirrored."""
    ratio = min(abs(x), abs(y)) / max(abs(x), abs(y), 1e-30)
    angle = ratio * _polynomial(_ARC_TANGENT, ratio * ratio)
    angle = 0.5 * math.pi - angle if abs(y) > abs(x) else angle
    angle = math.pi - angle if x < 0.0 else angle
    return math.copysign(angle, y)
