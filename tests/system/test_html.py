"""Finding one's way round the HTML report, in a real browser."""

import re
import shlex

import pytest
from browser import ENTER, ESCAPE, RIGHT
from harness import invocations_of
from hostile import FOLDER, NAMES, export, hostile_build
from sketches import sketch_usual_build
from skips import need


@pytest.fixture(scope="module")
def build(programs):
    for work in hostile_build(programs):
        work.page = work.top / "report.html"
        export(work, "html", "-o", work.page)
        yield work


@pytest.fixture(scope="module")
def usual(build):
    return sketch_usual_build(build)


def rows(page):
    return page.texts(".invocations .opener")


def test_the_summary_needs_no_script_and_nothing_is_fetched(build):
    need("tidy")
    html = export(build, "html")
    static = re.sub(r"<(script|style|template).*?</\1>", "", html, flags=re.S)
    lines = filter(None, export(build, "text").splitlines()[1:])
    headline = next(line for line in lines if not line.startswith(" "))
    assert headline.replace("'", "&apos;") in static.replace("&#39;", "&apos;")
    assert "Heaviest invocations" in static and "<dfn>weighted</dfn>: a share of" in static
    assert not re.search(r'\bsrc=|href="(?!#)|url\(|@import|https?://', html)
    # Tidy also warns of the empty elements that scripts fill.
    verdict = build.run("tidy", "-q", "-e", "--drop-empty-elements", "no", input=html, check=False)
    assert verdict.stderr == ""


def view_of(page):
    page.settle()
    parts = ".chip", "output", ".selected h3", ".opener", '[aria-pressed="true"]', ".legend *"
    parts += ('[aria-sort$="ending"]',)
    controls = "return [...document.querySelectorAll('input, select')].map((e) => e.value)"
    return [page.texts(part) for part in parts], page.run(controls), page.drawn("Jobs")


def test_a_view_survives_a_reload_can_be_sent_and_can_be_gone_back_to(visit, usual):
    page = visit(usual)
    steps = [
        lambda: page.click(".stages [aria-pressed]", "lib"),
        lambda: page.search("part"),
        lambda: page.click('.invocations th[data-key="name"] button'),
        lambda: page.choose(".timeline select", "phase"),
        lambda: page.click(".invocations .opener", "part1.c"),
        lambda: page.press("+"),
    ]
    views = [view_of(page)]
    for step in steps:
        step()
        views.append(view_of(page))
        assert views[-1] != views[-2]
    assert list(page.address()) == ["stage", "search", "job", "to", "colour", "sort"]
    address = page.run("return location.hash.slice(1)")

    page.driver.refresh()
    page.wait(lambda: not page.all("#status"))
    last = views.pop()
    assert view_of(page) == last
    for view in reversed(views):
        page.driver.back()
        page.wait(lambda: view_of(page) == view)

    page = visit(usual, address)
    assert view_of(page) == last
    assert page.box(".timeline")["top"] < 20


def test_a_drag_is_one_step_back_and_ends_up_in_the_address(visit, usual):
    page = visit(usual, "from=8&to=12")
    places = [page.place("Jobs", across) for across in (0.75, 0.6, 0.4, 0.25)]
    page.act("mouse", [places[0], "down", *places[1:], "up"])
    page.wait(lambda: page.span() == pytest.approx([10, 14], abs=0.02))
    assert "job" not in page.address()
    page.driver.back()
    page.wait(lambda: page.address() == {"from": "8", "to": "12"})


def test_any_address_gives_a_page_and_stays_text(visit, usual):
    markup = "<img src=x onerror=alert(1)>"
    page = visit(usual, f"stage={markup}&search={markup}%E2%80%AE&phase={markup}")
    chips = [f"stage: {markup} ×", f"phase: {markup} ×", f"search: {markup}\\u202e ×"]
    assert page.texts(".timeline .chip") == chips and not page.all("img")
    assert page.one(".none").is_displayed()
    whole = view_of(visit(usual))
    for address in (
        "job=1e9&side=7&finding=99&from=NaN&to=Infinity&header=-3",
        "sort=constructor&stages=__proto__",
        "job=1.5&finding=0.5&from=9&to=3&colour=%&tall=,,&__proto__=x&sort=-",
    ):
        page.run("location.hash = arguments[0]", address)
        assert view_of(page) == whole


