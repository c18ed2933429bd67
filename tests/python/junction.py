# SPDX-License-Identifier: LGPL-2.1-or-later
"""A generated crossroads from above, whose cars have known paths.

As a program, it films two busy minutes into the file that it is given.
"""

import itertools
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

# Lengths are in the pixels of this size, whatever size is filmed.
WIDTH, HEIGHT, RATE = 640, 360, 15
MIDDLE = np.array([WIDTH / 2, HEIGHT / 2])
ARMS = {"west": (-1, 0), "east": (1, 0), "north": (0, -1), "south": (0, 1)}
# From the middle of a road to that of a lane, and to where a turn starts.
LANE, TURN = 24, 62
CAR = (46, 22)
LINES = (
    "west: 0.2,0.3,0.2,0.7; east: 0.8,0.3,0.8,0.7; north: 0.4,0.2,0.6,0.2; south: 0.4,0.8,0.6,0.8"
)
COLOURS = [(200, 40, 40), (235, 235, 230), (40, 90, 200), (230, 180, 40), (20, 20, 25)]

Points = NDArray[np.float64]


@dataclass
class Trip:
    start: float
    origin: str
    goal: str
    speed: float = 190
    # Seconds for which it waits in the middle, and how far it keeps to the right of its lane.
    wait: float = 0
    aside: float = 0

    def route(self) -> Points:
        """It keeps to the right, and starts and ends out of view."""
        inwards, outwards = -np.array(ARMS[self.origin]), np.array(ARMS[self.goal])
        come, go = ((LANE + self.aside) * np.array([-y, x]) for x, y in (inwards, outwards))
        a, d = come - TURN * inwards, go + TURN * outwards
        b, c = a + 0.7 * TURN * inwards, d - 0.7 * TURN * outwards
        s = np.linspace(0, 1, 30)[:, None]
        turn = (1 - s) ** 3 * a + 3 * s * (1 - s) * ((1 - s) * b + s * c) + s**3 * d
        reach = MIDDLE + CAR[0] / 2
        return MIDDLE + np.vstack([come - reach * inwards, turn, go + reach * outwards])

    def places(self, times: Points) -> Points:
        """Its centre at these times, or NaN."""
        route = self.route()
        along = np.append(0, np.cumsum(np.hypot(*np.diff(route, axis=0).T)))
        halt = along[len(along) // 2] / self.speed
        since = times - self.start
        gone = self.speed * (since - np.clip(since - halt, 0, self.wait))
        return np.stack([np.interp(gone, along, axis, np.nan, np.nan) for axis in route.T], 1)


def draw_ground(scale: float) -> Image.Image:
    random = np.random.default_rng(1)
    picture = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), (104, 140, 84))
    pen = ImageDraw.Draw(picture)

    def fill(x: float, y: float, across: float, down: float, colour: tuple[int, ...]) -> None:
        """About a point, which counts from the middle."""
        x, y = 2 * (MIDDLE + (x, y))
        pen.rectangle([x - across, y - down, x + across, y + down], colour)

    for x, y in itertools.product((-250, -130, 130, 250), (-122, 122)):
        roof = random.integers(-25, 25, 3) + (165, 105, 85)
        fill(x, y, 70, 52, tuple(roof))
        fill(x, y + 13, 70, 26, tuple(roof - 25))
        left, top = 2 * (MIDDLE + (x + 44, y + random.uniform(-35, 15)))
        pen.ellipse([left, top, left + 52, top + 52], (52, 96, 56))
    for half, colour in ((2 * LANE + 12, (176, 172, 162)), (2 * LANE, (112, 114, 120))):
        fill(0, 0, WIDTH, 2 * half, colour)
        fill(0, 0, 2 * half, HEIGHT, colour)
    for (x, y), far in itertools.product(ARMS.values(), range(90, WIDTH // 2, 36)):
        fill(x * far, y * far, 2 + 16 * abs(x), 2 + 16 * abs(y), (225, 225, 215))
    grain = random.normal(0, 4, (HEIGHT, WIDTH, 1)).repeat(2, 0).repeat(2, 1)
    rough = Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))
    return rough.resize((round(WIDTH * scale), round(HEIGHT * scale)), Image.Resampling.BOX)


def draw_car(pen: ImageDraw.ImageDraw, at: Points, way: Points, colour: tuple[int, ...]) -> None:
    """`way` has the length of one of our pixels."""
    side = np.array([-way[1], way[0]])
    for back, front, share, paint in (
        (-0.5, 0.5, 0.5, colour),
        (-0.34, 0.26, 0.4, (45, 60, 75)),
        (-0.24, 0.1, 0.4, colour),
    ):
        corners = [(back, -share), (front, -share), (front, share), (back, share)]
        pen.polygon([tuple(at + CAR[0] * a * way + CAR[1] * b * side) for a, b in corners], paint)


def film(path: Path, trips: Sequence[Trip], seconds: float, scale: float = 0.5) -> Path:
    ground, times = draw_ground(scale), np.arange(seconds * RATE) / RATE
    places = [trip.places(times) for trip in trips]
    ahead = [trip.places(times + 0.01) - at for trip, at in zip(trips, places, strict=True)]
    ways = [np.array([1.0, 0.0])] * len(trips)
    command = (
        f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {ground.width}x{ground.height} -r {RATE}"
        f" -i - -c:v libx264 -preset veryfast -crf 18 -g {RATE} -pix_fmt yuv420p"
    )
    with subprocess.Popen([*command.split(), f"file:{path}"], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for frame in range(len(times)):
            picture = ground.copy()
            for number, (at, step) in enumerate(zip(places, ahead, strict=True)):
                if (length := np.hypot(*step[frame])) > 0:
                    ways[number] = step[frame] / length
                if not np.isnan(length):
                    colour = COLOURS[number % len(COLOURS)]
                    draw_car(
                        ImageDraw.Draw(picture), scale * at[frame], scale * ways[number], colour
                    )
            encoder.stdin.write(picture.tobytes())
    return path


def draw_trips(seconds: float) -> list[Trip]:
    """Most keep to the main road, and none comes near another."""
    random, times = np.random.default_rng(2), np.arange(seconds * RATE) / RATE
    trips: list[Trip] = []
    for start in np.arange(1, seconds - 6, 0.5):
        origin, goal = random.choice(list(ARMS), 2, False, [0.35, 0.35, 0.15, 0.15])
        trip = Trip(start, origin, goal, random.uniform(120, 150), aside=random.uniform(-7, 9))
        apart = (np.abs(trip.places(times) - other.places(times)) for other in trips[-12:])
        if not any((each.max(1) < 1.4 * CAR[0]).any() for each in apart):
            trips.append(trip)
    return trips


if __name__ == "__main__":
    film(Path(sys.argv[1]), draw_trips(120), 120, 1.5)
