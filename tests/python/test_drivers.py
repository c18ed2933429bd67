# SPDX-License-Identifier: LGPL-2.1-or-later
"""The robust method has no scalar twin, so its other forms are compared with the default one."""

import os
import subprocess

import numpy as np
import pytest
from running import BUILD, ROOT

WIDTH, HEIGHT, FRAMES = 160, 120, 30
SOURCE = (
    f"videotestsrc pattern=ball num-buffers={FRAMES} background-color=0xff506070"
    f" ! video/x-raw,format=NV12,width={WIDTH},height={HEIGHT}"
)
FORMS = {
    "rusticl": [ROOT / "tests/check/support/rusticl.sh"],
    "as a GPU": ["env", "CLVISION_PRETEND_GPU=1", f"LD_PRELOAD={BUILD}/tests/check/libshim.so"],
}


def masks(prefix, elements, folder):
    line = f"{SOURCE} ! {elements} ! filesink location=masks async=false"
    done = subprocess.run(
        [*prefix, "gst-launch-1.0", "--no-fault", *line.split()],
        cwd=folder,
        env=os.environ | {"GST_REGISTRY_UPDATE": "no"},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    if done.returncode == 77:
        pytest.skip("Mesa's OpenCL driver is not installed")
    assert done.returncode == 0, done.stderr
    return np.fromfile(folder / "masks", np.uint8).reshape(FRAMES, HEIGHT, WIDTH)


@pytest.mark.parametrize(
    "elements",
    [
        "clmotion name=m ! fakesink async=false m.mask",
        pytest.param("clgmm method=robust", marks=pytest.mark.full),
    ],
)
@pytest.mark.parametrize("form", ["rusticl", pytest.param("as a GPU", marks=pytest.mark.full)])
def test_the_same_masks(form, elements, tmp_path):
    wanted = masks([], elements, tmp_path)
    assert 0.01 < np.mean(wanted[-1] == 255) < 0.5
    # Drivers may fuse a multiplication and an addition, which can turn a pixel on a threshold.
    assert np.mean(masks(FORMS[form], elements, tmp_path) != wanted) < 1e-4
