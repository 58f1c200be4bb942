"""Read the arrays of a model's pickle without running any of it.

Each name on the allow-list stands for a class that only keeps its arguments. Arrays are then built from those bytes,
so neither chumpy nor the NumPy and SciPy that wrote the file are needed.
"""

from __future__ import annotations

import math
import pickle
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

_MOST_CELLS = 10**7
"""The largest sparse matrix that is read. SMPL+H's joint regressor has 360,000 cells."""


class _StandIn:
    """What the pickle would have passed to a constructor, and then to `__setstate__`."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> NDArray[Any]:
        raise ValueError("not an array")


class _Array(_StandIn):
    """NumPy's array, as the pickle protocols up to 4 store it."""

    def array(self) -> NDArray[Any]:
        *_, shape, dtype, fortran, content = self.state
        return _from_bytes(content, dtype, shape, "F" if fortran else "C")


class _Buffer(_StandIn):
    """NumPy's array, as protocol 5 stores it."""

    def array(self) -> NDArray[Any]:
        return _from_bytes(*self.arguments[:4])


class _Chumpy(_StandIn):
    """chumpy's wrapper of an array."""

    def array(self) -> NDArray[Any]:
        return as_array(self.state["x"])


class _Selection(_StandIn):
    """chumpy's choice of some of an array's values."""

    def array(self) -> NDArray[Any]:
        chosen: NDArray[Any] = as_array(self.state["a"]).ravel()[as_array(self.state["idxs"])]
        return chosen.reshape(self.state["preferred_shape"])


class _SparseColumns(_StandIn):
    """SciPy's sparse matrix, stored by columns."""

    def array(self) -> NDArray[Any]:
        values = as_array(self.state["data"])
        rows = as_array(self.state["indices"])
        column_starts = as_array(self.state["indptr"])
        shape = self.state.get("_shape") or self.state["shape"]
        if math.prod(map(int, shape)) > _MOST_CELLS:
            raise ValueError(f"a matrix of shape {shape}")
        dense = np.zeros(shape)
        columns = np.repeat(np.arange(len(column_starts) - 1), np.diff(column_starts))
        np.add.at(dense, (rows, columns), values)
        return dense


def _from_bytes(content: Any, dtype: _StandIn, shape: Any, order: Any) -> NDArray[Any]:
    numbers = np.dtype(dtype.state[1] + dtype.arguments[0])
    if numbers.kind not in "fiu":
        raise ValueError(f"an array of {numbers.name}")
    raw = content.encode("latin1") if isinstance(content, str) else content
    return np.frombuffer(raw, numbers).reshape(shape, order=order)


def _reconstruct(kind: Any, *_: Any) -> Any:
    return kind()


def _leave_encoded(text: str, _encoding: str) -> str:
    return text


_ALLOWED: dict[str, Any] = {
    "chumpy.ch.Ch": _Chumpy,
    "chumpy.reordering.Select": _Selection,
    "scipy.sparse.csc.csc_matrix": _SparseColumns,
    "scipy.sparse._csc.csc_matrix": _SparseColumns,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy._core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": _Buffer,
    "numpy._core.numeric._frombuffer": _Buffer,
    "numpy.core.multiarray.scalar": _StandIn,
    "numpy._core.multiarray.scalar": _StandIn,
    "numpy.ndarray": _StandIn,
    "numpy.dtype": _StandIn,
    "builtins.set": _StandIn,
    "builtins.object": _StandIn,
    "__builtin__.set": _StandIn,
    "__builtin__.object": _StandIn,
    "copy_reg._reconstructor": _reconstruct,
    "copyreg._reconstructor": _reconstruct,
    "_codecs.encode": _leave_encoded,
}


class _Unpickler(pickle._Unpickler):
    """Based on the Python unpickler, because the C one allocates as much memory as a damaged index asks for."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which no model file needs and may be unsafe")
        return _ALLOWED[f"{module}.{name}"]


def read_pickle(stream: IO[bytes]) -> Any:
    """Return a pickle's content, in which `as_array` turns each array-like entry into an array."""
    return _Unpickler(stream, encoding="latin1").load()


def as_array(entry: Any) -> NDArray[Any]:
    """Return an entry of a pickle, or of an `.npz` file, as an array."""
    if not isinstance(entry, _StandIn | np.ndarray):  # A short pickle can nest one list in itself, or a billion times.
        raise ValueError(f"a {type(entry).__name__}, not an array")
    return entry.array() if isinstance(entry, _StandIn) else entry
