# SPDX-License-Identifier: LGPL-2.1-or-later
"""cldecode's `decoders`: real video gives the same with several as with one."""

import os
import random
import re
import subprocess

import pytest
from program import H264, PATIENCE, RATE, SECONDS, ffmpeg, probe, run

full = pytest.mark.full
LAPS = 3
FRAME = r"\d:\d\d:[\d.]{12} [\da-f]{40}\n"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=0:keyint=30:scenecut=0"


def encode(yard, path, options):
    """Noise makes every frame differ, so that one which is patched from another shows."""
    ffmpeg(
        f"-stream_loop {LAPS - 1} -i {{}} -an -vf noise=alls=9:allf=t {options} {{}}", yard, path
    )
    return path


@pytest.fixture(scope="module")
def closed(yard, tmp_path_factory):
    return encode(yard, tmp_path_factory.mktemp("decoders") / "closed.mp4", H264)


def decode(video, decoders):
    """Each frame's time and checksum, cldecode's messages, and how many GOPs workers gave."""
    line = f"clsrc uri={video} ! cldecode name=d decoders={decoders} ! checksumsink"
    done = subprocess.run(
        ["gst-launch-1.0", "-m", *line.split()],
        env=os.environ | {"GST_DEBUG": "cldecode:6"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=True,
    )
    # A frame's line may come in the middle of a message's.
    frames = re.findall(FRAME, done.stdout)
    lines = re.sub(FRAME, "", done.stdout).splitlines()
    told = [line.split('"d"')[1] for line in lines if '"d" (element)' in line]
    told += [line for line in lines if line.startswith("WARNING")]
    return frames, told, done.stderr.count("is from a worker")


def compare(video, decoders=3, reference=0):
    """Returns the frames, and how many GOPs workers gave. At 0, a CPU has no workers."""
    *wanted, given = decode(video, reference)
    *found, taken = decode(video, decoders)
    assert found == wanted and given == (taken if reference else 0)
    return found[0], taken


def compare_damaged(video, decoders=3):
    """At 0, libav's threads patch the damage differently in each run, so only the times hold."""
    frames, taken = compare(video, decoders, 1)
    assert [f.split()[0] for f in frames] == [f.split()[0] for f in decode(video, 0)[0]]
    return frames, taken


def damage(video, path, packets, seed=0):
    """Overwrites some bytes within each of these packets' slices."""
    data, draw = bytearray(video.read_bytes()), random.Random(seed)
    for packet in packets:
        size = int(packet["size"])
        at = int(packet["pos"]) + draw.randrange(size // 4, size // 2)
        data[at : at + size // 4] = bytes(size // 4)
    path.write_bytes(data)
    return path


def test_closed_gops(closed):
    frames, taken = compare(closed)
    assert len(frames) == LAPS * SECONDS * RATE and taken >= 15


@pytest.mark.parametrize(
    ("name", "options", "is_shared"),
    [
        ("a.mp4", f"{H264} -x264-params open-gop=1", False),
        pytest.param("a.mkv", X265, False, marks=full),
        pytest.param("a.ts", f"{X265}:open-gop=0", True, marks=full),
        pytest.param("a.mp4", f"{H264} -pix_fmt yuv420p10le", True, marks=full),
        pytest.param("a.avi", "-c:v mjpeg -q:v 4", True, marks=full),
        pytest.param("a.ts", "-c:v mpeg2video -bf 2 -g 30 -r 25", False, marks=full),
    ],
)
def test_other_kinds(name, options, is_shared, yard, tmp_path):
    frames, taken = compare(encode(yard, tmp_path / name, options))
    assert len(frames) >= LAPS * SECONDS * RATE and (taken > 0) == is_shared


def test_damaged_key_frames(closed, tmp_path):
    keys = [packet for packet in probe(closed)[0]["packets"] if "K" in packet["flags"]]
    video = damage(closed, tmp_path / "a.mp4", keys[10:14] + keys[31:33])
    frames, taken = compare_damaged(video)

    # Each is patched from the picture before it, as by a decoder that has read all the video.
    line = f"-q clsrc uri={video} ! avdec_h264 max-threads=1 ! checksumsink"
    wanted = subprocess.check_output(["gst-launch-1.0", *line.split()], text=True).splitlines(True)
    assert frames == wanted and taken >= 5


@full
@pytest.mark.parametrize("seed", [1, 6, 7, 8, 12, 23, 37])
def test_damage_anywhere(seed, closed, tmp_path):
    packets = random.Random(seed).sample(probe(closed)[0]["packets"], 8)
    assert compare_damaged(damage(closed, tmp_path / "a.mp4", packets, seed), 2 + seed % 4)[1] > 0


def test_a_change_of_size_and_a_hole(closed, tmp_path):
    parts = [
        ffmpeg(f"-i {{}} {options} -output_ts_offset {start} -f mpegts -", closed)
        for start, options in (
            (0, "-t 14 -c copy"),
            (14, f"-t 14 -s 256x144 {H264}"),
            (31, f"-t 14 -s 256x144 {H264}"),
        )
    ]
    (video := tmp_path / "a.ts").write_bytes(b"".join(parts))
    frames, taken = compare(video)
    assert len(frames) >= 42 * RATE and taken >= 9


def test_the_records_are_the_same(closed, tmp_path):
    packets = probe(closed)[0]["packets"]
    video = damage(closed, tmp_path / "a.mp4", [packets[20 * RATE], packets[33 * RATE + 4]])
    options = ["--format=json", "--lines", "0.5,0,0.5,1", "--from", "1.5", "--to", "43", video]
    wanted = run("--set", "decoders=1", *options).stdout
    assert wanted.count('"crossing"') >= 5
    assert run("--set", "decoders=4", *options).stdout == wanted
