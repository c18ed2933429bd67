# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on odd streams, losses that are easy to miss, and decoders that do not work."""

import functools
import os
import re
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from camera import Camera, split_pictures, strip_rate
from program import (
    EVENTS,
    H264,
    HEIGHT,
    HIGH,
    LOW,
    RATE,
    SECONDS,
    WIDTH,
    Running,
    assert_events,
    coded,
    ffmpeg,
    frames,
    only,
    picture,
    probe,
    records,
    where,
)
from running import BUILD

full = pytest.mark.full
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none:bframes=0:open-gop=0:scenecut=0"
FAULTY = BUILD / "tests" / "check" / "faulty"
# When a thing crosses the gravel.
LATE_PASS = 8
CASES = {}


class Films:
    """Each is made when it is first needed."""

    def __init__(self, yard, folder):
        self.yard, self.folder = yard, folder

    @functools.cached_property
    def plain(self):
        """The yard with no B-frames, so that packets are in the order of their times."""
        ffmpeg(f"-i {{}} -an {H264} -bf 0 {{}}", self.yard, path := self.folder / "plain.mp4")
        return path

    @functools.cached_property
    def gravel(self):
        """A patchy ground under a sensor's noise, with a key frame every two seconds.

        Much of it is near the grey that a decoder puts for a missing picture, so that the first
        true picture does not pass for a new scene.
        """
        scene = (
            f"color=gray:16x9:{RATE}:d=12,noise=c0s=50:c0_seed=1,"
            f"scale={WIDTH}:{HEIGHT},noise=c0s=10[ground];color=red:40x50:{RATE}[thing];"
            f"[ground][thing]overlay='(t-{LATE_PASS})*120-30':{LOW}:shortest=1"
            f":enable='gte(t,{LATE_PASS})',noise=c0s=4:c0f=t"
        )
        path = self.folder / "gravel.mp4"
        ffmpeg(f'-f lavfi -i "{scene}" {H264} -bf 0 -g {2 * RATE} {{}}', path)
        return path

    @functools.cached_property
    def rateless(self):
        return strip_rate(coded(self.yard, "-profile:v main"))


@pytest.fixture(scope="module")
def films(yard, tmp_path_factory):
    return Films(yard, tmp_path_factory.mktemp("films"))


def recording(ending, *arguments, slow=True):
    """Adds a case, which writes a file up to its `yield`, and is then sent that file's records."""

    def add(case):
        number = sum(other is case for other, _, _ in CASES.values()) + 1
        CASES[f"{case.__name__}-{number}.{ending}"] = case, arguments, slow
        return case

    return add


def times_of(path):
    return np.array([float(packet["pts_time"]) for packet in probe(path)[0]["packets"]])


def places_of(path):
    return [int(packet["pos"]) for packet in probe(path)[0]["packets"]]


def losses(found):
    return [(told["start"], told["end"]) for told in only("warning", found) if "start" in told]


def assert_complete(found, seconds=SECONDS):
    [done] = only("done", found)
    assert (done["status"], done["seconds"]) == ("complete", pytest.approx(seconds, abs=0.3))


@recording("avi", f"-c:v mpeg4 -q:v 4 -g {2 * RATE}")
@recording("mp4", f"{HEVC}:keyint={2 * RATE}")
@recording("ts", "-c copy")
@recording("flv", "-c copy")
@recording("mkv", "-c copy")
@recording("mp4", "-c copy", slow=False)
def begins_between_key_frames(path, films, codec):
    whole = path.with_stem(f"{path.stem}-whole")
    ffmpeg(f"-i {{}} -t {LATE_PASS} {codec} {{}}", films.gravel, whole)
    ffmpeg(
        "-v fatal -i {} -c copy -bsf:v noise=drop=lt(n\\\\,9),setts=ts=TS-STARTPTS {}", whole, path
    )
    packets = probe(path)[0]["packets"]
    assert len(packets) == LATE_PASS * RATE - 9 and "K" not in packets[0]["flags"]
    found = yield
    assert not only("begin", found) and not only("error", found)
    assert only("done", found)[0]["seconds"] > 1.8


