# SPDX-License-Identifier: LGPL-2.1-or-later
"""What must be found, keep its id, and let its event end."""

import math

import numpy as np
import pytest
from filming import PATH, WIDTH, Thing, X, Y, car, crossing, fade, grain, in_front, walker, yard
from watching import AFTERWARDS, expect_only, overlap, watch

full = pytest.mark.full
SHADOW = 75, 75, 68

# The thing, the time at which it has gone, and what is in front of it.
WALKERS = {
    "plain": (walker(crossing(3)), 9.5, []),
    "faint": (walker(crossing(3), opacity=0.3), 9.5, []),
    "far": (walker(crossing(3, 22, 5), height=15, ground=104), 18, []),
    "slow": (walker(crossing(3, -9)), 42, []),
    "running": (walker(crossing(3, 220)), 5, []),
    "dark_as_a_shadow": (walker(crossing(3), 48, 170, SHADOW, SHADOW, SHADOW), 9.5, []),
    "at_dusk": (walker(crossing(3)), 9.5, [lambda picture, t: picture * 0.18]),
    "behind_a_fence": (walker(crossing(3)), 9.5, [in_front((X % 8 < 3) & (Y > 95) & (Y < 156))]),
    "behind_a_rail": (walker(crossing(3)), 9.5, [in_front(abs(Y - 126) < 4)]),
    "behind_a_wall": (walker(crossing(3)), 9.5, [in_front(abs(Y - 145) < 14)]),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name == "faint" else full) for name in WALKERS]
)
def test_walker(name):
    person, gone, before = WALKERS[name]
    log = watch(gone + AFTERWARDS, person, *before)
    expect_only(log, person)
    assert np.mean([len(boxes) > 1 for t, boxes in log.frames.items() if person.box(t)]) < 0.1


def slab(colour, size, course, start=0, stop=math.inf):
    """A plain upright shape on the path."""

    def strokes(t):
        x, y = course(t), PATH - size / 2
        return [(colour, (x, y), (x, y - size / 2), size)] if start <= t < stop else []

    return Thing(strokes)


FLAT = np.float32([140, 120, 100]) + 0 * X
PLAIN_OBJECTS = {
    "walker": (walker(crossing(3)), None),
    # Its luma is the scenery's.
    "other_hue": (slab((100, 136, 123), 26, crossing(3)), FLAT + 3 * grain(1, 2)),
    "very_large": (slab((40, 60, 130), 130, crossing(3, 120, 66)), None),
    "in_mid_frame": (slab((230, 230, 230), 26, crossing(0), start=3), None),
    "dark_as_a_shadow": (slab((105, 101, 94), 26, crossing(3)), None),
    "walker_dark_as_a_shadow": (WALKERS["dark_as_a_shadow"][0], None),
    "car_for_half_a_second": (car(crossing(3, 820, 45)), None),
}


@pytest.mark.parametrize("name", PLAIN_OBJECTS)
def test_plain_object_has_a_box_within_half_a_second(name):
    thing, scenery = PLAIN_OBJECTS[name]
    log = watch(10 + AFTERWARDS, thing, scenery=scenery)
    whole = next(t for t in log.frames if thing.box(t, 0.9))
    assert log.share_boxed(thing, stop=whole + 0.5) > 0
    assert len(log.events) == 1
    assert 3 <= log.events[0].begin <= whole


def test_someone_who_appears_beside_something_large():
    """A sheet stirs at the frame's side, and the newcomer hardly moves."""
    figure = walker(lambda t: 170 + 10 * t, 100)
    newcomer = Thing(lambda t: figure.strokes(t) if t >= 3 else [])

    def sheet(picture, t):
        return picture + (X < 60) * np.roll(40 * grain(1, 5), int(3 * t), axis=0) * (t > 1)

    assert watch(4, sheet, newcomer).share_boxed(newcomer, stop=3.5) > 0


@pytest.mark.parametrize("properties", ["", "adaptive-rate=true"])
@pytest.mark.parametrize("thing", [walker, car])
def test_what_is_in_view_at_the_start(thing, properties):
    leaving = thing(lambda t: 200 + 55 * t)
    log = watch(3 + AFTERWARDS, leaving, properties=properties)
    [event] = log.events
    assert event.begin <= 0.5
    assert 2 <= event.end <= 4.5
    assert not log.tampers


def test_cars_that_leave_a_plain_road_are_no_knock():
    """Theirs are nearly all the outlines that the first frame has."""
    near = car(lambda t: 230 + 260 * t)
    far = car(lambda t: 90 - 260 * t)
    log = watch(2 + AFTERWARDS, near, far, scenery=FLAT + 9 * grain(2, 9))
    assert len(log.events) == 1
    assert not log.tampers


def test_mirrored_film_gives_the_same_objects():
    things = walker(crossing(1)), car(crossing(3, -150, 45))
    plain = watch(8, *things, noise=0)
    mirror = watch(8, *things, lambda picture, t: picture[:, ::-1], noise=0)
    same = [
        number in mirror.frames[t]
        and overlap((WIDTH - right, top, WIDTH - left, bottom), mirror.frames[t][number]) > 0.8
        for t, boxes in plain.frames.items()
        for number, (left, top, right, bottom) in boxes.items()
    ]
    assert len(same) > 100
    assert np.mean(same) > 0.95


