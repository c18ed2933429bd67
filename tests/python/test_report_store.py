# SPDX-License-Identifier: LGPL-2.1-or-later
"""report.sqlite: every version opens, damage is refused, and no camera waits for it."""

import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from camera import Camera
from program import PROGRAM, RATE, Running, coded, count_sightings, only, records, run
from reports import (
    ENDLESS,
    LENGTH,
    LINE,
    PASSES,
    TABLES,
    UTC,
    assert_holds,
    await_true,
    contents,
    files,
    journal,
    media,
    preloaded,
    query,
    refresh,
    statuses,
    table,
    take,
)


def unpack(version, folder):
    """A copy of the report that is kept of a version. Each clip and picture holds its own name."""
    kept = Path(__file__).with_name(f"report-{version}")
    shutil.copytree(kept, folder)
    listed = [row[key] for row in table(kept, "events") for key in ("clip", "snapshot")]
    if version > 1:
        listed += [row["picture"] for row in table(kept, "objects")]
    for name in listed:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    return kept


def assert_whole(report, kept, still):
    for name in TABLES:
        rows = [row for row in table(report, name) if row["input"] != str(still)]
        old = table(kept, name) if (kept / f"{name}.csv").exists() else []
        # A table may have gained columns at its end.
        assert [dict(list(row.items())[: len(old[0])]) for row in rows] == old
    listed = sorted(row[key] for row in table(kept, "events") for key in ("clip", "snapshot"))
    assert [(report / name).read_text() for name in media(report)] == listed

    def told(records, types=("begin", "end", "crossing", "object", "zone", "done", "error")):
        lines = (
            {k: v for k, v in r.items() if k != "reading"} for r in records if r["type"] in types
        )
        return sorted(
            json.dumps(line, sort_keys=True) for line in lines if line["input"] != str(still)
        )

    assert told(journal(report)) == told(journal(kept))


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_opens(version, still, tmp_path):
    report = tmp_path / "r"
    kept = unpack(version, report)
    for name in TABLES * (version > 1):
        (report / f"{name}.csv").unlink()
    (report / "results.js").touch()
    refresh(report, still, env=UTC)
    assert_whole(report, kept, still)
    if version == 1:
        assert (report / "events-1.jsonl").read_bytes() == (kept / "events.jsonl").read_bytes()
        assert not (report / "results.js").exists()


# It is killed before the call that changes the disk for the KILL_AT'th time.
KILLER = """
static void count (void) {
  static int calls;
  if (++calls == atoi (getenv ("KILL_AT"))) raise (SIGKILL); }
static int is_ours (const char *path) { return strstr (path, "/r/") != NULL; }
int fsync (int fd) { count (); return REAL (fsync) (fd); }
int fdatasync (int fd) { count (); return REAL (fdatasync) (fd); }
int unlink (const char *path) { if (is_ours (path)) count (); return REAL (unlink) (path); }
int rename (const char *a, const char *b) {
  if (is_ours (b)) count ();
  return REAL (rename) (a, b); }
int renameat2 (int f, const char *a, int t, const char *b, unsigned flags) {
  if (is_ours (b)) count ();
  return REAL (renameat2) (f, a, t, b, flags); }
"""


def kill_at_each_step(tmp_path, prepare, arguments, steps):
    """Gives the report after each kill, until a run ends before its turn."""
    env, report = preloaded(tmp_path, KILLER) | {"TZ": "UTC"}, tmp_path / "r"
    for step in steps:
        shutil.rmtree(report, ignore_errors=True)
        prepare(report)
        command = [PROGRAM, "--report", report, *arguments]
        if subprocess.run(command, env=env | {"KILL_AT": str(step)}, check=False).returncode == 0:
            assert step > 10
            return
        print("Killed at step", step)
        yield report


@pytest.mark.parametrize(
    "steps", [range(1, 7), pytest.param(range(7, 999), marks=pytest.mark.full)]
)
def test_a_takeover_that_is_killed(steps, still, tmp_path):
    kept = unpack(1, tmp_path / "once")
    refresh(tmp_path / "once", still, env=UTC)
    for report in kill_at_each_step(tmp_path, lambda r: unpack(1, r), [still], steps):
        refresh(report, still, env=UTC)
        assert_whole(report, kept, still)
        assert contents(report) == contents(tmp_path / "once")