def assert_25_a_second(found):
    crossings = [record["at"] for record in only("crossing", found)]
    assert crossings == pytest.approx([sum(event) / 2 * RATE / 25 for event in EVENTS], abs=0.4)
    assert_complete(found, SECONDS * RATE / 25)
    assert ["--fps" in warning["reason"] for warning in only("warning", found)] == [True]


@recording("h264", slow=False)
def states_no_rate(path, films):
    path.write_bytes(films.rateless)
    assert len(frames(path, WIDTH, HEIGHT)) == SECONDS * RATE
    assert probe(path)[0]["avg_frame_rate"] == "25/1"
    assert_25_a_second((yield))


@recording("h264")
def states_its_rate(path, films):
    ffmpeg("-i {} -c copy {}", films.plain, path)
    found = yield
    assert_events(found)
    assert not only("warning", found)


@recording("flv", 45)
@recording("mp4", 600)
@recording("ts", 600)
@recording("mkv", 1.4)
@recording("mkv", 600, slow=False)
def has_a_hole(path, films, seconds):
    shift = f"-vf \"setpts='PTS+gte(T,7)*{seconds}/TB'\" -fps_mode passthrough"
    ffmpeg(f"-i {{}} {shift} {H264} -bf 0 {{}}", films.plain, path)
    assert np.diff(times_of(path)).max() == pytest.approx(seconds, abs=0.1)
    found = yield
    assert losses(found) == [pytest.approx((7, 7 + seconds), abs=0.2)]
    assert only("done", found)[0]["seconds"] == pytest.approx(SECONDS, abs=0.3)
    assert_events(found, [EVENTS[0], [time + seconds for time in EVENTS[1]]])


@recording("m2ts", np.random.default_rng(2).bytes)
@recording("ts", lambda size: b"\xf7" * size)
@recording("ts", np.random.default_rng(1).bytes, slow=False)
def ends_in_garbage(path, films, garbage):
    ffmpeg("-i {} -c copy {}", films.plain, path)
    data, end = path.read_bytes(), places_of(path)[7 * RATE]
    path.write_bytes(data[:end] + garbage(len(data) - end))
    found = yield
    [done] = only("done", found)
    assert (done["status"], done["seconds"]) == ("partial", pytest.approx(7, abs=0.3))
    assert done["reason"] and only("warning", found)
    assert_events(found, EVENTS[:1])


@recording("mkv", 10, False)
@recording("mp4", 1, True)
@recording("ts", 1, True)
@recording("mkv", 2, True)
def has_short_losses(path, films, period, is_told):
    """Each `period` seconds, the five frames before a key frame are missing."""
    count = period * RATE
    drop = f"noise=drop=gte(mod(n\\\\,{count})\\\\,{count - 5})"
    whole = path.with_stem(f"{path.stem}-whole")
    ffmpeg("-stream_loop 4 -i {} -t 64 -c copy {}", films.plain, whole)
    ffmpeg(f"-i {{}} -c copy -bsf:v {drop} {{}}", whole, path)
    times = times_of(path)
    assert np.diff(times).max() < 0.5 and (len(times) < 0.9 * 64 * RATE) == is_told
    warnings = only("warning", (yield))
    # One for each loss would bury everything else.
    assert 1 <= len(warnings) <= 2 if is_told else not warnings


@recording("ts", "lt(t,20)+not(mod(n,2))")
@recording("mp4", "gte(t,30)+not(mod(n,3))")
@recording("mkv", "lt(t,10)+not(mod(n,3))")
def changes_its_rate(path, films, kept):
    """As a camera does at dusk or at dawn. Nothing is lost."""
    line = f"-stream_loop 4 -i {{}} -t 64 -vf \"select='{kept}'\" -fps_mode passthrough"
    ffmpeg(f"{line} {H264} -preset ultrafast {{}}", films.plain, path)
    steps = np.diff(times_of(path))
    assert steps.max() > 1.9 * steps.min()
    found = yield
    assert not only("warning", found)
    assert_complete(found, 64)


