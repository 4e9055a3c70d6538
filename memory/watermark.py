"""A small file beside the store that names the journal's last entry.

DuckDB takes a torn log for the last write of a crash, and drops the rest of it in silence. The mark shows that.
"""

import os
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

_BYTES = 48


class Watermark:
    """The file that records the number and time of the journal's last entry, to detect lost entries."""

    def __init__(self, store: Path) -> None:
        self._store, self._path = store, store.with_name(f"{store.name}.mark")
        self._lock, self._seq = threading.Lock(), 0

    def loss(self, last_seq: int, last_s: float | None, *, has_log: bool) -> str:
        """Say what is missing from a journal that ends with this entry, or nothing if it is whole."""
        since = "" if last_s is None else f" after {_dated(last_s)}"
        try:
            seq, at_s = self._path.read_text().split()
            missing, until = int(seq) - last_seq, _dated(float(at_s))
        except (OSError, ValueError):
            return f"its last run was cut off, and entries{since} may be lost" * has_log
        return f"{missing} journal entries{since}, up to {until}, are lost" * (missing > 0)

    def raise_to(self, seq: int, at_s: float) -> None:
        """Record that the journal has reached this entry."""
        with self._lock:
            if seq >= self._seq:
                self._seq = seq
                self._write(seq, at_s)

    def expect(self, count: int, at_s: float) -> None:
        """Note that so many entries wait for room on the disk. If they never get it, the next start knows."""
        with self._lock:
            self._write(self._seq + count, at_s)

    def _write(self, seq: int, at_s: float) -> None:
        """Overwrite the mark in place, which a full disk allows. A mark that lags behind raises no false alarm."""
        with suppress(OSError):
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, f"{seq} {at_s:.3f}".ljust(_BYTES).encode())
            finally:
                os.close(descriptor)

    def keep_copies(self) -> Path:
        """Copy the store's files as they are into a folder of their own, before DuckDB rewrites them."""
        folder = self._store.with_name(time.strftime("damaged-%Y%m%d-%H%M%S"))
        folder.mkdir(mode=0o700, exist_ok=True)
        for file in self._store.parent.glob(f"{self._store.name}*"):
            shutil.copy2(file, folder)
        return folder


def _dated(at_s: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at_s))
