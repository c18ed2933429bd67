# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clock times, --from, --to and --join."""

import os
import shutil

import pytest
from program import (
    EVENTS,
    H264,
    RATE,
    SECONDS,
    assert_events,
    assert_same,
    count_sightings,
    ffmpeg,
    only,
    records,
    run,
)
from reports import table

BERLIN = os.environ | {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
LINE = ["--lines", "gate: 0.5,0,0.5,1"]
NAMES = {
    "20260301_071445": "2026-03-01T07:14:45.000+01:00",
    "2026-03-01 07.14.45": "2026-03-01T07:14:45.000+01:00",
    "yard 2026-07-01T07-14-45": "2026-07-01T07:14:45.000+02:00",
    "ch01_20260301071445": "2026-03-01T07:14:45.000+01:00",
    "NVR_1234_20260301071445_20260301081445": "2026-03-01T07:14:45.000+01:00",
    "PXL_20260301_071445123": "2026-03-01T07:14:45.000+01:00",
    "20260301T071445Z": "2026-03-01T08:14:45.000+01:00",
    "20261301_071445": None,
    "20260230_071445": None,
    "20260301_251445": None,
    "19700101_000012": None,
    "9920260301071445": None,
    "00000000012345": None,
}


def test_dates_in_names(yard, tmp_path):
    ffmpeg("-i {} -t 0.2 -an -c copy {}", yard, short := tmp_path / ".short.mp4")
    for name in NAMES:
        shutil.copy(short, tmp_path / f"{name}.mp4")
    found = records(".", cwd=tmp_path, env=BERLIN)
    assert {record["input"][2:-4]: record.get("time") for record in found} == NAMES


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
@pytest.mark.parametrize(
    ("date", "wanted"),
    [("2026-03-01T06:14:45Z", "2026-03-01T07:14:45.000+01:00"), ("1970-01-01T00:00:12Z", None)],
)
def test_dates_in_containers(ending, date, wanted, yard, tmp_path):
    video = tmp_path / f"yard.{ending}"
    ffmpeg(f"-i {{}} -t 1 -c copy -metadata creation_time={date} {{}}", yard, video)
    assert records(video, env=BERLIN)[-1].get("time") == wanted


def test_across_the_change_to_summer_time(yard, tmp_path):
    video = shutil.copy(yard, tmp_path / "20260329_015955.mp4")
    found = records("--report", tmp_path / "r", *LINE, video, env=BERLIN)
    times = [record["time"] for record in only("begin", found)]
    assert [(time[11:19], time[-6:]) for time in times] == [
        ("01:59:57", "+01:00"),
        ("03:00:03", "+02:00"),
    ]
    rows = [row for row in table(tmp_path / "r", "counts") if row["count"] == "1"]
    assert [(row["from"][11:16], row["to"][11:16]) for row in rows] == [
        ("01:45", "03:00"),
        ("03:00", "03:15"),
    ]


def test_start(yard, tmp_path):
    video = shutil.copy(yard, tmp_path / "20260301_071445.mp4")
    found = records("--start", "2026-05-01 12:00", video, env=BERLIN)
    assert found[-1]["time"] == "2026-05-01T12:00:00.000+02:00"
    assert "--join" in run("--start", "2026-05-01T12:00:00Z", video, yard, status=2).stderr
    assert "such as" in run("--start", "noon", video, status=2).stderr
    # Text is as it is for a file with no date.
    assert run(video).stdout.startswith(f"{video}: event 1 from ")


@pytest.fixture(scope="module")
def long(yard, tmp_path_factory):
    """The yard, twenty times."""
    path = tmp_path_factory.mktemp("long") / "long.mp4"
    ffmpeg("-stream_loop 19 -i {} -an -c copy {}", yard, path)
    return path


@pytest.mark.parametrize(
    "ending", ["mp4", "mkv", "ts", "h264", pytest.param("avi", marks=pytest.mark.full)]
)
def test_a_range(ending, long, tmp_path):
    video = tmp_path / f"long.{ending}"
    ffmpeg(f"-i {{}} {'-c:v mjpeg -q:v 6' if ending == 'avi' else '-c copy'} {{}}", long, video)
    env = os.environ | {"GST_DEBUG": "videodecoder:6", "GST_DEBUG_FILE": str(tmp_path / "log")}
    found = records("--from", "4:30.5", "--to", "0:04:43", "--clips", tmp_path, video, env=env)

    assert_events(found, [(start + 270, end + 270) for start, end in EVENTS])
    assert (found[-1]["status"], found[-1]["seconds"]) == ("complete", pytest.approx(12.5, abs=0.2))
    assert not only("warning", found)
    assert count_sightings(only("end", found)[0]["clip"], 0) == 3 * RATE
    assert 12 * RATE < (tmp_path / "log").read_text().count("gst_video_decoder_chain:") < 20 * RATE


def test_from_seeks(long, tmp_path):
    env = os.environ | {"GST_DEBUG": "baseparse:6", "GST_DEBUG_FILE": str(tmp_path / "log")}
    assert_events(records("--from", "292", long, env=env), [(293, 296)])
    assert RATE < (tmp_path / "log").read_text().count("handling buffer of size") < 40 * RATE


def test_ranges_that_cannot_be(yard):
    assert "later than" in run("--from", "5", "--to", "0:05", yard, status=2).stderr
    assert "H:MM:SS" in run("--from", "1:75", yard, status=2).stderr
    warning, done = records("--from", "60", yard)
    assert "ends before" in warning["reason"] and done["seconds"] == 0


def cut(video, folder, times, ending="mp4", reset=1):
    folder.mkdir()
    ffmpeg(
        f"-i {{}} -c copy -f segment -segment_times {times} -reset_timestamps {reset}"
        " -segment_start_number 9 {}",
        video,
        folder / f"part%d.{ending}",
    )
    return [folder / f"part{9 + number}.{ending}" for number in range(times.count(",") + 2)]


@pytest.mark.parametrize(
    ("times", "ending", "reset"),
    [
        ("3,4,9", "mp4", 1),
        pytest.param("1,10", "mp4", 0, marks=pytest.mark.full),
        pytest.param("4,9", "mkv", 1, marks=pytest.mark.full),
        ("3,10", "ts", 0),
    ],
)
def test_join(times, ending, reset, yard, tmp_path):
    pieces = cut(yard, tmp_path / "in", times, ending, reset)
    found = records("--join", *LINE, "--clips", tmp_path / "out", *pieces[::-1])
    dones = only("done", found)

    assert_same(
        found[: -len(pieces)], records(*LINE, "--clips", tmp_path / "whole", yard)[:-1], 0.1
    )
    assert {record["input"] for record in found[: -len(pieces)]} == {str(pieces[0])}
    assert [(r["input"], r["status"]) for r in dones] == [(str(p), "complete") for p in pieces]
    assert sum(r["events"] for r in dones) == 2
    assert sum(r["seconds"] for r in dones) == pytest.approx(SECONDS, abs=0.2)
    for event, channel in zip(only("end", found), (0, 2), strict=True):
        assert count_sightings(event["clip"], channel) == 3 * RATE


def test_a_range_of_joined_files(yard, tmp_path):
    cut(yard, tmp_path / "in", "4,9")
    found = records("--join", "--from", "7", "--to", "13", tmp_path / "in")
    assert_events(found, EVENTS[1:])
    assert [r["seconds"] for r in only("done", found)] == pytest.approx([0, 2, 4], abs=0.2)


def test_a_hole_between_pieces(yard, tmp_path):
    pieces = cut(yard, tmp_path / "in", "3,7")
    for piece, name in zip(pieces, ("071400", "071403", "072007"), strict=True):
        piece.rename(piece.with_stem(f"20260301_{name}"))
    found = records("--join", "--report", tmp_path / "r", tmp_path / "in", env=BERLIN)
    [warning] = only("warning", found)
    assert "072007.mp4 starts 0:06:00 after" in warning["reason"]
    assert [r["time"][11:19] for r in only("begin", found)] == ["07:14:02", "07:20:08"]
    again = records("--join", "--report", tmp_path / "r", tmp_path / "in", env=BERLIN)
    assert [record["status"] for record in again] == ["earlier"] * 3


def test_a_missing_piece_shows_in_the_timestamps(yard, tmp_path):
    cut(yard, tmp_path / "in", "1,7", "ts", 0)[1].unlink()
    [warning] = only("warning", records("--join", tmp_path / "in"))
    assert "starts 0:00:06 after" in warning["reason"]


def test_pieces_that_do_not_fit(yard, tmp_path):
    shutil.copy(yard, tmp_path / "1.mp4")
    (tmp_path / "2.mp4").write_text("Not a video. " * 100)
    ffmpeg(f"-i {{}} -s 480x270 {H264} {{}}", yard, tmp_path / "3.mp4")
    found = records("--join", tmp_path, status=1)
    assert_events(found, EVENTS + [(start + SECONDS, end + SECONDS) for start, end in EVENTS])
    assert [r["status"] for r in only("done", found)] == ["complete", "failed", "complete"]
    assert "another size or codec" in only("warning", found)[0]["reason"]


def test_a_last_piece_that_cannot_be_opened(yard, tmp_path):
    # At this rate, the frames that are still queued by then span whole seconds.
    ffmpeg(f"-i {{}} -an -r 1 {H264} {{}}", yard, tmp_path / "1.mp4")
    (tmp_path / "2.mp4").write_text("Not a video. " * 100)
    dones = only("done", records("--join", tmp_path, status=1))
    assert [r["status"] for r in dones] == ["complete", "failed"]
