# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera that is covered, uncovered or turned says so, once, and at no other time."""

import numpy as np
import pytest
from filming import WIDTH, X, fade, grain, infrared, mix, yard
from watching import watch

full = pytest.mark.full


def cover(colour, start, stop=1000):
    """Something is drawn across the lens in half a second, and later away again."""
    surface = np.float32(colour) * (1 + 0.06 * grain(4, 50))

    def effect(picture, t):
        edge = (WIDTH + 60) * (fade(t, start, start + 0.5) - fade(t, stop, stop + 0.5))
        return mix(picture, surface, ((edge - X) / 60).clip(0, 1))

    return effect


def turn(share, seconds):
    """The camera pans by a share of the frame."""
    panorama = np.hstack([yard(0), yard(1)])

    def effect(picture, t):
        left = round(share * WIDTH * fade(t, 4, 4 + seconds))
        return panorama[:, left : left + WIDTH]

    return effect


def dim(share):
    return lambda picture, t: picture * (1 - (1 - share) * fade(t, 4, 4.3))


# The effect, and each message's kind with the time of its cause.
SITUATIONS = {
    "cloth_on_and_off": (cover((60, 45, 40), 4, 11), [("covered", 4), ("clear", 11)]),
    "white_paint": (cover((225, 225, 220), 4), [("covered", 4)]),
    "darkness": (dim(0.005), [("covered", 4)]),
    "dim_light": (dim(0.15), []),
    "passing_hand": (cover((120, 80, 70), 4, 5), []),
    "infrared": (lambda picture, t: infrared(picture) if t > 4 else picture, []),
    "knocked": (turn(0.5, 0.2), [("moved", 4)]),
    "turned_slowly": (turn(0.6, 3), [("moved", 7)]),
    "turned_away": (turn(1, 1), [("moved", 5)]),
    "nudged": (turn(0.1, 0.2), []),
}
ROUTINE = "cloth_on_and_off", "knocked"


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in ROUTINE else full) for name in SITUATIONS]
)
def test_tamper(name):
    effect, wanted = SITUATIONS[name]
    tampers = watch(18, effect, rate=10).tampers
    assert [kind for kind, _ in tampers] == [kind for kind, _ in wanted]
    for (_, posted), (_, cause) in zip(tampers, wanted, strict=True):
        assert cause - 0.5 <= posted <= cause + 5
