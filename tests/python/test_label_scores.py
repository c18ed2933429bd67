# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores the labels that YOLOX-Nano gives on labelled footage, which is not part of the project."""

import re
import subprocess

import pytest
from program import PROGRAM, only, records
from running import SCENES, need

CLIPS, MODEL = SCENES.parent / "clips", SCENES.parent / "models" / "yolox_nano.onnx"

pytestmark = pytest.mark.full


@pytest.fixture(autouse=True)
def footage(monkeypatch):
    if not ((CLIPS / "score").exists() and MODEL.exists()):
        pytest.skip(f"{CLIPS} or {MODEL} is missing: set CLVISION_SCENES")
    need("clclassify")
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")


def score(options, variant, clips):
    """Each clip's movements that are found, those that are named, and its misnamed events."""
    command = [
        CLIPS / "score",
        f"--program={options}",
        "--variant",
        variant,
        "--categories",
        *clips,
    ]
    text = subprocess.check_output(command, text=True, timeout=3000)
    print(text)
    rows = re.findall(r"^(\S+) +found (\d+) .* (\d+) named, (\d+) misnamed$", text, re.M)
    return {name: [int(number) for number in numbers] for name, *numbers in rows}


@pytest.fixture
def people(tmp_path):
    """The clips with people, in which no other movement is scored."""
    for truth in sorted(CLIPS.glob("*/truth.txt")):
        lines = [line.partition("#")[0] for line in truth.read_text().splitlines()]
        wanted = [line for line in lines if {"must", "person"} <= set(line.split())]
        if wanted:
            (folder := tmp_path / truth.parent.name).mkdir()
            (folder / "input.mp4").symlink_to(truth.with_name("input.mp4"))
            (folder / "truth.txt").write_text("\n".join(wanted))
    return sorted(tmp_path.iterdir())


@pytest.mark.parametrize("variant", ["plain", "turned"])
def test_only_loses_no_person_and_names_most(variant, people):
    plain = score("", variant, people)
    chosen = score(f"--model {MODEL} --only person,unknown", variant, people)
    assert [name for name in plain if chosen[name][0] < plain[name][0]] == []
    found, named, _ = chosen["all"]
    assert named >= 0.9 * found > 50


def test_few_events_are_misnamed():
    found, named, misnamed = score(f"--model {MODEL}", "plain", [])["all"]
    assert misnamed <= 2
    assert named >= 0.8 * found > 80


def test_cars_are_seldom_called_buses():
    """It has no bus. The model is sure that one of its vehicles is one, in each look."""
    [end] = only("end", records("--model", MODEL, CLIPS / "motorway-bridge" / "input.mp4"))
    counts = {word: int(number) for number, word in map(str.split, end["description"].split(", "))}
    assert counts["cars"] >= 30 and "buses" not in counts
