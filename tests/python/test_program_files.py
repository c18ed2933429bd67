# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on files as people have them, and the clips and pictures that it makes."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from program import (
    EVENTS,
    H264,
    HEIGHT,
    HIGH,
    LOW,
    PROGRAM,
    RATE,
    SECONDS,
    THING,
    WIDTH,
    Running,
    assert_events,
    ffmpeg,
    frames,
    names,
    only,
    picture,
    probe,
    records,
    run,
    where,
)
from running import Gst

HEVC = f"-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint={RATE} -c:a copy"
# How each is made, and its clips' extension and codecs.
KINDS = {
    "h264.mkv": ("-c copy", "mp4 h264 aac"),
    "h264.ts": ("-c copy", "mp4 h264 aac"),
    "h264.avi": ("-c:v copy -bsf:v h264_mp4toannexb -c:a pcm_mulaw", "mkv h264 pcm_mulaw"),
    "raw.h264": ("-c copy -an", "mp4 h264"),
    "hevc.mp4": (HEVC, "mp4 hevc aac"),
    "mjpeg.avi": ("-c:v mjpeg -q:v 4 -pix_fmt yuvj420p -an", "mkv mjpeg"),
    "vp9.webm": (f"-deadline realtime -cpu-used 8 -g {RATE} -c:a libopus", "mp4 vp9 opus"),
    "10-bit.mkv": (f"{H264} -pix_fmt yuv420p10le -c:a copy", "mp4 h264 aac"),
    "variable.mp4": (
        rf"-vf 'select=lt(t\,6)+not(mod(n\,3))' -fps_mode vfr {H264} -c:a copy",
        "mp4 h264 aac",
    ),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.full] * ("vp9" in name)) for name in KINDS]
)
def test_kinds_of_file(name, yard, tmp_path):
    options, clips = KINDS[name]
    ffmpeg(f"-i {{}} {options} {{}}", yard, tmp_path / name)
    found = records("--clips", "out", name, cwd=tmp_path)
    assert_events(found)

    clip = tmp_path / only("end", found)[1]["clip"]
    streams = probe(clip)
    assert [clip.suffix[1:], *(stream["codec_name"] for stream in streams)] == clips.split()
    # The packets' times must put the pictures in order: the blue thing only ever goes left.
    times = [float(packet["pts_time"]) for packet in streams[0]["packets"]]
    assert len(set(times)) == len(times)
    assert 7.5 < max(times) - min(times) < 9.5
    places = [where(frame, 2) for frame in frames(clip, WIDTH, HEIGHT)]
    assert len(places) == len(times)
    lefts = [place[0] for place in places if place]
    assert lefts == sorted(lefts, reverse=True)
    assert lefts[0] > WIDTH - THING[0] and lefts[-1] == 0


@pytest.mark.parametrize(("before", "after"), [(3, 2), pytest.param(0, 0, marks=pytest.mark.full)])
def test_clips_are_the_inputs_own_packets(before, after, yard, tmp_path):
    """With the margins of 3 and 2, the two clips overlap."""
    margins = ["--before", str(before), "--after", str(after)]
    ends = only("end", records("--clips", tmp_path, *margins, yard))
    assert names(tmp_path) == ["yard-00h00m02s.mp4", "yard-00h00m08s.mp4"]

    whole = probe(yard)
    for end in ends:
        for ours, theirs in zip(probe(end["clip"]), whole, strict=True):
            start = max(np.floor(end["start"] - before), 0)
            later = [p for p in theirs["packets"] if float(p["pts_time"]) >= start]
            wanted = later[: len(ours["packets"])]
            hashes = [[p["data_hash"] for p in s] for s in (ours["packets"], wanted)]
            # GStreamer 1.28 repeats the codec's settings in a stream's very first packet.
            skip = int(start == 0 and ours["codec_type"] == "video")
            assert hashes[0][skip:] == hashes[1][skip:]
            assert ours["packets"][0]["flags"].startswith("K")
            times = np.array([[float(p["pts_time"]) for p in s] for s in (ours["packets"], wanted)])
            assert times[0] + start == pytest.approx(times[1], abs=0.07)
            assert times[1].max() == pytest.approx(end["end"] + after, abs=0.3)


