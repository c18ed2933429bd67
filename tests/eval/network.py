# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fits the network of gstclscore.c.

Labels say that something moves at a time, and not which track it is. So it learns from bags of
rows, each scored by its best row: multiple-instance learning. A feature with a sign can move the
score only that way, so that, for one, going further never counts against a track.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from replay import FEATURES, FIRST_FEATURE, HEIGHT, SERIAL, SIGNS, TIME, UNITS, WIDTH, X, Y, replay
from takes import MARGIN, Take

# The seconds that a bag spans: of a movement, of a track that is known to be an object, and of
# one that is known to be none.
MOVEMENT_WINDOW, OBJECT_WINDOW, QUIET_WINDOW = 3, 0.3, 3
# The intersection over union from which a track is a labelled object.
LEAST_OVERLAP = 0.3
# What each mistake costs: to miss a movement, and to take a quiet track for an object in real
# footage, in the few takes of a named nuisance, and in the many other generated ones.
MISS_COST, FALSE_COST, NUISANCE_COST, GENERATED_FALSE_COST = 22, 3.5, 18, 1
# The same in drawn weather, and the most quiet bags of one take that are kept. Snow has thousands.
WEATHER_COST, MOST_QUIET_BAGS = 2.6, 120
# To miss a labelled object that has had a track for so many seconds, to be later than that with
# its box, and to leave one of its windows without a box.
LEAST_SIGHT, TRACK_COST, LATE_COST, BOX_COST = 0.4, 1.1, 0.5, 0.15
# The last of those in the generated situations, which are few, and are judged by their boxes.
CASE_BOX_COST = 3
# What a miss costs more if the object fills the frame, since that one is at the door. It counts
# only in films where no nuisance can lie on the object's box.
NEAR_COST = 70
# To miscount a crossing, and the mean of beside_larger from which a track may be a part.
CROSSING_COST, PART_CLOSENESS = 8, 0.4

# The network is the mean of several that start by different chances, whose quirks cancel out.
MEMBERS = 4
# Each round takes every bag's best rows, and then takes steps on those alone.
ROUNDS, BEST_ROWS, STEPS, BATCH = 12, 3, 250, 2048
LEARNING_RATE, WEIGHT_DECAY = 0.02, 4e-5
# Noise on each feature, in its deviations, so that no fine distinction is learnt.
NOISE = 0.35
# The share of movements for which the mask may have no region.
DOUBT = 0.002


@dataclass
class Bags:
    # Each bag's rows of features, one after the other.
    rows: np.ndarray
    sizes: np.ndarray
    is_object: np.ndarray
    costs: np.ndarray
    # Bags are held out by their take's camera, or by its name, which is a kind of weather.
    cameras: np.ndarray
    names: np.ndarray


