"""A limit on jobs that no command line shows is recorded, and nothing else of where it was set."""

import shutil

import pytest


def limits_of(work, *command, **overrides):
    work.run(*work.wrap(*command), **overrides)
    return work.query("SELECT setting, slots FROM job_limit ORDER BY rowid")


def stand_in(work, name):
    """A shell under a tool's name, which starts one job."""
    shutil.copy("/bin/sh", work.path / name)
    work.write("build", "sleep 0.1; :")
    return f"./{name}", "build"


@pytest.mark.parametrize("options", [["-q"], ["-q", "--files", "none"]])
def test_notparallel_is_found_where_make_changed_to(every, options):
    every.write("sub/rules.mk", ".NOTPARALLEL:\n")
    every.write("sub/Makefile", "TOP = .\ninclude $(TOP)/rules.mk\nall:\n\tsleep 0.2\n")
    every.run(*every.wrap("make", "-j4", "-C", "sub", options=options))
    assert every.query("SELECT process, setting, slots, pool FROM job_limit") == [
        (0, ".NOTPARALLEL", 1, None)
    ]


def test_a_makefile_that_is_a_pipe_is_left_to_make(work):
    assert limits_of(work, "make", "-f", "/dev/stdin", input=".NOTPARALLEL:\nall:;sleep 0\n") == []


def test_a_load_limit_is_found_in_the_environment_and_in_the_makefile(work):
    work.write("Makefile", "all:\n\tsleep 0\n")
    assert limits_of(work, "make", env={"GNUMAKEFLAGS": "-j4 -l 2.5"}) == [("-l", 3)]
    work.write("Makefile", "MAKEFLAGS += -l7\nall:\n\tsleep 0\n")
    assert limits_of(work, "make", "-j4") == [("-l", 7)]


def test_cargos_config_gives_only_its_number(exact):
    exact.write(".cargo/config.toml", '[registry]\nname = "kept-private"\n[build]\njobs = 3\n')
    assert limits_of(exact, *stand_in(exact, "cargo")) == [("build.jobs", 3)]
    assert b"kept-private" not in exact.recording.read_bytes()


def test_a_variable_that_became_a_j_is_named(work):
    work.write("Makefile", "all:\n\tsleep 0\n")
    env = {"MAX_JOBS": "3"}
    assert limits_of(work, "sh", "-c", "make -j$MAX_JOBS; :", env=env) == [("MAX_JOBS", 3)]
    assert limits_of(work, "sh", "-c", "make -j2; :", env=env) == []


def test_phony_prerequisites_order_the_jobs_of_a_serial_make(exact):
    rules = "all: a b c\nc: a\na b c:\n\t@sleep 0.1; : $@\n\t@sleep 0.05\n.PHONY: a b c\n"
    exact.write("Makefile", rules)
    exact.run(*exact.wrap("make"))
    rows = exact.query("SELECT process, earlier FROM prerequisite WHERE kind = 0")
    lines = [row[0] for row in exact.query("SELECT id FROM process WHERE parent = 0 ORDER BY id")]
    assert rows == [(lines[4], lines[1])]
