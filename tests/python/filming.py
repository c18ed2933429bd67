# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small drawn films: a yard, and things that move through it.

Pictures are float32 RGB from 0 to 255, lengths are pixels, and times are seconds.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
import running  # noqa: F401  GStreamer must load before OpenCV does.

cv2 = pytest.importorskip("cv2", reason="OpenCV is missing")
cv2.setNumThreads(1)

WIDTH, HEIGHT = 320, 180
# The rows at which the ground starts, and on which things stand.
HORIZON, PATH = 84, 150
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)[..., None]

Picture = np.ndarray
Point = tuple[float, float]
Colour = tuple[float, float, float]
# Left, top, right and bottom.
Box = tuple[float, float, float, float]
# A line with round ends: its colour, ends and thickness.
Stroke = tuple[Colour, Point, Point, float]
# Changes a picture as it is at a time.
Effect = Callable[[Picture, float], Picture]


def fade(t: float, start: float, stop: float) -> float:
    """Eases from 0 at `start` to 1 at `stop`."""
    return (1 - math.cos(math.pi * min(max((t - start) / (stop - start), 0), 1))) / 2


def soften(picture: Picture, sigma: float) -> Picture:
    return cv2.GaussianBlur(picture, (0, 0), max(sigma, 0.01)).reshape(picture.shape)


def mix(under: Picture, over: Picture | Sequence[float] | float, share: Picture | float) -> Picture:
    return under + (np.asarray(over, np.float32) - under) * share


@cache
def grain(seed: int, size: float) -> Picture:
    """Unevenness with a deviation of 1, in blotches of about `size`."""
    white = np.random.default_rng(seed).standard_normal((HEIGHT, WIDTH, 1), np.float32)
    smooth = soften(white, size / 2)
    return (smooth - smooth.mean()) / smooth.std()


@cache
def yard(seed: int = 0) -> Picture:
    """Sky, houses with windows, a lawn and a paved path."""
    random = np.random.default_rng(seed)
    picture = mix(np.float32([150, 180, 215]) + 0 * X, (205, 210, 215), Y / HORIZON)
    rough = (Y >= HORIZON).astype(np.float32)
    picture[HORIZON:] = 95, 125, 80
    picture[PATH - 22 : PATH + 10] = 150, 145, 135
    picture[PATH - 22 : PATH + 10, ::23] = picture[PATH - 6] = 120, 115, 110

    left = 0
    while left < WIDTH:
        right, top = left + random.integers(45, 80), random.integers(22, 50)
        picture[top:HORIZON, left:right] = random.uniform(110, 170) * np.float32([1.1, 0.95, 0.85])
        picture[top : top + 5, left:right] = 85, 60, 55
        rough[top:HORIZON, left:right] = 0.6
        for x in range(left + 7, right - 12, 17):
            for y in range(top + 10, HORIZON - 12, 18):
                picture[y : y + 10, x : x + 8] = random.uniform(45, 95)
        left = right + random.integers(0, 14)
    return soften(picture * (1 + rough * (0.07 * grain(seed, 1.5) + 0.04 * grain(seed, 9))), 0.5)


def infrared(picture: Picture) -> Picture:
    """Grey, with bright plants, and lit from the camera."""
    beam = 0.25 + 0.5 * np.exp(-(((X - WIDTH / 2) / 170) ** 2) - ((Y - PATH) / 110) ** 2)
    return (picture @ np.float32([0.2, 0.7, 0.1]))[..., None].repeat(3, axis=2) * beam


def stamp(strokes: Sequence[Stroke]) -> tuple[Picture, Picture]:
    """Returns the strokes on black, and how much of each pixel they cover."""
    layer = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    for colour, start, end, thickness in strokes:
        a, b = ((round(8 * x), round(8 * y)) for x, y in (start, end))
        cv2.line(layer, a, b, (*colour, 255), max(1, round(thickness)), cv2.LINE_AA, 3)
    return layer[..., :3].astype(np.float32), layer[..., 3:] / np.float32(255)


def draw(
    picture: Picture, strokes: Sequence[Stroke], blur: float = 0, opacity: float = 1
) -> Picture:
    paint, cover = stamp(strokes)
    if blur:
        paint, cover = soften(paint, blur), soften(cover, blur)
    return picture * (1 - opacity * cover) + opacity * paint


@dataclass
class Thing:
    """An effect that should be reported. It is absent while it has no strokes."""

    strokes: Callable[[float], list[Stroke]]
    opacity: float = 1

    def __call__(self, picture: Picture, t: float) -> Picture:
        if not self.box(t):
            return picture
        strokes = self.strokes(t)
        paint, cover = stamp(strokes)
        # Folds, which move with it.
        folds = np.roll(grain(7, 3), round(strokes[0][1][0]), axis=1)
        return picture * (1 - self.opacity * cover) + self.opacity * paint * (1 + 0.05 * folds)

    def box(self, t: float, share: float = 0) -> Box | None:
        """Its box within the frame, if more than `share` of its width is in view."""
        ends = [(*end, size / 2) for _, a, b, size in self.strokes(t) for end in (a, b)]
        if not ends:
            return None
        x, y, reach = np.transpose(ends)
        left, right = min(x - reach), max(x + reach)
        box = max(left, 0), max(min(y - reach), 0), min(right, WIDTH), min(max(y + reach), HEIGHT)
        return box if box[2] - box[0] > share * (right - left) else None


def crossing(start: float, speed: float = 55, margin: float = 16) -> Callable[[float], float]:
    """Leaves one side of the frame at `start`. A speed below 0 goes to the left."""
    return lambda t: (-margin if speed > 0 else WIDTH + margin) + speed * (t - start)


def walker(
    course: Callable[[float], float],
    height: float = 48,
    ground: float = PATH,
    coat: Colour = (170, 45, 40),
    trousers: Colour = (35, 40, 70),
    skin: Colour = (205, 160, 130),
    opacity: float = 1,
) -> Thing:
    def strokes(t: float) -> list[Stroke]:
        x = course(t)
        swing = 0.16 * math.sin(7 * x / height)
        limbs = [
            (trousers, (0, 0.48), (swing, 0.05), 0.1),
            (trousers, (0, 0.48), (-swing, 0.05), 0.1),
            (coat, (0, 0.73), (0, 0.52), 0.22),
            (coat, (0, 0.76), (swing, 0.48), 0.07),
            (skin, (0, 0.92), (0, 0.9), 0.14),
        ]
        return [
            (
                colour,
                (x + a * height, ground - b * height),
                (x + c * height, ground - d * height),
                size * height,
            )
            for colour, (a, b), (c, d), size in limbs
        ]

    return Thing(strokes, opacity)


def car(course: Callable[[float], float]) -> Thing:
    """It is 90 pixels long."""

    def strokes(t: float) -> list[Stroke]:
        x, blue, black = course(t), (40, 70, 160), (25, 25, 25)
        return [
            (blue, (x - 36, PATH - 14), (x + 36, PATH - 14), 18),
            (blue, (x - 18, PATH - 26), (x + 12, PATH - 26), 16),
            ((190, 205, 215), (x - 17, PATH - 27), (x + 11, PATH - 27), 8),
            *((black, (x + dx, PATH - 6), (x + dx, PATH - 6), 13) for dx in (-26, 26)),
        ]

    return Thing(strokes)


def in_front(where: Picture, colour: Colour = (70, 60, 50)) -> Effect:
    """Something fixed that hides what is drawn before it."""
    return lambda picture, t: np.where(where, np.float32(colour) * (1 + 0.1 * grain(3, 2)), picture)
