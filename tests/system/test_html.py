"""The HTML report, used in a real browser as a reader would use it."""

import re
import shlex
import time

import pytest
from browser import chromium
from harness import TIMEOUT_S, Workspace, invocations_of
from holds import record_paused_sleep
from hostile import FOLDER, NAMES, export, hostile_build, need


@pytest.fixture(scope="module")
def build(programs):
    yield from hostile_build(programs)


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


class Page:
    def __init__(self, driver, path):
        self.driver = driver
        driver.get(path.as_uri())
        self.wait(lambda: not self.all("#status"))

    def wait(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline and not self.complaints()
            time.sleep(0.02)

    def complaints(self):
        """Errors in scripts, and whatever the page tried to fetch or run against its policy."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def drawn(self, track):
        """Each timeline's picture of one track, once the next frame has been drawn."""
        script = """const [selector, done] = arguments;
            requestAnimationFrame(() => setTimeout(() =>
                done([...document.querySelectorAll(selector)].map((c) => c.toDataURL()))))"""
        return self.driver.execute_async_script(script, f'canvas[data-track="{track}"]')

    def point(self, track, across, click=False):
        """Moves the pointer into a track's first lane. `across` is from 0 to 1."""
        box = self.one(f'canvas[data-track="{track}"]').rect
        place = {"x": box["x"] + across * box["width"], "y": box["y"] + 2, "button": "left"}
        for kind in ["mouseMoved"] + (["mousePressed", "mouseReleased"] if click else []):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **place})

    def search(self, query):
        before = self.texts("output")
        self.one("input").send_keys(query)
        self.wait(lambda: self.texts("output") != before)


@pytest.fixture
def page(build, driver):
    export(build, "html", "-o", build.top / "report.html")
    page = Page(driver, build.top / "report.html")
    yield page
    assert page.complaints() == []


def test_the_summary_needs_no_script_and_nothing_is_fetched(build):
    need("tidy")
    html = export(build, "html")
    static = re.sub(r"<(script|style|template).*?</\1>", "", html, flags=re.S)
    lines = filter(None, export(build, "text").splitlines()[1:])
    headline = next(line for line in lines if not line.startswith(" "))
    assert headline.replace("'", "&apos;") in static.replace("&#39;", "&apos;")
    assert "Heaviest invocations" in static
    assert not re.search(r"\b(src|href)=|url\(|@import|https?://", html)
    # Tidy also warns of the empty elements that scripts fill.
    verdict = build.run("tidy", "-q", "-e", "--drop-empty-elements", "no", input=html, check=False)
    assert verdict.stderr == ""


def test_the_table_has_every_invocation_and_sorts(build, page):
    invocations = build.profiled["invocations"]
    assert page.texts("output") == [str(len(invocations))]
    first_tool = ".invocations tbody tr:first-child b"
    for key in "peak_rss_bytes", "wall_s":
        page.one(f'th[data-key="{key}"] button').click()
        most = max(invocation[key] or 0 for invocation in invocations)
        assert most > 0
        # The page keeps microseconds, so those within one of the longest may tie with it.
        best = [each["tool"] for each in invocations if (each[key] or 0) >= most - 2e-6]
        assert page.one(first_tool).text in best
    page.one('th[data-key="wall_s"] button').click()
    assert page.one('th[data-key="wall_s"]').get_attribute("aria-sort") == "ascending"
    assert page.one(first_tool).text not in ("make", "sleep")


def test_a_pause_is_a_gap_in_its_bar(programs, driver):
    with Workspace(programs) as work:
        report = record_paused_sleep(work)
        export(work, "html", "-o", work.top / "report.html")
        page = Page(driver, work.top / "report.html")
        page.drawn("Jobs")
    (sleep,) = invocations_of(report, "sleep")
    script = """const canvas = document.querySelector('canvas[data-track="Jobs"]');
        const row = canvas.getContext("2d").getImageData(0, 5, canvas.width, 1).data;
        return row.filter((value, i) => i % 4 === 3 && value === 255).length / canvas.width"""
    painted = sleep["wall_s"] / report["totals"]["wall_s"]
    assert driver.execute_script(script) == pytest.approx(painted, abs=0.05)
    assert page.complaints() == []


def test_a_search_finds_words_of_commands_and_fades_the_timeline(page):
    before = page.drawn("Jobs")
    page.search("-SHARED")
    assert page.texts(".invocations .opener") == ["cc program"]
    assert page.drawn("Jobs") != before


