# SPDX-License-Identifier: LGPL-2.1-or-later
"""The report's page, in headless Chromium."""

import functools
import http.server
import shutil
import threading

import browsers
import pytest
from program import ffmpeg, run
from reports import UTC, refresh, take, write_journal

webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is missing")
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

if "Chromium" not in browsers.find():
    pytest.skip("Chromium or its driver is missing", allow_module_level=True)

HOSTILE = '<img src=x onerror=alert(1)> & "50%" `${a}\\` #?門 20260302_090000.mp4'
ZONE = "</script><b>low"


@pytest.fixture(scope="module")
def browser():
    with browsers.start("Chromium") as driver:
        yield driver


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


def open_page(browser, folder, size=(1300, 900)):
    browser.set_window_size(*size)
    browser.get("about:blank")
    browser.get((folder / "index.html").as_uri())


@pytest.fixture
def page(browser, report):
    open_page(browser, report)
    browser.get_log("browser")
    yield browser
    assert not [line for line in browser.get_log("browser") if line["level"] == "SEVERE"]


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def texts(page, selector):
    return [element.get_attribute("textContent") for element in find(page, selector)]


def choose(page, name, text):
    select = Select(page.find_element(By.NAME, name))
    select.select_by_index([option.text for option in select.options].index(text))


def press(page, *keys):
    webdriver.ActionChains(page).send_keys(*keys).perform()


def wait(page, script):
    return WebDriverWait(page, 60, 0.05).until(lambda _: page.execute_script(f"return {script}"))


TIMES = ["07:14:47", "07:14:53", "09:00:02", "09:00:08", "0:00:02", "0:00:08"]


def test_the_top_says_what_was_not_watched(page):
    assert texts(page, "h1") == ["6 events in 45 s of video"]
    [trouble] = texts(page, "#troubles li")
    assert trouble.startswith("broken.mp4 could not be read: ")


def test_cards_have_pictures_cut_around_the_object(page):
    assert texts(page, ".card b") == TIMES
    assert wait(page, "[...document.images].every((image) => image.naturalWidth === 320)")
    for screen, box in zip(find(page, ".screen"), find(page, ".box"), strict=True):
        assert 0.35 < box.rect["height"] / screen.rect["height"] < 0.7
        assert screen.rect["y"] <= box.rect["y"] <= screen.rect["y"] + 0.6 * screen.rect["height"]


def test_filters_are_kept_in_the_address(page):
    choose(page, "zone", ZONE)
    assert texts(page, ".card b") == TIMES[::2]
    choose(page, "input", HOSTILE)
    page.refresh()
    assert texts(page, ".card b") == ["09:00:02"]
    assert HOSTILE in texts(page, ".caption")[0] and ZONE in texts(page, ".caption")[0]
    page.back()
    assert wait(page, "document.querySelectorAll('.card').length === 3")


def test_a_day_at_a_time(page):
    assert texts(page, ".lane > span[title]") == [HOSTILE, "old codec.avi"]
    page.find_element(By.ID, "earlier").click()
    assert page.current_url.endswith("#day=2026-03-01")
    assert texts(page, ".lane > span[title]") == ["20260301_071445.mp4"]
    assert texts(page, ".card b") == TIMES[:2]
    assert texts(page, ".chart .legend span") == ["1 left", "1 right"]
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
    find(page, ".card")[4].click()
    link = wait(page, "document.querySelector('.notice a')?.href")
    assert "cannot play" in texts(page, ".notice")[0]
    assert link == (report / "clips" / "old codec-00h00m02s.mp4").as_uri()


def test_the_tab_key_reaches_everything(page):
    reached = []
    for _ in range(20):
        press(page, Keys.TAB)
        focused = page.switch_to.active_element
        reached.append(
            focused.get_attribute("name") or focused.get_attribute("id") or focused.aria_role
        )
    assert {"input", "zone", "day", "earlier", "all", "listitem"} <= set(reached)


def test_a_phone_in_the_dark(page):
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

    browser.execute_script("scrollTo(0, document.body.scrollHeight)")
    wait(browser, "document.querySelector('.card:last-child [title]')?.title.endsWith(' 19999')")
    assert len(find(browser, ".card")) < 60


@pytest.mark.parametrize(
    ("name", "count"),
    [("Chromium", 40_000), pytest.param("Firefox", 100_000, marks=pytest.mark.full)],
)
def test_more_cards_than_a_grid_can_hold(name, count, still, tmp_path):
    """In one column, they would be 10 and 26 million pixels high."""
    if name not in browsers.find():
        pytest.skip(f"{name} or its driver is missing")
    write_journal(tmp_path, [{}] * count)
    refresh(tmp_path, still, env=UTC)
    in_view = """[...document.querySelectorAll('.card')].filter((card) => {
        const { top, bottom } = card.getBoundingClientRect();
        return top < innerHeight && bottom > 0;
    }).map((card) => +card.querySelector('[title]').title.split(' ').pop())"""
    with browsers.start(name) as page:
        open_page(page, tmp_path, (500, 900))
        assert texts(page, "#shown") == [f"{count:,} events"]
        assert len(find(page, "script[src]")) < 10
        assert 0 < page.find_element(By.ID, "cards").rect["height"] < 17e6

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
    find(browser, ".card")[0].click()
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


def test_a_reload_over_http_shows_what_is_new(browser, tmp_path):
    handler = functools.partial(Caching, directory=tmp_path / "r")
    run("--report", "r", take(tmp_path / "b.mp4", end=7), cwd=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            browser.get(f"http://127.0.0.1:{server.server_port}/")
            assert texts(browser, ".card [title]") == ["b.mp4"]
            run("--report", "r", take(tmp_path / "a.mp4", 2, end=14), cwd=tmp_path)
            browser.refresh()
            assert texts(browser, ".card [title]") == ["a.mp4", "a.mp4", "b.mp4"]
        finally:
            server.shutdown()
