# SPDX-License-Identifier: LGPL-2.1-or-later
"""clmotion behind NVIDIA's H.264 decoder: the race with decoding alone, and live cameras."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from timing import Timing, read_findings

RACERS = 48
FRAME_RATE = 30
DEADLINE_US = 33000
# The count of live cameras is found to this many.
STEP = 8


def encode(video: Path, folder: Path) -> Path:
    """Ten seconds as a camera sends them: 1080p at 4 Mb/s, with no reordered frames."""
    path = folder / "camera.h264"
    options = (
        f"-frames:v 300 -vf setpts=N/{FRAME_RATE}/TB,scale=1920:1080 -r {FRAME_RATE} -c:v libx264"
        " -preset veryfast -tune zerolatency -x264-params sliced-threads=0 -b:v 4M -g 60"
        " -pix_fmt yuv420p"
    )
    command = ["ffmpeg", "-v", "error", "-i", f"file:{video}", *options.split(), f"file:{path}"]
    subprocess.check_call(command)
    return path


def run(program: Path, mode: str, streams: int, clip: Path, elements: str) -> Timing:
    samples, findings = read_findings(program, mode, streams, clip, elements)
    timing = Timing(samples, None, findings)
    if "clmotion" in elements and not timing.findings["boxes"] > 0:
        raise SystemExit("Wrong result: clmotion finds nothing behind the decoder")
    return timing


def describe_decoding(program: Path, clip: Path) -> list[str]:
    notes, rates = [], []
    for name, elements in (
        ("decoding alone", "video/x-raw(memory:CUDAMemory)"),
        ("with clmotion", "clmotion"),
        ("with clmotion, by way of host memory", "video/x-raw ! clmotion"),
    ):
        found = run(program, "race", RACERS, clip, elements).findings
        rates.append(found["rate"])
        notes.append(
            f"{RACERS} streams of H.264, {name}: {found['rate']:.0f} frames a second"
            f" ({100 * rates[-1] / rates[0]:.0f}%),"
            f" {1e6 * found['cores'] / found['rate']:.0f} µs of host CPU a frame."
        )

    # Down from as many as the race could feed.
    for count in range(int(rates[1] / FRAME_RATE) // STEP * STEP, 0, -STEP):
        live = run(program, "live", count, clip, "clmotion")
        worst = np.percentile(live.samples, 99)
        note = (
            f"{count} live H.264 cameras: median {live.median / 1000:.1f} ms, 99th percentile"
            f" {worst / 1000:.1f} ms, on {live.findings['cores']:.1f} host cores."
        )
        print(note, file=sys.stderr)
        if worst < DEADLINE_US:
            return [*notes, note]
    return notes
