"""Compiles search code with numba. Importing this is slow, so only modules of compiled code do.

The traffic planners' code allocates nothing: Python makes every array and hands it in. That lets numba leave out
reference counting, which would otherwise take most of the time both to compile and to run.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np
from numba import njit, typeof
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Record = Any
"""An element of a structured array. It is passed as one pointer, so it compiles far faster than a tuple of arrays."""
NONE = -1
"""No robot, no cell or no stay."""

wide = cast(Callable[[Any], int], np.int64)
"""numba compiles a function anew for each width of integer and each constant passed to it. This avoids that."""

_NO_ALLOCATION: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def compiled(function: Function, **options: Any) -> Function:
    """Compile a function to run without the GIL. It is cached beside the package, or in the user's cache folder."""
    # numba renews its cache only when the function's own file changes, and fails on an entry whose types are gone.
    function.__qualname__ = f"{function.__name__}_{_digest(Path(function.__code__.co_filename).parent)}"
    try:
        return cast(Function, njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:
        # Neither folder can be written, so each process compiles for itself.
        return cast(Function, njit(nogil=True, **options)(function))


def entry(function: Function) -> Function:
    """Compile a function that allocates nothing and is called from Python."""
    return compiled(function, **_NO_ALLOCATION)


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls. It is cached as part of its caller."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, **_NO_ALLOCATION}
    return cast(Function, njit(**options)(function))


def for_arguments(function: Function, *examples: object) -> Function:
    """Return the compiled function for arguments like these alone, which spares each call the choice of a version."""
    return cast(Function, cast(Any, function).compile(tuple(map(typeof, examples))))


def new_record(layout: np.dtype[np.void], **fields: float) -> Record:
    record = np.zeros(1, layout)[0]
    for name, value in fields.items():
        record[name] = value
    return record


def new_rng(seed: int) -> Record:
    """Make the state of `random_bits`: seeded random numbers for compiled code."""
    return new_record(np.dtype([("state", np.int64)]), state=Random(seed).getrandbits(62))


@inner
def random_bits(rng: Record) -> int:
    """Return 31 bits from a linear congruential generator. A plan depends on its seed and on no shared state."""
    rng.state = rng.state * 6364136223846793005 + 1442695040888963407
    bits: int = rng.state >> 33
    return bits & 0x7FFFFFFF


@cache
def _digest(folder: Path) -> str:
    return f"{crc32(b''.join(file.read_bytes() for file in sorted([Path(__file__), *folder.glob('*.py')]))):08x}"
