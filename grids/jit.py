"""Compiling with numba. Importing this takes most of a second, so only modules of compiled code do."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, typeof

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
