# SPDX-License-Identifier: LGPL-2.1-or-later
"""A take is one labelled video as clmotion saw it. Edits make many takes of one video."""

import math
from dataclasses import dataclass, field

import numpy as np
from filming import cv2
from replay import record, show

# A frame's Y, U and V.
Planes = list[np.ndarray]
# Start, end, and whether it must be found. If not, it is not scored.
Interval = tuple[float, float, bool]
# Rows of left, top, right, bottom and whether it must be found, or None if there are no labels.
Boxes = np.ndarray | None
# The seconds on each side of an interval that do not count as quiet.
MARGIN = 1


@dataclass
class Take:
    # Takes of one camera are held out together. Generated ones have none.
    camera: str | None
    name: str
    variant: str
    seconds: float
    rate: float
    regions: bytes
    # It has either these, or boxes for each frame.
    intervals: list[Interval] | None = None
    boxes: list[Boxes] | None = None
    # A line, and its true crossings in each direction.
    line: str = ""
    size: tuple[int, int] = (1, 1)
    crossings: dict[str, int] = field(default_factory=dict)


@dataclass
class Video:
    camera: str | None
    name: str
    frames: list[Planes]
    rate: float
    intervals: list[Interval] | None = None
    boxes: list[Boxes] | None = None
    line: tuple[float, ...] = ()
    crossings: dict[str, int] = field(default_factory=dict)

    def is_quiet(self, start: float, end: float) -> bool:
        return all(b + MARGIN < start or a - MARGIN > end for a, b, _ in self.intervals or [])


@dataclass
class Edit:
    """The same scene as another camera would have it."""

    variant: str = "plain"
    mirrored: bool = False
    # Rows become columns, so what went right goes down.
    turned: bool = False
    reversed: bool = False
    start: float = 0
    length: float = math.inf
    # The most frames a second, and the factor by which it is enlarged.
    rate: float = math.inf
    scale: float = 1
    # The share of its contrast and its colour that is left, as at night.
    contrast: float = 1
    properties: str = "adaptive-rate=true"

    def picture(self, planes: Planes, size: tuple[int, int]) -> Planes:
        if self.scale != 1:
            sizes = size, *[(size[0] // 2, size[1] // 2)] * 2
            method = cv2.INTER_AREA if self.scale < 1 else cv2.INTER_CUBIC
            planes = [
                cv2.resize(p, s, interpolation=method) for p, s in zip(planes, sizes, strict=True)
            ]
        if self.contrast != 1:
            rests = [(1 - self.contrast) * level for level in (32, 128, 128)]
            planes = [
                cv2.convertScaleAbs(plane, alpha=self.contrast, beta=rest)
                for plane, rest in zip(planes, rests, strict=True)
            ]
        if self.mirrored:
            planes = [cv2.flip(plane, 1) for plane in planes]
        return [cv2.transpose(plane) for plane in planes] if self.turned else planes

    def place(self, boxes: Boxes, old: tuple[int, int], new: tuple[int, int]) -> Boxes:
        if boxes is None:
            return None
        moved = boxes * (*np.divide(new * 2, old * 2), 1)
        if self.mirrored:
            moved[:, [0, 2]] = new[0] - moved[:, [2, 0]]
        return moved[:, [1, 0, 3, 2, 4]] if self.turned else moved

    def direction(self, name: str) -> str:
        for applies, swaps in (
            (self.mirrored, ["left right"]),
            (self.turned, ["left up", "right down"]),
            (self.reversed, ["left right", "up down"]),
        ):
            for one, other in map(str.split, swaps if applies else []):
                name = {one: other, other: one}.get(name, name)
        return name


def shoot(video: Video, edit: Edit) -> Take:
    rate, whole = min(video.rate, edit.rate), len(video.frames) / video.rate
    seconds = min(edit.length, whole - edit.start)
    numbers = np.rint((edit.start + np.arange(int(seconds * rate)) / rate) * video.rate)
    numbers = numbers.astype(int).clip(max=len(video.frames) - 1)[:: -1 if edit.reversed else 1]
    height, width = video.frames[0][0].shape
    size = 8 * round(width * edit.scale / 8), 8 * round(height * edit.scale / 8)
    frames = (edit.picture(video.frames[number], size) for number in numbers)
    regions = record(lambda: show(frames, rate, edit.properties))

    take = Take(video.camera, video.name, edit.variant, seconds, rate, regions)
    if video.intervals is not None:
        spans = [(a - edit.start, b - edit.start, must) for a, b, must in video.intervals]
        take.intervals = [
            (seconds - b, seconds - a, must) if edit.reversed else (a, b, must)
            for a, b, must in spans
        ]
    if video.boxes is not None:
        take.boxes = [edit.place(video.boxes[n], (width, height), size) for n in numbers]
    if video.line and seconds == whole:
        ends = np.reshape(video.line, (2, 2))
        ends[:, 0] = 1 - ends[:, 0] if edit.mirrored else ends[:, 0]
        take.line = ",".join(map(str, ends[:, :: -1 if edit.turned else 1].flat))
        take.size = (size[1], size[0]) if edit.turned else size
        take.crossings = {edit.direction(name): count for name, count in video.crossings.items()}
    return take
