# SPDX-License-Identifier: LGPL-2.1-or-later
"""The report's page, in headless Chromium."""

import os
import shutil

import pytest
from program import ffmpeg, run
from reports import refresh, write_journal

webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is missing")
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

CHROMIUM, DRIVER = (shutil.which(name) for name in ("chromium", "chromedriver"))
if not CHROMIUM or not DRIVER:
    pytest.skip("Chromium or its driver is missing", allow_module_level=True)

HOSTILE = '<img src=x onerror=alert(1)> & "50%" #?門 20260302_090000.mp4'
ZONE = "</script><b>low"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in ["--headless", *QUIET.split(), *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(DRIVER))
    yield driver
    driver.quit()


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
