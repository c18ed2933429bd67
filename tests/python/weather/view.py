# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the nuisances are drawn with. Lengths are pixels, and times are seconds."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from filming import Picture, cv2

# One float32 for each pixel.
Layer = np.ndarray


def blend(under: Picture, over: Picture, share: Layer) -> Picture:
    share = share.clip(0, 1).astype(np.float32)
    return cv2.blendLinear(over, under, share, 1 - share)


def lit(picture: Picture, gain: Layer) -> Picture:
    return picture * cv2.merge([gain.astype(np.float32)] * 3)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A wide blur is worked out at a smaller size."""
    if sigma < 3:
        return cv2.GaussianBlur(image, (0, 0), max(sigma, 0.01))
    small = cv2.resize(image, None, None, 2 / sigma, 2 / sigma, cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), image.shape[1::-1])


def line(layer: Layer, points: np.ndarray | Sequence, width: float, level: float = 1) -> None:
    """Draws on a layer from View.blank(), to a sixteenth of a pixel."""
    fixed = np.rint(16 * np.clip(points, -2000, 2000)).astype(np.int32)
    cv2.polylines(layer, [fixed], False, 255 * level, max(1, round(width)), cv2.LINE_AA, 4)


def cover(layer: Layer, sigma: float) -> Layer:
    """The share of each pixel that is drawn on a layer from View.blank(), out of focus."""
    return blur(layer.astype(np.float32), sigma) / 255


class View:
    """One film's size and dice."""

    def __init__(self, random: np.random.Generator, width: int, height: int) -> None:
        self.random, self.width, self.height = random, width, height
        self.size = np.array([width, height])
        self.y, self.x = np.mgrid[:height, :width].astype(np.float32)

    def between(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def spread(self, low: float, high: float) -> float:
        """Each doubling between the two is as likely."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def blank(self) -> Layer:
        return np.zeros((self.height, self.width), np.uint8)

    def flat(self, colour: np.ndarray | Sequence[float] | float) -> Picture:
        return np.full((self.height, self.width, 3), colour, np.float32)

    def colour(self, *choices: Sequence[float]) -> np.ndarray:
        """One of them, a little changed."""
        chosen = np.array(choices[self.random.integers(len(choices))])
        return (chosen * self.between(0.7, 1.1) + self.random.normal(0, 6, 3)).clip(0, 255)

    def bend(self, picture: np.ndarray, across: Layer, down: Layer) -> np.ndarray:
        """Each pixel is taken from so far away."""
        x, y = (self.x + across).astype(np.float32), (self.y + down).astype(np.float32)
        return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def noise(
        self,
        size: float,
        roughness: float = 0,
        velocity: Sequence[float] = (0, 0),
        change: float = 0,
        stretch: float = 1,
    ) -> Callable[[float], Layer]:
        """Blotches with a deviation near 1, which drift, and turn into others `change` times a
        second. Each octave has half the size of the last, and `roughness` times its weight."""
        count = max(int(math.log2(size / 1.2)), 1) if roughness else 1
        grids = self.random.standard_normal((count, 2, 96, 96), np.float32)
        weights = roughness ** np.arange(count)
        weights = weights / np.linalg.norm(weights) / 0.85

        def at(t: float) -> Layer:
            # Coarse octaves are summed at a small size, and enlarged together.
            total = np.zeros((1, 1), np.float32)
            for octave, (one, other) in enumerate(grids):
                side, turn = size / 2**octave, math.pi / 2 * change * t * 1.5**octave
                width, height = np.ceil(self.size / max(side / 5, 1)).astype(int).tolist()
                across, down = self.width / width, self.height / height
                left, top = across / 2 - velocity[0] * t, down / 2 - velocity[1] * t
                way = np.array([[across / stretch, 0, left / stretch], [0, down, top]]) / side
                grid = float(weights[octave]) * (math.cos(turn) * one + math.sin(turn) * other)
                flags = (cv2.INTER_CUBIC if side > 5 else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
                total = cv2.resize(total, (width, height)) + cv2.warpAffine(
                    grid, way, (width, height), None, flags, cv2.BORDER_WRAP
                )
            return cv2.resize(total, (self.width, self.height))

        return at

    def wobble(self, pace: float) -> Callable[[float], float]:
        """An irregular swing between about -1 and 1, at about `pace` radians a second."""
        paces = pace * self.random.uniform((0.2, 0.7, 1.6), (0.5, 1.3, 3))
        phases = self.random.uniform(0, 2 * math.pi, 3)
        return lambda t: float(np.sin(paces * t + phases) @ (0.5, 0.6, 0.2))

    def gusts(self) -> Callable[[float], float]:
        """The wind's strength from 0 to 1: steady, or with lulls."""
        swing, least = self.wobble(0.7), self.random.choice([0.05, 0.3, 1])
        return lambda t: min(max(0.5 + swing(t), least), 1)

    def above_skyline(self, least: float = 0.3) -> Layer:
        """1 above a ragged horizon, which may lie below the picture, and 0 under it."""
        ragged = self.noise(self.spread(15, 150), self.between(0.3, 0.8))(0)
        rise = self.spread(1, 30) * (ragged if self.chance(0.5) else ragged[:1])
        return (self.between(least, 1.4) * self.height + rise - self.y).clip(0, 1)
