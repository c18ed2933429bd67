# SPDX-License-Identifier: LGPL-2.1-or-later
"""OpenCV's side of the benchmark, with our defaults and with its outputs allocated beforehand."""

from typing import Any

import cv2
import numpy as np
from footage import Clip, Pixels
from timing import Timing, time_peer


def blob(nv12: Pixels, size: tuple[int, int], rgb: Pixels | None = None) -> Any:
    return cv2.dnn.blobFromImage(cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12, rgb), 1 / 255, size)


class OpenCV:
    def __init__(self, opencl: bool) -> None:
        self.opencl = opencl
        self.name = "OpenCV OpenCL" if opencl else "OpenCV"

    def place(self, frames: Any) -> list[Any]:
        cv2.ocl.setUseOpenCL(self.opencl)
        return [cv2.UMat(frame) if self.opencl else frame for frame in frames]

    def outputs(self, clip: Clip) -> list[Any]:
        return self.place(np.ones((len(clip.frames), clip.height, clip.width), np.uint8))

    def time(self, step: Any, clip: Clip) -> Timing:
        return time_peer(step, len(clip.frames), cv2.ocl.finish if self.opencl else lambda: None)

    def mog2(self, clip: Clip, from_host: bool = False) -> Timing:
        frames, out = self.place([] if from_host else clip.frames), self.outputs(clip)
        model = cv2.createBackgroundSubtractorMOG2(1000, 16, True)
        model.setNMixtures(4)
        model.setVarInit(11)
        model.setVarMax(55)
        model.setShadowValue(128)
        if from_host:
            return self.time(lambda i: model.apply(cv2.UMat(clip.frames[i]), out[i]).get(), clip)
        return self.time(lambda i: model.apply(frames[i], out[i]), clip)

    def threshold(self, clip: Clip) -> Timing:
        frames, out = self.place(clip.frames), self.outputs(clip)
        return self.time(
            lambda i: cv2.threshold(frames[i], 128, 255, cv2.THRESH_BINARY, out[i])[1], clip
        )

    def absdiff(self, clip: Clip) -> Timing:
        frames, out = self.place(clip.frames), self.outputs(clip)
        half = len(frames) // 2
        return self.time(lambda i: cv2.absdiff(frames[i], frames[i - half], out[i]), clip)

    def blur(self, clip: Clip, radius: int) -> Timing:
        frames, [out] = self.place(clip.frames), self.place([clip.frames[0].copy()])
        side, border = 2 * radius + 1, cv2.BORDER_REPLICATE
        return self.time(
            lambda i: cv2.GaussianBlur(frames[i], (side, side), radius / 2, out, 0, border), clip
        )

    def rgba(self, clip: Clip) -> Timing:
        frames = self.place(clip.frames)
        out = self.place(np.ones((4, clip.height, clip.width, 4), np.uint8))
        return self.time(
            lambda i: cv2.cvtColor(frames[i], cv2.COLOR_YUV2RGBA_NV12, out[i % 4]), clip
        )

    def changes(self, clip: Clip, halves: bool = False, finds_regions: bool = False) -> Timing:
        """Difference, threshold and opening, on the host. It `halves` and blurs luma first."""
        size = (clip.width >> halves, clip.height >> halves)
        small, change, mask, *blurred = self.place(np.ones((5, size[1], size[0]), np.uint8))
        labels, window = np.ones(size[::-1], np.int32), np.ones((3, 3), np.uint8)
        border = cv2.BORDER_REPLICATE

        def step(i: int) -> Any:
            now, before = clip.frames[i], clip.frames[i - 1]
            if halves:
                cv2.resize(now[: clip.height], size, small)
                now, before = blurred[i % 2], blurred[1 - i % 2]
                cv2.GaussianBlur(small, (5, 5), 1, now, 0, border)
            cv2.absdiff(now, before, change)
            cv2.threshold(change, 20, 255, cv2.THRESH_BINARY, change)
            cv2.morphologyEx(change, cv2.MORPH_OPEN, window, mask, borderType=border)
            if finds_regions:
                cv2.connectedComponentsWithStats(mask, labels)
            return mask

        return self.time(step, clip)

    def gradient(self, clip: Clip) -> Timing:
        frames = self.place(clip.frames)
        gx, gy, length, angle = self.place(np.ones((4, clip.height, clip.width), np.float32))

        def step(i: int) -> Any:
            cv2.Sobel(frames[i], cv2.CV_32F, 1, 0, gx, 1, borderType=cv2.BORDER_REPLICATE)
            cv2.Sobel(frames[i], cv2.CV_32F, 0, 1, gy, 1, borderType=cv2.BORDER_REPLICATE)
            return cv2.cartToPolar(gx, gy, length, angle, True)[0]

        return self.time(step, clip)

    def tensor(self, clip: Clip, size: tuple[int, int]) -> Timing:
        rgb = np.ones((clip.height, clip.width, 3), np.uint8)
        return self.time(lambda i: blob(clip.frames[i], size, rgb), clip)
