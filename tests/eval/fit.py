#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes gst/analytics/gstclweights.h from the footage, and scores it on cameras held out.

It uses the build that `./run test` makes, and takes about twenty minutes on two cores.
"""

import argparse
import multiprocessing
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

# Sums then come out the same however many cores there are.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
ROOT = Path(__file__).resolve().parents[2]
os.environ.setdefault("GST_PLUGIN_PATH", str(ROOT / "build" / "gst"))
sys.path.append(str(ROOT / "tests" / "python"))

import films
import labelled
import network
import numpy as np
from replay import FEATURES
from running import SCENES, Gst
from scores import score_counts, score_events
from takes import Take

HEADER = ROOT / "gst" / "analytics" / "gstclweights.h"
FILM_SEEDS, FOLIAGE_SEEDS = range(66), range(40)
# The cases are judged on the seeds 0 to 4.
CASE_SEEDS = 5, 6
FOLDS = 5
VARIANTS = "plain", "every frame", "turned", "reversed", "5fps", "1fps", "rescaled", "cut"

Source = tuple[str, str]


def sources() -> list[Source]:
    return [
        *(("case", str(seed)) for seed in CASE_SEEDS),
        *(("clip", path.parent.name) for path in sorted(labelled.CLIPS.glob("*/input.mp4"))),
        *(("scene", path.parent.name) for path in sorted(SCENES.glob("*/input.mp4"))),
        *((kind, str(seed)) for kind in ("film", "newcomer") for seed in FILM_SEEDS),
        *(("foliage", str(seed)) for seed in FOLIAGE_SEEDS),
    ]


@cache
def keep_kernels() -> Gst.Element:
    """While one element holds the context, the others find their kernels compiled."""
    element = Gst.ElementFactory.make("clmotion")
    element.set_state(Gst.State.READY)
    return element


def record(folder: Path, source: Source) -> list[Take]:
    kind, name = source
    path = folder / f"{kind}-{name}.pickle"
    if not path.exists():
        keep_kernels()
        if kind == "clip":
            clip = labelled.read_clip(labelled.CLIPS / name)
            takes = [*labelled.clip_takes(clip), *films.overlaid_takes(clip)]
        elif kind == "scene":
            takes = list(labelled.scene_takes(SCENES / name))
        else:
            makers: dict[str, Callable[[int], Iterable[Take]]] = {
                "film": films.film_takes,
                "newcomer": films.newcomer_takes,
                "foliage": films.foliage_takes,
                "case": labelled.case_takes,
            }
            takes = list(makers[kind](int(name)))
        path.write_bytes(pickle.dumps(takes))
    return pickle.loads(path.read_bytes())


def write_header(weights: list[np.ndarray]) -> None:
    def numbers(values: np.ndarray) -> str:
        return "{ " + ", ".join(f"{value:.4f}F" for value in values + 0) + " }"

    first, bias, output, offset, typical = weights
    rows = (
        f"    /* {name} */\n    {numbers(row)},\n"
        for name, row in zip(FEATURES, first, strict=True)
    )
    HEADER.write_text(
        "/* SPDX-License-Identifier: LGPL-2.1-or-later */\n\n"
        "/* Made by tests/eval/fit.py: do not edit. docs/accuracy.md says what it was"
        "\n * fitted to. */\n\n"
        '#pragma once\n\n#include "gstclscore.h"\n\n'
        f"G_STATIC_ASSERT (GST_CL_FEATURE_COUNT == {len(FEATURES)});\n\n"
        "/* clang-format off */\nconst GstClWeights gst_cl_weights = {\n"
        f"  .input = {{\n{''.join(rows)}  }},\n  .bias = {numbers(bias)},\n"
        f"  .output = {numbers(output)},\n  .offset = {offset[0]:.4f}F,\n"
        f"  .typical = {numbers(typical)},\n}};\n/* clang-format on */\n"
    )


def report(title: str, takes: list[Take], weights: dict[str, bytes], verbose: bool) -> None:
    """Scores each take with the weights for its camera."""
    events, counts = {variant: np.zeros(5) for variant in VARIANTS}, np.zeros(2)
    for take in takes:
        if take.variant not in VARIANTS or not take.camera:
            continue
        if take.line and take.variant in VARIANTS[:4]:
            counts += score_counts(take, weights[take.camera])
        if (labelled.CLIPS / take.name / "truth.txt").exists():
            found, wanted, false, alarm, _ = row = score_events(take, weights[take.camera])
            events[take.variant] += row
            if verbose and (found < wanted or false or alarm > 1):
                print(f"  {take.name}, {take.variant}: {found:.0f} of {wanted:.0f}", end="")
                print(f", {false:.0f} false, alarm for {alarm:.1f} s")
    print(title)
    for variant in VARIANTS:
        found, wanted, false, alarm, quiet = events[variant]
        print(
            f"  {variant:12} found {found:.0f} of {wanted:.0f}, {false:.0f} false,"
            f" alarm in {alarm / quiet:.1%} of quiet time"
        )
    print(f"  {'counts':12} {counts[0]:.0f} wrong in {counts[1]:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the regions here for the next run, which holds until the mask or tracks change",
    )
    parser.add_argument("--verbose", action="store_true", help="name each take with a fault")
    args = parser.parse_args()
    if not labelled.CLIPS.exists():
        sys.exit(f"{labelled.CLIPS} is missing: set CLVISION_SCENES, as docs/accuracy.md says")

    with (
        tempfile.TemporaryDirectory() as scratch,
        multiprocessing.get_context("spawn").Pool() as pool,
    ):
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        takes = [take for some in pool.imap(partial(record, folder), sources()) for take in some]
        cameras = sorted({take.camera for take in takes if take.camera})
        folds = [cameras[fold::FOLDS] for fold in range(FOLDS)]
        whole, *others = pool.map(partial(network.fit, network.collect(takes)), [[], *folds])

    write_header(whole)
    held_out = {c: network.pack(w) for fold, w in zip(folds, others, strict=True) for c in fold}
    report("Each camera held out", takes, held_out, args.verbose)
    report("Fitted to all", takes, dict.fromkeys(cameras, network.pack(whole)), args.verbose)


if __name__ == "__main__":
    main()
