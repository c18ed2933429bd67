# SPDX-License-Identifier: LGPL-2.1-or-later
"""When a recording began, by its name, its folders and its container, and the clocks of pieces."""

import os
import shutil
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from program import H264, RATE, assert_events, ffmpeg, only, probe, records
from reports import LENGTH, LINE, PASSES, film_take, take

full = pytest.mark.full
BERLIN = os.environ | {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
EVENING = "2026-03-01T19:14:45.000+01:00"
START = datetime.fromisoformat(EVENING)
# When a take's thing is at the line.
CROSSINGS = [start + 1.5 for start, _ in PASSES]
NAMES = {
    "20260301_101445-0800": EVENING,
    "2026-03-01T10:14:45-08:00": EVENING,
    "porch 2026-03-01 18.14.45_UTC": EVENING,
    "20260301T234445+0530": EVENING,
    "2026-03-02T07-14-45+13:00 porch": EVENING,
    "20260301_144445-0330": EVENING,
    "20260301_181445+0000": EVENING,
    # Counters
    "20260301_191445-0001": EVENING,
    "20260301_191445-0017": EVENING,
    "20260301_191445-4500": EVENING,
    "20260301_191445-080012": EVENING,
    # Seconds since 1970
    "1772388885": EVENING,
    "porch-1772388885-clip": EVENING,
    "0000000123": None,
    "9999999999": None,
    "17723888850": None,
    # Folders
    "2026-03-01/19-14-45": EVENING,
    "20260301/191445": EVENING,
    "2026/03/01/19.14.45": EVENING,
    "2026-03-01/porch/19-14-45": EVENING,
    "2026-08-09/20260301_191445": EVENING,
    "20260301/000001": None,
    "2026-03-01/porch": None,
    "2026-03-01/25-14-45": None,
    "2026-02-30/19-14-45": None,
    "porch/19-14-45": None,
}
# Each MP4's date, its timecode, and the times that it may get.
TIMECODES = {
    "local": ("19:14:45", "19:14:45:00", [EVENING, None]),
    "local, and a little later": ("19:14:45", "19:14:46:07", [EVENING, None]),
    "universal": ("18:14:45", "19:14:45:00", [EVENING]),
    "counted from nought": ("18:14:45", "00:00:00:00", [EVENING]),
}


@pytest.fixture(scope="module")
def starts(yard, tmp_path_factory):
    """The `time` of each of NAMES and TIMECODES, from one run."""
    folder = tmp_path_factory.mktemp("names")
    ffmpeg("-i {} -t 0.2 -an -c copy {}", yard, short := folder / ".short.mp4")
    for name in NAMES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(short, folder / f"{name}.mp4")
    for name, (date, timecode, _) in TIMECODES.items():
        marks = f"-metadata creation_time=2026-03-01T{date}Z -timecode {timecode}"
        ffmpeg(f"-i {{}} -c copy {marks} {{}}", short, path := folder / f"{name}.mp4")
        assert b"tmcd" in path.read_bytes()
    found = only("done", records(".", cwd=folder, env=BERLIN))
    return {done["input"][2:-4]: done.get("time") for done in found}


def test_names_and_folders(starts):
    assert {name: starts[name] for name in NAMES} == NAMES


@pytest.mark.parametrize("name", TIMECODES)
def test_a_timecode_shows_whether_a_date_is_local(name, starts):
    assert starts[name] in TIMECODES[name][2]


def clock(found, kind):
    """The seconds from START to each such record's `time`."""
    times = (datetime.fromisoformat(record["time"]) for record in only(kind, found))
    return [(time - START).total_seconds() for time in times]


@pytest.mark.parametrize(
    ("sound", "ending"), [pytest.param("aac", ".mp4", marks=full), ("pcm_alaw", ".mkv")]
)
def test_our_own_clips(sound, ending, yard, tmp_path):
    dated, undated = tmp_path / "yard_20260301_191445.mov", tmp_path / "plain.mov"
    ffmpeg(f"-i {{}} -c:v copy -c:a {sound} {{}}", yard, dated)
    shutil.copy(dated, undated)
    first = records(*LINE, "--clips", tmp_path / "clips", dated, undated, env=BERLIN)
    # The second event's clip starts well into its recording.
    clips = [end["clip"] for end in only("end", first) if end["event"] == 2]
    assert [Path(clip).suffix for clip in clips] == [ending] * 2

    found = records(*LINE, *clips, env=BERLIN)
    of_dated, of_undated = ([r for r in found if r["input"] == clip] for clip in clips)
    assert clock(of_dated, "crossing")[-1] == pytest.approx(9.5, abs=0.4)
    assert only("end", of_undated) and not any("time" in record for record in of_undated)


def stamp(seconds):
    return f"{START + timedelta(seconds=seconds):%Y%m%d_%H%M%S}"


def dated_take(path, seconds, **part):
    """Only its container says that it began `seconds` after START."""
    date = (START + timedelta(seconds=seconds)).astimezone(timezone.utc)
    bare = take(path.with_stem(".bare"), **part)
    ffmpeg(f"-i {{}} -c copy -metadata creation_time={date:%FT%TZ} {{}}", bare, path)


def join(folder, *options):
    return records("--join", *LINE, *options, folder, env=BERLIN)


def seconds_read(found):
    return sum(done["seconds"] for done in only("done", found))


@full
@pytest.mark.parametrize("ending", ["mp4", "mkv", "ts"])
def test_pieces_that_drift(ending, tmp_path):
    """Seven pieces are each a third of a second shorter than the step between their names."""
    for start in range(0, 21, 3):
        line = f"-ss {start} -i {{}} -frames:v {3 * RATE - 5} -c copy {{}}"
        ffmpeg(line, film_take(2, left="-99"), tmp_path / f"{stamp(start)}.{ending}")
    take(tmp_path / f"{stamp(21)}.{ending}", end=7)
    assert clock(join(tmp_path), "crossing") == pytest.approx([21 + CROSSINGS[0]], abs=1)


@pytest.mark.parametrize(
    ("ending", "parts"),
    [
        ("mp4", [(0, 5), (2, 12), (10, LENGTH)]),
        pytest.param("mkv", [(0, 4), (3, 11), (10, LENGTH)], marks=full),
        pytest.param("ts", [(0, 13), (8, LENGTH)], marks=full),
        pytest.param("mp4", [(0, 14), (8, 13), (14, LENGTH)], marks=full),
    ],
    ids=["mp4", "by a second", "by five seconds", "one inside another"],
)
def test_pieces_that_overlap(ending, parts, tmp_path):
    for start, end in parts:
        take(tmp_path / f"{stamp(start)}.{ending}", start=start, end=end)
    found = join(tmp_path)
    assert clock(found, "crossing") == pytest.approx(CROSSINGS, abs=0.4)
    assert_events(found, PASSES)
    assert seconds_read(found) == pytest.approx(LENGTH, abs=0.4)


@full
@pytest.mark.parametrize(
    "names",
    [("VID1.mp4", "VID2.mp4"), ("VID1.mkv", "VID2.mkv"), ("VID999.mov", "VID001.mov")],
    ids=["mp4", "mkv", "a counter that wraps"],
)
def test_pieces_that_are_hours_apart(names, tmp_path):
    later = 5 * 3600
    dated_take(tmp_path / names[0], 0, end=7)
    dated_take(tmp_path / names[1], later + 7, start=7, end=14)
    found = join(tmp_path)
    assert clock(found, "crossing") == pytest.approx([CROSSINGS[0], later + CROSSINGS[1]], abs=0.4)
    assert [names[1] in warning["reason"] for warning in only("warning", found)] == [True]


@full
def test_chapters(tmp_path):
    """Each has the date of its whole take, and the chapter's number comes first in its name."""
    for number, cuts in (41, (0, 3, 7)), (42, (7, 10, 17, LENGTH)):
        for chapter, (start, end) in enumerate(zip(cuts, cuts[1:], strict=False), 1):
            dated_take(tmp_path / f"GX{chapter:02}{number:04}.MP4", cuts[0], start=start, end=end)
    found = join(tmp_path)
    assert_events(found, PASSES)
    assert clock(found, "crossing") == pytest.approx(CROSSINGS, abs=0.4)
    assert seconds_read(found) == pytest.approx(LENGTH, abs=0.4)


@full
@pytest.mark.parametrize(
    ("pattern", "cuts"),
    [
        ("cam{camera}_{time}.mp4", (3, 3)),
        ("{time}_cam{camera}.mkv", (3, 4)),
        ("cam{camera}/{time}.ts", (10, 3)),
    ],
)
def test_two_cameras_in_one_folder(pattern, cuts, tmp_path):
    for camera, cut in enumerate(cuts, 1):
        for start, end in (0, cut), (cut, 14):
            take(tmp_path / pattern.format(camera=camera, time=stamp(start)), camera, start, end)
    found = join(tmp_path)
    for camera in 1, 2:
        first = str(tmp_path / pattern.format(camera=camera, time=stamp(0)))
        own = [record for record in found if record["input"] == first]
        assert_events(own, PASSES[:2])
        assert clock(own, "crossing") == pytest.approx(CROSSINGS[:2], abs=0.4)
    assert len(only("end", found)) == 4
    assert seconds_read(found) == pytest.approx(28, abs=0.5)


@full
def test_one_cameras_pieces_may_differ_in_more_than_their_time(tmp_path):
    """They do not cover the same time."""
    take(tmp_path / f"{stamp(0)}_timer.mp4", end=3)
    take(tmp_path / f"{stamp(3)}_alarm.mp4", start=3, end=14)
    found = join(tmp_path)
    assert_events(found, PASSES[:2])
    assert len({end["input"] for end in only("end", found)}) == 1


@full
@pytest.mark.parametrize("group", [20, 30])
def test_from_passes_over_open_groups_of_pictures(group, tmp_path):
    codec = f"{H264} -g {group} -bf 3 -x264-params open-gop=1:b-adapt=0"
    cut = "-f segment -segment_time 1 -reset_timestamps 1"
    ffmpeg(f"-i {{}} {codec} {cut} {{}}", film_take(1), tmp_path / "part%d.mp4")
    # Pictures that follow a piece's key frame are shown before it.
    key, *others = probe(tmp_path / "part5.mp4")[0]["packets"]
    assert others[0]["pts"] < key["pts"]
    whole, part = (only("crossing", join(tmp_path, *more)) for more in ([], ["--from", "14"]))
    assert [crossing["at"] for crossing in whole] == pytest.approx(CROSSINGS, abs=0.4)
    assert [crossing["at"] for crossing in part] == pytest.approx([whole[2]["at"]], abs=0.2)
