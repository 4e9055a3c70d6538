"""Opens a bag or a video as `Footage`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from backends.errors import InputError
from robots.core.driver import Picture
from robots.logs.footage import Footage, NoCamera
from robots.logs.sources import SourceFinder
from robots.logs.video import VideoFootage, is_video


@contextmanager
def open_footage(path: Path, *, start_s: float = 0.0) -> Iterator[Footage]:
    """Open a bag or a video. `start_s` is when a video began; a bag has its own times. Raises `InputError`."""
    with ExitStack() as stack:
        try:
            footage = stack.enter_context(closing(VideoFootage(path, start_s))) if is_video(path) else _bag(path, stack)
        except OSError as error:
            raise InputError(path, "", f"cannot be read ({error.strerror})", "Check the path.") from None
        yield footage


def read_pictures(path: Path, camera: str | None = None) -> Iterator[Picture]:
    """Yield the pictures of a bag or a video, decoding each as it is asked for. Raises `InputError`."""
    with open_footage(path) as footage:
        yield from footage.pictures(camera)


def _bag(path: Path, stack: ExitStack) -> Footage:
    from robots.logs.bags.bag import open_files
    from robots.logs.bags.images import BagFootage

    sources = stack.enter_context(SourceFinder([]))
    # A pipe or a device might never end.
    found = [] if path.is_fifo() or path.is_char_device() else sources.find(path)
    if not found or found[0].kind == "text":
        raise InputError(path, "", "is neither a bag nor a video", "Name a bag, or an MP4, MOV, MKV, WebM or AVI file.")
    footage = BagFootage(str(path), open_files(found, str(path), sources.scratch, []))
    if not footage.times_s:
        raise NoCamera(path, "", "is a bag with no camera pictures", "Record an Image or a CompressedImage topic.")
    return footage
