"""Choose the device on which the solver runs."""

from __future__ import annotations

import importlib.util
import logging
from functools import cache

from hand_retarget.core.errors import ConfigError, check_choice

DEVICES = ("cpu", "cuda", "auto")
GPU_FROM_HANDS = 2048
"""A GPU thread is far slower than a core, so it wins only with thousands of hands. An estimate, not a measurement."""


def choose_device(device: str, hands: int, solver: str = "compiled") -> str:
    """Return `cpu` or `cuda`. A GPU that was asked for and is missing is an error."""
    check_choice("device", device, DEVICES)
    if device == "cpu" or (device == "auto" and hands < GPU_FROM_HANDS):
        return "cpu"
    lack = torch_lacks() if solver == "torch" else numba_lacks()
    if not lack:
        return "cuda"
    if device == "cuda":
        raise ConfigError(f"device cuda cannot be used: {lack} Or choose the device cpu.")
    logging.getLogger(__name__).warning("The CPU is used, since %s", lack)
    return "cpu"


@cache
def numba_lacks() -> str:
    """Return why Numba cannot use a GPU, or an empty string if it can."""
    install = "pip install 'hand_retarget[cuda]' installs what CUDA 13 needs, and [cuda12] what older drivers need."
    if importlib.util.find_spec("numba_cuda") is None:
        return f"a package is missing. {install}"
    from numba import cuda

    from hand_retarget.retargeting.backends.cuda import works

    if not cuda.is_available():
        return f"no NVIDIA GPU was found. Install its driver, and check nvidia-smi; {install}"
    try:
        return "" if works() else "the GPU gives wrong results. Check its driver."
    except Exception as error:  # The compiler, the linker and the driver each raise their own kinds.
        return f"the GPU cannot run a kernel ({error}). {install}"


def torch_lacks() -> str:
    """Return why torch cannot use a GPU, or an empty string if it can. Raise an error if torch is missing."""
    from hand_retarget.retargeting.torch_solver import has_cuda

    return "" if has_cuda() else "torch finds no NVIDIA GPU. Install its driver, and a CUDA build of torch."
