#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads a video as ImageNet tensors in numpy: tensors.py URI"""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)

    Gst.init(None)
    pipeline = Gst.parse_launch(
        "uridecodebin name=video ! videoconvert"
        " ! clyuvnorm name=norm color=rgb width=224 height=224"
        " fit=crop crop-ratio=0.875 interpolation=antialias"
        " ! appsink name=sink sync=false max-buffers=4"
    )
    pipeline.get_by_name("video").props.uri = sys.argv[1]
    norm, sink = pipeline.get_by_name("norm"), pipeline.get_by_name("sink")
    Gst.util_set_object_arg(norm, "mean", "<123.675,116.28,103.53>")
    Gst.util_set_object_arg(norm, "std", "<58.395,57.12,57.375>")

    pipeline.set_state(Gst.State.PLAYING)
    error = None
    while not error:
        if sample := sink.emit("try-pull-sample", Gst.SECOND):
            buffer = sample.get_buffer()
            values = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.float32)
            tensor = values.reshape(1, 3, 224, 224)
            print(f"{buffer.pts / Gst.SECOND:.2f} s: channel means {tensor.mean(axis=(0, 2, 3))}")
        error = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        if not sample and sink.props.eos:
            break
    pipeline.set_state(Gst.State.NULL)
    if error:
        sys.exit(error.parse_error()[0].message)


if __name__ == "__main__":
    main()
