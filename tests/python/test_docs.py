# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's launch lines run, and its tables, links and versions are right."""

import re
import select
import shutil
import signal
import subprocess
import threading
import time

import pytest
from running import ROOT, Gst, gi, need, output_of, play

README = ROOT / "README.md"
PAGES = [README, ROOT / "NEWS.md", *sorted((ROOT / "docs").glob("*.md"))]
MAN_PAGE = ROOT / "gst" / "tool" / "gst-clvision-1.0.1"
CAMERA = "rtsp://camera.example/stream"
ELEMENTS = [
    feature.get_name()
    for plugin in ("clvision", "clvisionmedia")
    for feature in Gst.Registry.get().get_feature_list_by_plugin(plugin)
]


def blocks(language, start="", manual_marks=()):
    return [
        pytest.param(
            block, id=f"{page.stem}-{number}", marks=() if page == README else manual_marks
        )
        for page in PAGES
        for number, block in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)
        )
        if block.startswith(start)
    ]


@pytest.fixture
def camera(street):
    """Serves the street on loopback."""
    try:
        gi.require_version("GstRtspServer", "1.0")
    except ValueError:
        pytest.skip("GStreamer's RTSP server is missing")
    from gi.repository import GLib, GstRtspServer

    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        f"( filesrc location={street} ! qtdemux ! h264parse ! rtph264pay name=pay0 )"
    )
    server.get_mount_points().add_factory("/stream", factory)
    source, loop = server.attach(None), GLib.MainLoop()
    threading.Thread(target=loop.run, daemon=True).start()
    yield f"rtsp://127.0.0.1:{server.get_bound_port()}/stream"
    GLib.source_remove(source)
    loop.quit()


def expect_event(script, folder):
    with subprocess.Popen(
        ["bash", "-c", f"exec {script}"], stdout=subprocess.PIPE, bufsize=0, cwd=folder
    ) as run:
        log, deadline = b"", time.monotonic() + 60
        while b"motion_begin" not in log and time.monotonic() < deadline and run.poll() is None:
            if select.select([run.stdout], [], [], 1)[0]:
                log += run.stdout.read(65536)
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=30)
    assert b"motion_begin" in log


def run_script(script, clip, folder):
    shutil.copy(clip, folder / "camera.mp4")
    [kernel] = blocks("c", "/* edges.cl")
    (folder / "edges.cl").write_text(kernel.values[0])
    script = script.replace("autovideosink", "fakesink")
    log = output_of("bash", "-e", "-c", script, cwd=folder)
    assert log.count("Got EOS") == script.count("gst-launch-1.0")
    return log


def count_frames(path):
    """It must be 4:2:0."""
    frames = []
    line = f"filesrc location={path} ! decodebin ! video/x-raw,format=I420"
    play(line, each=lambda _: frames.append(None))
    return len(frames)


@pytest.mark.parametrize("script", blocks("sh", "gst-launch-1.0", pytest.mark.full))
def test_launch_line(script, street, still, tmp_path, request):
    need("x264enc", "avdec_h264")
    if CAMERA in script:
        expect_event(script.replace(CAMERA, request.getfixturevalue("camera")), tmp_path)
        return

    if "yolox_nano.onnx" in script:
        need("clclassify")
        from detectors import build

        build(tmp_path / "yolox_nano.onnx", red=2, classes=80)

    log = run_script(script, street, tmp_path)
    if " -m " in script and "clmotion" in script:
        assert "motion_begin" in log
    for name in re.findall(r"filesink location=(\S+\.(?:mp4|ts))", script):
        frames = count_frames(tmp_path / name)
        assert 100 < frames < 250 if "gate=true" in script else frames == 300
    if "gate=true" in script:
        run_script(script, still, tmp_path)


@pytest.mark.parametrize("script", blocks("python", "norm."))
def test_python(script):
    norm = Gst.ElementFactory.make("clyuvnorm")
    exec(script, {"Gst": Gst, "norm": norm})
    assert list(norm.props.mean) == [123.675, 116.28, 103.53]
    assert list(norm.props.std) == [255]


