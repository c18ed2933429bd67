# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on recordings that are odd or damaged. All is read, or is said to be lost."""

import json
import os
import re
import struct
import subprocess
from collections import Counter

import pytest
from camera import START_CODE
from program import (
    EVENTS,
    H264,
    HEIGHT,
    RATE,
    SECONDS,
    WIDTH,
    assert_events,
    count_sightings,
    ffmpeg,
    only,
    probe,
    records,
    run,
)
from running import BUILD, need

HEVC = f"-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint={RATE}:bframes=0:aud=1"
PASS = 3 * RATE
with_libav = pytest.mark.skipif(
    b"libavformat.so" not in (BUILD / "gst/media/libgstclvisionmedia.so").read_bytes(),
    reason="clsrc was built without libavformat",
)


@pytest.fixture(scope="module")
def hevc(yard):
    return ffmpeg(f"-i {{}} -an {HEVC}:repeat-headers=1:open-gop=0 -f hevc -", yard)


def read_whole(path, wanted=EVENTS):
    found = records("--clips", path.parent / "clips", path)
    assert_events(found, wanted)
    clips = [end["clip"] for end in only("end", found)]
    assert [count_sightings(clips[0], 0), count_sightings(clips[1], 2)] == [PASS, PASS]
    assert (found[-1]["type"], found[-1]["status"], found[-1]["events"]) == ("done", "complete", 2)
    assert not only("warning", found)
    return clips


def transport(yard, options="-c copy"):
    return ffmpeg(f"-i {{}} -an {options} -f mpegts -", yard)


@pytest.mark.parametrize("bit", [(9, 2), (11, 8)])
def test_a_flipped_bit_in_a_timestamp(bit, yard, tmp_path):
    data = bytearray(transport(yard))
    header = [found.start() for found in re.finditer(b"\0\0\1\xe0", data)][6 * RATE + 3]
    data[header + bit[0]] ^= bit[1]
    (tmp_path / "in.ts").write_bytes(data)
    read_whole(tmp_path / "in.ts")


@pytest.mark.parametrize(
    ("second", "hole"),
    [
        (f"{H264} -bf 0 -output_ts_offset 0", 0),
        (f"{H264} -bf 0 -output_ts_offset 107", 100),
        (f"{HEVC} -output_ts_offset 7 -tables_version 1", 0),
        (f"{HEVC} -output_ts_offset 7", 0),
        (f"{HEVC} -output_ts_offset 7 -tables_version 1 -mpegts_start_pid 300", 0),
    ],
    ids=["step back", "hole", "codec", "codec unannounced", "codec and track"],
)
def test_a_transport_stream_of_two_halves(second, hole, yard, tmp_path):
    first = transport(yard, f"-t 7 {H264} -bf 0")
    (tmp_path / "in.ts").write_bytes(first + transport(yard, f"-ss 7 {second}"))
    found = records("--clips", tmp_path, tmp_path / "in.ts")
    assert_events(found, [EVENTS[0], [time + hole for time in EVENTS[1]]])
    assert count_sightings(only("end", found)[1]["clip"], 2) == PASS


@with_libav
@pytest.mark.parametrize("extension", ["mkv", "mp4", "ts", "avi", "flv"])
def test_damage_in_the_middle(extension, yard, tmp_path):
    """The packets from 5.3 to 7 seconds are overwritten."""
    path = tmp_path / f"in.{extension}"
    ffmpeg(f"-i {{}} -an {H264} -bf 0 {{}}", yard, path)
    places = [int(packet["pos"]) for packet in probe(path)[0]["packets"]]
    data = bytearray(path.read_bytes())
    start, end = places[int(5.3 * RATE)], places[7 * RATE - 1]
    data[start:end] = b"\xf7" * (end - start)
    path.write_bytes(data)

    done = run("--format", "json", path)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert "warning" in done.stderr and only("warning", found)
    assert found[-1]["status"] == "partial" and found[-1]["reason"]
    assert found[-1]["seconds"] < SECONDS - 1
    # FFmpeg cannot find its way back into an FLV either.
    assert_events(found, EVENTS[:1] if extension == "flv" else EVENTS)


