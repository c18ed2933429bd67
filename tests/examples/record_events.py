#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes a file for each motion event, with the seconds before it: record_events.py URI FOLDER"""

import signal
import sys
from collections import deque
from itertools import count
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst

SECONDS_BEFORE = 2
END = Gst.MessageType.EOS | Gst.MessageType.ERROR


def wait_for_end(pipeline: Gst.Element) -> None:
    message = None
    while message is None:
        message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 4, END)
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        print(message.parse_error()[0].message, file=sys.stderr)
        sys.exit(1)


class Recorder:
    """Keeps the last seconds of H.264. Both callbacks come from the one streaming thread."""

    def __init__(self, folder: Path) -> None:
        self.paths = (p for n in count(1) if not (p := folder / f"event-{n}.mkv").exists())
        # Each list starts with a key frame.
        self.history: deque[list[Gst.Sample]] = deque()
        self.writer: Gst.Element | None = None

    def on_sample(self, sink: Gst.Element) -> Gst.FlowReturn:
        sample = sink.emit("pull-sample")
        if not sample.get_buffer().has_flags(Gst.BufferFlags.DELTA_UNIT):
            self.history.append([])
        self.history[-1].append(sample)
        # One second more, for the frames that it takes to confirm an event.
        oldest = sample.get_buffer().pts - (SECONDS_BEFORE + 1) * Gst.SECOND
        while len(self.history) > 1 and self.history[1][0].get_buffer().pts <= oldest:
            self.history.popleft()
        self.write(sample)
        return Gst.FlowReturn.OK

    def write(self, sample: Gst.Sample) -> None:
        if self.writer:
            self.writer.get_by_name("source").emit("push-sample", sample)

    def on_message(self, _: Gst.Bus, message: Gst.Message) -> None:
        if not message.has_name("motion"):
            return
        if message.get_structure().has_field("motion_begin"):
            path = next(self.paths)
            print("Recording", path, flush=True)
            self.writer = Gst.parse_launch(
                "appsrc name=source format=time ! matroskamux offset-to-zero=true"
                " ! filesink name=file"
            )
            self.writer.get_by_name("file").props.location = str(path)
            self.writer.set_state(Gst.State.PLAYING)
            for samples in self.history:
                for sample in samples:
                    self.write(sample)
        elif self.writer:
            self.writer.get_by_name("source").emit("end-of-stream")
            wait_for_end(self.writer)
            self.writer = None


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)

    Gst.init(None)
    pipeline = Gst.parse_launch(
        "uridecodebin name=camera"
        " ! videoconvert ! video/x-raw,format=I420 ! clmotion"
        " ! x264enc tune=zerolatency speed-preset=veryfast key-int-max=25"
        " ! video/x-h264,stream-format=avc ! appsink name=sink emit-signals=true sync=false"
    )
    recorder = Recorder(folder)
    pipeline.get_by_name("camera").props.uri = sys.argv[1]
    pipeline.get_by_name("sink").connect("new-sample", recorder.on_sample)
    pipeline.get_bus().enable_sync_message_emission()
    pipeline.get_bus().connect("sync-message::element", recorder.on_message)

    signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))
    pipeline.set_state(Gst.State.PLAYING)
    wait_for_end(pipeline)


if __name__ == "__main__":
    main()
