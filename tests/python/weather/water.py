# SPDX-License-Identifier: LGPL-2.1-or-later
"""Water on the glass, in puddles and in the open."""

import math

import numpy as np
from filming import Effect, Picture, cv2

from .view import Layer, View, blend, blur, cover, line, lit


def slopes(height: Layer) -> tuple[Layer, Layer]:
    return cv2.Sobel(height, -1, 1, 0, scale=1 / 8), cv2.Sobel(height, -1, 0, 1, scale=1 / 8)


def glass(view: View) -> Effect:
    """Drops land and stay, and some run down by fits and starts, with a trail that dries.
    Each is a lens with a dark rim and a glint. Either the drops or the view may be in focus."""
    size, count = view.spread(2.5, 13), round(view.spread(15, 500))
    beads = np.c_[view.random.random((count, 2)) * view.size, view.random.uniform(-25, 14, count)]
    radii = size * view.random.uniform(0.4, 1, count) ** 2
    pace, lean, trail = view.spread(15, 260), view.random.normal(0, 0.12), view.spread(5, 250)
    runs = [
        (
            view.between(-4, 13),
            view.random.uniform((0, -0.3), (1, 0.6)) * view.size,
            pace * view.spread(0.5, 2),
            view.between(0, 0.3) * view.between(0.3, 1),
            view.wobble(view.spread(0.02, 0.12)),
            size * view.between(0.7, 1.4),
        )
        for _ in range(round(view.spread(3, 60)))
    ]
    sheet = view.noise(size * 4, 0.4, (0, pace), 1, 0.3) if view.chance(0.25) else None
    power, rim, glint = view.spread(10, 70), view.between(0, 1.5), view.between(0, 350)
    softness, behind = size * view.spread(0.12, 0.5), view.random.choice([0, view.spread(1, 9)])

    def effect(picture: Picture, t: float) -> Picture:
        layer = view.blank()
        for (x, y, lands), radius in zip(beads, radii, strict=True):
            if lands < t:
                line(layer, [(x, y), (x, y + radius / 3)], 2 * radius)
        for starts, (x, y), speed, jerk, meander, radius in runs:
            way = speed * (t - starts + jerk * math.sin(3.3 * (t - starts)))
            if 0 < way < 2 * view.height + trail:
                gone = np.linspace(way, max(way - trail, 0), 12)
                points = [(x + lean * s + radius * meander(s), y + s) for s in gone]
                line(layer, points, radius, 0.6)
                line(layer, [points[0], np.subtract(points[0], (0, radius))], 2 * radius)
        water = cover(layer, softness) + (0.4 * sheet(t) if sheet else 0)
        across, down = (2.5 * softness * slope for slope in slopes(water))
        seen = view.bend(blur(picture, behind), power * across, power * (down - 0.3 * water))
        seen = lit(seen, 1 - (rim * cv2.magnitude(across, down)).clip(0, 0.9))
        return seen + cv2.merge([glint * (-down - 0.25).clip(0)] * 3)

    return effect


def surface(view: View, picture: Picture, height: Layer, power: float, shine: float) -> Picture:
    """The picture as water of this height mirrors it."""
    across, down = slopes(height)
    mirrored = view.bend(picture, power * across, 2 * power * down)
    return mirrored + cv2.merge([shine * (down + 3 * (down - 0.5).clip(0))] * 3)


def splashes(view: View) -> Effect:
    """Rain on a puddle: rings that widen and fade, and a spurt where each drop lands."""
    reach, life, count = view.spread(10, 130), view.spread(0.4, 2), round(view.spread(12, 500))
    drops = np.c_[view.random.random((count, 2)) * view.size, view.random.uniform(-2, 14, count)]
    slant, wave = view.between(0.2, 0.8), max(reach / view.between(7, 16), 1.5)
    wet = 1 - view.above_skyline(0) if view.chance(0.3) else 1 + 0 * view.x
    power, shine, spurt = view.spread(3, 40), view.spread(25, 150), view.between(0, 0.5) * reach
    white, swell = view.flat(view.between(150, 255)), view.noise(reach / 2, 0.3, change=2)
    circle = np.array([(math.cos(a), slant * math.sin(a)) for a in np.linspace(0, math.tau, 30)])

    def effect(picture: Picture, t: float) -> Picture:
        rings, spray = view.blank(), view.blank()
        for x, y, lands in drops:
            age, near = (t - lands) / life, 0.4 + y / view.height
            if 0 < age < 1:
                for radius in near * (reach * age**0.8 - 2.2 * wave * np.arange(3)):
                    line(rings, (x, y) + max(radius, 0) * circle, wave * near, 1 - age)
            if 0 < age < 0.2:
                line(spray, [(x, y), (x, y - near * spurt * math.sin(16 * age))], wave * near)
        height = wave * (2 * cover(rings, wave / 2.5) + 0.1 * swell(t)) * wet
        water = surface(view, picture, height, power, shine)
        return blend(water, white, 0.7 * cover(spray, 1) * wet)

    return effect


def ripples(view: View) -> Effect:
    """From a pond that barely stirs to rollers with foam. Far waves are smaller."""
    size = view.spread(4, 45)
    velocity = size * view.spread(0.3, 3) * view.random.normal(0, (1, 0.6))
    change, stretch = view.spread(0.3, 3), view.spread(1.5, 7)
    waves = view.noise(size, view.between(0.2, 0.55), velocity, change, stretch)
    wet = 1 - view.above_skyline(0) if view.chance(0.3) else (view.y > view.between(-99, 99)) * 1.0
    tint = view.flat(view.colour((40, 90, 130), (30, 70, 60), (110, 120, 130), (15, 20, 35)))
    murk = view.between(0, 0.9) * wet
    power, shine, far = view.spread(3, 30), view.spread(4, 55), view.between(0, 0.9)
    white, foam = view.flat(240), view.random.choice([9, 9, view.between(0.6, 1.8)])
    down = far * view.y * (1 - view.y / view.height)

    def effect(picture: Picture, t: float) -> Picture:
        swell = view.bend(waves(t), 0 * down, down) * wet.astype(np.float32)
        water = surface(view, blend(picture, tint, murk), size / 3 * swell, power, shine)
        return blend(water, white, 2 * (swell - float(foam)))

    return effect
