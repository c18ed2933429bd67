# SPDX-License-Identifier: LGPL-2.1-or-later
"""A machine with no OpenCL driver."""

import os
import subprocess

import pytest


@pytest.fixture
def run(tmp_path):
    (tmp_path / "vendors").mkdir()
    env = os.environ | {
        "OCL_ICD_VENDORS": str(tmp_path / "vendors"),
        "GST_REGISTRY": str(tmp_path / "registry"),
        "GST_PLUGIN_SYSTEM_PATH": "",
    }
    env.pop("OCL_ICD_FILENAMES", None)
    return lambda line: subprocess.run(
        line.split(), env=env, capture_output=True, text=True, timeout=60, check=False
    )


def test_inspection_works(run):
    done = run("gst-inspect-1.0 clgmm")
    assert done.returncode == 0
    assert "learning-rate" in done.stdout


def test_the_error_says_what_to_install(run):
    done = run("gst-launch-1.0 clgmm")
    assert done.returncode != 0
    assert "No OpenCL device found" in done.stderr
    assert "pocl-opencl-icd" in done.stderr
