# SPDX-License-Identifier: LGPL-2.1-or-later
"""clmotion's settings, on the demo's scene after H.264."""

import pytest
import scene
from running import Gst, need, play

WALKER = pytest.approx((scene.WALKER.start / scene.RATE, scene.WALKER.stop / scene.RATE), abs=0.2)
CAR = pytest.approx((scene.CAR.start / scene.RATE, scene.CAR.stop / scene.RATE), abs=0.2)


@pytest.fixture
def detect(street):
    need("avdec_h264")

    def run(properties="", before="identity", prepare=lambda pipeline: None):
        line = (
            f"filesrc location={street} ! decodebin ! {before} name=before ! clmotion {properties}"
        )
        times = []

        def note(sample):
            pts = sample.get_buffer().pts
            times.append(sample.get_segment().to_running_time(Gst.Format.TIME, pts))

        return play(line, prepare, note).events, times

    return run


def test_defaults(detect):
    """The car's event is still open when the stream ends."""
    events, times = detect()
    assert events == [WALKER, CAR]
    assert len(times) == scene.FRAMES


def test_zones(detect):
    assert detect('ignore="0,0.35,1,0.67"')[0] == [CAR]
    assert detect('ignore="0,0.67, 1,0.67, 1,1, 0.5,0.95, 0,1"')[0] == [WALKER]


def test_watch(detect):
    assert detect('watch="road: 0,0.7,1,1"')[0] == [CAR]


def test_min_frames(detect):
    assert detect(f"min-frames={len(scene.CAR) + 10}")[0] == [WALKER]


def test_gap(detect):
    [(first, last)] = detect("gap=6")[0]
    assert (first, last) == pytest.approx((WALKER.expected[0], CAR.expected[1]), abs=0.2)


def test_gate_opens_within_half_a_second(detect):
    [(first, _), _], times = detect("gate=true gap=0.4")
    assert 0 <= times[0] / Gst.SECOND - first <= 0.5


def test_gate(detect):
    [(first, last), (second, _)], times = detect("report=regions gate=true gap=0.4")
    numbers = [round(time * scene.RATE / Gst.SECOND) for time in times]
    walker = range(round(first * scene.RATE) + 2, round(last * scene.RATE) + 10)
    assert numbers[: len(walker) + 1] == [*walker, round(second * scene.RATE) + 2]


def on_each_buffer(callback):
    def prepare(pipeline):
        pad = pipeline.get_by_name("before").get_static_pad("src")
        pad.add_probe(Gst.PadProbeType.BUFFER, lambda _, info: callback(info.get_buffer()))

    return prepare


def test_variable_frame_rate(detect):
    def drop_some(buffer):
        number = round(buffer.pts * scene.RATE / Gst.SECOND)
        keep = number % 7 in (0, 1, 4) if number < 120 or number > 200 else number % 10 == 0
        return Gst.PadProbeReturn.OK if keep else Gst.PadProbeReturn.DROP

    events, times = detect(
        before="capssetter caps=video/x-raw,framerate=0/1", prepare=on_each_buffer(drop_some)
    )
    assert events == [WALKER, CAR]
    assert len(times) < scene.FRAMES / 2
