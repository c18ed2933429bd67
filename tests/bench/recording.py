#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times gst-clvision-1.0 on a long recording, beside decoding alone and a loop of OpenCV's."""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, RATE = 1920, 1080, 30
# Each minute has one event of this length, in seconds.
EVENT_START, EVENT_LENGTH = 30, 5
# What clmotion reduces 1080p to.
ANALYSIS_SIZE = (640, 360)
ROUNDS = 3
# The minutes from one event to the next in the recording that is skimmed.
QUIET_PERIOD = 5
# As many as the program gives its decoder.
THREADS = min(len(os.sched_getaffinity(0)) + 2, 16)

# Each contender's microseconds per frame, in each round.
Times = dict[str, list[float]]


def film_a_minute(video: Path, path: Path, has_event: bool = True) -> None:
    """The video's empty scene, and then its start, with a sensor's noise, as a camera encodes."""
    capture = cv2.VideoCapture(str(video))
    rate = capture.get(cv2.CAP_PROP_FPS)
    frames = [frame for ok, frame in (capture.read() for _ in range(300)) if ok]
    empty = np.median(frames[::10], axis=0).astype(np.uint8)
    height, width = empty.shape[:2]
    command = (
        f"ffmpeg -v error -f rawvideo -pix_fmt bgr24 -s {width}x{height} -r {RATE} -i -"
        f" -vf format=yuv420p,noise=alls=4:allf=t,scale={WIDTH}:{HEIGHT}:flags=fast_bilinear"
        f" -c:v libx264 -preset superfast -bf 0 -g {2 * RATE} -b:v 4M"
    )
    with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for number in range(60 * RATE):
            into = number / RATE - EVENT_START
            moving = has_event and 0 <= into < EVENT_LENGTH
            frame = frames[min(int(into * rate), len(frames) - 1)] if moving else empty
            encoder.stdin.write(frame.tobytes())


def film(video: Path, folder: Path, minutes: int, period: int = 1) -> Path:
    """It has an event in the first of each `period` minutes."""
    parts = [folder / ("quiet.mp4" if n % period else "minute.mp4") for n in range(minutes)]
    for part in parts:
        if not part.exists():
            film_a_minute(video, part, part == parts[0])
    listing, whole = folder / "parts.txt", folder / f"recording-{period}.mp4"
    listing.write_text("".join(f"file {part.name}\n" for part in parts))
    join = ["-y", "-f", "concat", "-i", str(listing), "-c", "copy", str(whole)]
    subprocess.check_call(["ffmpeg", "-v", "error", *join])
    return whole


def run_program(build: Path, path: Path, minutes: int, period: int = 1, *more: str) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent) as events:
        options = ["--format", "json", "--clips", events, "--snapshots", events, *more, str(path)]
        lines = subprocess.check_output([build / "gst/tool/gst-clvision-1.0", *options])
    starts = [line["start"] for line in map(json.loads, lines.splitlines()) if "clip" in line]
    wanted = EVENT_START + 60 * np.arange(0, minutes, period)
    if len(starts) != len(wanted) or np.abs(starts - wanted).max() > 1:
        raise SystemExit(f"Wrong result: gst-clvision-1.0 has events at {starts}")


def decode(path: Path) -> None:
    # Unlike fakesink, this takes frames in any layout, which can spare the decoder a copy.
    line = f"! qtdemux ! h264parse ! avdec_h264 max-threads={THREADS} ! fakevideosink sync=false"
    subprocess.check_call(["gst-launch-1.0", "-q", "filesrc", f"location={path}", *line.split()])


def run_opencv(path: Path) -> None:
    cv2.ocl.setUseOpenCL(False)
    capture = cv2.VideoCapture(str(path))
    model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    while (frame := capture.read()[1]) is not None:
        small = cv2.resize(frame, ANALYSIS_SIZE, interpolation=cv2.INTER_NEAREST)
        cv2.countNonZero(model.apply(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)))


def detect_in_whole_frames(path: Path, model: Path) -> None:
    """Has clclassify look once at each of five frames a second, as one box of a new object."""
    import gi

    gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
    from gi.repository import Gst, GstVideo

    Gst.init(None)
    ids = itertools.count(1)
    pipeline = Gst.parse_launch(
        f"filesrc name=file ! qtdemux ! h264parse ! avdec_h264 max-threads={THREADS}"
        " ! videorate drop-only=true ! video/x-raw,framerate=5/1 ! queue ! appsink name=out"
        " sync=false max-buffers=4 appsrc name=in format=time block=true"
        " ! clclassify name=model max-looks=1 ! fakesink async=false"
    )
    file, out, into, classify = map(pipeline.get_by_name, ("file", "out", "in", "model"))
    file.props.location, classify.props.model = str(path), str(model)
    pipeline.set_state(Gst.State.PLAYING)
    while sample := out.emit("pull-sample"):
        # Python's copy() only takes a reference.
        frame = sample.get_buffer().copy_deep()
        # A box at the frame's edge would be put off.
        box = GstVideo.buffer_add_video_region_of_interest_meta(
            frame, "motion", 64, 64, WIDTH - 128, HEIGHT - 128
        )
        box.add_param(Gst.Structure.new_from_string(f"object_id,id={next(ids)}"))
        into.props.caps = sample.get_caps()
        into.emit("push-buffer", frame)
    into.emit("end-of-stream")
    pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)


def time_each(contenders: dict[str, Callable[[], None]], minutes: int) -> Times:
    times: Times = {name: [] for name in contenders}
    for _ in range(ROUNDS if minutes < 10 else 1):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            times[name].append((time.perf_counter() - start) * 1e6 / (minutes * 60 * RATE))
    return times


def race(
    build: Path, video: Path, folder: Path, minutes: int = 2, model: Path | None = None
) -> Times:
    """On a recording with an event each minute. The program at its defaults is first."""
    path = film(video, folder, minutes)
    contenders: dict[str, Callable[[], None]] = {
        "gst-clvision-1.0": lambda: run_program(build, path, minutes),
        "decoding alone": lambda: decode(path),
        "OpenCV's decoder and MOG2": lambda: run_opencv(path),
        "with --skim": lambda: run_program(build, path, minutes, 1, "--skim"),
    }
    options = ["--model", str(model)] if model else []
    if model:
        contenders["with --model"] = lambda: run_program(build, path, minutes, 1, *options)
        contenders["the model on 5 whole frames a second"] = partial(
            detect_in_whole_frames, path, model
        )
    # This fills the driver's cache of compiled kernels.
    run_program(build, folder / "minute.mp4", 1, 1, "--skim", *options)
    return time_each(contenders, minutes)


def race_skimming(build: Path, video: Path, folder: Path) -> Times:
    """On a recording with an event every five minutes. Skimming is first."""
    path = film(video, folder, QUIET_PERIOD, QUIET_PERIOD)
    contenders: dict[str, Callable[[], None]] = {
        "--skim": lambda: run_program(build, path, QUIET_PERIOD, QUIET_PERIOD, "--skim"),
        "decoding alone": lambda: decode(path),
    }
    contenders["--skim"]()
    return time_each(contenders, QUIET_PERIOD)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the Meson build folder")
    parser.add_argument("video", type=Path, help="from a fixed camera, with motion at its start")
    parser.add_argument("--minutes", type=int, default=60)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        times = race(args.build, args.video, Path(folder), args.minutes)
    for name, samples in times.items():
        print(f"{name}: {np.median(samples) * args.minutes * 60 * RATE / 1e6:.1f} s")


if __name__ == "__main__":
    main()
