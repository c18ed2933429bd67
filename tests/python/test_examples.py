# SPDX-License-Identifier: LGPL-2.1-or-later
"""The demo and the example programs."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
import scene
from running import BUILD, ROOT, Gst, launch, need, output_of, pixels, play

EXAMPLES = ROOT / "docs" / "examples"


def example(name, *arguments, **options):
    need("x264enc", "avdec_h264")
    return output_of(sys.executable, EXAMPLES / name, *arguments, **options)


def decode(path):
    """Returns the luma of each frame, after checking that the video is 4:2:0."""
    frames = []
    play(
        f'filesrc location="{path}" ! decodebin ! video/x-raw,format=I420'
        " ! videoconvert ! video/x-raw,format=GRAY8",
        each=lambda sample: frames.append(pixels(sample)),
    )
    return frames


def demo(*arguments, folder):
    need("x264enc", "avdec_h264")
    if not (BUILD / "gst" / "tool" / "gst-clvision-1.0").exists():
        pytest.skip("gst-clvision-1.0 is not built")
    command, env = [ROOT / "run", "demo", *arguments], os.environ | {"CLVISION_BUILD": str(BUILD)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=180)


def test_demo(tmp_path):
    done = demo(folder=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [round(float(t)) for t in re.findall(r"from 0:00:(\S+)", done.stdout)] == [1, 9]

    assert "Open demo-report/index.html" in done.stderr
    assert (tmp_path / "demo-report" / "index.html").exists()

    frames = decode(tmp_path / "demo.mp4")
    assert len(frames) == scene.FRAMES
    assert frames[0].shape == (scene.HEIGHT, 2 * scene.WIDTH)
    moving = [np.mean(frames[n][:, scene.WIDTH :] > 200) for n in (scene.DUSK + 5, scene.CAR[25])]
    assert moving[0] == 0
    assert 0.02 < moving[1] < 0.06


def test_demo_on_an_odd_file(tmp_path):
    clip = tmp_path / "my clip.avi"
    launch(
        "videotestsrc pattern=ball num-buffers=30 ! video/x-raw,format=Y444,width=321,height=241"
        f" ! jpegenc ! avimux name=mux ! filesink location='{clip}'"
        " audiotestsrc num-buffers=9 ! mux."
    )
    assert "event 1" in demo(clip, "-o", "my demo.mp4", folder=tmp_path).stdout
    assert len(decode(tmp_path / "my demo.mp4")) == 30


@pytest.mark.parametrize(
    ("name", "error"),
    [("absent", "No such file"), ("text", "error: "), ("demo.mp4", "would be overwritten")],
)
def test_demo_refuses(name, error, tmp_path):
    for existing in ("text", "demo.mp4"):
        (tmp_path / existing).write_text("Not a video. " * 100)
    done = demo(name, folder=tmp_path)
    assert done.returncode != 0
    assert error in done.stderr
    assert (tmp_path / "demo.mp4").read_text().startswith("Not a video")


def test_cameras(street, still):
    log = example("cameras.py", street.as_uri(), still.as_uri())
    begun = re.findall(r"street.mp4: motion begins at \S+ s with objects \[(\d+)\]", log)
    assert len(begun) == log.count("finishes") == 2
    assert set(begun) == set(re.findall(r"object (\d+) is at \[\d+, \d+, \d+, \d+\]", log))
    assert "still.mp4" not in log


def test_tensors(tmp_path):
    clip = tmp_path / "red.mkv"
    launch(
        "videotestsrc pattern=red num-buffers=3 ! video/x-raw,format=RGB"
        f" ! matroskamux ! filesink location={clip}"
    )
    lines = example("tensors.py", Gst.filename_to_uri(str(clip))).splitlines()
    assert len(lines) == 3
    means = [float(number) for number in re.findall(r"-?\d\.\d{3,}", lines[-1])]
    assert means == pytest.approx([131.325 / 58.395, -116.28 / 57.12, -103.53 / 57.375], abs=1e-3)


def test_own_context_downloads_nothing():
    env = os.environ | {"GST_CL_MEMORY": "discrete", "GST_DEBUG": "cl:6", "GST_DEBUG_FILE": "-"}
    log = output_of(BUILD / "docs" / "examples" / "own-context", env=env)
    counts = [int(count) for count in re.findall(r"(\d+) pixels move", log)]

    masks = play("videotestsrc pattern=ball num-buffers=30 ! clgmm").samples
    assert counts == [np.sum(pixels(mask) == 255) for mask in masks]
    assert counts[-1] > 0
    assert log.count("uploading") == 30
    assert "downloading" not in log
