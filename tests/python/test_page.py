# SPDX-License-Identifier: LGPL-2.1-or-later
"""The report's page: its top, its events and their clips."""

import functools
import http.server
import re
import shutil
import threading
from contextlib import contextmanager

import pytest
from pages import Keys, choose, click, find, needs_chromium, open_page, press, settle, texts, wait
from program import ffmpeg, run
from reports import UTC, busy_day, refresh, take, write_journal

HOSTILE = '<img src=x onerror=alert(1)> & "50%" `${a}\\` #?門 20260302_090000.mp4'
ZONE = "</script><b>low"


@pytest.fixture(scope="module")
def report(yard, tmp_path_factory):
    """Six events in three files on two days, and a file that fails. The folder has been moved."""
    folder = tmp_path_factory.mktemp("page")
    (folder / "in").mkdir()
    shutil.copy(yard, folder / "in" / "20260301_071445.mp4")
    shutil.copy(yard, folder / "in" / HOSTILE)
    ffmpeg("-i {} -an -c:v mpeg4 -q:v 3 -g 15 {}", yard, folder / "in" / "old codec.avi")
    (folder / "in" / "broken.mp4").write_text("Not a video. " * 100)
    shapes = ["--watch", f"{ZONE}: 0,0.6,1,1; high: 0,0,1,0.6", "--lines", "gate: 0.5,0,0.5,1"]
    run("--report", folder / "first", *shapes, "--before", "1", folder / "in", status=1)
    return (folder / "first").rename(folder / "moved #1 ü")


@pytest.fixture
def page(browser, report):
    return open_page(browser, report)


TIMES = ["07:14:47", "07:14:53", "09:00:02", "09:00:08", "0:00:02", "0:00:08"]


def test_the_top_says_what_was_not_watched(page):
    assert texts(page, "h1") == ["6 events in 45 s of video"]
    [trouble] = texts(page, "#troubles li")
    assert trouble.startswith("broken.mp4 could not be read: ")


def test_cards_have_pictures_cut_around_the_object(page):
    assert texts(page, ".card b") == TIMES
    assert wait(
        page, "[...cards.querySelectorAll('img')].every((image) => image.naturalWidth === 320)"
    )
    for screen, box in zip(find(page, ".screen"), find(page, ".box"), strict=True):
        assert 0.35 < box.rect["height"] / screen.rect["height"] < 0.7
        assert screen.rect["y"] <= box.rect["y"] <= screen.rect["y"] + 0.6 * screen.rect["height"]


def test_filters_are_kept_in_the_address(page):
    choose(page, "zone", ZONE)
    assert texts(page, ".card b") == TIMES[::2]
    choose(page, "camera", HOSTILE)
    page.refresh()
    settle(page)
    assert texts(page, ".card b") == ["09:00:02"]
    assert HOSTILE in texts(page, ".caption")[0] and ZONE in texts(page, ".caption")[0]
    page.back()
    assert wait(page, "document.querySelectorAll('.card').length === 3")


def test_a_bookmark_of_one_input(browser, report):
    page = open_page(browser, report, input=str(report.parent / "in" / HOSTILE))
    assert texts(page, ".card b") == TIMES[2:4]


def test_keys_change_no_filter(page):
    find(page, "[name=zone]")[0].send_keys("h")
    press(page, Keys.ARROW_LEFT, Keys.ARROW_RIGHT)
    assert page.current_url.endswith("#zone=high")
    assert texts(page, ".card:focus b") == ["09:00:08"]
    choose(page, "camera", HOSTILE)
    chosen = page.current_url
    press(page, Keys.ARROW_DOWN, "j")
    assert page.current_url == chosen and texts(page, ".card:focus b") == ["09:00:08"]


def test_a_day_at_a_time(page):
    assert texts(page, ".lane .name") == [HOSTILE, "old codec.avi"]
    click(page, "#earlier")
    assert page.current_url.endswith("#day=2026-03-01")
    assert texts(page, ".lane .name") == ["20260301_071445.mp4"]
    assert texts(page, ".card b") == TIMES[:2]
    assert texts(page, ".ways span") == ["1 left", "1 right"]
    assert len(find(page, ".chart rect")) == 2


