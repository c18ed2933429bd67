# SPDX-License-Identifier: LGPL-2.1-or-later
"""What drifts, falls or flies."""

import math

import numpy as np
from filming import Effect, Picture, cv2

from .view import View, blend, cover, line, lit

# The sky and its clouds: by day, under a haze, in a storm, at sunset and by moonlight.
SKIES = (
    ((60, 125, 215), (250, 250, 250)),
    ((30, 80, 170), (235, 235, 240)),
    ((165, 195, 230), (255, 255, 255)),
    ((200, 205, 215), (85, 90, 105)),
    ((110, 115, 130), (35, 40, 50)),
    ((250, 170, 90), (110, 75, 100)),
    ((70, 90, 150), (250, 160, 120)),
    ((8, 12, 25), (120, 130, 150)),
)


def clouds(view: View) -> Effect:
    """From wisps to heaps with lit sides, at any pace up to a time lapse's."""
    size, speed = view.spread(20, 170), view.spread(1.5, 80)
    angle = view.random.choice([view.random.normal(0, 0.3), view.between(0, math.pi)])
    velocity = view.random.choice([-1, 1]) * speed * np.array([math.cos(angle), math.sin(angle)])
    change = speed / size * view.spread(0.03, 0.8)
    field = view.noise(size, view.between(0.42, 0.72), velocity, change, view.spread(1, 3.5))
    clear, cloud = SKIES[view.random.integers(len(SKIES))]
    sky = blend(view.flat(view.colour(clear)), view.flat(200), view.y / view.spread(300, 3000))
    body, above = view.flat(view.colour(cloud)), view.above_skyline()
    level, rim = view.between(-1.2, 1.3), view.spread(0.25, 2.5)
    depth_shade, relief = view.between(0, 0.25), view.between(0, 0.35)
    # Towards the horizon, clouds are smaller and slower.
    near = 1 + view.random.choice([0, view.between(0, 1)]) * (view.y / view.height - 0.5)
    across, down = (view.x - view.width / 2) * (near - 1), view.y * (near - 1)
    land = view.random.choice([1, view.between(0.05, 0.6)])

    def effect(picture: Picture, t: float) -> Picture:
        depth = view.bend(field(t), across, down) - level
        sunny = depth - view.bend(depth, 0 * across + size / 16, 0 * down - size / 10)
        shaded = lit(body, 1 - depth_shade * (depth - rim).clip(0, 2) + relief * sunny)
        return blend(float(land) * picture, blend(sky, shaded, depth / rim), above)

    return effect


def mist(view: View) -> Effect:
    """Banks that roll through the view, or wisps in an infrared lamp's beam."""
    size, speed = view.spread(30, 200), view.spread(5, 120)
    velocity = speed * view.random.normal(0, (1, 0.3))
    field = view.noise(size, view.between(0.3, 0.6), velocity, view.spread(0.05, 0.8), 2)
    white, thickness = view.flat(view.between(130, 240)), view.between(0.12, 0.4)
    level = view.between(-0.5, 1.2)
    return lambda picture, t: blend(picture, white, (thickness * (field(t) + level)).clip(0, 0.85))


def particles(view: View, count: int, largest: float, pace: float, exposure: float) -> Effect:
    """The nearer one is, the larger, faster and more blurred. `pace` is in its radii a second."""
    radii = 1 / view.random.uniform(1 / largest, view.between(0.4, 1.4) + 1 / largest, count)
    room = view.size + 8 * largest
    starts, phases = view.random.random((count, 2)) * room, view.random.uniform(0, 7, (count, 2))
    speeds = pace * radii[:, None] * view.random.normal((0, 1), (0.12, 0.2), (count, 2))
    wind, swirl = view.random.normal(0, 0.7), view.wobble(view.spread(0.3, 1.5))
    flutter, gust = view.between(0, 4) * radii[:, None], view.between(0, 0.7)
    colour = view.colour((255, 255, 255), (255, 255, 255), (220, 230, 255), (255, 220, 160))
    white, opacity = view.flat(colour), view.between(0.35, 1)
    focus = view.spread(0.08, 0.5) * largest

    def places(t: float) -> np.ndarray:
        blown = pace * radii[:, None] * (wind * t + gust * swirl(t), 0)
        return starts + speeds * t + blown + flutter * np.sin(2.5 * t + phases)

    def effect(picture: Picture, t: float) -> Picture:
        near, far = view.blank(), view.blank()
        laps, here = np.divmod(places(t), room)
        # No particle takes the same way twice.
        here[:, 0] = (here[:, 0] + laps[:, 1] * phases[:, 0] * room[0]) % room[0]
        here -= 4 * largest
        there = here + places(t + exposure) - places(t)
        for radius, a, b in zip(radii, here, there, strict=True):
            line(near if radius > max(largest / 3, 2) else far, [a, b], 2 * radius)
        return blend(picture, white, opacity * np.maximum(cover(near, focus), cover(far, 0.8)))

    return effect


def snow(view: View) -> Effect:
    count, largest = round(view.spread(25, 700)), view.spread(3, 24)
    return particles(view, count, largest, view.spread(4, 45), view.spread(0.002, 0.03))


def rain(view: View) -> Effect:
    count, largest = round(view.spread(20, 500)), view.spread(1, 4)
    return particles(view, count, largest, view.spread(150, 700), view.spread(0.01, 0.06))


def insects(view: View) -> Effect:
    """In infrared they are white, out of focus and smeared, and they swerve."""
    exposure, size = view.spread(0.02, 0.08), view.spread(2, 16)
    flights = [
        (
            view.between(0, 14),
            view.random.random(2) * view.size,
            view.random.normal(0, view.spread(200, 900), 2),
            (view.wobble(view.spread(4, 14)), view.wobble(view.spread(4, 14))),
            view.spread(20, 90),
        )
        for _ in range(round(view.spread(5, 50)))
    ]
    white, opacity = view.flat(255), view.between(0.4, 1)

    def effect(picture: Picture, t: float) -> Picture:
        layer, times = view.blank(), t + np.linspace(0, exposure, 4)
        for passes, place, velocity, swerves, reach in flights:
            if abs(t - passes) < 1.5:
                aside = [[reach * swerve(at) for swerve in swerves] for at in times]
                line(layer, place + np.outer(times - passes, velocity) + aside, size * reach / 50)
        grey = cv2.merge([0.6 * cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3)
        return blend(grey, white, opacity * cover(layer, size / 4))

    return effect
