# SPDX-License-Identifier: LGPL-2.1-or-later
"""--keep-size and --keep-days."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from camera import Camera
from program import H264, PROGRAM, RATE, Running, coded, ffmpeg, only, records, run
from reports import (
    ENDLESS,
    LINE,
    assert_listed,
    await_true,
    busy_day,
    files,
    journal,
    media,
    pictures,
    preloaded,
    query,
    refresh,
    table,
    take,
    write_journal,
)


def fill(folder, paths, size=100):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(bytes(size))


def test_size_removes_the_oldest(still, tmp_path):
    clips = [f"clips/{number}.mp4" for number in range(10)]
    write_journal(tmp_path, [{"clip": clip} for clip in clips])
    fill(tmp_path, [*clips, "clips/mine.mp4"], 1_000_000)
    refresh(tmp_path, still, "--keep-size", "4 mb")
    assert media(tmp_path) == [*clips[-3:], "clips/mine.mp4"]
    assert [row["clip"] for row in table(tmp_path, "events")] == clips[-3:]
    assert '"removal":{"events":7' in (tmp_path / "index.html").read_text()


def test_files_that_are_gone_do_not_count(still, tmp_path):
    clips = [f"clips/{number}.mp4" for number in range(10)]
    write_journal(tmp_path, [{"clip": clip} for clip in clips])
    fill(tmp_path, clips, 1_000_000)
    refresh(tmp_path, still)
    for clip in clips[2:]:
        (tmp_path / clip).unlink()
    refresh(tmp_path, still, "--keep-size", "4M")
    assert media(tmp_path) == clips[:2]


def test_old_crossings_go_and_their_sums_stay(tmp_path):
    report = tmp_path / "r"
    crossing = {"type": "crossing", "line": "gate", "direction": "up"}
    write_journal(report, [], others=[crossing | {"at": n, "id": n} for n in range(10_000)])
    found = records("--report", report, *LINE, "--keep-size", "1.6M", take(tmp_path / "in.mp4"))
    [warning] = only("warning", found)
    assert "oldest crossings" in warning["reason"]
    assert len(media(report)) == 6
    kept = [name for name in files(report) if name != "events-1.jsonl"]
    assert sum((report / name).stat().st_size for name in kept) <= 1.6e6

    left = [int(row["id"]) for row in table(report, "crossings") if row["input"] == "old"]
    assert 0 < left[0] < 10_000 and left == list(range(left[0], 10_000))
    for minutes, counts in (("15", [900] * 11 + [100]), ("60", [3600, 3600, 2800])):
        run("--report", report, *LINE, "--interval", minutes, tmp_path / "in.mp4")
        assert [
            int(r["count"]) for r in table(report, "counts") if r["direction"] == "up"
        ] == counts


def test_old_objects_go_and_their_movements_stay(still, tmp_path):
    others = []
    for track in busy_day(2000):
        crossing = {"type": "crossing", "direction": "up", "id": track["id"], "at": track["at"]}
        others += [crossing | {"line": "a"}, crossing | {"line": "b"}, track]
    write_journal(tmp_path, [{}], others=others)
    [warning] = only("warning", records("--report", tmp_path, "--keep-size", "4M", still))
    assert "oldest crossings and objects" in warning["reason"]
    own = [name for name in files(tmp_path) if name != "events-1.jsonl"]
    assert sum((tmp_path / name).stat().st_size for name in own) <= 2e6

    left = [int(row["id"]) for row in table(tmp_path, "objects")]
    assert 1 < left[0] < 2000 and left == list(range(left[0], 2001))
    assert sum(int(row["count"]) for row in table(tmp_path, "movements")) == 2000
    assert sum(int(row["count"]) for row in table(tmp_path, "counts")) == 4000


def test_an_object_goes_with_its_event_or_by_its_own_age(yard, still, tmp_path):
    """The blue thing, which comes second, is not in the watched zone."""
    run("--report", tmp_path, "--watch", "0,0.6,1,1", yard)
    with closing(sqlite3.connect(tmp_path / "report.sqlite")) as store, store:
        store.execute("UPDATE ages SET written = written - 86400 * 10 WHERE turn = 1")
        store.execute(
            "UPDATE ages SET written = written - 86400 * 5"
            " WHERE claim IN (SELECT id FROM claims WHERE object)"
        )
    for days, left in ("11", ["1", "2"]), ("9", ["2"]), ("4", []):
        refresh(tmp_path, still, "--keep-days", days)
        assert [row["id"] for row in table(tmp_path, "objects")] == left
        assert len(table(tmp_path, "events")) == left.count("1")
        assert len(only("object", journal(tmp_path))) == 2 * len(left)
        assert_listed(tmp_path)


@pytest.mark.full
def test_the_clips_of_an_open_event_count_and_go(tmp_path):
    video = take(tmp_path / "in.mp4", **ENDLESS)
    options = ["--report", tmp_path / "r", "--keep-size", "350K", "--set", "max-duration=2"]
    with Camera(coded(video, "-qp 24"), RATE) as camera, Running(*options, camera.uri) as program:
        program.expect("begin")
        await_true(lambda: any("-part" in name for name in media(tmp_path / "r")))
        await_true(lambda: all("-part" in n or ".jpg" in n for n in media(tmp_path / "r")))
        assert query(tmp_path / "r", "SELECT count(*) FROM events") == [(0,)]
        program.stop(signal.SIGTERM)
    [end] = only("end", journal(tmp_path / "r"))
    assert sorted([*end["clips"], end["snapshot"]]) == media(tmp_path / "r")
    assert "lead" not in end and len(only("end", program.seen)[0]["clips"]) > len(end["clips"])


def at_time(when):
    """An environment in which the program's clock says this, as for `faketime -f`."""
    if not shutil.which("faketime"):
        pytest.skip("faketime is missing")
    library = subprocess.check_output(
        ["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"], text=True
    )
    fakes = {"FAKETIME": when, "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
    return os.environ | fakes | {"LD_PRELOAD": library.strip()}


UNSET = "@1970-01-02 00:00:00"


@pytest.mark.parametrize(
    "steps",
    [
        # Each has the clock, the take that is stored then, and the takes that are left.
        [(UNSET, 1, [1]), ("+0", None, [1]), ("+29d", None, [1]), ("+31d", None, [])],
        pytest.param(
            [("+100d", 1, [1]), ("+0", 2, [1, 2]), ("+120d", None, [1, 2]), ("+131d", None, [2])],
            marks=pytest.mark.full,
        ),
        [("+0", 1, [1]), ("+20y", None, [1])],
        pytest.param(
            [("+400d", 1, [1]), ("+0", 2, [1, 2]), ("+31d", None, [])], marks=pytest.mark.full
        ),
    ],
)
def test_a_wrong_clock(steps, still, tmp_path):
    for when, number, left in steps:
        video = take(tmp_path / f"{number}.mp4", number, end=7) if number else still
        run("--report", tmp_path / "r", "--keep-days", "30", video, env=at_time(when))
        assert [int(row["input"][-5]) for row in table(tmp_path / "r", "events")] == left


def test_events_go_in_the_order_of_their_storing(still, tmp_path):
    report = tmp_path / "r"
    for number, when in ((1, "+0"), (2, UNSET)):
        run("--report", report, take(tmp_path / f"{number}.mp4", number, end=7), env=at_time(when))
    size = sum((report / name).stat().st_size for name in files(report))
    size -= sum((report / name).stat().st_size for name in media(report) if "/1-" in name)
    refresh(report, still, "--keep-size", f"{size // 1000}K", env=at_time(UNSET))
    assert [row["input"] for row in table(report, "events")] == [str(tmp_path / "2.mp4")]


def test_days_count_from_the_writing(yard, tmp_path):
    report = tmp_path / "r"
    write_journal(report, [{"clip": "clips/old.mp4", "written": "2020-01-01T00:00:00Z"}])
    fill(report, ["clips/old.mp4"])
    run(
        "--report", report, "--keep-days", "30", shutil.copy(yard, tmp_path / "19990101_000000.mp4")
    )
    assert len(table(report, "events")) == 2
    assert len(media(report)) == 4 and "clips/old.mp4" not in media(report)


def test_a_file_whose_events_were_removed_is_not_read_again(yard, tmp_path):
    run("--report", tmp_path, "--keep-size", "1K", yard)
    assert not media(tmp_path) + pictures(tmp_path) + pictures(tmp_path, "scenes")
    assert [record["status"] for record in records("--report", tmp_path, yard)] == ["earlier"]


def test_whatever_the_journal_says(still, tmp_path):
    report = tmp_path / "r"
    outside = ["outside/a.mp4", "outside/b.mp4", "outside/c.mp4", "outside/d.mp4", "r2/e.mp4"]
    fill(tmp_path, [*outside, "r/notes.txt", "r/clips/ours.mp4", "given/ours.mp4"])
    (report / "clips" / "link").symlink_to(tmp_path / "outside")
    (report / "clips" / "link.mp4").symlink_to(tmp_path / "outside/d.mp4")
    video = shutil.copy(still, report / "clips" / "input.mp4")
    listed = ["../outside/a.mp4", str(tmp_path / outside[1]), "clips/link/c.mp4", "clips/link.mp4"]
    listed += ["../r2/e.mp4", "notes.txt", "events.jsonl", "clips/input.mp4", "clips", ""]
    listed += ["clips/ours.mp4", "../given/ours.mp4"]
    write_journal(report, [{"clip": path, "written": "2020-01-01T00:00:00Z"} for path in listed])
    before = set(files(tmp_path))

    run("--report", report, "--keep-days", "1", "--clips", tmp_path / "given", video)
    assert before - set(files(tmp_path)) == {"r/clips/ours.mp4", "given/ours.mp4"}
    assert not table(report, "events")


def on_a_small_disk(disk, *arguments, script='"$@"'):
    """Runs the program with 3 MB at `disk`, and leaves a copy of what is on it there."""
    script = f"""mount -t tmpfs -o size=3m none "$0" || exit 77
        {script}; status=$?; cp -r "$0" "$0.copy"; exit $status"""
    disk.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk, PROGRAM]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=300)
    if not disk.with_suffix(".copy").exists():
        pytest.skip(f"A small disk cannot be mounted here: {done.stderr}")
    disk.with_suffix(".copy").rename(disk)
    return done