@recording("webm", "-c:v libvpx -deadline realtime -b:v 400k", 20)
@recording("mkv", "-c copy", 2)
@recording("mkv", "-an -c copy", 3600, slow=False)
def starts_late(path, films, codec, start):
    sound = "-an" * (path.suffix == ".webm")
    ffmpeg(f"-i {{}} {sound} {codec} -output_ts_offset {start} {{}}", films.yard, path)
    assert times_of(path)[0] == pytest.approx(start, abs=0.2)
    found = yield
    assert_complete(found)
    assert len(only("end", found)) == 2 and not only("warning", found)


@recording("vob", "-c:v mpeg2video -q:v 6 -g 15 -bf 1 -r 30000/1001")
@recording("mpg", "-c:v mpeg1video -q:v 6 -g 25 -bf 3 -r 25")
@recording("mpg", f"{H264} -f vob")
@recording("mpg", "-c:v mpeg2video -q:v 6 -g 24 -bf 2 -r 25", slow=False)
def is_a_program_stream_with_b_frames(path, films, codec):
    ffmpeg(f"-stream_loop 1 -i {{}} {codec} {{}}", films.plain, path)
    [stream] = probe(path)
    # Small pictures share a packet, and only the first has a timestamp.
    assert stream["has_b_frames"] and any("pts" not in packet for packet in stream["packets"])
    found = yield
    assert_events(found, EVENTS + [(start + SECONDS, end + SECONDS) for start, end in EVENTS])
    assert_complete(found, 2 * SECONDS)
    assert not only("warning", found)


def ebml(name, *parts):
    """An element of Matroska, of bytes and unsigned numbers."""
    body = b"".join(struct.pack(">I", p) if isinstance(p, int) else p for p in parts)
    return bytes.fromhex(name) + struct.pack(">Q", 1 << 56 | len(body)) + body


