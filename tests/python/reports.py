# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads a report's files, writes journals of version 1, and films what reports are tested on."""

import csv
import functools
import json
import os
import re
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from program import H264, HEIGHT, RATE, WIDTH, ffmpeg, only, run

TABLES = ["inputs", "events", "crossings", "counts", "objects", "visits", "movements"]
LINE = ["--lines", "gate: 0.5,0,0.5,1"]
UTC = os.environ | {"TZ": "UTC"}
# When a red thing crosses a take, in seconds.
PASSES = [(2, 5), (9, 12), (16, 19)]
LENGTH = 22
# For take(): the thing paces to and fro from 2 s on.
ENDLESS = {"left": "240-abs(mod((t-2)*120,480)-240)-999*lt(t,2)"}


def table(folder, name):
    with open(folder / f"{name}.csv", newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def journal(folder, name="events.jsonl"):
    return [json.loads(line) for line in (folder / name).read_text().splitlines()]


def query(folder, text):
    with closing(sqlite3.connect(folder / "report.sqlite", timeout=30)) as store:
        return store.execute(text).fetchall()


def files(folder):
    """Hidden ones too."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def pictures(folder, kind="objects"):
    """Those of the objects, or with "scenes" those of the scenes."""
    return [name for name in files(folder) if f"/{kind}/" in f"/{name}" and name.endswith(".jpg")]


def media(folder):
    """The events' clips and snapshots."""
    others = pictures(folder) + pictures(folder, "scenes")
    return [n for n in files(folder) if n.endswith((".mp4", ".mkv", ".jpg")) and n not in others]


def assert_listed(report):
    """The tables and the page have each picture, and name none that is missing."""
    listed = {row["picture"] for row in table(report, "objects")} - {""}
    assert sorted(listed) == pictures(report)
    scripts = "".join(path.read_text() for path in report.glob("page/*.js"))
    scenes = {json.loads(name) for name in re.findall(r'"picture":("scenes/.*?\.jpg")', scripts)}
    assert sorted(scenes) == pictures(report, "scenes")


def contents(folder):
    """Its files' names, its tables, and the sizes of its clips and pictures."""
    texts = {name: (folder / name).read_text() for name in [f"{name}.csv" for name in TABLES]}
    sizes = {name: (folder / name).stat().st_size for name in media(folder)}
    return files(folder), texts, journal(folder), sizes


def statuses(found):
    return [record["status"] for record in only("done", found)]


def assert_holds(report, passes, seconds=None):
    """Each pass has one event, object, crossing, count, clip and picture, and no more."""
    events = table(report, "events")
    assert sorted((round(float(e["start"])), round(float(e["end"]))) for e in events) == sorted(
        passes
    )
    assert sorted(row[key] for row in events for key in ("clip", "snapshot")) == media(report)
    assert len(table(report, "crossings")) == len(table(report, "objects")) == len(passes)
    assert_listed(report)
    assert sum(int(row["count"]) for row in table(report, "counts")) == len(passes)
    if seconds:
        read = sum(float(row["seconds"]) for row in table(report, "inputs"))
        assert read == pytest.approx(seconds, abs=0.3)


def await_true(holds, seconds=90):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@functools.cache
def scratch():
    return tempfile.TemporaryDirectory()


@functools.cache
def film_take(number, left="(mod(t,7)-2)*120-40", alike_until=0):
    """A sensor's noise makes each second of each take its own, from `alike_until` on."""
    path = Path(scratch().name) / f"{number}-{alike_until}-{len(left)}.mkv"
    scene = (
        f"color=0x787878:{WIDTH}x{HEIGHT}:{RATE}:d={LENGTH},noise=alls=10:all_seed=1[ground];"
        f"color=0xdc1e1e:40x50:{RATE}[thing];[ground][thing]overlay='{left}':110:shortest=1,"
        f"noise=alls=3:allf=t:all_seed=99,"
        f"noise=alls=3:allf=t:all_seed={number}:enable='gte(t,{alike_until})'"
    )
    ffmpeg(f'-f lavfi -i "{scene}" {H264} -bf 0 -qp 30 -threads 1 {{}}', path)
    return path


def take(path, number=1, start=0, end=LENGTH, **scene):
    """Writes these seconds of a take, in the container that the path's ending names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    line = f"-y -ss {start} -i {{}} -frames:v {(end - start) * RATE} -c copy {{}}"
    ffmpeg(line, film_take(number, **scene), path)
    return path


def write_journal(folder, events, name="old", others=(), step=120):
    """A camera's, with an event each `step` seconds. `events` has each one's own members."""
    start = datetime.fromisoformat("2026-03-01T00:00:00+00:00")
    head = {"input": name, "reading": 1}
    lines = [
        {"type": "reading", "camera": True, "source": name, "pieces": [name]},
        {"type": "view", "upright-lines": ["gate"], "level-lines": [], "camera": True},
        {"type": "watched", "time": start.isoformat(), "start": 0, "end": step * len(events)},
        *others,
    ]
    for number, members in enumerate(events):
        time = (start + timedelta(seconds=step * number + 5)).isoformat()
        lines.append(
            {"type": "end", "event": number + 1, "time": time, "written": time, "objects": 1}
            | {"start": step * number, "end": step * number + 5}
            | members
        )
    folder.mkdir(exist_ok=True)
    with open(folder / "events.jsonl", "w") as file:
        file.write('{"type":"report","version":1}\n')
        file.writelines(json.dumps(head | line) + "\n" for line in lines)


def busy_day(count, start=0, seconds=4, first=1):
    """For write_journal(): objects that cross the picture, each way in turn, over a day."""
    midnight = datetime.fromisoformat("2026-03-01T00:00:00+00:00")
    for number in range(count):
        at, xs = start + number * 86000 / count, range(0, 600, 30)[:: 1 if number % 2 else -1]
        points = [
            (100 * seconds * n // 19, x, 40 + number % 250 + n % 2 * 6, 40, 30, 0, 3)
            for n, x in enumerate(xs)
        ]
        yield {
            "type": "track",
            "id": first + number,
            "time": (midnight + timedelta(seconds=at)).isoformat(),
            "path": ",".join(str(n) for point in points for n in point),
            "events": [],
        } | {"at": at, "start": at, "end": at + seconds, "width": 640, "height": 360, "gone": True}


def refresh(folder, still, *options, **more):
    return run("--report", folder, *options, still, **more)


PRELUDE = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#define REAL(name) ((__typeof__ (&name)) dlsym (RTLD_NEXT, #name))
static inline const char *path_of (int fd) {
  static __thread char link[32], path[4096];
  sprintf (link, "/proc/self/fd/%d", fd);
  return readlink (link, memset (path, 0, sizeof path), sizeof path - 1) > 0 ? path : ""; }
"""


def preloaded(folder, source):
    """An environment in which the program's calls of the C library go to this code first."""
    library = folder / "preloaded.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-"]
    subprocess.run(command, input=PRELUDE + source, text=True, check=True)
    return os.environ | {"LD_PRELOAD": str(library)}
