# SPDX-License-Identifier: LGPL-2.1-or-later
"""The page for days of footage: cameras, clock times, counts and open events."""

import json
import os
from datetime import datetime, timedelta

import pytest
from camera import Camera
from pages import address, choices, choose, click, find, open_page, settle, shown, texts
from program import RATE, Running, coded, run
from reports import ENDLESS, UTC, await_true, query, refresh, table, take, write_journal

BERLIN = os.environ | {"TZ": "Europe/Berlin"}


def after(time, seconds):
    return (datetime.fromisoformat(time) + timedelta(seconds=seconds)).isoformat()


def write_files(folder, files):
    """A journal of recordings. Each has its start, its view, and seconds at which things cross."""
    lines = [{"type": "report", "version": 1}]
    for reading, (name, (start, view, crossings)) in enumerate(files.items(), 1):
        own = [
            {"type": "reading", "source": f"file:///{reading} 1 1 0-", "pieces": [name]},
            {"type": "view", "upright-lines": [], "level-lines": []} | view,
            {"type": "watched", "time": start, "start": 0, "end": 3600},
        ]
        for number, (at, direction) in enumerate(crossings, 1):
            when = {"time": after(start, at)}
            crossing = {"id": number, "line": "gate", "direction": direction, "category": "vehicle"}
            own += [
                {"type": "crossing", "at": at} | crossing | when,
                {"type": "end", "event": number, "start": at, "end": at} | when,
            ]
        done = {"status": "complete", "events": len(crossings), "seconds": 3600, "time": start}
        own.append({"type": "done"} | done)
        lines += [line | {"input": name, "reading": reading} for line in own]
    folder.mkdir(exist_ok=True)
    (folder / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture(scope="module")
def week(still, tmp_path_factory):
    """The drive has a line named gate that stands upright, and the lane one that is level."""
    folder = tmp_path_factory.mktemp("week")
    drive, lane = {"upright-lines": ["gate", "unused"]}, {"level-lines": ["gate"]}
    rush = [(2000, "left"), (2800, "left"), (3000, "right")]
    files = {
        "card/drive_20260301_070000.mp4": ("2026-03-01T07:00:00+00:00", drive, rush),
        "card/drive_20260301_080000.mp4": ("2026-03-01T08:00:00+00:00", drive, [(9, "left")]),
        "card/drive_20260301_230000.mp4": ("2026-03-01T23:00:00+00:00", drive, [(60, "right")]),
        "card/drive_20260302_050000.mp4": ("2026-03-02T05:00:00+00:00", drive, [(60, "right")]),
        "card/drive_20260302_230000.mp4": ("2026-03-02T23:00:00+00:00", drive, [(60, "left")]),
        "card/drive_20260303_120000.mp4": ("2026-03-03T12:00:00+00:00", drive, []),
        "card/lane/2026-03-01/07-00-00.mp4": ("2026-03-01T07:00:00+00:00", lane, [(5, "down")]),
        "card/lane/2026-03-01/08-00-00.mp4": ("2026-03-01T08:00:00+00:00", lane, []),
    }
    write_files(folder, files)
    refresh(folder, folder / "card/none.mp4", env=UTC, status=1)
    return folder


def test_a_camera_has_one_lane(browser, week):
    page = open_page(browser, week, day="2026-03-01")
    assert texts(page, ".lane .name") == ["card/drive", "card/lane"]
    assert "2 files had no event." in texts(page, "#watched")[0]
    choose(page, "camera", "card/lane")
    assert texts(page, ".lane .name, .card b") == ["card/lane", "07:00:05"]


@pytest.mark.parametrize(
    "cameras",
    [
        [["ch1_20260301071445.mp4", "ch1_20260302080000.mp4"], ["ch2_20260301071445.mp4"]],
        [["20260301_071445_cam101.mp4", "20260301_081445_cam101.mp4"], ["20260301_0_cam102.mp4"]],
        [["a/door-1772349285-0001.mkv", "a/door-1772359285-0002.mp4"], ["b/door-1772349285.mp4"]],
        [["DCIM/IMG_0001.MP4", "DCIM/IMG_0002.MP4"], ["cam1.mp4"], ["cam2.mp4"]],
        [["2026-03-01/07/yard/14.45.mp4", "2026-03-02/07/yard/00.10.mp4"], ["2026-03-01/x.mp4"]],
    ],
)
def test_files_are_one_camera_if_only_their_times_differ(cameras, browser, week):
    script = """return arguments[0].map((input) =>
        window.eval('findCameraKey')({ input, extent: ['2026-03-01T07:14:45Z'] }))"""
    page = open_page(browser, week)
    keys = [set(page.execute_script(script, names)) for names in cameras]
    assert len(set.union(*keys)) == sum(map(len, keys)) == len(cameras)


def test_counts_are_of_all_the_chosen_days(browser, week):
    page = open_page(browser, week)
    assert texts(page, ".chart h3") == ["gatecard/drive", "unusedcard/drive", "gatecard/lane"]
    assert texts(page, ".ways span") == ["4 left", "3 right", "0 left", "0 right", "0 up", "1 down"]
    assert texts(page, ".when")[0] == (
        "Sun 1 Mar 2026 to Tue 3 Mar 2026. Busiest hour: 4, from Sun 1 Mar, 07:30."
    )
    click(page, ".chart summary")
    assert texts(page, "tbody tr > *") == [
        *("Total", "4", "3", "7"),
        *("vehicle", "4", "3", "7"),
        *("Sun 1 Mar 2026", "3", "2", "5"),
        *("Mon 2 Mar 2026", "1", "1", "2"),
        *("Tue 3 Mar 2026", "0", "0", "0"),
    ]
    # No event has a category, but the counts have.
    assert choices(page, "category") == ["All", "vehicle"]


def test_a_range_of_times_may_span_midnight(browser, week):
    page = open_page(browser, week)
    for name, time in ("from", "22:00"), ("to", "06:00"):
        page.execute_script(
            "arguments[0].value = arguments[1];"
            "arguments[0].dispatchEvent(new Event('change', { bubbles: true }))",
            find(page, f"[name={name}]")[0],
            time,
        )
        settle(page)
    assert address(page) == {"from": "22:00", "to": "06:00"}
    assert texts(page, ".card b") == ["23:01:00", "05:01:00", "23:01:00"]
    assert texts(page, ".ways span")[:2] == ["1 left", "2 right"]
    choose(page, "day", "Sun 1 Mar 2026")
    assert texts(page, ".card b") == ["23:01:00", "05:01:00"]
    assert texts(page, ".ways span")[:2] == ["0 left", "2 right"]

    page = open_page(browser, week, **{"from": "07:40", "to": "08:30"})
    assert texts(page, ".card b") == ["07:46:40", "07:50:00", "08:00:09"]


def test_a_camera_has_its_newest_first(browser, still, tmp_path):
    write_journal(tmp_path, [{}] * 3, step=50_000)
    refresh(tmp_path, still, env=UTC)
    page = open_page(browser, tmp_path)
    assert texts(page, ".card b") == ["03:46:40", "13:53:20", "00:00:00"]
    choose(page, "order", "Oldest first")
    assert texts(page, ".card b") == ["00:00:00", "13:53:20", "03:46:40"]


def test_long_names_differ_where_they_are_seen(browser, still, tmp_path):
    names = [
        f"warehouse north side {place} overlooking the loading bay and the yard, camera {n}.mp4"
        for place in ("roof", "mast")
        for n in (1, 2)
    ]
    start = "2026-03-01T07:00:00+00:00"
    write_files(tmp_path, {name: (start, {}, [(5, "up")]) for name in names})
    refresh(tmp_path, still, env=UTC)
    page = open_page(browser, tmp_path, day="2026-03-01")
    assert len({name[:36] for name in texts(page, ".card [title]")}) == 4
    assert sorted(texts(page, ".lane .name")) == sorted(names)
    for name in find(page, ".lane .name"):
        assert name.get_property("scrollWidth") <= name.get_property("clientWidth")


def test_the_end_of_summer_time(browser, tmp_path):
    """The clock goes from 03:00 back to 02:00 between the first pass and the second."""
    video, report = take(tmp_path / "in.mp4", end=14), tmp_path / "r"
    options = ["--lines", "0.5,0,0.5,1", "--interval", "60", "--start", "2026-10-25T00:59:53Z"]
    run("--report", report, *options, video, env=BERLIN)

    def read_tables():
        """Another zone does not know by which offset the first hour ended."""
        counts = [r | {"to": datetime.fromisoformat(r["to"])} for r in table(report, "counts")]
        return {"counts": counts} | {name: table(report, name) for name in ("events", "objects")}

    tables = read_tables()
    assert [(r["from"][11:], r["count"], float(r["seconds"])) for r in tables["counts"][1::2]] == [
        ("02:00:00.000+02:00", "1", pytest.approx(7, abs=0.1)),
        ("02:00:00.000+01:00", "1", pytest.approx(7, abs=0.1)),
    ]

    # A run in another zone moves nothing.
    for env in BERLIN, os.environ | {"TZ": "America/Los_Angeles"}:
        run("--report", report, *options, video, env=env)
        assert read_tables() == tables
        page = open_page(browser, report)
        assert texts(page, ".card b") == ["02:59:55 +02:00", "02:00:02 +01:00"]
        assert texts(page, "tbody th")[1:] == ["02:00 +02:00", "02:00 +01:00"]
        ticks = texts(page, "#lanes .axis span")
        assert ticks[0].startswith("02:59:5") and ticks[-1].startswith("02:00:0")


def test_a_takeover_in_another_zone_moves_nothing(tmp_path, still):
    write_journal(tmp_path, [{}])
    refresh(tmp_path, still, env=BERLIN)
    assert table(tmp_path, "events")[0]["time"] == "2026-03-01T00:00:00.000+00:00"


def test_an_open_event(browser, tmp_path):
    report, video = tmp_path / "r", take(tmp_path / "in.mp4", **ENDLESS)
    run("--to", "1", video)
    with Camera(coded(video), RATE) as camera, Running("--report", report, camera.uri) as program:
        program.expect("begin")
        await_true(lambda: query(report, "SELECT id FROM objects"))
        # The page is then made at once, and not in half a minute.
        (report / "report.sqlite").unlink()
        await_true(lambda: '"open":[{' in (report / "index.html").read_text())
        page = open_page(browser, report)
        assert shown(page) == 1 and "still open" in texts(page, ".card .length")[0]
        assert find(page, ".lane path.open")[0].get_attribute("d")
        click(page, ".card .screen")
        assert "still open" in texts(page, ".notice")[0]
        click(page, "#tabs a", "Objects")
        assert "still there" in texts(page, ".card .length")[0]
