"""What the pages say of jobs, findings, headers and compared builds, in a real browser."""

import json
import os
import re

import pytest
from harness import Workspace
from sketches import ns, page_of, record_small_project, sketch, sketch_usual_build

# Kinds of wait, as recordings store them.
LOCK, LOCK_HELD = 0, 5


@pytest.fixture(scope="module")
def work(programs):
    with Workspace(programs) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def usual(work):
    return sketch_usual_build(work)


@pytest.fixture(scope="module")
def project(work):
    return record_small_project(work)


def select(page, name):
    page.click(".invocations .opener", name)
    return page.text(".selected .details")


def relatives(page, heading):
    return page.texts(f'.selected [data-list="{heading}"] .link')


def test_a_job_leads_to_what_it_needed_and_to_what_needed_it(visit, usual):
    page = visit(usual)
    assert re.search(r"wait for cc (main|view).c \(named in both", select(page, "cc program"))
    needs = relatives(page, "It needed")
    assert sorted(needs[:2]) + needs[2:] == ["cc main.c", "cc view.c", "cc big.c", "cc part0.c"]
    page.click(".selected .link", "cc big.c")
    assert page.text(".selected h3") == "cc big.c"
    assert relatives(page, "Needed by") == ["cc program"]
    assert "No slot was free for 4.0s: make ran with -j2." in select(page, "cc part2.c")


def test_a_job_says_what_it_slept_for_and_how_long_it_was_held(visit, work):
    with sketch(work, "held", "make -j4", 10) as build:
        holder = build.job(0, 4, "cc -c holder.c")
        sleeper = build.job(0, 5, "cc -c sleeper.c")
        build.insert("wait", start_ns=0, time_ns=ns(4), process=sleeper, kind=LOCK, peer=holder)
        build.insert("wait", start_ns=0, time_ns=ns(4), process=holder, kind=LOCK_HELD)
        late, paused = build.job(0, 10, "cc -c late.c"), build.job(0, 10, "cc -c paused.c")
        build.insert("hold", process=late, start_ns=0, time_ns=ns(3), is_pause=0)
        build.insert("hold", process=paused, start_ns=ns(6), time_ns=ns(8), is_pause=1)
    page = visit(page_of(work, "held"))
    row = page.pixels("Held", row=1)
    held = {int(10 * x / len(row)) for x, pixel in enumerate(row) if pixel and x % 20 == 10}
    assert held == {0, 1, 2, 6, 7}
    lanes = [page.pixels("Jobs", across=across) for across in (0.55, 0.7, 0.9)]
    heights = [sum(map(bool, lane)) for lane in lanes]
    assert heights[0] == heights[2] == 2 * heights[1]
    page.point("Held", 0.7, click=True)
    assert page.text(".selected h3") == "cc paused.c"
    assert "--govern held it for 3.0s." in select(page, "cc late.c")
    assert "slept about 4.0s for a lock that cc holder.c held." in select(page, "cc sleeper.c")
    assert "slept" not in select(page, "cc holder.c")


def test_a_daemons_work_has_a_track(visit, work):
    with sketch(work, "served", "make", 10) as build:
        client = build.job(0, 10, "ask")
        daemon = build.job(1, 10, "builder --serve", parent=client)
        build.job(2, 6, "cc -c served.c", parent=daemon)
        build.insert("daemon", process=daemon, name="builder", program="builder")
        build.insert("daemon_sample", time_ns=ns(10), process=daemon, cpu_ns=ns(4))
    page = visit(page_of(work, "served"))
    assert page.reading("In builder") == "4.0s cpu"
    heights = [sum(map(bool, page.pixels("In builder", across=x))) for x in (0.05, 0.55, 0.85)]
    assert heights[0] == 0 < heights[2] < heights[1]
    assert "in the daemon builder" in select(page, "cc served.c")


def test_work_that_was_not_seen_has_no_curve(visit, work):
    with work.start("sleepers", "serve", "socket") as server:
        try:
            work.run(*work.wrap("sleepers", "ask", server.stdout.readline().strip(), "800"))
        finally:
            server.kill()
            (work.path / "socket").unlink()  # the next browser's run binds it again
    page = visit(page_of(work, "build"))
    assert page.texts(".curve p")[0].startswith("No prediction") and not page.all(".curve svg")


