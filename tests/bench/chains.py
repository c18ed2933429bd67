# SPDX-License-Identifier: LGPL-2.1-or-later
"""Light elements in a pipeline, from a frame's arrival until its result is on the host."""

import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from footage import Clip, Footage
from opencv import OpenCV
from timing import Timing, distance, require, time_program

HD, HALF = (1920, 1080), (960, 540)
CHANGES = "clabsdiff ! clthreshold threshold=20 ! clmorph"
WHOLE = f"clconvert ! video/x-raw,format=GRAY8,width=960,height=540 ! clblur ! {CHANGES}"
SMALL_BGR = "video/x-raw,format=BGR,width=640,height=360"
THRESHOLD = (
    "float4 pixel (const Frame *in, int x, int y) { return luma (in, x, y) > 128 ? 255 : 0; }"
)
FFMPEG_THRESHOLD = """
kernel void threshold (write_only image2d_t out, uint index, read_only image2d_t in)
{
  const sampler_t sampler = CLK_FILTER_NEAREST;
  int2 at = (int2) (get_global_id (0), get_global_id (1));

  write_imagef (out, at, read_imagef (in, sampler, at).x > 128.5f / 255 ? 1.0f : 0.0f);
}
"""
# A machine's speed drifts, so contenders take turns this many times.
ROUNDS = 5
# FFmpeg's frames are timed after this many, which wait for the compiler.
FFMPEG_WARM_FRAMES = 8

Row = tuple[str, Timing, dict[str, Timing]]


def race(*contenders: Callable[[], Timing]) -> list[Timing]:
    rounds = [[contender() for contender in contenders] for _ in range(ROUNDS)]
    return [
        Timing([sample for run in runs for sample in run.samples], runs[-1].result)
        for runs in zip(*rounds, strict=True)
    ]


