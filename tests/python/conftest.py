# SPDX-License-Identifier: LGPL-2.1-or-later
"""What several test files share."""

from types import SimpleNamespace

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


@pytest.fixture(scope="session")
def crossroads(tmp_path_factory):
    """The `path` of a recording of a junction, and its `trips`. One waits, and one turns round."""
    from junction import Trip, film

    trips = [
        Trip(1, "west", "east"),
        Trip(2.8, "east", "west"),
        Trip(4.9, "north", "west"),
        Trip(5.9, "south", "east"),
        Trip(7.5, "west", "west"),
        Trip(9.5, "south", "north", wait=2),
        Trip(12.2, "west", "north"),
        Trip(14.9, "east", "south"),
    ]
    path = film(tmp_path_factory.mktemp("clips") / "crossroads.mp4", trips, 20)
    return SimpleNamespace(path=path, trips=trips)


@pytest.fixture(
    scope="session", params=["Chromium", pytest.param("Firefox", marks=pytest.mark.full)]
)
def driver(request):
    from pages import start

    with start(request.param) as started:
        yield started


@pytest.fixture
def browser(driver):
    """The test fails if a script has, where the browser tells that."""
    yield driver
    log = driver.get_log("browser") if driver.name != "firefox" else []
    assert not [line for line in log if line["level"] == "SEVERE" and line["source"] != "network"]


def reports_of(config, *outcomes):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    return [report for outcome in outcomes for report in stats.get(outcome, [])]


def pytest_terminal_summary(terminalreporter, config):
    """Prints what tests/tally.py reads. A test that is known to fail counts as skipped."""
    skipped = reports_of(config, "skipped", "xfailed")
    for report in skipped:
        reason = report.wasxfail if hasattr(report, "wasxfail") else report.longrepr[2]
        terminalreporter.write_line(f"SKIP {report.nodeid}: {reason.removeprefix('Skipped: ')}")
    # A test's teardown can fail after the test has passed.
    failed = {report.nodeid for report in reports_of(config, "failed", "error")}
    passed = {report.nodeid for report in reports_of(config, "passed", "xpassed")} - failed
    terminalreporter.write_line(
        f"TALLY passed={len(passed)} failed={len(failed)} skipped={len(skipped)}"
    )


def pytest_sessionfinish(session, exitstatus):
    """Exits with 77, which Meson takes for a skip, if no test ran."""
    is_clean = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_clean and not session.config.option.collectonly:
        session.exitstatus = 0 if reports_of(session.config, "passed", "xpassed") else 77
