"""Each page is readable and accessible at any width, in each theme, with or without scripts."""

import itertools
import re

import pytest
from harness import BROWSERS, ROOT, Workspace
from sketches import page_of, record_small_project, sketch_usual_build

AXE = ROOT / "node_modules/axe-core/axe.min.js"
WHOLE_MATRIX = "firefox" in BROWSERS
WIDTHS = 360, 1024, 1920
ADDRESSES = {"report": "finding=0&job=207", "failed": "job=208&stage=app", "project": "header=1"}
KINDS = *ADDRESSES, "headers", "why", "compare", "ranking", "trend"

# Each entry of the result is something that a reader could not read.
FIND_FLAWS = """
const flaws = [];
const page = document.documentElement;
const say = (what, node) => flaws.push(`${what}: ${node.outerHTML.slice(0, 120)}`);
if (page.scrollWidth > page.clientWidth) flaws.push("the page scrolls sideways");
for (const node of document.querySelectorAll("main *")) {
    const box = node.getBoundingClientRect();
    const text = [...node.childNodes].map((each) => each.data ?? "").join("").trim();
    if (!node.checkVisibility() || box.width === 0) continue;
    const size = parseFloat(getComputedStyle(node).fontSize);
    if (text && size * (node.getScreenCTM?.().a ?? 1) < 11.5) say("small text", node);
    if (text.length > 12 && box.width < 6 * size && !node.closest(".picture, svg, .track-label")) {
        if (box.height > 3.5 * size || node.scrollWidth > box.width + 1) say("squeezed", node);
    }
    // In a wider window, whether a table has to scroll depends on the recorded figures.
    const isOnPhone = innerWidth < 400 && node.matches("td.figure");
    const edge = isOnPhone && node.closest(".scroller")?.getBoundingClientRect();
    if (edge && box.left + 8 < edge.right && edge.right < box.right - 2) say("cut", node);
    const card = node.parentElement.closest("section")?.getBoundingClientRect();
    if (card && box.right > card.right + 1 && !node.parentElement.closest(".scroller, .picture"))
        say("outside its card", node);
}
return flaws;
"""
RUN_AXE = """
const done = arguments[0];
axe.run({ resultTypes: ["violations"] }).then(({ violations }) =>
    done(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)));
"""


@pytest.fixture(scope="module")
def pages(programs):
    with Workspace(programs) as work:
        project = record_small_project(work)
        long_name = "a-recording-from-the-runner-with-a-rather-long-name"
        yield {
            "report": sketch_usual_build(work, long_name),
            "failed": sketch_usual_build(work, "failed", failed=True),
            "project": project.full,
            "headers": project.headers,
            "why": page_of(work, "rebuild", "why"),
            "compare": page_of(work, "full", "compare", "rebuild"),
            "ranking": page_of(work, long_name, "compare", "failed", "full"),
            "trend": page_of(work, "full", "trend", "rebuild"),
        }


def without_scripts(path):
    """As a CI server sends it, with a policy that allows none."""
    blocked = path.with_suffix(".blocked.html")
    blocked.write_text(re.sub(r"script-src '[^']*'", "script-src 'none'", path.read_text(), 1))
    return blocked


def open_page(visit, pages, kind, scripts):
    path = pages[kind] if scripts else without_scripts(pages[kind])
    page = visit(path, ADDRESSES.get(kind, ""), scripts=scripts)
    complaints = page.browser.complaints()
    assert all("script-src 'none'" in each for each in complaints)
    return page


def set_window(page, width, dark):
    page.browser.set_window(width, 800, dark)
    page.wait_for_window(width, dark)
    page.settle()


# Without scripts, one kind of report or comparison is much like another.
DISTINCT_PAGES = [(kind, True) for kind in KINDS] + [("report", False), ("ranking", False)]
EVERY_PAGE = list(itertools.product(KINDS, [True, False]))


@pytest.mark.parametrize("kind, scripts", EVERY_PAGE if WHOLE_MATRIX else DISTINCT_PAGES)
def test_all_text_is_readable_in_both_themes(visit, pages, kind, scripts):
    page = open_page(visit, pages, kind, scripts)
    has_controls = bool(page.all("a:not([hidden]), button:not([hidden])"))
    assert has_controls == (scripts and kind not in ("why", "trend"))
    for width, dark in zip(WIDTHS, itertools.cycle([True, False])):
        set_window(page, width, dark)
        assert page.run(FIND_FLAWS) == [], width
        paper = page.one("body").value_of_css_property("background-color")
        assert (int(re.findall(r"\d+", paper)[0]) < 128) == dark


# The checker is slow, so `make test` gives it a sample that has each value once.
EVERY_WINDOW = list(itertools.product(WIDTHS, [False, True]))
EVERY_CASE = [(*page, EVERY_WINDOW) for page in EVERY_PAGE]
SAMPLE = [
    ("report", True, [(1024, False)]),
    ("project", True, [(360, True)]),
    ("ranking", False, [(1920, True)]),
]


@pytest.mark.parametrize("kind, scripts, windows", EVERY_CASE if WHOLE_MATRIX else SAMPLE)
def test_axe_finds_nothing(visit, pages, kind, scripts, windows):
    if not AXE.exists():
        pytest.skip("needs axe-core: npm ci")
    page = open_page(visit, pages, kind, scripts)
    page.run(AXE.read_text())
    for window in windows:
        set_window(page, *window)
        assert page.driver.execute_async_script(RUN_AXE) == [], window
