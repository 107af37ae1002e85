"""buildstat why on real builds, and the recordings that it needs. bench/why has many more cases."""

import json
import os

import pytest

MAKEFILE = """\
app: a.o b.o
\tcat $^ > $@
%.o: %.c
\tcc -MMD $(CFLAGS) -c $< -o $@
a.o: table.h
table.h: table.txt
\tcp $< $@
-include *.d
"""


def write_project(work):
    work.write("Makefile", MAKEFILE)
    work.write("table.txt", "int t;\n")
    work.write("b.h", "")
    work.write("a.c", '#include "table.h"\n')
    work.write("b.c", '#include "b.h"\n')


def make(work, *arguments, options=()):
    capture = ["--capture", work.method] if work.method else []
    return work.run("buildstat", *capture, *options, "--", "make", *arguments)


def why(work, *arguments):
    return json.loads(work.run("buildstat", "why", *arguments, "--format", "json").stdout)


def causes(work):
    return [(c["kind"], os.path.basename(c["path"] or "")) for c in why(work)["causes"]]


def test_planted_causes_are_found(exact):
    write_project(exact)
    assert "buildstat why" not in make(exact).stderr
    exact.write("table.txt", "int other;\n")
    make(exact)
    assert causes(exact) == [("file", "table.txt")]
    assert why(exact)["invocations"] == 3
    (exact.path / "app").unlink()
    make(exact)
    assert causes(exact) == [("missing", "app")]
    make(exact, "-B", "b.o", "CFLAGS=-g")
    assert [cause["added"] for cause in why(exact)["causes"]] == [["-g"]]
    make(exact, "b.o")
    assert causes(exact) == []


def test_a_header_is_found_in_a_dependency_file_that_another_rule_made(exact):
    rules = "b.o: b.c\n\tcc -c b.c\nb.d: b.c\n\tcc -MM b.c | sed 's/:/ b.d:/' > $@\ninclude b.d\n"
    write_project(exact)
    exact.write("Makefile", rules)
    make(exact)
    exact.write("b.h", "int b;\n")
    make(exact)
    assert causes(exact) == [("file", "b.h")]


@pytest.mark.parametrize("line", ["$(MAKE) -C lib", "cd lib && $(MAKE)"])
def test_a_sub_makes_line_is_no_earlier_form_of_that_makes_recipe(exact, line):
    exact.write("Makefile", f"lib/all.txt: force\n\t{line}\nforce:\n")
    exact.write("lib/Makefile", "all.txt: part.txt\n\trm -f $@\n\tcp $< $@\n")
    exact.write("lib/part.txt", "one\n")
    make(exact)
    make(exact)
    exact.write("lib/part.txt", "two\n")
    make(exact)
    assert causes(exact) == [("file", "part.txt")]


def test_a_probe_that_prints_an_include_line_writes_no_file(exact):
    probe = "printf '\\043include <stdlib.h>\\nint x;' | cc -fsyntax-only -x c - && echo yes"
    exact.write("Makefile", f"ifeq (yes,$(shell {probe}))\nendif\nall:\n")
    make(exact)
    make(exact)
    assert causes(exact) == []


def test_the_summary_names_a_touched_header_without_a_baseline(work):
    write_project(work)
    work.run("make")
    (work.path / "b.h").touch()
    summary = make(work, options=["--capture", "ptrace"]).stderr
    assert "b.h was changed or touched: 1 compile" in summary
    assert "no baseline" in why(work)["warnings"][0]


def test_the_default_baseline_is_never_a_later_recording(work):
    for name in "first", "second", "third":
        work.run("buildstat", "-q", "-o", name, "--", "sh", "-c", f"sleep 0; echo > {name}.txt")
    work.write("copy", (work.path / "second").read_bytes())
    for name in "second", "copy":
        assert why(work, name)["baselines"] == [str(work.path / "first")]


def test_a_given_baseline_is_never_the_build_itself(work):
    (work.path / "runs").mkdir()
    for name in "abc":
        work.run("buildstat", "-q", "-o", f"runs/{name}.buildstat", "--", "true")
    assert why(work, "runs/b.buildstat", "--baseline", "runs")["baselines"] == ["runs/a.buildstat"]
    same = "runs/b.buildstat"
    run = work.run("buildstat", "why", same, "--baseline", same, check=False)
    assert run.returncode == 2 and "same build" in run.stderr


def test_the_latest_full_build_outlasts_the_incremental_ones(work):
    folder = work.home / ".local/state/buildstat"
    work.write("Makefile", "all: a b c\na b c:\n\ttouch $@\n")
    for removed in "", "abc", "a":
        for name in removed:
            (work.path / name).unlink()
        make(work, options=["-q"])
    older_full, full, incremental = sorted(folder.iterdir())
    for number in range(30):
        work.write(folder / f"2999{number:04}{incremental.name[8:]}", incremental.read_bytes())
    make(work, options=["-q"])
    assert full.exists() and not older_full.exists()
    assert len(list(folder.iterdir())) == 20


def test_a_header_that_breaks_the_build_is_the_cause(exact):
    write_project(exact)
    make(exact)
    exact.write("b.h", "oops\n")
    assert exact.run("buildstat", "--capture", exact.method, "--", "make", check=False).returncode
    assert causes(exact) == [("file", "b.h")]
    assert "did not finish (exit 2)" in why(exact)["warnings"][0]
