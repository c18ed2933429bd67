# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores clgmm method=robust on labelled scenes, which are not part of the project."""

import subprocess

import numpy as np
import pytest
from running import SCENES, need

ROBUST = "clgmm method=robust"

# OpenCV 4.6's BackgroundSubtractorGSOC, on the same files.
GSOC = {
    "highway": 0.946,
    "office": 0.637,
    "traffic": 0.719,
    "canoe": 0.787,
    "highway1": 0.629,
    "hallmonitor": 0.867,
}

# The best of OpenCV's MOG2, KNN and GSOC, and SuBSENSE, on the harder scenes.
BEST_PEER = {
    "pets2001": 0.414,
    "zoom": 0.048,
    "board": 0.773,
    "candela": 0.741,
    "caviar2": 0.886,
    "peoplefoliage": 0.841,
    "birds": 0.550,
    "skiing": 0.290,
}

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(
        not (SCENES / "score").exists(),
        reason=f"no labelled scenes in {SCENES}: set CLVISION_SCENES",
    ),
]


def f_measure(elements: str, scene: str) -> float:
    command = [SCENES / "score", elements, SCENES / scene]
    return float(subprocess.check_output(command, text=True, timeout=900).split()[2])


def enlarged(scene: str) -> str:
    """Returns elements that subtract at a width of 1280, and scale the mask back."""
    _, height, width = np.load(SCENES / scene / "truth.npz")["labels"].shape
    return (
        f"videoscale ! video/x-raw,width=1280,height={round(640 * height / width) * 2} ! {ROBUST}"
        f" ! videoscale method=nearest-neighbour ! video/x-raw,width={width},height={height}"
        " ! identity"
    )


@pytest.fixture(scope="module")
def native() -> dict[str, float]:
    return {scene: f_measure(ROBUST, scene) for scene in GSOC}


def test_mean(native):
    assert np.mean(list(native.values())) >= 0.90, native


@pytest.mark.parametrize("scene", GSOC)
def test_no_scene_is_behind_gsoc(native, scene):
    assert native[scene] >= GSOC[scene] - 0.02


def test_harder_scenes():
    scores = {scene: f_measure(ROBUST, scene) for scene in BEST_PEER}
    assert np.mean(list(scores.values())) >= 0.69, scores
    assert all(scores[scene] >= peer - 0.04 for scene, peer in BEST_PEER.items()), scores


def test_size_does_not_matter(native):
    large = {scene: f_measure(enlarged(scene), scene) for scene in GSOC}
    print("native", native, "1280 wide", large)
    assert np.mean(list(large.values())) >= np.mean(list(native.values())) - 0.02, large


@pytest.fixture(scope="module", autouse=True)
def h264():
    need("x264enc", "avdec_h264")
