#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tells what moves in a video, by showing each moving thing to a YOLOX detector.

It prints a line when an object first gets a class, and again if that changes.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gi
import numpy as np

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
from gi.repository import Gst, GstVideo

# isort: split
# After Gst, or a process with Mesa's Clover driver aborts.
import cv2

COCO = """person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,\
stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,backpack,\
umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,baseball glove,\
skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,banana,apple,\
sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,potted plant,bed,dining table,\
toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,oven,toaster,sink,refrigerator,book,\
clock,vase,scissors,teddy bear,hair drier,toothbrush"""

# The sides of the cells in YOLOX's three grids, in pixels.
STRIDES = (8, 16, 32)
LEAST_SCORE = 0.4
# Boxes that overlap by more than this show the same thing.
SAME_THING = 0.45
# A detection names an object if it overlaps the object's box by this much. That box may hold
# a shadow or a companion too.
LEAST_OVERLAP = 0.2

# x, y, width and height.
Box = tuple[float, float, float, float]


@dataclass
class Detection:
    label: int
    score: float
    box: Box


def overlap(a: Box, b: Box) -> float:
    """The intersection over the union."""
    across, down = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    common = max(across, 0) * max(down, 0)
    return common / (a[2] * a[3] + b[2] * b[3] - common)


def elements(size: int) -> str:
    """A detector needs some of a thing's surroundings, and fails on a few pixels blown up."""
    return (
        "clmotion min-area-ratio=0.0001"
        " ! clyuvnorm source=regions batch=4 margin=0.25 min-size=256"
        f" color=bgr width={size} height={size} fit=letterbox"
    )


class Detector:
    """For another family of models, change detect(), and the colours in elements()."""

    def __init__(self, model: Path, size: int) -> None:
        self.net = cv2.dnn.readNetFromONNX(str(model))
        self.size = size
        self.cells = np.array(
            [(x, y, s) for s in STRIDES for y in range(size // s) for x in range(size // s)]
        )

    def detect(self, picture: Any, region: Gst.Structure) -> list[Detection]:
        """Returns what is in one picture of a tensor, with boxes in the frame's pixels."""
        self.net.setInput(picture[None])
        rows = self.net.forward()[0]
        if rows.ndim != 2 or len(rows) != len(self.cells):
            raise ValueError(f"its output of {rows.shape} is not YOLOX's at size {self.size}")

        scale = np.array([region.get_value(f"scale-{axis}") for axis in "xy"])
        offset = np.array([region.get_value(f"offset-{axis}") for axis in "xy"])
        middles = ((rows[:, :2] + self.cells[:, :2]) * self.cells[:, 2:] - offset) / scale
        sides = np.exp(rows[:, 2:4]) * self.cells[:, 2:] / scale
        boxes = np.hstack([middles - sides / 2, sides])
        labels, scores = rows[:, 5:].argmax(axis=1), rows[:, 4] * rows[:, 5:].max(axis=1)
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), LEAST_SCORE, SAME_THING)
        return [Detection(labels[i], scores[i], boxes[i]) for i in np.ravel(kept)]

    def look(self, sample: Gst.Sample) -> Iterator[tuple[int, Box, list[Detection]]]:
        """Yields the id and box of each object in a tensor, and what is found around it."""
        buffer = sample.get_buffer()
        values = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.float32)
        regions = buffer.get_custom_meta("GstClTensorMeta").get_structure().get_value("regions")
        # The batch may have more places than there are regions.
        for region, picture in zip(
            regions, values.reshape(-1, 3, self.size, self.size), strict=False
        ):
            box = GstVideo.buffer_get_video_region_of_interest_meta_id(
                buffer, region.get_value("id")
            )
            yield (
                region.get_value("object-id"),
                (box.x, box.y, box.w, box.h),
                self.detect(picture, region),
            )


def samples(uri: str, size: int) -> Iterator[Gst.Sample]:
    pipeline = Gst.parse_launch(
        f"uridecodebin name=video ! videoconvert ! {elements(size)}"
        " ! appsink name=sink sync=false max-buffers=4"
    )
    pipeline.get_by_name("video").props.uri = uri
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
                yield sample
            elif error := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                sys.exit(error.parse_error()[0].message)
            elif sink.props.eos:
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


def report(uri: str, detector: Detector, names: dict[int, str]) -> None:
    # Each object's summed scores for each label, and the label that was last printed.
    votes: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    printed: dict[int, int] = {}

    for sample in samples(uri, detector.size):
        for number, box, found in detector.look(sample):
            best = max(found, key=lambda d: overlap(d.box, box), default=None)
            if not best or overlap(best.box, box) < LEAST_OVERLAP:
                continue
            votes[number][best.label] += best.score
            if (
                votes[number][best.label] == max(votes[number].values())
                and printed.get(number) != best.label
            ):
                printed[number] = best.label
                print(
                    f"{sample.get_buffer().pts / Gst.SECOND:.2f} s: object {number}:"
                    f" {names.get(best.label, f'class {best.label}')}"
                    f" at {','.join(f'{value:.0f}' for value in best.box)}",
                    flush=True,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a YOLOX model in ONNX")
    parser.add_argument("video", help="a file or a URI")
    parser.add_argument("--size", type=int, default=416, help="the side of the model's input")
    parser.add_argument("--labels", type=argparse.FileType(), help="a name on each line (COCO's)")
    args = parser.parse_args()

    Gst.init(None)
    uri = args.video if "://" in args.video else Gst.filename_to_uri(args.video)
    names = args.labels.read().splitlines() if args.labels else COCO.split(",")
    try:
        report(uri, Detector(args.model, args.size), dict(enumerate(names)))
    except (cv2.error, ValueError) as error:
        sys.exit(f"Cannot use {args.model}: {error}")


if __name__ == "__main__":
    main()
