# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-clvision-1.0, and has FFmpeg make its inputs and read its results."""

import json
import os
import queue
import shlex
import shutil
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from camera import split_pictures
from running import BUILD

PROGRAM = BUILD / "gst" / "tool" / "gst-clvision-1.0"
if not PROGRAM.exists():
    pytest.skip("gst-clvision-1.0 is not built", allow_module_level=True)
# The system's, which has every encoder, whichever GStreamer is being tested.
FFMPEG, FFPROBE = (shutil.which(name, path=os.defpath) for name in ("ffmpeg", "ffprobe"))
if not FFMPEG:
    pytest.skip("FFmpeg is missing", allow_module_level=True)

# Seconds, enough for a first compile on a loaded machine.
PATIENCE = 180
WIDTH, HEIGHT, RATE, SECONDS = 320, 180, 15, 15
# A red thing goes right along the bottom, and then a blue one goes left along the top.
EVENTS = [(2, 5), (8, 11)]
THING = (40, 50)
LOW, HIGH = 110, 20
H264 = f"-c:v libx264 -preset veryfast -g {RATE} -sc_threshold 0 -pix_fmt yuv420p"


def ffmpeg(line, *paths, **options):
    """Each {} in `line` stands for one of `paths`."""
    paths = iter(paths)
    words = [f"file:{next(paths)}" if word == "{}" else word for word in shlex.split(line)]
    done = subprocess.run([FFMPEG, "-v", "error", *words], capture_output=True, **options)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()
    return done.stdout


def film(path):
    """H.264 with B-frames and a key frame each second, and AAC."""
    random = np.random.default_rng(1)
    ground = random.integers(90, 150, (HEIGHT // 4, WIDTH // 4, 1), np.uint8)
    frames = np.tile(ground.repeat(4, 0).repeat(4, 1), (SECONDS * RATE, 1, 1, 3))
    for (start, end), top, colour in zip(
        EVENTS, (LOW, HIGH), ((220, 30, 30), (20, 40, 220)), strict=True
    ):
        lefts = np.linspace(10 - THING[0], WIDTH - 10, (end - start) * RATE).astype(int)
        for number, left in enumerate(lefts if top == LOW else lefts[::-1], start * RATE):
            frames[number, top : top + THING[1], max(left, 0) : left + THING[0]] = colour
    ffmpeg(
        f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
        f" -f lavfi -i sine=r=16000:d={SECONDS} {H264} -c:a aac {{}}",
        path,
        input=frames.tobytes(),
    )
    return path


def probe(path):
    """The file's streams, each with its `packets`."""
    options = "-v error -of json -show_streams -show_packets -show_data_hash crc32"
    found = json.loads(subprocess.check_output([FFPROBE, *options.split(), f"file:{path}"]))
    return [
        stream | {"packets": [p for p in found["packets"] if p["stream_index"] == stream["index"]]}
        for stream in found["streams"]
    ]


def frames(path, width, height):
    """As RGB. It fails on any complaint from the decoder."""
    raw = ffmpeg("-i {} -vf setpts=N/TB -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -", path)
    return np.frombuffer(raw, np.uint8).reshape(-1, height, width, 3).astype(int)


def picture(path):
    [stream] = probe(path)
    return frames(path, stream["width"], stream["height"])[0]


def where(pixels, channel):
    """The x, y, width and height of what is plainly red (0) or blue (2), or None."""
    ys, xs = np.nonzero(pixels[..., channel] - pixels[..., 1] > 100)
    return (xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1) if len(xs) else None


def run(*arguments, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run([PROGRAM, *arguments], text=True, timeout=PATIENCE, **options)
    assert done.returncode == status, done.stderr
    assert "CRITICAL" not in done.stderr and "WARNING" not in done.stderr
    return done


def records(*arguments, **options):
    lines = run("--format", "json", *arguments, **options).stdout.split("\n")[:-1]
    return [json.loads(line) for line in lines]


def only(kind, found):
    return [record for record in found if record["type"] == kind]


def assert_events(found, wanted=EVENTS):
    times = [(record["start"], record["end"]) for record in only("end", found)]
    assert np.array(times) == pytest.approx(np.array(wanted), abs=0.6)


def assert_same(found, wanted, seconds):
    """Two runs' records are of the same things, at the same times to within `seconds`."""
    # An object's `leave` and its event's `end` are due at nearly the same time.
    found, wanted = (sorted(run, key=lambda r: r["type"] == "object") for run in (found, wanted))
    assert [record["type"] for record in found] == [record["type"] for record in wanted]
    for ours, theirs in zip(found, wanted, strict=True):
        for key in {"start", "end", "at", "seconds"} & theirs.keys():
            assert ours[key] == pytest.approx(theirs[key], abs=seconds)
        for key in {"id", "objects", "direction", "kind"} & theirs.keys():
            assert ours[key] == theirs[key]


class Running:
    """The program in the background, with --format json."""

    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen(
            [PROGRAM, "--format", "json", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.seen, self.lines = [], queue.Queue()
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        for line in self.process.stdout:
            self.lines.put(json.loads(line))
        self.lines.put(None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.reader.join()
        # pytest shows these if the test has failed.
        print(*self.seen, self.process.stderr.read(), self.process.wait(), sep="\n")
        self.process.__exit__(None, None, None)

    def expect(self, kind, /, **members):
        """Returns the next such record."""
        deadline = time.monotonic() + PATIENCE
        while True:
            record = self.lines.get(timeout=max(deadline - time.monotonic(), 0))
            assert record, "It has ended"
            self.seen.append(record)
            if record["type"] == kind and members.items() <= record.items():
                return record

    def stop(self, number):
        """Checks that the signal ends it in time and without failure, and returns its stderr."""
        start = time.monotonic()
        self.process.send_signal(number)
        assert self.process.wait(30) == 0
        # Other tests' load stretches all that we do.
        assert time.monotonic() - start < 2 * max(1, os.getloadavg()[0] / os.cpu_count())
        self.reader.join()
        self.seen += filter(None, self.lines.queue)
        return self.process.stderr.read()


def names(folder):
    """Hidden ones too."""
    return sorted(path.name for path in Path(folder).iterdir())


def coded(path, options=""):
    """The pictures of a recording, as a camera would encode them."""
    line = f"-i {{}} -an {H264} -bf 0 -x264-params aud=1 {options} -f h264 -"
    return split_pictures(ffmpeg(line, path))


def count_sightings(clip, channel, size=(WIDTH, HEIGHT), damaged=False):
    """The frames that show the red thing (0) or the blue one (2), going by one row of each.

    Unless the clip is known to be damaged, it fails on any complaint from the decoder.
    """
    row = ((HIGH if channel else LOW) + THING[1] // 2) * size[1] // HEIGHT
    line = f"-threads 1 -i {{}} -vf crop=iw:2:0:{row},setpts=N/TB -fps_mode passthrough"
    raw = ffmpeg(f"{'-v quiet' * damaged} {line} -an -f rawvideo -pix_fmt rgb24 -", clip)
    rows = np.frombuffer(raw, np.uint8).reshape(-1, 2, size[0], 3).astype(int)
    return sum(where(frame, channel) is not None for frame in rows)
