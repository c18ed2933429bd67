# SPDX-License-Identifier: LGPL-2.1-or-later
"""Records the regions that clmotion finds, and replays them through the tracker."""

import ctypes
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from running import BUILD, Gst

# The columns of a replay's tracks. The features follow them.
TIME, SERIAL, ID, X, Y, WIDTH, HEIGHT, SCORE, FIRST_FEATURE = range(9)
DIRECTIONS = "left", "right", "up", "down"


class Array(ctypes.Structure):
    _fields_ = ("data", ctypes.c_void_p), ("len", ctypes.c_uint)


class Result(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.POINTER(Array)) for name in ("tracks", "events", "crossings")),
        ("seconds", ctypes.c_double),
    )


class FeatureInfo(ctypes.Structure):
    _fields_ = ("name", ctypes.c_char_p), ("sign", ctypes.c_int), ("reason", ctypes.c_char_p)


library = ctypes.CDLL(str(BUILD / "tests" / "eval" / "libreplay.so"))
library.stop_recording.restype = ctypes.POINTER(Array)
library.get_features.restype = ctypes.POINTER(FeatureInfo)
_count, _units = ctypes.c_uint(), ctypes.c_uint()
_features = library.get_features(ctypes.byref(_count), ctypes.byref(_units))[: _count.value]
FEATURES = [feature.name.decode() for feature in _features]
SIGNS = np.array([feature.sign for feature in _features], np.float32)
UNITS = _units.value


@dataclass
class Replay:
    tracks: np.ndarray
    # Rows of start and end, and of time and index in DIRECTIONS.
    events: np.ndarray
    crossings: np.ndarray
    # The time that tracks and events took.
    seconds: float


def take_bytes(array: "ctypes._Pointer[Array]", item_size: int) -> bytes:
    data = ctypes.string_at(array.contents.data, array.contents.len * item_size)
    library.g_array_unref(array)
    return data


def record(run: Callable[[], object]) -> bytes:
    """The regions of the one clmotion that `run` runs."""
    library.start_recording()
    try:
        run()
    finally:
        regions = take_bytes(library.stop_recording(), 1)
    return regions


def show(frames: Iterable[list[np.ndarray]], rate: float, properties: str) -> None:
    """Shows clmotion the planes of I420 frames, whose sides are multiples of 8."""
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time block=true ! clmotion {properties} ! fakesink async=false"
    )
    source = pipeline.get_by_name("in")
    pipeline.set_state(Gst.State.PLAYING)
    for number, planes in enumerate(frames):
        if number == 0:
            height, width = planes[0].shape
            source.props.caps = Gst.Caps(
                f"video/x-raw,format=I420,width={width},height={height}"
                f",framerate={round(1000 * rate)}/1000"
            )
        buffer = Gst.Buffer.new_wrapped(b"".join(plane.tobytes() for plane in planes))
        buffer.pts = round(number / rate * Gst.SECOND)
        source.emit("push-buffer", buffer)
    source.emit("end-of-stream")
    message = pipeline.get_bus().timed_pop_filtered(
        Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS | Gst.MessageType.ERROR
    )
    pipeline.set_state(Gst.State.NULL)
    if message.type == Gst.MessageType.ERROR:
        raise RuntimeError(message.parse_error()[0].message)


def replay(
    regions: bytes,
    weights: bytes | None = None,
    lines: str = "",
    centre: bool = False,
    with_tracks: bool = False,
) -> Replay:
    """`weights` is a GstClWeights, or None for those that are built in."""
    result = Result()
    size = ctypes.c_size_t(len(regions))
    library.replay(
        regions, size, weights, lines.encode(), centre, with_tracks, ctypes.byref(result)
    )
    tracks, events, crossings = (
        np.frombuffer(take_bytes(table, 8))
        for table in (result.tracks, result.events, result.crossings)
    )
    return Replay(
        tracks.reshape(-1, FIRST_FEATURE + len(FEATURES)),
        events.reshape(-1, 2),
        crossings.reshape(-1, 2),
        result.seconds,
    )
