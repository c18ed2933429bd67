# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores a replay's events and counts, by the rules of the clips' own scripts."""

import numpy as np
from replay import DIRECTIONS, replay
from takes import MARGIN, Interval, Take

# The seconds between the moments that are scored.
STEP = 0.02


def intervals_of(take: Take) -> list[Interval]:
    """Its own, or else the one in which it has boxes."""
    if take.intervals is not None:
        return take.intervals
    shown = [
        n for n, boxes in enumerate(take.boxes or []) if boxes is not None and any(boxes[:, 4])
    ]
    return [(shown[0] / take.rate, shown[-1] / take.rate, True)] if shown else []


def score_events(take: Take, weights: bytes | None) -> np.ndarray:
    """Intervals found, and to find; false events; quiet seconds in alarm, and in all."""
    times = np.arange(0, take.seconds, STEP)

    def during(start: float, end: float) -> np.ndarray:
        return (times >= start - STEP) & (times <= end)

    events = [during(*event) for event in replay(take.regions, weights).events]
    alarm, quiet = np.any([times < 0, *events], axis=0), times >= 0
    for start, end, _ in intervals_of(take):
        quiet &= ~during(start - MARGIN, end + MARGIN)
    musts = [during(start, end) for start, end, must in intervals_of(take) if must]
    musts = [must for must in musts if must.any()]
    found = sum(alarm[must].mean() >= 0.5 for must in musts)
    false = sum(quiet[event].all() for event in events)
    return np.array([found, len(musts), false, STEP * np.sum(alarm & quiet), STEP * quiet.sum()])


def score_counts(take: Take, weights: bytes | None) -> np.ndarray:
    """Crossings too many or too few, and true ones."""
    # A turned picture has no ground for a foot to stand on.
    ways = replay(take.regions, weights, take.line, take.variant == "turned").crossings[:, 1]
    wrong = (abs(sum(ways == DIRECTIONS.index(way)) - n) for way, n in take.crossings.items())
    return np.array([sum(wrong), sum(take.crossings.values())])
