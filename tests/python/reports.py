# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads a report's files, and writes journals."""

import csv
import json
from datetime import datetime, timedelta

from program import run

TABLES = ["inputs", "events", "crossings", "counts"]


def table(folder, name):
    with open(folder / f"{name}.csv", newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def journal(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def files(folder):
    """Hidden ones too."""
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def media(folder):
    return [name for name in files(folder) if name.endswith((".mp4", ".jpg"))]


def write_journal(folder, events, name="old"):
    """A camera's, with an event each two minutes. `events` has each one's own members."""
    start = datetime.fromisoformat("2026-03-01T00:00:00+00:00")
    head = {"input": name, "reading": 1}
    lines = [
        {"type": "report", "version": 1},
        {"type": "reading", "camera": True, "source": name, "pieces": [name]} | head,
        {"type": "watched", "time": start.isoformat(), "start": 0, "end": 120 * len(events)} | head,
    ]
    for number, members in enumerate(events):
        time = (start + timedelta(seconds=120 * number + 5)).isoformat()
        lines.append(
            {"type": "end", "event": number + 1, "time": time, "written": time, "objects": 1}
            | {"start": 120 * number, "end": 120 * number + 5}
            | head
            | members
        )
    folder.mkdir(exist_ok=True)
    (folder / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def refresh(folder, still, *options):
    return run("--report", folder, *options, still)
