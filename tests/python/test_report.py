# SPDX-License-Identifier: LGPL-2.1-or-later
"""--report: its tables, its journal, and running again."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from camera import Camera
from program import PROGRAM, RATE, Running, coded, count_sightings, only, probe, records, run
from reports import TABLES, files, journal, media, refresh, table

LINE = ["--lines", "gate: 0.5,0,0.5,1"]
UTC = os.environ | {"TZ": "UTC"}


def statuses(found):
    return [record["status"] for record in only("done", found)]


@pytest.fixture
def card(yard, still, tmp_path):
    """A folder of recordings."""
    folder = tmp_path / "card"
    (folder / "day 2").mkdir(parents=True)
    shutil.copy(yard, folder / "ch01_20260301071445.mp4")
    shutil.copy(yard, folder / "day 2" / "yard.mp4")
    shutil.copy(still, folder / "still_20260301_080000.mp4")
    return folder


def test_tables(card, tmp_path):
    (card / "broken.mp4").write_text("Not a video. " * 100)
    run("--report", "r", *LINE, "--interval", "0.1", "card", cwd=tmp_path, env=UTC, status=1)
    report = tmp_path / "r"

    assert [(report / f"{name}.csv").read_text().split("\n")[0] for name in TABLES] == [
        "input,status,events,seconds,time,reason",
        "input,event,start,end,time,objects,zones,categories,labels,clip,snapshot",
        "input,at,time,id,line,direction,category,label",
        "input,from,to,line,direction,category,count",
    ]
    assert [list(row.values())[:5] for row in table(report, "inputs")] == [
        ["card/broken.mp4", "failed", "0", "0.000", ""],
        [
            "card/ch01_20260301071445.mp4",
            "complete",
            "2",
            "15.000",
            "2026-03-01T07:14:45.000+00:00",
        ],
        ["card/day 2/yard.mp4", "complete", "2", "15.000", ""],
        [
            "card/still_20260301_080000.mp4",
            "complete",
            "0",
            "3.000",
            "2026-03-01T08:00:00.000+00:00",
        ],
    ]
    events = table(report, "events")
    assert [row["time"][:19] for row in events] == [
        "2026-03-01T07:14:47",
        "2026-03-01T07:14:53",
        "",
        "",
    ]
    assert sorted(row[key] for row in events for key in ("clip", "snapshot")) == media(report)
    assert [row["direction"] for row in table(report, "crossings")] == ["right", "left"] * 2

    def counts(name):
        rows = [row for row in table(report, "counts") if name in row["input"]]
        return [(row["from"], int(row["count"])) for row in rows]

    # Left and then right, in each interval.
    assert counts("yard") == [
        (start, count)
        for start, pair in (("0.000", (0, 1)), ("6.000", (1, 0)), ("12.000", (0, 0)))
        for count in pair
    ]
    assert [start[11:19] for start, _ in counts("ch01")[::2]] == [
        "07:14:42",
        "07:14:48",
        "07:14:54",
    ]
    assert [count for _, count in counts("still")] == [0, 0]


def test_running_again(card, yard, tmp_path):
    report, first = tmp_path / "r", card / "ch01_20260301071445.mp4"
    records("--report", report, card)
    before = media(report)

    again = records("--report", report, card)
    assert [(r["type"], r["status"], r["events"]) for r in again] == [
        ("done", "earlier", count) for count in (2, 2, 0)
    ]
    assert media(report) == before

    # Other settings replace its results, and another range is added.
    assert statuses(records("--report", report, "--watch", "0,0.6,1,1", first)) == ["complete"]
    assert len(table(report, "events")) == 3 and len(media(report)) == 6
    records("--report", report, "--from", "7", first)
    assert len(table(report, "events")) == 4

    # The card is used again.
    os.utime(first, (0, 1))
    records("--report", report, first)
    assert len(table(report, "inputs")) == 5
    events = table(report, "events")
    assert sorted(row[key] for row in events for key in ("clip", "snapshot")) == media(report)
    assert len(events) == len(only("end", journal(report))) == 6


def test_a_failed_reading_replaces_nothing(yard, tmp_path):
    video, report = Path(shutil.copy(yard, tmp_path)), tmp_path / "r"
    run("--report", report, video)
    before, status = (table(report, "events"), media(report)), video.stat()
    video.write_bytes(bytes(status.st_size))
    os.utime(video, ns=(status.st_atime_ns, status.st_mtime_ns))
    run("--report", report, "--sensitivity", "0.6", video, status=1)
    assert (table(report, "events"), media(report)) == before
    assert [row["status"] for row in table(report, "inputs")] == ["complete", "failed"]


def test_a_search_passes_over_a_report(card):
    run("--report", card / "r", card)
    assert statuses(records("--report", card / "r", card)) == ["earlier"] * 3
    assert len(statuses(records(card))) == 3


def contents(folder):
    return files(folder), [(folder / f"{name}.csv").read_text() for name in TABLES]


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in (1, 2, 3))])
def test_after_being_killed(seed, card, tmp_path):
    dice = random.Random(seed)
    run(card)
    start = time.monotonic()
    run("--report", tmp_path / "whole", *LINE, card)
    took = time.monotonic() - start

    for attempt in range(3):
        report = tmp_path / str(attempt)
        for _ in range(2):
            with subprocess.Popen([PROGRAM, "--report", report, *LINE, card]) as process:
                time.sleep(dice.uniform(0.2, 0.9) * took)
                process.kill()
        run("--report", report, *LINE, card)
        assert contents(report) == contents(tmp_path / "whole")


@pytest.mark.parametrize("tail", [b'{"type":"end","inp', bytes(300)])
def test_a_torn_last_line(tail, yard, still, tmp_path):
    run("--report", tmp_path, yard)
    with open(tmp_path / "events.jsonl", "ab") as file:
        file.write(tail)
    refresh(tmp_path, still)
    assert len(only("end", journal(tmp_path))) == len(table(tmp_path, "events")) == 2


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("events.jsonl", '{"type":"report","version":2}\n{"torn', "version 2"),
        ("events.jsonl", '{"type":"begin"}\n', "not a report's journal"),
        ("index.html", "<p>Mine", "would be overwritten"),
        ("counts.csv", "1,2", "would be overwritten"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(name, text, error, still, tmp_path):
    (tmp_path / name).write_text(text)
    assert error in run("--report", tmp_path, still, status=2).stderr
    assert (os.listdir(tmp_path), (tmp_path / name).read_text()) == ([name], text)


def test_a_journal_of_version_1_opens(still, tmp_path):
    kept = Path(__file__).with_name("journal-1")
    shutil.copy(kept / "events.jsonl", tmp_path)
    run("--report", tmp_path, "--interval", "0.2", still, env=UTC)
    for name in TABLES:
        assert [r for r in table(tmp_path, name) if r["input"] != str(still)] == table(kept, name)
    for record in journal(kept):
        assert record in journal(tmp_path) or record["type"] == "watched"


def test_usage(still, tmp_path):
    assert "is for a report" in run("--keep-days", "3", still, status=2).stderr
    for size in ("20", "0G", "G", "-1M", "1e3M"):
        assert (
            "such as 500M" in run("--report", tmp_path, "--keep-size", size, still, status=2).stderr
        )
    assert not os.listdir(tmp_path)


def test_a_camera_goes_on_after_a_crash(yard, still, tmp_path):
    pictures = coded(yard)
    # The red thing comes twice in a row, so its event is long enough for a draft.
    film = pictures[: 5 * RATE] + pictures[2 * RATE : 5 * RATE] * 3 + pictures[5 * RATE :]
    run(yard)
    with Camera(film, RATE, login=("viewer", "hunter2")) as camera:
        uri = camera.uri.replace("://", "://viewer:hunter2@")
        with Running("--report", tmp_path, uri) as program:
            program.expect("begin", event=1)
            assert "Another program" in run("--report", tmp_path, still, status=2).stderr
            deadline = time.monotonic() + 60
            while not any(name.endswith(".draft") for name in files(tmp_path)):
                assert time.monotonic() < deadline
                time.sleep(0.1)

        with Running("--report", tmp_path, uri) as program:
            warning = program.expect("warning")
            program.expect("begin", event=2)
            # While it runs, the tables follow.
            deadline = time.monotonic() + 60
            while len(table(tmp_path, "events")) < 2:
                assert time.monotonic() < deadline
                time.sleep(0.2)
            assert table(tmp_path, "inputs")[0]["status"] == "online"
            program.stop(signal.SIGTERM)

    first = table(tmp_path, "events")[0]
    assert first["clip"] in warning["reason"]
    assert probe(tmp_path / first["clip"])
    assert count_sightings(tmp_path / first["clip"], 0, damaged=True) > 0
    assert [row["status"] for row in table(tmp_path, "inputs")] == ["stopped"]
    for name in files(tmp_path):
        assert "hunter2" not in name and b"hunter2" not in (tmp_path / name).read_bytes()


@pytest.mark.full
def test_libreoffice_reads_the_tables(yard, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is missing")
    shutil.copy(yard, tmp_path / '=1+1 門, "ü".mp4')
    run("--report", "r", "--watch", "двор: 0,0,1,1", "--", '=1+1 門, "ü".mp4', cwd=tmp_path)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    # The separator and the quote, as its dialog offers them. The encoding is left to the file.
    command = ["soffice", profile, "--infilter=CSV:44,34", "--convert-to", "fods", "r/events.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    sheet = (tmp_path / "events.fods").read_text()
    assert "=1+1 門, &quot;ü&quot;.mp4</text:p>" in sheet and "<text:p>двор</text:p>" in sheet
    assert "table:formula" not in sheet
