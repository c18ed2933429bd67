# SPDX-License-Identifier: LGPL-2.1-or-later
"""Light that flashes, sweeps or dapples, and fire, which is no nuisance."""

import math
from collections.abc import Callable

import numpy as np
from filming import Box, Effect, Picture, cv2, fade

from .view import Layer, View, blend, blur, cover, line, lit


def glow(view: View, place: np.ndarray, reach: np.ndarray | tuple[float, float]) -> Layer:
    across = np.exp(-(((view.x[0] - place[0]) / reach[0]) ** 2))
    return np.outer(np.exp(-(((view.y[:, 0] - place[1]) / reach[1]) ** 2)), across).astype("f")


def bolt(view: View, start: np.ndarray) -> Layer:
    layer, angle = view.blank(), view.random.choice([0, 0, view.between(-1.5, 1.5)])
    forks = [(start, view.spread(1, 5), angle, 40)]
    for point, width, angle, steps in forks:
        turns = angle + view.random.normal(0, 0.6, steps)
        points = point + 7 * np.c_[np.sin(turns), np.cos(turns)].cumsum(0)
        line(layer, points, width)
        for fork in points[view.random.random(steps) < 0.1 * (steps > 8)]:
            forks.append((fork, width / 2, angle + view.random.normal(0, 0.8), steps // 3))
    return cover(layer, 0.7) + 2 * cover(layer, 8)


def lightning(view: View) -> Effect:
    """Flashes light the clouds from within, and the land. Some show a bolt, and some linger."""
    above, dusk = view.above_skyline(0.5), view.spread(0.05, 0.6)
    field = view.noise(view.spread(30, 120), 0.55, view.random.normal(0, 5, 2), 0.05, 2)
    sky = view.flat(view.colour((120, 120, 150), (130, 110, 170), (110, 120, 130)))
    white, strikes = view.flat((235, 230, 255)), []
    for at in view.random.uniform(-0.3, 13, round(view.spread(3, 16))):
        place = view.random.uniform((0, -0.1), (1, 0.5)) * view.size
        light = view.spread(0.4, 3) * glow(view, place, view.spread(30, 300) * np.array([1.5, 1]))
        shape = bolt(view, place) if view.chance(0.5) else 0 * light
        strikes.append((at, view.spread(0.08, 1.2), view.wobble(25), light, shape))

    def effect(picture: Picture, t: float) -> Picture:
        light, bolts = 0 * view.x, 0 * view.x
        for at, length, flicker, its_light, shape in strikes:
            if 0 <= t - at < length:
                strength = max(0.7 + 0.6 * flicker(t), 0) * (1 - 0.6 * (t - at) / length)
                light, bolts = light + strength * its_light, bolts + 1.5 * strength * shape
        heaps = field(t)
        heaven = lit(sky, dusk * (1 + 0.15 * heaps) + light * (1 + 0.45 * heaps).clip(0.1))
        land = picture * float(dusk + 0.5 * light.mean())
        return blend(land, blend(heaven, white, bolts), above)

    return effect


def headlights(view: View) -> Effect:
    """Beams from out of view sweep over the scene at night, through railings or trees."""
    dark, tint = view.spread(0.08, 0.45), view.flat(view.colour((255, 235, 190), (235, 240, 255)))
    bars = view.noise(view.spread(8, 50), 0.3, view.random.normal(0, (90, 10)), 0, 0.3)
    contrast, haze, is_grey = view.random.choice([0, 0, 3]), view.between(0, 0.3), view.chance(0.4)
    sweeps = [
        (
            view.between(1, 11),
            view.random.random(2) * view.size,
            view.random.normal(0, (250, 50)),
            view.spread(25, 200) * view.random.uniform((1, 0.3), (1.5, 1)),
            view.between(0.4, 1.5),
        )
        for _ in range(view.random.integers(2, 5))
    ]

    def effect(picture: Picture, t: float) -> Picture:
        beams = 0 * view.x
        for at, place, velocity, reach, power in sweeps:
            beam = (1.5 * glow(view, place + velocity * (t - at), reach)).clip(0, 1)
            beams += power * math.exp(-((t - at) ** 2) / 2) * beam
        beams *= (1 + float(contrast) * bars(t)).clip(0, 1)
        seen = dark * picture + lit(tint * (picture / 255 + haze), beams)
        return cv2.merge([cv2.cvtColor(seen, cv2.COLOR_RGB2GRAY)] * 3) if is_grey else seen

    return effect


def shade(view: View) -> Effect:
    """The shadows of clouds that pass, or of leaves that sway."""
    depth, edge = view.between(0.25, 0.65), view.spread(0.5, 5)
    if view.chance(0.5):
        field = view.noise(view.spread(50, 200), 0.35, view.random.normal(0, (50, 15)), 0.1, 2.5)
        return lambda picture, t: lit(picture, 1 - depth * (edge * field(t)).clip(0, 1))

    leaves = view.noise(view.spread(10, 50), 0.6, change=view.spread(0.02, 0.5), stretch=2)
    swing, gusts, reach = view.wobble(view.spread(1, 4)), view.gusts(), view.spread(3, 25)
    give = reach * (1 + 0.5 * view.noise(120)(0))

    def effect(picture: Picture, t: float) -> Picture:
        way = give * (swing(t) * gusts(t))
        return lit(picture, 1 - depth * (edge * view.bend(leaves(t), way, way / 3)).clip(0, 1))

    return effect


def fire(view: View, starts: float) -> tuple[Effect, Callable[[float], Box | None]]:
    """Flames that catch at `starts` and grow, under their smoke. Returns their box too."""
    height = view.height * view.spread(0.15, 0.6)
    width, grows = height * view.between(0.25, 0.6), view.spread(0.5, 4)
    x, y = view.between(0.2, 0.8) * view.width, view.between(height + 10, view.height)
    tongues = view.noise(height / 5, 0.5, (0, -height * view.spread(1, 3)), 3, 0.5)
    puffs = view.noise(height / 2, 0.5, (0, -height / 2), 0.4)
    smoke, fumes = view.flat(view.between(30, 200)), view.between(0, 0.6)
    heats, colours = (
        (0, 0.3, 0.7, 1.2),
        ((200, 255, 255, 255), (40, 120, 210, 250), (0, 10, 60, 210)),
    )

    def effect(picture: Picture, t: float) -> Picture:
        size = fade(t, starts, starts + grows)
        if size < 0.05:
            return picture
        up, aside = (y - view.y) / (height * size), (view.x - x) / (width * size)
        heat = 1.2 * (1 - up - aside**2) + 0.45 * tongues(t) * up.clip(0, 1) + 9 * up.clip(max=0)
        plume = (1 + 0.5 * puffs(t) - (aside / (1 + up.clip(0) / 2)) ** 2) * up.clip(0, 1)
        picture = blend(picture, smoke, fumes * size * plume)
        picture = lit(picture, 1 + 0.6 * blur(heat.clip(0, 1), width / 2))
        flames = cv2.merge([np.interp(heat, heats, levels).astype("f") for levels in colours])
        return blend(picture, flames, 6 * heat)

    def box(t: float) -> Box | None:
        size = fade(t, starts, starts + grows)
        return (x - width * size, y - height * size, x + width * size, y) if size > 0 else None

    return effect, box
