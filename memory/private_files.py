"""Writes the files that hold a site's records: exports, backups and results."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backends.errors import InputError


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """Yield a path for a file or folder. That then appears at `path`, whole or not at all, for its owner alone.

    The draft lies in a folder that only the owner can enter, so a library may create it with any mode.
    """
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
            yield (draft := Path(folder, "draft"))
            draft.chmod(0o700 if draft.is_dir() else 0o600)
            draft.replace(path)
    except OSError as error:
        remedy = "Check the folder, and that its disk has room."
        raise InputError(path, "", f"cannot be written ({error.strerror})", remedy) from None


@contextmanager
def new_private_file(path: Path) -> Iterator[Path]:
    """Do as `private_file`, but never in place of something that exists."""
    if os.path.lexists(path):
        raise InputError(path, "", "it exists already, and was left as it is", "Choose another name.")
    with private_file(path) as draft:
        yield draft
