# SPDX-License-Identifier: LGPL-2.1-or-later
"""clyuvnorm beside Pillow and numpy, the manual's recipes for networks, and a real detector."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from running import ROOT, SCENES, Gst, data, need, output_of, play, process

Image = pytest.importorskip("PIL.Image", reason="Pillow is missing")

RANDOM = np.random.default_rng(13)
MODEL = SCENES.parent / "models" / "yolox_nano.onnx"
TRACKS = SCENES.parent / "tracks" / "vtest.csv"
VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
DETECT = ROOT / "tests" / "examples" / "detect.py"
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


def need_detector():
    cv2 = pytest.importorskip("cv2", reason="OpenCV is missing")
    for path in (MODEL, TRACKS, VTEST):
        if not path.exists():
            pytest.skip(f"{path} is missing")
    return cv2


def footage(cv2, count):
    capture = cv2.VideoCapture(str(VTEST))
    return (capture.read()[1] for _ in range(count))


@pytest.mark.full
def test_regions_show_small_people():
    cv2 = need_detector()
    import detect

    detector, scored = detect.Detector(MODEL, 416), range(57, 394, 14)
    found = {frame: [] for frame in scored}

    def frames():
        for index, picture in enumerate(footage(cv2, scored[-1])):
            canvas = np.full((1080, 1920, 3), 100, np.uint8)
            canvas[:576, :768] = picture
            buffer = Gst.Buffer.new_wrapped(canvas.tobytes())
            buffer.pts, buffer.duration = index * Gst.SECOND // 10, Gst.SECOND // 10
            yield buffer

    def look(sample):
        frame = sample.get_buffer().pts * 10 // Gst.SECOND + 1
        if frame in found:
            for _, _, detections in detector.look(sample):
                found[frame] += [d.box for d in detections if d.label == 0]

    caps = "video/x-raw,format=BGR,width=1920,height=1080,framerate=10/1"
    play(
        f"appsrc name=source format=time caps={caps} ! {detect.elements(416)}", feed(frames()), look
    )

    people = [row for row in np.loadtxt(TRACKS, delimiter=",") if row[0] in found]
    hits = sum(any(detect.overlap(row[2:], box) >= 0.5 for box in found[row[0]]) for row in people)
    print(f"{hits} of {len(people)} people")
    assert len(people) == 143
    assert hits >= 0.85 * len(people)


def test_detect_example(tmp_path):
    cv2 = need_detector()
    need("avidemux", "jpegdec")
    clip = tmp_path / "a walker.avi"
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter_fourcc(*"MJPG"), 10, (768, 576))
    for picture in footage(cv2, 14):
        writer.write(picture)
    writer.release()

    log = output_of(sys.executable, DETECT, MODEL, clip)
    lines = re.findall(r"^([\d.]+) s: object (\d+): person at (\S+)$", log, re.M)
    assert len({number for _, number, _ in lines}) >= 2

    import detect

    truth = np.loadtxt(TRACKS, delimiter=",")
    for seconds, _, box in lines:
        people = truth[truth[:, 0] == round(float(seconds) * 10) + 1, 2:]
        assert max(detect.overlap(row, [*map(int, box.split(","))]) for row in people) >= 0.5


def test_detect_example_names_a_wrong_model():
    pytest.importorskip("cv2", reason="OpenCV is missing")
    done = subprocess.run(
        [sys.executable, DETECT, DETECT, VTEST], capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert f"Cannot use {DETECT}" in done.stderr
