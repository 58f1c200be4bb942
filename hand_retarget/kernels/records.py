"""Records are flat structures of fixed size, so each passes from Python to compiled code, or to a GPU, as one buffer.

A record is declared as a class with annotated fields. mypy checks field names against the class, and `record_type`
derives the NumPy type from it. An array field gives its shape, as in `frames: Annotated[Floats, MAX_BODIES, 4, 3]`.
"""

from __future__ import annotations

from functools import cache
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_type_hints

import numpy as np
from pydantic import BaseModel

Floats: TypeAlias = Annotated[Any, float]
Ints: TypeAlias = Annotated[Any, "i8"]
Indices: TypeAlias = Annotated[Any, "u2"]
"""Unsigned, which spares each use the test for counting from the end."""
Time: TypeAlias = Annotated[float, "f8"]
"""A clock's reading, which stays float64 in a record of float32. Kernels subtract two, and call `float` on that."""
Records: TypeAlias = Any
"""A NumPy or CUDA array of records."""


class Record:
    """The base of record classes. They are never instantiated: a record is an element of a structured array."""


Kind = TypeVar("Kind", bound=Record)


@cache  # Numba's dispatch takes some 50 us longer for a type that equals a known one but is another object.
def record_type(kind: type, floats: str = "f8", /, **sizes: int) -> np.dtype[Any]:
    """Return the structured type of a record class. `sizes` overrides constants that its shapes use, by name."""
    return np.dtype((np.record, _structure(kind, floats, sizes)))


def _structure(kind: type, floats: str, sizes: dict[str, int]) -> np.dtype[Any]:
    """Return the type as a plain structure. As `np.record`, it would lose its alignment inside another."""
    if issubclass(kind, BaseModel):  # Settings can be a field of a record, and so can a NamedTuple.
        hints: dict[str, Any] = {name: field.annotation for name, field in kind.model_fields.items()}
    else:
        hints = get_type_hints(kind, localns=sizes, include_extras=True)
    scalars = {float: floats, int: "i8", bool: "i8"}
    fields: list[Any] = []
    for name, hint in hints.items():
        if hasattr(hint, "__metadata__"):  # An array: its element's type, and then its shape.
            element, *shape = hint.__metadata__
            fields.append((name, scalars.get(element, element), tuple(shape)))
        elif hint in scalars:
            fields.append((name, scalars[hint]))
        else:
            fields.append((name, _structure(hint, floats, sizes)))
    if not fields:
        raise TypeError(f"{kind} cannot be stored in a record. Use int, float, Floats, Ints or an annotated class.")
    return np.dtype(fields, align=True)


def new_record(kind: type[Kind]) -> Kind:
    """Return a record that is all zeros. Kernels receive it by reference."""
    return cast(Kind, np.zeros(1, record_type(cast(type, kind)))[0])


def converted(records: Records, dtype: np.dtype[Any]) -> Records:
    """Return a copy of some records in another type of their class. An array that is shorter there loses its end."""
    copy = np.zeros(len(records), dtype)
    _copy_fields(records, copy)
    return copy


def _copy_fields(source: Records, target: Records) -> None:
    for name in target.dtype.names:
        if target[name].dtype.names:
            _copy_fields(source[name], target[name])
        else:
            target[name] = source[name][tuple(map(slice, target[name].shape))]
