# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes of drawn weather over real views, with real people and cars before and behind it."""

import pickle
import subprocess
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import labelled
import numpy as np
from filming import Effect, Picture, cv2
from running import SCENES
from takes import Boxes, Edit, Take, Video, shoot
from weather import KINDS, View
from weather.light import fire
from weather.view import blend

WIDTH, HEIGHT, SECONDS = 480, 272, 11
# The scenes whose true masks cut out people or cars that keep moving, and their frame rate.
CAST = "highway", "highway1", "traffic", "hallmonitor", "caviar2", "pets2001", "board", "canoe"
CAST_RATE = 25
# The seconds for which they are in a film.
APPEARANCE = 4.5


@cache
def views() -> list[Picture]:
    """The first frame of each clip that is not a thumbnail."""
    firsts = (cv2.VideoCapture(str(path)).read()[1] for path in labelled.clip_videos())
    return [first[..., ::-1] for first in firsts if first.shape[1] >= 300]


def choose_view(view: View) -> Picture:
    whole = views()[view.random.integers(len(views()))]
    height, width = (round(side * view.between(0.7, 1)) for side in whole.shape[:2])
    part = cv2.resize(whole[-height:, :width], (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return part.astype(np.float32) * float(view.random.choice([1, 1, view.between(0.3, 1)]))


@cache
def masks_of(scene: str) -> np.ndarray:
    return np.load(SCENES / scene / "truth.npz")["labels"] == 255


def cut_out(view: View, scene: str) -> tuple[Effect, Callable[[float], Boxes]]:
    """What moves in a few seconds of the scene, at another size and place, and its boxes."""
    masks, count = masks_of(scene), round(APPEARANCE * CAST_RATE)
    busy = np.convolve(masks.any(axis=(1, 2)), np.ones(count), "valid")
    first = view.random.choice(np.flatnonzero(busy > 0.8 * busy.max()))
    reader = cv2.VideoCapture(str(SCENES / scene / "input.mp4"))
    reader.set(cv2.CAP_PROP_POS_FRAMES, first)
    frames = [reader.read()[1][..., ::-1].copy() for _ in range(count)]
    scale = view.between(0.7, 1.5)
    corner = view.random.random(2) * (view.size - scale * np.array(masks.shape[:0:-1]))
    way = np.c_[scale * np.eye(2), corner]

    def number_at(t: float) -> int:
        return min(round((t - SECONDS + APPEARANCE) * CAST_RATE), count - 1)

    def shape(t: float) -> np.ndarray:
        mask = masks[first + number_at(t)].astype(np.float32)
        return cv2.warpAffine(mask, way, (WIDTH, HEIGHT))

    def effect(picture: Picture, t: float) -> Picture:
        if number_at(t) < 0:
            return picture
        things = cv2.warpAffine(frames[number_at(t)], way, (WIDTH, HEIGHT))
        return blend(picture, things.astype(np.float32), shape(t))

    def boxes(t: float) -> Boxes:
        if number_at(t) < 0:
            return np.zeros((0, 5))
        return labelled.boxes_in(255 * (shape(t) > 0.5).astype(np.uint8))

    return effect, boxes


def draw(kind: str, seed: int, path: Path) -> Video:
    """Writes the film as a camera would compress it, and returns its labels with no frames."""
    view = View(np.random.default_rng([seed, *kind.encode()]), WIDTH, HEIGHT)
    ground = choose_view(view)
    video = Video(None, kind, [], float(view.random.choice([10, 12.5, 15, 15])), boxes=[])
    times = np.arange(round(SECONDS * video.rate)) / video.rate
    if kind == "fire":
        flames, flames_box = fire(view, view.random.choice([-9, 2, 4]))
        effects = [flames]
        # Its smoke and its glow may be anywhere.
        video.boxes = [
            np.reshape([(*box, 1), (0, 0, WIDTH, HEIGHT, 0)] if box else [], (-1, 5))
            for box in map(flames_box, times)
        ]
    else:
        effects = [KINDS[kind](view)]
        video.boxes = [np.zeros((0, 5))] * len(times)
        if seed % 3:
            scene = CAST[view.random.integers(len(CAST))]
            things, boxes = cut_out(view, scene)
            effects.insert(seed % 3 - 1, things)
            video.camera, video.boxes = labelled.camera_of_scene(scene), list(map(boxes, times))

    hiss = view.between(0, 3) * view.random.standard_normal((2 * HEIGHT, WIDTH, 3), np.float32)
    frames = bytearray()
    for t in times:
        picture, top = ground, view.random.integers(HEIGHT)
        for effect in effects:
            picture = effect(picture, t)
        frames += cv2.add(picture, hiss[top : top + HEIGHT], dtype=cv2.CV_8U).tobytes()
    options = (
        f"-v error -y -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {video.rate} -i -"
        f" -pix_fmt yuv420p -preset superfast -threads 1 -crf {view.random.integers(18, 29)}"
    )
    subprocess.run(["ffmpeg", *options.split(), path], input=frames, check=True)
    return video


def weather_takes(kind: str, seed: int, folder: Path) -> Iterator[Take]:
    """The film is kept in `folder`, since drawing takes longer than watching."""
    path = folder / f"{kind}-{seed}.mp4"
    labels = path.with_suffix(".labels")
    if not labels.exists():
        labels.write_bytes(pickle.dumps(draw(kind, seed, path)))
    video = pickle.loads(labels.read_bytes())
    video.frames, _ = labelled.decode(path)

    random = np.random.default_rng([seed, *kind.encode(), 1])
    yield shoot(video, Edit("weather", mirrored=random.random() < 0.5))
    others = (
        Edit("weather", scale=0.6, turned=kind != "fire" and random.random() < 0.3),
        Edit("weather", scale=0.6, start=2, rate=5),
        Edit("weather", scale=0.33, start=1),
        Edit("weather", scale=1.33, start=3),
    )
    yield shoot(video, others[seed % len(others)])
