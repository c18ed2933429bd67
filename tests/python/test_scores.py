# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clmotion and clcount on labelled footage, which is not part of the project."""

import os
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from running import BUILD, SCENES, launch, need, play

# The folders that lie beside the labelled scenes.
CLIPS, CASES, TRACKS, REPORTS = (
    SCENES.parent / name for name in ("clips", "cases", "tracks", "reports")
)
MODEL = SCENES.parent / "models" / "yolox_nano.onnx"
# PETS 2009 S2.L1, from Debian's opencv-doc.
VTEST, VTEST_WIDTH = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi"), 768

pytestmark = pytest.mark.full


def require(*paths):
    for path in paths:
        if not path.exists():
            pytest.skip(f"{path} is missing: set CLVISION_SCENES, and install opencv-doc")


def last_line(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, check=False)
    print(done.stdout, done.stderr)
    return done.stdout.splitlines()[-1]


def numbers(line):
    return [float(number) for number in re.findall(r"-?\b\d+(?:\.\d+)?", line)]


@pytest.fixture(autouse=True)
def program_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(BUILD / "gst" / "tool"), prepend=":")


@cache
def score_events(*arguments):
    """The events found, the false ones, and the percentage of quiet time in alarm."""
    require(CLIPS / "score")
    need("avdec_h264")
    found, wanted, false, _, _, share = numbers(last_line(CLIPS / "score", *arguments))
    assert wanted == (88 if "cut" in arguments else 107)
    return found, false, share


def test_events_in_real_clips():
    found, false, share = score_events("--program=")
    assert (found >= 104, false <= 2, share <= 1) == (True, True, True)


@pytest.mark.xfail(reason="two far people at night, and one who gets up slowly", strict=True)
def test_at_most_two_events_are_missed():
    assert score_events("--program=")[0] >= 105


def test_every_frame_gives_what_the_program_does():
    assert score_events("clmotion")[0] == pytest.approx(score_events("--program=")[0], abs=1)


def test_files_that_start_in_mid_movement():
    found, false, _ = score_events("--program=", "--variant", "cut")
    assert (found >= 81, false <= 3) == (True, True)


def test_skimming_loses_little():
    whole, skimmed = (score_events(f"--program={o}", "--variant", "keyed") for o in ("", "--skim"))
    assert (skimmed[0] >= whole[0] - 1, skimmed[1] <= whole[1] + 1) == (True, True)


def test_people_are_named_in_a_few_looks():
    require(VTEST, MODEL)
    need("clclassify")
    from boxed import GstVideo, classifications

    seen = defaultdict(list)

    def note(sample):
        for number, found in enumerate(classifications(sample)):
            region = GstVideo.buffer_get_video_region_of_interest_meta_id(
                sample.get_buffer(), number
            )
            seen[region.get_param("object_id")["id"]].append(found["label"])

    head = (
        f"filesrc location={VTEST} ! decodebin ! videoconvert ! clmotion ! clclassify model={MODEL}"
    )
    play(head, each=note)
    # It has ten frames a second.
    lasting = [labels[-1] for labels in seen.values() if len(labels) >= 20]
    env = os.environ | {"GST_DEBUG": "clclassify:5", "GST_DEBUG_FILE": "-"}
    looks = launch(f"{head} ! fakesink", env=env).count("a look at")
    print(f"{looks} looks, and {lasting.count('person')} of {len(lasting)} are people")
    assert len(lasting) <= looks <= 200
    assert lasting.count("person") >= 0.9 * len(lasting) > 10


def test_counts_on_real_roads():
    require(CLIPS / "count")
    assert numbers(last_line(CLIPS / "count"))[-1] <= 6


def test_counts_in_queues():
    require(CLIPS / "count")
    assert numbers(last_line(CLIPS / "count", *CLIPS.glob("london-*")))[-1] <= 25


def test_traffic_from_above():
    require(REPORTS / "run")
    assert last_line(REPORTS / "run", "traffic") == "5 of 5 hold"


def test_everyday_situations():
    require(CASES / "run", VTEST)
    assert sum(numbers(last_line(CASES / "run", "--seed", str(n)))[0] for n in range(5)) >= 69


def test_tracks():
    require(TRACKS / "score", VTEST)
    pytest.importorskip("scipy", reason="SciPy is missing")
    *_, mota, idf1 = numbers(last_line(TRACKS / "score", "clmotion"))
    assert mota >= 0.729
    assert idf1 >= 0.789


def labelled_crossings(labels, column):
    """How often a person's middle goes from 5 pixels on one side to 5 on the other."""
    total = 0
    for person in np.unique(labels[:, 1]):
        rows = labels[labels[:, 1] == person]
        rows = rows[rows[:, 0].argsort()]
        aside = rows[:, 2] + rows[:, 4] / 2 - column
        total += np.count_nonzero(np.diff(aside[abs(aside) >= 5] > 0))
    return total


def test_crossings():
    require(TRACKS / "vtest.csv", VTEST)
    labels = np.loadtxt(TRACKS / "vtest.csv", delimiter=",")
    places = 0.3, 0.4, 0.5, 0.6, 0.7, 0.8
    lines = "; ".join(f"{x}: {x},0,{x},1" for x in places)
    counters = []

    play(
        f"filesrc location={VTEST} ! decodebin ! videoconvert ! clmotion"
        f' ! clcount name=c lines="{lines}"',
        prepare=lambda pipeline: counters.append(pipeline.get_by_name("c")),
        each=lambda sample: None,
    )
    counts = counters[0].props.counts
    got = {x: counts.get_value(f"{x}-left") + counts.get_value(f"{x}-right") for x in places}
    wanted = {x: labelled_crossings(labels, x * VTEST_WIDTH) for x in places}
    print("counted", got, "labelled", wanted)
    assert got == pytest.approx(wanted, rel=0.15)
