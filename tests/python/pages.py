# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drives a report's page in a headless browser."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import browsers
import pytest

webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is missing")
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys as Keys
from selenium.webdriver.support.ui import Select, WebDriverWait


def start(name):
    if name not in browsers.find():
        pytest.skip(f"{name} or its driver is missing")
    return browsers.start(name)


def needs_chromium(browser):
    """For what only its protocol for developers can do."""
    if browser.name == "firefox":
        pytest.skip("Only Chromium can be made to do this")


def wait(page, script):
    return WebDriverWait(page, 30, 0.02).until(lambda _: page.execute_script(f"return {script}"))


def settle(page):
    """Waits for the days that the page has asked for."""
    wait(page, "window.eval('typeof model !== \"undefined\" && model?.pending === 0')")


def open_page(browser, folder, size=(1300, 900), **filters):
    """`folder` may be a server's address."""
    browser.set_window_size(*size)
    browser.get("about:blank")
    address = folder if isinstance(folder, str) else (folder / "index.html").as_uri()
    browser.get(f"{address}#{urlencode(filters)}")
    settle(browser)
    return browser


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    return page.execute_script(script, selector)


def click(page, selector, text=None):
    """The first that has this text, in the middle of the window, where nothing covers it."""
    element = find(page, selector)[texts(page, selector).index(text) if text else 0]
    page.execute_script("arguments[0].scrollIntoView({ block: 'center' })", element)
    element.click()
    settle(page)


def choices(page, name):
    return texts(page, f"label:not([hidden]) [name={name}] option")


def choose(page, name, text):
    Select(page.find_element(By.NAME, name)).select_by_index(choices(page, name).index(text))
    settle(page)


def press(page, *keys):
    webdriver.ActionChains(page).send_keys(*keys).perform()


def address(page):
    return dict(parse_qsl(urlsplit(page.current_url).fragment))


def shown(page):
    """How many cards the list has."""
    return int(texts(page, "#shown")[0].split()[0].replace(",", ""))


def stroke(page, *points, kind="mouse"):
    """A drag through these shares of the search's picture, or with one point a tap."""
    actions = webdriver.common.actions
    left, top, width, height = page.execute_script(
        "const board = document.getElementById('board');"
        "board.scrollIntoView({ block: 'center' });"
        "const { left, top, width, height } = board.getBoundingClientRect();"
        "return [left, top, width, height]"
    )
    hand = actions.pointer_input.PointerInput(kind, kind)
    builder = actions.action_builder.ActionBuilder(page, mouse=hand, duration=0)
    for number, (x, y) in enumerate(points):
        pixel = min(max(x * width, 2), width - 2), min(max(y * height, 2), height - 2)
        builder.pointer_action.move_to_location(round(left + pixel[0]), round(top + pixel[1]))
        if number == 0:
            builder.pointer_action.pointer_down()
    builder.pointer_action.pointer_up()
    builder.perform()


def found_ids(page):
    """Those of all the list's objects, of which only some have a card."""
    script = "Array.from({ length: chosen.length }, (_, i) => chosen.at(i).record.id)"
    return page.execute_script("return window.eval(arguments[0])", script)


def answer(page):
    """The search's count for each direction."""
    return {way: int(n.replace(",", "")) for n, way in map(str.split, texts(page, ".way"))}
