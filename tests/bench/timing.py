# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times a C program or a Python peer, both as measure.h describes."""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from footage import Clip

PASSES, WARM_PASSES, BATCHES = 5, 2, 4


@dataclass
class Timing:
    samples: list[float]
    result: Any
    findings: dict[str, float] = field(default_factory=dict)

    @property
    def median(self) -> float:
        return float(np.median(self.samples))

    def __str__(self) -> str:
        low, high = np.percentile(self.samples, [25, 75])
        return f"{self.median:.1f} ±{50 * (high - low) / self.median:.0f}%"


def read_findings(*words: Any) -> tuple[list[float], dict[str, float]]:
    """Runs a command, and returns its samples and its other findings."""
    output = subprocess.check_output(list(map(str, words)), text=True)
    lines = [(name, float(value)) for name, value in map(str.split, output.splitlines())]
    return [value for name, value in lines if name == "sample"], dict(lines)


def time_program(program: Path, kind: str, what: str, clip: Clip) -> Timing:
    result = clip.path.with_name("result")
    result.write_bytes(b"")
    samples, findings = read_findings(
        program, kind, what, clip.format, clip.width, clip.height, clip.path, result
    )
    return Timing(samples, np.fromfile(result, np.uint8), findings)


def time_peer(step: Callable[[int], Any], frames: int, finish: Callable[[], Any]) -> Timing:
    """`step` handles the frame with that index, and `finish` waits for its device."""
    samples = []
    batch = frames // BATCHES
    for first in range(0, PASSES * frames, batch):
        start = time.perf_counter()
        for frame in range(first, first + batch):
            result = step(frame % frames)
        finish()
        if first >= WARM_PASSES * frames:
            samples.append((time.perf_counter() - start) * 1e6 / batch)
    return Timing(samples, result.get() if hasattr(result, "get") else result)


def require(holds: Any, what: str) -> None:
    if not holds:
        raise SystemExit(f"Wrong result: {what}")


def distance(ours: Timing, other: Timing) -> Any:
    """Between each byte of the two results."""
    return np.abs(ours.result.astype(np.int16) - other.result.ravel())