def test_a_full_disk(yard, tmp_path):
    noisy, video = tmp_path / "noisy.mp4", tmp_path / "long.mp4"
    ffmpeg(f"-i {{}} -an -vf noise=alls=3:allf=t {H264} -b:v 300k -r {RATE} {{}}", yard, noisy)
    ffmpeg("-stream_loop 9 -i {} -c copy {}", noisy, video)

    full = on_a_small_disk(tmp_path / "full", "--report", tmp_path / "full", video)
    assert full.returncode == 1 and "space" in full.stderr

    report = tmp_path / "kept"
    done = on_a_small_disk(report, "--report", report, "--keep-days", "30", video)
    assert done.returncode == 0, done.stderr
    events = table(report, "events")
    assert [row["status"] for row in table(report, "inputs")] == ["complete"]
    assert_listed(report)
    assert events[-1]["event"] == "20" and events[0]["event"] != "1"
    assert sorted(filter(None, (r[k] for r in events for k in ("clip", "snapshot")))) == media(
        report
    )


@pytest.mark.parametrize(
    ("free", "pictures", "words"), [(270, 2, "are removed"), (20, 3, "none is removed")]
)
def test_only_files_on_the_full_disk_go(free, pictures, words, tmp_path):
    """The margin there is 315 KB, and the three pictures have about 55 KB each."""
    report, disk = tmp_path / "r", tmp_path / "disk"
    fill_up = f'fallocate -l $(($(df -k --output=avail "$0" | tail -1) - {free}))K "$0/other"'
    options = [
        "--report",
        report,
        "--snapshots",
        disk,
        "--keep-days",
        "30",
        take(tmp_path / "in.mp4"),
    ]
    done = on_a_small_disk(disk, *options, script=f'"$@" && {fill_up} && "$@"')
    assert done.returncode == 0 and words in done.stderr
    events = table(report, "events")
    assert [row["clip"] for row in events] == media(report) and len(events) == 3
    assert [row["snapshot"] for row in events] == [""] * (3 - pictures) + [
        f"../disk/{name}" for name in media(disk)
    ]
    assert [words in warning["reason"] for warning in only("warning", journal(report))] == [True]