@pytest.mark.full
def test_jpegs_with_no_container(yard, tmp_path):
    """They have no rate either, so they count at 25 a second."""
    ffmpeg("-i {} -r 25 -q:v 4 -pix_fmt yuvj420p raw.mjpeg", yard, cwd=tmp_path)
    found = records("--clips", tmp_path, tmp_path / "raw.mjpeg")
    assert_events(found)
    assert len(frames(only("end", found)[0]["clip"], WIDTH, HEIGHT)) == pytest.approx(175, abs=10)


def test_nothing_is_replaced(yard, tmp_path):
    for extension in ("mp4", "jpg"):
        (tmp_path / f"yard-00h00m02s.{extension}").write_text("Mine")
    ends = only("end", records("--clips", tmp_path, "--snapshots", tmp_path, yard, yard))
    made = {end[kind] for end in ends for kind in ("clip", "snapshot")}
    assert len(made) == 8 and len(names(tmp_path)) == 11
    # Both readings give the same two pictures.
    assert len(names(tmp_path / "objects")) == 2
    assert [path.read_bytes() for path in tmp_path.glob("*02s.*")] == [b"Mine"] * 2


def test_snapshots_show_the_object_whole(yard, tmp_path):
    ends = only("end", records("--snapshots", tmp_path / "new" / "folder", yard))
    original = frames(yard, WIDTH, HEIGHT)[0]
    for end, channel, top in zip(ends, (0, 2), (LOW, HIGH), strict=True):
        snapshot = picture(end["snapshot"])
        assert where(snapshot, channel)[1:] == pytest.approx((top, *THING), abs=3)
        assert np.abs(snapshot - original)[80:100].mean() < 4