def test_keys_move_and_a_clip_plays_from_its_event(page):
    press(page, Keys.ARROW_RIGHT, "j", "j", "j", Keys.ARROW_LEFT, "k", "j", "j")
    assert texts(page, ".card:focus b") == ["09:00:08"]
    page.execute_script(
        "addEventListener('playing', (event) => window.first ??= event.target.currentTime, true)"
    )
    press(page, Keys.ENTER)
    # The clip starts at the key frame of 7 s.
    assert wait(page, "window.first") == pytest.approx(0.9, abs=0.4)
    wait(
        page,
        "document.querySelector('.current video').getVideoPlaybackQuality().totalVideoFrames > 10",
    )
    press(page, Keys.ESCAPE)
    assert not find(page, "video")


def test_playing_all(page):
    press(page, "a")
    wait(page, "document.querySelector('.card:nth-child(2) video')?.currentTime > 1.5")
    assert len(find(page, "video")) == 1


def test_a_clip_that_cannot_be_played_is_offered(page, report):
    click(page, ".card:nth-child(5) .screen")
    link = wait(page, "document.querySelector('.notice a')?.href")
    assert "cannot play" in texts(page, ".notice")[0]
    assert link == (report / "clips" / "old codec-00h00m02s.mp4").as_uri()


def test_the_tab_key_reaches_everything(page):
    reached = []
    for _ in range(60):
        press(page, Keys.TAB)
        script = "const { name, id, role, text } = document.activeElement;"
        reached.append(page.execute_script(script + "return name || id || role || text"))
    wanted = {"Objects", "camera", "zone", "day", "from", "earlier", "all", "listitem"}
    assert wanted <= set(reached)


def test_a_phone_in_the_dark(page):
    needs_chromium(page)
    ground = "return getComputedStyle(document.body).backgroundColor"
    light = page.execute_script(ground)
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    try:
        page.refresh()
        assert page.execute_script("return document.documentElement.scrollWidth") == 360
        assert page.execute_script(ground) != light
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_it_names_nothing_on_the_network(page):
    for element in find(page, "[src], [href]"):
        address = element.get_attribute("src") or element.get_attribute("href")
        assert address.startswith(("file:", "data:"))


@pytest.mark.full
def test_twenty_thousand_events(browser, still, tmp_path):
    kinds = ["person", "vehicle", "animal", "unknown"]
    write_journal(tmp_path, [{"categories": [kinds[n % 4]]} for n in range(20_000)])
    refresh(tmp_path, still)
    open_page(browser, tmp_path)
    assert texts(browser, "#shown") == ["20,000 events"]
    choose(browser, "category", "animal")
    assert texts(browser, "#shown") == ["5,000 of 20,000 events"]

    choose(browser, "order", "Oldest first")
    browser.execute_script("scrollTo(0, document.body.scrollHeight)")
    wait(browser, "document.querySelector('.card:last-child [title]')?.title.endsWith(' 19999')")
    assert len(find(browser, ".card")) < 60


@pytest.mark.full
def test_more_cards_than_a_grid_can_hold(browser, still, tmp_path):
    """In one column, they would be 10 and 26 million pixels high."""
    count = 100_000 if browser.name == "firefox" else 40_000
    write_journal(tmp_path, [{}] * count)
    refresh(tmp_path, still, env=UTC)
    in_view = """[...document.querySelectorAll('.card')].filter((card) => {
        const { top, bottom } = card.getBoundingClientRect();
        return top < innerHeight && bottom > 0;
    }).map((card) => +card.querySelector('[title]').title.split(' ').pop())"""
    page = open_page(browser, tmp_path, (500, 900), order="oldest")
    assert texts(page, "#shown") == [f"{count:,} events"]
    assert len(re.findall(r"page/[-\d]{12,}\.js\?", page.page_source)) < 10
    assert 0 < find(page, "#cards")[0].rect["height"] < 17e6

    page.execute_script("scrollTo(0, document.body.scrollHeight / 2)")
    middle = wait(page, f"{in_view}.length && {in_view}")
    assert middle[0] == pytest.approx(count / 2, rel=0.01)
    page.execute_script("scrollTo(0, document.body.scrollHeight)")
    wait(page, f"{in_view}.includes({count})")
    page.execute_script("document.querySelector('.card:last-child').focus()")
    press(page, "k" * 20)
    wait(page, f"{in_view}.includes({count - 20})")


