# SPDX-License-Identifier: LGPL-2.1-or-later
"""Starts headless browsers, through Selenium."""

import os
import shutil
from importlib.util import find_spec
from typing import Any

# Each browser's names on PATH, and its driver's.
PROGRAMS = {
    "Chromium": (["chromium"], "chromedriver"),
    "Firefox": (["firefox-esr", "firefox"], "geckodriver"),
}
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking"


def find() -> dict[str, tuple[str, str]]:
    """Those that are installed, each with its path and its driver's."""
    found = {}
    for name, (programs, driver) in PROGRAMS.items():
        path, driver_path = (
            next(filter(None, map(shutil.which, programs)), None),
            shutil.which(driver),
        )
        if path and driver_path and find_spec("selenium"):
            found[name] = (path, driver_path)
    return found


def start(name: str) -> Any:
    from selenium import webdriver

    path, driver = find()[name]
    if name == "Firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = path
        options.add_argument("-headless")
        return webdriver.Firefox(
            options=options, service=webdriver.firefox.service.Service(driver, log_path=os.devnull)
        )

    options = webdriver.ChromeOptions()
    options.binary_location = path
    for flag in ["--headless", *QUIET.split(), *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(driver))
