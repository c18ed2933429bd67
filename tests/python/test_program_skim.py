# SPDX-License-Identifier: LGPL-2.1-or-later
"""--skim, and `cldecode skim`: on recordings, and on cameras in simulated and in real time."""

import os
import signal
import time
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pytest
from camera import START_CODE, Camera, Scene, garble
from program import (
    EVENTS,
    H264,
    HEIGHT,
    PATIENCE,
    RATE,
    WIDTH,
    Running,
    assert_events,
    assert_same,
    coded,
    count_sightings,
    ffmpeg,
    frames,
    only,
    picture,
    records,
    run,
    where,
)
from running import Gst

LINE = ["--lines", "gate: 0.5,0,0.5,1"]
# The yard's first frame for this many seconds, on each side of the yard.
QUIET = 60


def film(yard, path, options):
    pad = f"tpad=start_duration={QUIET}:stop_duration={QUIET}:start_mode=clone:stop_mode=clone"
    ffmpeg(f"-i {{}} -an -vf {pad} {options} {{}}", yard, path)
    return path


@pytest.fixture(scope="module")
def quiet(yard, tmp_path_factory):
    return film(yard, tmp_path_factory.mktemp("skim") / "quiet.mp4", f"{H264} -g {2 * RATE}")


def read(video, folder, *options):
    """The records, and how many packets were decoded."""
    folder.mkdir()
    env = os.environ | {"GST_DEBUG": "videodecoder:6", "GST_DEBUG_FILE": str(folder / "log")}
    found = records(*options, *LINE, "--clips", folder, video, env=env)
    return found, (folder / "log").read_text().count("gst_video_decoder_chain:")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", f"{H264} -g {2 * RATE}"),
        pytest.param(
            "a.mkv",
            f"-c:v libx265 -preset ultrafast -x265-params keyint={RATE}:log-level=0",
            marks=pytest.mark.full,
        ),
        pytest.param("a.avi", "-c:v mjpeg -q:v 4", marks=pytest.mark.full),
    ],
)
def test_it_finds_the_same_in_less_decoding(name, options, yard, tmp_path):
    video = film(yard, tmp_path / name, options)
    wanted, all_packets = read(video, tmp_path / "whole")
    found, packets = read(video, tmp_path / "skimmed", "--skim")
    assert len(only("crossing", wanted)) == 2
    assert_same(found, wanted, 0.25)
    assert 0 < packets < all_packets / 4
    for event, channel in zip(only("end", found), (0, 2), strict=True):
        assert count_sightings(event["clip"], channel) == 3 * RATE


@pytest.mark.full
def test_key_frames_that_are_far_apart(yard, tmp_path):
    video = film(yard, tmp_path / "a.mp4", f"{H264} -g {10 * RATE}")
    done = run("--skim", video)
    assert done.stderr.count("more than 4 seconds apart") == 1
    assert done.stdout == run(video).stdout


def test_with_a_range(quiet):
    found = records("--skim", "--from", "30", "--to", "66.5", quiet)
    assert_events(found, [(QUIET + 2, QUIET + 5)])
    assert found[-1]["seconds"] == pytest.approx(36.5, abs=0.2)


def test_a_signal_ends_it(quiet, tmp_path):
    ffmpeg("-stream_loop 200 -i {} -c copy {}", quiet, video := tmp_path / "long.mp4")
    with Running("--skim", video) as program:
        program.expect("end")
        program.stop(signal.SIGINT)
        assert program.seen[-1]["status"] == "interrupted"


# Seconds between a camera's key frames, and for which it is quiet on each side of the yard. Each
# thing then comes into view soon after a key frame, which is the worst time.
GOP, CALM = 2, 20.4
PASSES = np.array(EVENTS) + CALM
FRAME = 1 / RATE
LARGE = (2 * WIDTH, 2 * HEIGHT)
SIMULATION = (
    "appsrc name=camera is-live=true format=time max-bytes=0"
    " caps=video/x-h264,stream-format=byte-stream,alignment=au ! h264parse ! tee name=packets"
    "  packets. ! r.video  packets. ! cldecode name=decode {decode} ! clmotion name=motion {motion}"
    " ! clcount lines=0.5,0,0.5,1 ! r.trigger  clrecord name=r folder={folder}"
)


