# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes of drawn films, in which chance chooses what moves, how, and among which nuisances."""

import math
from collections.abc import Callable, Iterator
from typing import cast

import filming
import numpy as np
from filming import HEIGHT, WIDTH, Effect, Picture, Stroke, Thing, X, Y, cv2, fade, grain, yard
from labelled import split
from nuisances import NUISANCES, falling, night, wet_glass, wind
from takes import Boxes, Edit, Take, Video, shoot

Random = np.random.Generator
# How far something has gone at a time, in pixels.
Course = Callable[[float], float]
# Frames are cut to this many rows, a multiple of 8.
ROWS = HEIGHT // 8 * 8


def spread(random: Random, low: float, high: float) -> float:
    """Each doubling between the two is as likely."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def paint(random: Random) -> filming.Colour:
    grey, tint = random.choice([random.uniform(15, 80), random.uniform(160, 245)]), random.random()
    red, green, blue = (grey + 70 * tint**2 * random.standard_normal(3)).clip(0, 255)
    return red, green, blue


def figure(random: Random, size: float, first_kind: int = 0) -> Callable[[float], list[Stroke]]:
    """A walker, a car, a disc or a slab around 0, 0, by how far it has gone."""
    kind, colour, other = random.integers(first_kind, 6), paint(random), paint(random)
    if kind < 3:
        person = filming.walker(lambda way: way, size, size / 2, colour, other)
        return lambda way: shifted(person.strokes(way), -way, 0)
    half = size / 2 * (0, random.uniform(0.2, 0.7), 0.6)[kind - 3]
    body: list[Stroke] = [(colour, (-half, 0), (half, 0), size - half)]
    if kind == 5 and random.random() < 0.5:
        # Its windscreen is as grey as the road.
        roof = (colour, (-half, -0.6 * size), (half, -0.6 * size), size / 7)
        return lambda way: [*body, roof]
    return lambda way: body + [(other, (-half / 2, 0), (half / 3, 0), size / 3)] * (kind == 5)


def shifted(strokes: list[Stroke], x: float, y: float, scale: float = 1) -> list[Stroke]:
    return [
        (colour, (x + a * scale, y + b * scale), (x + c * scale, y + d * scale), width * scale)
        for colour, (a, b), (c, d), width in strokes
    ]


def mover(random: Random, size: float, angle: float, course: Course, start: float = 0) -> Thing:
    """It is near the middle when its course is 0, and is absent before `start`."""
    shape = figure(random, size)
    x, y = random.uniform(0.25, 0.75, 2) * (WIDTH, ROWS)
    nearing = random.choice([0, random.uniform(-1, 1)]) / WIDTH

    def strokes(t: float) -> list[Stroke]:
        way = course(t)
        if t < start or abs(way) > WIDTH + size:
            return []
        at = x + way * math.cos(angle), y + way * math.sin(angle)
        return shifted(shape(way), *at, math.exp(nearing * way))

    return Thing(strokes, random.choice([1, 1, 1, random.uniform(0.25, 0.7)]))


def passers(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """One or several that cross the view, and the seconds that they take."""
    count = random.choice([1, 1, 1, 2, 3, 6])
    size = spread(random, 7, 220 if count == 1 else 50)
    speed = min(max(size * spread(random, 0.4, 9), 15), 900)
    angle = random.choice([0, math.pi, math.pi / 2, random.uniform(0, 2 * math.pi)])
    reach = (abs(math.cos(angle)) * WIDTH + abs(math.sin(angle)) * ROWS) * 0.75 + size / 2
    if random.random() < 0.25:
        reach *= random.uniform(0, 0.5)

    def course(delay: float, pace: float) -> Course:
        return lambda t: pace * (t - arrives - delay) - reach

    delays = random.uniform(0, 2, count) * (count > 1)
    paces = speed * random.uniform(0.85, 1.15, count)
    things = [
        mover(random, size * random.uniform(0.8, 1.2), angle, course(delay, pace), arrives + delay)
        for delay, pace in zip(delays, paces, strict=True)
    ]
    return things, min(2 * reach / speed + max(delays), 9)


def traffic(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """Lanes that are never empty, in perspective, with a jam of specks in the distance."""
    x, y, size = random.uniform(0.3, 0.7) * WIDTH, random.uniform(-60, 30), spread(random, 30, 70)
    pace, way = random.uniform(0.8, 2), random.choice([-1, 1])

    def vehicle(lane: float, passes: float, shape: Callable[[float], list[Stroke]]) -> Thing:
        def strokes(t: float) -> list[Stroke]:
            distance = 1 + way * math.copysign(pace, lane) * (t - passes)
            scale = 1 / max(distance, 0.1)
            near = shifted(shape(0), x + lane * scale, y + (ROWS - y) * scale, scale)
            return near if 0.6 < distance < 7 else []

        return Thing(strokes)

    return [
        vehicle(lane * 2.2 * size, passes, figure(random, size * random.uniform(0.7, 1.1), 3))
        for lane in (-1.6, -0.6, 0.6, 1.6)
        for passes in random.uniform(1.5, 4, 6).cumsum() - 5
    ], 10


def stopper(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """It comes, or is there from the first frame, stays, and goes on or back."""
    size, drive, stay = spread(random, 15, 200), random.uniform(1, 3), spread(random, 1, 12)
    reach, way = 0.8 * WIDTH + size / 2, random.choice([-1, 1])
    sway, stops = (
        random.choice([0, 0.04 * size]),
        random.choice([0, arrives + drive, arrives + drive]),
    )

    def course(t: float) -> float:
        coming = fade(t, stops - drive, stops) - 1
        going = way * fade(t, stops + stay, stops + stay + drive)
        return reach * (coming + going) + sway * math.sin(2 * t)

    thing = mover(random, size, random.choice([0, math.pi]), course)
    return [thing], stops + stay + drive + 3 - arrives


def creeper(random: Random, arrives: float) -> tuple[list[Thing], float]:
    size, start = spread(random, 9, 40), random.choice([0, arrives])
    speed = size * spread(random, 0.06, 0.3)
    return [mover(random, size, random.uniform(0, 7), lambda t: speed * t, start)], 22


def nearer(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """Someone far away who comes towards the camera or goes, and so hardly gets anywhere."""
    shape = figure(random, 1)
    size, growth = spread(random, 14, 50), random.choice([-1, 1]) * random.uniform(0.03, 0.15)
    x, y, vx = *random.uniform(0.25, 0.75, 2) * (WIDTH, ROWS), random.uniform(-0.15, 0.15) * size
    start = random.choice([0, arrives])

    def strokes(t: float) -> list[Stroke]:
        scale = size * math.exp(growth * t)
        return shifted(shape(0.7 * t), x + vx * t, y + scale - size, scale) if t >= start else []

    return [Thing(strokes, random.uniform(0.4, 1))], 6


def caller(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """Something large that is suddenly there, as in a stream that stalled, and hardly moves."""
    size, speed = spread(random, 45, 200), random.choice([0, random.uniform(0, 12)])
    return [mover(random, size, random.uniform(0, 7), lambda t: speed * t, arrives)], 0.7


def dot(random: Random, arrives: float) -> tuple[list[Thing], float]:
    """A far bird."""
    size, speed, angle = random.uniform(3, 6), spread(random, 25, 120), random.uniform(-0.6, 0.6)
    return [mover(random, size, angle, lambda t: speed * (t - arrives - 1.5), arrives)], 3


def weather(random: Random) -> list[Effect]:
    seed, kind = int(random.integers(100)), random.integers(5)
    if kind < 2:
        return [wind(seed, spread(random, 2, 22), spread(random, 0.8, 5))]
    if kind < 4:
        return [wet_glass(seed, int(spread(random, 2, 30)), spread(random, 2, 6))]
    count, size = int(spread(random, 15, 90)), random.uniform(2, 6)
    return [night, falling(count, (255, 255, 255), size, spread(random, 30, 200), size / 4)]


def lights(random: Random) -> Effect:
    """A lamp that is switched, or a change all over, and back again."""
    x, y, radius = *random.uniform(0, (WIDTH, HEIGHT)), spread(random, 20, 300)
    gain = 1 + random.uniform(-0.6, 0.9) * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / radius**2)
    on, off, ramp = random.uniform(1, 3), random.uniform(4, 8), spread(random, 0.02, 2)
    return lambda picture, t: filming.mix(
        picture, picture * gain, fade(t, on, on + ramp) - fade(t, off, off + ramp)
    )


def blips(random: Random, rate: float) -> Effect:
    """Solid patches that last for a frame or two, as damage and insects at the lens do."""
    marks: dict[int, list[Stroke]] = {}
    for number in random.integers(0, round(10 * rate), 6):
        at = random.uniform(0, (WIDTH, ROWS))
        strokes = shifted(figure(random, spread(random, 8, 90))(0), *at)
        marks |= {number + i: strokes for i in range(1 + (rate > 12 and random.random() < 0.5))}
    return lambda picture, t: Thing(lambda t: marks.get(round(t * rate), []))(picture, t)


def sheet(random: Random, start: float) -> Effect:
    """A wide stretch at the frame's side that turns into other texture, as a tarpaulin does."""
    covered = random.uniform(30, 90) > X
    folds = 40 * grain(int(random.integers(4)), 5)
    return lambda picture, t: picture + covered * np.roll(folds, int(3 * t), axis=0) * (t > start)