@pytest.mark.full
@pytest.mark.parametrize("last", [[], ["--sensitivity", "0.6"]])
def test_a_second_reading_that_is_killed(last, tmp_path):
    video = take(tmp_path / "card" / "monday" / "in.mp4", end=7).parents[1]
    run("--report", tmp_path / "first", *LINE, video)
    run("--report", tmp_path / "once", *LINE, *last, video)
    arguments = [*LINE, "--sensitivity", "0.6", video]
    for report in kill_at_each_step(
        tmp_path, lambda r: shutil.copytree(tmp_path / "first", r), arguments, itertools.count(1, 2)
    ):
        run("--report", report, *LINE, *last, video)
        assert contents(report) == contents(tmp_path / "once")


def as_version_1(report, video, *spans):
    """The journal that version 1 would have for these ranges of a take, but with no clips."""
    status, lines = video.stat(), [{"type": "report", "version": 1}]
    for number, (start, end) in enumerate(spans, 1):
        span = f"{start * 10**9}-{end * 10**9 if end < LENGTH else ''}"
        source = f"{video.as_uri()} {status.st_size} {status.st_mtime_ns // 1000} {span}"
        passes = [(a, b) for a, b in PASSES if start <= a and b <= end]
        lines += [
            line | {"input": str(video), "reading": number}
            for line in [
                {"type": "reading", "source": source, "pieces": [str(video)], "settings": "0"},
                {"type": "watched", "start": start, "end": end},
                *(
                    {"type": "end", "event": n, "start": a, "end": b}
                    for n, (a, b) in enumerate(passes, 1)
                ),
                {
                    "type": "done",
                    "status": "complete",
                    "events": len(passes),
                    "seconds": end - start,
                },
            ]
        ]
    report.mkdir()
    (report / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    "change",
    ["none", *(pytest.param(c, marks=pytest.mark.full) for c in ("moved before", "copied after"))],
)
def test_a_file_that_version_1_has_read(change, still, tmp_path):
    report, video = tmp_path / "r", take(tmp_path / "in.mp4")
    as_version_1(report, video, (0, 14), (0, LENGTH))
    if change == "moved before":
        video = video.rename(tmp_path / "moved.mp4")
    refresh(report, still)
    assert len(table(report, "events")) == 5
    if change == "copied after":
        video = shutil.copy(video, tmp_path / "copy.mp4")
    run("--report", report, *LINE, video)
    assert_holds(report, PASSES, LENGTH + 3)


@pytest.mark.parametrize(
    "tail",
    [b'{"type":"end","inp', bytes(300), b'\xff\n[1]\n{"type":7}\n{"type":"end","reading":"x"}\n'],
)
def test_a_journal_with_damaged_lines(tail, still, tmp_path):
    kept = unpack(1, tmp_path / "r")
    with open(tmp_path / "r" / "events.jsonl", "ab") as file:
        file.write(tail)
    done = refresh(tmp_path / "r", still, env=UTC)
    assert ("3 damaged lines" in done.stderr) == tail.endswith(b"\n")
    assert_whole(tmp_path / "r", kept, still)


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.full] * (n > 0)) for n in range(30)]
)
def test_a_journal_whose_members_are_anything(seed, still, tmp_path):
    dice, report = random.Random(seed), tmp_path / "r"
    head, *lines = journal(unpack(1, report))
    values = [None, -1, 1e300, 0.5, True, "", "now", "../x", "2026-13-45T", [], [1, [2]], {"a": 1}]
    # The last event is left whole, with its reading.
    for line in (line for line in lines if line["reading"] < 4 and dice.random() < 0.5):
        line[dice.choice([name for name in line if name != "reading"])] = dice.choice(values)
    (report / "events.jsonl").write_text(
        "".join(json.dumps(line) + "\n" for line in [head, *lines])
    )
    refresh(report, still)
    assert [row["event"] for row in table(report, "events") if row["input"] == "door"] == ["1"]


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("events.jsonl", '{"type":"report","version":3}\n{"torn', "version 3"),
        ("events.jsonl", '{"type":"begin"}\n', "not a report's journal"),
        ("index.html", "<p>Mine", "would be overwritten"),
        ("counts.csv", "1,2", "would be overwritten"),
        ("objects.csv", "1,2", "would be overwritten"),
    ],
)
def test_a_folder_that_is_not_ours_is_left_alone(name, text, error, still, tmp_path):
    (tmp_path / name).write_text(text)
    assert error in run("--report", tmp_path, still, status=2).stderr
    assert (os.listdir(tmp_path), (tmp_path / name).read_text()) == ([name], text)