def test_damage_in_a_codec_that_is_left_to_gstreamer(yard, tmp_path):
    path = tmp_path / "in.mkv"
    ffmpeg(f"-i {{}} -an -c:v mpeg4 -q:v 4 -g {RATE} {{}}", yard, path)
    places = [int(packet["pos"]) for packet in probe(path)[0]["packets"]]
    data = path.read_bytes()
    path.write_bytes(data[: places[int(5.3 * RATE)]] + data[places[7 * RATE - 2] + 9 :])
    found = records(path)
    assert only("warning", found) and found[-1]["status"] == "partial"


def test_new_parameter_sets_in_hevc(yard, tmp_path):
    first = transport(yard, f"-t 3 {HEVC}")
    second = transport(yard, f"-ss 3 {HEVC}:ctu=16:sao=1:signhide=1 -output_ts_offset 3")
    (tmp_path / "in.ts").write_bytes(first + second)
    read_whole(tmp_path / "in.ts")


def test_timestamps_that_wrap(yard, tmp_path):
    (tmp_path / "in.ts").write_bytes(transport(yard, "-c copy -output_ts_offset 95439"))
    read_whole(tmp_path / "in.ts")


def renumber(stream):
    """Gives each PID unbroken continuity counters. At a break, tsdemux 1.28 drops a picture."""
    data, counts = bytearray(stream), Counter()
    for at in range(0, len(data), 188):
        pid, has_payload = (data[at + 1] & 31, data[at + 2]), data[at + 3] >> 4 & 1
        counts[pid] += has_payload
        data[at + 3] = data[at + 3] & 0xF0 | counts[pid] % 16
    return data


@pytest.mark.parametrize(
    ("first", "second", "hole"),
    [(10, 117, 100), (10, 20, 3), (10, 0, 0), (95439, 95466, 20)],
    ids=["hole", "short hole", "step back", "wrap and hole"],
)
def test_a_transport_stream_through_a_pipe(first, second, hole, yard, tmp_path):
    """GStreamer's tsdemux reads a pipe or a URL, in the place of libavformat."""
    halves = [f"-t 7 -output_ts_offset {first}", f"-ss 7 -output_ts_offset {second}"]
    stream = b"".join(ffmpeg(f"-i {{}} {half} {H264} -f mpegts -", yard) for half in halves)
    (tmp_path / "in.ts").write_bytes(renumber(stream))
    with subprocess.Popen(["cat", tmp_path / "in.ts"], stdout=subprocess.PIPE) as writer:
        found = records("--clips", tmp_path, "/dev/stdin", stdin=writer.stdout)
    assert_events(found, [EVENTS[0], [time + hole for time in EVENTS[1]]])
    assert count_sightings(only("end", found)[1]["clip"], 2) == PASS
    losses = [warning["end"] - warning["start"] for warning in only("warning", found)]
    assert losses == pytest.approx([hole] if hole else [], abs=0.3)
    assert found[-1]["status"] == ("partial" if hole else "complete")