def leftover(random: Random, carrier: Thing, at: float) -> Effect:
    """Something small that the carrier puts down or picks up, or that vanishes by itself."""
    box = carrier.box(at) or (100, 60, 140, 100)
    x, y, size = (box[0] + box[2]) / 2, box[3], min(box[2] - box[0], box[3] - box[1]) / 2
    colour = paint(random)
    item = Thing(lambda t: [(colour, (x, y - size), (x, y), size)])
    is_left = random.random() < 0.6
    return lambda picture, t: item(picture, t) if (t > at) == is_left else picture


def scenery(random: Random) -> Picture:
    if random.random() < 0.6:
        return yard(int(random.integers(6)))
    rough = random.choice([0, 3, 12]) * grain(int(random.integers(4)), random.choice([2, 6]))
    return np.float32(random.uniform(95, 145) + random.uniform(-15, 15, 3)) + rough


def film(
    random: Random,
    ground: Picture,
    effects: list[Effect],
    things: list[Thing],
    seconds: float,
    rate: float,
) -> Video:
    hiss = random.choice([0, 2, 2, 4]) * random.standard_normal((2 * ROWS, WIDTH, 1), np.float32)
    video = Video(None, "", [], rate)
    labels: list[Boxes] = []
    for t in np.arange(round(seconds * rate)) / rate:
        picture, top = ground, random.integers(ROWS)
        for effect in effects:
            picture = effect(picture, t)
        seen = cv2.convertScaleAbs(np.maximum(picture[:ROWS] + hiss[top : top + ROWS], 0))
        video.frames.append(split(cv2.cvtColor(seen, cv2.COLOR_RGB2YUV_I420)))
        boxes = [(*box[:3], min(box[3], ROWS), 1) for thing in things if (box := thing.box(t))]
        labels.append(np.reshape([box for box in boxes if box[3] > box[1]], (-1, 5)))
    video.boxes = labels
    return video


