# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark's rows for clyuvnorm on tensors, on regions and with antialiasing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from footage import Clip, Footage
from PIL import Image
from timing import Timing, time_peer, time_program

# As in networks.c.
SIDE, REGIONS = 224, 16
MEAN = np.array([123.675, 116.28, 103.53], np.float32)
STD = np.array([58.395, 57.12, 57.375], np.float32)

# A title, our time, the peers' times, and the bytes that a frame must move, or 0.
Row = tuple[str, Timing, dict[str, Timing], float]


def require_close(ours: Any, peer: Any, limit: float, what: str) -> None:
    if not np.abs(ours.reshape(peer.shape) - peer).max() <= limit:
        raise SystemExit(f"Wrong result: clyuvnorm differs from {what}")


def time_on_host(step: Callable[[int], Any], clip: Clip) -> Timing:
    return time_peer(step, len(clip.frames), lambda: None)


def tensors(measure: Path, footage: Footage, width: int, height: int, count: int) -> Iterator[Row]:
    path = footage.folder / "tensors"
    pictures = footage.clip("BGR", width, height, 4).frames.astype(np.float16)
    path.write_bytes(pictures.tobytes() * (count // 4))
    clip = Clip("GRAY8", 2 * width, 3 * height, path, pictures.view(np.uint8))

    def normalise(i: int) -> Any:
        # OpenCV has no arithmetic on float16.
        floats = cv2.convertFp16(pictures[i].view(np.int16))
        return cv2.convertFp16(
            cv2.transform(floats, np.column_stack([np.diag(1 / STD), -MEAN / STD]))
        )

    # OpenCV 5 has dropped that function.
    peers = (
        {"OpenCV convertFp16, transform": time_on_host(normalise, clip)}
        if hasattr(cv2, "convertFp16")
        else {}
    )
    for layout, shape in (("nhwc", (-1, 3)), ("nchw", (3, -1))):
        ours = time_program(measure, "network", layout, clip)
        mean, std = MEAN.reshape(shape), STD.reshape(shape)
        wanted = (pictures[-1].reshape(shape) - mean) / std
        require_close(ours.result.view("<f2"), wanted, 2**-9, "numpy")
        title = f"clyuvnorm kernel, float16 tensor, {width}x{height}x3 {layout}"
        yield title, ours, peers if layout == "nhwc" else {}, 2 * pictures[0].nbytes
    path.unlink()


def boxes(frame: int) -> list[tuple[int, int, int, int]]:
    """From 64x96 to 304x456, and on the move. Even numbers let OpenCV cut NV12."""
    return [
        (i % 4 * 460 + 2 * frame, i // 4 * 200, 64 + 16 * i, 96 + 24 * i) for i in range(REGIONS)
    ]


def cut(clip: Clip, frame: int) -> Any:
    """OpenCV's quickest way, which converts nothing but the boxes."""
    pixels = clip.frames[frame]
    if clip.format == "BGR":
        crops = [pixels[y : y + h, x : x + w] for x, y, w, h in boxes(frame)]
    else:
        chroma = pixels[clip.height :].reshape(clip.height // 2, -1, 2)
        crops = [
            cv2.cvtColorTwoPlane(
                pixels[y : y + h, x : x + w],
                chroma[y // 2 : (y + h) // 2, x // 2 : (x + w) // 2],
                cv2.COLOR_YUV2BGR_NV12,
            )
            for x, y, w, h in boxes(frame)
        ]
    return cv2.dnn.blobFromImages(crops, 1 / 255, (SIDE, SIDE), tuple(MEAN.tolist()), swapRB=True)


def regions(measure: Path, clip: Clip) -> Row:
    ours = time_program(measure, "network", "regions", clip)
    peer = time_on_host(lambda i: cut(clip, i), clip)
    # OpenCV rounds twice, and takes luma below 16 for 16.
    require_close(ours.result.view("<f4"), peer.result, 2 / 255, "blobFromImages")
    title = f"clyuvnorm kernel, {REGIONS} regions of {clip.format} to {SIDE}x{SIDE}"
    return title, ours, {"OpenCV blobFromImages": peer}, 0


def antialias(measure: Path, clip: Clip) -> Row:
    """Pillow only resizes: its pictures are in RGB beforehand, and it does not normalise."""
    code = cv2.COLOR_BGR2RGB if clip.format == "BGR" else cv2.COLOR_YUV2RGB_NV12
    images = [Image.fromarray(cv2.cvtColor(frame, code)) for frame in clip.frames]
    ours = time_program(measure, "network", "antialias", clip)
    peer = time_on_host(lambda i: images[i].resize((SIDE, SIDE), Image.Resampling.BILINEAR), clip)
    levels = ours.result.view("<f4").reshape(3, SIDE, SIDE).transpose(1, 2, 0) * STD + MEAN
    require_close(levels, np.asarray(peer.result), 1.01 if clip.format == "BGR" else 2, "Pillow")
    title = (
        f"clyuvnorm kernel, antialias, {clip.width}x{clip.height} {clip.format} to {SIDE}x{SIDE}"
    )
    return title, ours, {"Pillow resize": peer}, 0


def network_rows(measure: Path, footage: Footage, gpu: bool) -> Iterator[Row]:
    for size in [(3840, 2160, 48), (7680, 4320, 16)] if gpu else [(1920, 1080, 16)]:
        yield from tensors(measure, footage, *size)
    for video_format in ("NV12", "BGR"):
        yield regions(measure, footage.clip(video_format, 1920, 1080, 96))
    for video_format in ("NV12", "BGR"):
        yield antialias(measure, footage.clip(video_format, 1920, 1080, 96))
    for width, height in ((3840, 2160), (7680, 4320)):
        yield antialias(measure, footage.clip("NV12", width, height, 8))
