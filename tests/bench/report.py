#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a large report costs a camera, beside an empty one, and how long its page takes to open."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "python"))
import browsers
from camera import Camera, split_pictures

EVENTS, CROSSINGS_EACH = 100_000, 2
# Seconds from one stored event to the next, and for which the camera is watched.
STEP, WATCHED = 30, 45
RATE = 15
OPENINGS = 3
# Twenty waypoints, as objects in real footage have on average.
PATH = {"path": ",".join(f"{25 * n},{30 * n},110,90,50,360,4" for n in range(20))}


@dataclass
class Cost:
    """While the camera is watched, from the program's start, and then the time to stop."""

    megabytes: float
    cpu: float
    written: float
    stop: float


def history() -> Iterator[dict[str, Any]]:
    """The journal of version 1 in which the camera `street` has been busy up to now.

    A takeover also takes the later records of objects, which is the quickest way to store them.
    """
    began = datetime.now().astimezone() - timedelta(seconds=STEP * EVENTS)

    def at(seconds: float) -> dict[str, str]:
        return {"time": (began + timedelta(seconds=seconds)).isoformat(timespec="milliseconds")}

    yield {"type": "reading", "camera": True, "source": "street", "pieces": ["street"]}
    yield {"type": "view", "upright-lines": ["gate"], "level-lines": [], "camera": True}
    yield {"type": "watched", "start": 0, "end": STEP * EVENTS} | at(0)
    for number in range(1, EVENTS + 1):
        start = STEP * (number - 1)
        event = {"event": number, "start": start, "snapshot": f"snapshots/street-{number}.jpg"}
        event |= {
            "labels": ["car"],
            "categories": ["vehicle"],
            "size": [640, 360],
            "box": [9, 9, 90, 50],
        }
        yield {"type": "begin", "boxes": [[0, 110, 10, 50]]} | event | at(start)
        for n in range(CROSSINGS_EACH):
            crossing = {
                "at": start + 1 + n,
                "id": 2 * number + n,
                "line": "gate",
                "direction": "left",
            }
            yield (
                {"type": "crossing", "label": "car", "category": "vehicle"}
                | crossing
                | at(start + 1 + n)
            )
            car = {"id": crossing["id"], "label": "car", "category": "vehicle", "events": [number]}
            span = {"at": start, "start": start, "end": start + 5} | at(start)
            seen = {"type": "object", "box": [9, 9, 90, 50], "score": 0.9, "confidence": 0.9}
            yield seen | car | {"kind": "appear", "at": start} | at(start)
            yield seen | car | span | {"kind": "leave"}
            yield {"type": "track", "gone": True, "width": 640, "height": 360} | car | span | PATH
        end = {"end": start + 5, "objects": 2, "zones": [], "description": "2 cars", "lead": 3}
        end |= {"clip": f"clips/street-{number}.mp4", "written": at(start + 8)["time"]}
        yield {"type": "end"} | event | end | at(start + 5)


def watch(program: Path, folder: Path, has_report: bool = True) -> Cost:
    """The camera has an event, with a crossing, every eight seconds."""
    scene = (
        f"color=gray:320x180:{RATE}:d=8[ground];color=red:40x50:{RATE}[thing];"
        "[ground][thing]overlay='(t-2)*120-40':110:shortest=1"
    )
    coding = f"-c:v libx264 -g {RATE} -bf 0 -x264-params aud=1 -pix_fmt yuv420p -f h264 -"
    stream = subprocess.check_output(
        ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", scene, *coding.split()]
    )
    with Camera(split_pictures(stream), RATE) as camera:
        config = folder.with_suffix(".ini")
        config.write_text(f"[street]\ninput={camera.uri}\nlines=gate: 0.5,0,0.5,1\n")
        options = ["--config", str(config), "--clips", str(folder), "--snapshots", str(folder)]
        if has_report:
            options[2:] = ["--report", str(folder), "--keep-size", "1T", "--keep-days", "365"]
        with subprocess.Popen(
            [program, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(WATCHED)
            status, io, stat = (
                Path(f"/proc/{process.pid}/{name}").read_text() for name in ("status", "io", "stat")
            )
            process.send_signal(signal.SIGTERM)
            stopped = time.perf_counter()
            printed = process.communicate()[0].decode()
    if process.returncode != 0 or printed.count("crosses") < WATCHED // 8 - 1:
        raise SystemExit(f"Wrong result: gst-clvision-1.0 printed {printed}")
    counters = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", io)}
    return Cost(
        megabytes=int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6,
        cpu=sum(map(int, stat.rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK"),
        written=max(counters["write_bytes"], counters["wchar"]) / 1e6,
        stop=time.perf_counter() - stopped,
    )


def time_opening(name: str, report: Path) -> float:
    """Seconds until the first cards and the timeline are there: the longest of a few openings."""
    times = []
    with browsers.start(name) as browser:
        browser.set_window_size(1300, 900)
        for _ in range(OPENINGS):
            browser.get("about:blank")
            start = time.perf_counter()
            browser.get((report / "index.html").as_uri())
            while not browser.execute_script(
                "return document.querySelector('.card') && document.querySelector('.lane svg')"
            ):
                time.sleep(0.01)
            times.append(time.perf_counter() - start)
    return max(times)


def describe(build: Path, folder: Path) -> str:
    program, large = build / "gst/tool/gst-clvision-1.0", folder / "large"
    large.mkdir()
    with open(large / "events.jsonl", "w") as file:
        file.write('{"type":"report","version":1}\n')
        file.writelines(
            json.dumps(line | {"input": "street", "reading": 1}, separators=(",", ":")) + "\n"
            for line in history()
        )
    start = time.perf_counter()
    subprocess.run(
        [program, "--report", large, folder / "none.mp4"], capture_output=True, check=False
    )
    takeover = time.perf_counter() - start

    # This fills the driver's cache of compiled kernels.
    watch(program, folder / "first")
    costs = {
        "clips and snapshots, but no report": watch(program, folder / "plain", has_report=False),
        "an empty report": watch(program, folder / "empty"),
        f"{EVENTS:,} events and {EVENTS * CROSSINGS_EACH:,} crossings and objects": watch(
            program, large
        ),
    }
    if len((large / "events.csv").read_text().splitlines()) < EVENTS + WATCHED // 8:
        raise SystemExit("Wrong result: events.csv lacks events")
    lines = [
        f"A camera for {WATCHED} s with {name}: {cost.megabytes:.0f} MB of memory,"
        f" {cost.cpu:.2f} s of CPU time, {cost.written:.1f} MB written, {cost.stop:.1f} s to stop."
        for name, cost in costs.items()
    ]
    lines.append(f"Taking that report over from version 1: {takeover:.0f} s.")
    lines += [
        f"Its page opens in {time_opening(name, large):.2f} s in {name}."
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