def code(yard, effect="null", options="", before=CALM):
    pad = f"tpad=start_duration={before}:stop_duration={CALM}:start_mode=clone:stop_mode=clone"
    return coded(yard, f'-vf "{pad},{effect}" -g {GOP * RATE} {options}')


@pytest.fixture(scope="module")
def calm(yard):
    return code(yard)


def stamp(pictures, start=0.0, end=np.inf, shift=0.0):
    """The time and the picture of each packet from `start` to `end`."""
    return [(n / RATE + shift, p) for n, p in enumerate(pictures) if start <= n / RATE < end]


def notice(name):
    return Gst.Event.new_custom(Gst.EventType.CUSTOM_DOWNSTREAM, Gst.Structure.new_empty(name))


def gap(start, end):
    return Gst.Event.new_gap(round(start * Gst.SECOND), round((end - start) * Gst.SECOND))


@dataclass
class Watch:
    """What became of a simulated camera. Times are in seconds."""

    # The time of the latest packet, and how many have been given to a decoder.
    now: float = 0
    decoded: int = 0
    # Each frame's time, its duration, and `now` as it came out.
    frames: list = field(default_factory=list)
    # By name, the time of each message and `now` as it was posted.
    news: dict = field(default_factory=dict)
    # By name, `now` and the number of frames so far as each event came out, or went upstream.
    events: dict = field(default_factory=dict)
    clips: list = field(default_factory=list)
    remarks: list = field(default_factory=list)

    def see_packet(self, pad, info):
        self.now = info.get_buffer().pts / Gst.SECOND
        return Gst.PadProbeReturn.OK

    def see_decoding(self, pad, info):
        self.decoded += 1
        return Gst.PadProbeReturn.OK

    def see_element(self, pipeline, parent, element):
        if element.name == "decoder":
            element.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, self.see_decoding)

    def see_frame(self, pad, info):
        frame = info.get_buffer()
        self.frames.append((frame.pts / Gst.SECOND, frame.duration / Gst.SECOND, self.now))
        return Gst.PadProbeReturn.OK

    def see_event(self, pad, info):
        if (fields := info.get_event().get_structure()) is not None:
            self.events.setdefault(fields.get_name(), []).append((self.now, len(self.frames)))
        return Gst.PadProbeReturn.OK

    def see_message(self, bus, message):
        fields = message.get_structure()
        if message.type == Gst.MessageType.INFO:
            self.remarks.append(message.parse_info()[0].message)
        elif message.type == Gst.MessageType.WARNING:
            self.remarks.append(message.parse_warning()[0].message)
        elif message.has_name("clip"):
            self.clips.append(fields.get_value("location"))
        elif message.type == Gst.MessageType.ELEMENT:
            when = fields.get_value("running-time") / Gst.SECOND
            self.news.setdefault(fields.get_name(), []).append((when, self.now))

    def get(self, name):
        """The times of those messages, and those at which they were posted."""
        return np.reshape(self.news.get(name, []), (-1, 2)).T

    def count_frames(self, start, end):
        return sum(start <= frame[0] < end for frame in self.frames)


