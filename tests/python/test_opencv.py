# SPDX-License-Identifier: LGPL-2.1-or-later
"""Results that must equal OpenCV's."""

import numpy as np
import pytest
from running import SCENES, data, gi, need, pixels, play, process

gi.require_version("GstVideo", "1.0")
from gi.repository import GstVideo

cv2 = pytest.importorskip("cv2", reason="OpenCV is missing")

OPENCV_DEFAULTS = "mixtures=5 learning-rate=0.002 variance-init=15 variance-max=75 shadow-value=127"
FOOTAGE = ["canoe", "hallmonitor", "highway", "highway1", "office", "traffic"]


def mog2(ours, shadows):
    model = cv2.createBackgroundSubtractorMOG2(detectShadows=shadows)
    if ours:
        model.setHistory(1000)
        model.setNMixtures(4)
        model.setVarInit(11)
        model.setVarMax(55)
        model.setShadowValue(128)
    return model


@pytest.mark.parametrize("video_format", ["BGR", pytest.param("GRAY8", marks=pytest.mark.full)])
@pytest.mark.parametrize(
    "name", ["generated", *(pytest.param(name, marks=pytest.mark.full) for name in FOOTAGE)]
)
def test_masks(name, video_format, street):
    need("avdec_h264")
    clip = street if name == "generated" else SCENES / name / "input.mp4"
    if not clip.exists():
        pytest.skip(f"no labelled scenes in {SCENES}: set CLVISION_SCENES")

    source = (
        f"filesrc location={clip} ! decodebin ! videoconvert ! video/x-raw,format={video_format}"
    )
    frames = []
    play(
        source, each=lambda sample: frames.append(pixels(sample, 3 if video_format == "BGR" else 1))
    )

    for ours in (True, False):
        model, masks = mog2(ours, video_format == "BGR"), []
        line = f"{source} ! clgmm {'' if ours else OPENCV_DEFAULTS}"
        play(line, each=lambda sample, masks=masks: masks.append(pixels(sample)))
        same = [np.mean(model.apply(f) == mask) for f, mask in zip(frames, masks, strict=True)]
        assert not masks[0].any()
        assert np.mean(same[1:]) >= 0.9999


def spiral(height, width):
    y, x = np.ogrid[:height, :width]
    ring = np.minimum(np.minimum(x, y), np.minimum(width - 1 - x, height - 1 - y))
    return (ring % 2 == 0) != ((x == ring) & (y == ring + 1))


RANDOM = np.random.default_rng(1)
MASKS = {
    "sparse": lambda: RANDOM.random((241, 321)) < 0.2,
    "dense": lambda: RANDOM.random((718, 1278)) < 0.45,
    "spiral": lambda: spiral(241, 321),
    "checkerboard": lambda: np.indices((241, 321)).sum(axis=0) % 2 == 0,
    "on": lambda: np.ones((64, 65), bool),
    "off": lambda: np.zeros((64, 65), bool),
    "1x1": lambda: np.ones((1, 1), bool),
    "4K random": lambda: RANDOM.random((2160, 3840)) < 0.4,
    "4K spiral": lambda: spiral(2160, 3840),
}


@pytest.fixture(params=MASKS)
def mask(request):
    return MASKS[request.param]().astype(np.uint8) * 255


@pytest.mark.parametrize("radius", [1, 15])
def test_morphology(mask, radius):
    window, border = np.ones((2 * radius + 1,) * 2, np.uint8), cv2.BORDER_REPLICATE
    for name in ("erode", "dilate", "open", "close"):
        operation = getattr(cv2, f"MORPH_{name.upper()}")
        ours = pixels(process(mask, f"clmorph operation={name} radius={radius}"))
        assert np.array_equal(ours, cv2.morphologyEx(mask, operation, window, borderType=border))

    ours = pixels(process(mask, f"clmorph operation=majority radius={radius}"))
    assert np.array_equal(ours, cv2.medianBlur(mask, 2 * radius + 1))


def test_regions(mask):
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8)
    numbers, first_pixels = np.unique(labels, return_index=True)
    order = sorted(zip(-stats[numbers, 4], first_pixels, numbers, strict=True))
    wanted = [list(stats[number]) for _, _, number in order if number > 0][:500]

    buffer = process(mask, "clblobs min-area=1 max-blobs=500").get_buffer()
    found = []
    while box := GstVideo.buffer_get_video_region_of_interest_meta_id(buffer, len(found)):
        found.append([box.x, box.y, box.w, box.h, box.get_param("detection").get_value("area")])
    assert found == wanted


@pytest.mark.parametrize("size", [(224, 224), (640, 100), (1000, 777), (1, 1)])
def test_resize(size):
    picture = RANDOM.integers(0, 256, (241, 321, 3), np.uint8)
    sample = process(picture, "clyuvnorm color=rgb layout=nhwc width={} height={}".format(*size))
    ours = data(sample).view(np.float32).reshape(size[1], size[0], 3)
    assert np.abs(ours - cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)).max() <= 1


@pytest.mark.parametrize(("radius", "sigma"), [(1, 0), (2, 0), (7, 0), (7, 1.3), (31, 0)])
def test_blur(radius, sigma):
    # Patches, so that a wide window has something left to get wrong.
    patches = RANDOM.integers(0, 2, (7, 9, 3), np.uint8).repeat(20, 0).repeat(19, 1)
    picture = patches * 200 + RANDOM.integers(0, 56, patches.shape, np.uint8)
    window, border = (2 * radius + 1,) * 2, {"borderType": cv2.BORDER_REPLICATE}
    exact = picture.astype(np.float32)

    def ours(method):
        return pixels(process(picture, f"clblur method={method} radius={radius} sigma={sigma}"), 3)

    gaussian = cv2.GaussianBlur(exact, window, sigma or radius / 2, **border)
    assert np.abs(ours("gaussian") - gaussian).max() <= 1
    assert np.abs(ours("box") - cv2.blur(exact, window, **border)).max() <= 1
    if radius <= 2:
        assert np.array_equal(ours("median"), cv2.medianBlur(picture, window[0]))


@pytest.mark.parametrize("size", [(224, 224), (107, 31), (1000, 777), (1, 1)])
def test_convert(size):
    image = pytest.importorskip("PIL.Image", reason="Pillow is missing")
    picture = RANDOM.integers(0, 256, (241, 321, 3), np.uint8)

    def ours(interpolation):
        caps = "video/x-raw,width={},height={}".format(*size)
        line = f"clconvert interpolation={interpolation} ! {caps}"
        return pixels(process(picture, line), 3).astype(int)

    assert np.abs(ours("linear") - cv2.resize(picture, size)).max() <= 1
    pillow = np.asarray(image.fromarray(picture).resize(size, image.BILINEAR))
    assert np.abs(ours("antialias") - pillow).max() <= 1
