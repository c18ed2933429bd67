# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes of the labelled footage, which is not part of the project."""

import itertools
import re
import subprocess
import sys
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from filming import cv2
from replay import record
from running import SCENES
from takes import Boxes, Edit, Planes, Take, Video, shoot

CLIPS, CASES = SCENES.parent / "clips", SCENES.parent / "cases"
# The seconds in a triggered camera's file.
CUT = 6
# The width of a camera trap's preview, in pixels.
THUMBNAIL = 128
# The scenes that were filmed by a clip's camera, where the clip's labels do not say so.
SAME_CAMERA = {"canoe": "river-canoe", "pets2001": "campus-shade"}


def clip_videos() -> list[Path]:
    return sorted(CLIPS.glob("*/input.mp4"))


def camera_of_clip(folder: Path) -> str:
    """The name on a `# Camera:` line of its labels, or else its own."""
    text = "".join(path.read_text() for path in sorted(folder.glob("*.txt")))
    named = re.search(r"^# Camera: *([\w-]+)", text, re.MULTILINE)
    return named[1] if named else folder.name


def camera_of_scene(name: str) -> str:
    return SAME_CAMERA.get(name, name)


def decode(path: Path) -> tuple[list[Planes], float]:
    """Its frames, cut to multiples of 8 pixels, and their rate."""
    entries = "-v error -show_entries stream=width,height,r_frame_rate -of csv=p=0"
    *sides, rate = subprocess.check_output(["ffprobe", *entries.split(), path], text=True).split(
        ","
    )
    width, height = (int(side) // 8 * 8 for side in sides)
    options = f"-vf crop={width}:{height}:0:0 -pix_fmt yuv420p -f rawvideo -"
    data = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, *options.split()])
    pictures = np.frombuffer(data, np.uint8).reshape(-1, height * 3 // 2, width)
    return [split(picture) for picture in pictures], float(Fraction(rate.strip()))


def split(i420: np.ndarray) -> Planes:
    height = len(i420) * 2 // 3
    return [i420[:height], *i420[height:].reshape(2, height // 2, -1)]


def rows(path: Path) -> list[list[str]]:
    lines = path.read_text().splitlines()
    return [words for line in lines if (words := line.partition("#")[0].split())]


def read_clip(folder: Path) -> Video:
    video = Video(camera_of_clip(folder), folder.name, *decode(folder / "input.mp4"))
    # A clip that is only counted is busy throughout.
    video.intervals = [(0, len(video.frames) / video.rate, True)]
    if (folder / "truth.txt").exists():
        labels = rows(folder / "truth.txt")
        video.intervals = [(float(a), float(b), need == "must") for a, b, need, *_ in labels]
    if (folder / "counts.txt").exists():
        counts = {name: value for name, value in rows(folder / "counts.txt")}
        video.line = tuple(map(float, counts.pop("line").split(",")))
        video.crossings = {name: int(count) for name, count in counts.items()}
    return video


def clip_takes(video: Video) -> Iterator[Take]:
    seconds, small = len(video.frames) / video.rate, video.frames[0][0].shape[1] < 320
    for edit in (
        Edit(),
        Edit("every frame", mirrored=True, properties=""),
        Edit("turned", turned=True),
        Edit("reversed", reversed=True),
        Edit("5fps", mirrored=True, rate=5),
        Edit("1fps", rate=1),
        Edit("rescaled", scale=3 if small else 0.5),
    ):
        yield shoot(video, edit)

    for start, end, must in video.intervals or []:
        if must and end - start >= 2.5:
            take = shoot(video, Edit("cut", start=min((start + end) / 2, end - 2), length=CUT))
            take.intervals = [(a, b, need and a <= 0 < b) for a, b, need in take.intervals or []]
            yield take
    for number, at in enumerate(np.arange(0, seconds - CUT / 2, CUT / 2 if small else CUT)):
        # These are the quiet files that the clips' own `cut` has.
        if at % (2 * CUT) == 0 and at < seconds - CUT and video.is_quiet(at, at + CUT):
            yield shoot(video, Edit("cut", start=at, length=CUT))
        else:
            mirrored, turned, backwards = (bool(number & bit) for bit in (1, 2, 4))
            yield shoot(video, Edit("piece", mirrored, turned, backwards, at, CUT))


def poor_takes(video: Video) -> Iterator[Take]:
    """As a worse camera would have it. Few clips show what is small, faint or blurred, and without
    these the weights would take all that for weather."""
    width = video.frames[0][0].shape[1]
    thumbnail, small = min(THUMBNAIL / width, 1), min(2.5 * THUMBNAIL / width, 1)
    yield shoot(video, Edit("poor", mirrored=True, reversed=True, scale=thumbnail))
    yield shoot(video, Edit("poor", scale=small, contrast=0.35 if small < 1 else 0.6))
    for start, end, must in video.intervals or []:
        for number, at in enumerate(
            np.arange(start + 0.5, end - 1.5 if must else start, CUT * 2 / 3)
        ):
            scale, contrast = (small, thumbnail, small)[number % 3], (1, 1, 0.4)[number % 3]
            edit = Edit("poor", True, start=at, length=CUT * 2 / 3, scale=scale, contrast=contrast)
            yield shoot(video, edit)


def boxes_in(labels: np.ndarray) -> Boxes:
    """Around what moves, and around shadows and whatever else is not scored."""
    if not np.any(labels <= 50):
        return None
    found = []
    for must, mask in (True, labels == 255), (False, (labels > 0) & (labels < 255)):
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]:
            found.append((x, y, x + width, y + height, must))
    return np.reshape(found, (-1, 5)).astype(float)


def scene_takes(folder: Path) -> Iterator[Take]:
    video = Video(camera_of_scene(folder.name), folder.name, *decode(folder / "input.mp4"))
    video.boxes = [boxes_in(labels) for labels in np.load(folder / "truth.npz")["labels"]]
    yield shoot(video, Edit("scene"))
    yield shoot(video, Edit("scene", turned=True, reversed=True, rate=8))


def case_takes(seed: int) -> list[Take]:
    """The generated situations beside the clips, each labelled by the actors that it draws."""
    sys.path.append(str(CASES))
    import found
    import other
    import quiet
    import stage

    takes: list[Take] = []
    actors: set[Any] = set()
    draw, film = stage.Actor.draw, stage.Stage.film

    def noting_draw(actor: Any, *arguments: Any) -> Any:
        actors.update([] if any(actor is known() for known in actors) else [lambda: actor])
        return draw(actor, *arguments)

    def recording_film(self: Any, scene: Any, seconds: float, **options: Any) -> Any:
        reports, rate = [], options.get("fps", stage.FPS)
        actors.clear()
        regions = record(lambda: reports.append(film(self, scene, seconds, **options)))
        boxes: list[Boxes] = []
        for t in reports[0].boxes:
            seen = [box for actor in actors if (box := actor().box(t, reports[0].size))]
            boxes.append(np.reshape([(x, y, x + w, y + h, 1) for x, y, w, h in seen], (-1, 5)))
        takes.append(Take(None, self.name, "case", seconds, rate, regions, boxes=boxes))
        return reports[0]

    with (
        mock.patch.object(stage.Actor, "draw", noting_draw),
        mock.patch.object(stage.Stage, "film", recording_film),
    ):
        for case in itertools.chain(quiet.CASES, found.CASES, [other.parked]):
            list(case(stage.Stage(case.__name__, seed)))
    return takes
