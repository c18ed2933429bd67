#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the motion events of several cameras: cameras.py URI..."""

import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst


def on_motion(_: Gst.Bus, message: Gst.Message, uri: str) -> None:
    if not message.has_name("motion"):
        return
    event = message.get_structure()
    seconds = event.get_value("running-time") / Gst.SECOND
    if event.has_field("motion_begin"):
        # Reading arrays needs GStreamer's Python overrides (python3-gst-1.0).
        boxes = [list(box) for box in event.get_value("boxes")]
        print(f"{uri}: motion begins at {seconds:.2f} s in {boxes}", flush=True)
    elif event.has_field("motion_finished"):
        print(f"{uri}: motion finishes at {seconds:.2f} s", flush=True)


def main() -> None:
    Gst.init(None)
    loop = GLib.MainLoop()
    running = set()

    def on_end(_: Gst.Bus, message: Gst.Message, uri: str, pipeline: Gst.Element) -> None:
        if message.type == Gst.MessageType.ERROR:
            print(f"{uri}: {message.parse_error()[0].message}", file=sys.stderr)
        pipeline.set_state(Gst.State.NULL)
        running.discard(pipeline)
        if not running:
            loop.quit()

    # A pipeline each, so that one camera's failure stops no other. They still share the device.
    for uri in sys.argv[1:] or sys.exit(__doc__):
        pipeline = Gst.parse_launch("uridecodebin name=camera ! videoconvert ! clmotion ! fakesink")
        pipeline.get_by_name("camera").props.uri = uri
        bus = pipeline.get_bus()
        bus.add_signal_watch()
        bus.connect("message::element", on_motion, uri)
        bus.connect("message::eos", on_end, uri, pipeline)
        bus.connect("message::error", on_end, uri, pipeline)
        running.add(pipeline)
        pipeline.set_state(Gst.State.PLAYING)
    loop.run()


if __name__ == "__main__":
    main()
