#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads clmotion's boxes, ids and messages: cameras.py URI..."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo


def print_boxes(_: Gst.Element, frame: Gst.Buffer, __: Gst.Pad, uri: str) -> None:
    # A frame's regions are numbered from 0. An object's id lasts from frame to frame.
    number = 0
    while box := GstVideo.buffer_get_video_region_of_interest_meta_id(frame, number):
        identity = box.get_param("object_id").get_value("id")
        sys.stdout.write(f"{uri}: object {identity} is at {[box.x, box.y, box.w, box.h]}\n")
        number += 1


def watch(uri: str) -> bool:
    """Each camera has a pipeline, so that its failure stops no other. They share the device."""
    pipeline = Gst.parse_launch(
        "clsrc name=camera ! cldecode ! clmotion ! fakesink name=sink signal-handoffs=true"
    )
    pipeline.get_by_name("camera").props.uri = uri
    uri = pipeline.get_by_name("camera").props.uri  # It now has *** for any password.
    pipeline.get_by_name("sink").connect("handoff", print_boxes, uri)
    pipeline.set_state(Gst.State.PLAYING)

    kinds = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    while message := pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, kinds):
        if message.type != Gst.MessageType.ELEMENT:
            break
        event = message.get_structure()
        if event.get_name() in ("offline", "online", "lost"):
            sys.stdout.write(f"{uri}: {event.to_string()}\n")
        elif event.get_name() == "motion":
            kind = "begins" if event.has_field("motion_begin") else "finishes"
            seconds = event.get_value("running-time") / Gst.SECOND
            ids = list(event.get_value("ids"))  # This needs the overrides in python3-gst-1.0.
            sys.stdout.write(f"{uri}: motion {kind} at {seconds:.2f} s with objects {ids}\n")

    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        print(f"{uri}: {message.parse_error()[0].message}", file=sys.stderr)
    return bool(message.type == Gst.MessageType.EOS)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Gst.init(None)
    uris = sys.argv[1:] or sys.exit(__doc__)
    with ThreadPoolExecutor(len(uris)) as pool:
        sys.exit(not all(list(pool.map(watch, uris))))
