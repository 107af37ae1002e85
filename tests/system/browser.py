"""Real browsers, for the tests that can have them, and a page as a reader uses it."""

import os
import shutil
import time
from urllib.parse import parse_qsl

import pytest
from harness import TIMEOUT_S
from skips import need

ENTER, ESCAPE, RIGHT = "\ue007", "\ue00c", "\ue014"


def chromium():
    need("chromium", "chromedriver")
    pytest.importorskip("selenium")
    from bench.chromium import start

    return start(1300, 900)


class Chromium:
    def __init__(self):
        self.driver = chromium()

    def set_window(self, width, height, dark):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


class Firefox:
    """Its window cannot be as narrow as a phone, so the page's frame within it is sized."""

    def __init__(self):
        need("firefox-esr", "geckodriver")
        webdriver = pytest.importorskip("selenium.webdriver")
        from selenium.webdriver.firefox.service import Service

        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("--headless")
        options.set_preference("network.proxy.type", 0)
        options.set_preference("network.dns.disabled", True)
        service = Service(
            shutil.which("geckodriver"), service_args=["--allow-system-access"], log_path=os.devnull
        )
        self.driver = webdriver.Firefox(options=options, service=service)
        self.driver.set_window_size(2000, 1300)

    def in_chrome(self, script, *arguments):
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(script, *arguments)

    def set_window(self, width, height, dark):
        script = """const [width, height, dark] = arguments;
            Object.assign(gBrowser.selectedBrowser.style, { width, height });
            const scheme = "layout.css.prefers-color-scheme.content-override";
            Services.prefs.setIntPref(scheme, 1 - dark)"""
        self.in_chrome(script, f"{width}px", f"{height}px", int(dark))

    def complaints(self):
        script = """const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.filter((each) => each instanceof Ci.nsIScriptError && each.flags === 0 &&
                each.sourceName.startsWith("file:")).map((each) => each.errorMessage)"""
        return self.in_chrome(script)


class Page:
    def __init__(self, browser, path, address="", size=(1300, 900), dark=False, scripts=True):
        self.browser, self.driver = browser, browser.driver
        # Otherwise another address of the same file would not load it again.
        self.driver.get("about:blank")
        browser.set_window(*size, dark)
        self.driver.get(f"{path.as_uri()}#{address}")
        self.wait_for_window(size[0], dark)
        if scripts:
            self.wait(lambda: not self.all("#status"))
            self.settle()

    def wait_for_window(self, width, dark):
        script = "return [innerWidth, matchMedia('(prefers-color-scheme: dark)').matches]"
        self.wait(lambda: self.run(script) == [width, dark])

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert self.browser.complaints() == [] and time.monotonic() < deadline
            time.sleep(0.01)

    def settle(self):
        """A change of size is seen in one frame, and drawn in the next."""
        script = """const [frame, done] = [requestAnimationFrame, arguments[0]];
            frame(() => frame(() => setTimeout(done)))"""
        self.driver.execute_async_script(script)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.run(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def box(self, selector):
        """In the window."""
        return self.run("return arguments[0].getBoundingClientRect().toJSON()", self.one(selector))

    def click(self, selector, text=""):
        target = self.all(selector)[[text in each for each in self.texts(selector)].index(True)]
        self.run("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()

    def choose(self, selector, text):
        self.click(f"{selector} option", text)

    def press(self, keys):
        self.one(".plot").send_keys(keys)

    def address(self):
        return dict(parse_qsl(self.run("return location.hash.slice(1)")))

    def span(self):
        """Of the timeline, as the address has it."""
        return [float(self.address().get(key, 0)) for key in ("from", "to")]

    def drawn(self, track):
        """Each timeline's picture of one track."""
        self.settle()
        script = "return [...document.querySelectorAll(arguments[0])].map((c) => c.toDataURL())"
        return self.run(script, f'canvas[data-track="{track}"]')

    def pixels(self, track, side=0, row=None, across=None):
        """A row of a track, or else the column at `across`: each [r, g, b], or None where nothing
        but the grid is drawn."""
        self.settle()
        script = """const [selector, side, row, across] = arguments;
            const canvas = document.querySelectorAll(selector)[side];
            const box = row === null ? [Math.floor(across * canvas.width), 0, 1, canvas.height]
                                     : [0, row, canvas.width, 1];
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const data = copy.getImageData(...box).data;
            const grid = getComputedStyle(document.querySelector(".timeline")).borderTopColor;
            return Array.from({ length: data.length / 4 }, (_, i) => {
                const [r, g, b, a] = data.slice(4 * i, 4 * i + 4);
                return a < 90 || grid === `rgb(${r}, ${g}, ${b})` ? null : [r, g, b];
            })"""
        return self.run(script, f'canvas[data-track="{track}"]', side, row, across)

    def place(self, track, across, down=4):
        """A point in the window, within a track's first lane. `across` is from 0 to 1."""
        selector = f'canvas[data-track="{track}"]'
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", self.one(selector))
        self.settle()
        box = self.box(selector)
        return {"x": int(box["x"] + across * box["width"]), "y": int(box["y"] + down)}

    def act(self, kind, *pointers):
        """Each pointer is a list of steps: a place, "down" or "up"."""

        def step(each):
            if isinstance(each, dict):
                return {"type": "pointerMove", **each}
            return {"type": f"pointer{each.title()}", "button": 0}

        actions = [
            {
                "type": "pointer",
                "id": f"{kind}{number}",
                "parameters": {"pointerType": kind},
                "actions": [step(each) for each in steps],
            }
            for number, steps in enumerate(pointers)
        ]
        self.driver.execute("actions", {"actions": actions})

    def point(self, track, across, click=False):
        self.act("mouse", [self.place(track, across), *(["down", "up"] if click else [])])

    def reading(self, track):
        return self.text(f'.track-label:has(+ [data-track="{track}"]) .reading')

    def search(self, query):
        box = self.one("input")
        self.run("arguments[0].select()", box)
        box.send_keys(query)
        self.wait(lambda: self.address().get("search") == query)
