"""Reads a video file as one camera's footage, with OpenCV."""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from backends.errors import InputError
from backends.vision.detection import INSTALL
from robots.core.driver import Picture
from robots.logs import limits
from robots.logs.compression import DamagedData
from robots.logs.footage import Footage, check_size

SEEK_PAST_FRAMES = 30
"""How far ahead a frame must be for a seek, which starts again from a key frame, to beat reading through."""
_CONVERT = "Convert it, as in `ffmpeg -i FILE -vf scale=1280:-2 out.mp4`."


def is_video(path: Path) -> bool:
    """Tell a video by its first bytes. FFmpeg would also open a playlist, and connect to the addresses in it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(12)
    return head[4:8] == b"ftyp" or head[:4] == b"\x1a\x45\xdf\xa3" or (head[:4], head[8:]) == (b"RIFF", b"AVI ")


def check_decoder(path: Path) -> None:
    """Raise `InputError` for this video if OpenCV is not installed."""
    if find_spec("cv2") is None:
        raise InputError(path, "", "is a video, which needs the `vision` extra", INSTALL)


class VideoFootage(Footage):
    """A video as one camera, named after the file. Its frames are taken to be evenly spaced from `start_s`."""

    def __init__(self, path: Path, start_s: float = 0.0) -> None:
        check_decoder(path)
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self._capture = capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        self._next: int | None = 0
        count, rate_hz = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        try:
            if not (capture.isOpened() and count >= 1 and rate_hz > 0):
                raise DamagedData("it is cut off or damaged, or its codec is not known")
            if count > limits.MAX_VIDEO_FRAMES:
                raise DamagedData(f"it has more than the limit of {limits.MAX_VIDEO_FRAMES:,} frames")
            check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        except DamagedData as damage:
            self.close()
            raise InputError(path, "", f"cannot be read: {damage}", _CONVERT) from None
        super().__init__(str(path), {path.name: (start_s + np.arange(int(count)) / rate_hz).tolist()})

    def close(self) -> None:
        self._capture.release()

    def _decode(self, camera: str, number: int) -> Picture:
        import cv2

        if self._next is not None and 0 <= number - self._next <= SEEK_PAST_FRAMES:
            for _ in range(number - self._next):
                self._capture.grab()
        else:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        read, bgr = self._capture.read()
        self._next = number + 1 if read else None
        if not read:
            raise DamagedData("the video is cut off or damaged there")
        return Picture(camera, self.times_s[camera][number], Image.fromarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)))
