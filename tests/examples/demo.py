#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints a video's motion events, and writes it with boxes beside its mask."""

import argparse
import signal
import sys
from pathlib import Path

import gi
import scene

gi.require_version("Gst", "1.0")
from gi.repository import Gst

GENERATED = (
    "appsrc name=source format=time caps=video/x-raw,format=RGB,"
    f"width={scene.WIDTH},height={scene.HEIGHT},framerate={scene.RATE}/1"
)
DECODED = "uridecodebin name=source"
# Ordinary players need 4:2:0, and that needs even sizes.
ANALYSIS = """
    ! videoconvert ! videoscale
    ! video/x-raw,format=I420,width=[2,8192,2],height=[2,8192,2],pixel-aspect-ratio=1/1
    ! tee name=split
    split. ! queue ! clmotion name=motion display=true ! both.sink_0
    split. ! queue ! clgmm method=robust ! videoconvert ! video/x-raw,format=I420 ! both.sink_1
    compositor name=both background=black ! video/x-raw,format=I420
    ! x264enc pass=qual quantizer=22 bitrate=50000 speed-preset=veryfast tune=zerolatency
    ! mp4mux ! filesink name=file
"""


def feed_scene(source: Gst.Element) -> None:
    frames = enumerate(scene.frames())

    def push(*_: object) -> None:
        number, pixels = next(frames, (0, b""))
        if not pixels:
            source.emit("end-of-stream")
            return
        buffer = Gst.Buffer.new_wrapped(pixels)
        buffer.duration = Gst.SECOND // scene.RATE
        buffer.pts = number * buffer.duration
        source.emit("push-buffer", buffer)

    source.props.duration = scene.FRAMES * Gst.SECOND // scene.RATE
    source.connect("need-data", push)


def build(video: str | None, output: Path) -> Gst.Pipeline:
    pipeline = Gst.parse_launch((DECODED if video else GENERATED) + ANALYSIS)
    pipeline.get_by_name("file").props.location = str(output)
    source = pipeline.get_by_name("source")
    if video:
        source.props.uri = video if Gst.uri_is_valid(video) else Gst.filename_to_uri(video)
    else:
        feed_scene(source)

    def place_mask(pad: Gst.Pad, _: object) -> None:
        if caps := pad.get_current_caps():
            pad.props.xpos = caps.get_structure(0).get_value("width")

    pipeline.get_by_name("both").get_static_pad("sink_1").connect("notify::caps", place_mask)
    return pipeline


def show_progress(element: Gst.Element, position: int) -> None:
    known, duration = element.query_duration(Gst.Format.TIME)
    total = f" of {duration / Gst.SECOND:.1f}" if known and duration > 0 else ""
    print(f"{position / Gst.SECOND:.1f}{total} s", end="\r" if sys.stdout.isatty() else "\n")


def watch(pipeline: Gst.Pipeline) -> None:
    """Reports until the end of the stream. Exits on an error."""
    kinds = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    began = 0.0
    while True:
        message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 2, kinds)
        if message is None:
            # The position is -1 until there is a frame.
            _, position = pipeline.get_by_name("both").query_position(Gst.Format.TIME)
            show_progress(pipeline.get_by_name("motion"), max(position, 0))
        elif message.type == Gst.MessageType.EOS:
            return
        elif message.type == Gst.MessageType.ERROR:
            sys.exit(f"Error: {message.parse_error()[0].message}")
        elif message.has_name("motion"):
            event = message.get_structure()
            seconds = event.get_value("running-time") / Gst.SECOND
            if event.has_field("motion_begin"):
                began = seconds
            else:
                print(f"Motion from {began:.2f} s to {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("video", nargs="?", help="a file or URI (default: a generated scene)")
    parser.add_argument("-o", "--output", type=Path, default=Path("demo.mp4"))
    args = parser.parse_args()

    Gst.init(None)
    if args.video and not Gst.uri_is_valid(args.video):
        if not Path(args.video).exists():
            sys.exit(f"Error: there is no file {args.video}")
        if args.output.exists() and args.output.samefile(args.video):
            sys.exit(f"Error: {args.video} would be overwritten. Name another with --output.")

    # An earlier result stays until this one is whole.
    partial = args.output.with_name(args.output.name + ".part")
    pipeline = build(args.video, partial)
    # A camera never ends, and the file is only whole after an end.
    signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))
    try:
        if pipeline.set_state(Gst.State.PLAYING) != Gst.StateChangeReturn.FAILURE:
            print("Device:", pipeline.get_by_name("motion").props.device_name)
        watch(pipeline)
        partial.replace(args.output)
    finally:
        pipeline.set_state(Gst.State.NULL)
        partial.unlink(missing_ok=True)
    print("Wrote", args.output)


if __name__ == "__main__":
    main()
