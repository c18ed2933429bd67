#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on one long recording and on folders of short ones, beside NVIDIA's decoder."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from timing import require

# Each clip has ten seconds.
FRAME_RATE, CLIP_FRAMES = 30, 300
FILES = 192
# Of a long recording.
MINUTES = 20
ROUNDS = 2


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


def warm_up(program: Path, clips: list[Path], folder: Path) -> None:
    """Fills the driver's cache with the kernels, also in their form for several streams."""
    files = [
        package([clip] * 3, folder / f"warm-{clip.stem}-{n}.mp4") for clip in clips for n in "1234"
    ]
    for _ in range(2):
        subprocess.run([program, *files], capture_output=True, check=True)


def time_rounds(program: Path, video: Path, frames: int, alone: float) -> tuple[str, str]:
    """Returns a note, and the records. `alone` is the decoder's rate with many streams."""
    # Two seconds of it take what any run takes to start and to exit.
    first = video / "0.mp4" if video.is_dir() else video
    least = min(read(program, first, 2 * FRAME_RATE, "--to=2")[0] for _ in range(2))
    times, records = zip(*(read(program, video, frames) for _ in range(ROUNDS)), strict=True)
    require(len(set(records)) == 1, "the records differ from run to run")
    seconds = float(np.median(times))
    whole, net = frames / seconds, frames / (seconds - least)
    note = (
        f"{seconds:.1f} s, or {whole:.0f} frames a second ({whole / alone:.0%} of the decoder's"
        f" rate). Less the {least:.1f} s that any run takes, {net:.0f} ({net / alone:.0%})."
    )
    return note, records[0]


def describe_folder(program: Path, clip: Path, folder: Path, alone: float) -> str:
    files = fill(clip, folder / f"files-{clip.stem}")
    note, _ = time_rounds(program, files, FILES * CLIP_FRAMES, alone)
    return f"gst-clvision-1.0 on {FILES} files of {clip.stem}: {note}"


def describe_recording(program: Path, minute: list[Path], path: Path, alone: float) -> str:
    """The recording has the clips of `minute` over and over."""
    video, frames = package(minute * MINUTES, path), MINUTES * len(minute) * CLIP_FRAMES
    note, _ = time_rounds(program, video, frames, alone)

    # One decoder is slow, so it gets a tenth.
    part = f"--to={frames // FRAME_RATE // 10}"
    _, wanted = read(program, video, frames // 10, part, "--set=decoders=1")
    require(read(program, video, frames // 10, part)[1] == wanted, "one decoder's records differ")
    return f"gst-clvision-1.0 on one {path.stem} recording: {note}"