def any_edit(random: Random) -> Edit:
    return Edit(
        "film",
        mirrored=random.random() < 0.5,
        turned=random.random() < 0.3,
        scale=random.choice([1, 1, 1, 2]),
        properties=random.choice(["", "", "adaptive-rate=true"]),
    )


def film_takes(seed: int) -> Iterator[Take]:
    """Two of the tests' nuisances with a walker, some weather, and things of each kind."""
    random = np.random.default_rng(seed)
    effects: list[Effect]
    for number in 2 * seed, 2 * seed + 1:
        name = list(NUISANCES)[number % len(NUISANCES)]
        behind, before = cast(tuple[list[Effect], list[Effect]], NUISANCES[name])
        # Half are as the tests have them, but for the noise and the walker.
        varies = seed // (len(NUISANCES) // 2) % 2
        arrives, picture = random.uniform(10, 13), yard(varies * int(random.integers(6)))
        speed = random.choice([-1, 1]) * random.uniform(45, 90)
        person = filming.walker(filming.crossing(arrives, speed), random.uniform(36, 64))
        effects, rate = [*behind, person, *before], random.choice([8, 12, 20]) if varies else 15
        video = film(random, picture, effects, [person], arrives + 4, rate)
        video.name = name
        yield shoot(video, any_edit(random) if varies else Edit("film", properties=""))

    things, _ = passers(random, 7)
    rate = random.choice([2, 4, 8, 15, 15])
    picture = scenery(random)
    effects = [*things, *weather(random)]
    video = film(random, picture, effects, things, 11, rate)
    yield shoot(video, any_edit(random))

    rare = creeper, nearer, traffic, nearer
    for kind in passers, passers, passers, stopper, caller, dot, rare[seed % len(rare)]:
        arrives, picture = random.choice([0.3, 1, 3]), scenery(random)
        things, seconds = kind(random, arrives)
        rates = [1, 1, 2, 5, 10, 15, 25, 30] if kind in (passers, caller) else [5, 10, 15]
        rate = random.choice(rates)
        effects = [*things]
        if random.random() < 0.3:
            effects.append(lights(random))
        if rate >= 5 and random.random() < 0.4:
            effects.append(blips(random, rate))
        if random.random() < 0.2:
            effects.append(night)
        if kind in (passers, stopper) and random.random() < 0.3:
            effects.insert(0, leftover(random, things[0], arrives + seconds / 2))
            seconds += 3
        video = film(random, picture, effects, things, arrives + seconds + max(0.5, 1 / rate), rate)
        edit = any_edit(random)
        edit.properties += " min-area-ratio=0.00005" * (kind is dot)
        yield shoot(video, edit)


