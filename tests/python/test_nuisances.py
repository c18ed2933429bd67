# SPDX-License-Identifier: LGPL-2.1-or-later
"""What falls, drifts, dangles, glints or flickers begins no event, and hides no walker."""

import pytest
from filming import crossing, fade, infrared, walker
from nuisances import ARRIVES, GONE, NUISANCES, frozen
from watching import AFTERWARDS, expect_only, watch


@pytest.mark.parametrize("name", NUISANCES)
def test_nuisance(name):
    behind, before = NUISANCES[name]
    person = walker(crossing(ARRIVES))
    expect_only(watch(GONE + AFTERWARDS, *behind, person, *before), person)


def test_frozen_video():
    person = walker(crossing(ARRIVES))
    log = watch(GONE + AFTERWARDS, person, frozen())
    assert len(log.events) == 1
    assert log.events[0].begin == pytest.approx(ARRIVES, abs=1)
    assert log.share_boxed(person, start=ARRIVES + 5) >= 0.7


def test_lamp_off_and_infrared_on():
    """The switch may pass for a moment's movement."""

    def light(picture, t):
        if t < 4.8:
            return picture * (1 - 0.96 * fade(t, 4, 4.2))
        return infrared(picture) * (2 - fade(t, 4.8, 6.3))

    person = walker(crossing(ARRIVES))
    log = watch(GONE + AFTERWARDS, person, light, noise=3)
    expect_only(log, person, since=ARRIVES)
    assert len(log.events) <= 2
    assert all(event.end - event.begin < 3 for event in log.events[:-1])