def groups(rows: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
    order = keys.argsort(kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []


def overlaps(take: Take, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row: whether it is a labelled object, and whether it is surely none."""
    matches, clear = np.zeros((2, len(rows)), bool)
    frames = np.rint(rows[:, TIME] * take.rate).astype(int)
    for indices in groups(np.arange(len(rows)), frames):
        boxes = (take.boxes or [])[frames[indices[0]]]
        if boxes is None:
            continue
        low = rows[indices, None, X : Y + 1]
        size = rows[indices, None, WIDTH : HEIGHT + 1]
        sides = np.minimum(low + size, boxes[:, 2:4]) - np.maximum(low, boxes[:, :2])
        common = sides.clip(0).prod(-1)
        union = size.prod(-1) + (boxes[:, 2:4] - boxes[:, :2]).prod(-1) - common
        fits = boxes[:, 4] * common > LEAST_OVERLAP * union
        matches[indices] = fits.any(1)
        # It lies within an object that another track has.
        within = fits.any(0) & (common > 0.8 * size.prod(-1))
        is_part = within.any(1) & ~fits.any(1) & (take.variant != "scene")
        clear[indices] = is_part | np.all(sides.min(-1) < -2, axis=1)
    return matches, clear


def crossers(take: Take, rows: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
    """The rows past a counted line of each track that crosses it, and whether it is an object.
    If more cross than truly do, those that lie closest to something larger are its parts."""
    start, end = np.reshape(take.line.split(","), (2, 2)).astype(float) * take.size
    normal = (end - start)[::-1] * (1, -1) / np.linalg.norm(end - start)
    beside, found = FIRST_FEATURE + FEATURES.index("beside_larger"), []
    for track in groups(rows, rows[:, SERIAL]):
        sizes = track[:, WIDTH : HEIGHT + 1]
        middles = track[:, X : Y + 1] + sizes / 2 - start
        aside = middles @ normal / (sizes @ abs(normal))
        aside *= np.sign(aside[-1])
        along = middles[abs(aside).argmin()] @ (end - start) / np.sum((end - start) ** 2)
        if aside[0] < 0 and aside[-1] > 0.25 and 0 < along < 1:
            near = abs(aside) <= max(abs(aside).min(), 1)
            found.append((track[near, beside].mean(), track[near & (aside > 0)]))
    found.sort(key=lambda crosser: crosser[0])
    for number, (closeness, past) in enumerate(found):
        is_object = number < sum(take.crossings.values())
        if len(past) and is_object == (closeness < PART_CLOSENESS):
            yield past, is_object


def bags_of(take: Take) -> Iterator[tuple[np.ndarray, bool, float]]:
    """Rows, whether an object is among them, and what a mistake costs."""
    rows = replay(take.regions, with_tracks=True).tracks
    times, tracks = rows[:, TIME], rows[:, SERIAL] * 1e6
    if take.intervals is None:
        matches, quiet = overlaps(take, rows)
        for track in groups(rows[matches], tracks[matches]):
            bags = groups(track, track[:, TIME] // OBJECT_WINDOW)
            sight = track[:, TIME] - track[0, TIME]
            if sight[-1] + 1 / take.rate >= LEAST_SIGHT:
                share = np.exp(track[:, FIRST_FEATURE + FEATURES.index("area")]).max()
                share *= take.variant == "film" and not take.name
                yield track, True, TRACK_COST + NEAR_COST * share
                yield track[sight <= LEAST_SIGHT], True, LATE_COST + NEAR_COST * share
            cost = CASE_BOX_COST if take.variant == "case" else BOX_COST
            yield from ((bag, True, cost * min(1, 4 / len(bags) ** 0.5)) for bag in bags)
    else:
        quiet = np.ones(len(rows), bool)
        for start, end, must in take.intervals:
            quiet &= (times < start - MARGIN) | (times > end + MARGIN)
            start, end = max(start, 0), min(end, take.seconds)
            if must and end - start > MARGIN:
                during = (times >= start) & (times < end)
                count = max(round((end - start) / MOVEMENT_WINDOW), 1)
                bags = groups(rows[during], (times[during] - start) * count // (end - start))
                yield from ((bag, True, MISS_COST / count**0.5) for bag in bags)

    if take.line:
        yield from ((*crosser, CROSSING_COST) for crosser in crossers(take, rows))
    cost = FALSE_COST if take.camera else NUISANCE_COST if take.name else GENERATED_FALSE_COST
    cost = WEATHER_COST if take.variant == "weather" else cost
    bags = groups(rows[quiet], (tracks + times // QUIET_WINDOW)[quiet])
    # The longer a track lasts, the more like an object it is.
    chances = np.array([min(MOST_QUIET_BAGS * len(bag) / quiet.sum(), 1) for bag in bags])
    chances = chances if len(bags) > MOST_QUIET_BAGS else np.ones(len(bags))
    for bag, chance, dice in zip(
        bags, chances, np.random.default_rng(0).random(len(bags)), strict=True
    ):
        if dice < chance:
            yield bag, False, cost / chance


def collect(takes: list[Take]) -> Bags:
    found = [
        (bag[:, FIRST_FEATURE:].astype(np.float32), *facts, take.camera or "", take.name)
        for take in takes
        for bag, *facts in bags_of(take)
    ]
    bags, *columns = zip(*found, strict=True)
    return Bags(np.concatenate(bags), np.array([len(bag) for bag in bags]), *map(np.array, columns))


def softsign(sums: np.ndarray) -> np.ndarray:
    return sums / (1 + abs(sums))


def fit_member(bags: Bags, held_out: list[str], seed: int) -> list[np.ndarray]:
    random, units = np.random.default_rng(seed), UNITS // MEMBERS
    used = ~np.isin(bags.cameras, held_out) & ~np.isin(bags.names, held_out)
    rows, sizes = bags.rows[used.repeat(bags.sizes)], bags.sizes[used]
    is_object, costs = bags.is_object[used], bags.costs[used]
    starts, owners = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
    typical = np.median(rows[is_object[owners]], axis=0)
    mean, deviation = rows.mean(0), rows.std(0) + 1e-3
    rows = (rows - mean) / deviation

    first = 0.1 * (random.standard_normal((len(FEATURES), units), np.float32) + SIGNS[:, None])
    bias = random.standard_normal(units, np.float32)
    output, offset = np.full(units, 0.3, np.float32), np.zeros(1, np.float32)
    values = [first, bias, output, offset]
    moments = [[np.zeros_like(value) for value in values] for _ in range(2)]

    for step in range(ROUNDS * STEPS):
        if step % STEPS == 0:
            odds = softsign(rows @ first + bias) @ output + offset
            ranked = np.argsort(1e3 * owners - odds, kind="stable")
            places = np.minimum(np.arange(BEST_ROWS) ** 2, sizes[:, None] - 1)
            candidates = rows[ranked[starts[:, None] + places]]
            # Bags that are plainly right teach little, so they are drawn less, and weigh more.
            wrong = odds[ranked[starts]] * np.where(is_object, -1, 1)
            chances = costs * (0.03 + 1 / (1 + np.exp(-wrong - 2)))
            chances /= chances.sum()
            shares = (costs / costs[is_object].sum() / chances / BATCH).astype(np.float32)
            batches = random.choice(len(sizes), (STEPS, BATCH), p=chances)

        batch = batches[step % STEPS]
        seen = candidates[batch] + NOISE * random.standard_normal(
            (BATCH, 1, len(FEATURES)), np.float32
        )
        sums = (seen.reshape(-1, len(FEATURES)) @ first + bias).reshape(BATCH, BEST_ROWS, units)
        odds = softsign(sums) @ output + offset
        best = np.arange(BATCH), odds.argmax(1)
        seen, sums, score = seen[best], sums[best], 1 / (1 + np.exp(-odds[best]))

        missed = (score - 1) * score / (score + DOUBT)
        error = np.where(is_object[batch], missed, score) * shares[batch]
        back = error[:, None] * output / (1 + abs(sums)) ** 2
        gradients = (
            seen.T @ back + WEIGHT_DECAY * first,
            back.sum(0),
            error @ softsign(sums) + WEIGHT_DECAY * output,
            error.sum(keepdims=True),
        )
        # Adam, with a rate that falls to nothing.
        rate = LEARNING_RATE * (1 - step / (ROUNDS * STEPS))
        for value, gradient, speed, power in zip(values, gradients, *moments, strict=True):
            speed += 0.1 * (gradient - speed)
            power += max(0.01, 1 / (step + 1)) * (gradient**2 - power)
            value -= rate * speed / (np.sqrt(power) + 1e-8)
        first *= first * SIGNS[:, None] >= 0
        output *= output > 0

    first /= deviation[:, None]
    return [first, bias - mean @ first, output, offset, typical]


def fit(bags: Bags, held_out: list[str]) -> list[np.ndarray]:
    """Returns the fields of a GstClWeights."""
    members = (fit_member(bags, held_out, seed) for seed in range(MEMBERS))
    first, bias, output, offset, typical = zip(*members, strict=True)
    fields = np.hstack(first), np.hstack(bias), np.hstack(output) / MEMBERS, np.mean(offset, 0)
    return [field.round(4) for field in (*fields, typical[0])]


def pack(weights: list[np.ndarray]) -> bytes:
    return b"".join(member.astype(np.float32).tobytes() for member in weights)
