# SPDX-License-Identifier: LGPL-2.1-or-later
"""Installs from a release archive and from a clone, and uses what is left."""

import os
import re
import shutil
import sys

import pytest
from running import ROOT, output_of

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")


def exports(library):
    """Those with an underscore are for the plugin alone."""
    lines = output_of("nm", "-D", "--defined-only", library).splitlines()
    names = {name for _, kind, name in map(str.split, lines) if kind == "T"} - {"_init", "_fini"}
    return {name for name in names if not name.startswith("_gst_cl_")}


def frames(elements, env, folder):
    line = (
        "gst-launch-1.0 videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=48,height=32"
        f" ! {elements} ! filesink location=frames"
    )
    output_of(*line.split(), env=env, cwd=folder)
    return (folder / "frames").read_bytes()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The URL of a repository that holds the working tree, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    listing = output_of(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    )
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "The working tree"]):
        output_of("git", *command, cwd=folder)
    return folder.as_uri()


@pytest.mark.parametrize("origin", ["archive", pytest.param("clone", marks=pytest.mark.full)])
def test_install(origin, repository, street, tmp_path):
    work, prefix = tmp_path / "work", tmp_path / "prefix"
    source, lib = work / "source", prefix / "lib"
    options = [f"--prefix={prefix}", "--libdir=lib", "-Dtests=disabled", "-Dbuildtype=plain"]

    output_of("git", "clone", repository, source)
    if origin == "archive":
        output_of("meson", "setup", work / "dist", source, *options)
        output_of("meson", "dist", "-C", work / "dist", "--no-tests", "--formats=gztar")
        [archive] = (work / "dist" / "meson-dist").glob("*.tar.gz")
        shutil.unpack_archive(archive, work / "unpacked")
        [source] = (work / "unpacked").iterdir()
    output_of("meson", "setup", work / "build", source, *options)
    output_of("meson", "install", "-C", work / "build")
    for example in ("own-context.c", "own-element.c"):
        shutil.copy(source / "docs" / "examples" / example, tmp_path)
    shutil.rmtree(work)

    env = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"} | {
        "GST_PLUGIN_PATH": str(lib / "gstreamer-1.0"),
        "GST_REGISTRY": str(tmp_path / "registry"),
        "PKG_CONFIG_PATH": f"{lib / 'pkgconfig'}:{os.environ.get('PKG_CONFIG_PATH', '')}",
    }
    about = output_of("gst-inspect-1.0", "clvision", env=env)
    assert str(prefix) in about
    assert "11 elements" in about
    assert "3 elements" in output_of("gst-inspect-1.0", "clvisionmedia", env=env)
    needs = output_of("readelf", "-d", lib / "gstreamer-1.0" / "libgstclvisionmedia.so")
    assert "libgstreamer" in needs and "OpenCL" not in needs and "libgstcl-" not in needs
    line = "gst-launch-1.0 -m videotestsrc pattern=ball num-buffers=30 ! clmotion ! fakesink"
    assert "motion_begin" in output_of(*line.split(), env=env)

    # The program finds its own plugin.
    bare = {name: value for name, value in env.items() if name != "GST_PLUGIN_PATH"}
    assert output_of(prefix / "bin" / "gst-clvision-1.0", street, env=bare).count(": event ") == 2
    assert (prefix / "share" / "man" / "man1" / "gst-clvision-1.0.1").exists()

    flags = output_of("pkg-config", "--cflags", "--libs", "gstreamer-cl-1.0", env=env).split()
    paths = [f"-Wl,-rpath,{flag[2:]}" for flag in flags if flag.startswith("-L")]
    output_of("cc", "-Wall", "-Werror", "own-context.c", *flags, *paths, cwd=tmp_path)
    assert output_of(tmp_path / "a.out", env=env).count("pixels move") == 30

    (tmp_path / "own").mkdir()
    plugin = ["-shared", "-fPIC", "-Wl,--no-undefined", "-o", "own/libgstown.so"]
    output_of("cc", "-Wall", "-Werror", *plugin, "own-element.c", *flags, *paths, cwd=tmp_path)
    own = env | {"GST_PLUGIN_PATH": f"{env['GST_PLUGIN_PATH']}:{tmp_path / 'own'}"}
    negative = frames("clthreshold true-value=0 false-value=255", own, tmp_path)
    assert set(negative) == {0, 255}
    assert frames("clthreshold ! owninvert ! clthreshold", own, tmp_path) == negative
    assert frames("identity drop-allocation=true ! owninvert", own, tmp_path) == bytes(
        255 - value for value in frames("identity", own, tmp_path)
    )

    manual = (ROOT / "docs" / "embedding.md").read_text()
    assert exports(lib / "libgstcl-1.0.so") == set(re.findall(r"^\| `(gst_\w+)", manual, re.M))
    assert exports(lib / "gstreamer-1.0" / "libgstclvision.so") == {
        "gst_plugin_clvision_get_desc",
        "gst_plugin_clvision_register",
    }

    if shutil.which("g-ir-scanner") and not os.environ.get("CONDA_PREFIX"):
        env |= {"GI_TYPELIB_PATH": str(lib / "girepository-1.0"), "LD_LIBRARY_PATH": str(lib)}
        script = (
            "import gi; gi.require_version('GstCl', '1.0'); from gi.repository import Gst, GstCl;"
            "Gst.init(None);"
            "element = Gst.ElementFactory.make('clthreshold');"
            "assert isinstance(element, GstCl.Filter) and element.get_cl_context() is None;"
            "print(GstCl.Context.new(None).to_gst_context(True).get_context_type())"
        )
        assert output_of(sys.executable, "-c", script, env=env) == "gst.cl.context\n"
