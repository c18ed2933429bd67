# SPDX-License-Identifier: LGPL-2.1-or-later
"""Running again: no second is in a report twice, and nothing goes in favour of less."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from program import RATE, Running, count_sightings, only, records
from reports import (
    ENDLESS,
    LENGTH,
    LINE,
    PASSES,
    assert_holds,
    contents,
    media,
    statuses,
    table,
    take,
)

OTHER = ["--sensitivity", "0.6"]
full = pytest.mark.full


@pytest.fixture
def report(tmp_path):
    return tmp_path / "r"


@pytest.fixture
def add(report):
    return lambda *arguments, **options: records("--report", report, *LINE, *arguments, **options)


def cut(folder, *ends, start=0, **scene):
    for end in ends:
        take(folder / f"20260301_0700{start:02}.mp4", start=start, end=end, **scene)
        start = end
    return folder


def rot(path, start, end):
    """Zeroes that share of the file, and leaves its date."""
    before = path.stat()
    with open(path, "r+b") as file:
        file.seek(int(start * before.st_size))
        file.write(bytes(int((end - start) * before.st_size)))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_an_unchanged_or_moved_file_is_not_read_again(add, report, tmp_path):
    video = take(tmp_path / "card" / "in.mp4")
    add(video)
    before = media(report)
    assert [(r["status"], r["events"], r["seconds"]) for r in add(video)] == [
        ("earlier", 3, LENGTH)
    ]
    moved = video.parent.rename(tmp_path / "archive")
    assert statuses(add(moved)) == ["earlier"]
    assert media(report) == before
    assert {
        row["input"] for name in ("inputs", "events", "counts") for row in table(report, name)
    } == {str(moved / "in.mp4")}


def test_other_settings_replace_the_results_under_the_same_names(add, report, tmp_path):
    video = take(tmp_path / "in.mp4")
    add(video)
    before = media(report)
    found = add("--before", "0", "--after", "0", video)
    assert_holds(report, PASSES, LENGTH)
    assert media(report) == before and not only("warning", found)
    assert all(Path(end["clip"]).exists() for end in only("end", found))


@pytest.mark.parametrize("ending", ["mp4", *(pytest.param(e, marks=full) for e in ("mkv", "ts"))])
def test_a_file_that_has_grown_and_moved(ending, add, report, tmp_path):
    add(take(tmp_path / f"in.{ending}", end=11))
    found = add(take(tmp_path / f"in.{ending}"))
    assert all(Path(end["clip"]).exists() for end in only("end", found))
    assert_holds(report, PASSES, LENGTH)
    add(shutil.copy(tmp_path / f"in.{ending}", tmp_path / f"copy.{ending}"))
    assert_holds(report, PASSES, LENGTH)


def test_another_recording_is_added_beside(add, report, tmp_path):
    add(take(tmp_path / "in.mp4", alike_until=14, end=20))
    first = table(report, "events")[2]
    # The first only begins alike, and the last has the same video at another time.
    add(take(tmp_path / "in.mp4", 2, alike_until=14))
    add(take(tmp_path / "in.mp4", 3))
    add(take(tmp_path / "20260301_070000.mp4", 3))
    assert_holds(report, PASSES * 4, 20 + 3 * LENGTH)
    assert first in table(report, "events")


@pytest.mark.full
def test_a_copy_beside_the_file_counts_once(add, report, tmp_path):
    take(tmp_path / "card" / "a.mp4", end=11)
    shutil.copy(take(tmp_path / "card" / "b.mp4"), tmp_path / "card" / "c.mp4")
    add(tmp_path / "card")
    assert_holds(report, PASSES, LENGTH)
    assert [Path(row["input"]).name for row in table(report, "inputs")] == ["b.mp4"]
    assert statuses(add(tmp_path / "card")) == ["earlier"] * 3


@pytest.mark.full
def test_another_start_for_the_same_file(add, report, tmp_path):
    video = take(tmp_path / "in.mp4")
    add(video)
    add("--start", "2026-03-01T07:00:00", video)
    assert_holds(report, PASSES, LENGTH)
    assert table(report, "events")[0]["time"].startswith("2026-03-01T07:00:02")


@pytest.mark.parametrize(
    "ranges",
    [
        ["--to 11", ""],
        pytest.param(["", "--to 11"], marks=full),
        ["--to 11", "--from 10"],
        pytest.param(["--from 10", "--to 11"], marks=full),
        pytest.param(["--to 14", "--from 4"], marks=full),
        pytest.param(["--to 10.5", "--from 10.5"], marks=full),
        pytest.param(["--to 7", "--from 14", "--from 3 --to 18"], marks=full),
        pytest.param(["", "--from 4 --to 18 --sensitivity 0.6"], marks=full),
    ],
    ids=str,
)
def test_ranges_that_overlap(ranges, add, report, tmp_path):
    video = take(tmp_path / "in.mp4")
    for options in ranges:
        add(*options.split(), video)
    assert_holds(report, PASSES, LENGTH)


def test_joined_pieces_come_and_go(add, report, tmp_path):
    card = cut(tmp_path / "card", 4, 11)
    add("--join", card)
    add("--join", cut(card, 17, start=11))
    assert [row["status"] for row in table(report, "inputs")] == ["complete"] * 3
    # The recorder deletes its oldest piece, which ends during a pass.
    (card / "20260301_070000.mp4").unlink()
    add("--join", cut(card, LENGTH, start=17))
    assert [row["time"][17:19] for row in table(report, "events")] == ["02", "09", "16"]
    assert len(table(report, "crossings")) == 3
    assert sum(float(row["seconds"]) for row in table(report, "inputs")) == pytest.approx(
        LENGTH, abs=0.3
    )
    assert statuses(add("--join", card)) == ["earlier"] * 3


@pytest.mark.full
def test_an_endless_event_in_pieces_that_come_and_go(add, report, tmp_path):
    card = cut(tmp_path / "card", 5, 15, **ENDLESS)
    add("--join", card)
    (card / "20260301_070000.mp4").unlink()
    add("--join", cut(card, LENGTH, start=15, **ENDLESS))
    once = only("crossing", records(*LINE, take(tmp_path / "20260301_070000.mp4", **ENDLESS)))
    assert [row["time"][:19] for row in table(report, "crossings")] == [
        r["time"][:19] for r in once
    ]
    seconds = sum(float(row["end"]) - float(row["start"]) for row in table(report, "events"))
    assert seconds == pytest.approx(LENGTH - 2, abs=0.5)


@pytest.mark.full
def test_pieces_that_were_read_alone_are_joined(add, report, tmp_path):
    card = cut(tmp_path / "card", 4, 11, LENGTH)
    add(card)
    add("--join", card)
    assert_holds(report, PASSES, LENGTH)


def test_an_empty_piece(add, report, tmp_path):
    card = cut(tmp_path / "card", 11, LENGTH)
    (card / "20260301_070022.mp4").touch()
    add("--join", card, status=1)
    before = contents(report)
    with Running("--report", report, *LINE, "--join", card) as program:
        program.expect("begin")
        assert len(media(report)) >= 6
        program.process.send_signal(signal.SIGTERM)
        program.process.wait()
    assert_holds(report, PASSES, LENGTH)
    add("--join", card, status=1)
    assert contents(report) == before


@pytest.mark.parametrize(("start", "end"), [(0.2, 0.9), pytest.param(0.55, 0.7, marks=full)])
def test_a_damaged_reading_replaces_only_what_it_read(start, end, add, report, tmp_path):
    video = take(tmp_path / "in.mp4")
    add(video)
    rot(video, start, end)
    found = add(*OTHER, video)
    assert statuses(found) == ["partial"] and found[-1]["type"] == "done"
    assert any("keeps the results" in warning["reason"] for warning in only("warning", found))
    assert_holds(report, PASSES, LENGTH)
    assert all(
        count_sightings(report / row["clip"], 0, damaged=True) > 2.5 * RATE
        for row in table(report, "events")
    )


def test_a_failed_reading_replaces_nothing(add, report, tmp_path):
    video = take(tmp_path / "in.mp4")
    add(video)
    before = table(report, "events"), media(report)
    rot(video, 0, 1)
    add(*OTHER, video, status=1)
    assert (table(report, "events"), media(report)) == before
    assert [row["status"] for row in table(report, "inputs")] == ["complete", "failed"]


def test_a_failure_goes_when_the_file_has_been_read(add, report, tmp_path):
    whole = take(tmp_path / "whole.mp4").read_bytes()
    add(tmp_path / "in.mp4", status=1)
    (tmp_path / "in.mp4").write_bytes(whole[: len(whole) // 2])
    add(tmp_path / "in.mp4", status=1)
    assert [row["status"] for row in table(report, "inputs")] == ["failed"]
    add(tmp_path / "whole.mp4")
    assert [row["status"] for row in table(report, "inputs")] == ["complete"]


def test_each_group_has_its_own_results(add, report, tmp_path):
    take(tmp_path / "in.mp4")
    groups = (
        "[west]\ninput=in.mp4\nlines=a: 0.3,0,0.3,1\n[east]\ninput=in.mp4\nlines=b: 0.7,0,0.7,1"
    )
    (tmp_path / "in.ini").write_text(groups)
    for options, status in (([], "complete"), ([], "earlier"), (OTHER, "complete")):
        assert statuses(add("--config", "in.ini", *options, cwd=tmp_path)) == [status] * 2
        assert_holds(report, PASSES * 2, 2 * LENGTH)
    assert [(row["input"], row["line"]) for row in table(report, "crossings")][::3] == [
        ("east", "b"),
        ("west", "a"),
    ]