def simulate(folder, script, decode="skim=true", motion="", prepare=lambda pipeline, watch: None):
    """A live source gives the packets and events of `script`, as fast as they are taken."""
    pipeline = Gst.parse_launch(SIMULATION.format(decode=decode, motion=motion, folder=folder))
    camera, packets, decoder = map(pipeline.get_by_name, ("camera", "packets", "decode"))
    watch, bus = Watch(), pipeline.get_bus()
    packets.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, watch.see_packet)
    decoder.sinkpads[0].add_probe(Gst.PadProbeType.EVENT_UPSTREAM, watch.see_event)
    decoder.srcpads[0].add_probe(Gst.PadProbeType.BUFFER, watch.see_frame)
    decoder.srcpads[0].add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, watch.see_event)
    pipeline.connect("deep-element-added", watch.see_element)
    bus.enable_sync_message_emission()
    bus.connect("sync-message", watch.see_message)
    prepare(pipeline, watch)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for item in script:
            if isinstance(item, Gst.Event):
                assert camera.send_event(item)
                continue
            packet = Gst.Buffer.new_wrapped(b"".join(b"\0" + START_CODE + u for u in item[1]))
            packet.pts = packet.dts = round(item[0] * Gst.SECOND)
            packet.duration = Gst.SECOND // RATE
            camera.emit("push-buffer", packet)
        camera.emit("end-of-stream")
        ending = Gst.MessageType.EOS | Gst.MessageType.ERROR
        last = bus.timed_pop_filtered(PATIENCE * Gst.SECOND, ending)
        assert last and last.type == Gst.MessageType.EOS, last and last.parse_error()
    finally:
        pipeline.set_state(Gst.State.NULL)
    assert np.all(np.diff([frame[0] for frame in watch.frames]) > 0)
    return watch


def assert_same_news(found, wanted):
    """It is dated the same, and told a GOP later at most."""
    assert found.news.keys() == wanted.news.keys()
    for name in wanted.news:
        assert found.get(name)[0] == pytest.approx(wanted.get(name)[0], abs=0.25)
        assert np.all(found.get(name)[1] - wanted.get(name)[1] <= GOP)


def test_a_camera_has_the_same_events_in_less_decoding(calm, tmp_path):
    motion = "post-objects=true"
    wanted = simulate(tmp_path / "whole", stamp(calm), "", motion)
    found = simulate(tmp_path / "skimmed", stamp(calm), "skim=true", motion)
    assert wanted.get("motion")[0] == pytest.approx(PASSES.ravel(), abs=0.6)
    assert len(wanted.get("crossing")[0]) == 2
    assert_same_news(found, wanted)
    assert not found.remarks
    assert wanted.decoded == len(calm) and 0 < found.decoded < len(calm) / 2
    for ours, theirs, channel in zip(found.clips, wanted.clips, (0, 2), strict=True):
        assert count_sightings(ours, channel) == 3 * RATE
        assert os.path.getsize(ours) == pytest.approx(os.path.getsize(theirs), rel=0.01)

    times, durations, out = np.transpose(found.frames)
    assert times[1:] == pytest.approx((times + durations)[:-1], abs=0.001)
    assert np.max(out - times) == pytest.approx(GOP)
    # From the key frame that shows a thing until its event has finished, no packet waits.
    for start, end in PASSES:
        stirs = (times >= np.ceil(start / GOP) * GOP) & (times <= end + 2)
        assert np.max((out - times)[stirs]) == 0


@pytest.mark.parametrize("name", ["offline", "GstEventGap"])
def test_held_packets_are_decoded_when_no_key_frame_is_coming(name, calm, tmp_path):
    """The red thing has been in view for a second, and in no key frame."""
    cut, back = PASSES[0, 0] + 1, 40
    first = stamp(calm, 14, cut)
    event = notice(name) if name == "offline" else gap(cut, back)
    found = simulate(tmp_path, [*first, event, *stamp(calm, back, back + 10)])
    (begin, _), (told, _) = found.get("motion")
    assert begin == pytest.approx(PASSES[0, 0], abs=0.3) and told == pytest.approx(first[-1][0])
    assert [place for _, place in found.events[name]] == [found.count_frames(0, back)]
    assert found.count_frames(back, back + GOP) == GOP * RATE
    assert found.count_frames(back + GOP, back + 4 * GOP) == 3


def test_far_key_frames_and_then_a_better_connection(calm, yard, tmp_path):
    far = coded(yard, f"-g {6 * RATE}")
    script = [*stamp(far), notice("offline"), *stamp(calm, 0, 12, shift=20)]
    found = simulate(tmp_path, script)
    assert ["more than 4 seconds apart" in remark for remark in found.remarks] == [True]
    assert [out - time for time, _, out in found.frames[: len(far)]] == [0] * len(far)
    assert found.count_frames(20 + GOP, 20 + 5 * GOP) == 4


