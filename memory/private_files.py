"""Writes the files that hold a site's records: exports, backups and results."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backends.errors import InputError


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. The file then appears at `path`, whole or not at all, and only its owner can read it.

    The draft lies in a folder that only the owner can enter, so a library may create it with any mode.
    """
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
            yield (draft := Path(folder, "draft"))
            draft.chmod(0o600)
            draft.replace(path)
    except OSError as error:
        remedy = "Check the folder, and that its disk has room."
        raise InputError(path, "", f"cannot be written ({error.strerror})", remedy) from None
