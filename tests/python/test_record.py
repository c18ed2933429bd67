# SPDX-License-Identifier: LGPL-2.1-or-later
"""clrecord in an application's own pipeline."""

from collections import Counter

import pytest
from program import H264, PATIENCE, RATE, count_sightings, ffmpeg, names, only, probe, records
from reports import ENDLESS, preloaded, take
from running import Gst, launch, need

SOURCE = "filesrc location={} ! qtdemux name=file file.video_0 ! h264parse"


def record(line, prepare=lambda element: None, fields=("event", "location", "recovered")):
    """Runs it to its end, and returns the `clip` messages."""
    need("avdec_h264")
    pipeline, clips = Gst.parse_launch(line), []
    prepare(pipeline.get_by_name("r"))
    pipeline.set_state(Gst.State.PLAYING)
    kinds = Gst.MessageType.ELEMENT | Gst.MessageType.ERROR | Gst.MessageType.EOS
    try:
        while True:
            message = pipeline.get_bus().timed_pop_filtered(PATIENCE * Gst.SECOND, kinds)
            assert message and message.type != Gst.MessageType.ERROR, message.parse_error()
            if message.type == Gst.MessageType.EOS:
                return clips
            if message.has_name("clip"):
                clips.append(tuple(map(message.get_structure().get_value, fields)))
    finally:
        pipeline.set_state(Gst.State.NULL)


@pytest.mark.parametrize("motion", ["clmotion", "clmotion gate=true"])
def test_video_and_sound(motion, yard, tmp_path):
    clips = record(
        f"{SOURCE.format(yard)} ! tee name=t t. ! queue ! r.video file.audio_0 ! queue ! r.audio"
        f" t. ! queue ! avdec_h264 ! {motion} ! r.trigger"
        f" clrecord name=r folder={tmp_path}/new prefix=door before=1 after=0.5"
    )
    assert clips == [
        (1, f"{tmp_path}/new/door-00h00m02s.mp4", False),
        (2, f"{tmp_path}/new/door-00h00m08s.mp4", False),
    ]
    assert len(names(tmp_path / "new")) == 2
    video, sound = probe(clips[1][1])
    assert len(video["packets"]) / RATE == pytest.approx(4.5, abs=0.3)
    assert float(sound["duration"]) == pytest.approx(4.5, abs=0.3)
    assert count_sightings(clips[1][1], 2) == 3 * RATE


@pytest.mark.parametrize("slow", ["video", "trigger"])
def test_no_pad_waits_for_another(slow, yard, tmp_path):
    """One pad gets nothing until the other has had all."""

    def hold(element):
        pads = {name: element.get_static_pad(name) for name in ("video", "trigger")}
        held = pads.pop(slow)
        kinds = Gst.PadProbeType.BLOCK | Gst.PadProbeType.BUFFER
        block = held.add_probe(kinds, lambda *_: Gst.PadProbeReturn.OK)

        def release(_, info):
            if info.get_event().type == Gst.EventType.EOS:
                held.remove_probe(block)
            return Gst.PadProbeReturn.OK

        pads.popitem()[1].add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, release)

    other = SOURCE.format(yard).replace("name=file file.", "name=other other.")
    clips = record(
        f"{SOURCE.format(yard)} ! r.video {other} ! avdec_h264 ! clmotion ! r.trigger"
        f" clrecord name=r folder={tmp_path}",
        hold,
    )
    assert [count_sightings(clips[0][1], 0), count_sightings(clips[1][1], 2)] == [3 * RATE] * 2


