# SPDX-License-Identifier: LGPL-2.1-or-later
"""clyuvnorm beside Pillow and numpy, and the manual's recipes for networks."""

import re

import numpy as np
import pytest
from running import ROOT, Gst, data, play, process

Image = pytest.importorskip("PIL.Image", reason="Pillow is missing")

RANDOM = np.random.default_rng(13)
# Pillow and OpenCV round to whole levels, and Pillow does so after each direction.
ONE_LEVEL = 1.001


def noise(width, height):
    return RANDOM.integers(0, 256, (height, width, 3), np.uint8)


def shrink(picture, size):
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.BILINEAR))


def planes(sample, side):
    return data(sample).view(np.float32).reshape(3, side, side).transpose(1, 2, 0)


def recipe(heading):
    page = (ROOT / "docs" / "networks.md").read_text()
    line = re.search(f"^## {heading}.*?(clyuvnorm color.*?)! fakesink", page, re.S | re.M)[1]
    return line.replace("\\\n", "")


def feed(buffers):
    """For play(): the appsrc named source sends these, and ends."""
    buffers = iter(buffers)

    def push(source, _):
        buffer = next(buffers, None)
        source.emit("push-buffer", buffer) if buffer else source.emit("end-of-stream")

    return lambda pipeline: pipeline.get_by_name("source").connect("need-data", push)


@pytest.mark.parametrize("size", [(224, 224), (100, 700), (640, 37), (1, 1), (641, 481)])
def test_antialias(size):
    picture = noise(641, 481)
    elements = "clyuvnorm color=rgb interpolation=antialias width={} height={}".format(*size)
    ours = data(process(picture, elements)).view(np.float32).reshape(3, size[1], size[0])
    assert np.abs(ours.transpose(1, 2, 0) - shrink(picture, size)).max() <= ONE_LEVEL


@pytest.mark.parametrize("size", [(640, 480), (333, 500), (1280, 720), (150, 101)])
@pytest.mark.parametrize(
    "heading, short, mean, std",
    [
        ("ImageNet", 256, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ("CLIP", 224, [0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]),
    ],
)
def test_classifier_recipes(size, heading, short, mean, std):
    picture = noise(*size)
    resized = shrink(picture, [short * side // min(size) for side in size])
    top, left = (round((side - 224) / 2) for side in resized.shape[:2])
    levels = (planes(process(picture, recipe(heading)), 224) * std + mean) * 255
    assert np.abs(levels - resized[top : top + 224, left : left + 224]).max() <= ONE_LEVEL


# The last two come to half a pixel.
@pytest.mark.parametrize("size", [(333, 500), (1280, 721), (723, 1280)])
def test_yolo_recipe(size):
    cv2 = pytest.importorskip("cv2", reason="OpenCV is missing")
    picture = noise(*size)
    resized = cv2.resize(picture, [round(side * 640 / max(size)) for side in size])
    bars = [((640 - side) // 2, (641 - side) // 2) for side in resized.shape[:2]]
    wanted = np.pad(resized, [*bars, (0, 0)], constant_values=114)
    assert np.abs(planes(process(picture, recipe("YOLO")), 640) * 255 - wanted).max() <= ONE_LEVEL


def test_tensorflow_lite_recipe():
    picture = noise(224, 224)
    wanted = (np.rint((picture / 127.5 - 1) / 0.0078431) - 1).clip(-128, 127)
    ours = data(process(picture, recipe("Quantised"))).view(np.int8)
    assert np.array_equal(ours, wanted.ravel())


@pytest.mark.parametrize("layout, axis", [("nchw", 1), ("nhwc", 3)])
def test_float16_tensor(layout, axis):
    # Any bits, and so some infinities, NaNs and subnormals.
    tensor = RANDOM.integers(0, 1 << 16, (2, 7, 331, 7), np.uint16).view(np.float16)
    mean, std = RANDOM.normal(0, 3, (2, 7)).astype(np.float32)
    mean[0] = 0
    caps = "other/tensors,format=static,num_tensors=1,types=float16,dimensions=7:331:7:2"
    [sample] = play(
        f"appsrc name=source caps={caps} ! clyuvnorm layout={layout} type=float16"
        + ' mean="<{}>" std="<{}>"'.format(*(",".join(map(str, a.tolist())) for a in (mean, std))),
        feed([Gst.Buffer.new_wrapped(tensor.tobytes())]),
    ).samples

    shape = [-1 if i == axis else 1 for i in range(4)]
    with np.errstate(all="ignore"):
        wanted = ((tensor - mean.reshape(shape)) / std.reshape(shape)).astype(np.float16).ravel()
    ours, numbers = data(sample).view(np.float16), ~np.isnan(wanted)
    assert np.array_equal(np.isnan(ours), ~numbers)
    assert np.abs(ours.view(np.int16).astype(int) - wanted.view(np.int16))[numbers].max() <= 1