class Chains:
    def __init__(self, measure: Path, footage: Footage, device: str, frames: int) -> None:
        self.measure, self.footage, self.device, self.frames = measure, footage, device, frames
        self.opencv = OpenCV(opencl=False)

    def pipeline(self, elements: str, clip: Clip, memory: str = "pool") -> Callable[[], Timing]:
        return lambda: time_program(self.measure, "pipeline", f"{memory}:{elements}", clip)

    def find_ffmpeg_device(self) -> str | None:
        """FFmpeg's name for our device, if its OpenCL filters run there."""
        for name in (f"{platform}.{index}" for platform in range(4) for index in range(4)):
            command = ["ffmpeg", "-v", "verbose", "-init_hw_device", f"opencl=cl:{name}"]
            told = subprocess.run(command, capture_output=True, text=True, check=False).stderr
            if self.device in told:
                return name
        return None

    def ffmpeg(self, filters: str, clip: Clip) -> dict[str, Timing]:
        """Times frames as they come out. It is empty if the filters do not run here."""
        device = self.find_ffmpeg_device() if shutil.which("ffmpeg") else None
        if not device:
            return {}
        command = f"ffmpeg -v error -init_hw_device opencl=cl:{device} -filter_hw_device cl"
        command += f" -f rawvideo -pix_fmt gray -s {clip.width}x{clip.height} -i {clip.path.name}"
        command += f" -vf hwupload,{filters},hwdownload,format=gray,crop=1:1"
        command += " -flush_packets 1 -f rawvideo -"
        with subprocess.Popen(
            command.split(), stdout=subprocess.PIPE, bufsize=0, cwd=clip.path.parent
        ) as process:
            times = []
            while process.stdout and process.stdout.read(1):
                times.append(time.perf_counter())
        if process.returncode != 0:
            return {}
        names = ", ".join(part.split("=")[0] for part in filters.split(","))
        return {f"FFmpeg {names}": Timing(list(1e6 * np.diff(times[FFMPEG_WARM_FRAMES:])), None)}

    def changes(self, size: tuple[int, int]) -> Iterator[Row]:
        clip = self.footage.clip("GRAY8", *size, self.frames)
        pooled, plain, peer = race(
            self.pipeline(CHANGES, clip),
            self.pipeline(CHANGES, clip, "heap"),
            lambda: self.opencv.changes(clip),
        )
        require(peer.result.any() and not distance(pooled, peer).any(), "the chain's mask")
        require(not distance(plain, peer).any(), "the chain's mask from ordinary memory")
        title = "clabsdiff ! clthreshold ! clmorph, GRAY8 {}x{}".format(*size)
        yield title, pooled, {"OpenCV": peer}
        yield f"{title}, in ordinary memory", plain, {"OpenCV": peer}

    def whole(self) -> Iterator[Row]:
        clip = self.footage.clip("NV12", *HD, self.frames)
        ours, peer, boxed, boxed_peer = race(
            self.pipeline(WHOLE, clip),
            lambda: self.opencv.changes(clip, halves=True),
            self.pipeline(f"{WHOLE} ! clblobs", clip),
            lambda: self.opencv.changes(clip, halves=True, finds_regions=True),
        )
        # OpenCV blends two pixels each way, and antialiasing four.
        wrong = np.count_nonzero(distance(ours, peer)) / np.count_nonzero(peer.result)
        require(wrong < 0.1, "the whole chain's mask")
        yield "The whole chain, NV12 to half size", ours, {"OpenCV": peer}
        yield "The same ! clblobs", boxed, {"OpenCV, with connected components": boxed_peer}

    def blur(self, video_format: str) -> Row:
        clip = self.footage.clip(video_format, *HD, self.frames)
        ours, peer = race(self.pipeline("clblur radius=7", clip), lambda: self.opencv.blur(clip, 7))
        # OpenCV's weights have only eight bits.
        require(distance(ours, peer).max() <= 2, "clblur differs from OpenCV")
        return f"clblur radius=7, {video_format}", ours, {"OpenCV GaussianBlur": peer}

    def convert(self) -> Row:
        clip = self.footage.clip("NV12", *HD, self.frames)
        rival = "videoconvertscale n-threads=2"
        ours, peer = race(
            self.pipeline(f"clconvert ! {SMALL_BGR}", clip),
            self.pipeline(f"{rival} ! {SMALL_BGR}", clip, "heap"),
        )
        bgr = cv2.cvtColor(clip.frames[-1], cv2.COLOR_YUV2BGR_NV12)
        area = Timing([], cv2.resize(bgr, (640, 360), interpolation=cv2.INTER_AREA))
        require(distance(ours, area).mean() < 1.5, "clconvert differs from OpenCV")
        # Its way to RGB is up to 3 levels dark, and it blends only two pixels each way.
        require(distance(peer, area).mean() < 5, "videoconvertscale differs from OpenCV")
        return "clconvert, NV12 to 640x360 BGR", ours, {rival: peer}

    def beside_ffmpeg(self) -> Iterator[Row]:
        clip = self.footage.clip("GRAY8", *HD, self.frames)
        (self.footage.folder / "threshold.cl").write_text(FFMPEG_THRESHOLD)
        ours, peer = race(
            self.pipeline(f'clkernel output=gray source="{THRESHOLD}"', clip),
            self.pipeline("clthreshold", clip),
        )
        require(not distance(ours, peer).any(), "clkernel differs from clthreshold")
        theirs = self.ffmpeg("program_opencl=source=threshold.cl:kernel=threshold", clip)
        yield "clkernel that thresholds, GRAY8", ours, {"clthreshold": peer, **theirs}

        for element, filters in (
            ("clblur method=box radius=7", "avgblur_opencl=7"),
            ("clmorph", "erosion_opencl,dilation_opencl"),
        ):
            yield f"{element}, GRAY8", self.pipeline(element, clip)(), self.ffmpeg(filters, clip)

    def rows(self) -> Iterator[Row]:
        yield from self.changes(HD)
        yield from self.changes(HALF)
        yield from self.whole()
        yield self.blur("GRAY8")
        yield self.blur("BGR")
        yield self.convert()
        yield from self.beside_ffmpeg()
