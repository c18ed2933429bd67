# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-clvision-1.0 on twelve cameras with faults from a seed, and on one that it cannot follow."""

import os
import random
import signal
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from camera import Camera, Scene, garble
from program import EVENTS, RATE, SECONDS, Running, coded, count_sightings, only, run
from reports import media, table

pytestmark = pytest.mark.full

SEED = int(os.environ.get("CLVISION_SEED", "1"))
CAMERAS = 12
# Seconds. The last faults end early enough for every camera to be back.
LENGTH, CALM = 10 * SECONDS, 2 * SECONDS
FAULTS = ["drop", "stall", "silence", "garble", "leap", "fall", "stray"]


def faulty_camera(draw, pictures, scene):
    starts = range(10, LENGTH - CALM - 15, 25)
    faults = [(draw.choice(FAULTS), start + draw.uniform(0, 10)) for start in starts]

    def during(kind, t, length):
        return sum(k == kind and 0 <= t - start < length for k, start in faults)

    def clock(t):
        steps = 3600 * during("leap", t, np.inf) - 40 * during("fall", t, np.inf)
        return t + steps + 700 * during("stray", t, 1 / RATE)

    def edit(t, picture):
        if during("stall", t, 8) or during("silence", t, 3):
            return []
        return garble(picture) if during("garble", t, 4) else picture

    sound = draw.choice(["alaw", "alaw", "none", "refused"])
    return Camera(pictures, RATE, scene, clock, edit, lambda t: during("drop", t, 2), sound)


def measure(pid):
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    megabytes = int(status["RssAnon"].split()[0]) / 1024
    return megabytes, int(status["Threads"]), len(os.listdir(f"/proc/{pid}/fd"))


def moment(record, scene):
    return datetime.fromisoformat(record["time"]).timestamp() - scene.start


def find_losses(found, scene):
    losses = []
    for record in found:
        start = moment(record, scene)
        if record["type"] == "offline":
            losses.append([start, np.inf])
        elif record["type"] == "online":
            next(loss for loss in losses if loss[1] == np.inf)[1] = start
        elif record["type"] == "warning" and "end" in record:
            losses.append([start, start + record["end"] - record["start"]])
    return losses


def test_twelve_cameras(yard, tmp_path):
    run(yard)
    draw, pictures, scene = random.Random(SEED), coded(yard), Scene()
    with ExitStack() as stack:
        cameras = [
            stack.enter_context(faulty_camera(draw, pictures, scene)) for _ in range(CAMERAS)
        ]
        uris = [camera.uri for camera in cameras]
        program = stack.enter_context(Running("--report", tmp_path, *uris))
        program.expect("begin")
        usage = []
        while scene.now() < LENGTH + 2:
            usage.append(measure(program.process.pid))
            time.sleep(0.5)
        program.stop(signal.SIGTERM)

    passes = [
        (lap + start, lap + end, channel)
        for lap in range(SECONDS, LENGTH, SECONDS)
        for (start, end), channel in zip(EVENTS, (0, 2), strict=True)
    ]
    whole = 0
    for camera in cameras:
        found = [record for record in program.seen if record["input"] == camera.uri]
        losses = find_losses(found, scene)
        assert all(end < LENGTH - SECONDS for _, end in losses), (camera.uri, losses)
        for start, end, channel in passes:
            # What is left of a pass beside a loss may be too little to be an object.
            lost = sum(max(min(end, b + 1) - max(start, a), 0) for a, b in losses)
            clips = [
                event["clip"]
                for event in only("end", found)
                if start < moment(event, scene) < end + event["end"] - event["start"]
            ]
            assert clips or lost > (end - start) / 2, (camera.uri, start, losses)
            if not lost:
                # A clip's margins have whatever the camera sent, garbled or not.
                damaged = any(a < end + 3 and b > start - 5 for a, b in losses)
                seen = max(count_sightings(clip, channel, damaged=damaged) for clip in clips)
                assert seen == 3 * RATE, clips
                whole += 1
    assert whole > CAMERAS * len(passes) / 2
    ends = only("end", program.seen)
    assert len(table(tmp_path, "events")) == len(ends)
    made = {os.path.relpath(end[kind], tmp_path) for end in ends for kind in ("clip", "snapshot")}
    assert set(media(tmp_path)) == made

    # Clips come and go, so the least of two laps is set against that of two earlier ones.
    laps = np.array_split(np.array(usage), LENGTH // CALM)
    early, late = (lap.min(axis=0) for lap in (laps[2], laps[-1]))
    print(f"{whole} whole passes. Megabytes, threads and descriptors: {early}, then {late}")
    assert late[0] < 1.15 * early[0]
    assert np.all(late[1:] <= np.max(laps[0], axis=0)[1:])
    assert np.all(late[1:] <= 1.25 * early[1:])


def test_a_camera_that_falls_behind(yard):
    """It sends faster than any machine analyses."""
    run(yard)
    pictures = coded(yard)
    camera = Camera(pictures, 3000, clock=lambda t: t * 3000 / RATE, sound="none")
    with camera, Running("--rate", "0", camera.uri) as program:
        assert "fallen behind" in program.expect("warning")["reason"]
        camera.closed.set()
        program.expect("offline")
    stretches = [warning for warning in only("warning", program.seen) if "end" in warning]
    assert any("one frame a second" in s["reason"] and s["end"] > s["start"] for s in stretches)


def test_a_camera_drops_the_oldest_commands(yard, tmp_path):
    """Each lap of the film has 68 records, and the first command holds up the rest."""
    run(yard)
    lines = [f"--lines={x / 80},0,{x / 80},1" for x in range(24, 56)]
    command = "sh -c 'until [ -e go ]; do sleep 0.1; done'"
    camera = Camera(coded(yard), 20 * RATE, clock=lambda t: 20 * t, sound="none")
    with camera, Running(*lines, "--run", command, camera.uri, cwd=tmp_path) as program:
        while len(program.seen) < 1100:
            program.expect("end")
        (tmp_path / "go").touch()
        while "was not run for" not in program.expect("warning")["reason"]:
            pass