def test_a_takeover_leaves_a_table_of_the_users_alone(still, tmp_path):
    unpack(1, tmp_path / "r")
    (tmp_path / "r" / "visits.csv").write_text("Mine")
    assert "visits.csv" in refresh(tmp_path / "r", still, status=2).stderr
    assert (tmp_path / "r" / "visits.csv").read_text() == "Mine"


DAMAGES = {
    "header": lambda data: bytes(100) + data[100:],
    "middle": lambda data: data[:-20_000] + bytes(range(250)) * 40 + data[-10_000:],
    "cut": lambda data: data[: len(data) // 2],
    "empty": lambda data: b"",
    "missing": lambda data: None,
    "later": lambda data: data[:63] + b"\3" + data[64:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_store_that_cannot_be_used_is_left_alone(damage, still, tmp_path):
    report = tmp_path / "r"
    unpack(2, report)
    data = DAMAGES[damage]((report / "report.sqlite").read_bytes())
    (report / "report.sqlite").unlink()
    if data is not None:
        (report / "report.sqlite").write_bytes(data)
    before = {name: (report / name).read_bytes() for name in files(report)}
    said = refresh(report, still, status=2).stderr
    assert ("version 3" if damage == "later" else "clips and pictures are not harmed") in said
    assert {name: (report / name).read_bytes() for name in files(report)} == before


@pytest.fixture
def camera(tmp_path):
    """A pass every seven seconds."""
    video = take(tmp_path / "camera.mp4", end=7)
    run(video)
    with Camera(coded(video), RATE) as camera:
        yield camera


@pytest.mark.parametrize(
    "ending", [signal.SIGKILL, pytest.param(signal.SIGTERM, marks=pytest.mark.full)]
)
def test_a_long_query_holds_up_no_camera_and_loses_nothing(ending, camera, still, tmp_path):
    report = tmp_path / "r"
    with Running("--report", report, *LINE, camera.uri) as program:
        await_true((report / "index.html").exists)
        with closing(sqlite3.connect(report / "report.sqlite", timeout=30)) as store:
            assert store.execute("SELECT status FROM inputs").fetchall() == [("online",)]
            store.execute("BEGIN EXCLUSIVE")
            end = program.expect("end")
            program.process.send_signal(ending)
            assert program.process.wait(60) != 0
    refresh(report, still)
    first = table(report, "events")[0]
    assert (float(first["start"]), float(first["end"])) == (end["start"], end["end"])
    assert count_sightings(report / first["clip"], 0) > 2.5 * RATE
    assert table(report, "crossings")
    assert not [name for name in files(report) if "/." in f"/{name}"]


@pytest.mark.parametrize(
    "mishap",
    ["moved", *(pytest.param(m, marks=pytest.mark.full) for m in ("deleted", "store deleted"))],
)
def test_a_report_that_goes_during_an_event(mishap, camera, still, tmp_path):
    report = tmp_path / "r"
    with Running("--report", report, *LINE, camera.uri) as program:
        program.expect("crossing")
        if mishap == "store deleted":
            (report / "report.sqlite").unlink()
        else:
            report.rename(tmp_path / "moved")
        if mishap == "deleted":
            shutil.rmtree(tmp_path / "moved")
        program.expect("end")
        program.expect("crossing")
        assert any("moved or deleted" in r["reason"] for r in only("warning", program.seen))
        if mishap != "moved":
            program.stop(signal.SIGTERM)
            assert {row["direction"] for row in table(report, "counts")} == {"left", "right"}
    assert statuses(records("--report", report, still)) == ["complete"]
    first = table(report, "events")[0]
    assert count_sightings(report / first["clip"], 0) > 2.5 * RATE
    assert query(report, "PRAGMA integrity_check") == [("ok",)]
    if mishap == "moved":
        refresh(tmp_path / "moved", still)
        assert len(table(tmp_path / "moved", "events")) == 1


@pytest.mark.full
def test_a_crash_during_a_long_event(still, tmp_path):
    report, video = tmp_path / "r", take(tmp_path / "in.mp4", **ENDLESS)
    run(video)
    options = ["--report", report, "--set", "max-duration=2"]
    with Camera(coded(video), RATE) as camera, Running(*options, camera.uri):
        await_true(lambda: any("-part2" in name for name in media(report)))
        await_true(lambda: any(name.endswith(".draft") for name in files(report)))
    refresh(report, still)
    [end] = only("end", journal(report))
    assert end["interrupted"] and len(end["clips"]) >= 3
    assert sorted([*end["clips"], end["snapshot"]]) == media(report)
    assert all(count_sightings(report / clip, 0, damaged=True) for clip in end["clips"])
