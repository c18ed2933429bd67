# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs pipelines, in gst-launch-1.0 or in this process. Importing it skips where that cannot be."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

gi = pytest.importorskip("gi", reason="Python's GStreamer bindings are missing")
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLVISION_BUILD", ROOT / "build"))
SCENES = Path(os.environ.get("CLVISION_SCENES", ROOT.parent / "shared" / "scenes"))


def need(*elements):
    for name in elements:
        if not Gst.ElementFactory.find(name):
            pytest.skip(f"GStreamer has no {name}")


def output_of(*command, **options):
    options.setdefault("timeout", 120)
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def launch(line, **options):
    need(*(name for name in ("x264enc", "x265enc") if name in line))
    return output_of("gst-launch-1.0", *shlex.split(line), **options)


def encode(frames, width, height, encoder, path, video_format="I420"):
    """Takes RGB frames, 25 a second."""
    raw = path.with_suffix(".rgb")
    raw.write_bytes(b"".join(frames))
    launch(
        f"filesrc location={raw} ! rawvideoparse format=rgb width={width} height={height}"
        f" ! videoconvert ! video/x-raw,format={video_format}"
        f" ! {encoder} ! filesink location={path}"
    )
    raw.unlink()


@dataclass
class Run:
    samples: list
    # Each event's first and last running time, in seconds.
    events: list


def play(line, prepare=lambda pipeline: None, each=None):
    """Runs `line` into an appsink. Samples go to `each`, or else into the result."""
    pipeline = Gst.parse_launch(f"{line} ! appsink name=sink sync=false max-buffers=4")
    sink, bus = pipeline.get_by_name("sink"), pipeline.get_bus()
    samples, times = [], []
    prepare(pipeline)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                (each or samples.append)(sample)
                continue
            ended = sink.props.eos
            while message := bus.pop_filtered(Gst.MessageType.ELEMENT | Gst.MessageType.ERROR):
                assert message.type != Gst.MessageType.ERROR, message.parse_error()
                if message.has_name("motion"):
                    times.append(message.get_structure().get_value("running-time") / Gst.SECOND)
            if ended:
                return Run(samples, list(zip(times[::2], times[1::2], strict=True)))
    finally:
        pipeline.set_state(Gst.State.NULL)


def data(sample):
    buffer = sample.get_buffer()
    return np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)


def pixels(sample, channels=1):
    """A picture with default strides, as rows by columns, and by channels if more than one."""
    caps = sample.get_caps().get_structure(0)
    width, height = caps.get_value("width"), caps.get_value("height")
    rows = data(sample).reshape(height, -1)[:, : width * channels]
    return rows.reshape(height, width, channels) if channels > 1 else rows


def process(picture, elements):
    """Runs one grey or RGB picture through `elements`, and returns the sample."""
    height, width = picture.shape[:2]
    rows = picture.reshape(height, -1)

    def push(pipeline):
        source = pipeline.get_by_name("source")
        padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
        source.connect(
            "need-data",
            lambda *_: (
                source.emit("push-buffer", Gst.Buffer.new_wrapped(padded.tobytes())),
                source.emit("end-of-stream"),
            ),
        )

    video_format = "GRAY8" if picture.ndim == 2 else "RGB"
    caps = f"video/x-raw,format={video_format},width={width},height={height},framerate=1/1"
    [sample] = play(f"appsrc name=source format=time caps={caps} ! {elements}", push).samples
    return sample
