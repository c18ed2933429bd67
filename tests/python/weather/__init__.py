# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drawn nuisances of which chance chooses every detail, so that no two films are alike.

Each kind takes a View and returns an Effect. The fit learns from them, and the tests draw others.
"""

from . import air, light, plants, water
from .view import View

KINDS = {
    "clouds": air.clouds,
    "mist": air.mist,
    "snow": air.snow,
    "rain": air.rain,
    "insects": air.insects,
    "glass": water.glass,
    "splashes": water.splashes,
    "ripples": water.ripples,
    "lightning": light.lightning,
    "headlights": light.headlights,
    "shade": light.shade,
    "leaves": plants.leaves,
    "trees": plants.trees,
    "blinds": plants.blinds,
    "webs": plants.webs,
}

__all__ = ["KINDS", "View"]
