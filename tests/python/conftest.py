# SPDX-License-Identifier: LGPL-2.1-or-later
"""What several test files share."""

import pytest


@pytest.fixture(scope="session")
def street(tmp_path_factory):
    """The demo's scene as H.264: a walker, a change of light, and a car."""
    import scene
    from running import encode

    path = tmp_path_factory.mktemp("clips") / "street.mp4"
    encode(
        scene.frames(), scene.WIDTH, scene.HEIGHT, "x264enc speed-preset=veryfast ! mp4mux", path
    )
    return path


@pytest.fixture(scope="session")
def still(tmp_path_factory):
    """Three seconds of H.264 in which nothing moves."""
    from running import launch

    path = tmp_path_factory.mktemp("clips") / "still.mp4"
    launch(
        "videotestsrc pattern=smpte75 num-buffers=90 ! video/x-raw,format=I420,width=640,height=360"
        f" ! x264enc ! mp4mux ! filesink location={path}"
    )
    return path


@pytest.fixture(scope="session")
def yard(tmp_path_factory):
    """A small recording with two events, as program.py describes."""
    from program import film

    return film(tmp_path_factory.mktemp("clips") / "yard.mp4")


def pytest_sessionfinish(session, exitstatus):
    """Tells Meson that a file which skipped itself whole was skipped."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = 77