@pytest.mark.full
def test_one_long_gop_does_not_end_skimming(yard, tmp_path):
    keys = ",".join(str(t) for t in range(0, 56, GOP) if not 6 < t < 14)
    found = simulate(tmp_path, stamp(code(yard, options=f"-g 999 -force_key_frames {keys}")))
    assert len(found.remarks) == 1 and found.count_frames(6, 14) == 8 * RATE
    assert max(out - time for time, _, out in found.frames) < 4.2
    assert found.get("motion")[0] == pytest.approx(PASSES.ravel(), abs=0.6)
    assert found.count_frames(40, 50) == 10 / GOP


@pytest.mark.full
def test_a_camera_with_intra_refresh(yard, tmp_path):
    pictures = code(yard, options="-intra-refresh 1")
    found = simulate(tmp_path, stamp(pictures))
    assert ["intra refresh" in remark for remark in found.remarks] == [True]
    assert [out - time for time, _, out in found.frames] == [0] * len(pictures)


@pytest.mark.full
def test_the_packets_that_are_held_are_bounded(calm, tmp_path):
    """In one GOP, each picture has 3 MB of filler."""
    filler = b"\x0c" + b"\xff" * 3_000_000 + b"\x80"
    script = [(t, [*p, filler] if 6 < t < 8 else p) for t, p in stamp(calm, 0, 20)]
    found = simulate(tmp_path, script)
    assert ["too much data" in remark for remark in found.remarks] == [True]
    assert [out < 7.7 for time, _, out in found.frames if time == 6] == [True]
    assert found.count_frames(6, 8) == GOP * RATE and found.count_frames(12, 18) == 6 / GOP


@pytest.mark.full
def test_a_decoder_that_holds_frames_back_delays_no_verdict(yard, tmp_path):
    """The stream says that it has B-frames, though it has none."""
    pictures = code(yard, options="-bf 3 -b-bias -90")
    found = simulate(tmp_path, stamp(pictures, 0, 20))
    assert found.frames[GOP * RATE - 1][2] == pytest.approx(GOP)
    stand_ins = [out - time for time, duration, out in found.frames if duration > 1]
    assert stand_ins == pytest.approx([GOP] * 8)


@pytest.mark.full
def test_a_change_of_size(calm, yard, tmp_path):
    """The key frame after the red thing's first second has nothing to be compared with."""
    large = code(yard, "scale={}:{}".format(*LARGE))
    cut = PASSES[0, 0] + 1
    found = simulate(tmp_path, stamp(calm, 0, cut) + stamp(large, 0, 12, shift=cut + FRAME))
    assert found.get("motion")[0] == pytest.approx([PASSES[0, 0], cut], abs=0.3)
    assert found.count_frames(cut + 7, cut + 9) == 1


@pytest.mark.full
def test_a_camera_whose_packets_give_no_frames(calm, tmp_path):
    script = [(t, garble(p) if t >= 7 else p) for t, p in stamp(calm, 0, 22)]
    [(asked, _)] = simulate(tmp_path, script).events["GstClReconnect"]
    assert 17 <= asked <= 17 + GOP


@pytest.mark.full
def test_old_damage_is_no_reason_to_connect_again(calm, tmp_path):
    """All that is decoded before a long quiet gives one frame."""
    slow = [(t, p) for t, p in stamp(calm) if 0 < t < GOP]
    damage = [(t + part * FRAME, garble(p)) for t, p in slow for part in (0, 0.5)]
    found = simulate(tmp_path, [*stamp(calm, 0, FRAME), *damage, *stamp(calm, GOP)])
    assert "GstClReconnect" not in found.events and found.count_frames(10, 20) == 10 / GOP


@pytest.mark.full
@pytest.mark.parametrize(
    ("effect", "count"),
    [
        ("drawbox=c=gray:t=fill:enable='between(t,6.5,12.5)'", 2),
        ("crop=192:108:'128*clip((t-6.5)*2,0,1)':0,scale=320:180", 1),
    ],
    ids=["covered", "turned"],
)
def test_tampering(effect, count, yard, tmp_path):
    script = stamp(code(yard, effect), 0, 20)
    wanted, found = (simulate(tmp_path, script, decode) for decode in ("", "skim=true"))
    assert len(wanted.get("tamper")[0]) == count
    assert_same_news(found, wanted)


