# SPDX-License-Identifier: LGPL-2.1-or-later
"""Installs from a release archive, from a clone and as a subproject, and uses what is left."""

import csv
import json
import os
import re
import shutil
import sys

import pytest
from running import BUILD, ROOT, output_of

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")

# Seconds for an optimised build, or for a first run, whose kernels are in no cache.
COLD_TIMEOUT = 1200
PACKAGE = {"package-name": 'A packager\'s "vision"', "package-origin": "https://example.invalid/a"}
PARENT = """
project('parent', 'c')
add_test_setup('own', is_default: true)
cl_dep = dependency('gstreamer-cl-1.0', fallback: 'gst-clvision')
shared_module('gstown', 'own-element.c', dependencies: cl_dep,
  install: true, install_dir: 'lib/gstreamer-1.0', install_rpath: '$ORIGIN/..')
"""


def symbols(binary, which):
    lines = output_of("nm", "-D", f"--{which}-only", binary).splitlines()
    linkers = {"_init", "_fini", "_end", "_edata", "__bss_start"}
    return {line.split()[-1] for line in lines} - linkers


def exports(library):
    """Those with an underscore are for the plugin alone."""
    return {name for name in symbols(library, "defined") if not name.startswith("_gst_cl_")}


def environment(lib, folder):
    return {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"} | {
        "GST_PLUGIN_PATH": str(lib / "gstreamer-1.0"),
        "GST_REGISTRY": str(folder / "registry"),
        "PKG_CONFIG_PATH": f"{lib / 'pkgconfig'}:{os.environ.get('PKG_CONFIG_PATH', '')}",
    }


def onnx_options():
    """Finds ONNX Runtime where the build that is being tested did."""
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    return [f"-D{o['name']}={o['value']}" for o in options if o["name"] in ("onnx", "onnx_prefix")]


def check_the_private_library(prefix):
    [private] = prefix.rglob("libgstclbase*")
    assert private.parent == prefix / "lib" / "gst-clvision" and not private.is_symlink()

    users = [*prefix.glob("lib/gstreamer-1.0/*"), *prefix.glob("bin/*")]
    imports = set().union(*(symbols(user, "undefined") for user in users))
    ours = {name for name in imports if "gst_cl_" in name}
    public = symbols(prefix / "lib" / "libgstcl-1.0.so", "defined")
    assert symbols(private, "defined") == ours - public
    assert "gst_cl_transform_get_type" in ours


def check_the_packages(lib, env):
    for plugin in (lib / "gstreamer-1.0").glob("libgstclvision*"):
        about = output_of("gst-inspect-1.0", plugin.stem.removeprefix("libgst"), env=env)
        assert str(plugin) in about
        assert all(f" {value}\n" in about for value in PACKAGE.values())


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


def unpack_release(checkout, work, options):
    """Makes the release archive, and returns the folder into which it unpacks."""
    output_of("meson", "setup", work / "dist", checkout, *options)
    output_of("meson", "dist", "-C", work / "dist", "--no-tests", "--formats=gztar")
    [archive] = (work / "dist" / "meson-dist").glob("*.tar.gz")
    shutil.unpack_archive(archive, work / "unpacked")
    [source] = (work / "unpacked").iterdir()
    return source


