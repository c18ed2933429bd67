# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real footage as raw frames, which this process and the C programs both map."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass
class Clip:
    format: str
    width: int
    height: int
    path: Path
    frames: Pixels


def convert(bgr: Pixels, video_format: str) -> Pixels:
    if video_format == "BGR":
        return bgr
    if video_format == "GRAY8":
        return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))
    height, width = bgr.shape[:2]
    i420 = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
    chroma = i420[height:].reshape(2, -1).T.reshape(-1, width)
    return np.concatenate([i420[:height], chroma])


class Footage:
    def __init__(self, video: Path, folder: Path) -> None:
        self.video = video
        self.folder = folder

    def clip(self, video_format: str, width: int, height: int, count: int) -> Clip:
        """Returns the first `count` frames, scaled."""
        path = self.folder / f"{video_format}-{width}x{height}-{count}"
        if not path.exists():
            capture = cv2.VideoCapture(str(self.video))
            with path.open("wb") as file:
                for _ in range(count):
                    ok, bgr = capture.read()
                    if not ok:
                        raise SystemExit(f"{self.video}: cannot read {count} frames")
                    file.write(convert(cv2.resize(bgr, (width, height)), video_format).tobytes())
        shape = (count, height, width, 3) if video_format == "BGR" else (count, -1, width)
        return Clip(video_format, width, height, path, np.fromfile(path, np.uint8).reshape(shape))
