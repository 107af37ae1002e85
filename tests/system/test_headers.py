"""`buildstat headers` on real compiles, without root."""

import json

import pytest
from harness import Workspace

SOURCES = 12
MAKEFILE = f"""\
CXXFLAGS = -MMD -Werror -Winvalid-pch
libdemo.a: {" ".join(f"f{n}.o" for n in range(SOURCES))}
\tar rcs $@ $^
"""


@pytest.fixture(scope="module")
def built(programs):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        work.write("Makefile", MAKEFILE)
        work.write("comments.h", "// a line of comment\n" * 20_000)
        work.write("cheap.h", "#pragma once\n#include <vector>\n")
        for n in range(SOURCES):
            work.write(f"f{n}.cc", '#include "comments.h"\n' + '#include "cheap.h"\n' * (n > 0))
        work.run(*work.wrap("make"))
        yield work


def headers(work, *options):
    return work.run("buildstat", "headers", work.recording, *options).stdout


def test_system_headers_count_although_the_dependency_files_leave_them_out(built):
    answer = json.loads(headers(built, "--format", "json"))
    cheap, vector, comments = answer["headers"][:3]
    assert cheap["path"] == str(built.path / "cheap.h")
    assert vector["path"].endswith("/vector") and vector["chain"][1] == cheap["path"]
    assert (cheap["compiles"], comments["compiles"]) == (SOURCES - 1, SOURCES)
    assert 10 * comments["parse_s"] < cheap["parse_s"] < cheap["rebuild_cpu_s"]
    assert "-MMD" in answer["warnings"][0]


@pytest.mark.parametrize(
    "format, line",
    [("text", "\n  #include <vector>\n"), ("markdown", "\n    #include <vector>\n")]
    + [("html", ">#include &lt;vector&gt;</pre>")],
)
def test_each_format_has_the_lines_to_copy(built, format, line):
    assert line in headers(built, "--format", format)


def test_the_rest_is_offered_by_an_option_that_would_show_it(built):
    assert " more with --all\n" in headers(built, "--top", "1")
    assert " more without --top\n" in headers(built, "--top", "1", "--all")


def test_the_suggested_lines_make_the_compiler_use_a_precompiled_header(built):
    (target,) = json.loads(headers(built, "--format", "json"))["precompiled_headers"]
    header, rules = target["edits"]
    built.write(header["path"], "\n".join([*header["lines"], ""]))
    built.write("Makefile", MAKEFILE + "\n".join([*rules["lines"], ""]))
    assert "! ./libdemo_pch.hpp.gch" in built.run("make", "f1.o", "CXXFLAGS=-H").stderr


def test_it_says_what_it_lacks_without_dependency_files(programs):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        work.write("a.c", "#include <stddef.h>\n")
        work.run(*work.wrap("gcc", "-c", "a.c", options=("-q", "--files", "auto")))
        assert "The headers of 1 of 1 compiles are unknown" in headers(work)


def test_a_rebuild_gives_way_to_the_latest_full_build(work):
    work.write("Makefile", "CFLAGS = -MMD\nall: a.o b.o c.o d.o e.o\n")
    work.write("a.h", "int f(void);\n")
    for name in "abcde":
        work.write(f"{name}.c", '#include "a.h"\n')
    record = ["buildstat", "-q", "--capture", "ptrace"]
    work.run(*record, "--", "make")
    work.run(*record, "-o", "rebuild", "--", "make", "-W", "a.c")
    full, rebuild = (
        json.loads(work.run("buildstat", "headers", *named, "--format", "json").stdout)
        for named in ([], ["rebuild"])
    )
    assert (full["compiles"], rebuild["compiles"]) == (5, 1)
    assert "latest full build" in full["warnings"][-1] and "a rebuild" in rebuild["warnings"][-1]