@pytest.mark.full
def test_a_full_disk_at_the_start(still, tmp_path):
    disk = tmp_path / "disk"
    first = f'"$@" {take(tmp_path / "a.mp4")} {take(tmp_path / "b.mp4", 2)}'
    script = f'{first}; cat /dev/zero >"$0/other"; "$@" --keep-days 30 {still}'
    done = on_a_small_disk(disk, "--report", disk, script=script)
    assert done.returncode == 0, done.stderr
    assert [row["status"] for row in table(disk, "inputs")] == ["complete"] * 3
    assert len(media(disk)) < 12


QUOTA = """
static int is_over (int fd) {
  return strstr (path_of (fd), "/clips/") && access (getenv ("UNTIL"), F_OK) == 0; }
ssize_t write (int fd, const void *bytes, size_t n) {
  return is_over (fd) ? errno = EDQUOT, -1 : REAL (write) (fd, bytes, n); }
ssize_t writev (int fd, const struct iovec *parts, int n) {
  return is_over (fd) ? errno = EDQUOT, -1 : REAL (writev) (fd, parts, n); }
"""


def test_a_full_quota(tmp_path):
    """No clip can be written until the oldest has gone."""
    report = tmp_path / "r"
    run("--report", report, take(tmp_path / "old.mp4"))
    env = preloaded(tmp_path, QUOTA) | {"UNTIL": str(report / media(report)[0])}
    found = records("--report", report, "--keep-days", "30", take(tmp_path / "new.mp4", 2), env=env)
    assert "quota" in only("warning", found)[0]["reason"]
    assert "clip" in only("end", found)[-1]
    assert "clips/old-00h00m02s.mp4" not in media(report) and "clips/old-00h00m16s.mp4" in media(
        report
    )


def test_words_do_not_make_a_disk_full(yard, tmp_path):
    """The error is another, and only the folder's name has the words."""
    clips = tmp_path / "No space left"
    source = QUOTA.replace("EDQUOT", "EIO").replace("/clips/", "/No space left/")
    env = preloaded(tmp_path, source) | {"UNTIL": "/"}
    done = run(
        "--report", tmp_path / "r", "--clips", clips, "--keep-days", "30", yard, env=env, status=1
    )
    assert "Input/output error" in done.stderr