def describe(element, spec):
    """Returns a property's default and its values, as the manual writes them."""
    if spec.name == "password":
        return "write-only", "text"
    value = element.get_property(spec.name)
    if spec.value_type.name == "GstFraction":
        return f"{value.num:g}/{value.denom:g}", "fraction"
    if hasattr(spec, "enum_class"):
        values = spec.enum_class.__enum_values__.values()
        nicks = [v.value_nick for v in values]
        return f"`{value.value_nick}`", ", ".join(f"`{nick}`" for nick in nicks)
    if isinstance(value, bool):
        return str(value).lower(), "true, false"
    if spec.name == "color" and isinstance(value, int):
        return f"{value:#x}", "ARGB"
    if isinstance(value, int | float):
        top = "or more" if spec.maximum >= 2**31 - 1 else f"to {spec.maximum:.10g}"
        return f"{value:g}", f"{spec.minimum:g} {top}"
    if value is None and spec.value_type.name == "GstStructure":
        return "unset", "structure"
    if isinstance(value, Gst.Structure):
        return "empty" if value.n_fields() == 0 else value.to_string(), "structure"
    if spec.value_type.name == "GStrv":
        return "empty" if not value else str(value), "strings"
    if value is None:
        return "unset", "text"
    if isinstance(value, str):
        return f"`{value}`", "text"
    return f"`<{value[0]:g}>`" if len(value) else "empty", "array"


def table(section):
    manual = (ROOT / "docs" / "elements.md").read_text()
    text = re.search(f"^## {section}\n(.*?)(?=^## |\\Z)", manual, re.S | re.M)[1]
    rows = re.search(r"^\| Property .*?\n\n", text, re.S | re.M)[0]
    return {
        name: tuple(cells)
        for name, *cells in re.findall(r"^\| `(.+?)` \| (.+?) \| (.+?) \|", rows, re.M)
    }


@pytest.mark.parametrize("name", [*ELEMENTS, "clclassify"])
def test_property_table(name):
    need(name)
    element = Gst.ElementFactory.make(name)
    ours = [s for s in element.list_properties() if s.owner_type.name.startswith("GstCl")]
    shared = table("Every element") if element.find_property("device") else {}
    assert shared | table(name) == {s.name: describe(element, s) for s in ours}


def prose(page):
    """Its lines, but for code and tables."""
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    return [line for line in text.splitlines() if not line.startswith("|")]


def anchors(page):
    headings = [line.lstrip("# ").lower() for line in prose(page) if line.startswith("#")]
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_links():
    assert len(ELEMENTS) == 18
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


@pytest.mark.parametrize("page", [*PAGES, MAN_PAGE], ids=lambda page: page.name)
def test_prose_is_wrapped(page):
    assert [line for line in prose(page) if len(line) > 120] == []


def test_the_news_start_with_this_version():
    newest = re.search(r"^## (\d+\.\d+\.\d+)", (ROOT / "NEWS.md").read_text(), re.M)[1]
    assert Gst.Registry.get().find_plugin("clvision").get_version() == newest


def test_later_elements_say_since_when():
    """That is the oldest version in whose news they are named."""
    news = re.findall(
        r"^## (\d+\.\d+)(.*?)(?=^## |\Z)", (ROOT / "NEWS.md").read_text(), re.S | re.M
    )
    sources = "".join(path.read_text() for path in (ROOT / "gst").rglob("*.c"))
    comments = dict(re.findall(r"SECTION:element-(\w+)(.*?)\*/", sources, re.S))
    assert comments.keys() == {*ELEMENTS, "clclassify"}
    for name, comment in comments.items():
        *_, first = (version for version, text in news if f"`{name}`" in text)
        assert re.findall(r"Since: (\S+)", comment) == ([] if first == "0.1" else [first]), name


def test_the_programs_private_functions():
    def calls(text):
        return set(re.findall(r"\b_?gst_cl_[a-z_]+", text))

    used = calls("".join(path.read_text() for path in (ROOT / "gst" / "tool").rglob("*.[ch]")))
    public = calls((ROOT / "docs" / "embedding.md").read_text())
    page = (ROOT / "docs" / "architecture.md").read_text()
    listed = calls(re.search("^## The program\n.*?^## ", page, re.S | re.M)[0])
    assert used - public == listed and len(listed) <= 12
