"""A real write failure: the kernel refuses to let this process write to any file."""

import resource
from contextlib import contextmanager


@contextmanager
def disk_full(overwritable=0):
    """Make writes fail, but for the first `overwritable` bytes of a file, as blocks that it already has."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (overwritable, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