def test_a_crowded_host_has_its_track_and_the_curve_says_that_it_is_for_a_quiet_one(visit, work):
    with sketch(work, "crowded", "make -j2", 10) as build:
        for n in range(10):
            job = build.job(n // 2 * 2, n // 2 * 2 + 2, f"cc -c f{n}.c")
            sql = "UPDATE exit SET cpu_ns = ?, cpu_wait_ns = ? WHERE process = ?"
            build.execute(sql, ns(1), ns(1), job)
            figures = {"cpu_wait_ns": ns(n + 1), "cores_busy_ns": ns(2 * n + 2)}
            build.sample(n + 1, n + 1, 100, **figures)
        build.insert("neighbour", start_ns=0, time_ns=ns(10), name="miner", cpu_ns=ns(10))
    page = visit(page_of(work, "crowded"))
    assert page.reading("Others") == "peak 1.0 of 2"
    assert "The curve is for a host without them" in page.text(".curve .hint")
    page.click(".summary li:has(a)", "miner")
    page.one('a[href="#finding=0"]').click()
    assert "miner 10s" in page.texts(".evidence li")


def test_each_finding_leads_to_its_evidence(visit, work, usual):
    run = work.run("buildstat", "report", work.top / "usual.buildstat", "--format", "json")
    findings = json.loads(run.stdout)["findings"]
    page = visit(usual, "search=nothing")
    assert len(page.all(".summary a")) == len(findings) >= 2
    shown = {}
    for number, finding in enumerate(findings):
        page.click(f'a[href="#finding={number}"]')
        assert page.texts(".evidence p")[0] == finding["text"]
        assert 0 <= page.box(".evidence")["top"] < 200
        shown[finding["id"]] = page.text("output"), page.texts(".selected h3")
    assert shown["ran_alone"] == ("1 of 209", ["cc program"])
    assert shown["configure"] == ("201 of 209", [])


def test_a_page_has_the_whole_command_and_no_hint_for_a_terminal(visit, work, usual, project):
    command = "true " + " ".join(f"OPTION_{n}=value" for n in range(12))
    work.run("buildstat", "-q", "-o", work.top / "long.buildstat", "--", *command.split())
    assert visit(page_of(work, "long")).text("h1 .subject") == command
    assert command in visit(page_of(work, "long", "headers")).text("h1 .subject")
    assert "More: buildstat" in work.run("buildstat", "report", work.top / "usual.buildstat").stdout
    assert "--all" in work.run("buildstat", "headers", work.top / "full.buildstat").stdout
    for path in usual, project.headers:
        text = " ".join(visit(path).texts(".summary"))
        assert "More: buildstat" not in text and "--all" not in text


@pytest.mark.parametrize("command, is_code", [("sleep 9", True), ("sleep `x`y", False)])
def test_a_quoted_command_is_code_and_the_users_backticks_stay(visit, work, command, is_code):
    with sketch(work, "asleep", "make", 10) as build:
        build.job(0, 9, command)
        build.execute("UPDATE exit SET cpu_ns = 0")
        build.sample(10, 0, 1)
    page = visit(page_of(work, "asleep"), "finding=0")
    for selector in ".summary li:has(a)", ".evidence p:first-child":
        assert page.texts(f"{selector} code") == [command, "make"] * is_code
        assert ("`x`y" in page.text(selector)) == ("`" in page.text(selector)) == (not is_code)


def test_after_a_fatal_oom_kill_the_page_says_why_the_bound_track_differs(visit, work, usual):
    with sketch(work, "killed", "make -j2", 10) as build:
        build.job(0, 9, "cc -c small.c")
        huge = build.job(0, 10, "cc -c huge.c")
        build.fail(huge)
        build.execute("UPDATE exit SET wait_status = 9 WHERE process = ?", huge)
        build.sample(9, 18, 100, oom_kills=0)
        build.sample(10, 19, 100, oom_kills=1)
    page = visit(page_of(work, "killed"))
    assert page.texts(".terms dt") == ["memory 100%"]
    assert "Bound track shows what held it back" in page.text("section:has(.terms)")
    assert "Bound track" not in visit(usual).text("section:has(.terms)")


def test_a_failed_job_is_marked_and_linked_from_the_headline(visit, work, usual):
    assert not visit(usual).all('.badge, [data-track="Failed"]')
    page = visit(sketch_usual_build(work, "failed", failed=True))
    mark = page.pixels("Failed", row=1)
    assert mark[10] is None and mark[-10] in page.pixels("Jobs", across=0.99)
    assert page.texts(".opener:has(.badge)") == ["failed cc program"]
    page.click(".subtitle .bad a")
    assert page.text(".selected h3") == "failed cc program"


def test_failures_at_one_time_each_have_a_bar(visit, work):
    with sketch(work, "two", "make -k -j2", 4) as build:
        build.fail(build.job(0, 2, "cc -c early.c"))
        build.fail(build.job(1, 4, "cc -c late.c"))
    page = visit(page_of(work, "two"))
    heights = [sum(map(bool, page.pixels("Failed", across=x))) for x in (0.22, 0.47, 0.9)]
    assert 0 < heights[0] == heights[1] / 2 == heights[2]
    assert not page.all('[data-track="Read"]')


def test_each_bound_is_explained_where_it_appears(visit, usual):
    page = visit(usual)
    assert "running, but with cores left idle" in page.texts(".terms dd")
    bounds = page.texts(".stages td:last-child:not(:empty)")
    assert {"weighted", "bound", *bounds} == set(page.texts(".stages dfn"))
    assert page.texts(".timeline dfn") == ["bound", "cpu", "serial"]


def test_a_command_is_copied_and_says_what_it_lacks(visit, work, project):
    page = visit(project.full, "search=one.c")
    select(page, "cc one.c")
    assert "Each *** stands for a secret" in page.text(".selected .command")
    page.click(".selected .copy")
    page.wait(lambda: page.text(".selected .copy") == "Copied")
    shown = page.text(".selected pre")
    page.run("arguments[0].select()", page.one("input"))
    page.one("input").send_keys("\ue009v")  # Ctrl and V
    page.wait(lambda: page.address()["search"].split() == shown.split())

    with sketch(work, "cut", "make", 1) as build:
        build.job(0, 1, "cc -c cut.c")
        build.execute("UPDATE exec SET truncated = 1 WHERE process = 1")
    details = select(visit(page_of(work, "cut")), "cc cut.c")
    assert "It is cut short" in details and "secret" not in details


def test_a_rebuilt_job_names_its_cause(visit, project):
    page = visit(project.rebuild, "phase=compile")
    assert "Why it was rebuiltinner.h was changed or touched." in select(page, "cc one.c")
    assert "Why it was rebuilt" not in select(visit(project.full, "phase=compile"), "cc one.c")


@pytest.mark.parametrize("kind", ["full", "headers"])
def test_headers_are_a_picture_to_drill_into(visit, project, kind):
    page = visit(getattr(project, kind))
    whole, outer = (page.box(f'.picture [title^="{name}"]') for name in ("All headers", "outer.h"))
    assert outer["width"] < whole["width"] and outer["top"] > whole["top"]
    page.click(".picture div", "outer.h")
    assert page.text(".chain") == "All headers › outer.h"
    assert "by 2 compiles" in page.text(".chosen")
    assert page.box('.picture [title^="outer.h"]')["width"] == pytest.approx(whole["width"], abs=20)
    page.click(".headers td .link", "inner.h")
    assert page.texts(".headers td .link") == ["<stdio.h>"]
    page.driver.back()
    page.wait(lambda: page.text(".chain") == "All headers › outer.h")


def sketch_side(work, name, lib_s, app_s, memory_mib, options=()):
    with sketch(work, name, "make", lib_s + app_s, options) as build:
        build.job(0, lib_s, "cc -c a.c", "/src/lib")
        build.job(lib_s, lib_s + app_s, "cc -c b.c", "/src/app")
        build.sample(lib_s, lib_s, memory_mib)
        build.sample(lib_s + app_s, lib_s + app_s, memory_mib)


def test_compared_builds_are_named_and_share_their_view_scales_and_colours(visit, work):
    for number, lib_s in enumerate((9, 7, 5)):
        sketch_side(work, f"<b>runs/{number}", lib_s, 3, 400)
    sketch_side(work, "other", 3, 7, 100)
    page = visit(page_of(work, "<b>runs", "compare", "other"))
    assert page.texts(".side b") == [f"A: {work.top}/<b>runs", f"B: {work.top}/other.buildstat"]
    assert page.texts(".side span")[:2] == ["10s", "1.buildstat, the median of 3 runs"]
    heights = [sum(map(bool, page.pixels("Memory", side, across=0.53))) for side in (0, 1)]
    assert heights[0] == pytest.approx(4 * heights[1], abs=4)
    a, b = (page.pixels("Jobs", side, row=2) for side in (0, 1))
    assert a[20] == b[20] != a[-20] == b[-20]
    whole = page.drawn("")
    page.press("+")
    closer = page.drawn("")
    assert whole[0] == whole[1] != closer[0] == closer[1]


def test_a_ranking_draws_its_best_sides(visit, work):
    for number in range(5):
        sketch_side(work, f"host{number}", 9 - number, 3, 100, [f"--label=size={number}"])
    page = visit(page_of(work, "host0", "compare", *(f"host{n}" for n in range(1, 5))))
    titles = [(title[:2], os.path.basename(title)) for title in page.texts(".side b")]
    assert titles == [(f"{5 - n}.", f"host{n}.buildstat") for n in (4, 3, 2, 1)]
    assert page.texts(".side span:last-child")[0] == "size=4"
    assert page.text("h2") == "Timelines of the first 4 of 5"