def test_a_snapshot_shows_what_was_in_the_first_frame_and_not_its_ground(tmp_path):
    """Its box is at its largest while it still takes in the ground that it has left."""
    ground = np.random.default_rng(1).integers(90, 150, (HEIGHT // 4, WIDTH // 4, 1), np.uint8)
    film = np.tile(ground.repeat(4, 0).repeat(4, 1), (4 * RATE, 1, 1, 3))
    for number, frame in enumerate(film):
        frame[60:110, 40 + 4 * number :][:, :70] = (220, 30, 30)
    raw = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    ffmpeg(f"{raw} {H264} {{}}", tmp_path / "in.mp4", input=film.tobytes())

    run("--report", tmp_path / "report", tmp_path / "in.mp4")
    lines = (tmp_path / "report" / "events.jsonl").read_text().splitlines()
    [end] = only("end", map(json.loads, lines))
    thing = where(picture(tmp_path / "report" / end["snapshot"]), 0)
    assert end["box"] == pytest.approx(thing, abs=10)


def test_rotated(yard, tmp_path):
    """It is stored on its side, and displayed like the others."""
    ffmpeg(f"-i {{}} -vf transpose=clock {H264} {{}}", yard, tmp_path / "side.mp4")
    ffmpeg("-i side.mp4 -c copy -metadata:s:v rotate=90 phone.mp4", cwd=tmp_path)
    if "side_data_list" not in probe(tmp_path / "phone.mp4")[0]:
        ffmpeg("-y -display_rotation 90 -i side.mp4 -c copy phone.mp4", cwd=tmp_path)
    outputs = ["--snapshots", ".", "--clips", ".", "--heatmap", "map.png"]
    found = records(*outputs, "--watch", "low: 0,0.6,1,1", "phone.mp4", cwd=tmp_path)

    assert_events(found, EVENTS[:1])
    [begin], [end] = only("begin", found), only("end", found)
    assert begin["boxes"][0][1::2] == pytest.approx([LOW, THING[1]], abs=5)
    assert end["zones"] == ["low"]
    assert where(picture(tmp_path / end["snapshot"]), 0)[1:] == pytest.approx((LOW, *THING), abs=3)
    assert picture(tmp_path / "map.png").shape == (HEIGHT, WIDTH, 3)
    if Gst.version() >= (1, 28):
        assert probe(tmp_path / end["clip"])[0]["side_data_list"][0]["rotation"] == 90


def test_pixels_that_are_not_square(yard, tmp_path):
    ffmpeg(f"-i {{}} -vf setsar=2 {H264} {{}}", yard, tmp_path / "wide.mp4")
    found = records("--snapshots", tmp_path, "--clips", tmp_path, tmp_path / "wide.mp4")
    x, _, width, _ = only("begin", found)[1]["boxes"][0]
    assert x + width == pytest.approx(2 * WIDTH, abs=8)
    end = only("end", found)[0]
    assert picture(end["snapshot"]).shape == (HEIGHT, 2 * WIDTH, 3)
    assert probe(end["clip"])[0]["sample_aspect_ratio"] == "2:1"


def test_truncated(yard, tmp_path):
    copies = "-c copy a.mkv -c copy b.ts -c copy -movflags faststart c.mp4 -c copy d.mp4"
    ffmpeg(f"-i {{}} {copies}", yard, cwd=tmp_path)
    for path in tmp_path.iterdir():
        os.truncate(path, path.stat().st_size * 48 // 100)
    found = records("--clips", "out", ".", status=1, cwd=tmp_path)

    assert_events(found, EVENTS[:1] * 3)
    for end in only("end", found):
        assert len(frames(tmp_path / end["clip"], WIDTH, HEIGHT)) > 5 * RATE
    [error] = only("error", found)
    assert error["input"] == "./d.mp4"
    assert "index is missing" in error["reason"]


def test_folders_and_names(yard, tmp_path):
    videos = [
        "100%s %n%20.MP4",
        "a #1 'it' \"is\" ! b=c.Mkv",
        "below/é\\.mp4",
        "rec-07:15.mp4",
    ]
    (tmp_path / "in" / "below").mkdir(parents=True)
    (tmp_path / "in" / "below" / "loop").symlink_to("..")
    for name in videos:
        shutil.copy(yard, tmp_path / "in" / name)
    for name in ("notes.txt", "._rec.mp4", "mp4"):
        (tmp_path / "in" / name).write_text("Not a video")
    (tmp_path / "in" / "clips").mkdir()
    shutil.copy(yard, tmp_path / "in" / "clips" / "earlier.mp4")

    env = os.environ | {"LC_ALL": "C"}
    found = records("--clips", "clips", "rec-07:15.mp4", ".", cwd=tmp_path / "in", env=env)
    inputs = ["rec-07:15.mp4", *(f"./{name}" for name in videos)]
    assert [record["input"] for record in found] == [name for name in inputs for _ in range(9)]
    assert all((tmp_path / "in" / end["clip"]).exists() for end in only("end", found))
    assert [end["clip"] for end in only("end", found)][6] == "clips/below/é_-00h00m02s.mp4"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one core")
def test_files_are_read_side_by_side(yard):
    def count_open(process):
        with suppress(OSError):
            return sum(fd.resolve() == yard for fd in Path(f"/proc/{process.pid}/fd").iterdir())

    with Running(*[yard] * 50) as program:
        while (count_open(program.process) or 0) < 2:
            assert program.process.poll() is None
            time.sleep(0.02)


def test_bad_inputs_stop_no_other(yard, tmp_path):
    ffmpeg("-i {} -vn -c copy sound.mp4", yard, cwd=tmp_path)
    (tmp_path / "text.mp4").write_text("Not a video. " * 100)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "folder").mkdir()
    reasons = {
        "sound.mp4": "no video",
        "text.mp4": "text",
        "empty.mp4": "no data",
        "folder": "no video",
        "absent.mp4": "No such file",
        "nonsense://x": "kind of URI",
    }
    found = records(*reasons, yard.as_uri(), status=1, cwd=tmp_path)
    errors = only("error", found)
    assert sorted(error["input"] for error in errors) == sorted(reasons)
    assert all(reasons[error["input"]] in error["reason"] for error in errors), errors
    assert_events(found)


def test_lines_and_zones(yard):
    shapes = ["--lines", "gate: 0.5,0,0.5,1", "--zones", "mat: 0.3,0.6,0.7,1"]
    found = records(*shapes, "--set", "dwell-time=0.5", yard)
    crossings = only("crossing", found)
    assert [(c["line"], c["direction"]) for c in crossings] == [("gate", "right"), ("gate", "left")]
    assert [c["at"] for c in crossings] == pytest.approx([3.5, 9.5], abs=0.4)
    assert set(crossings[0]) == {"type", "input", "at", "id", "line", "direction"}
    assert [zone["kind"] for zone in only("zone", found)] == ["enter", "dwell", "leave"]
    assert [end["objects"] for end in only("end", found)] == [1, 1]


def test_a_property_with_the_name_of_an_option(yard):
    found = records("--set", "report=regions", yard)
    assert len(only("end", found)) == 2 and not only("object", found)


@pytest.mark.parametrize("size", [(360, 640), (1280, 720), (322, 242)])
def test_annotation_shows_the_picture_beside_its_mask(size, tmp_path):
    ffmpeg(
        "-f lavfi -i color=0x4080c0:size={}x{}:duration=0.4".format(*size) + " {}",
        tmp_path / "a.mp4",
    )
    records("--annotate", "out.mp4", "a.mp4", cwd=tmp_path)
    left, mask = np.hsplit(frames(tmp_path / "out.mp4", 2 * size[0], size[1])[-1], 2)
    assert np.abs(left.mean(axis=(0, 1)) - (0x40, 0x80, 0xC0)).max() < 12
    assert mask.mean() < 3


def test_annotation_and_heatmap(yard, tmp_path):
    for name in ("out.mp4", "map.png"):
        (tmp_path / name).write_text("Earlier")
    outputs = ["--annotate", "out.mp4", "--heatmap", "map.png", "--snapshots", "shots"]
    found = records(*outputs, "--ignore", "0,0,1,0.5", yard, cwd=tmp_path)
    assert_events(found, EVENTS[:1])

    video = frames(tmp_path / "out.mp4", 2 * WIDTH, HEIGHT)
    assert len(video) == SECONDS * RATE
    left, mask = np.hsplit(video[int(3.5 * RATE)], 2)
    assert np.sum(mask[..., 0] > 200) == pytest.approx(THING[0] * THING[1], rel=0.3)

    def has_green(pixels):
        return np.any(pixels[..., 1] - pixels[..., [0, 2]].max(-1) > 80)

    assert has_green(left)
    assert not has_green(picture(tmp_path / only("end", found)[0]["snapshot"]))

    redness = np.median(-np.diff(picture(tmp_path / "map.png")[..., ::2]), axis=1).ravel()
    assert redness[LOW + 20] > 100
    assert redness[HIGH + 20] < 10


def test_memory_does_not_grow_with_an_event(yard, tmp_path):
    ffmpeg("-ss 2 -t 3 -i {} -an -c:v mjpeg -q:v 1 -pix_fmt yuvj420p one.avi", yard, cwd=tmp_path)

    def peak(loops):
        ffmpeg(f"-y -stream_loop {loops} -i one.avi -c copy long.avi", cwd=tmp_path)
        command = [PROGRAM, "--clips", str(loops), "--rate", "4", "--set", "gap=5", "long.avi"]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            return os.wait4(process.pid, 0)[2].ru_maxrss * 1024

    run("one.avi", cwd=tmp_path)
    growth = -peak(10) + peak(100)
    [clip] = (tmp_path / "100").iterdir()
    assert growth < clip.stat().st_size / 4
