"""Read a list of torch tensors and NumPy arrays that joblib has saved, without running any of the pickle.

Each name on the allow-list stands for code of ours that only views the file's bytes, so neither joblib nor torch is
needed.
"""

from __future__ import annotations

import io
import math
import pickle
from typing import IO, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

_MOST_ARRAYS = 16
_STORAGE_HEADERS = 3
"""torch writes a magic number, a version and a description of the machine before a storage."""
_STORAGE_LENGTH_BYTES = 8
_BUILD: Any = pickle._Unpickler.dispatch[pickle.BUILD[0]]


class _Kept:
    """What the pickle would have passed to a constructor, and then to `__setstate__`."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArrayHeader(_Kept):
    """joblib writes an array's bytes into the middle of the pickle, straight after this."""

    def read(self, stream: IO[bytes]) -> _Values:
        kind = self.state["dtype"]
        dtype = _numbers(kind.state[1] + kind.arguments[0])
        if self.state.get("numpy_array_alignment_bytes"):
            padding = stream.read(1)[0]
            stream.read(padding)
        shape = tuple(map(int, self.state["shape"][:8]))
        content = stream.read(math.prod(shape) * dtype.itemsize)
        return _Values(np.frombuffer(content, dtype).reshape(shape, order=self.state["order"]))


class _Values:
    """Keeps an array out of the pickle's reach, which could otherwise call the array's own `__setstate__`."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __setstate__(self, _: Any) -> None:
        raise ValueError("it changes an array")


class _Storage(_Values):
    """A tensor's memory is a file of torch's own inside the pickle: five more pickles, and then the numbers."""

    def __init__(self, content: bytes) -> None:
        stream = io.BytesIO(content)
        for _ in range(_STORAGE_HEADERS):
            _Plain(stream).load()
        dtype = _numbers(_Plain(stream).load()[1])
        _Plain(stream).load()  # The storages' keys.
        super().__init__(np.frombuffer(content, dtype, offset=stream.tell() + _STORAGE_LENGTH_BYTES))


class _Tensor(_Values):
    def __init__(
        self, storage: _Storage, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any
    ) -> None:
        numbers = storage.array
        strides_bytes = [int(stride) * numbers.itemsize for stride in strides]
        view: NDArray[Any] = np.ndarray(shape, numbers.dtype, numbers, int(offset) * numbers.itemsize, strides_bytes)
        if view.size > numbers.size:
            raise ValueError("a tensor is larger than its storage")
        super().__init__(view)


def _numbers(code: str) -> np.dtype[Any]:
    dtype = np.dtype(code)
    if dtype.kind not in "fiub":
        raise ValueError(f"it holds {dtype.name} values")
    return dtype


class _Plain(pickle._Unpickler):
    """Based on the Python unpickler, because the C one allocates as much memory as a damaged index asks for."""

    allowed: ClassVar[dict[str, Any]] = {"torch.FloatStorage": "<f4", "torch.DoubleStorage": "<f8"}

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.allowed:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which may be unsafe")
        return self.allowed[f"{module}.{name}"]

    def persistent_load(self, description: Any) -> Any:
        return description


class _Joblib(_Plain):
    """Reads an array's bytes as soon as its header is complete."""

    allowed: ClassVar[dict[str, Any]] = {
        "joblib.numpy_pickle.NumpyArrayWrapper": _ArrayHeader,
        "torch._utils._rebuild_tensor_v2": _Tensor,
        "torch.storage._load_from_bytes": _Storage,
        **dict.fromkeys(("collections.OrderedDict", "numpy.dtype", "numpy.ndarray"), _Kept),
    }
    dispatch: ClassVar[dict[int, Any]] = dict(pickle._Unpickler.dispatch)
    stack: list[Any]

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self._stream = stream

    def load_build(self) -> None:
        _BUILD(self)
        if isinstance(self.stack[-1], _ArrayHeader):
            self.stack[-1] = self.stack[-1].read(self._stream)

    dispatch[pickle.BUILD[0]] = load_build


def read_joblib_arrays(stream: IO[bytes]) -> list[NDArray[Any]]:
    """Return the arrays. Anything else in the file raises an error, which may be of any kind."""
    entries = _Joblib(stream).load()
    is_list = isinstance(entries, list | tuple) and 0 < len(entries) <= _MOST_ARRAYS
    if not (is_list and all(isinstance(entry, _Values) for entry in entries)):
        raise ValueError("it holds something else")
    return [entry.array for entry in entries]