def turned_matroska(pictures, degrees):
    """FFmpeg 5 cannot write the projection, whose roll is anticlockwise."""

    def with_size(unit, code=">I"):
        return struct.pack(code, len(unit)) + unit

    sps, pps = pictures[0][:2]
    sets = b"\1" + sps[1:4] + b"\xff\xe1" + with_size(sps, ">H") + b"\1" + with_size(pps, ">H")
    projection = ebml("7670", ebml("7671", 0), ebml("7675", struct.pack(">f", degrees)))
    video = ebml("e0", ebml("b0", WIDTH), ebml("ba", HEIGHT), projection)
    track = [ebml("d7", 1), ebml("73c5", 1), ebml("83", 1), ebml("23e383", 10**9 // RATE)]
    track += [ebml("86", b"V_MPEG4/ISO/AVC"), ebml("63a2", sets), video]
    length = ebml("4489", struct.pack(">f", len(pictures) * 1000 / RATE))
    parts = [ebml("1549a966", ebml("2ad7b1", 10**6), length), ebml("1654ae6b", ebml("ae", *track))]
    for number, units in enumerate(pictures):
        block = ebml("a3", bytes([0x81, 0, 0, 128 * (number % RATE == 0)]), *map(with_size, units))
        parts.append(ebml("1f43b675", ebml("e7", number * 1000 // RATE), block))
    return ebml("1a45dfa3", ebml("4282", b"matroska")) + ebml("18538067", *parts)


@recording("mkv", 180, (WIDTH, HEIGHT), 1, HIGH)
@recording("mkv", -90, (HEIGHT, WIDTH), 0, HIGH)
@recording("mkv", 90, (HEIGHT, WIDTH), 0, LOW, slow=False)
def is_turned(path, films, degrees, size, axis, place):
    """The red thing keeps to one `place` on one `axis`, as FFmpeg displays it."""
    path.write_bytes(turned_matroska(coded(films.yard, "-t 6"), degrees))
    assert where(frames(path, *size)[3 * RATE], 0)[axis] == pytest.approx(place, abs=3)
    [end] = only("end", (yield))
    snapshot = picture(end["snapshot"])
    assert snapshot.shape[1::-1] == size
    assert where(snapshot, 0)[axis] == pytest.approx(place, abs=3)


@pytest.fixture(scope="module")
def read(request, films, tmp_path_factory):
    """Each chosen case at its `yield`, with its records. One run reads all their files."""
    folder = tmp_path_factory.mktemp("recordings")
    cases = {}
    for item in request.session.items:
        if item.originalname == "test_a_recording_that":
            case, arguments, _ = CASES[name := item.callspec.params["name"]]
            cases[name] = case(folder / name, films, *arguments)
    # So that no two threads make one film.
    assert films.plain.exists() and films.gravel.exists()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(next, cases.values()))
    options = ["--lines", "gate: 0.5,0,0.5,1", "--snapshots", folder / "snapshots"]
    with Running(*options, *cases, cwd=folder) as program:
        for _ in cases:
            program.expect("done")
    return {name: (cases[name], [r for r in program.seen if r["input"] == name]) for name in cases}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[full] * slow) for name, (*_, slow) in CASES.items()]
)
def test_a_recording_that(name, read):
    case, found = read[name]
    print(*found, sep="\n")
    with pytest.raises(StopIteration):
        case.send(found)


@full
def test_a_camera_that_begins_between_key_frames(films):
    line = "-i {} -c copy -bsf:v h264_mp4toannexb,h264_metadata=aud=insert -f h264 -"
    pictures = split_pictures(ffmpeg(line, films.gravel))
    # Only the parameter sets may come before the first slice.
    pictures[0] = [unit for unit in pictures[0] if unit[0] & 31 != 6]
    # So that the camera does not wait for a compile.
    assert_events(records(films.gravel), [(LATE_PASS, LATE_PASS + 3)])
    camera = Camera(pictures, RATE, edit=lambda t, p: p * (t > 0.55), sound="none")
    with camera, Running(camera.uri) as program:
        begin = program.expect("begin")
    moment = datetime.fromisoformat(begin["time"]).timestamp() - camera.scene.start
    assert moment == pytest.approx(LATE_PASS, abs=0.8)


@full
@pytest.mark.parametrize("rate", [RATE, RATE / 2])
def test_fps(rate, films, tmp_path):
    (tmp_path / "in.h264").write_bytes(films.rateless)
    found = records("--fps", str(rate), tmp_path / "in.h264")
    assert_events(found, np.array(EVENTS) * RATE / rate)
    assert_complete(found, SECONDS * RATE / rate)
    assert not only("warning", found)


@full
def test_fps_leaves_a_stated_rate_alone(yard):
    assert_events(records("--fps", "50", yard))


@full
@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts"])
def test_skimming_intra_refresh(ending, films, tmp_path):
    """Its key frames are no whole pictures, but where a sweep of fresh strips begins."""
    path = tmp_path / f"in.{ending}"
    pad = "tpad=start_duration=6:start_mode=clone"
    codec = f"{H264} -bf 0 -g {3 * RATE} -intra-refresh 1"
    ffmpeg(f"-i {{}} -vf {pad} {codec} {{}}", films.yard, path)
    assert sum("K" in packet["flags"] for packet in probe(path)[0]["packets"]) > 5
    assert ffmpeg("-i {} -c copy -f h264 -", path).count(b"\0\0\1\x65") == 1
    found = records("--skim", path)
    assert_events(found, np.array(EVENTS) + 6)
    assert_complete(found, SECONDS + 6)
    assert not losses(found)


@full
@pytest.mark.parametrize(
    ("ending", "filler"), [("ts", b""), ("ts", b"\xf7"), ("mkv", b"\xf7"), ("mp4", b"\xf7")]
)
def test_a_range_that_ends_in_damage(ending, filler, films, tmp_path):
    """The packets from 6 to 13 seconds are cut out, or overwritten."""
    ffmpeg("-i {} -c copy {}", films.plain, path := tmp_path / f"in.{ending}")
    data, places = path.read_bytes(), places_of(path)
    start, end = places[6 * RATE], places[13 * RATE - 1]
    path.write_bytes(data[:start] + filler * (end - start) + data[end:])
    found = records("--to", "10", path)
    assert (found[-1]["status"], found[-1]["seconds"]) == ("partial", pytest.approx(6, abs=0.3))
    assert any(abs(start - 6) < 0.3 and end > 9.8 for start, end in losses(found))
    assert_events(found, EVENTS[:1])


@full
@pytest.mark.parametrize("name", ["in.jpg", "in.png", "jpeg.mp4"])
def test_a_single_photograph_fails(name, yard, tmp_path):
    codec = "png" if name.endswith("png") else "mjpeg"
    ffmpeg(f"-i {{}} -frames:v 1 -c:v {codec} -f image2 {{}}", yard, tmp_path / name)
    found = records(tmp_path / name, status=1)
    assert len(only("error", found)) == 1 and found[-1]["status"] == "failed"


@full
def test_what_a_folder_passes_over(yard, tmp_path):
    card = tmp_path / "card"
    for folder in "monday", "@eaDir", "monday/#recycle":
        (card / folder).mkdir(parents=True)
        shutil.copy(yard, card / folder / "yard.mp4")
    ffmpeg("-i {} -frames:v 1 {}", yard, card / "a.jpg")
    for name in "b.JPG", "monday/c.jpeg", "monday/d.png", "e.jpg", "@eaDir/f.jpg", ".g.jpg":
        shutil.copy(card / "a.jpg", card / name)
    for name in "h.mp4", "monday/i.mkv", "monday/j.MOV":
        (card / name).symlink_to(tmp_path / "unplugged" / name)
    (card / "notes.txt").write_text("Neither a picture nor a video")

    found = records("card", cwd=tmp_path)
    assert [done["input"] for done in only("done", found)] == ["card/monday/yard.mp4"]
    [warning] = only("warning", found)
    assert re.search(r"\b5 pictures", warning["reason"])
    assert re.search(r"\b3 (\w+ )?links", warning["reason"])


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """An environment whose best H.264 decoder is faultyh264dec."""
    assert (FAULTY / "libgstfaulty.so").exists()
    registry = tmp_path_factory.mktemp("faulty") / "registry.bin"
    if Path(usual := os.environ.get("GST_REGISTRY", "")).is_file():
        shutil.copy(usual, registry)
    folders = filter(None, [os.environ.get("GST_PLUGIN_PATH"), str(FAULTY)])
    return os.environ | {"GST_PLUGIN_PATH": os.pathsep.join(folders), "GST_REGISTRY": str(registry)}


FAULTS = {
    "open": "Every engine is taken",
    "format": "The picture is too wide",
    "silent": "",
    "tiled": "",
}


def assert_passed_over(found, fault):
    [warning] = only("warning", found)
    assert "faultyh264dec" in warning["reason"] and FAULTS[fault] in warning["reason"]


@pytest.mark.parametrize(
    ("fault", "options"),
    [
        pytest.param(fault, options, marks=[full] * (fault != "format" or bool(options)))
        for fault in FAULTS
        for options in ("", "--skim")
    ],
)
def test_a_faulty_decoder_is_passed_over(fault, options, faulty, yard):
    found = records(*options.split(), yard, env=faulty | {"CLVISION_FAULT": fault})
    assert_events(found)
    assert_complete(found)
    assert_passed_over(found, fault)


@full
@pytest.mark.parametrize("fault", FAULTS)
def test_a_cameras_faulty_decoder_is_passed_over(fault, faulty, yard):
    env = faulty | {"CLVISION_FAULT": fault}
    with Camera(coded(yard), RATE) as camera, Running(camera.uri, env=env) as program:
        warning = program.expect("warning")
        assert_passed_over([warning], fault)
        program.expect("begin")
    assert not only("offline", program.seen) and len(camera.connections) == 1


@full
@pytest.mark.parametrize("fault", ["open", "format"])
def test_the_last_decoder_gets_the_blame(fault, faulty, yard):
    others = "avdec_h264:0,openh264dec:0,nvh264dec:0,vah264dec:0,vulkanh264dec:0"
    env = faulty | {"CLVISION_FAULT": fault, "GST_PLUGIN_FEATURE_RANK": others}
    found = records(yard, env=env, status=1)
    assert found[-1]["status"] == "failed"
    assert any(FAULTS[fault] in record.get("reason", "") for record in found)
