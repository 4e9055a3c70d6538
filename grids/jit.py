"""Compiling with numba. Importing this takes most of a second, so only modules of compiled code do."""

from collections.abc import Callable
from random import Random
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """It runs without the GIL. The machine code is kept beside the package, or else in the user's cache folder."""
    try:
        return cast(Function, njit(cache=True, nogil=True)(function))
    except RuntimeError:
        # Neither folder can be written, so each process compiles for itself.
        return cast(Function, njit(nogil=True)(function))


def for_arguments(function: Function, *examples: object) -> Function:
    """The compiled function for arguments like these alone, which spares each call the choice of a version."""
    return cast(Function, cast(Any, function).compile(tuple(map(typeof, examples))))


Array = NDArray[Any]
Record = Any
"""An element of a structured array. It is passed as one pointer, so it compiles far faster than a tuple of arrays."""
NONE = -1
"""No robot, no cell or no stay."""

wide = cast(Callable[[Any], int], np.int64)
"""numba compiles a function anew for each width of integer and each constant passed to it. This avoids that."""

_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def entry(function: Function) -> Function:
    """Called from Python. Like `grids.jit.compiled`, it frees the GIL and is cached wherever that can be done."""
    try:
        return cast(Function, njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, njit(nogil=True, **_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Called from compiled code only, and cached as part of its caller."""
    return cast(Function, njit(**_INNER_OPTIONS)(function))


def new_record(layout: np.dtype[np.void], **fields: int) -> Record:
    record = np.zeros(1, layout)[0]
    for name, value in fields.items():
        record[name] = value
    return record


def new_dice(seed: int) -> Record:
    return new_record(np.dtype([("state", np.int64)]), state=Random(seed).getrandbits(62))


@inner
def roll(dice: Record) -> int:
    """31 random bits, from a linear congruential generator. A plan depends on its seed and on no shared state."""
    dice.state = dice.state * 6364136223846793005 + 1442695040888963407
    bits: int = dice.state >> 33
    return bits & 0x7FFFFFFF
