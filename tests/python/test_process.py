# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a driver must not do to the process that it runs in."""

import os
import re
import resource
import signal
import subprocess
import sys

import pytest
from reports import preloaded
from running import BUILD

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
# No test may mount, so a folder's name says what its file system is like.
DISKS = """#include <sys/statvfs.h>
#define PRETEND(name) int name (const char *path, struct name *disk) { \\
  int result = ((int (*) (const char *, struct name *)) dlsym (RTLD_NEXT, #name)) (path, disk); \\
  if (strstr (path, "/noexec")) disk->f_flag |= ST_NOEXEC; \\
  if (strstr (path, "/full")) disk->f_bavail = 0; \\
  return result; }
PRETEND (statvfs) PRETEND (statvfs64)"""
# It opens the CPU, after it has listed the devices by itself if its argument says so.
OPENER = """
import ctypes, signal, sys
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
if sys.argv[1:] == ["list"]:
    opencl, platform, count = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p(), ctypes.c_uint()
    opencl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    opencl.clGetDeviceIDs(platform, ctypes.c_uint64(2), 0, None, ctypes.byref(count))
pipeline = Gst.parse_launch("videotestsrc num-buffers=1 ! clthreshold device=cpu ! fakesink")
pipeline.set_state(Gst.State.PLAYING)
if sys.argv[1:] == ["exit"]:
    sys.exit(not sys.stdin.readline())
ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
pipeline.set_state(Gst.State.NULL)
if end.type == Gst.MessageType.ERROR:
    sys.exit(end.parse_error()[0].message)
with open("/proc/self/status") as status:
    [caught] = [int(line.split()[1], 16) for line in status if line.startswith("SigCgt")]
print(caught >> signal.SIGSYS - 1 & 1)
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
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    return str(tmp_path / "file" / "home")


@pytest.fixture(scope="module")
def pocl():
    pytest.importorskip("gi")
    log = launch(f"{SOURCE} ! clthreshold device=cpu", {"GST_DEBUG": "cl:4"}).stderr
    if "opened pthread-" not in log and "opened cpu-" not in log:
        pytest.skip("The CPU's driver is not PoCL")


@pytest.fixture
def disks(pocl, read_only, tmp_path):
    """An environment with the folders of DISKS, and no usable one."""
    for name in ("noexec", "full", "good"):
        (tmp_path / name).mkdir()
    return preloaded(tmp_path, DISKS) | {"HOME": read_only, "TMPDIR": str(tmp_path / "noexec")}


def open_cpu(env, *arguments):
    command = [sys.executable, "-c", OPENER, *arguments]
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=300, check=False
    )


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
    assert f"cache folder {read_only}/.cache/pocl/kcache cannot be written" in done.stderr
    assert "Set POCL_CACHE_DIR" in done.stderr


def test_a_spare_cache_is_one_that_works(disks, tmp_path):
    """The usual folder and the temporary one are both noexec."""
    folders = {"HOME": str(tmp_path / "noexec"), "XDG_RUNTIME_DIR": str(tmp_path / "good")}
    done = open_cpu(disks | folders)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("good/**/*.so"))
    assert not list(tmp_path.glob("noexec/**/*.so"))


@pytest.mark.parametrize(
    ("cache", "spare", "hands_off", "argument", "cause"),
    [
        ("noexec", "full", "", "", "mounted noexec"),
        ("full", "noexec", "", "", "full disk"),
        ("noexec", "good", "cache", "", "mounted noexec"),
        ("noexec", "good", "", "list", "mounted noexec"),
    ],
)
def test_a_cache_that_pocl_would_abort_on(
    cache, spare, hands_off, argument, cause, disks, tmp_path
):
    folders = {"POCL_CACHE_DIR": str(tmp_path / cache), "TMPDIR": str(tmp_path / spare)}
    done = open_cpu(disks | folders | {"GST_CL_HANDS_OFF": hands_off}, argument)
    assert done.returncode == 1
    assert f"cache folder {tmp_path / cache} " in done.stderr
    assert f"{cause}. Set POCL_CACHE_DIR" in done.stderr


def test_no_library_calls_setenv():
    """It can free the variables under another thread's getenv()."""
    libraries = [path for path in BUILD.glob("gst/*/lib*.so") if path.exists()]
    assert len(libraries) >= 3
    imports = subprocess.check_output(["nm", "-D", "-u", *libraries], text=True)
    assert not re.findall(r"\w*(?:setenv|putenv|clearenv)\b", imports)


@pytest.mark.parametrize(("hands_off", "caught"), [("exit,cuda,cache", "0"), ("signals", "1")])
def test_who_has_the_signals(hands_off, caught, pocl):
    """LLVM catches SIGSYS, unless its handlers are taken back."""
    assert open_cpu(os.environ | {"GST_CL_HANDS_OFF": hands_off}).stdout.strip() == caught


@pytest.mark.parametrize(("hands_off", "waits"), [("signals,cuda,cache", True), ("exit", False)])
def test_whether_exit_waits(hands_off, waits, pocl, tmp_path):
    source = f"""int clBuildProgram () {{
      dprintf (1, "begun\\n"); usleep ({500_000 if waits else 60_000_000}); dprintf (1, "ended\\n");
      return -11; }}"""
    with subprocess.Popen(
        [sys.executable, "-c", OPENER, "exit"],
        env=preloaded(tmp_path, source) | {"GST_CL_HANDS_OFF": hands_off},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as run:
        assert run.stdout.readline() == "begun\n"
        assert ("ended" in run.communicate("exit\n")[0]) == waits
    assert run.returncode == 0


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


WORKERS = """
import os
import gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst

Gst.init(None)
element = Gst.parse_launch("clthreshold device=cpu")
element.set_state(Gst.State.READY)
cores = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
print(sorted(min(own) for own in cores if own != os.sched_getaffinity(0)))
element.set_state(Gst.State.NULL)
"""


@pytest.mark.parametrize(
    ("env", "tied"),
    [({}, True), ({"GST_CL_HANDS_OFF": "cores"}, False), ({"POCL_MAX_PTHREAD_COUNT": "3"}, False)],
)
def test_each_worker_has_a_core(env, tied, pocl):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("there is only one core")
    told = subprocess.check_output(
        [sys.executable, "-c", WORKERS],
        env=os.environ | {"POCL_MAX_PTHREAD_COUNT": "2"} | env,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        text=True,
    )
    assert told.strip() == str(cores if tied else [])
