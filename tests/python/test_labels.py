# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which label clclassify gives, and when it gives none, with a model that reads painted things."""

import pytest
from boxed import Box, Stream, add_regions, classifications
from detectors import build, build_reader
from running import pixels

RED, BLUE = 0, 2
BODY, HEAD, PAINT = (150, 30, 30), (250, 10, 10), (20, 40, 160)
# Where a head is within a body of 40 pixels, for each way up.
HEADS = {"up": (15, 2), "right": (28, 15), "down": (15, 28), "left": (2, 15)}


def always(channel, name, score):
    return channel, (name, score), (name, score)


def tracked_only(buffer, boxes):
    add_regions(buffer, [box for box in boxes if box.id])


def labels(model, film):
    """The label of the object with an id, in each frame. The other boxes are only painted."""
    with Stream(f"clclassify model={model}", attach=tracked_only) as stream:
        return [classifications(stream.send(*boxes))[0]["label"] for boxes in film]


def walker(head="up"):
    x, y = HEADS[head]
    return [
        [Box(1, left, 70, colour=BODY), Box(None, left + x, 70 + y, 10, 10, colour=HEAD)]
        for left in range(20, 50, 5)
    ]


@pytest.mark.parametrize("form", [{}, {"size": (96, 64), "half": True}])
def test_people_are_people_any_way_up(form, tmp_path):
    model = build_reader(tmp_path / "m.onnx", [(RED, ("person", 0.8), ("bear", 0.9))], **form)
    for head in HEADS:
        assert set(labels(model, walker(head))) == {"person"}, head


def test_a_faint_person_counts_only_the_way_that_the_camera_is_mounted(tmp_path):
    rows = [(RED, ("person", 0.5), ("bear", 0.9))]
    model = build_reader(tmp_path / "m.onnx", rows)
    assert set(labels(model, walker("right"))) == {"unknown"}

    # A blue car, which it knows only upright, has shown that the camera is on its side.
    model = build_reader(tmp_path / "both.onnx", [*rows, (BLUE, ("car", 0.9), ("car", 0))])
    car = [Box(2, 140, 70, colour=PAINT), Box(None, 168, 85, 10, 10, colour=(10, 10, 250))]
    assert labels(model, [car, *walker("right")])[-1] == "person"


@pytest.mark.parametrize(
    ("scores", "wanted"),
    [
        ({"bear": 0.8}, "bear"),
        ({"bear": 0.8, "person": 0.3}, "unknown"),
        ({"bear": 0.3, "person": 0.8}, "person"),
        ({"person": 0.25}, "unknown"),
        ({"clothing": 0.9, "person": 0.5}, "person"),
        ({"bus": 0.8, "car": 0.1}, "bus"),
        ({"bus": 0.8, "car": 0.4}, "vehicle"),
        ({"bus": 0.4, "car": 0.8}, "car"),
    ],
)
def test_doubt(scores, wanted, tmp_path):
    model = build_reader(tmp_path / "m.onnx", [always(RED, *each) for each in scores.items()])
    assert set(labels(model, walker())) == {wanted}


def test_a_close_look_finds_a_tiny_person(tmp_path):
    """The model's boxes are a third of its picture, which fits only in a close look."""
    film = [[Box(1, 140, 70, 24, 24)]] * 5
    assert labels(build(tmp_path / "m.onnx"), film)[::4] == ["unknown", "person"]


def test_a_speck_is_no_animal(tmp_path):
    model = build_reader(tmp_path / "m.onnx", [always(RED, "zebra", 0.9)])
    assert set(labels(model, [[Box(1, 5 * n, 70, 14, 28)] for n in range(40)])) == {"unknown"}


def test_someone_in_a_boat_is_not_lost(tmp_path):
    model = build_reader(
        tmp_path / "m.onnx", [always(BLUE, "boat", 0.9), always(RED, "person", 0.7)]
    )
    empty = [[Box(1, x, 70, 100, 40, colour=PAINT)] for x in range(0, 50, 10)]
    rowed = [[boat, Box(None, boat.x + 40, 72, 16, 20)] for [boat] in empty]
    assert (labels(model, empty)[-1], labels(model, rowed)[::4]) == ("boat", ["unknown", "person"])


def test_a_label_belongs_to_what_moved(tmp_path):
    """The tracked box is higher than the car, as a shadow's is, or a car's with its own shadow."""
    model = build_reader(tmp_path / "m.onnx", [always(BLUE, "car", 0.9)])

    def film(car_x):
        return [
            [Box(1, x, 40, 50, 100, (90, 90, 90)), Box(None, car_x or x, 70, 60, 40, PAINT)]
            for x in range(110, 170, 2)
        ]

    assert set(labels(model, film(130))) == {"unknown"}
    assert set(labels(model, film(None))[15:]) == {"car"}


def test_clredact_hides_a_vehicle_that_may_be_a_car():
    def is_hidden(label):
        with Stream("clredact method=fill only=car") as stream:
            return not pixels(stream.send(Box(1, 140, 70, label=label)), 3)[90, 160].any()

    assert [is_hidden(label) for label in ("vehicle", "bus", "animal")] == [True, False, False]
