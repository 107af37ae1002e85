"""Starts the Chromium on PATH without a window, and without its own use of the network."""

import os
import shutil

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync""".split()


def start(width: int, height: int) -> WebDriver:
    options = Options()
    options.binary_location = shutil.which("chromium") or "chromium"
    options.arguments.extend([*FLAGS, f"--window-size={width},{height}"])
    if os.geteuid() == 0:
        options.arguments.append("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return WebDriver(service=Service(shutil.which("chromedriver") or ""), options=options)
