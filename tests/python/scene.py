# SPDX-License-Identifier: LGPL-2.1-or-later
"""A generated street scene: a walker, a change of light, and then a car.

As a program, it writes the raw frames to standard output.
"""

import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, RATE, FRAMES = 640, 360, 25, 300
WALKER, DUSK, CAR = range(25, 110), 170, range(225, 275)

Picture = NDArray[np.float32]
Colour = tuple[int, int, int]
Y, X = np.ogrid[:HEIGHT, :WIDTH]


def box(picture: Picture, x: int, y: int, width: int, height: int, colour: Colour) -> None:
    picture[y : y + height, max(x, 0) : max(x + width, 0)] = colour


def disc(picture: Picture, x: int, y: int, radius: int, colour: Colour) -> None:
    picture[radius**2 >= (X - x) ** 2 + (Y - y) ** 2] = colour


def street(random: np.random.Generator) -> Picture:
    picture = np.empty((HEIGHT, WIDTH, 3), np.float32)
    picture[:] = (150, 190, 225) + Y[..., None] / 8
    for left, top, colour in (
        (10, 50, (170, 110, 90)),
        (170, 20, (200, 185, 150)),
        (330, 70, (120, 135, 150)),
        (490, 40, (185, 150, 110)),
    ):
        box(picture, left, top, 145, 200 - top, colour)
        for y in range(top + 14, 170, 36):
            for x in range(left + 16, left + 130, 44):
                box(picture, x, y, 24, 22, (60, 75, 95))
    box(picture, 0, 200, WIDTH, 45, (175, 172, 165))
    box(picture, 0, 245, WIDTH, 115, (100, 100, 105))
    for x in range(20, WIDTH, 90):
        box(picture, x, 335, 50, 5, (225, 225, 215))
    grain = random.normal(0, 5, (HEIGHT // 2, WIDTH // 2, 1)).repeat(2, 0).repeat(2, 1)
    picture[200:] += grain[200:]
    return picture


def draw_walker(picture: Picture, step: int) -> None:
    x, stride = 8 * step - 20, abs(step % 12 - 6) * 2
    box(picture, x - 3 - stride, 200, 9, 34, (35, 40, 70))
    box(picture, x - 6 + stride, 200, 9, 34, (35, 40, 70))
    box(picture, x - 13, 160, 26, 44, (30, 130, 80))
    disc(picture, x, 151, 11, (90, 55, 40))


def draw_car(picture: Picture, step: int) -> None:
    x = WIDTH - 16 * step
    box(picture, x, 275, 160, 34, (190, 35, 35))
    box(picture, x + 35, 248, 90, 28, (190, 35, 35))
    box(picture, x + 43, 254, 74, 19, (160, 200, 220))
    for wheel in (x + 34, x + 126):
        disc(picture, wheel, 309, 15, (20, 20, 20))


def frames() -> Iterator[bytes]:
    """Yields RGB frames, with sensor noise."""
    random = np.random.default_rng(1)
    backdrop = street(random)
    noise = random.normal(0, 2, (2 * HEIGHT, WIDTH, 3)).astype(np.float32)
    for number in range(FRAMES):
        picture = backdrop.copy()
        if number in WALKER:
            draw_walker(picture, number - WALKER.start)
        if number in CAR:
            draw_car(picture, number - CAR.start)
        picture *= 0.7 if number >= DUSK else 1
        picture += noise[random.integers(HEIGHT) :][:HEIGHT]
        yield picture.clip(0, 255).astype(np.uint8).tobytes()


if __name__ == "__main__":
    sys.stdout.buffer.writelines(frames())