def test_an_event_that_goes_on_past_midnight(browser, still, tmp_path):
    event = {"start": 86000, "end": 87000, "time": "2026-03-02T00:10:00+00:00"}
    write_journal(tmp_path, [event], step=90000)
    refresh(tmp_path, still, env=UTC)
    open_page(browser, tmp_path)
    for day in ("All", "Sun 1 Mar 2026", "Mon 2 Mar 2026"):
        choose(browser, "day", day)
        assert texts(browser, ".card b") == ["23:53:20"]


def test_a_long_event_plays_its_clips_in_turn(browser, yard, tmp_path):
    run("--report", tmp_path, "--set", "max-duration=1", "--to", "7", yard)
    open_page(browser, tmp_path)
    click(browser, ".card .screen")
    wait(browser, "document.querySelector('video')?.src.includes('-part3.mp4')")


def test_a_missing_script_is_told(browser, report, tmp_path):
    shutil.copytree(report, tmp_path / "r")
    (tmp_path / "r" / "page" / "2026-03-01-0.js").unlink()
    open_page(browser, tmp_path / "r")
    assert texts(browser, "#troubles li")[0].startswith("page/2026-03-01-0.js is missing")
    assert texts(browser, ".card b") == TIMES[2:]


class Caching(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600" if ".js" in self.path else "no-store")
        super().end_headers()


@contextmanager
def serving(folder):
    """Python's server has no range requests."""
    handler = functools.partial(Caching, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_reload_over_http_shows_what_is_new(browser, tmp_path):
    run("--report", "r", take(tmp_path / "b.mp4", end=7), cwd=tmp_path)
    with serving(tmp_path / "r") as address:
        open_page(browser, address)
        assert texts(browser, ".card [title]") == ["b.mp4"]
        run("--report", "r", take(tmp_path / "a.mp4", 2, end=14), cwd=tmp_path)
        browser.refresh()
        settle(browser)
        assert texts(browser, ".card [title]") == ["a.mp4", "a.mp4", "b.mp4"]


def test_a_server_with_no_range_requests(browser, yard, tmp_path):
    run("--report", tmp_path, "--before", "9", yard)
    with serving(tmp_path) as address:
        open_page(browser, address)
        browser.execute_script(
            "addEventListener('playing', ({ target }) => window.first ??= target.currentTime, true)"
        )
        click(browser, ".card:nth-child(2) .screen")
        assert wait(browser, "window.first") == pytest.approx(7.9, abs=0.4)


def test_a_missing_clip_is_told(browser, report, tmp_path):
    shutil.copytree(report, tmp_path / "r")
    (tmp_path / "r" / "clips" / "20260301_071445-00h00m02s.mp4").unlink()
    with serving(tmp_path / "r") as address:
        for place in address, tmp_path / "r":
            open_page(browser, place)
            for card, words in (1, "00h00m02s.mp4 is missing"), (5, "cannot play"):
                click(browser, f".card:nth-child({card}) .screen")
                assert words in wait(browser, "document.querySelector('[role=alert]')?.textContent")


def test_the_top_counts_objects_and_events_apart(browser, still, tmp_path):
    cars = [car | {"category": "vehicle", "label": "car"} for car in busy_day(96)]
    write_journal(tmp_path, [{"categories": ["vehicle"]}] * 4, others=cars)
    refresh(tmp_path, still)
    [text] = texts(open_page(browser, tmp_path), "#watched")
    assert "96 objects: vehicle 96. Events that have each category: vehicle 4." in text
