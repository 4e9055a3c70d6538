"""The emulated Tello's camera: red above blue, as raw H.264 in datagrams."""

from fractions import Fraction

import av
import numpy as np

from robots.emulators.sweep import sweep_box

WIDTH, HEIGHT, DATAGRAM_BYTES = 960, 720, 1460


class Camera:
    def __init__(self) -> None:
        self._encoder = av.CodecContext.create("libx264", "w")
        self._encoder.width, self._encoder.height, self._encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        self._encoder.time_base, self._encoder.gop_size = Fraction(1, 10), 10
        self._encoder.options = {"preset": "ultrafast", "tune": "zerolatency", "threads": "1"}
        pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        pixels[: HEIGHT // 2, :, 0] = pixels[HEIGHT // 2 :, :, 2] = 220
        self._planes = av.VideoFrame.from_ndarray(pixels, format="rgb24").to_ndarray(format="yuv420p")
        self._frames = 0

    def next_frame(self) -> list[bytes]:
        planes, (left, top, right, bottom) = self._planes.astype(np.uint8), sweep_box(WIDTH, HEIGHT)
        planes[top:bottom, left:right] = 200
        frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
        frame.pts = self._frames = self._frames + 1
        data = b"".join(map(bytes, self._encoder.encode(frame)))
        return [data[start : start + DATAGRAM_BYTES] for start in range(0, len(data), DATAGRAM_BYTES)]