@full
def test_caller_at_the_door():
    """A face and shoulders fill half of the frame, and the exposure follows them."""

    def course(t):
        return -90 + 250 * fade(t, 3, 4) + 260 * fade(t, 8, 9) + 9 * math.sin(2 * t)

    def expose(picture, t):
        return picture * (yard().mean() / picture.mean()) ** 0.5

    caller = walker(course, height=520, ground=525, coat=(45, 50, 60))
    expect_only(watch(9 + AFTERWARDS, caller, expose), caller)


@full
def test_bird_of_a_few_pixels():
    bird = Thing(lambda t: [((50, 50, 55), *[(crossing(3, 60, 3)(t), 14 - t / 2)] * 2, 3)])
    expect_only(watch(8.5 + AFTERWARDS, bird, properties="min-area-ratio=0.00005"), bird)


@full
@pytest.mark.parametrize("start", [-10, 200], ids=["arrives", "is_there_at_first"])
def test_what_creeps_has_not_stayed(start):
    def strokes(t):
        x = start + 1.2 * t
        return [((60, 35, 25), (x - 3, PATH - 12), (x + 3, PATH - 12), 11)]

    snail = Thing(strokes)
    log = watch(60, snail, rate=10)
    assert log.share_boxed(snail, start=20) >= 0.9
    assert log.events[-1].begin <= 20
    assert log.events[-1].end == math.inf


@pytest.mark.parametrize("rate", [1, pytest.param(5, marks=full), pytest.param(30, marks=full)])
def test_frame_rate_does_not_matter(rate):
    """At 1 frame a second, two frames have the walker."""
    person = walker(lambda t: 160 + 170 * (t - 8.5), height=110, ground=170)
    log = watch(10 + AFTERWARDS, person, rate=rate)
    expect_only(log, person)
    assert (log.events[0].begin, log.events[0].end) == pytest.approx((7.7, 9.3), abs=0.5)
    if rate == 1:
        assert log.share_boxed(person) == 1


@full
@pytest.mark.parametrize(
    "clock",
    [
        lambda t: t + (9000 if 6 <= t < 6.05 else 0),
        lambda t: t + (9000 if t < 6 else 0),
        lambda t: t + (9000 if t < 10 else 0),
    ],
    ids=["stray", "back_in_the_walk", "back_after_it"],
)
def test_bad_timestamps(clock):
    person = walker(crossing(3))
    log = watch(9.5 + AFTERWARDS, person, clock=clock)
    expect_only(log, person)
    assert log.events[0].posted - log.events[0].end == pytest.approx(2, abs=0.2)
    assert len(set(log.ids_on(person)) - {None}) == 1


def test_id_is_kept_behind_a_post():
    person = walker(crossing(2))
    log = watch(8.5, person, in_front((abs(X - WIDTH / 2) < 14) & (Y < PATH + 8)))
    assert set(log.ids_on(person)) - {None} == {1}
    assert min(log.share_boxed(person, stop=4.5), log.share_boxed(person, start=6)) >= 0.7


@full
@pytest.mark.parametrize(("start", "speed"), [(2, -55), (3.5, 110)], ids=["meeting", "overtaking"])
def test_ids_are_kept_through_a_crossing(start, speed):
    one = walker(crossing(2))
    other = walker(crossing(start, speed), 52, PATH + 4, coat=(225, 215, 90))
    log = watch(9, one, other)
    before = [set(log.ids_on(person, stop=4.4)) - {None} for person in (one, other)]
    after = [set(log.ids_on(person, start=5.8)) - {None} for person in (one, other)]
    assert before == after
    assert [len(ids) for ids in after] == [1, 1]
    assert after[0] != after[1]


@full
@pytest.mark.parametrize("stay", [25, 120])
def test_parked_car(stay):
    leaves = 6 + stay
    vehicle = car(lambda t: -50 + 200 * fade(t, 3, 6) + 230 * fade(t, leaves, leaves + 3))
    log = watch(leaves + 20, vehicle, rate=10)

    arrival, departure = log.events
    assert arrival.begin == pytest.approx(3.5, abs=0.7)
    assert arrival.end == pytest.approx(6 + 10, abs=1.5)
    assert departure.begin == pytest.approx(leaves + 0.5, abs=1)
    assert departure.posted < leaves + 3 + 15
    assert not any(boxes for t, boxes in log.frames.items() if t > leaves + 3 + 15)
    if stay == 25:
        assert set(log.ids_on(vehicle, start=5)) == {1}


@full
def test_still_time_of_zero_holds_the_event():
    vehicle = car(lambda t: -50 + 200 * fade(t, 3, 6))
    [event] = watch(25, vehicle, rate=10, properties="still-time=0").events
    assert event.end == math.inf


@full
def test_watched_zone():
    person = walker(crossing(2))
    log = watch(8.5 + AFTERWARDS, person, properties='watch="0.5,0.7,0.75,1"')
    [event] = log.events
    assert (event.begin, event.end) == pytest.approx((5.2, 6.65), abs=0.2)
    assert log.share_boxed(person, stop=5) >= 0.7
