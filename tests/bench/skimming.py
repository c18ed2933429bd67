#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Measures what --skim saves on a quiet camera, and what it does to the camera's events."""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from streams import GOP, RATE, cpu_seconds, film

sys.path.append(str(Path(__file__).parents[1] / "python"))
from camera import START_CODE, Camera, Picture

# Seconds into the busy film. Each is at another place between two key frames.
STARTS = (0.3, 10.95, 21.6)
# Seconds: the two films, and how long the camera is quiet before the busy one.
BUSY_LENGTH, QUIET_LENGTH, LEAD_IN = 26, 8, 16
# Seconds after the busy film in which its last event ends, and then those that are measured.
SETTLING, MEASURED = 8, 48
CORES = 2


@dataclass
class Watcher:
    """A run of the program."""

    pid: int
    # For each type of record: the time of day in each, and the one at which it was printed.
    dated: dict[str, list[float]] = field(default_factory=dict)
    told: dict[str, list[float]] = field(default_factory=dict)

    def note(self, line: bytes) -> None:
        record = json.loads(line)
        date = datetime.fromisoformat(record["time"]).timestamp()
        self.dated.setdefault(record["type"], []).append(date)
        self.told.setdefault(record["type"], []).append(time.time())


@contextmanager
def watch(command: list[str]) -> Iterator[Watcher]:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        watcher = Watcher(program.pid)

        def read() -> None:
            for line in program.stdout or ():
                watcher.note(line)

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield watcher
        finally:
            program.terminate()
            reader.join()


def to_bytes(pictures: list[Picture]) -> bytes:
    return b"".join(START_CODE + unit for picture in pictures for unit in picture)


def compare_events(whole: Watcher, skimmed: Watcher) -> str:
    kinds = ("begin", "crossing", "end")
    for watcher in whole, skimmed:
        counts = [len(watcher.dated.get(kind, [])) for kind in kinds]
        if counts != [len(STARTS)] * len(kinds) or {"warning", "offline"} & watcher.dated.keys():
            raise SystemExit(f"Wrong result: gst-clvision-1.0 has the records {watcher.dated}")

    shift = np.abs([np.subtract(skimmed.dated[kind], whole.dated[kind]) for kind in kinds]).max()
    begins, _, ends = (np.subtract(skimmed.told[kind], whole.told[kind]) for kind in kinds)
    return (
        f"Its {len(STARTS)} events and their crossings have the same times to within {shift:.2f} s."
        f" Each begin is told {begins.min():.1f} to {begins.max():.1f} s later, and each end at"
        f" most {max(ends.max(), 0):.1f} s later."
    )


def describe(build: Path, video: Path, folder: Path) -> str:
    """Both programs watch one camera at once, so that they meet the same machine."""
    # Unlike the fastest preset, this has CABAC and a deblocking filter, as cameras do.
    quiet, busy = (
        film(video, "1920:1080", "4M", starts, length, "superfast")
        for starts, length in (((), QUIET_LENGTH), (STARTS, BUSY_LENGTH))
    )
    command = [str(build / "gst/tool/gst-clvision-1.0"), "--format=json", "--lines=0.5,0,0.5,1"]
    # This fills the driver's cache of compiled kernels.
    (sample := folder / "skimming.h264").write_bytes(to_bytes(busy[: 2 * GOP * RATE]))
    subprocess.check_output([*command, str(sample)])

    pictures = quiet * (LEAD_IN // QUIET_LENGTH) + busy
    pictures += quiet * ((SETTLING + MEASURED) // QUIET_LENGTH + 1)
    with (
        Camera(pictures, RATE) as camera,
        watch([*command, "--clips", str(folder / "whole"), camera.uri]) as whole,
        watch([*command, "--clips", str(folder / "skimmed"), "--skim", camera.uri]) as skimmed,
    ):
        time.sleep(LEAD_IN + BUSY_LENGTH + SETTLING - camera.scene.now())
        before = [cpu_seconds(each.pid) for each in (whole, skimmed)]
        time.sleep(MEASURED)
        without, with_skim = np.subtract([cpu_seconds(w.pid) for w in (whole, skimmed)], before)

    megabits = len(to_bytes(quiet)) * 8e-6 / QUIET_LENGTH
    return (
        f"--skim on a quiet 1080p camera, at {RATE} frames and {megabits:.1f} Mbit a second with a"
        f" key frame every {GOP} s: {with_skim:.2f} s of CPU time in {MEASURED} s, beside"
        f" {without:.2f} s without it, a ratio of {with_skim / without:.2f}. The"
        f" {CORES * MEASURED} s that {CORES} cores have in that time are enough for"
        f" {CORES * MEASURED // with_skim:.0f} such cameras with it, and"
        f" {CORES * MEASURED // without:.0f} without. {compare_events(whole, skimmed)}"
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
