# SPDX-License-Identifier: LGPL-2.1-or-later
"""--report: its tables and views, and what a crash leaves."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from camera import Camera
from program import PROGRAM, RATE, Running, coded, count_sightings, only, probe, records, run
from reports import (
    LINE,
    PASSES,
    TABLES,
    UTC,
    assert_holds,
    assert_listed,
    await_true,
    contents,
    files,
    journal,
    media,
    query,
    statuses,
    table,
    take,
)
from running import ROOT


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
        "input,from,to,line,direction,category,count,seconds",
        "input,id,start,end,time,event,category,label,confidence,picture",
        "input,id,zone,enter,leave,seconds,time,category,label",
        "input,from,to,first_line,last_line,category,count",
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


def test_the_views_have_the_tables_rows(card, tmp_path):
    report = tmp_path / "r"
    run("--report", report, *LINE, "--watch", "a: 0,0,1,1; b: 0,0,1,1", card)
    for name in ("inputs", "events", "crossings", "objects"):
        rows = table(report, name)
        assert [column[1] for column in query(report, f"PRAGMA table_info({name})")] == list(
            rows[0]
        )
        cells = [
            [f"{v:.3f}" if isinstance(v, float) else "" if v is None else str(v) for v in row]
            for row in query(report, f"SELECT * FROM {name}")
        ]
        assert cells == [list(row.values()) for row in rows]
    assert query(report, "PRAGMA user_version") == [(2,)]

    manual = (ROOT / "docs" / "report.md").read_text()
    [example] = re.findall(r'"(SELECT .*?)"', manual, re.S)
    assert query(report, example) == [
        ("2026-03-01T07", "gate", "left", 1),
        ("2026-03-01T07", "gate", "right", 1),
    ]


def test_the_journal_has_the_programs_records(yard, tmp_path):
    printed = records("--report", ".", *LINE, yard, cwd=tmp_path)
    head, *stored = journal(tmp_path)
    assert head == {"type": "report", "version": 2}
    for ours, theirs in zip(stored, printed, strict=True):
        assert json.loads(json.dumps(theirs).replace('"./', '"')).items() <= ours.items()


def test_the_interval_stays(yard, still, tmp_path):
    for options, video, length in (
        (["--interval", "1"], yard, 60),
        ([], still, 60),
        (["--interval", "5"], still, 300),
    ):
        run("--report", tmp_path, *LINE, *options, video)
        assert {
            float(row["to"]) - float(row["from"])
            for row in table(tmp_path, "counts")
            if row["input"] == str(yard)
        } == {length}


def test_files_keep_their_permissions(yard, card, tmp_path):
    def own_files():
        return {name for name in files(tmp_path / "r") if not name.endswith((".mp4", ".jpg"))}

    run("--report", tmp_path / "r", yard)
    own = own_files()
    for name in own:
        (tmp_path / "r" / name).chmod(0o640)
    run("--report", tmp_path / "r", card)
    # Another day's scripts are new, and are as private as the page.
    now = own_files()
    assert now > own
    assert {(tmp_path / "r" / name).stat().st_mode & 0o777 for name in now} == {0o640}


def test_a_table_that_was_deleted_or_changed_comes_back(yard, tmp_path):
    run("--report", tmp_path, *LINE, yard)
    before = contents(tmp_path)
    (tmp_path / "events.csv").unlink()
    (tmp_path / "counts.csv").write_text("Mine")
    shutil.rmtree(tmp_path / "page")
    run("--report", tmp_path, *LINE, yard)
    assert contents(tmp_path) == before


def test_folders_with_names_in_latin_1(tmp_path):
    report, clips = (tmp_path / os.fsdecode(name) for name in (b"vid\xe9o", b"extraits-\xe9t\xe9"))
    video = take(tmp_path / "in.mp4")
    run("--report", report, *LINE, video, errors="replace")
    assert_holds(report, PASSES)
    run("--report", report, "--clips", clips, video, errors="replace")
    assert len(files(clips)) == 3
    run("--report", report, "--clips", clips, "--keep-size", "1K", video, errors="replace")
    assert not files(clips)


def test_a_warning_about_a_command_is_stored(still, tmp_path):
    [warning] = only("warning", records("--report", tmp_path, "--run", "false", still))
    assert only("warning", journal(tmp_path)) == [warning]


def test_a_folder_for_clips_that_cannot_be_written(card, tmp_path):
    (tmp_path / "r" / "clips").mkdir(parents=True)
    (tmp_path / "r" / "clips" / "day 2").touch()
    found = records("--report", tmp_path / "r", card, status=1)
    [error] = only("error", found)
    assert "Cannot write in the folder" in error["reason"]
    assert statuses(found) == ["complete", "failed", "complete"]


def test_a_camera_that_cannot_write_stops_no_other(yard, tmp_path):
    with Camera(coded(yard), RATE) as steady, Camera(coded(yard)[: 2 * RATE], RATE) as shaky:
        config = f"[steady]\ninput={steady.uri}\n[shaky]\ninput={shaky.uri}\nclips=clips"
        (tmp_path / "cameras.ini").write_text(config)
        with Running("--config", "cameras.ini", cwd=tmp_path) as program:
            await_true(lambda: shaky.connections)
            (tmp_path / "clips").rmdir()
            (tmp_path / "clips").touch()
            shaky.is_down = lambda t: t < 3
            program.expect("error", input="shaky")
            program.expect("end", input="steady")


def test_a_search_passes_over_a_report(card):
    run("--report", card / "r", card)
    assert statuses(records("--report", card / "r", card)) == ["earlier"] * 3
    assert len(statuses(records(card))) == 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.full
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
            await_true(lambda: any(name.endswith(".draft") for name in files(tmp_path)))
        last_id = only("object", program.seen)[-1]["id"]

        with Running("--report", tmp_path, uri) as program:
            warning = program.expect("warning")
            assert program.expect("object", kind="appear")["id"] > last_id
            program.expect("begin", event=2)
            await_true(lambda: query(tmp_path, "SELECT count(*) FROM events") >= [(2,)])
            assert table(tmp_path, "inputs")[0]["status"] == "online"
            program.stop(signal.SIGTERM)

    first = table(tmp_path, "events")[0]
    assert first["clip"] in warning["reason"]
    assert table(tmp_path, "objects")[0]["event"] == "1"
    assert_listed(tmp_path)
    assert probe(tmp_path / first["clip"])
    assert count_sightings(tmp_path / first["clip"], 0, damaged=True) > 0
    assert [row["status"] for row in table(tmp_path, "inputs")] == ["stopped"]
    for name in files(tmp_path):
        assert "hunter2" not in name and b"hunter2" not in (tmp_path / name).read_bytes()


@pytest.mark.full
def test_the_tables_follow_while_a_camera_runs(yard, tmp_path):
    with Camera(coded(yard), RATE) as camera, Running("--report", tmp_path, camera.uri) as program:
        program.expect("end")
        await_true(lambda: table(tmp_path, "events"), 60)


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
