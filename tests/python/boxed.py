# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sends elements frames with another tracker's boxes, and collects what comes out."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from running import Gst, gi

gi.require_version("GstVideo", "1.0")
from gi.repository import GLib, GstVideo

RATE = 10
PATIENCE = 120 * Gst.SECOND


@dataclass
class Box:
    id: int | None
    x: int
    y: int
    width: int = 40
    height: int = 40
    colour: tuple = (220, 30, 30)
    # A `classification` parameter's label and whether it is settled.
    label: str | None = None
    settled: bool = True


def frame(number, boxes, size):
    picture = np.full((size[1], size[0], 3), 120, np.uint8)
    for box in boxes:
        picture[box.y : box.y + box.height, box.x : box.x + box.width] = box.colour
    buffer = Gst.Buffer.new_wrapped(picture.tobytes())
    buffer.pts, buffer.duration = number * Gst.SECOND // RATE, Gst.SECOND // RATE
    return buffer


def add_regions(buffer, boxes):
    for index, box in enumerate(boxes):
        region = GstVideo.buffer_add_video_region_of_interest_meta(
            buffer, "motion", box.x, box.y, box.width, box.height
        )
        region.id = index
        if box.id is not None:
            region.add_param(Gst.Structure.new_from_string(f"object_id,id={box.id}"))
        if box.label:
            param = Gst.Structure.new_from_string(f"classification,settled={box.settled}")
            param.set_value("label", box.label)
            region.add_param(param)


def classifications(sample):
    """Each region's type, and the fields of its `classification`."""
    found, buffer = [], sample.get_buffer()
    while region := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, len(found)):
        param = region.get_param("classification")
        names = ("label", "category", "confidence", "settled")
        found.append(
            {name: param.get_value(name) for name in names}
            | {"type": GLib.quark_to_string(region.roi_type)}
        )
    return found


@dataclass
class Stream:
    elements: str
    size: tuple = (320, 180)
    live: bool = False
    properties: dict = field(default_factory=dict)
    attach: Callable = add_regions

    def __enter__(self):
        """`properties` go to the element named e."""
        caps = "video/x-raw,format=RGB,width={},height={},framerate={}/1".format(*self.size, RATE)
        self.pipeline = Gst.parse_launch(
            f"appsrc name=in format=time is-live={self.live} caps={caps} ! {self.elements}"
            " ! appsink name=out sync=false"
        )
        for name, value in self.properties.items():
            self.pipeline.get_by_name("e").set_property(name, value)
        self.source, self.sink = (self.pipeline.get_by_name(name) for name in ("in", "out"))
        self.count = 0
        self.started = self.pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE
        return self

    def __exit__(self, *_):
        self.pipeline.set_state(Gst.State.NULL)

    def send(self, *boxes):
        buffer = frame(self.count, boxes, self.size)
        self.attach(buffer, boxes)
        self.source.emit("push-buffer", buffer)
        self.count += 1
        sample = self.sink.emit("try-pull-sample", PATIENCE)
        assert sample, self.error()
        return sample

    def error(self):
        return self.pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR).parse_error()[0].message

    def end(self):
        """Returns the structures of the element messages, and the texts of the warnings."""
        self.source.emit("end-of-stream")
        kinds = Gst.MessageType
        structures, warnings = [], []
        while True:
            message = self.pipeline.get_bus().timed_pop_filtered(
                PATIENCE, kinds.ELEMENT | kinds.WARNING | kinds.EOS | kinds.ERROR
            )
            assert message.type != kinds.ERROR, message.parse_error()
            if message.type == kinds.EOS:
                return structures, warnings
            if message.type == kinds.WARNING:
                warnings.append(message.parse_warning()[0].message)
            else:
                structures.append(message.get_structure().copy())
