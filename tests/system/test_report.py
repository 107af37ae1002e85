"""`buildstat report`: its keys, its options, where it writes, and what it makes of odd text."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
import time

import projects
import pytest
from harness import Workspace, invocations_of

FIGURES = {"weighted_s", "cpu_s", "read_bytes", "write_bytes", "major_faults"}


@pytest.fixture(scope="module")
def built(programs):
    with Workspace(programs) as workspace:
        for name, text in {**projects.SOURCES, **projects.RECURSIVE_MAKE}.items():
            workspace.write(name, text)
        workspace.summary = workspace.run(*workspace.wrap("make", "-j2", options=())).stderr
        yield workspace


def report(work, *options, **overrides):
    return work.run("buildstat", "report", work.recording, *options, **overrides)


def on_terminal(work, columns, rows=24, **env):
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    process = work.start(
        "buildstat", "report", work.recording, stdout=slave, env={"TERM": "xterm", **env}
    )
    os.close(slave)
    output = b""
    with open(master, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while chunk := terminal.read(4096):
            output += chunk
    process.communicate()
    return output.decode()


def test_the_summary_follows_the_build_and_fits_a_screen(built):
    assert built.summary.strip() == report(built).stdout.strip()
    assert built.summary.strip().startswith("make -j2   ")
    assert len(built.summary.strip().splitlines()) <= 24


def test_a_taller_terminal_gets_more_of_the_summary(work):
    work.run(*work.wrap("sh", "-c", "for n in $(seq 9); do mkdir $n; (cd $n; sleep 0.02); done"))
    small, tall = (on_terminal(work, 80, rows).splitlines() for rows in (24, 60))
    assert len(small) <= 23 and len(list(filter(None, small))) < len(list(filter(None, tall)))


def test_the_report_is_the_same_without_a_second_thread(built):
    # A thread's stack is as large as this limit, which no address space holds.
    unthreaded = ("prlimit", f"--stack={1 << 60}", "buildstat", "report", built.recording)
    assert json.loads(built.run(*unthreaded, "--format", "json").stdout) == built.report()


def test_json_has_the_documented_keys(built):
    found = built.report()
    assert (found["schema"], found["command"], found["complete"]) == (1, ["make", "-j2"], True)
    assert found["exit"] == {"code": 0, "signal": None}
    assert found["capture"].keys() >= {
        "method",
        "cgroup",
        "lost_events",
        "files",
        "lost_file_events",
        "unattributed_cpu_s",
        "blind_spots",
    }
    assert found["host"].keys() >= {"cpus", "memory_bytes"}
    assert found["totals"].keys() >= {"wall_s", "processes", "peak_memory_bytes"} | FIGURES - {
        "weighted_s"
    }
    assert sum(found["verdict"]["shares"].values()) == pytest.approx(1)
    assert found["stages"][0].keys() >= {"path", "phase", "peak_memory_bytes", "bound"} | FIGURES
    assert found["invocations"][0].keys() >= FIGURES | set(
        "tool kind inputs output stage phase start_s wall_s peak_rss_bytes exit command".split()
    )
    assert found.keys() >= {"critical_path", "findings"}


@pytest.mark.parametrize("steps", [1, 2])
def test_a_findings_evidence_points_at_its_invocations(work, steps):
    work.run(*work.wrap("sh", "-c", "/bin/true; sleep 0.6; /bin/true"))

    def gaps(*options):
        more = [work.recording] * (steps - 1)
        found = json.loads(report(work, *more, "--format", "json", *options).stdout)
        return found, [finding for finding in found["findings"] if finding["id"] == "idle_gap"]

    found, findings = gaps()
    sleepers = [finding["evidence"]["contributors"][0] for finding in findings]
    assert sorted(sleeper["invocation"] for sleeper in sleepers) == [
        index for index, each in enumerate(found["invocations"]) if each["tool"] == "sleep"
    ]
    assert len(sleepers) == steps and 0.3 < sleepers[0]["waiting_s"] <= findings[0]["gain_s"]
    assert 0 <= findings[0]["evidence"]["longest_at_s"] < 0.6

    _, findings = gaps("--sort", "start", "--top", "1")
    assert findings[0]["evidence"]["contributors"][0]["invocation"] is None


@pytest.mark.parametrize("options", [(), ("--depth", "1")])
def test_stages_sum_to_the_totals(built, options):
    found = built.report(*options)
    for key in FIGURES:
        total = found["totals"]["wall_s" if key == "weighted_s" else key]
        assert sum(stage[key] or 0 for stage in found["stages"]) == pytest.approx(total)


def test_sorting_filtering_and_splitting(built):
    found = built.report("--sort", "cpu", "--phase", "compile,link", "--top", "3", "--helpers")
    cpu = [invocation["cpu_s"] for invocation in found["invocations"]]
    assert len(cpu) == 3 and cpu == sorted(cpu, reverse=True)
    for invocation in found["invocations"]:
        assert {"cc1", "ld"} & {helper["tool"] for helper in invocation["helpers"]}
        assert sum(helper["cpu_s"] for helper in invocation["helpers"]) == pytest.approx(
            invocation["cpu_s"]
        )
    assert {stage["path"][0] for stage in built.report("--stage", "n*")["stages"]} == {"net"}
    text = report(built, "--stage", "core", "--helpers", "--sort", "minor_faults").stdout
    assert "\n    cc1 " in text and "minor faults" in text and "net compile" not in text


def test_a_stage_goes_by_any_name_that_the_tables_print(built):
    def named(*options):
        return {(*stage["path"], stage["phase"]) for stage in built.report(*options)["stages"]}

    assert named("--stage", "core compile") == {("core", "compile")}
    assert named("--stage", "link") == named("--phase", "link") != set()
    assert "has no install phase, only: " in report(built, "--phase", "install").stdout


def test_a_stage_is_found_by_its_last_name_and_a_failure_is_named(work):
    work.write("kernel/sched/bad.c", "not C\n")
    work.write("Makefile", "all:\n\t-false\n\tcc -c kernel/sched/bad.c\n")
    summary = work.run(*work.wrap("make", options=()), check=False).stderr
    assert summary.count("Failed: ") == 1 and "Failed: cc bad.c, with exit 1 at " in summary
    assert [stage["path"] for stage in work.report("--stage", "sched")["stages"]] == [
        ["kernel", "sched"]
    ]


def test_the_extension_chooses_the_format(built):
    for name, start in ("a.HTML", "<!DOCTYPE"), ("a.md", "### "), ("a.trace.json", '{\n  "trace'):
        report(built, "-o", name)
        assert (built.path / name).read_text().startswith(start)
    report(built, "-f", "md", "-o", "a.json")
    assert (built.path / "a.json").read_text().startswith("### ")
    run = built.run("buildstat", "list", "-o", "list.html", check=False)
    assert run.returncode == 2 and "cannot be 'html'" in run.stderr


@pytest.mark.parametrize("name", ["main.c", "GNUmakefile", "CMakeLists.txt"])
def test_output_spares_a_file_of_the_users(built, name):
    own = built.write(f"own/{name}", "mine\n")
    assert report(built, "-o", own, check=False).returncode == 2
    assert own.read_text() == "mine\n"


def test_output_replaces_any_earlier_output(built):
    own = built.recording
    styles = "text json markdown html csv trace openmetrics".split()
    commands = [["report", own, "-f", style] for style in styles]
    for command in ["compare", own, own], ["predict", own, "--cpus", "4"], ["list"]:
        commands += [[*command, "-f", style] for style in styles[:3]]
    for command in *commands, commands[0]:
        built.run("buildstat", *command, "-o", "latest")


def test_the_critical_path_follows_a_new_order(built):
    def path(found):
        return [found["invocations"][index]["start_s"] for index in found["critical_path"]]

    assert path(built.report("--sort", "memory")) == path(built.report()) != []


def test_config_overrides_the_recorded_rules(built):
    config = built.write("rules.yml", "stages:\n  - {name: libraries, directory: '[cn]*'}\n")
    found = built.report("--config", config, "--phase", "compile")
    assert {stage["path"][0] for stage in found["stages"]} == {"libraries", "app"}


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--format", "yaml"], "choose from text, json"),
        (["--sort", "size"], "choose from weighted"),
        (["--phase", "compile,"], "choose from configure"),
        (["--depth", "0"], "whole number"),
        (["--stage", "nowhere"], "no stage 'nowhere'"),
        (["--stage", "cores compile"], "but has core;"),
        (["--config", "absent.yml"], "absent.yml"),
        (["--colour"], "--colour"),
        (["-o", "absent/out.txt"], "No such file"),
        (["-o", "/dev/full"], "No space"),
    ],
)
def test_bad_usage_names_the_cause(built, options, cause):
    run = report(built, *options, check=False)
    assert (run.returncode, run.stdout) == (2, "") and cause in run.stderr


def test_output_replaces_a_file_only_when_whole_and_never_a_recording(built):
    before = built.recording.read_bytes()
    assert report(built, "-o", built.recording, check=False).returncode == 2
    assert built.recording.read_bytes() == before

    out = built.write(os.fsdecode(b"out/\xff.json"), "earlier")
    limited = f"trap '' XFSZ; ulimit -f 1; buildstat report {built.recording} -f json -o out/*.json"
    assert built.run("sh", "-c", limited, check=False).returncode == 2
    assert list(out.parent.iterdir()) == [out] and out.read_text() == "earlier"
    report(built, "--format", "json", "-o", out, env={"LANG": "C"})
    assert json.loads(out.read_text()) == built.report()


def test_a_terminal_gets_its_width_and_colour(built):
    assert "\033[" in on_terminal(built, 80)
    assert "\033" not in report(built, env={"TERM": "xterm"}).stdout
    for columns in 50, 80:
        text = on_terminal(built, columns, NO_COLOR="1", LANG="C")
        assert text.isascii() and "\033" not in text
        assert max(map(len, text.splitlines())) <= columns


@pytest.mark.parametrize("name", [b"\033]0;x\007<b>|.c", b"a) (b\n\xff.c"])
def test_odd_names_stay_text(work, name):
    work.write(os.fsdecode(name), "int x;\n")
    found = work.profile("cc", "-c", os.fsdecode(name))
    assert found["invocations"][0]["inputs"][0].endswith(".c")
    for style in "text", "markdown":
        text = report(work, "--format", style).stdout
        assert text.replace("\n", "").isprintable()
    assert "<b>" not in text


def test_a_huge_command_is_whole_or_marked_and_the_summary_stays_small(work):
    words = [f"{number}{'x' * 100_000}" for number in range(10)]
    (true,) = invocations_of(work.profile("/bin/true", *words), "true")
    assert true["command"][1:] == words or true["truncated"]
    assert len(report(work).stdout) < 5000


def test_a_running_build_is_judged_by_the_previous_run(work):
    command = ["buildstat", "-q", "--", "sh", "-c", "echo started; cat"]
    work.run(*command)
    with work.start(*command, stdin=subprocess.PIPE) as build:
        build.stdout.readline()
        deadline = time.monotonic() + 30
        text = ""
        while "still running" not in text and time.monotonic() < deadline:
            text = work.run("buildstat", "report", check=False).stdout
        progress = json.loads(work.run("buildstat", "report", "-f", "json").stdout)["progress"]
        build.stdin.close()
    assert progress["done"] >= 0 < progress["previous_wall_s"]
    assert "still running" in text and "previous run" in text
    assert "previous run" not in work.run("buildstat", "report").stdout


def test_a_decimal_comma_locale_changes_nothing(built):
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the locales package is not installed")
    built.run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", built.top / "de_DE")
    german = {"LOCPATH": str(built.top), "LC_ALL": "de_DE"}
    assert built.run("locale", "decimal_point", env=german).stdout == ",\n"
    for style in "text", "json", "markdown", "csv", "trace", "openmetrics":
        plain = report(built, "--format", style, env={"LC_ALL": "C"})
        assert report(built, "--format", style, env=german).stdout == plain.stdout


def test_the_recordings_of_steps_are_one_build(work):
    work.write("lib/a.c", "int a;\n")
    steps = {"configure": "uname", "build": "cc -c lib/a.c -o lib/a.o", "test": "false"}
    for name, command in steps.items():
        work.run("buildstat", "-q", "-o", f"{name}.buildstat", "--", *command.split(), check=False)
    files = [f"{name}.buildstat" for name in steps]

    def output(*arguments):
        return work.run("buildstat", "report", *arguments).stdout

    whole, *parts = (json.loads(output(*each, "-f", "json")) for each in [files, *zip(files)])
    assert list(dict.fromkeys(stage["path"][0] for stage in whole["stages"])) == list(steps)
    assert whole["exit"]["code"] == 1
    for key in "wall_s", "cpu_s", "write_bytes":
        assert whole["totals"][key] == pytest.approx(sum(part["totals"][key] for part in parts))
    for format in "text", "markdown", "html", "csv", "trace", "openmetrics":
        assert "configure" in output(*files, "-f", format)
