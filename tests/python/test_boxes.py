# SPDX-License-Identifier: LGPL-2.1-or-later
"""clevents, clcount and cloverlay, on boxes from clmotion and from elsewhere."""

import os
import random
import re

import numpy as np
import pytest
from boxed import RATE, Box, GstVideo, Stream
from running import BUILD, ROOT, Gst, gi, launch, need, output_of, pixels

gi.require_version("GstBase", "1.0")
from gi.repository import GstBase

LABELS = ["person", "cat", "car", "unknown"]


def seeds(routine, all_of_them):
    return [pytest.param(n, marks=[pytest.mark.full] * (n >= routine)) for n in range(all_of_them)]


def motions(structures):
    return [s for s in structures if s.get_name() == "motion"]


def kind(structure):
    return structure.nth_field_name(structure.n_fields() - 1)


def spans(structures):
    """Each event's first and last frame, and its labels."""
    found = motions(structures)
    assert [kind(s) for s in found] == ["motion_begin", "motion_finished"] * (len(found) // 2)
    return [
        (*(s["running-time"] * RATE // Gst.SECOND for s in (a, b)), list(b["labels"]))
        for a, b in zip(found[::2], found[1::2], strict=True)
    ]


def draw_film(seed, frames=130):
    """Things that come, pause and go, as each frame's boxes."""
    dice = random.Random(seed)
    film = [[] for _ in range(frames)]
    for number in range(1, dice.randint(2, 4) + 1):
        start, y, speed = dice.randrange(10, frames - 30), dice.randrange(130), dice.randint(6, 14)
        pause, x = range(*sorted(dice.sample(range(5, 50), 2))) if dice.random() < 0.5 else (), 0
        for step, boxes in enumerate(film[start:]):
            x += 0 if step in pause else speed
            if x < 280:
                boxes.append(Box(number, x, y, colour=(220, 30 * number, 30)))
    return film


def show(elements, film, **options):
    with Stream(elements, **options) as stream:
        for boxes in film:
            stream.send(*boxes)
        return stream.end()


def film_bare(elements, film):
    """The frames have no boxes, and so clmotion's are the only ones."""
    return show(elements, film, attach=lambda buffer, boxes: None)


@pytest.mark.parametrize("seed", seeds(6, 12))
def test_clevents_gives_clmotions_own_messages(seed):
    dice = random.Random(seed)
    choices = ["gap=0.4", "still-time=1", "min-frames=4", "post-all-motion=1", 'watch="a:.4,0,1,1"']
    shared = " ".join(dice.sample(choices, dice.randint(0, 4)))
    own = dice.choice(["", "adaptive-rate=true", "report=regions"])
    film = draw_film(seed)

    wanted = motions(film_bare(f"clmotion {own} {shared}", film)[0])
    found, warnings = film_bare(f"clmotion {own} post-messages=false ! clevents {shared}", film)
    for message in found:
        for field in ("labels", "categories", "description"):
            message.remove_field(field)
    assert wanted and not warnings
    assert [s.to_string() for s in motions(found)] == [s.to_string() for s in wanted]


@pytest.mark.parametrize("seed", range(3))
def test_clevents_tells_of_the_objects_that_clmotion_does(seed):
    film, options = draw_film(seed), 'post-objects=true watch="0.4,0,1,1"'
    wanted, found = (
        [s for s in film_bare(line, film)[0] if s.get_name() == "object"]
        for line in (f"clmotion first-id=7 {options}", f"clmotion first-id=7 ! clevents {options}")
    )
    assert [s.to_string() for s in found] == [s.to_string() for s in wanted]
    assert {kind(s) for s in found} == {"kind"} and found[0]["id"] == 7
    for number in {s["id"] for s in found}:
        assert [s["kind"] for s in found if s["id"] == number] == ["appear", "leave"]


def test_only_does_not_filter_the_messages_about_objects():
    labels = ["unknown"] * 3 + ["cat"] * 3
    film = [[Box(1, 9 * n, 20, label=label)] for n, label in enumerate(labels)] + [[]] * 25
    found, _ = show("clevents only=person post-objects=true", film)
    assert [
        (s["kind"], s["running-time"] * RATE // Gst.SECOND, s["category"], list(s["box"])[0])
        for s in found
    ] == [("appear", 0, "unknown", 0), ("label", 3, "animal", 27), ("leave", 5, "animal", 45)]
    assert not show("clevents only=person", film)[0]


@pytest.mark.parametrize("seed", seeds(20, 40))
def test_every_begin_has_one_finish_as_labels_change(seed):
    dice = random.Random(seed)
    film, labels = draw_film(seed), {}
    for box in (box for boxes in film for box in boxes):
        if box.id not in labels or dice.random() < 0.08:
            labels[box.id] = dice.choice(LABELS), dice.random() < 0.4
        box.label, box.settled = labels[box.id]
    only = dice.choice(["person", "Animal, car", "unknown", "person,unknown"])

    structures, _ = show(f'clevents only="{only}" gap={dice.choice([0, 0.5, 2])}', film)
    found = spans(structures)
    assert [s["event"] for s in structures] == [n // 2 + 1 for n in range(len(structures))]
    assert all(first <= last for first, last, _ in found)
    assert all(a[1] < b[0] for a, b in zip(found, found[1:], strict=False))
    wanted = {"animal": "cat"} | {word: word for word in LABELS}
    taken = {wanted[word.strip().lower()] for word in only.split(",")}
    for number, boxes in enumerate(film):
        if any(box.label in taken and box.settled for box in boxes):
            assert any(first <= number <= last for first, last, _ in found)


def walk(label_from, label, frames=25, rest=30):
    """From frame 5 on, it crosses the middle at frame 17. It has no label until `label_from`."""
    return (
        [[]] * 5
        + [
            [Box(7, 10 + 11 * n, 70, label=label if n >= label_from else "unknown", settled=False)]
            for n in range(frames)
        ]
        + [[]] * rest
    )


def passing(film, number, frames, label, known_from):
    """Adds a thing whose label comes on the frame `known_from`."""
    for n in frames:
        given = {"label": label} if n >= known_from else {"label": "unknown", "settled": False}
        film[n].append(Box(number, 5 * (n - frames[0]), 40 * number, **given))


@pytest.mark.parametrize(
    ("only", "label", "known_from", "wanted"),
    [
        ("person", "person", 45, [(5, 49)]),
        ("person,unknown", "unknown", 45, [(5, 49)]),
        ("person,unknown", "unknown", 99, [(5, 49)]),
        ("person,unknown", "cat", 45, [(5, 14)]),
        ("person", "unknown", 99, [(5, 14)]),
    ],
)
def test_waiting_for_a_label_parts_no_event(only, label, known_from, wanted):
    film = [[] for _ in range(95)]
    passing(film, 1, range(5, 15), "person", 0)
    passing(film, 2, range(25, 50), label, known_from)
    assert [span[:2] for span in spans(show(f"clevents only={only}", film)[0])] == wanted


def test_an_event_includes_who_came_first_but_was_named_last():
    film = [[] for _ in range(70)]
    passing(film, 1, range(5, 20), "unknown", 99)
    passing(film, 2, range(25, 35), "person", 0)
    found = spans(show("clevents only=person,unknown", film)[0])
    assert found == [(5, 34, ["person", "unknown"])]


def test_a_label_that_comes_after_its_object_has_left_the_zone():
    film = [[] for _ in range(60)]
    passing(film, 1, range(5, 35), "person", 30)
    found = spans(show('clevents only=person watch="0,0,0.24,1"', film)[0])
    assert found == [(5, 16, ["person"])]


def test_descriptions():
    words = ["Man", "Man", "deer", "deer", "bus", "bus", "van", "van", "Kran", "Kran", "fox"]
    structures, _ = show("clevents", [[Box(n, 9, 9, label=w) for n, w in enumerate(words, 1)]])
    assert structures[-1]["description"] == "2 Kran, 2 men, 2 buses, 2 deer, 2 vans, 1 fox"


@pytest.mark.parametrize(
    ("only", "label", "wanted"),
    [
        ("PERSON", "person", [(5, 29, ["person"])]),
        ("vehicle", "car", [(5, 29, ["car"])]),
        ("person", "cat", []),
        ("bus,unknown", "vehicle", [(5, 29, ["vehicle"])]),
        ("bus", "vehicle", []),
        ("person,unknown", "vehicle", []),
        ("unknown", "cat", []),
        ("unknown", "unknown", [(5, 29, ["unknown"])]),
    ],
)
def test_only(only, label, wanted):
    elements = f'clevents only={only} ! clcount only={only} lines="0.5,0,0.5,1"'
    structures, _ = show(elements, walk(20, label))
    crossings = [s for s in structures if s.get_name() == "crossing"]
    assert spans(structures) == wanted
    assert [(s["label"], s["running-time"] * RATE // Gst.SECOND) for s in crossings] == [
        (label, 18)
    ] * len(wanted)


@pytest.mark.parametrize(
    "between",
    ["videoconvert ! video/x-raw,format=BGR", "videoscale ! video/x-raw,width=640,height=360"],
)
def test_ids_outlast_a_conversion(between):
    tail = 'clevents ! clcount lines="0.5,0,0.5,1"'
    head = "clmotion post-messages=false"
    wanted, _ = film_bare(f"{head} ! {tail}", walk(0, "cat"))
    found, warnings = film_bare(f"{head} ! {between} ! {tail}", walk(0, "cat"))
    assert [s.get_name() for s in wanted] == ["motion", "crossing", "motion"]
    assert [s["running-time"] for s in found] == [s["running-time"] for s in wanted]
    assert not warnings


def manuals_reader():
    """The function that the manual shows for reading GstClObjectsMeta."""
    manual, names = (ROOT / "docs" / "elements.md").read_text(), {"GstVideo": GstVideo}
    exec(re.search("```python\n(def objects_of.*?)```", manual, re.S)[1], names)
    return names["objects_of"]


@pytest.mark.parametrize(
    ("tail", "scale", "label"),
    [
        ("videoconvert ! video/x-raw,format=BGR", 1, "unknown"),
        ("videoscale ! video/x-raw,width=640,height=360", 2, "unknown"),
        (
            "videoconvert ! video/x-raw,format=BGR ! {} ! videoconvert ! video/x-raw,format=I420",
            1,
            "person",
        ),
    ],
)
def test_python_reads_objects_behind_a_conversion(tail, scale, label, tmp_path):
    if "{}" in tail:
        tail = tail.format(classifier_line(tmp_path))

    def last_frame(elements):
        with Stream(elements, attach=lambda buffer, boxes: None) as stream:
            return [stream.send(*boxes) for boxes in walk(0, None, frames=15, rest=0)][-1]

    before, after = last_frame("clmotion"), last_frame(f"clmotion ! {tail}")
    plain = GstVideo.buffer_get_video_region_of_interest_meta_id(before.get_buffer(), 0)
    buffer = after.get_buffer()
    [(region, found)] = manuals_reader()(buffer)
    assert (found["id"], found["label"], found["category"]) == (1, label, label)
    assert found["track"].to_string() == plain.get_param("track").to_string()
    assert found["track"]["vx"] == pytest.approx(11 * RATE, rel=0.15)
    assert [getattr(region, side) for side in "xywh"] == [
        scale * getattr(plain, side) for side in "xywh"
    ]


def classifier_line(folder):
    """With COCO's names. It takes what is red for a person."""
    need("clclassify")
    from detectors import build

    return f"clclassify model={build(folder / 'm.onnx')}"


def refused_words(warnings):
    return [re.match('only: "(.*?)"', warning)[1] for warning in warnings]


@pytest.mark.parametrize("element", ["clevents", "clcount"])
@pytest.mark.parametrize(
    ("head", "wanted"),
    [
        ("clmotion", ["people", "person", "vehicle", "other"]),
        (
            "videoconvert ! clmotion ! tee ! queue ! videoscale",
            ["people", "person", "vehicle", "other"],
        ),
        ("( clmotion ! {} ) ! queue ! cloverlay", ["people", "other"]),
        ("{}", ["people", "other"]),
        ("identity", []),
    ],
)
def test_a_word_that_matches_nothing_gets_one_warning(head, wanted, element, tmp_path):
    if "{}" in head:
        head = head.format(classifier_line(tmp_path))
    _, warnings = film_bare(
        f'{head} ! {element} only="People,person,unknown,vehicle,other"', [[]] * 3
    )
    assert refused_words(warnings) == wanted


def test_a_word_that_is_set_while_playing_gets_its_warning():
    with Stream("clmotion ! clevents name=e") as stream:
        for only in ("unknown", "cat", "cat", "cat,dog", None, "cat"):
            stream.pipeline.get_by_name("e").props.only = only
            stream.send()
        assert refused_words(stream.end()[1]) == ["cat", "dog", "cat"]


class Detector(GstBase.BaseTransform):
    """Someone else's element, which has not found anything yet."""

    __gstmetadata__ = ("Detector", "Video", "Finds nothing", "Nobody")
    __gsttemplates__ = tuple(
        Gst.PadTemplate.new(name, direction, Gst.PadPresence.ALWAYS, Gst.Caps.new_any())
        for name, direction in (("sink", Gst.PadDirection.SINK), ("src", Gst.PadDirection.SRC))
    )

    def do_transform_ip(self, buffer):
        return Gst.FlowReturn.OK


@pytest.mark.parametrize("head", ["clmotion ! detector", "detector ! clmotion"])
def test_any_word_will_do_behind_anothers_detector(head):
    Gst.Element.register(None, "detector", Gst.Rank.NONE, Detector)
    assert film_bare(f"{head} ! clevents only=forklift", [[]] * 3) == ([], [])


def test_any_word_will_do_with_the_applications_own_labels():
    assert not show("clmotion ! clevents only=forklift", [[Box(1, 9, 9, label="crane")]])[1]


def test_boxes_with_no_id_get_one_warning():
    _, warnings = show('clcount lines="0.5,0,0.5,1"', [[Box(None, x, 70)] for x in range(70)])
    assert len(warnings) == 1 and "none has an id" in warnings[0]


def test_behind_gstreamers_own_tracker():
    need("ioutracker")
    gi.require_version("GstAnalytics", "1.0")
    from gi.repository import GLib, GstAnalytics

    # GStreamer 1.28.1 loses the detections of a buffer that it copies, as it would one that
    # Python still holds. So they are added at the tracker's own pad.
    def detect(pad, info):
        with info.writable_object() as buffer:
            meta = GstAnalytics.buffer_add_analytics_relation_meta(buffer)
            for box in film[buffer.pts * RATE // Gst.SECOND]:
                meta.add_od_mtd(GLib.quark_from_string("car"), box.x, box.y, 40, 40, 0.9)
        return Gst.PadProbeReturn.OK

    film = [[]] * 5 + [[Box(None, 100 + 4 * n, 70)] for n in range(25)] + [[]] * 30
    line = 'ioutracker name=tracker ! clevents only=vehicle ! clcount lines="0.5,0,0.5,1"'
    with Stream(line) as stream:
        pad = stream.pipeline.get_by_name("tracker").get_static_pad("sink")
        pad.add_probe(Gst.PadProbeType.BUFFER, detect)
        for _ in film:
            stream.send()
        structures, warnings = stream.end()
    [(first, last, labels)] = spans(structures)
    [crossing] = [s for s in structures if s.get_name() == "crossing"]
    assert (first, labels, warnings) == (5, ["car"], [])
    assert 29 <= last <= 35
    assert (crossing["direction"], crossing["category"]) == ("right", "vehicle")


def test_analytics_classes_are_related_as_others_read_them(tmp_path):
    need("ioutracker", "clclassify")
    gi.require_version("GstAnalytics", "1.0")
    from gi.repository import GLib, GstAnalytics

    # The Python of a GStreamer that is this new may lack onnx, which the system's has.
    script = f"from detectors import build; build('{tmp_path}/m.onnx')"
    env = {"CLVISION_BUILD": str(BUILD), "GST_REGISTRY": str(tmp_path / "registry")}
    output_of("/usr/bin/python3", "-B", "-c", script, cwd=ROOT / "tests" / "python", env=env)

    line = f"clmotion ! clclassify model={tmp_path}/m.onnx"
    with Stream(line, attach=lambda buffer, boxes: None) as stream:
        stream.send()
        sample = [stream.send(Box(1, 10 * n, 70)) for n in range(20)][-1]
    meta = GstAnalytics.buffer_get_analytics_relation_meta(sample.get_buffer())

    def classes(relation):
        [mtd] = meta.get_od_mtd(0)[1].iter_direct_related(relation, GstAnalytics.ClsMtd)
        return [GLib.quark_to_string(mtd.get_quark(n)) for n in range(mtd.get_length())]

    assert classes(GstAnalytics.RelTypes.CONTAIN) == ["person"]
    assert classes(GstAnalytics.RelTypes.RELATE_TO) == ["person", "motion"]


def drawn(size, boxes, properties=""):
    """Where cloverlay has changed the last frame."""
    with Stream(f"cloverlay {properties}", size) as drawing, Stream("identity", size) as plain:
        for each in boxes:
            after, before = (pixels(stream.send(*each), 3) for stream in (drawing, plain))
    return np.where((after != before).any(axis=2, keepdims=True), after, 0).astype(int)


def test_overlay_leaves_an_empty_frame_alone():
    assert not drawn((320, 180), [[Box(1, 50, 50)], []]).any()


def test_overlay_has_a_colour_for_each_category():
    boxes = [Box(n, 10 + 70 * n, 80, label=label) for n, label in enumerate(LABELS)]
    picture = drawn((320, 180), [boxes], "ids=false labels=false")
    assert len({tuple(picture[100, box.x]) for box in boxes} - {(0, 0, 0)}) == 4
    assert not picture[:80].any()


@pytest.mark.parametrize("size", [(320, 240), (3840, 2160)])
def test_overlays_labels_scale_and_hide_no_other(size):
    def plates(count):
        boxes = [Box(1, size[0] // 2, size[1] // 2, label="person")] * count
        return (drawn(size, [boxes]) - drawn(size, [boxes], "ids=false labels=false")).any(axis=2)

    height = plates(1).any(axis=1).sum()
    assert max(10, size[1] / 60) <= height <= size[1] / 12
    assert plates(4).sum() > 3.8 * plates(1).sum()


def test_overlays_trail():
    film = [[Box(1, 20 + 10 * n, 70)] for n in range(20)]
    assert drawn((320, 180), film)[108:112, 60:200].any(axis=(0, 2)).all()
    assert not drawn((320, 180), film, "trails=false")[:, :200].any()


def test_text_is_drawn_on_a_system_with_no_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    launch(
        "videotestsrc pattern=black num-buffers=1 ! video/x-raw,format=GRAY8,width=640,height=360"
        f' ! clcount lines="gate: 0.5,0,0.5,1" display=true ! filesink location={tmp_path}/out',
        env=os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")},
    )
    picture = np.fromfile(tmp_path / "out", np.uint8).reshape(360, 640)
    rows = (picture != picture[0, 0])[:, np.r_[:300, 340:640]].any(axis=1)
    assert 7 <= rows.sum() <= 60