def test_a_row_opens_whatever_side_the_address_names(visit, usual):
    page = visit(usual, "side=1")
    page.click(".invocations .opener", "big.c")
    assert "cc -c big.c" in page.text(".invocations pre")


def test_a_time_that_rounds_up_carries_into_the_minutes(visit, usual):
    assert visit(usual).run("return formatTick(119.9996, 0.001)") == "2m00.000s"


def test_the_table_has_every_invocation_and_sorts(visit, build):
    page, invocations = visit(build.page), build.profiled["invocations"]
    assert page.texts("output") == [str(len(invocations))]
    first_tool = ".invocations tbody tr:first-child b"
    for key in "peak_rss_bytes", "wall_s":
        page.click(f'.invocations th[data-key="{key}"] button')
        most = max(invocation[key] or 0 for invocation in invocations)
        assert most > 0
        # The page keeps microseconds, so those within one of the longest may tie with it.
        best = [each["tool"] for each in invocations if (each[key] or 0) >= most - 2e-6]
        assert page.text(first_tool) in best
    page.click('th[data-key="wall_s"] button')
    assert page.one('th[data-key="wall_s"]').get_attribute("aria-sort") == "ascending"
    assert page.text(first_tool) not in ("make", "sleep")


def test_a_phase_leaves_out_the_drivers_and_stages_sort(visit, usual):
    page = visit(usual, "sort=-wall_s")
    assert rows(page)[0] == "make "
    page.choose(".invocations select", "compile")
    assert rows(page)[:3] == ["cc big.c", "cc main.c", "cc view.c"] and len(rows(page)) == 6
    page.choose(".invocations select", "configure")
    assert set(rows(page)) == {"cc conftest.c"}
    page.click(".more")
    assert len(rows(page)) == 115

    def stages():
        names = page.texts(".stages [aria-pressed]")
        return [name for name in names if name not in ("link", "compile")][:2]

    assert stages() == ["app", "lib compile"]
    page.click('.stages th[data-key="cpu_s"] button')
    page.click('.stages th[data-key="cpu_s"] button')
    assert stages() == ["(unattributed)", "(top)"]


SEARCHES = {
    "BIG.C -c": ["cc big.c"],
    "/src/lib/part1.c": ["cc part1.c"],
    "src/app/main.c": ["cc main.c"],
    "/src/lib/part0.o": ["cc program", "cc part0.c"],
    "cd /src/lib && cc -c 'big.c' -o big": ["cc big.c"],
    r"-c $'\U000e0001big.c'": ["cc big.c"],
    "/src/lib/main.c": [],
}


def test_a_search_finds_parts_of_commands_and_whole_paths(visit, usual):
    page = visit(usual)
    for query, found in SEARCHES.items():
        page.run("location.hash = new URLSearchParams({search: arguments[0]})", query)
        page.wait(lambda: page.one("input").get_attribute("value") == query)
        assert rows(page) == found


def test_names_stay_text_and_commands_can_be_pasted(visit, build):
    page = visit(build.page)
    before = page.drawn("Jobs")
    page.search(FOLDER)
    assert page.drawn("Jobs") != before
    commands = []
    for name in NAMES:
        spelt = name.replace("\x1b", r"\x1b").replace("\u202e", r"\u202e").replace("\n", r"\n")
        page.click(".invocations .opener", f"cc {spelt}")
        commands.append(page.text(".invocations pre"))
    # Whatever `cc` hands over to, the source is its last word.
    script = [command.replace("&&\n", "&& last ") for command in commands]
    echo = "\n".join(["""last() { printf '%s\\0' "${!#}"; }""", *script])
    assert build.run("bash", "-c", echo).stdout.split("\0")[:-1] == [f"./{name}" for name in NAMES]
    assert len(page.all("script:not([type])")) == 1
    assert page.driver.title.startswith(shlex.join(build.profiled["command"]))
    for command in commands:
        page.run("location.hash = new URLSearchParams({search: arguments[0]})", command)
        page.wait(lambda: page.one("input").get_attribute("value").endswith(command[-8:]))
        assert 1 <= len(rows(page)) < len(NAMES)


