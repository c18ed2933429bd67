# SPDX-License-Identifier: LGPL-2.1-or-later
"""clmotion's settings, on the demo's scene after H.264."""

import os
import re
import subprocess
import threading
import time

import pytest
import scene
from running import Gst, data, gi, need, play

gi.require_version("GstVideo", "1.0")
from gi.repository import GstVideo

WALKER = pytest.approx((scene.WALKER.start / scene.RATE, scene.WALKER.stop / scene.RATE), abs=0.2)
CAR = pytest.approx((scene.CAR.start / scene.RATE, scene.CAR.stop / scene.RATE), abs=0.2)
# While nothing stirs, adaptive-rate leaves a fifth of a second between frames.
SAMPLED = [pytest.approx(event.expected, abs=0.2 + 0.2) for event in (WALKER, CAR)]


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


def line_for(street, properties):
    need("avdec_h264")
    return f"filesrc location={street} ! decodebin ! clmotion name=motion {properties}"


def track_of(sample):
    box = GstVideo.buffer_get_video_region_of_interest_meta_id(sample.get_buffer(), 0)
    return box and box.get_param("track")


def test_adaptive_rate(street):
    run = play(line_for(street, "adaptive-rate=true display=true"))
    assert run.events == SAMPLED
    assert len(run.samples) == scene.FRAMES

    skipped = [bool(s.get_buffer().get_custom_meta("GstClSkippedMeta")) for s in run.samples]
    assert not any(track_of(s) for s, skip in zip(run.samples, skipped, strict=True) if skip)
    walk = scene.WALKER.start + 20
    assert skipped[walk : walk + 20].count(False) == 10
    assert skipped[scene.CAR.start - 20 : scene.CAR.start].count(False) == 4

    plain = play(line_for(street, "")).samples
    assert all((data(run.samples[n]) != data(plain[n])).any() for n in range(walk, walk + 4))


def test_skipped_frames_do_not_end_an_event(street):
    assert play(line_for(street, "adaptive-rate=true gap=0")).events == SAMPLED


def test_path_comes_once_and_goes_back_to_the_beginning(street):
    run = play(line_for(street, "sensitivity=0.3"))
    tracks = [track for sample in run.samples if (track := track_of(sample))]
    assert all(0 < track["score"] <= 1 for track in tracks)
    assert [track.has_field("path") for track in tracks].count(True) == 2
    path = list(tracks[0]["path"])
    assert path[0][0] / Gst.SECOND == run.events[0][0]
    assert {len(point) for point in path} == {5}
    assert [point[0] for point in path] == sorted(point[0] for point in path)


@pytest.mark.parametrize("posts", [True, False])
def test_messages_also_go_downstream(street, posts):
    times = []

    def note(pad, info):
        if info.get_event().has_name("motion"):
            times.append(info.get_event().get_structure()["running-time"] / Gst.SECOND)
        return Gst.PadProbeReturn.OK

    def prepare(pipeline):
        pad = pipeline.get_by_name("sink").get_static_pad("sink")
        pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, note)

    events = play(line_for(street, f"post-messages={posts}"), prepare, lambda _: None).events
    assert events == ([WALKER, CAR] if posts else [])
    assert times == [time for event in events for time in event]


def test_explain_draws_what_was_refused(street):
    """No object is allowed to be as large as these."""
    plain, explained = (
        play(line_for(street, f"max-area-ratio=0.001 display=true explain={explain}")).samples
        for explain in (False, True)
    )
    walk = scene.WALKER.start + 20
    assert not track_of(explained[walk])
    assert (data(plain[walk]) != data(explained[walk])).any()
    assert (data(plain[5]) == data(explained[5])).all()


def test_log_tells_each_tracks_story(street):
    log = subprocess.run(
        f"gst-launch-1.0 -q {line_for(street, '')} ! fakesink".split(),
        env=os.environ | {"GST_DEBUG": "cltracker:5", "GST_DEBUG_NO_COLOR": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    [walker] = re.findall(r"track (\d+) is an object: id 1,", log)
    story = re.findall(rf"track {walker} (.+?): id \d, box .* score \d.* displacement=\d", log)
    assert (story[0], story[-1]) == ("is tentative", "ends")
    assert {"is confirmed", "is an object"} <= set(story)


def test_reset_lets_no_forgotten_id_begin_an_event():
    pipeline = Gst.parse_launch(
        "videotestsrc pattern=ball ! video/x-raw,format=I420,width=320,height=240"
        " ! clmotion name=motion ! fakesink"
    )
    begun, ids = threading.Semaphore(0), []

    def note(bus, message):
        if message.has_name("motion") and message.get_structure().has_field("motion_begin"):
            ids.append(message.get_structure()["ids"][0])
            begun.release()
        return Gst.BusSyncReply.DROP

    pipeline.get_bus().set_sync_handler(note)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for _ in range(30):
            assert begun.acquire(timeout=120)
            time.sleep(0.003)
            pipeline.get_by_name("motion").emit("reset")
    finally:
        pipeline.set_state(Gst.State.NULL)
    assert ids == sorted(set(ids))
