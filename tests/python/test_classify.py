# SPDX-License-Identifier: LGPL-2.1-or-later
"""clclassify, on small models whose answers are known."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from boxed import Box, GstVideo, Stream, classifications
from detectors import SURE, build, build_other, tables

RED, BLUE, GREY = (220, 30, 30), (20, 40, 220), (60, 60, 60)
# A box of 40 pixels in the middle of its first crop, as shares of that.
MIDDLE = (0.5, 0.5, 0.18, 0.18)
FAMILIES = ["yolox", "decoded", "yolov5", "yolov6", "yolov8", "yolov10"]


def classifier(model, live=False, **properties):
    given = {name.replace("_", "-"): value for name, value in properties.items()}
    return Stream("clclassify name=e", live=live, properties={"model": str(model)} | given)


def name(model, colour=RED, **properties):
    """What one look at a thing in the middle of the frame gives."""
    with classifier(model, max_looks=1, **properties) as stream:
        [found] = classifications(stream.send(Box(1, 140, 70, colour=colour)))
    assert found["settled"]
    return found


def refusal(model, **properties):
    with classifier(model, **properties) as stream:
        assert not stream.started
        return stream.error()


@pytest.mark.parametrize("form", [{}, {"half": True}, {"side": None}, {"side": 96}])
@pytest.mark.parametrize("family", FAMILIES)
def test_decoding(family, form, tmp_path):
    names = ["cat", "x", "Truck", "decoy"]
    model = build(tmp_path / "m.onnx", family, classes=4, names=names, box=MIDDLE, **form)
    assert name(model) == {
        "label": "cat",
        "type": "cat",
        "category": "animal",
        "confidence": pytest.approx(SURE, abs=0.001),
        "settled": True,
    }
    assert [name(model, BLUE)[key] for key in ("label", "category")] == ["Truck", "vehicle"]
    assert [name(model, GREY)[key] for key in ("label", "type")] == ["unknown", "motion"]


@pytest.mark.parametrize("family", FAMILIES)
def test_what_stands_beside_an_object_does_not_name_it(family, tmp_path):
    model = build(tmp_path / "m.onnx", family, side=96, box=(0.8, 0.5, 0.25, 0.25))
    assert name(model)["label"] == "unknown"


def test_cocos_names(tmp_path):
    # Class 67 is a telephone.
    model = build(tmp_path / "m.onnx", red=16, blue=67)
    assert [name(model, colour)["label"] for colour in (RED, BLUE)] == ["dog", "unknown"]
    assert name(model, threshold=0.95)["label"] == "unknown"


def test_labels_as_windows_saves_them(tmp_path):
    model = build(tmp_path / "m.onnx", classes=3, names=["a", "b", "c"])
    labels = tmp_path / "my labels.txt"
    labels.write_bytes('\ufeffAnimal \r\nperson\r\n  Füchsin, "rot"\r\n\r\n'.encode())
    found = [name(model, colour, labels=str(labels)) for colour in (RED, BLUE)]
    assert [(each["label"], each["category"]) for each in found] == [
        ("Animal", "animal"),
        ('Füchsin, "rot"', "other"),
    ]


def test_refusals(tmp_path):
    good, few, wide = build(tmp_path / "good.onnx"), tmp_path / "few.txt", tmp_path / "wide.txt"
    few.write_text("one\ntwo\n")
    wide.write_text("one\n" * 80, "utf-16")

    def other(shape, output):
        return build_other(tmp_path / "other.onnx", shape, output)

    assert "no such file" in refusal(tmp_path / "absent.onnx")
    assert "not an ONNX file" in refusal(__file__)
    assert "its input is 1 x 64 x 64 x 3" in refusal(other([1, 64, 64, 3], (1, 84, 85)))
    assert "its output is 1 x 1000," in refusal(other([1, 3, 64, 64], (1, 1000)))
    assert "not that of yolox, yolov5" in refusal(other([1, 3, 64, 64], (1, 300, 7)))
    assert "not that of yolov10" in refusal(good, family="yolov10")
    assert "not that of yolov8" in refusal(good, family="yolov8")
    assert "has 2 labels" in refusal(good, labels=str(few))
    assert "UTF-8" in refusal(good, labels=str(wide))
    assert "file of labels" in refusal(build(tmp_path / "three.onnx", classes=3))
    assert "NaNs" in refusal(build(tmp_path / "nan.onnx", poison=True))
    assert 'no provider "abacus". It has: ' in refusal(good, provider="abacus")
    assert "takes no options" in refusal(good, provider=" CPU:threads=2")
    assert "KEY=VALUE" in refusal(good, provider="cpu:1")


@pytest.mark.parametrize("family", ["decoded", "yolov5", "yolov8"])
def test_outputs_that_would_be_misread(family, tmp_path):
    def refusal_of(change):
        [table] = tables(family, 96, 80, [], None)
        change(table[0].T if family == "yolov8" else table[0])
        return refusal(build_other(tmp_path / "m.onnx", [1, 3, 96, 96], table))

    def in_shares(rows):
        rows[:, :4] /= 96

    def as_logits(rows):
        rows[:, 5:] -= 8

    def as_corners(rows):
        rows[:, 2:4] += rows[:, :2]

    assert "not in pixels" in refusal_of(in_shares)
    assert "not from 0 to 1" in refusal_of(as_logits)
    assert "are corners" in refusal_of(as_corners)


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ([0.2, 0.2, 0.6, 0.6, 0.9, 0], "not in pixels"),
        ([32, 32, 10, 10, 0.9, 0], "not two corners, a score and a class"),
        ([10, 10, 32, 32, 1, 0.9], "not two corners, a score and a class"),
        ([10, 10, 32, 32, 0.9, 2], "gives the class 2, but there are 2 labels"),
    ],
)
def test_finished_boxes_that_would_be_misread(row, why, tmp_path):
    model = build_other(tmp_path / "m.onnx", [1, 3, 64, 64], np.array([[row]]), ["a", "b"])
    assert why in refusal(model)


def test_finished_boxes_with_no_names_are_taken_for_cocos_with_a_warning(tmp_path):
    with classifier(build(tmp_path / "m.onnx", "yolov10", red=16), max_looks=1) as stream:
        [found] = classifications(stream.send(Box(1, 140, 70)))
        _, [warning] = stream.end()
    assert found["label"] == "dog" and "taken to be COCO's" in warning


@pytest.mark.parametrize(
    ("word", "category"),
    [("Man", "person"), ("pedestrian", "person"), ("Van", "vehicle"), ("Deer", "animal")],
)
def test_other_models_words(word, category, tmp_path):
    found = name(build(tmp_path / "m.onnx", classes=3, names=[word, "b", "c"]))
    assert (found["label"], found["category"]) == (word, category)


def test_labels_are_as_dl_streamer_reads_them(tmp_path):
    with classifier(build(tmp_path / "my model.onnx")) as stream:
        buffer = stream.send(Box(1, 140, 70)).get_buffer()
    region = GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, 0)
    assert region.get_param("classification").get_value("model_name") == "my model"


def test_it_settles_after_a_few_looks(tmp_path):
    with classifier(build(tmp_path / "m.onnx"), max_looks=3) as stream:
        found = [
            classifications(stream.send(Box(1, 20 + x, 20), Box(2, 250 - x, 120, colour=GREY)))
            for x in range(0, 40, 2)
        ]
    assert [each["settled"] for each in found[0] + found[-1]] == [False, False, True, True]
    assert [each["label"] for each in found[-1]] == ["person", "unknown"]


def test_a_slow_model_holds_up_no_live_frame(tmp_path):
    model = build(tmp_path / "m.onnx", work=1000)
    with classifier(model, live=True) as stream:
        stream.send()
        labels = []
        while "person" not in labels:
            labels += [each["label"] for each in classifications(stream.send(Box(1, 140, 70)))]
            assert len(labels) < 3000
            time.sleep(0.01)
    # Had the first frame waited for its look, it would have had the label.
    assert labels.count("unknown") > 2


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_cameras_share_the_model_and_take_turns(tmp_path):
    model = build(tmp_path / "m.onnx", work=800)
    crowd = [Box(1 + n, 5 + 26 * (n % 12), 5 + 28 * (n // 12), 20, 20) for n in range(72)]

    with ExitStack() as stack:
        busy = stack.enter_context(classifier(model, live=True, max_looks=1))
        busy.send(*crowd)
        before = resident_bytes()
        others = [stack.enter_context(classifier(model, live=True, max_looks=1)) for _ in range(63)]
        assert resident_bytes() - before < 63 * model.stat().st_size / 4

        waiting, deadline = others[:3], time.monotonic() + 120
        while waiting and time.monotonic() < deadline:
            settled = sum(each["settled"] for each in classifications(busy.send(*crowd)))
            waiting = [
                stream
                for stream in waiting
                if classifications(stream.send(Box(1, 140, 70)))[0]["label"] != "person"
            ]
            time.sleep(0.01)
        assert not waiting
        assert settled < 10
