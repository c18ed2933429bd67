# SPDX-License-Identifier: LGPL-2.1-or-later
"""clmotion behind NVIDIA's H.264 decoder: the race with decoding alone, and live cameras."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from timing import Timing, read_findings

FRAME_RATE = 30
DEADLINE_US = 33000
# The count of live cameras is found to this many.
STEP = 8
ALONE = "video/x-raw(memory:CUDAMemory)"


def encode(video: Path, folder: Path, size: str, bit_rate: str) -> Path:
    """Ten seconds as a camera sends them, with no reordered frames."""
    path = folder / f"{size}.h264"
    options = (
        f"-frames:v 300 -vf setpts=N/{FRAME_RATE}/TB -s {size} -r {FRAME_RATE} -c:v libx264"
        f" -preset veryfast -tune zerolatency -x264-params sliced-threads=0 -b:v {bit_rate} -g 60"
        " -pix_fmt yuv420p"
    )
    command = ["ffmpeg", "-v", "error", "-i", f"file:{video}", *options.split(), f"file:{path}"]
    subprocess.check_call(command)
    return path


def run(program: Path, rate: int | str, streams: int, clip: Path, elements: str) -> Timing:
    samples, findings = read_findings(program, rate, streams, clip, elements)
    timing = Timing(samples, None, findings)
    if "clmotion" in elements and not timing.findings["boxes"] > 0:
        raise SystemExit("Wrong result: clmotion finds nothing behind the decoder")
    return timing


def race(program: Path, streams: int, clip: Path, notes: list[str], *contenders: str) -> float:
    """Returns the first contender's frames a second."""
    rates = []
    for elements in (ALONE, *contenders):
        found = run(program, "race", streams, clip, elements).findings
        rates.append(found["rate"])
        notes.append(
            f"{streams} streams of {clip.stem}, nvh264dec ! {elements}: {found['rate']:.0f} frames"
            f" a second ({100 * rates[-1] / rates[0]:.0f}%),"
            f" {1e6 * found['cores'] / found['rate']:.0f} µs of host CPU a frame."
        )
    return rates[1]


def watch(program: Path, rate: int, cameras: int, clip: Path) -> tuple[float, str]:
    """Returns the 99th percentile of the delay in µs, and a note."""
    live = run(program, rate, cameras, clip, "clmotion")
    worst = float(np.percentile(live.samples, 99))
    note = (
        f"{cameras} live cameras of {clip.stem} at {rate} frames a second: median"
        f" {live.median / 1000:.1f} ms, 99th percentile {worst / 1000:.1f} ms, on"
        f" {live.findings['cores']:.1f} host cores."
    )
    print(note, file=sys.stderr)
    return worst, note


def describe_decoding(program: Path, video: Path, folder: Path) -> list[str]:
    notes: list[str] = []
    small = encode(video, folder, "640x360", "500k")
    race(program, 128, small, notes, "clmotion")
    try:
        notes.append(watch(program, 15, 500, small)[1])
    except subprocess.CalledProcessError:
        notes.append(f"500 live cameras of {small.stem} failed, with the error above.")

    large = encode(video, folder, "1920x1080", "4M")
    rate = race(program, 48, large, notes, "clmotion", "video/x-raw ! clmotion")
    # Down from as many as the race could feed.
    for count in range(int(rate / FRAME_RATE) // STEP * STEP, 0, -STEP):
        worst, note = watch(program, FRAME_RATE, count, large)
        if worst < DEADLINE_US:
            return [*notes, note]
    return notes
