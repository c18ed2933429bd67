# SPDX-License-Identifier: LGPL-2.1-or-later
"""Video as it really comes gives the same result as a clean copy of its frames."""

import os
import shutil

import numpy as np
import pytest
from running import Gst, data, launch, need, output_of, pixels, play

BALL = "videotestsrc pattern=ball background-color=0xff406080 num-buffers=40"
SMALL = "width=322,height=242"
CLIPS = {
    "H.264 coded at 1088 lines": "format=I420,width=1920,height=1080"
    " ! x264enc speed-preset=ultrafast ! mp4mux",
    "10-bit HEVC": "format=I420_10LE,width=328,height=248 ! x265enc speed-preset=ultrafast"
    " ! h265parse ! matroskamux",
    "full-range MJPEG": f"format=I420,{SMALL},colorimetry=1:4:0:0 ! jpegenc ! avimux",
    "interlaced": "format=I420,width=320,height=240,interlace-mode=interleaved"
    " ! x264enc interlaced=true ! matroskamux",
    "variable frame rate": f"format=I420,{SMALL} ! both."
    f" {BALL} ! video/x-raw,format=I420,{SMALL},framerate=7/1 ! both."
    " concat name=both ! capssetter caps=video/x-raw,framerate=0/1 ! x264enc ! mp4mux",
    "no timestamps": f"format=I420,{SMALL} ! jpegenc",
    "no container": f"format=I420,{SMALL} ! x264enc ! video/x-h264,stream-format=byte-stream",
    "damaged": f"format=I420,{SMALL} ! x264enc key-int-max=10 ! mpegtsmux",
}


def damage(path):
    stream = np.fromfile(path, np.uint8)
    for start in range(len(stream) // 3, len(stream), len(stream) // 7):
        stream[start : start + 60] = 0x55
    stream.tofile(path)


def replay(samples, elements):
    """Runs the samples again from ordinary memory, with no timestamps."""

    def prepare(pipeline):
        source, left = pipeline.get_by_name("source"), iter(samples)

        def push(*_):
            if sample := next(left, None):
                source.props.caps = sample.get_caps()
                source.emit("push-buffer", Gst.Buffer.new_wrapped(data(sample).tobytes()))
            else:
                source.emit("end-of-stream")

        source.connect("need-data", push)

    return play(f"appsrc name=source format=time ! {elements}", prepare)


@pytest.mark.parametrize("kind", CLIPS)
def test_everyday_input(kind, tmp_path):
    need("avdec_h264")
    clip = tmp_path / "clip"
    launch(f"{BALL} ! video/x-raw,{CLIPS[kind]} ! filesink location={clip}")
    if kind == "damaged":
        damage(clip)

    def one_thread(pipeline):
        """How a decoder hides damage depends on its threads."""
        pipeline.connect(
            "deep-element-added",
            lambda _, __, e: e.find_property("max-threads") and e.set_property("max-threads", 1),
        )

    source = f"filesrc location={clip} ! decodebin ! videoconvert"
    frames = play(f"{source} ! clmotion min-area-ratio=0.0002", one_thread)
    masks = play(f"{source} ! clgmm", one_thread).samples
    times = [sample.get_buffer().pts for sample in frames.samples]
    assert [mask.get_buffer().pts for mask in masks] == times
    if kind == "variable frame rate":
        assert max(np.diff(times)) > 1.5 * min(np.diff(times))
    if kind == "no timestamps":
        assert Gst.CLOCK_TIME_NONE in times
    assert len(frames.events) == 1
    assert len(masks) == len(frames.samples) >= 15
    assert any((pixels(mask) == 255).any() for mask in masks)

    clean = replay(frames.samples, "clgmm").samples
    for mask, wanted in zip(masks, clean, strict=True):
        assert np.array_equal(pixels(mask), pixels(wanted))
    assert len(replay(frames.samples, "clmotion min-area-ratio=0.0002").events) == 1


def test_decimal_comma(tmp_path):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("there is no German locale to compile")
    output_of("localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8")
    german = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert output_of("/usr/bin/printf", "%.1f", "1", env=german) == "1,0"

    for name, env in (("german", german), ("plain", os.environ | {"LC_ALL": "C"})):
        launch(
            f"{BALL} ! clmotion display=true ignore=0.5,0,1,0.75 ! clgmm learning-rate=0.05"
            f" ! clyuvnorm mean=<0.5> std=<2.25> width=50 ! filesink location={tmp_path / name}",
            env=env,
        )
    assert (tmp_path / "german").read_bytes() == (tmp_path / "plain").read_bytes() != b""
