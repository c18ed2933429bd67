# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fits the weights again, and holds their score on what they were not fitted to.

$CLVISION_KEEP may name a folder for the fit's --keep, which saves most of the time.
"""

import os
import re
import subprocess
import sys

import pytest
from running import ROOT, SCENES

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """By title and row: the events found, those to find, the false ones, and the alarm in %."""
    if not (SCENES.parent / "clips").exists():
        pytest.skip(f"{SCENES.parent / 'clips'} is missing: set CLVISION_SCENES")
    folder = tmp_path_factory.mktemp("fit")
    options = "--header", folder / "weights.h", "--keep", os.environ.get("CLVISION_KEEP", folder)
    text = subprocess.check_output(
        [sys.executable, ROOT / "tests/eval/fit.py", *options], text=True
    )
    print(text)
    row = r"^  (\S.*?) +found (\d+) of (\d+), (\d+) false, alarm in ([\d.]+)%"
    return {
        (title, name): [float(number) for number in numbers]
        for title, rows in re.findall(r"^(\S.*)\n((?:  .*\n)+)", text, re.M)
        for name, *numbers in re.findall(row, rows, re.M)
    }


def test_cameras_held_out(tables):
    found, wanted, false, _ = tables["Each camera held out", "plain"]
    assert found >= 0.95 * wanted
    assert false <= 15


def test_kinds_of_weather_held_out(tables):
    *_, alarm = tables["Each kind held out", "weather"]
    assert alarm <= 15


def test_fire_is_found(tables):
    found, wanted, *_ = tables["Fitted to every kind", "fire"]
    assert found >= 0.9 * wanted > 0
