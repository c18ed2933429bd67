#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures what --record adds to the CPU time of watching a camera's small stream."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "python"))
from camera import Camera, Picture, Scene, split_pictures

RATE = 25
# Seconds. The film loops, and has one event.
LENGTH, EVENT_START, EVENT_LENGTH = 20, 8, 4
LAPS = 2
# Seconds between key frames.
GOP = 2
# The program's own margin after an event.
AFTER = 2


def film(
    video: Path,
    size: str,
    bit_rate: str,
    starts: Sequence[float] = (EVENT_START,),
    length: int = LENGTH,
    preset: str = "ultrafast",
) -> list[Picture]:
    """A red thing passes the video's first frame from each of `starts`, with a sensor's noise."""
    left = "-80" + "".join(
        f"+between(t,{start},{start + EVENT_LENGTH})*(t-{start})*{720 / EVENT_LENGTH}"
        for start in starts
    )
    scene = (
        f"[0]trim=end_frame=1,scale=640:360,loop=-1:1,setpts=N/{RATE}/TB,fps={RATE}[still];"
        f"color=red:80x120:{RATE}[thing];[still][thing]overlay=x='{left}':y=180,"
        f"noise=alls=4:allf=t,scale={size}:flags=fast_bilinear,format=yuv420p"
    )
    coding = f"-preset {preset} -bf 0 -g {GOP * RATE} -sc_threshold 0 -b:v {bit_rate}"
    coding += " -x264-params aud=1 -f h264 -"
    command = ["ffmpeg", "-v", "error", "-i", str(video), "-filter_complex", scene]
    return split_pictures(subprocess.check_output([*command, "-t", str(length), *coding.split()]))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure_margin(clip: str) -> float:
    """The seconds from the thing's last frame to the clip's end."""
    capture, shown = cv2.VideoCapture(clip), []
    if capture.get(cv2.CAP_PROP_FRAME_HEIGHT) != 1080:
        raise SystemExit(f"Wrong result: {clip} is not from the main stream")
    while (frame := capture.read()[1]) is not None:
        row = frame[720].astype(int)
        shown.append(bool(np.any((row[:, 2] > 200) & (row[:, 1] < 50))))
    return shown[::-1].index(True) / RATE


def describe(build: Path, video: Path, folder: Path) -> str:
    """Both programs watch at once, so that they meet the same machine."""
    films, scene = (film(video, "640:360", "512k"), film(video, "1920:1080", "4M")), Scene()
    with ExitStack() as stack:
        small, large = (stack.enter_context(Camera(each, RATE, scene)) for each in films)
        programs = []
        ways: dict[str, list[str]] = {"alone": [], "both": ["--record", large.uri]}
        for name, options in ways.items():
            command = [str(build / "gst/tool/gst-clvision-1.0"), "--format=json", *options]
            command += ["--clips", str(folder / name), small.uri]
            programs.append(stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE)))
            stack.callback(programs[-1].communicate)
            stack.callback(programs[-1].terminate)
        # The first event shows that nothing is still being compiled.
        for program in programs:
            assert program.stdout
            while json.loads(program.stdout.readline())["type"] != "end":
                pass
        before = [cpu_seconds(program.pid) for program in programs]
        time.sleep(LAPS * LENGTH)
        alone, both = np.subtract([cpu_seconds(program.pid) for program in programs], before)

    clips = sorted((folder / "both").glob("*.mkv"))[:LAPS]
    error = max(abs(measure_margin(str(clip)) - AFTER) for clip in clips)
    return (
        f"--record: {both:.2f} s of CPU time in {LAPS * LENGTH} s, beside {alone:.2f} s for the"
        f" 640x360 stream alone, a ratio of {both / alone:.2f}. Its clips end within"
        f" {error:.2f} s of where they should."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the Meson build folder")
    parser.add_argument("video", type=Path, help="its first frame is the scene")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        print(describe(args.build, args.video, Path(folder)))


if __name__ == "__main__":
    main()