def test_a_job_on_the_timeline_is_where_it_ran(visit, build):
    sleep = invocations_of(build.profiled, "sleep")[0]
    page = visit(build.page, "search=sleep 0.3")
    page.click(".invocations .opener", "sleep")
    page.click(".invocations .show")
    assert "sleep 0.3" in page.text(".selected pre")
    assert float(page.texts(".selected dd")[0][:-1]) == pytest.approx(sleep["start_s"], abs=1e-3)
    page.press("0" + ESCAPE)
    assert not page.one(".selected").is_displayed()


def test_pointing_gives_true_readings(visit, usual):
    page = visit(usual)
    page.point("Jobs", 3 / 20)
    assert page.text(".tip b") == "cc big.c" and page.reading("CPU") == "2.0 of 2"
    assert float(page.reading("")[:-1]) == pytest.approx(3, abs=0.05)
    page.point("Memory", 0.99)
    assert page.reading("Memory") == "500 MiB"


def test_a_stage_that_ends_early_leaves_the_rest_empty(visit, usual):
    page = visit(usual)
    page.one(".stages").find_element("css selector", '[title^="lib"]').send_keys(ENTER)
    assert page.texts("output") == ["4 of 209"]
    assert page.driver.switch_to.active_element.get_attribute("aria-pressed") == "true"
    row = page.pixels("Mostly", row=1)
    painted = [x / len(row) * 20 for x, pixel in enumerate(row) if pixel]
    assert (painted[0], painted[-1]) == pytest.approx((2, 8), abs=0.1)


def test_the_keys_follow_the_steps_that_matter_and_zoom_on_the_selection(visit, usual):
    page = visit(usual)
    pictures = [page.drawn("Jobs")]
    for key in "+", RIGHT, "0":
        page.press(key)
        pictures.append(page.drawn("Jobs"))
    assert pictures[0] != pictures[1] != pictures[2] != pictures[3] == pictures[0]
    page.click('[data-key="n"]')
    assert page.text(".selected h3") == "cc big.c"
    assert re.search(r"step 1 of \d, leaving out 200 short", page.text(".stepper"))
    page.driver.switch_to.active_element.send_keys("n" * 5)
    assert page.text(".selected h3") == "cc program"
    page.press("ppppp" + "+" * 8)
    page.wait(lambda: 2 < page.span()[0] < page.span()[1] < 8)


@pytest.mark.parametrize("size, by_link", [((1366, 650), 0), ((360, 640), 0), ((360, 640), 1)])
def test_the_details_leave_the_job_in_view_and_close(visit, usual, size, by_link):
    page = visit(usual, size=size)
    if by_link:
        page.click('li:first-child > a[href^="#finding"]')
    else:
        page.point("Jobs", 0.95, click=True)
    assert page.text(".selected h3") == "cc program"
    page.settle()
    jobs, details = page.box('[data-track="Jobs"]'), page.box(".selected")
    assert jobs["top"] >= 0
    assert jobs["right"] <= details["left"] or jobs["top"] + 20 <= details["top"]
    page.click('.selected [aria-label="Close"]')
    assert not page.one(".selected").is_displayed() and "job" not in page.address()


def test_two_fingers_zoom_and_one_reads(visit, usual):
    page = visit(usual, size=(360, 640))
    page.act("touch", [page.place("CPU", 0.7), "down", "up"])
    assert page.reading("CPU") == "1.0 of 2" and page.one(".reading").is_displayed()
    left, right = ([page.place("CPU", x) for x in xs] for xs in ((0.4, 0.3, 0.1), (0.6, 0.7, 0.9)))
    page.act("touch", *([places[0], "down", *places[1:], "up"] for places in (left, right)))
    page.wait(lambda: page.span() == pytest.approx([7.5, 12.5], abs=0.3))


def test_the_peak_the_curve_the_colours_and_the_theme(visit, usual):
    page = visit(usual)
    assert page.text(".peak p").startswith("500 MiB at 16s")
    assert len(page.all(".curve circle")) == 16
    by_stage = page.drawn("Jobs")
    page.choose(".timeline select", "phase")
    assert {"compile", "link"} <= set(page.texts(".timeline .legend > *"))
    light = page.drawn("Jobs")
    paper = page.one("body").value_of_css_property("background-color")
    page.click("#theme")
    assert page.one("body").value_of_css_property("background-color") != paper
    assert by_stage != light != page.drawn("Jobs")