def announce(due):
    """For record(). `due` has the kind and the time of the event to send at each second."""

    def see(pad, info):
        if event := due.pop(info.get_buffer().pts // Gst.SECOND, None):
            time = f"(guint64){event[1] * Gst.SECOND}"
            text = f"motion,event=(uint)1,running-time={time},{event[0]}={time}"
            motion = Gst.Structure.new_from_string(text)
            pad.send_event(Gst.Event.new_custom(Gst.EventType.CUSTOM_DOWNSTREAM, motion))
        return Gst.PadProbeReturn.OK

    return lambda r: r.get_static_pad("trigger").add_probe(Gst.PadProbeType.BUFFER, see)


def test_an_event_that_is_dated_far_back(yard, tmp_path):
    """At a fifth of the rate, it is 75 seconds long."""
    slow = tmp_path / "slow.mp4"
    ffmpeg("-itsscale 5 -i {} -an -c copy {}", yard, slow)
    [(_, clip, _)] = record(
        f"{SOURCE.format(slow)} ! tee name=t t. ! r.video t. ! avdec_h264"
        f" ! identity sleep-time=2000 ! r.trigger clrecord name=r folder={tmp_path}",
        announce({40: ("motion_begin", 10), 45: ("motion_finished", 12)}),
    )
    assert probe(clip)[0]["packets"][0]["data_hash"] == probe(slow)[0]["packets"][RATE]["data_hash"]
    assert float(probe(clip)[0]["duration"]) == pytest.approx(9, abs=1.5)


@pytest.mark.parametrize(("end", "tracks"), [(1, ["video"]), (72, ["video", "audio"])])
def test_sound_that_starts_after_the_event(end, tracks, yard, tmp_path):
    late = tmp_path / "late.mkv"
    ffmpeg("-itsscale 5 -i {} -itsoffset 6 -i {} -map 0:v -map 1:a -c copy {}", yard, yard, late)
    [(_, clip, _)] = record(
        f"filesrc location={late} ! matroskademux name=file file.audio_0 ! r.audio"
        " file.video_0 ! h264parse ! tee name=t t. ! r.video t. ! avdec_h264"
        f" ! identity sleep-time=2000 ! r.trigger clrecord name=r folder={tmp_path}",
        announce({1: ("motion_begin", 0), max(end, 20): ("motion_finished", end)}),
    )
    assert [stream["codec_type"] for stream in probe(clip)] == tracks


def hashes(path, track=0):
    return [packet["data_hash"] for packet in probe(path)[track]["packets"]]


@pytest.mark.parametrize("coding", ["-bf 0", "-x264-params open-gop=1:bframes=3:b-adapt=0"])
def test_a_long_event_goes_on_in_more_clips(coding, yard, tmp_path):
    video = tmp_path / "in.mp4"
    ffmpeg(f"-i {{}} {H264} {coding} -c:a copy {{}}", yard, video)
    clips = record(
        f"{SOURCE.format(video)} ! tee name=t t. ! queue ! r.video file.audio_0 ! queue ! r.audio"
        " t. ! queue ! avdec_h264 ! r.trigger"
        f" clrecord name=r folder={tmp_path} before=1 after=1 max-duration=3.5",
        announce({2: ("motion_begin", 2), 14: ("motion_finished", 13)}),
        ("part", "last", "location"),
    )
    stem = f"{tmp_path}/event-00h00m02s"
    assert clips == [
        (1, False, f"{stem}.mp4"),
        (2, False, f"{stem}-part2.mp4"),
        (3, True, f"{stem}-part3.mp4"),
    ]
    for track in (0, 1):
        packets = probe(video)[track]["packets"]
        wanted = [p["data_hash"] for p in packets if 1.01 < float(p["pts_time"]) < 13.9]
        assert not Counter(wanted) - Counter(h for *_, clip in clips for h in hashes(clip, track))
    # In closed GOPs, none is there twice.
    if coding == "-bf 0":
        assert [len(hashes(clip)) for *_, clip in clips] == [5 * RATE, 4 * RATE, 4 * RATE + 1]


@pytest.mark.parametrize(("limit", "count"), [(0, 1), (3, 1), (1, 3)])
def test_the_programs_clips(limit, count, yard, tmp_path):
    end = only("end", records("--clips", tmp_path, "--set", f"max-duration={limit}", yard))[0]
    assert len(end["clips"]) == count and end["clip"] == end["clips"][0]
    assert sum(count_sightings(clip, 0) for clip in end["clips"]) == 3 * RATE


def test_a_write_error_keeps_the_draft(tmp_path):
    """The disk fails once the draft has about half of the recording."""
    source = """ssize_t writev (int fd, const struct iovec *v, int n) {
      int fails = strstr (path_of (fd), ".draft") && lseek (fd, 0, SEEK_CUR) > 70000;
      return fails ? errno = EIO, -1 : REAL (writev) (fd, v, n); }"""
    video = take(tmp_path / "in.mp4", **ENDLESS)
    # With a limit, the event's last seconds may be tried again in another part.
    options = ["--clips", tmp_path / "clips", "--set", "max-duration=0"]
    found = records(*options, video, env=preloaded(tmp_path, source), status=1)
    [end] = only("end", found)
    assert "a write error cut short" in only("warning", found)[0]["reason"]
    assert names(tmp_path / "clips") == ["in-00h00m02s.mp4"]
    assert count_sightings(end["clip"], 0, damaged=True) > RATE


@pytest.mark.parametrize("is_nfs", [False, True])
def test_another_program_takes_the_name_at_the_last_moment(is_nfs, yard, tmp_path):
    source = f"""static void race (const char *to) {{
      int is_clip = strstr (to, "02s.mp4") && !strstr (to, ".draft");
      int fd = is_clip ? open (to, O_WRONLY | O_CREAT | O_EXCL, 0666) : -1;
      if (fd >= 0) dprintf (fd, "Theirs"), close (fd); }}
    int rename (const char *from, const char *to) {{ race (to); return REAL (rename) (from, to); }}
    int renameat2 (int a, const char *from, int b, const char *to, unsigned flags) {{
      race (to);
      return {int(is_nfs)} ? errno = EINVAL, -1 : REAL (renameat2) (a, from, b, to, flags); }}"""
    found = records("--clips", tmp_path / "clips", yard, env=preloaded(tmp_path, source))
    assert (tmp_path / "clips" / "yard-00h00m02s.mp4").read_text() == "Theirs"
    assert [
        count_sightings(end["clip"], c) for end, c in zip(only("end", found), (0, 2), strict=True)
    ] == [3 * RATE] * 2


def test_recovery_touches_only_its_own(yard, tmp_path):
    others = [".gst-clvision-notes", ".hidden.part", "a.mp4"]
    for name in (*others, ".gst-clvision-abc123.part", ".gst-clvision-abc123-a.mp4.draft"):
        (tmp_path / name).write_text(name)
    clips = record(f"{SOURCE.format(yard)} ! r.video clrecord name=r folder={tmp_path}")
    assert clips == [(0, f"{tmp_path}/a-2.mp4", True)]
    assert names(tmp_path) == sorted([*others, "a-2.mp4"])


def test_too_much_to_keep(tmp_path):
    log = launch(
        "videotestsrc num-buffers=90 pattern=black ! video/x-raw,format=I420,width=1920,height=1080"
        f" ! r.video clrecord name=r folder={tmp_path} -m"
    )
    assert log.count("(warning)") == 1 and "256" in log