def test_a_file_that_is_cut_short_says_so(yard, tmp_path):
    ffmpeg("-i {} -c copy a.mkv -c copy -movflags faststart b.mp4", yard, cwd=tmp_path)
    for path in tmp_path.iterdir():
        os.truncate(path, path.stat().st_size // 2)
    found = records(tmp_path)
    assert [done["status"] for done in only("done", found)] == ["partial"] * 2
    assert ["Only the part" in warning["reason"] for warning in only("warning", found)] == [
        True
    ] * 2


@with_libav
def test_a_dahua_export_in_a_folder(hevc, tmp_path):
    delimiter = b"\0" + START_CODE + b"\x46\x01"
    with (tmp_path / "ch1.DAV").open("wb") as file:
        for number, picture in enumerate(hevc.split(delimiter)[1:]):
            is_key = number % RATE == 0
            about = bytes([0x80, 0, WIDTH // 8, HEIGHT // 8, 0x81, 0, 12, RATE]) * is_key
            body = about + delimiter + picture
            size, date = len(body) + 32, (20 << 26) + (1 << 22) + (1 << 17) + number // RATE
            fields = (0xFC + is_key, number, size, date, number * 1000 // RATE, len(about))
            file.write(struct.pack("<4sBxxxIIIHBx", b"DHAV", *fields) + body)
            file.write(struct.pack("<4sI", b"dhav", size))
    found = records("--clips", tmp_path / "clips", tmp_path)
    assert_events(found)
    assert count_sightings(only("end", found)[1]["clip"], 2) == PASS


@with_libav
def test_hevc_in_avi(hevc, tmp_path):
    line = f"-r {RATE} -f hevc -i - -c copy -bsf:v setts=ts=DTS -tag:v H265 {{}}"
    ffmpeg(line, tmp_path / "in.avi", input=hevc)
    read_whole(tmp_path / "in.avi")


@with_libav
def test_g711_in_a_program_stream(yard, tmp_path):
    """As Hikvision's recorders write it. FFmpeg cannot, so the sound is put in here."""
    packs = ffmpeg(f"-i {{}} -an {H264} -bf 0 -muxpreload 0 -f vob -", yard).split(b"\0\0\1\xba")
    tracks = b"\xe0\xff\0\0\0\x08\x1b\xe0\0\0\x91\xc0\0\0" + bytes(4)
    data = b"IMKH" + bytes(36)
    for number, pack in enumerate(packs[1:]):
        data += b"\0\0\1\xba" + pack + (b"\0\0\1\xbc\0\x12" + tracks) * (number == 0)
        total = SECONDS * 10
        for tenth in range(number * total // len(packs), (number + 1) * total // len(packs)):
            t = tenth * 9000
            stamp = struct.pack(">BHH", 0x21, t >> 14 | 1, (t << 1 | 1) & 0xFFFF)
            data += b"\0\0\1\xc0" + struct.pack(">H", 808) + b"\x80\x80\5" + stamp + b"\x9f" * 800
    (tmp_path / "in.mp4").write_bytes(data)
    found = records("--clips", tmp_path / "clips", tmp_path / "in.mp4")
    assert len(only("end", found)) == 2
    for end in only("end", found):
        assert [stream["codec_name"] for stream in probe(end["clip"])] == ["h264", "pcm_mulaw"]


@pytest.mark.parametrize("extension", ["mkv", "mp4"])
def test_the_default_of_two_video_tracks(extension, yard, still, tmp_path):
    path = tmp_path / f"in.{extension}"
    marks = "-disposition:v:0 0 -disposition:v:1 default"
    ffmpeg(f"-i {{}} -i {{}} -map 0:v -map 1:v -c copy {marks} {{}}", still, yard, path)
    found = records(path)
    assert_events(found)
    assert ["default one" in warning["reason"] for warning in only("warning", found)] == [True]


def test_a_file_that_cannot_be_read_gets_advice(tmp_path):
    (tmp_path / "in.dav").write_bytes(bytes(range(256)) * 99)
    error, done = records(tmp_path / "in.dav", status=1)
    assert "ffmpeg -i" in error["reason"] and done["status"] == "failed"


def test_a_decoder_that_takes_only_a_byte_stream(yard, tmp_path):
    need("openh264dec")
    ffmpeg(f"-i {{}} {H264} -profile:v baseline {{}}", yard, tmp_path / "in.mp4")
    ranks = {"GST_PLUGIN_FEATURE_RANK": "avdec_h264:0,nvh264dec:0"}
    assert_events(records(tmp_path / "in.mp4", env=os.environ | ranks))
