#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on one long recording and on folders of short ones, beside NVIDIA's decoder."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from timing import require

# Each clip has ten seconds.
FRAME_RATE, CLIP_FRAMES = 30, 300
FILES = 192
# Of a long recording.
MINUTES = 20


def package(clips: list[Path], path: Path) -> Path:
    """An MP4 file of these bare H.264 streams, one after another."""
    bare = path.with_suffix(".h264")
    bare.write_bytes(b"".join(map(Path.read_bytes, clips)))
    line = ["clsrc", f"uri={bare}", "!", "h264parse", "!", "mp4mux", "!", "filesink"]
    subprocess.check_call(["gst-launch-1.0", "-q", *line, f"location={path}"])
    bare.unlink()
    return path


def fill(clip: Path, folder: Path) -> Path:
    folder.mkdir()
    first = package([clip], folder / "0.mp4")
    for number in range(1, FILES):
        shutil.copy(first, folder / f"{number}.mp4")
    return folder


def read(program: Path, video: Path, frames: int, *options: str) -> tuple[float, str]:
    """The seconds from the command's start to its exit, and its records."""
    start = time.perf_counter()
    text = subprocess.check_output([program, "--format=json", *options, video], text=True)
    seconds = time.perf_counter() - start
    records = list(map(json.loads, text.splitlines()))
    covered = sum(record["seconds"] for record in records if record["type"] == "done")
    kinds = {record["type"] for record in records}
    require(
        abs(covered * FRAME_RATE - frames) <= 1 and "end" in kinds and "warning" not in kinds,
        f"{covered} s of {video.name} were read, with the records {kinds}",
    )
    return seconds, text


class Runs:
    """Each rate is beside `alone`, which is the decoder's with many streams of that size."""

    def __init__(self, program: Path, clips: list[Path], folder: Path) -> None:
        self.program, self.folder = program, folder

        # This fills the driver's cache with the kernels, also in their form for several streams.
        files = [package([clip], folder / f"{clip.stem}-{n}.mp4") for clip in clips for n in "123"]
        subprocess.run([program, *files], capture_output=True, check=True)
        # Two seconds of video take what any run takes to start and to exit.
        self.least = min(read(program, files[0], 2 * FRAME_RATE, "--to=2")[0] for _ in range(2))

    def time(self, name: str, video: Path, frames: int, alone: float) -> str:
        seconds = read(self.program, video, frames)[0]
        whole, net = frames / seconds, frames / (seconds - self.least)
        return (
            f"gst-clvision-1.0 on {name}: {seconds:.1f} s, or {whole:.0f} frames a second"
            f" ({whole / alone:.0%} of the decoder's rate). Less the {self.least:.1f} s that any"
            f" run takes, {net:.0f} ({net / alone:.0%})."
        )

    def files(self, clip: Path, alone: float) -> str:
        files = fill(clip, self.folder / f"files-{clip.stem}")
        return self.time(f"{FILES} files of {clip.stem}", files, FILES * CLIP_FRAMES, alone)

    def recording(self, name: str, minute: list[Path], alone: float) -> str:
        """It has the clips of `minute` over and over."""
        video = package(minute * MINUTES, self.folder / f"{name}.mp4")
        return self.time(f"one {name} recording", video, MINUTES * 60 * FRAME_RATE, alone)

    def check_decoders(self, name: str) -> None:
        """On the first two minutes of that recording, since one decoder is slow."""
        part = (self.program, self.folder / f"{name}.mp4", 120 * FRAME_RATE, "--to=120")
        wanted = read(*part, "--set=decoders=1")[1]
        require(read(*part)[1] == wanted, "the records differ from those of one decoder")
