# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a driver must not do to the process that it runs in."""

import os
import resource
import signal
import subprocess
import sys

import pytest

SOURCE = "videotestsrc pattern=ball num-buffers=3 ! video/x-raw,format=GRAY8"
# It says when a compile is under way, and then does as its argument says.
APPLICATION = """
import signal, sys, time
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
interrupts = []
signal.signal(signal.SIGINT, lambda *_: interrupts.append(None))
pipeline = Gst.parse_launch("videotestsrc num-buffers=3 ! clmorph ! fakesink")
pipeline.set_state(Gst.State.PLAYING)
print("started", flush=True)
if sys.argv[1] != "play":
    time.sleep(float(sys.argv[1]))
    sys.exit()
ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
while not (end := pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 20, ends)):
    pass
pipeline.set_state(Gst.State.NULL)
print(end.type == Gst.MessageType.EOS, len(interrupts) > 1, flush=True)
signal.signal(signal.SIGINT, signal.SIG_IGN)
"""


def launch(line, env=None, **options):
    return subprocess.run(
        ["gst-launch-1.0", *f"{line} ! fakesink".split()],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
        **options,
    )


@pytest.fixture
def cold(tmp_path):
    """An environment in which kernels must be compiled."""
    pytest.importorskip("gi")
    return os.environ | {"POCL_CACHE_DIR": str(tmp_path), "CUDA_CACHE_DISABLE": "1"}


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """Not even root can make a folder inside a file."""
    (tmp_path / "file").touch()
    monkeypatch.delenv("POCL_CACHE_DIR", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return str(tmp_path / "file" / "home")


def test_ctrl_c_is_the_applications_own(cold):
    """A terminal sends it to the whole group, which holds the linker that PoCL runs."""
    command = [sys.executable, "-c", APPLICATION, "play"]
    with subprocess.Popen(
        command, env=cold, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        assert run.stdout.readline() == "started\n"
        while run.poll() is None:
            os.killpg(run.pid, signal.SIGINT)
            try:
                run.wait(0.005)
            except subprocess.TimeoutExpired:
                continue
        assert run.stdout.read() == "True True\n"
    assert run.returncode == 0


@pytest.mark.parametrize("seconds", [0.1, 0.5])
def test_exit_while_compiling(cold, seconds):
    subprocess.run(
        [sys.executable, "-c", APPLICATION, str(seconds)], env=cold, timeout=300, check=True
    )


def test_a_read_only_home(read_only, tmp_path):
    done = launch(f"{SOURCE} ! clthreshold", {"HOME": read_only, "TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr


def test_nowhere_to_write(read_only):
    done = launch(f"{SOURCE} ! clthreshold", {"HOME": read_only, "TMPDIR": read_only})
    if done.returncode == 0:
        pytest.skip("There is a driver that needs no cache folder")
    assert f"The cache folder {read_only}/.cache/pocl cannot be written" in done.stderr


@pytest.mark.parametrize("element", ["clgmm mixtures=8", "clyuvnorm color=rgb"])
def test_a_small_address_space(element):
    """The frame is refused at its caps, or before the model is made."""
    cap = 3 << 30
    done = launch(
        f"{SOURCE},width=16384,height=16384 ! {element}",
        {"GST_CL_DEVICE": "cpu", "POCL_MAX_PTHREAD_COUNT": "2", "MALLOC_ARENA_MAX": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
    )
    if "No OpenCL device" in done.stderr:
        pytest.skip("There is no CPU device")
    assert done.returncode > 0
    assert "does not fit the device" in done.stderr
