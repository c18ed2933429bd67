# SPDX-License-Identifier: LGPL-2.1-or-later
"""What must and must not begin an event in clmotion, on clips that went through H.264."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pytest
from running import encode, play

cv2 = pytest.importorskip("cv2", reason="OpenCV is missing")

WIDTH, HEIGHT, RATE = 480, 270, 25
# The frame at which something happens.
CUE = 20
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)[..., None]

# Takes a picture and the number of frames since the cue, which starts below 0.
Change = Callable[[np.ndarray, int], np.ndarray]


def grey(picture: np.ndarray) -> np.ndarray:
    return (picture @ np.float32([0.299, 0.587, 0.114]))[..., None].repeat(3, axis=2)


def backdrop(kind: str) -> np.ndarray:
    """Returns a "plain" or "textured" picture in RGB, or with "grey" before that in grey."""
    rng = np.random.default_rng(1)
    picture = np.full((HEIGHT, WIDTH, 3), (140, 120, 100), np.float32)
    if kind.endswith("textured"):
        patches = rng.uniform(-50, 50, (6, 10, 3)).astype(np.float32)
        grain = rng.uniform(-30, 30, (HEIGHT // 4, WIDTH // 4)).astype(np.float32)
        picture += cv2.resize(patches, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)
        picture += cv2.resize(grain, (WIDTH, HEIGHT))[..., None]
    return grey(picture) if kind.startswith("grey") else picture


def film(picture: np.ndarray, changes: list[Change], frames: int, noise: float) -> Iterable[bytes]:
    rng = np.random.default_rng(2)
    grain = noise * rng.standard_normal((2 * HEIGHT, 2 * WIDTH, 1), np.float32).repeat(3, axis=2)
    for number in range(frames):
        frame = picture
        for change in changes:
            frame = change(frame, number - CUE)
        top, left = rng.integers(HEIGHT), rng.integers(WIDTH)
        frame = frame + grain[top : top + HEIGHT, left : left + WIDTH]
        yield frame.clip(0, 255).round().astype(np.uint8).tobytes()


@pytest.fixture
def events(tmp_path: Path) -> Callable[..., list[tuple[int, int]]]:
    """Gives each event's first and last frame, counted from the cue."""

    def run(
        kind, *changes, frames=60, noise=2, quantizer=23, video_format="I420", report="objects"
    ):
        clip = tmp_path / "clip.mkv"
        encoder = (
            f"x264enc pass=qual quantizer={quantizer} bitrate=100000 key-int-max={RATE}"
            " speed-preset=superfast threads=1 ! matroskamux"
        )
        encode(film(backdrop(kind), list(changes), frames, noise), WIDTH, HEIGHT, encoder, clip)
        found = play(
            f"filesrc location={clip} ! decodebin ! videoconvert"
            f" ! video/x-raw,format={video_format} ! clmotion report={report}"
        ).events
        return [(round(first * RATE) - CUE, round(last * RATE) - CUE) for first, last in found]

    return run


def switch(light: Callable[[np.ndarray], np.ndarray], over: int = 1) -> Change:
    """Fades to the lit picture in `over` frames from the cue."""
    return lambda frame, t: frame + (light(frame) - frame) * min(max((t + 1) / over, 0), 1)


def box(colour, size=(40, 60), start=0, frames=20, speed=5) -> Change:
    """Shows a plain box that moves to the right."""

    def paint(frame: np.ndarray, t: int) -> np.ndarray:
        if start <= t < start + frames:
            frame, left = frame.copy(), 30 + speed * (t - start)
            frame[20 : 20 + size[1], left : left + size[0]] = colour
        return frame

    return paint


def lamp(picture: np.ndarray) -> np.ndarray:
    return picture * (1 + 0.8 * np.exp(-((X - 120) ** 2 + (Y - 90) ** 2) / (2 * 70**2)))


LIGHTS = {
    "on": lambda picture: picture * 1.7,
    "off": lambda picture: picture * 0.25,
    "slight": lambda picture: picture * 1.15,
    "glare": lambda picture: picture + 50,
    "warm": lambda picture: picture * np.float32([1.5, 1.25, 0.9]),
    "sideways": lambda picture: picture * (0.6 + 1.1 * X / WIDTH),
    "half": lambda picture: picture * np.where(X < WIDTH / 2, 1.6, 1),
    "lamp": lamp,
    "infrared": lambda picture: grey(picture[..., ::-1]) * 0.7 + 60,
    "colourless": grey,
}


@pytest.mark.parametrize(("noise", "quantizer"), [(0, 23), (12, 18), (6, 36)])
def test_start_up_noise_and_key_frames(events, noise, quantizer):
    assert events("textured", frames=80, noise=noise, quantizer=quantizer) == []


@pytest.mark.full
@pytest.mark.parametrize("light", ["on", "off", "glare", "lamp"])
def test_exposure_ramp(events, light):
    assert events("textured", switch(LIGHTS[light], over=40), frames=80) == []


@pytest.mark.parametrize("light", LIGHTS)
def test_light_switched_both_ways(events, light):
    def change(frame, t):
        return LIGHTS[light](frame) if 0 <= t < 20 else frame

    assert events("textured", change) == []


@pytest.mark.parametrize("kind", ["plain", "grey textured"])
def test_lamp_on_other_backdrops(events, kind):
    assert events(kind, switch(lamp)) == []


@pytest.mark.parametrize("light", ["off", "infrared"])
def test_object_two_seconds_after_a_switch(events, light):
    found = events("textured", switch(LIGHTS[light]), box(230, start=2 * RATE), frames=100)
    assert found == [(2 * RATE, 2 * RATE + 19)]


@pytest.mark.parametrize("kind", ["plain", "textured"])
@pytest.mark.parametrize("speed", [0, 5])
def test_object_over_two_fifths_of_the_frame(events, kind, speed):
    size = (WIDTH // 2, HEIGHT * 4 // 5)
    assert events(kind, box((40, 60, 130), size, speed=speed)) == [(0, 19)]


def test_object_of_another_hue(events):
    # Its luma is the backdrop's.
    assert events("plain", box((100, 136, 123))) == [(0, 19)]


@pytest.mark.parametrize("video_format", ["I420", pytest.param("GRAY8", marks=pytest.mark.full)])
@pytest.mark.parametrize("kind", ["grey plain", "grey textured"])
@pytest.mark.parametrize("level", [80, 170])
def test_object_of_another_brightness(events, video_format, kind, level):
    assert events(kind, box(level), video_format=video_format) == [(0, 19)]


def test_ghost_of_the_first_frame_is_no_object(events):
    assert events("textured", box((40, 60, 130), start=-CUE, speed=0)) == []


def test_ghost_of_the_first_frame_goes(events):
    ghost = box((40, 60, 130), start=-CUE, speed=0)
    [(first, last)] = events("textured", ghost, report="regions")
    assert first == 0
    assert last < RATE // 2
