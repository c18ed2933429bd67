# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clmotion and clcount on labelled footage, which is not part of the project."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import SCENES, need, play

# The folders that lie beside the labelled scenes.
CLIPS, CASES, TRACKS = (SCENES.parent / name for name in ("clips", "cases", "tracks"))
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


def test_events_in_real_clips():
    require(CLIPS / "score")
    need("avdec_h264")
    found, wanted, false, alarm, quiet, _ = numbers(last_line(CLIPS / "score", "clmotion"))
    assert wanted == 21
    assert found >= 19
    assert false <= 2
    assert alarm <= 0.05 * quiet


@pytest.mark.parametrize("seed", range(5))
def test_everyday_situations(seed):
    require(CASES / "run", VTEST)
    assert last_line(CASES / "run", "--seed", str(seed)) == "14 of 14 hold"


def test_tracks():
    require(TRACKS / "score", VTEST)
    pytest.importorskip("scipy", reason="SciPy is missing")
    *_, mota, idf1 = numbers(last_line(TRACKS / "score", "clmotion"))
    assert mota >= 0.65
    assert idf1 >= 0.60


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
