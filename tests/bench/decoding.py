# SPDX-License-Identifier: LGPL-2.1-or-later
"""Behind NVIDIA's H.264 decoder: clmotion and the program beside decoding alone, and cameras."""

import subprocess
import sys
from pathlib import Path

import folders
import numpy as np
from timing import Timing, read_findings, require

FRAME_RATE = 30
DEADLINE_US = 33000
# The count of live cameras is found to this many.
STEP = 8
DECODER = "nvh264dec max-display-delay=0"
ALONE = "video/x-raw(memory:CUDAMemory)"
# More small cameras than a GPU has decoders for, their frames a second, and decode.c's seconds.
CROWD, CROWD_RATE, TIMED = 400, 15, 5


def encode(video: Path, folder: Path, size: str, bit_rate: str, is_still: bool = False) -> Path:
    """Ten seconds as a camera sends them, with no reordered frames. If `is_still`, they show the
    video's empty scene with a sensor's noise."""
    path = folder / f"{size}{'-still' * is_still}.h264"
    empty = "select=not(mod(n\\,10)),tmedian=15,trim=start_frame=15:end_frame=16,loop=-1:1,"
    filters = f"{empty}noise=alls=4:allf=t," * is_still + f"setpts=N/{FRAME_RATE}/TB"
    options = (
        f"-frames:v 300 -vf {filters} -s {size} -r {FRAME_RATE} -c:v libx264"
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


def race(
    program: Path, streams: int, clip: Path, notes: list[str], *contenders: str
) -> list[float]:
    """Returns the frames a second of the decoder alone, and then of each contender."""
    rates = []
    for elements in (ALONE, *contenders):
        found = run(program, "race", streams, clip, f"{DECODER} ! {elements}").findings
        rates.append(found["rate"])
        notes.append(
            f"{streams} streams of {clip.stem}, nvh264dec ! {elements}: {found['rate']:.0f} frames"
            f" a second ({100 * rates[-1] / rates[0]:.0f}%),"
            f" {1e6 * found['cores'] / found['rate']:.0f} µs of host CPU a frame."
        )
    return rates


def watch(program: Path, rate: int, cameras: int, clip: Path) -> tuple[float, str]:
    """Returns the 99th percentile of the delay in µs, and a note."""
    live = run(program, rate, cameras, clip, f"{DECODER} ! clmotion")
    worst = float(np.percentile(live.samples, 99))
    note = (
        f"{cameras} live cameras of {clip.stem} at {rate} frames a second: median"
        f" {live.median / 1000:.1f} ms, 99th percentile {worst / 1000:.1f} ms, on"
        f" {live.findings['cores']:.1f} host cores."
    )
    print(note, file=sys.stderr)
    return worst, note


def crowd(program: Path, clip: Path) -> str:
    """cldecode must give the cameras that get none of the GPU's decoders to the CPU."""
    live = run(program, CROWD_RATE, CROWD, clip, "cldecode ! clmotion")
    on_gpu, warnings, fewest = (live.findings[name] for name in ("on-gpu", "warnings", "fewest"))
    require(warnings == CROWD - on_gpu, f"{on_gpu} cameras on the GPU, and {warnings} warnings")
    require(fewest >= (TIMED - 1) * CROWD_RATE, f"a camera gave only {fewest} frames")
    return (
        f"{CROWD} live cameras of {clip.stem} at {CROWD_RATE} frames a second, through cldecode:"
        f" {on_gpu:.0f} are decoded on the GPU, and the rest on the CPU with a warning each. Median"
        f" {live.median / 1000:.1f} ms, 99th percentile"
        f" {np.percentile(live.samples, 99) / 1000:.1f} ms, on {live.findings['cores']:.1f} host"
        " cores."
    )


def describe_decoding(build: Path, video: Path, folder: Path) -> list[str]:
    program, tool = build / "tests/bench/decode", build / "gst/tool/gst-clvision-1.0"
    small, large = (
        encode(video, folder, "640x360", "500k"),
        encode(video, folder, "1920x1080", "4M"),
    )
    notes: list[str] = []

    runs = folders.Runs(tool, [small, large], folder)
    alone, _ = race(program, 128, small, notes, "clmotion")
    notes.append(runs.files(small, alone))

    alone, rate, _ = race(program, 48, large, notes, "clmotion", "video/x-raw ! clmotion")
    notes.append(runs.files(large, alone))
    still = encode(video, folder, "1920x1080", "4M", is_still=True)
    for name, minute in (("busy", [large] * 6), ("quiet", [large, *[still] * 5])):
        notes.append(runs.recording(name, minute, alone))
    runs.check_decoders("busy")
    # Down from as many as the race could feed.
    for count in range(int(rate / FRAME_RATE) // STEP * STEP, 0, -STEP):
        worst, note = watch(program, FRAME_RATE, count, large)
        if worst < DEADLINE_US:
            notes.append(note)
            break
    return [*notes, crowd(program, small)]
