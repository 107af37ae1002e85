"""Hits and misses on real caches, against the caches' own statistics."""

import json
import os

from file_uses import READ, paths
from harness import free_port
from skips import need_tools


def compiles_of(report):
    """Each compile's result, by the name of its output."""
    compiles = [each for each in report["invocations"] if each["kind"] == "compile"]
    results = {os.path.basename(each["output"]): each["cache"] for each in compiles}
    assert len(results) == len(compiles)
    return results


def prepare(work, cache):
    need_tools(work, cache)
    for name in "abc":
        work.write(f"{name}.c", f"int {name};\n")
    work.write("bad.c", "int bad = ;\n")
    work.env["CCACHE_SLOPPINESS"] = "include_file_mtime,include_file_ctime"


def assert_results(work, report, expected):
    if work.method != "sample":
        assert compiles_of(report) == expected
        return
    for name, result in compiles_of(report).items():
        assert result != "hit"
        assert result != "miss" or expected[name] in ("miss", None)


def test_ccache_is_counted_as_it_counts_itself(every):
    prepare(every, "ccache")
    script = """
        ccache gcc -c a.c -o miss.o
        ccache gcc -c a.c -o direct.o
        CCACHE_NODIRECT=1 ccache gcc -c a.c -o preprocessed.o
        CCACHE_DEPEND=1 ccache gcc -MD -c b.c -o depend.o
        CCACHE_DISABLE=1 ccache gcc -c a.c -o disabled.o
        ccache gcc -c bad.c
        ccache gcc -E a.c
        mkdir links && ln -s "$(command -v ccache)" links/gcc && PATH=$PWD/links:$PATH
        gcc -c c.c -o linked-miss.o
        gcc -c c.c -o linked-hit.o
    """
    report = every.profile("sh", "-c", script)
    expected = {
        **dict.fromkeys(["miss.o", "depend.o", "linked-miss.o"], "miss"),
        **dict.fromkeys(["direct.o", "preprocessed.o", "linked-hit.o"], "hit"),
        "disabled.o": "uncacheable",
        "bad.o": None,
    }
    assert_results(every, report, expected)
    if every.method != "sample":
        own = dict(map(str.split, every.run("ccache", "--print-stats").stdout.splitlines()))
        hits = int(own["direct_cache_hit"]) + int(own["preprocessed_cache_hit"])
        assert report["cache"]["hits"] == hits
        assert report["cache"]["misses"] == int(own["cache_miss"])


def test_the_sources_that_ccache_reads_for_a_hit_are_listed(work):
    prepare(work, "ccache")
    work.write("a.c", '#include "a.h"\n')
    work.write("a.h", "int a;\n")
    work.write("ccache.conf", "inode_cache = false\n")
    work.env["CCACHE_CONFIGPATH"] = "ccache.conf"
    work.run("ccache", "gcc", "-c", "a.c")
    work.run(*work.wrap("ccache", "gcc", "-c", "a.c", options=["-q", "--files", "all"]))
    assert work.report()["cache"]["hits"] == 1
    assert paths(work, READ) == {"a.c", "a.h"}


def test_why_names_the_header_behind_the_misses_of_a_clean_build(exact):
    prepare(exact, "ccache")
    exact.write("a.c", '#include "a.h"\n')
    script = "rm -f *.o; ccache gcc -MD -c a.c; ccache gcc -MD -c b.c"
    baseline = exact.top / "baseline.buildstat"
    exact.write("a.h", "int old;\n")
    exact.run(*exact.wrap("sh", "-c", script))
    exact.recording.rename(baseline)
    header = exact.write("a.h", "int new;\n")
    exact.run(*exact.wrap("sh", "-c", script))
    why = exact.run("buildstat", "why", exact.recording, "--baseline", baseline, "--format=json")
    (cause,) = json.loads(why.stdout)["cache_misses"]
    assert (cause["kind"], cause["path"], cause["invocations"]) == ("file", str(header), 1)


def test_sccache_is_counted_as_it_counts_itself_where_the_build_started_its_server(every):
    prepare(every, "sccache")
    every.env["SCCACHE_SERVER_PORT"] = str(free_port())
    # One client starts the server, because sccache now and then times out where two try to.
    script = """
        sccache gcc -c c.c
        sccache gcc -c a.c & sccache gcc -fPIC -c a.c -o shared.o; wait
        sccache gcc -c a.c -o again.o
        sccache gcc -shared shared.o -o liba.so
    """
    try:
        report = every.profile("sh", "-c", script)
        own = json.loads(every.run("sccache", "--show-stats", "--stats-format=json").stdout)
        later = every.profile("sh", "-c", "sccache gcc -c a.c; sccache gcc -c b.c")
    finally:
        every.run("sccache", "--stop-server", check=False)
    misses = dict.fromkeys(["c.o", "a.o", "shared.o"], "miss")
    assert_results(every, report, {**misses, "again.o": "hit"})
    # How soon a server that was already running is followed depends on the host.
    for name, result in compiles_of(later).items():
        assert result in ("unknown", {"a.o": "hit", "b.o": "miss"}[name])
    if every.method != "sample":
        for key in "hits", "misses":
            assert report["cache"][key] == sum(own["stats"][f"cache_{key}"]["counts"].values())