def test_names_stay_text_and_commands_can_be_pasted(build, page):
    page.one(".stages .name button:last-child").click()
    page.one(".invocations .chip").click()
    page.search(FOLDER)
    shown = page.texts(".invocations .opener")
    for name in NAMES:
        spelt = name.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e").replace("\n", r"\n")
        assert f"cc {spelt}" in shown
    for opener in page.all(".invocations .opener"):
        opener.click()
    lines = [text.split("\n")[1] for text in page.texts("pre")]
    # Whatever `cc` hands over to, the source is its last word.
    script = [f"last {line}" for line in lines if " -c " in line and "for source" not in line]
    echo = "\n".join(["""last() { printf '%s\\0' "${!#}"; }""", *script])
    pasted = build.run("bash", "-c", echo).stdout.split("\0")[:-1]
    assert sorted(pasted) == sorted(f"./{name}" for name in NAMES)
    assert len(page.all("script:not([type])")) == 1
    assert page.driver.title.startswith(shlex.join(build.profiled["command"]))


def test_a_job_on_the_timeline_is_where_it_ran(build, page):
    sleep = invocations_of(build.profiled, "sleep")[0]
    page.one('th[data-key="name"] button').click()
    page.search("sleep 0.3")
    next(each for each in page.all(".invocations .opener") if each.text == "sleep").click()
    page.one(".invocations .details button").click()
    assert "sleep 0.3" in page.one(".selected pre").text
    assert float(page.one(".selected dd").text[:-1]) == pytest.approx(sleep["start_s"], abs=1e-3)

    page.one(".plot").send_keys("0\ue00c")  # Escape
    page.driver.execute_script("scrollTo(0, 0)")
    assert page.all(".selected pre") == []
    job = build.profiled["invocations"][build.profiled["critical_path"][-1]]
    middle_s = job["start_s"] + job["wall_s"] / 2
    page.point("Critical path", middle_s / build.profiled["totals"]["wall_s"], click=True)
    assert page.one(".tip b").text == "cc program"
    assert shlex.join(job["command"]) in page.one(".selected pre").text
    assert abs(float(page.texts(".reading")[0][:-1]) - middle_s) < job["wall_s"] / 2


def test_the_keyboard_zooms_pans_and_follows_the_critical_path(build, page):
    plot, right = page.one(".plot"), "\ue014"
    pictures = [page.drawn("Jobs")]
    for key in "+", right, "0":
        plot.send_keys(key)
        pictures.append(page.drawn("Jobs"))
    assert pictures[0] != pictures[1] != pictures[2] != pictures[3] == pictures[0]
    for index in build.profiled["critical_path"]:
        plot.send_keys("n")
        assert (
            page.one(".selected b").text.split()[0] == build.profiled["invocations"][index]["tool"]
        )


def test_choosing_a_stage_narrows_the_table(build, page):
    inside = [each for each in build.profiled["invocations"] if each["stage"][0] == FOLDER]
    assert len(inside) >= len(NAMES)
    chooser = next(e for e in page.all(".stages [aria-pressed]") if e.text.startswith(FOLDER))
    chooser.send_keys("\n")
    assert page.texts("output") == [f"{len(inside)} of {len(build.profiled['invocations'])}"]
    assert page.driver.switch_to.active_element.get_attribute("aria-pressed") == "true"


def test_the_peak_the_curve_the_colours_and_the_theme(page):
    assert re.match(r"[\d.]+ MiB at ", page.one(".peak p").text)
    assert len(page.all(".curve circle")) == 16
    light = page.drawn("Jobs")
    page.one("select").send_keys("phase")
    assert {"compile", "link"} <= set(page.texts(".timeline .legend > *"))
    assert page.drawn("Jobs") != light
    paper = page.one("body").value_of_css_property("background-color")
    page.one("#theme").click()
    assert page.one("body").value_of_css_property("background-color") != paper


def test_compared_builds_share_one_view(build, driver):
    other = build.top / "<b>other.buildstat"
    build.run("buildstat", "-q", "-o", other, "--", "true")
    path = build.top / "compared.html"
    build.run("buildstat", "compare", build.recording, other, "--format", "html", "-o", path)
    page = Page(driver, path)
    assert [title.split(":")[0] for title in page.texts("h2")] == [str(build.recording), str(other)]
    whole = page.drawn("")
    page.one(".plot").send_keys("+")
    closer = page.drawn("")
    assert whole[0] == whole[1] != closer[0] == closer[1]
    assert page.complaints() == []


def test_a_daemons_work_has_no_curve(driver, work):
    with work.start("sleepers", "serve", "socket") as server:
        try:
            work.run(*work.wrap("sleepers", "ask", server.stdout.readline().strip(), "800"))
        finally:
            server.kill()
    path = work.path / "daemon.html"
    work.run("buildstat", "report", work.recording, "--format", "html", "-o", path)
    page = Page(driver, path)
    assert page.texts(".curve p")[0].startswith("No prediction")
    assert not page.all(".curve svg") and not page.complaints()
