# SPDX-License-Identifier: LGPL-2.1-or-later
"""The page's objects, and its search by drawing."""

import random
import shlex
import shutil
from collections import Counter

import junction
import pytest
from pages import (
    Keys,
    address,
    answer,
    choose,
    click,
    find,
    found_ids,
    needs_chromium,
    open_page,
    press,
    settle,
    shown,
    stroke,
    texts,
    wait,
)
from program import only, records, run
from reports import UTC, busy_day, refresh, table, write_journal
from running import SCENES

ZONE = "middle: 0.4,0.3,0.6,0.7"


@pytest.fixture(scope="module")
def report(crossroads, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    shapes = ["--lines", junction.LINES, "--zones", ZONE, "--set", "max-duration=6"]
    run("--report", folder, *shapes, "--start", "2026-03-01T07:14:50", crossroads.path, env=UTC)
    return folder


def count(video, *options):
    """What the program counts, for each line or zone: its ids and their directions."""
    found = records(*options, video)
    passes = [(r["line"], r["id"], r["direction"]) for r in only("crossing", found)]
    passes += [(r["zone"], r["id"], "in") for r in only("zone", found) if r["kind"] == "enter"]
    return lambda name: [(number, way) for place, number, way in passes if place == name]


def test_each_object_has_a_card(browser, report):
    page = open_page(browser, report)
    click(page, ".card .dot a", "8 objects")
    assert texts(page, "#shown, #details") == ["8 objects", "in event 1 ×"]
    assert texts(page, ".card b") == [row["time"][11:19] for row in table(report, "objects")]
    assert "object 1 · west right · middle · east right" in texts(page, ".caption")[0]
    assert wait(page, "[...document.querySelectorAll('.pair > img')].every((i) => i.naturalWidth)")
    for path in find(page, ".map .own")[:2]:
        assert path.rect["width"] > 0.8 * find(page, ".map")[0].rect["width"]


def test_an_object_plays_from_where_it_appears(browser, report):
    """The sixth is in a later clip of its event."""
    page = open_page(browser, report, view="objects")
    page.execute_script(
        "addEventListener('playing', ({ target }) => window.first ??="
        " [target.src, target.currentTime], true)"
    )
    click(page, ".card:nth-child(6) .screen")
    source, time = wait(page, "window.first")
    assert "-part2.mp4" in source
    # The event starts within a second of 1 s, so its second clip does at the key frame of 8 s.
    assert 8 + time == pytest.approx(float(table(report, "objects")[5]["start"]), abs=0.5)
    assert wait(page, "document.querySelector('.follower rect')")


def test_each_count_leads_to_its_objects(browser, report):
    page = open_page(browser, report)
    crossings = table(report, "crossings")
    click(page, ".ways a", "3 right")
    wanted = [int(c["id"]) for c in crossings if (c["line"], c["direction"]) == ("west", "right")]
    assert found_ids(page) == sorted(wanted) and len(wanted) == 3

    click(page, ".chart summary")
    assert texts(page, "tbody tr > *") == [
        *("Total", "3", "3", "6"),
        *("07:00", "2", "2", "4"),
        *("07:15", "1", "1", "2"),
    ]
    for number, link in enumerate(texts(page, "td a")):
        page.execute_script("arguments[0].click()", find(page, "td a")[number])
        settle(page)
        [details] = texts(page, "#details")
        # The car that turns round has crossed twice.
        assert shown(page) == int(link) or f"{link} times" in details
        if not find(page, "td a"):
            click(page, ".chart summary")
    click(page, "#details")
    click(page, ".ways a", "8 entered")
    assert shown(page) == 8 and address(page)["zone"] == "middle"


def test_a_drawn_line_counts_as_its_text_does(browser, report, crossroads):
    page = open_page(browser, report)
    click(page, "#tabs a", "Search by drawing")
    assert wait(page, "document.getElementById('scene').naturalWidth") == 320
    assert shown(page) == 8 and not answer(page)
    stroke(page, (0.7, 0.1), (0.72, 0.5), (0.75, 1))
    [text] = texts(page, "#options code")
    assert shlex.split(text) == ["--lines", address(page)["lines"]]

    wanted = count(crossroads.path, *shlex.split(text))("line")
    for _ in range(2):
        assert answer(page) == Counter(way for _, way in wanted) == {"left": 2, "right": 2}
        assert found_ids(page) == sorted(number for number, _ in wanted)
        page.refresh()
        settle(page)
    click(page, "#way-left")
    assert found_ids(page) == sorted(number for number, way in wanted if way == "left")


def test_a_zone_by_touch_on_a_phone(browser, report):
    needs_chromium(browser)
    page = open_page(browser, report, (420, 800), view="search")
    click(page, "#zone-tool")
    for corner in (0.4, 0), (0.6, 0), (0.6, 0.25), (0.4, 0.25):
        stroke(page, corner, kind="touch")
    numbers = [float(n) for n in address(page)["zones"].split(":")[1].split(",")]
    assert numbers == pytest.approx([0.4, 0, 0.6, 0, 0.6, 0.25, 0.4, 0.25], abs=0.01)
    assert [text.split()[0] for text in texts(page, "code")] == ["--zones", "--watch", "--ignore"]
    north = answer(page)["in"]
    assert north == 3

    stroke(page, (0.6, 0.25), (0.7, 0.5), (0.9, 0.9), kind="touch")
    assert address(page)["zones"].count(",") == 7 and answer(page)["in"] > north
    page.back()
    wait(page, f"document.querySelector('.way b').textContent === '{north}'")
    assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_a_line_by_keyboard(browser, report):
    page = open_page(browser, report, view="search")
    page.execute_script("document.getElementById('board').focus()")
    press(page, Keys.LEFT * 15, Keys.UP * 10, Keys.ENTER, Keys.DOWN * 20, Keys.ENTER)
    assert address(page)["lines"] == "line: 0.2,0.3,0.2,0.7"
    assert answer(page) == {"left": 3, "right": 3}
    # The second end goes up to the middle of the road.
    press(page, Keys.TAB, Keys.TAB, Keys.UP * 9)
    assert answer(page) == {"left": 3, "right": 0}
    press(page, Keys.ESCAPE)
    assert "lines" not in address(page) and shown(page) == 8


def test_it_edits_the_shapes_that_were_given(browser, report):
    page = open_page(browser, report, view="search")
    click(page, "#earlier-shapes button", "--zones middle")
    assert answer(page) == {"in": 8, "out": 8}
    name = 'Bob\'s "$(x)" <b>'
    page.execute_script("document.getElementById('shape').select()")
    find(page, "#shape")[0].send_keys(f"{name}: 0,0,0.5,1", Keys.ENTER)
    click(page, "#centre")
    wanted = ["--zones", f"{name}: 0,0,0.5,1", "--set", "anchor=centre"]
    assert shlex.split(texts(page, "code")[0]) == wanted
    click(page, ".option button")
    assert texts(page, ".option button")[0] == "Copied"

    page.execute_script("document.getElementById('shape').select()")
    find(page, "#shape")[0].send_keys("0,0,2,1", Keys.ENTER)
    assert find(page, "#shape:invalid") and address(page)["zones"] == wanted[1]


@pytest.mark.full
def test_overlapping_readings_count_once(browser, crossroads, tmp_path):
    for span in (["--to", "13"], ["--from", "5", "--sensitivity", "0.51"]):
        run("--report", tmp_path, "--lines", junction.LINES, *span, crossroads.path)
    for line in junction.LINES.split(";"):
        page = open_page(browser, tmp_path, view="search", lines=line)
        own = [c for c in table(tmp_path, "crossings") if c["line"] == line.split(":")[0].strip()]
        assert +Counter(answer(page)) == Counter(c["direction"] for c in own)


def measure_agreement(page, video, folder, lines, zones, *more):
    """The passes that only the page or only the program has, and all of the program's."""
    options = [
        word
        for option, shapes in (("lines", lines), ("zones", zones))
        for number, shape in enumerate(shapes)
        for word in (f"--{option}", f"{option}{number}: {shape}")
    ]
    wanted = count(video, "--report", folder, *options, *more)
    open_page(page, folder, view="search")
    totals = Counter()
    for option, shapes in (("lines", lines), ("zones", zones)):
        for number, shape in enumerate(shapes):
            theirs, ours = wanted(f"{option}{number}"), []
            for way in {"lines": ["left", "right", "up", "down"], "zones": ["in"]}[option]:
                changes = {"lines": "", "zones": "", option: shape, "direction": way}
                page.execute_script("window.eval('setFilters')(arguments[0], false)", changes)
                ours += [(found, way) for found in found_ids(page)]
            totals.update({option: len(theirs), f"wrong {option}": len(set(ours) ^ set(theirs))})
    return totals


def draw_shapes(seed, count):
    dice = random.Random(seed)

    def numbers(length):
        return ",".join(f"{dice.random():.3f}" for _ in range(length))

    return [numbers(4) for _ in range(count)], [numbers(4 + n % 3 * 2) for n in range(count)]


@pytest.mark.parametrize("anchor", ["foot", pytest.param("centre", marks=pytest.mark.full)])
def test_any_shape_counts_as_the_program_does(anchor, browser, crossroads, tmp_path):
    shapes = draw_shapes(1, 12)
    totals = measure_agreement(
        browser, crossroads.path, tmp_path, *shapes, "--set", f"anchor={anchor}"
    )
    assert totals["lines"] > 30 and totals["zones"] > 20
    assert totals["wrong lines"] + totals["wrong zones"] <= 0.02 * totals.total()


@pytest.mark.full
def test_real_clips(browser, tmp_path):
    """Each clip's own line is drawn by the mouse. The other shapes are at random."""
    needs_chromium(browser)
    clips = [path.parent for path in sorted(SCENES.parent.glob("clips/*/counts.txt"))]
    if not clips:
        pytest.skip(f"{SCENES.parent / 'clips'} is missing: set CLVISION_SCENES")
    totals = Counter()
    for number, clip in enumerate(clips):
        video, folder = clip / "input.mp4", tmp_path / clip.name
        totals += measure_agreement(browser, video, folder, *draw_shapes(number, 12))

        words = (clip / "counts.txt").read_text().split("\nline ")[1].split()[0]
        x1, y1, x2, y2 = map(float, words.split(","))
        stroke(open_page(browser, folder, view="search"), (x1, y1), (x2, y2))
        theirs = count(video, *shlex.split(texts(browser, "code")[0]))("line")
        wrong = set(found_ids(browser)) ^ {found for found, _ in theirs}
        off = sum(abs(n - [w for _, w in theirs].count(way)) for way, n in answer(browser).items())
        totals.update({"drawn": len(theirs), "wrong drawn": max(len(wrong), off)})
    print(totals)
    for kind in ("drawn", "lines", "zones"):
        assert totals[kind] > 150 and totals[f"wrong {kind}"] <= 0.02 * totals[kind]


def test_an_object_that_stays_past_midnight(browser, still, tmp_path):
    [mouse] = busy_day(1, start=86390, seconds=60)
    write_journal(tmp_path, [{}], others=[mouse], step=2 * 86400)
    refresh(tmp_path, still, env=UTC)
    for day, times in ("2026-03-01", 0), ("2026-03-02", 1):
        page = open_page(browser, tmp_path, view="objects", day=day)
        assert texts(page, ".card b") == ["23:59:50"]
        page = open_page(browser, tmp_path, view="search", day=day, lines="0.5,0,0.5,1")
        assert sum(answer(page).values()) == times


def test_events_of_version_1_have_no_objects(browser, still, tmp_path):
    shutil.copytree(junction.__file__.replace("junction.py", "report-1"), tmp_path / "r")
    refresh(tmp_path / "r", still, env=UTC)
    page = open_page(browser, tmp_path / "r")
    words = "5 events from an earlier release have no objects."
    assert shown(page) == 5 and words in texts(page, "#watched")[0] and not find(page, ".card a")
    click(page, "#tabs a", "Objects")
    assert texts(page, "#gaps") == [words]


@pytest.mark.full
def test_more_objects_than_a_search_takes(browser, still, tmp_path):
    needs_chromium(browser)
    objects = [o for day in range(3) for o in busy_day(40_000, 86400 * day, first=40_000 * day + 1)]
    write_journal(tmp_path, [{}], others=objects, step=3 * 86400)
    refresh(tmp_path, still, env=UTC)
    page = open_page(browser, tmp_path, view="search", lines="0.5,0,0.5,1")
    assert answer(page) == {"left": 40_000, "right": 40_000}
    assert "only the last 2 days" in texts(page, "#gaps")[0]
    choose(page, "day", "Sun 1 Mar 2026")
    assert shown(page) == 40_000 and "only the last" not in texts(page, "#gaps")[0]
