"""What the report of a failed build gives as its cause."""

import pytest


def test_a_missing_compiler_or_prerequisite_leads_the_summary(exact):
    exact.write("a.c", "int a;\n")
    exact.write("Makefile", "all: a.o\nlate: pause gone.h\npause:\n\tsleep 0.15\n")
    exact.run(*exact.wrap("make", "CC=missing -O2"), check=False)
    [failure] = exact.report()["failures"]
    assert failure["invocation"] == 0 and "CC=missing names a program" in failure["text"]
    summary = exact.run(*exact.wrap("make", "-s", "late", options=()), check=False).stderr
    assert "prerequisite gone.h does not exist" in summary and "failed too early" in summary
    assert "asleep" not in summary


@pytest.mark.parametrize(
    "makefile, cause",
    [
        ("CC = missing -O2\nall: a.o\n", "CC=missing names a program"),
        ("all: a.o gone.o\n%.o: %.c\n\ttrue\n", "prerequisite sub/gone.o does not exist"),
        ("all: a.o made.h\n\t$(error no)\n%.h:\n\ttrue\nother: gone.h\n", "No job stopped it"),
        ("VPATH = ..\nall: above.h\n\t$(error no)\n", "No job stopped it"),
    ],
)
def test_the_makefile_shows_what_a_make_lacked(exact, makefile, cause):
    (exact.path / "sub").mkdir()
    (exact.path / "sub").chmod(0o777)
    exact.write("above.h", "")
    exact.write("sub/a.c", "int a;\n")
    exact.write("sub/Makefile", makefile)
    exact.run(*exact.wrap("make", "-sC", "sub", "-j", "2"), check=False)
    [failure] = exact.report()["failures"]
    assert cause in failure["text"]


def test_a_wrong_goal_is_not_blamed_on_the_default_goals_prerequisite(exact):
    exact.write("Makefile", "all: gone.h\n")
    exact.run(*exact.wrap("make", "-s", "other"), check=False)
    assert "No job stopped it" in exact.report()["failures"][0]["text"]


def test_a_job_that_a_timeout_ended_is_not_said_to_have_failed(work):
    work.write("Makefile", "all:\n\ttimeout 0.1 sleep 5\n")
    summary = work.run(*work.wrap("make", options=()), check=False).stderr
    assert "Timed out: sleep 5, with exit 124 at " in summary