def newcomer_takes(seed: int) -> Iterator[Take]:
    """Someone arrives while something larger stirs at the frame's side."""
    random = np.random.default_rng([seed, 1])
    for kind in caller, passers:
        arrives = random.uniform(2, 4)
        things, seconds = kind(random, arrives)
        effects: list[Effect] = [sheet(random, random.uniform(0, 2)), *things]
        video = film(random, scenery(random), effects, things, arrives + min(seconds, 3), 15)
        yield shoot(video, any_edit(random))


def foliage_takes(seed: int) -> Iterator[Take]:
    """Sprays of leaves that swing about their places, before more of the same."""
    random = np.random.default_rng([seed, 2])
    pace, start, colour = spread(random, 1.5, 6), random.choice([0, 2]), paint(random)

    def spray() -> Thing:
        x, y = random.uniform(0.3, 0.7, 2) * (WIDTH, ROWS)
        size, phase = spread(random, 5, 14), random.uniform(0, 2 * math.pi)
        reach, flutter = size * random.uniform(0.3, 1.2), random.uniform(0.8, 1.2, 99)

        def strokes(t: float) -> list[Stroke]:
            moving = max(t - start, 0)
            at = x + reach * math.sin(pace * moving + phase), y
            return [(colour, at, at, size * flutter[int(8 * moving)])]

        return Thing(strokes)

    ground = scenery(random) + random.choice([0, 15, 30]) * grain(int(random.integers(4)), 3)
    sprays: list[Effect] = [spray() for _ in range(random.integers(3, 10))]
    video = film(random, ground, sprays, [], 11, 15)
    video.name = "foliage"
    yield shoot(video, any_edit(random))


def overlaid_takes(clip: Video, length: float = 12) -> Iterator[Take]:
    """Drawn things that cross a real clip's quiet stretches."""
    random = np.random.default_rng(list(clip.name.encode()))
    for start in np.arange(0, len(clip.frames) / clip.rate - length, length):
        if not clip.is_quiet(start, start + length):
            continue

        def ground(_: Picture, t: float, start: float = start) -> Picture:
            luma, *chroma = clip.frames[int((start + t) * clip.rate)]
            i420 = np.vstack([luma, np.reshape(chroma, (-1, luma.shape[1]))])
            rgb = cv2.cvtColor(i420, cv2.COLOR_YUV2RGB_I420)
            return cv2.resize(rgb, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)

        things, _ = passers(random, random.uniform(3, 7))
        effects: list[Effect] = [ground, *things]
        video = film(random, X, effects, things, length, min(clip.rate, 15))
        video.camera, video.name = clip.camera, clip.name
        yield shoot(video, Edit("overlaid"))
