# SPDX-License-Identifier: LGPL-2.1-or-later
"""What did not run counts as skipped, from each kind of test program to the last line."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from running import BUILD, ROOT, output_of

PASSES = "def test_passes(): pass\n"
SKIPS = "def test_skips(): pytest.skip('no footage')\n"


def tally(folder, programs, status=0):
    """`programs` has Meson's result and the output of each."""
    lines = [json.dumps({"name": "x", "result": r, "stdout": out}) + "\n" for r, out in programs]
    (folder / "testlog.json").write_text("".join(lines))
    return output_of(sys.executable, ROOT / "tests/tally.py", folder, status).strip()


def count(folder, *command, **variables):
    """The command's exit status, and what it adds to the last line."""
    env = os.environ | {"PYTEST_ADDOPTS": '-m "not full"'} | variables
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    result = {0: "OK", 77: "SKIP"}.get(done.returncode, "FAIL")
    return done.returncode, tally(folder, [(result, done.stdout)])


@pytest.mark.parametrize(
    ("source", "status", "counts"),
    [
        (PASSES + SKIPS, 0, "1 0 1"),
        (SKIPS, 77, "0 0 1"),
        ("pytest.importorskip('absent')\n" + PASSES, 77, "0 0 1"),
        ("@pytest.mark.full\n" + PASSES, 77, "0 0 0"),
        ("def test_fails(): assert False\n" + SKIPS, 1, "0 1 1"),
    ],
)
def test_a_python_file(source, status, counts, tmp_path):
    shutil.copy(ROOT / "tests/python/conftest.py", tmp_path)
    (tmp_path / "test_one.py").write_text("import pytest\n" + source)
    command = sys.executable, "-B", "-m", "pytest", "-q"
    assert count(tmp_path, *command, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1") == (status, counts)


@pytest.mark.parametrize(
    ("checks", "status", "counts"),
    [
        ("test_passes,test_skips", 0, "1 0 1"),
        ("test_skips", 77, "0 0 1"),
        ("none", 77, "0 0 1"),
        ("test_fails,test_skips", 1, "0 1 1"),
    ],
)
def test_a_gst_check_program(checks, status, counts, tmp_path):
    assert count(tmp_path, BUILD / "tests/check/outcomes", GST_CHECKS=checks) == (status, counts)


@pytest.mark.parametrize(
    ("programs", "status", "counts"),
    [
        pytest.param([("SKIP", "")], 0, "0 0 1", id="a wrapper skips"),
        pytest.param([("TIMEOUT", "")], 1, "0 1 0", id="a timeout"),
        pytest.param([("OK", "")], 0, "0 1 0", id="no tally"),
        pytest.param([("FAIL", "TALLY passed=2 failed=0 skipped=0")], 1, "2 1 0", id="a leak"),
        pytest.param([("OK", "TALLY passed=2 failed=0 skipped=0")], 137, "2 1 0", id="Meson dies"),
        pytest.param([], 0, "0 1 0", id="Meson runs nothing"),
    ],
)
def test_mishaps(programs, status, counts, tmp_path):
    assert tally(tmp_path, programs, status) == counts
