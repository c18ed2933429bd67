#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""What keeping objects costs a busy recording, and how fast the page is with a day of them."""

import argparse
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "python"))
import browsers
import junction

OBJECTS, FILM_SECONDS = 20_000, 120
ROUNDS, OPENINGS = 9, 3
SHAPES = {"lines": "0.3,0,0.35,1", "zones": "0.4,0.3,0.6,0.25,0.65,0.7,0.5,0.8,0.35,0.6"}
# Each script ends when the browser has drawn what it asked for.
AFTER_A_FRAME = "requestAnimationFrame(() => setTimeout(arguments[arguments.length - 1]));"


def race(program: Path, video: Path, folder: Path) -> tuple[float, Path]:
    """The time with a report over that with clips alone, and one of the reports."""
    ratios = []
    for number in range(ROUNDS + 1):
        times = {}
        for option in ["--clips", "--report"][:: 1 if number % 2 else -1]:
            start = time.perf_counter()
            command = [option, str(folder / f"{option}{number}"), "--lines", junction.LINES]
            subprocess.run([program, *command, video], check=True, capture_output=True)
            times[option] = time.perf_counter() - start
        ratios.append(times["--report"] / times["--clips"])
    # The first round fills the driver's cache of compiled kernels.
    return statistics.median(ratios[1:]), folder / "--report0"


def fill_a_day(program: Path, source: Path, report: Path) -> None:
    """Makes a report of a camera that has the objects of `source` again and again."""
    with closing(sqlite3.connect(source / "report.sqlite")) as store:
        found = store.execute(
            "SELECT track.json, leg.json FROM records track JOIN records leg USING (number)"
            " WHERE track.type = 'track' AND leg.type = 'leg'"
        ).fetchall()
    midnight = datetime.fromisoformat("2026-03-01T00:00:00+00:00")
    lines = [
        {"type": "report", "version": 1},
        {"type": "reading", "camera": True, "source": "road", "pieces": ["road"]},
        {"type": "watched", "start": 0, "end": 86399, "time": midnight.isoformat()},
    ]
    for number in range(OBJECTS):
        track, leg = map(json.loads, found[number % len(found)])
        at = number * 86000 / OBJECTS
        times = {"at": at, "start": at, "end": at + track["end"] - track["start"]}
        when = (midnight + timedelta(seconds=at)).isoformat()
        lines.append(track | times | {"id": number + 1, "time": when, "path": leg})
    report.mkdir()
    journal = (json.dumps(line | {"input": "road", "reading": 1}) + "\n" for line in lines)
    (report / "events.jsonl").write_text("".join(journal))
    subprocess.run([program, "--report", report, report / "none"], capture_output=True, check=False)


def time_page(name: str, report: Path) -> str:
    """The longest of a few tries of each."""
    times: dict[str, float] = {}

    def note(step: str, start: float) -> None:
        browser.execute_async_script(AFTER_A_FRAME)
        times[step] = max(times.get(step, 0), time.perf_counter() - start)

    with browsers.start(name) as browser:
        browser.set_window_size(1300, 900)
        for view in ["objects", "search"] * OPENINGS:
            browser.get("about:blank")
            start = time.perf_counter()
            browser.get(f"{(report / 'index.html').as_uri()}#view={view}")
            while not browser.execute_script("return window.eval('chosen')?.at(0)?.record.id"):
                time.sleep(0.01)
            note(f"the view {view} opens", start)
            for option, shape in SHAPES.items() if view == "search" else ():
                start = time.perf_counter()
                changes = {"lines": "", "zones": "", option: shape}
                browser.execute_script("window.eval('setFilters')(arguments[0])", changes)
                note(f"a {option[:-1]} answers", start)
                if browser.execute_script("return window.eval('chosen').length") < OBJECTS / 3:
                    raise SystemExit(f"Wrong result: the page's {option[:-1]} finds too little")
    return ", ".join(f"{step} in {seconds:.2f} s" for step, seconds in times.items())


def describe(build: Path, folder: Path) -> str:
    program, trips = build / "gst/tool/gst-clvision-1.0", junction.draw_trips(FILM_SECONDS)
    video = junction.film(folder / "junction.mp4", trips, FILM_SECONDS, 2)
    ratio, report = race(program, video, folder)
    fill_a_day(program, report, folder / "day")
    lines = [
        f"{len(trips)} cars in {FILM_SECONDS} s at 1280x720: with a report, reading takes"
        f" {ratio:.3f} times as long as with clips alone."
    ]
    lines += [
        f"A day of {OBJECTS:,} objects in {name}: {time_page(name, folder / 'day')}."
        for name in browsers.find()
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the Meson build folder")
    with tempfile.TemporaryDirectory() as folder:
        print(describe(parser.parse_args().build.resolve(), Path(folder)))


if __name__ == "__main__":
    main()
