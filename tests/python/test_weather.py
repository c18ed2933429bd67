# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drawn weather that the weights were not fitted to begins few events, and hides no walker."""

import numpy as np
import pytest
from filming import HEIGHT, WIDTH, crossing, walker
from watching import watch
from weather import KINDS, View
from weather.light import fire

ARRIVES, SECONDS = 6, 9


def view_of(name, seed):
    # The last number sets these dice apart from the fit's.
    return View(np.random.default_rng([seed, *name.encode(), 2]), WIDTH, HEIGHT)


@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 9), marks=pytest.mark.full)])
def test_weather_is_quiet_and_hides_no_walker(seeds):
    false, missed = [], []
    for seed in seeds:
        for name, kind in KINDS.items():
            person = walker(crossing(ARRIVES, 70))
            log = watch(SECONDS, kind(view_of(name, seed)), person, rate=12)
            false += [(name, seed)] * any(boxes for t, boxes in log.frames.items() if t < ARRIVES)
            missed += [(name, seed)] * (not any(log.ids_on(person)))
    films = len(seeds) * len(KINDS)
    print(f"of {films} films: false objects in {false}, and no walker in {missed}")
    assert len(false) <= 0.15 * films, false
    assert len(missed) <= 0.07 * films, missed


@pytest.mark.parametrize("starts", [-9, 2], ids=["burning", "catching"])
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.full) for n in range(2, 10))]
)
def test_fire_begins_an_event(seed, starts):
    flames, _ = fire(view_of("fire", seed), starts)
    assert watch(7, flames, rate=12).events
