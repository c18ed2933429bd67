# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shows clmotion a film, and checks what it reports."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from filming import HEIGHT, WIDTH, Box, Effect, Picture, Thing, cv2, yard
from running import Gst, gi

gi.require_version("GstVideo", "1.0")
from gi.repository import GstVideo

# Filming goes on for this long after a movement, so that its event can finish.
AFTERWARDS = 4


@dataclass
class Event:
    begin: float
    end: float = math.inf
    # When its finish was posted.
    posted: float = math.inf


@dataclass
class Log:
    """Times are the film's, whatever its timestamps are."""

    # Each frame's boxes by their ids.
    frames: dict[float, dict[int, Box]] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    tampers: list[tuple[str, float]] = field(default_factory=list)

    def ids_on(self, thing: Thing, start: float = 0, stop: float = math.inf) -> list[int | None]:
        """The id of the box that fits, for each frame that has nearly all of the thing."""
        return [
            next((number for number, box in boxes.items() if overlap(box, truth) >= 0.3), None)
            for t, boxes in self.frames.items()
            if start <= t <= stop and (truth := thing.box(t, 0.9))
        ]

    def share_boxed(self, thing: Thing, start: float = 0, stop: float = math.inf) -> float:
        ids = self.ids_on(thing, start, stop)
        return 1 - ids.count(None) / len(ids)


def overlap(a: Box, b: Box) -> float:
    """Intersection over union, with two pixels' grace on each side."""

    def area(left: float, top: float, right: float, bottom: float) -> float:
        return max(right - left + 4, 0) * max(bottom - top + 4, 0)

    common = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    return common / (area(*a) + area(*b) - common)


def boxes_of(buffer: Gst.Buffer) -> dict[int, Box]:
    boxes: dict[int, Box] = {}
    while region := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, len(boxes)):
        param = region.get_param("object_id")
        number = param.get_value("id") if param else -len(boxes)
        assert number not in boxes
        boxes[number] = region.x, region.y, region.x + region.w, region.y + region.h
    return boxes


def watch(
    seconds: float,
    *effects: Effect,
    scenery: Picture | None = None,
    rate: int = 15,
    noise: float = 2,
    properties: str = "",
    clock: Callable[[float], float] = lambda t: t,
) -> Log:
    """Films the yard with each effect in turn. `clock` gives a frame's timestamp."""
    caps = f"video/x-raw,format=I420,width={WIDTH},height={HEIGHT},framerate={rate}/1"
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time caps={caps} ! clmotion {properties}"
        " ! appsink name=out sync=false"
    )
    source, sink, bus = pipeline.get_by_name("in"), pipeline.get_by_name("out"), pipeline.get_bus()
    random = np.random.default_rng(1)
    hiss = noise * random.standard_normal((2 * HEIGHT, 2 * WIDTH, 1), np.float32).repeat(3, axis=2)
    log, times = Log(), {}

    pipeline.set_state(Gst.State.PLAYING)
    try:
        for t in (number / rate for number in range(round(seconds * rate))):
            picture = yard() if scenery is None else scenery
            for effect in effects:
                picture = effect(picture, t)
            top, left = random.integers(HEIGHT), random.integers(WIDTH)
            picture = cv2.convertScaleAbs(
                np.maximum(picture + hiss[top : top + HEIGHT, left : left + WIDTH], 0)
            )
            buffer = Gst.Buffer.new_wrapped(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).tobytes())
            buffer.pts = round(clock(t) * Gst.SECOND)
            times[buffer.pts] = t
            source.emit("push-buffer", buffer)

            sample = sink.emit("try-pull-sample", 120 * Gst.SECOND)
            assert sample, bus.pop_filtered(Gst.MessageType.ERROR).parse_error()
            log.frames[t] = boxes_of(sample.get_buffer())
            while message := bus.pop_filtered(Gst.MessageType.ELEMENT):
                fields = message.get_structure()
                if message.has_name("tamper"):
                    log.tampers.append((fields.get_value("kind"), t))
                elif fields.has_field("motion_begin"):
                    log.events.append(Event(times[fields.get_value("motion_begin")]))
                else:
                    log.events[-1].end = times[fields.get_value("motion_finished")]
                    log.events[-1].posted = t
    finally:
        pipeline.set_state(Gst.State.NULL)
    return log


def expect_only(log: Log, thing: Thing, since: float = 0) -> None:
    """From `since` on there is one event, for the thing, which mostly has a box."""
    seen = [t for t in log.frames if thing.box(t)]
    whole = next(t for t in seen if thing.box(t, 0.9))
    events = [event for event in log.events if event.end >= since]
    boxed = log.share_boxed(thing)
    facts = (
        f"in view from {seen[0]:.1f} to {seen[-1]:.1f} s, boxed in {boxed:.0%} of frames, events: "
        + ", ".join(f"{event.begin:.1f} to {event.end:.1f} s" for event in events)
    )

    assert len(events) == 1, facts
    assert seen[0] - 0.5 <= events[0].begin <= whole + 1, facts
    assert abs(events[0].end - seen[-1]) <= 1.5, facts
    assert boxed >= 0.7, facts
    assert not log.tampers, log.tampers
