# SPDX-License-Identifier: LGPL-2.1-or-later
"""Video of more than 8 bits loses nobody."""

import numpy as np
import pytest
from program import assert_events, ffmpeg, records
from running import need, play

WIDTH, HEIGHT, RATE, SECONDS = 160, 120, 9, 16
WALK = (6, 10)


def thermal(path, warmth):
    """A sensor's counts: they are within 256 of each other, and drift as it warms up."""
    random = np.random.default_rng(1)
    ground = random.integers(0, 60, (HEIGHT // 10, WIDTH // 10)).repeat(10, 0).repeat(10, 1)
    drift = np.linspace(0, 12, SECONDS * RATE)[:, None, None]
    frames = 7950 + ground + drift + random.normal(0, 2, (SECONDS * RATE, HEIGHT, WIDTH))
    lefts = np.linspace(0, WIDTH - 14, (WALK[1] - WALK[0]) * RATE).astype(int)
    for number, left in enumerate(lefts, WALK[0] * RATE):
        frames[number, 50:90, left : left + 14] += warmth
    ffmpeg(
        f"-f rawvideo -pix_fmt gray16le -s {WIDTH}x{HEIGHT} -r {RATE} -i - -c:v ffv1 {{}}",
        path,
        input=frames.astype("<u2").tobytes(),
    )
    return path


@pytest.mark.parametrize("warmth", [0, 120, pytest.param(5000, marks=pytest.mark.full)])
def test_a_thermal_cameras_walker(warmth, tmp_path):
    need("avdec_ffv1")
    clip = thermal(tmp_path / "thermal.mkv", warmth)
    wanted = np.array([WALK] if warmth else [])

    for front in (
        f"filesrc location={clip} ! decodebin ! clconvert",
        f"clsrc uri={clip} ! cldecode",
    ):
        assert np.array(play(f"{front} ! clmotion").events) == pytest.approx(wanted, abs=0.6)
    assert_events(records(clip), wanted)


def test_who_reduces(tmp_path):
    need("avdec_ffv1")
    clip = thermal(tmp_path / "thermal.mkv", 0)

    def reducers(elements):
        devices = []

        def watch(pipeline):
            pipeline.connect(
                "deep-element-added",
                lambda _, __, e: e.get_name() == "reducer" and devices.append(e),
            )

        play(f"clsrc uri={clip} ! cldecode ! {elements}", watch)
        return [element.props.device for element in devices]

    assert reducers("clmotion device=cpu") == ["cpu"]
    assert reducers("clthreshold") == reducers("video/x-raw,format=GRAY8") == []
