# SPDX-License-Identifier: LGPL-2.1-or-later
"""--keep-size and --keep-days."""

import shutil
import subprocess

import pytest
from program import H264, PROGRAM, RATE, ffmpeg, records, run
from reports import files, media, refresh, table, write_journal


def fill(folder, paths, size=100):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(bytes(size))


def test_size_removes_the_oldest(still, tmp_path):
    clips = [f"clips/{number}.mp4" for number in range(10)]
    write_journal(tmp_path, [{"clip": clip} for clip in clips])
    fill(tmp_path, [*clips, "clips/mine.mp4"], 100_000)
    refresh(tmp_path, still, "--keep-size", "0.4 mb")
    assert media(tmp_path) == [*clips[-3:], "clips/mine.mp4"]
    assert [row["clip"] for row in table(tmp_path, "events")] == clips[-3:]
    assert '"type":"removed","event":7,"events":7' in (tmp_path / "results.js").read_text()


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
    assert not media(tmp_path)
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


def on_a_small_disk(disk, *arguments):
    """Runs the program with 3 MB at `disk`, and leaves a copy of what is on it there."""
    script = """mount -t tmpfs -o size=3m none "$0" || exit 77
        "$@"; status=$?; cp -r "$0" "$0.copy"; exit $status"""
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
    assert events[-1]["event"] == "20" and events[0]["event"] != "1"
    assert sorted(filter(None, (r[k] for r in events for k in ("clip", "snapshot")))) == media(
        report
    )
