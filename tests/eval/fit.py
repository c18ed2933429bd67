#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes gst/analytics/gstclweights.h from the footage, and scores it on what it has not seen.

It uses the build that `./run test` makes, and takes about forty minutes on two cores.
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
import outdoors
from replay import FEATURES
from running import SCENES, Gst
from scores import score_counts, score_events
from takes import Take
from weather import KINDS

HEADER = ROOT / "gst" / "analytics" / "gstclweights.h"
FILM_SEEDS, FOLIAGE_SEEDS, WEATHER_SEEDS = range(66), range(40), range(32)
# The cases are judged on the seeds 0 to 4.
CASE_SEEDS = 5, 6
# The groups into which the cameras are dealt, and the kinds of weather.
CAMERA_FOLDS, KIND_FOLDS = 5, 3
VARIANTS = "plain", "every frame", "turned", "reversed", "5fps", "1fps", "rescaled", "cut"

Source = tuple[str, str]


def sources() -> list[Source]:
    return [
        *(("case", str(seed)) for seed in CASE_SEEDS),
        *(("clip", path.parent.name) for path in labelled.clip_videos()),
        *(("poor", path.parent.name) for path in labelled.clip_videos()),
        *(("scene", path.parent.name) for path in sorted(SCENES.glob("*/input.mp4"))),
        *((kind, str(seed)) for kind in ("film", "newcomer") for seed in FILM_SEEDS),
        *(("foliage", str(seed)) for seed in FOLIAGE_SEEDS),
        *((kind, str(seed)) for seed in WEATHER_SEEDS for kind in (*KINDS, "fire")),
        # Most outdoor cameras see some sky, and no kind looks so unlike itself.
        *(("clouds", str(len(WEATHER_SEEDS) + seed)) for seed in WEATHER_SEEDS),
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
        elif kind == "poor":
            takes = list(labelled.poor_takes(labelled.read_clip(labelled.CLIPS / name)))
        elif kind == "scene":
            takes = list(labelled.scene_takes(SCENES / name))
        elif kind in (*KINDS, "fire"):
            takes = list(outdoors.weather_takes(kind, int(name), folder))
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


def write_header(path: Path, weights: list[np.ndarray]) -> None:
    def numbers(values: np.ndarray) -> str:
        return "{ " + ", ".join(f"{value:.4f}F" for value in values + 0) + " }"

    first, bias, output, offset, typical = weights
    rows = (
        f"    /* {name} */ {numbers(row)},\n" for name, row in zip(FEATURES, first, strict=True)
    )
    path.write_text(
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


def print_row(name: str, row: np.ndarray) -> None:
    found, wanted, false, alarm, quiet = row
    print(
        f"  {name:12} found {found:.0f} of {wanted:.0f}, {false:.0f} false,"
        f" alarm in {alarm / quiet:.1%} of {quiet:.0f} quiet seconds"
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
        print_row(variant, events[variant])
    print(f"  {'counts':12} {counts[0]:.0f} wrong in {counts[1]:.0f}")


def report_weather(title: str, takes: list[Take], weights: dict[str, bytes]) -> None:
    """Scores each take of drawn weather with the weights for its kind."""
    rows = {kind: np.zeros(5) for kind in weights}
    for take in takes:
        if take.variant == "weather" and take.name in weights:
            rows[take.name] += score_events(take, weights[take.name])
    rows["weather"] = np.sum([rows[kind] for kind in KINDS], axis=0)
    print(title)
    for kind, row in rows.items():
        print_row(kind, row)


def by_name(folds: list[list[str]], fits: list[list[np.ndarray]]) -> dict[str, bytes]:
    return {name: network.pack(fit) for fold, fit in zip(folds, fits, strict=True) for name in fold}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep films and regions here. Delete *.pickle when the mask or the tracks change",
    )
    parser.add_argument("--header", type=Path, default=HEADER, help="write the weights here")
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
        folds = [cameras[fold::CAMERA_FOLDS] for fold in range(CAMERA_FOLDS)]
        kinds = [list(KINDS)[fold::KIND_FOLDS] for fold in range(KIND_FOLDS)]
        fit = partial(network.fit, network.collect(takes))
        whole, *others = pool.map(fit, [[], *folds, *kinds], chunksize=1)

    write_header(args.header, whole)
    report("Each camera held out", takes, by_name(folds, others[: len(folds)]), args.verbose)
    report("Fitted to all", takes, by_name([cameras], [whole]), args.verbose)
    report_weather("Each kind held out", takes, by_name(kinds, others[len(folds) :]))
    report_weather("Fitted to every kind", takes, by_name([[*KINDS, "fire"]], [whole]))


if __name__ == "__main__":
    main()
