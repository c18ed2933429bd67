# SPDX-License-Identifier: LGPL-2.1-or-later
"""clsrc, cldecode and clrecord as an application uses them, on recordings and on a camera."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime

import numpy as np
import pytest
from camera import Camera, strip_rate
from program import (
    H264,
    HEIGHT,
    PATIENCE,
    RATE,
    SECONDS,
    WIDTH,
    coded,
    count_sightings,
    ffmpeg,
    names,
    probe,
)
from reports import await_true
from running import Gst

full = pytest.mark.full
SECRET = "hunter2"
LINE = (
    "clsrc uri={uri} ! tee name=t  t. ! queue ! r.video"
    "  t. ! queue ! cldecode ! clmotion ! r.trigger  clrecord name=r folder={folder}"
)
SINK = "appsink name=sink sync=false max-buffers=4"
UNIX_TIME = Gst.Caps.from_string("timestamp/x-unix")
# The seconds that a thing takes to cross the camera's view.
PASS = 1.5


@contextmanager
def launched(line):
    pipeline = Gst.parse_launch(line)
    try:
        yield pipeline
    finally:
        pipeline.set_state(Gst.State.NULL)


def assert_no_error(pipeline):
    message = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
    assert not message, message.parse_error()


def samples(pipeline):
    """Plays it, and gives what reaches SINK until the stream ends."""
    sink, deadline = pipeline.get_by_name("sink"), time.monotonic() + PATIENCE
    pipeline.set_state(Gst.State.PLAYING)
    while True:
        assert_no_error(pipeline)
        assert time.monotonic() < deadline
        if sample := sink.emit("try-pull-sample", Gst.SECOND // 10):
            yield sample
        elif sink.props.eos:
            return


def stream_time(sample):
    nanoseconds = sample.get_segment().to_stream_time(Gst.Format.TIME, sample.get_buffer().pts)
    return nanoseconds / Gst.SECOND


def unix_time(sample):
    meta = sample.get_buffer().get_reference_timestamp_meta(UNIX_TIME)
    return meta.timestamp / Gst.SECOND if meta else None


def assert_every_frame(times, start=0, rate=RATE):
    """Those of the yard, from `start` seconds on."""
    assert list(times) == pytest.approx(np.arange(start * RATE, SECONDS * RATE) / rate, abs=0.02)


@pytest.mark.parametrize("ending", ["mp4", *(pytest.param(e, marks=full) for e in ("mkv", "ts"))])
def test_a_file_has_a_duration_can_be_sought_and_ends(ending, yard, tmp_path):
    ffmpeg("-i {} -an -c copy {}", yard, path := tmp_path / f"yard.{ending}")
    with launched(f"clsrc uri={path.as_uri()} ! cldecode ! {SINK}") as pipeline:
        pipeline.set_state(Gst.State.PAUSED)
        assert pipeline.get_state(PATIENCE * Gst.SECOND)[0] == Gst.StateChangeReturn.SUCCESS
        known, duration = pipeline.query_duration(Gst.Format.TIME)
        assert known and duration / Gst.SECOND == pytest.approx(SECONDS, abs=0.3)
        # First while it is paused, and then after its end.
        for start in 9, 0, 13:
            flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
            assert pipeline.seek_simple(Gst.Format.TIME, flags, start * Gst.SECOND)
            assert_every_frame(map(stream_time, samples(pipeline)), start)


def seek_to_the_start(pipeline, rate):
    kind = Gst.SeekType
    assert pipeline.seek(rate, Gst.Format.TIME, Gst.SeekFlags.FLUSH, kind.SET, 0, kind.NONE, 0)


def test_a_loss_lasts_as_long_at_any_rate(yard, tmp_path):
    hole = "-vf \"select='not(between(t,5.99,9.99))'\" -fps_mode vfr"
    ffmpeg(f"-i {{}} -an {hole} {H264} {{}}", yard, path := tmp_path / "hole.mkv")
    with launched(f"clsrc uri={path} ! cldecode ! {SINK}") as pipeline:
        pipeline.set_state(Gst.State.PAUSED)
        pipeline.get_state(PATIENCE * Gst.SECOND)
        seek_to_the_start(pipeline, 4)
        found = []
        pipeline.get_bus().enable_sync_message_emission()
        pipeline.get_bus().connect(
            "sync-message::element", lambda _, m: found.append(m.get_structure().copy())
        )
        list(samples(pipeline))
    lost = [s for s in found if s.has_name("lost")][-1]
    assert lost.get_value("running-time") / Gst.SECOND == pytest.approx(6 / 4, abs=0.1)
    assert lost.get_value("duration") / Gst.SECOND == pytest.approx(4, abs=0.2)


def test_a_clip_at_four_times_the_speed(yard, tmp_path):
    """It is the clip that plain playing gives. What came before the seek, in PAUSED, gives none."""
    clips = {}
    for rate in 1, 4:
        with launched(LINE.format(uri=yard, folder=tmp_path / str(rate))) as pipeline:
            pipeline.set_state(Gst.State.PAUSED)
            seek_to_the_start(pipeline, rate)
            pipeline.set_state(Gst.State.PLAYING)
            ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
            end = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, ends)
            assert end and end.type == Gst.MessageType.EOS
        videos = [probe(path)[0] for path in sorted((tmp_path / str(rate)).iterdir())]
        clips[rate] = [[float(packet["pts_time"]) for packet in v["packets"]] for v in videos]
    assert len(clips[1]) == 2
    for plain, fast in zip(clips[1], clips[4], strict=True):
        assert fast == pytest.approx(plain, abs=0.002)


def test_a_framerate_can_be_written_back(yard):
    with launched(f"clsrc name=source uri={yard} framerate=25/2 ! {SINK}") as pipeline:
        pipeline.set_state(Gst.State.PAUSED)
        source, bus = pipeline.get_by_name("source"), pipeline.get_bus()
        Gst.util_set_object_arg(source, "framerate", "25/2")
        assert not bus.pop_filtered(Gst.MessageType.WARNING)
        Gst.util_set_object_arg(source, "framerate", "25/1")
        assert bus.pop_filtered(Gst.MessageType.WARNING)


def test_pieces(yard, tmp_path):
    cut = "-f segment -segment_times 4,9 -reset_timestamps 1"
    ffmpeg(f"-i {{}} -an -c copy {cut} {{}}", yard, tmp_path / "part%d.mp4")
    first, *others = (str(tmp_path / name) for name in names(tmp_path))
    with launched(f"clsrc name=source uri={first} ! cldecode ! {SINK}") as pipeline:
        source = pipeline.get_by_name("source")
        if source.find_property("pieces").value_type.name == "GStrv":
            source.props.pieces = others
        else:
            Gst.util_set_object_arg(source, "pieces", '<"{}", "{}">'.format(*others))
        times = [stream_time(sample) for sample in samples(pipeline)]
    assert len(times) == SECONDS * RATE and times[0] == pytest.approx(0, abs=0.02)
    assert np.diff(times) == pytest.approx(1 / RATE, abs=0.02)


@pytest.mark.parametrize("decoder", ["", "cldecode !"], ids=["packets", "frames"])
def test_start_time(decoder, yard):
    start = "2026-03-01T19:14:45+01:00"
    with launched(f"clsrc uri={yard} start-time={start} ! {decoder} {SINK}") as pipeline:
        times = np.array([unix_time(sample) for sample in samples(pipeline)], float)
    times -= datetime.fromisoformat(start).timestamp()
    # Packets come in the order in which they are decoded.
    assert_every_frame(times if decoder else np.sort(times))


@full
def test_an_undated_file_has_no_clock(yard):
    with launched(f"clsrc uri={yard} ! cldecode ! {SINK}") as pipeline:
        assert [unix_time(sample) for sample in samples(pipeline)] == [None] * SECONDS * RATE


def test_framerate(yard, tmp_path):
    (path := tmp_path / "yard.h264").write_bytes(strip_rate(coded(yard, "-profile:v main")))
    for setting, rate in ("", 25), ("framerate=25/2", 12.5):
        with launched(f"clsrc uri={path} {setting} ! cldecode ! {SINK}") as pipeline:
            assert_every_frame(map(stream_time, samples(pipeline)), rate=rate)


def test_frames_are_converted_for_what_lies_behind_a_queue_and_so_are_skimmed_ones(yard):
    line = f"clsrc uri={yard.as_uri()} ! cldecode skim=true ! queue ! clmotion"
    with launched(f"{line} ! video/x-raw,format=RGB ! {SINK}") as pipeline:
        sizes = [sample.get_buffer().get_size() for sample in samples(pipeline)]
    assert 0 < len(sizes) < SECONDS * RATE
    assert set(sizes) == {WIDTH * HEIGHT * 3}


def test_the_audio_pad(yard, tmp_path):
    line = "clsrc name=s uri={} s.src ! queue ! fakesink  s.audio ! queue ! " + SINK
    with launched(line.format(yard)) as pipeline:
        kinds = [sample.get_caps().to_string().split(",")[0] for sample in samples(pipeline)]
    assert set(kinds) == {"audio/mpeg"}
    assert len(kinds) == pytest.approx(len(probe(yard)[1]["packets"]), abs=2)

    # With no sound, it holds nothing up.
    ffmpeg("-i {} -an -c copy {}", yard, mute := tmp_path / "mute.mp4")
    with launched(line.format(mute)) as pipeline:
        assert not list(samples(pipeline))


@pytest.fixture(scope="module")
def shots(yard):
    """Whole seconds for a camera to send: a quiet one, and two with a red or a blue thing."""
    fast = coded(yard, f"-vf setpts=PTS/2 -r {RATE}")
    return {".": fast[:RATE], "R": fast[RATE : 3 * RATE], "B": fast[4 * RATE : 6 * RATE]}


@pytest.mark.parametrize("way", ["uri", pytest.param("properties", marks=full)])
def test_a_password_cannot_be_read_back(way, shots):
    camera = Camera(shots["."], RATE, login=("me", SECRET))
    with camera, launched(f"clsrc name=source ! {SINK}") as pipeline:
        source = pipeline.get_by_name("source")
        if way == "uri":
            source.props.uri = camera.uri.replace("//", f"//me:{SECRET}@")
            assert source.props.uri == camera.uri.replace("//", "//me:***@")
        else:
            source.props.uri, source.props.user, source.props.password = camera.uri, "me", SECRET
        # As a program does that saves all settings, and restores them.
        source.props.uri = source.props.uri

        pipeline.set_state(Gst.State.PLAYING)
        sample = pipeline.get_by_name("sink").emit("try-pull-sample", 20 * Gst.SECOND)
        assert sample and not camera.wrong_logins
        assert unix_time(sample) == pytest.approx(camera.scene.start, abs=1)
        # A graph has every readable property, of the elements inside too, and cuts none short.
        details = Gst.DebugGraphDetails.ALL | Gst.DebugGraphDetails.FULL_PARAMS
        graph = Gst.debug_bin_to_dot_data(pipeline, details)
        assert camera.place in graph and SECRET not in graph


def log_to(path, levels):
    settings = {"GST_DEBUG": levels, "GST_DEBUG_FILE": str(path), "GST_DEBUG_NO_COLOR": "1"}
    path.touch()
    return os.environ | settings


def told(log, category, words):
    """The lines with these words that level 4 shows."""
    pattern = rf" (?:ERROR|WARN|FIXME|INFO) +{category} .*\b{words}\b"
    return re.findall(pattern, log.read_text(errors="replace"))


def test_the_log_tells_of_the_decoder_and_the_clips(yard, tmp_path):
    env = log_to(log := tmp_path / "log", "cldecode:4,clrecord:4")
    line = LINE.format(uri=yard, folder=tmp_path / "clips")
    subprocess.run(["gst-launch-1.0", *line.split()], env=env, timeout=PATIENCE, check=True)
    assert len(names(tmp_path / "clips")) == 2
    assert told(log, "cldecode", "decoding with")
    assert len(told(log, "clrecord", "starts")) == len(told(log, "clrecord", "ends")) == 2


@full
def test_the_log_tells_of_repairs_and_retries_but_no_password(shots, tmp_path):
    env = log_to(log := tmp_path / "log", "clsrc:9")
    camera = Camera(shots["."], RATE, login=("me", SECRET))
    camera.clock, camera.is_down = lambda t: t + 3600 * (t > 0.5), lambda t: t > 1.5
    with camera, open(tmp_path / "output", "w") as output:
        uri = camera.uri.replace("//", f"//me:{SECRET}@")
        command = ["gst-launch-1.0", "-m", "-v", "clsrc", f"uri={uri}", "!", "fakesink"]
        with subprocess.Popen(command, env=env, stdout=output, stderr=output) as process:
            try:
                await_true(lambda: told(log, "clsrc", "trying again"))
                await_true(lambda: "offline" in (tmp_path / "output").read_text())
            finally:
                process.kill()
    assert told(log, "clsrc", "repairing")
    assert SECRET.encode() not in log.read_bytes() + (tmp_path / "output").read_bytes()


def watch(line, clips):
    """The element messages, until that many clips are complete."""
    found, deadline = [], time.monotonic() + PATIENCE
    kinds = Gst.MessageType.ELEMENT | Gst.MessageType.ERROR | Gst.MessageType.EOS
    with launched(line) as pipeline:
        pipeline.set_state(Gst.State.PLAYING)
        while sum(message.has_name("clip") for message in found) < clips:
            assert time.monotonic() < deadline
            if message := pipeline.get_bus().timed_pop_filtered(Gst.SECOND, kinds):
                # pytest shows these if the test has failed.
                print(message.get_structure() and message.get_structure().to_string())
                assert message.type == Gst.MessageType.ELEMENT
                found.append(message)
    return found


def values(messages, name, field):
    return [m.get_structure().get_value(field) for m in messages if m.has_name(name)]


@pytest.mark.parametrize(
    ("passes", "stall", "drop", "outages"),
    [
        pytest.param({1: "R", 9: "B"}, (3.4, 5), (5.6, 5.9), 1, id="briefly"),
        pytest.param({1: "R", 18: "B", 33: "R"}, (6, 15), (23, 25), 2, id="long", marks=full),
    ],
)
def test_a_camera_that_stalls_drops_and_comes_back(passes, stall, drop, outages, shots, tmp_path):
    pictures = shots["."] * (max(passes) + 20)
    for start, colour in passes.items():
        pictures[start * RATE : (start + 2) * RATE] = shots[colour]
    camera = Camera(pictures, RATE, sound="none")
    camera.edit = lambda t, picture: [] if stall[0] <= t < stall[1] else picture
    camera.is_down = lambda t: drop[0] <= t < drop[1]
    with camera:
        found = watch(LINE.format(uri=camera.uri, folder=tmp_path), len(passes))

    states = [m.has_name("online") for m in found if m.has_name("offline") or m.has_name("online")]
    assert states == [False, True] * outages
    assert all(values(found, "offline", "reason"))
    if stall[1] - stall[0] < 6:
        lengths = np.array(values(found, "lost", "duration")) / Gst.SECOND
        assert pytest.approx(stall[1] - stall[0], abs=0.3) in list(lengths)

    # Each event's begin and finish, by the camera's clock and by the pipeline's.
    wanted = np.array([(start, start + PASS) for start in passes]).ravel()
    moments = np.array(values(found, "motion", "unix-time")) / Gst.SECOND - camera.scene.start
    assert moments == pytest.approx(wanted, abs=0.7)
    running = np.array(values(found, "motion", "running-time")) / Gst.SECOND
    assert running - running[0] == pytest.approx(wanted - wanted[0], abs=1)

    assert values(found, "clip", "event") == list(range(1, len(passes) + 1))
    for clip, colour in zip(values(found, "clip", "location"), passes.values(), strict=True):
        assert count_sightings(clip, "RGB".index(colour)) == pytest.approx(PASS * RATE, abs=1)
