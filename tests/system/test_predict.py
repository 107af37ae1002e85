"""`buildstat predict` on real recordings. Its accuracy is the business of `make bench-predict`."""

import json
from pathlib import Path

import pytest

# Two chains of two, then a job that needs both.
MAKEFILE = """\
all: b d
\tcat b d > all
a c:
\tsleep 0.15; touch $@
b: a
\tsleep 0.15; cp a b
d: c
\tsleep 0.15; cp c d
"""


@pytest.fixture
def recorded(work):
    work.write("Makefile", MAKEFILE)
    work.run(*work.wrap("make", "-s"))
    return work


def predict(work, *options):
    run = work.run("buildstat", "predict", work.recording, "--format", "json", *options)
    return json.loads(run.stdout)


def test_a_serial_recording_shows_how_far_its_files_allow_parallelism(recorded):
    same, two, many = (predict(recorded, jobs) for jobs in ("--jobs=1", "-j2", "-j64"))
    assert same["wall_s"] == pytest.approx(same["recorded_wall_s"], rel=0.01)
    assert 0.3 <= many["wall_s"] <= two["wall_s"] * 1.05
    assert two["wall_s"] < same["wall_s"] - 0.1
    assert two["low_s"] <= two["wall_s"] <= two["high_s"]
    assert two["safe_jobs"] >= 2 and two["peak_memory_bytes"] > 0


def test_no_options_give_the_curve_in_every_format(recorded):
    answer = predict(recorded)
    assert [point["cpus"] for point in answer["curve"]][::15] == [1, 256]
    assert answer["knee_cpus"] in [point["cpus"] for point in answer["curve"]]
    for name in "text", "markdown":
        assert "knee" in recorded.run("buildstat", "predict", "--format", name).stdout
    assert "make -j" in recorded.run("buildstat", "report").stdout.split("What would help")[1]


def test_the_json_has_the_rows_of_what_would_help(recorded):
    remedies = recorded.report()["remedies"]
    summary = recorded.run("buildstat", "report").stdout.split("What would help")[1]
    assert all(remedy["text"] in summary for remedy in remedies)
    best = remedies[0]
    assert best["text"] == f"make -j{best['jobs']}"
    same = predict(recorded, f"--jobs={best['jobs']}")
    for key in "wall_s", "low_s", "high_s":
        assert best[key] == same[key]
    for key in "cpus", "memory_bytes":
        assert best[key] == same["machine"][key]


def test_a_host_comes_from_yaml_or_a_recording_and_options_override_it(recorded):
    recorded.write("host.yml", "\ufeffname: big\r\ncpus: 64\r\nmemory: 6 GB\r\ndisk: 3000 IOPS\r\n")
    machine = predict(recorded, "--host", "host.yml", "--cpus", "0.5")["machine"]
    assert (machine["cpus"], machine["memory_bytes"], machine["disk_iops"]) == (0.5, 6 << 30, 3000)
    machine = predict(recorded, "--host", recorded.recording)["machine"]
    assert machine["cpus"] == recorded.report()["host"]["cpus"]


def test_bad_input_is_refused_with_its_cause(recorded):
    recorded.write("typo.yml", "cpus: 4\nmemroy: 8G\n")
    recorded.write("empty.yml", "# cpus: 4\n")
    for option, value, cause in [
        ("--cpus", "0", "--cpus"),
        ("--jobs", "1.5", "--jobs"),
        ("--memory", "16", "--memory"),
        ("--disk", "floppy", "nvme"),
        ("--host", "typo.yml", "typo.yml:2"),
        ("--host", "empty.yml", "no machine"),
        ("--host", "absent.yml", "absent.yml"),
    ]:
        run = recorded.run("buildstat", "predict", option, value, check=False)
        assert (run.returncode, run.stdout) == (2, "") and cause in run.stderr


def test_a_failed_build_says_so(work):
    work.run(*work.wrap("sh", "-c", "exit 3"), check=False)
    assert any("failed" in note for note in predict(work)["notes"])


def test_sub_makes_share_one_pool(exact):
    exact.write("Makefile", "all: x y\nx y:\n\t$(MAKE) -f sub.mk\n")
    exact.write("sub.mk", "all: p q\np q:\n\tsleep 0.1\n")
    exact.run(*exact.wrap("make", "-j4"))
    assert predict(exact)["machine"]["jobs"] == 4
    assert predict(exact, "--jobs", "1")["wall_s"] >= 0.35


def test_go_packages_are_ordered_by_their_import_files(exact):
    program = exact.write("pkg/tool/compile", Path("/bin/sh").read_bytes(), mode=0o755)
    exact.write("imports", "# import config\npackagefile x/a=a.a\n")
    go = "\t{} -c 'sleep {}' - -o {}.a {}\n".format
    rules = {"a": go(program, 0.2, "a", "a.go"), "c": go(program, 0.1, "c", "c.go")}
    rules["b"] = go(program, 0.2, "b", "-importcfg imports b.go")
    exact.write("Makefile", "all: a c b\n" + "".join(f"{k}:\n{v}" for k, v in rules.items()))
    report = exact.profile("make", "-s")
    path = [report["invocations"][index]["output"] for index in report["critical_path"]]
    assert path == [str(exact.path / name) for name in ("a.a", "b.a")]


def test_a_compile_needs_the_header_that_it_included_and_no_other(exact):
    exact.write("a.c", '#include "used.h"\n')
    rules = "all: used.h unused.h a.o\n%.h:\n\techo >$@\na.o:\n\tgcc -MMD -c a.c\n"
    exact.write("Makefile", rules)
    invocations = exact.profile("make", "-s")["invocations"]
    (compiled,) = (each for each in invocations if each["kind"] == "compile")
    assert [invocations[i]["command"][-1] for i in compiled["needs"]] == ["echo >used.h"]


def test_needs_are_unknown_without_files_or_names(work):
    work.write("Makefile", "all:\n\tsleep 0\n")
    work.run("buildstat", "-q", "--files=none", "-o", work.recording, "--", "make", "-s")
    report = json.loads(work.run("buildstat", "report", work.recording, "-f", "json").stdout)
    assert [each["needs"] for each in report["invocations"]] == [None, None]


@pytest.mark.parametrize(
    "directive, launcher, named",
    [
        (".NOTPARALLEL:", "", "without .NOTPARALLEL"),
        ("", "flock L", "the lock L"),
    ],
)
def test_a_limit_gets_a_remedy_and_holds_at_a_higher_j(work, directive, launcher, named):
    work.write("Makefile", f"all: a b c d\n{directive}\na b c d:\n\t{launcher} sleep 0.15\n")
    work.run(*work.wrap("make", "-j4"))
    report = work.report()
    assert any(named in remedy["text"] for remedy in report["remedies"])
    assert predict(work, "-j16")["wall_s"] == pytest.approx(report["totals"]["wall_s"], rel=0.1)