@pytest.mark.full
def test_a_release_does_the_main_job(repository, street, tmp_path):
    """It is installed by the manual's commands, and used by one who has nothing else set up."""
    work, prefix, home = tmp_path / "work", tmp_path / "prefix", tmp_path / "home"
    options = [f"--prefix={prefix}", "-Dtests=disabled", *onnx_options()]

    output_of("git", "clone", repository, work / "checkout")
    source = unpack_release(work / "checkout", work, options)
    version = source.name.removeprefix("gst-clvision-")
    shutil.rmtree(work / "checkout")
    output_of("meson", "setup", "build-install", *options, cwd=source)
    output_of("meson", "install", "-C", "build-install", cwd=source, timeout=COLD_TIMEOUT)
    shutil.rmtree(work)

    home.mkdir()
    shutil.copy(street, home / "camera.mp4")
    driver = {name: os.environ[name] for name in os.environ if name.startswith(("OCL_", "RUSTICL"))}
    env = driver | {"HOME": str(home), "PATH": f"{prefix / 'bin'}:{os.defpath}"}

    def run(line):
        return output_of(*line.split(), env=env, cwd=home, timeout=COLD_TIMEOUT)

    assert run("gst-clvision-1.0 --version") == f"gst-clvision-1.0 {version}\n"
    assert run("gst-clvision-1.0 --report report camera.mp4").count(": event ") == 2
    report = home / "report"
    assert "</html>" in (report / "index.html").read_text()
    for table, columns in ("events", ["clip", "snapshot"]), ("objects", ["picture"]):
        rows = list(csv.DictReader((report / f"{table}.csv").read_text().splitlines()))
        files = [report / row[column] for row in rows for column in columns]
        assert len(rows) == 2 and all(file.is_file() and file.stat().st_size for file in files)

    [plugins] = {plugin.parent for plugin in prefix.rglob("libgstclvision*.so")}
    env["GST_PLUGIN_PATH"] = str(plugins)
    log = run("gst-launch-1.0 -m clsrc uri=camera.mp4 ! cldecode ! clmotion ! fakesink")
    assert (log.count("motion_begin"), log.count("motion_finished")) == (2, 2)


@pytest.mark.parametrize("origin", ["archive", pytest.param("clone", marks=pytest.mark.full)])
def test_install(origin, repository, street, tmp_path):
    work, prefix = tmp_path / "work", tmp_path / "prefix"
    source, lib = work / "source", prefix / "lib"
    options = [f"--prefix={prefix}", "--libdir=lib", "-Dtests=disabled", "-Dbuildtype=plain"]
    options += [f"-D{name}={value}" for name, value in PACKAGE.items()] + onnx_options()

    output_of("git", "clone", repository, source)
    if origin == "archive":
        source = unpack_release(source, work, options)
    output_of("meson", "setup", work / "build", source, *options)
    output_of("meson", "install", "-C", work / "build")
    for example in ("own-context.c", "own-element.c"):
        shutil.copy(source / "docs" / "examples" / example, tmp_path)
    shutil.rmtree(work)

    env = environment(lib, tmp_path)
    check_the_private_library(prefix)
    check_the_packages(lib, env)
    about = output_of("gst-inspect-1.0", "clvision", env=env)
    assert str(prefix) in about
    assert "15 elements" in about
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

    # Under a prefix that has been moved, each still finds its libraries.
    moved = prefix.rename(tmp_path / "moved")
    env = environment(moved / "lib", moved)
    check_the_packages(moved / "lib", env)
    del env["GST_PLUGIN_PATH"]
    assert output_of(moved / "bin" / "gst-clvision-1.0", street, env=env).count(": event ") == 2


@pytest.mark.parametrize("builds", [False, pytest.param(True, marks=pytest.mark.full)])
def test_subproject(builds, repository, tmp_path):
    parent, build, prefix = tmp_path / "parent", tmp_path / "build", tmp_path / "prefix"
    options = [f"--prefix={prefix}", "--libdir=lib", "--force-fallback-for=gst-clvision"]

    output_of("git", "clone", repository, parent / "subprojects" / "gst-clvision")
    shutil.copy(ROOT / "docs" / "examples" / "own-element.c", parent)
    (parent / "meson.build").write_text(PARENT)
    output_of("meson", "setup", build, parent, "-Dbuildtype=plain", *options)
    assert json.loads(output_of("meson", "introspect", "--tests", build)) == []
    if not builds:
        return

    output_of("meson", "install", "-C", build)
    shutil.rmtree(build)
    check_the_private_library(prefix)
    pixels = frames("clthreshold ! owninvert", environment(prefix / "lib", tmp_path), tmp_path)
    assert set(pixels) == {0, 255}
