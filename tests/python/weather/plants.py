# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the wind moves and leaves in its place: plants, blinds and webs."""

import math

import numpy as np
from filming import Effect, Picture, cv2

from .view import View, blend, cover, line, lit

# Green, sunlit, against the light, dry, in flower, and in infrared.
FOLIAGE = (50, 100, 40), (130, 175, 60), (20, 30, 20), (170, 130, 60), (220, 150, 190), (230,) * 3


def leaves(view: View) -> Effect:
    """Stems close to the lens, with leaves or as bare blades, that swing about their roots."""
    size, pace, reach = view.spread(14, 130), view.spread(1, 6), view.spread(0.03, 0.35)
    side, has_leaves, gusts = view.random.integers(4), view.chance(0.75), view.gusts()
    wind, colour, stems = view.wobble(pace), view.colour(*FOLIAGE), []
    for _ in range(round(view.spread(2, 12 if has_leaves else 40))):
        along = view.between(0, 1)
        root = np.array([(along, 1.1), (along, -0.1), (-0.1, along), (1.1, along)][side])
        angle = math.pi / 2 * (-1, 1, 0, 2)[side] + view.random.normal(0, 0.4)
        # Each leaf's place along the stem, its angle, its size and its lightness.
        blades = view.random.uniform((0.3, -1.3, 0.6, 0.3), (1, 1.3, 1.2, 1), (7 * has_leaves, 4))
        stems.append((root * view.size, angle, view.spread(90, 330), view.wobble(pace), blades))
    body, focus = view.flat(colour), view.spread(0.5, 1 + size / 8)
    along = np.linspace(0, 1, 9)
    outline = np.r_[along, along[::-1]] + 0.24j * np.sin(np.pi * np.r_[along, 1 + along])

    def effect(picture: Picture, t: float) -> Picture:
        shape, light = view.blank(), view.blank()
        for root, angle, length, own, blades in stems:
            swing = reach * gusts(t) * (wind(t) + 0.6 * own(t))
            stem = complex(*root) + length * along * np.exp(1j * (angle + swing * (0.5 + along)))
            for layer, level in (shape, 1), (light, 0.6):
                line(layer, np.c_[stem.real, stem.imag], size / (14 if has_leaves else 6), level)
            for place, turn, scale, lightness in blades:
                flutter = 2 * reach * gusts(t) * own(2 * t + 9 * place)
                way = size * scale * np.exp(1j * (angle + swing + turn + flutter))
                points = np.interp(place, along, stem) + way * outline
                corners = [np.rint(16 * np.c_[points.real, points.imag]).astype(np.int32)]
                for layer, level in (shape, 1), (light, lightness + flutter / 2):
                    cv2.fillPoly(layer, corners, 255 * level, cv2.LINE_AA, 4)
                line(light, np.c_[points.real, points.imag][[0, 8]], size / 30, 0.3)
        return blend(picture, lit(body, 0.4 + cover(light, focus)), cover(shape, focus))

    return effect


def trees(view: View) -> Effect:
    """Crowns, bushes or a meadow, whose every part swings by its own amount and flutters."""
    grain, pace, reach = view.spread(3, 22), view.spread(1, 5), view.spread(2, 28)
    crown = view.noise(view.spread(50, 200), 0.5)(0) + view.between(-0.8, 0.8)
    texture = view.noise(grain, 0.6, stretch=view.spread(0.25, 1.5))
    shape = (3 * (1.5 * crown + texture(0))).clip(0, 1)
    light = (1 + view.between(0.15, 0.6) * view.noise(grain, 0.7)(0)).clip(0.1)
    body = lit(view.flat(view.colour(*FOLIAGE)), light)
    phase, gusts = view.between(0.2, 1.5) * view.noise(view.spread(30, 150))(0), view.gusts()
    flutter, tremble = view.noise(2 * grain, change=2 * pace), view.between(0, 0.25)
    # The picture's own texture may sway in place of drawn leaves.
    is_drawn = view.chance(0.6)

    def effect(picture: Picture, t: float) -> Picture:
        swing = np.sin(pace * t + phase) + 0.4 * np.sin(2.3 * pace * t + 2 * phase)
        across = reach * gusts(t) * (swing + tremble * flutter(t))
        if not is_drawn:
            across *= crown.clip(0, 1)
            return view.bend(picture, across, 0.3 * across * phase)
        down = 0.3 * across * phase
        return blend(picture, view.bend(body, across, down), view.bend(shape, across, down))

    return effect


def blinds(view: View) -> Effect:
    """Slats or a curtain's folds, which hang from the top and swing in a draught."""
    left, slat = view.between(-0.2, 0.7) * view.width, view.spread(8, 60)
    right, gap = left + view.between(0.2, 0.7) * view.width, view.random.choice([-1, -0.6, 0])
    swing, turn, gusts = view.wobble(view.spread(1, 4)), view.wobble(1.5), view.gusts()
    reach, folds = view.spread(4, 50), view.between(0.08, 0.4)
    cloth = view.flat(view.colour((235, 230, 215), (190, 190, 200), (150, 60, 60), (60, 70, 100)))
    billow = view.noise(view.spread(40, 160), change=view.spread(0.3, 2), stretch=0.4)
    opacity = view.between(0.6, 1)

    def effect(picture: Picture, t: float) -> Picture:
        x = view.x + reach * gusts(t) * view.y / view.height * (swing(t) + 0.5 * billow(t))
        wave = np.sin(math.tau / slat * x)
        slats = 4 * (wave - float(gap) + 0.25 * (1 + turn(t) * gusts(t)))
        shape = np.minimum(np.minimum(x - left, right - x), slats).clip(0, 1)
        return blend(picture, lit(cloth, 1 - folds + folds * wave), opacity * shape)

    return effect


def webs(view: View) -> Effect:
    """Threads that glow out of focus in infrared, perhaps with what is caught in them."""
    hub, reach = view.random.random(2) * view.size, view.spread(4, 45)
    ends = hub + view.random.normal(0, view.width / 1.5, (view.random.integers(1, 7), 2))
    swings, gusts = [view.wobble(view.spread(2, 9)) for _ in range(3)], view.gusts()
    width, lump = view.spread(2, 22), view.random.choice([0, view.between(1.5, 3)])
    white, opacity = view.flat(255), view.between(0.3, 1)

    def effect(picture: Picture, t: float) -> Picture:
        layer = view.blank()
        middle = hub + reach * gusts(t) * np.array([swings[0](t), swings[1](t)])
        for number, end in enumerate(ends):
            line(layer, [middle, end], width, 0.7 + 0.25 * swings[2](t + number))
        line(layer, [middle, middle], width * max(lump, 1))
        grey = cv2.merge([0.6 * cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3)
        return blend(grey, white, opacity * cover(layer, width / 3))

    return effect