@pytest.mark.full
def test_a_long_gap_ends_on_time(calm, tmp_path):
    wanted, found = (simulate(tmp_path, stamp(calm), d, "gap=9.5") for d in ("", "skim=true"))
    assert found.get("motion")[1][1] == wanted.get("motion")[1][1] < 50


@pytest.mark.full
def test_the_scout_follows_settings_that_change(calm, tmp_path):
    def prepare(pipeline, watch):
        def see(pad, info):
            if watch.now >= 10:
                pipeline.get_by_name("motion").props.ignore = None
            return Gst.PadProbeReturn.OK

        pipeline.get_by_name("decode").sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, see)

    found = simulate(tmp_path, stamp(calm), motion="ignore=0,0,1,1", prepare=prepare)
    assert found.get("motion")[0] == pytest.approx(PASSES.ravel(), abs=0.3)


@pytest.mark.full
def test_max_rate_leaves_no_hole_before_a_stand_in(calm, tmp_path):
    found = simulate(tmp_path, stamp(calm), "skim=true max-rate=1.1")
    times, durations, _ = np.transpose(found.frames)
    assert np.all(times[1:] - (times + durations)[:-1] < FRAME)
    assert len(times) <= 1.1 * len(calm) / RATE


# A real camera is quiet for this long first, which is enough to be skimmed.
BRIEF = 6.4


@pytest.fixture(scope="module")
def brief(yard):
    # So that no camera waits for a compile.
    run("--skim", yard)
    return code(yard, before=BRIEF)


def moment(record, camera):
    return datetime.fromisoformat(record["time"]).timestamp() - camera.scene.start


@pytest.mark.full
def test_the_program_on_a_camera_with_two_streams(brief, yard, tmp_path):
    scene = Scene()
    small = Camera(brief, RATE, scene)
    large = Camera(code(yard, "scale={}:{}".format(*LARGE), before=BRIEF), RATE, scene)
    options = ["--skim", *LINE, "--clips", tmp_path, "--snapshots", tmp_path, "--before", "4"]
    with small, large, Running(*options, "--record", large.uri, small.uri) as program:
        ends = [program.expect("end") for _ in EVENTS]
        assert not program.stop(signal.SIGINT).count("decoded")
    assert len(only("crossing", program.seen)) == 2 and not only("warning", program.seen)
    for end, (start, over), channel in zip(ends, EVENTS, (0, 2), strict=True):
        assert end["end"] - end["start"] == pytest.approx(over - start, abs=0.5)
        assert moment(end, small) == pytest.approx(BRIEF + over, abs=0.5)
        assert where(picture(end["snapshot"]), channel)
        shown = [where(frame, channel) is not None for frame in frames(end["clip"], *LARGE)]
        assert sum(shown) == 3 * RATE and shown.index(True) >= 3.5 * RATE


@pytest.mark.full
@pytest.mark.parametrize("ending", ["signal", "hang-up", "stall"])
def test_the_program_tells_what_no_key_frame_has_shown(ending, brief, tmp_path):
    start = BRIEF + EVENTS[0][0]
    cut = start + 1.4
    camera = Camera(
        brief,
        RATE,
        edit=lambda t, p: p * (t < cut),
        is_down=lambda t: ending == "hang-up" and t >= cut,
    )
    with camera, Running("--skim", "--clips", tmp_path, camera.uri) as program:
        if ending == "signal":
            while not camera.scene.start or camera.scene.now() < cut + 1:
                time.sleep(0.1)
            assert program.lines.empty()
        else:
            program.expect("offline")
        program.stop(signal.SIGINT)
    [begin], [end] = only("begin", program.seen), only("end", program.seen)
    assert moment(begin, camera) == pytest.approx(start, abs=0.5)
    assert count_sightings(end["clip"], 0) >= RATE
