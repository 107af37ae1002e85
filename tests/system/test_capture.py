"""Every capture method records the same, correct process tree."""

import json
import shutil

import pytest
from harness import MIB, Workspace, invocations_of
from processes import in_pid_namespace
from pytest import approx
from skips import need_to_run

BARE_EXIT = {
    "-m64": 'void _start(void) { __asm__("mov $60, %eax; mov $5, %edi; syscall"); }',
    "-m32": 'void _start(void) { __asm__("mov $1, %eax; mov $5, %ebx; int $0x80"); }',
}


def commands(work):
    return [row[0] for row in work.query("SELECT command FROM command_line ORDER BY process")]


def test_a_long_process_is_seen_by_every_method(every):
    every.write("sub/keep", "")
    report = every.profile("sh", "-c", "cd sub && known touch 40 burn 300 sleep 700; exit 0")
    (invocation,) = invocations_of(report, "known")
    assert report["capture"]["method"] == every.method
    assert invocation["cpu_s"] == approx(0.3, rel=0.1)
    assert invocation["peak_rss_bytes"] == approx(41 * MIB, rel=0.05)
    assert every.query("SELECT directory FROM command_line WHERE command LIKE 'known%'") == [
        (str(every.path / "sub"),)
    ]


def test_sampling_shows_what_it_missed_as_unattributed(programs):
    with Workspace(programs, method="sample", unprivileged=True) as work:
        report = work.profile("known", "start", "600", shutil.which("true"))
    assert report["totals"]["processes"] < 600
    assert report["capture"]["unattributed_cpu_s"] > 0.3 * report["totals"]["cpu_s"]
    assert "sampled" in report["capture"]["blind_spots"][0]


def test_the_count_of_processes_agrees_with_strace(exact):
    need_to_run(exact, "strace", "-o", "/dev/null", "true")
    exact.write("a.c", "int main(void) { return 0; }")
    script = "cc -c a.c && cc a.o && (./a.out | cat & wait) && echo `known thread 2 sleep 1`"
    exact.run("strace", "-f", "-e", "exit_group", "-o", "log", "sh", "-c", script)
    expected = (exact.path / "log").read_text().count("exit_group(")
    assert exact.profile("sh", "-c", script)["totals"]["processes"] == expected


@pytest.mark.parametrize("width", BARE_EXIT)
def test_static_and_32_bit_programs_are_counted(exact, width):
    exact.write("bare.c", BARE_EXIT[width])
    script = f"cc {width} -static -nostdlib -o bare bare.c && ./bare; [ $? = 5 ]"
    need_to_run(exact, "sh", "-c", script)
    exact.run(*exact.wrap("sh", "-c", "./bare one; true"))
    assert commands(exact)[1:] == ["./bare one"]
    assert exact.query("SELECT wait_status FROM exit WHERE process = 1") == [(5 << 8,)]


@pytest.mark.parametrize("inside", [True, False])
def test_the_tree_is_right_across_pid_namespaces(exact, inside):
    unshare = in_pid_namespace(exact, "--mount-proc")
    build = ["sh", "-c", "sh -c 'known burn 100; :'; :"]
    exact.run(*([*unshare, *exact.wrap(*build)] if inside else exact.wrap(*unshare, *build)))
    chain = exact.query("SELECT id, parent FROM process")
    assert chain == [(0, None), *((n + 1, n) for n in range(2 if inside else 3))]
    assert invocations_of(exact.report(), "known")[0]["cpu_s"] == approx(0.1, rel=0.1)


def test_a_pid_namespace_with_the_outer_proc_is_seen_like_any_other(every):
    every.write("sub/keep", "")
    script = "cd sub && known touch 40 thread 2 burn 150 sleep 700; exit 0"
    every.run(*in_pid_namespace(every), *every.wrap("sh", "-c", script))
    report = every.report()
    (invocation,) = invocations_of(report, "known")
    assert report["capture"]["method"] == every.method and report["totals"]["processes"] == 2
    assert invocation["cpu_s"] >= 0.15
    assert 40 * MIB < report["totals"]["peak_memory_bytes"] < 60 * MIB
    assert every.query("SELECT DISTINCT directory FROM command_line WHERE process = 1") == [
        (str(every.path / "sub"),)
    ]
    assert not [text for text in report["capture"]["blind_spots"] if "privileges" in text]


def test_a_reused_pid_is_a_new_process(exact):
    again = "echo 99 >/proc/sys/kernel/ns_last_pid"
    unshare = ["unshare", "--pid", "--fork", "--mount-proc"]
    need_to_run(exact, *unshare, "sh", "-c", again)
    # A thread of the recorder may take the pid first, so the build tells which ones it got.
    script = f"for n in $(seq 20); do {again}; sh -c 'echo $$ $0 >>pids' $n; done"
    exact.run(*unshare, *exact.wrap("sh", "-c", script))
    told = [line.split() for line in (exact.path / "pids").read_text().splitlines()]
    assert len({pid for pid, _ in told}) < len(told) == 20
    assert exact.query(
        "SELECT pid, command FROM process JOIN command_line ON process = id"
        " WHERE command LIKE 'sh -c echo%' ORDER BY id"
    ) == [(int(pid), f"sh -c echo $$ $0 >>pids {n}") for pid, n in told]


def test_a_shifted_monotonic_clock_changes_no_time(exact):
    unshare = ["unshare", "--time", "--monotonic", "86400", "--fork"]
    need_to_run(exact, *unshare, "true")
    exact.run(*unshare, *exact.wrap("sh", "-c", "sleep 0.2; sleep 0.2; :"))
    first, second = invocations_of(exact.report(), "sleep")
    assert first["wall_s"] >= 0.2 and second["start_s"] >= first["start_s"] + 0.2


def test_a_megabyte_of_arguments_is_cut_and_marked(exact):
    exact.write("long.sh", "for n in 10000 11000; do /bin/true $(seq -f %099.0f $n); done")
    exact.run(*exact.wrap("sh", "long.sh"))
    rows = exact.query(
        "SELECT truncated, length(c.command) FROM exec e JOIN command_line c USING (process)"
        " WHERE c.command LIKE '/bin/true%' ORDER BY process"
    )
    assert rows == [(0, len("/bin/true") + 10000 * 100), (1, approx(MIB, abs=1))]


def test_odd_names_and_bytes_stay_distinct_text(every):
    shutil.copy(shutil.which("sh"), every.path / "a) (b")
    every.run(*every.wrap("./a) (b", "-c", "sleep 0.3; :", b"\xe9", b"\xe8", "x\ny", "", "\x1f"))
    words = ["./a) (b", "-c", "sleep 0.3; :", "\\xE9", "\\xE8", "x\ny", "", "\\x1F"]
    report = every.report()
    assert report["command"] == report["invocations"][0]["command"] == words
    assert report["invocations"][0]["major_faults"] is not None


def test_a_response_file_is_read_while_it_exists(exact):
    exact.write("a b.c", "int a;")
    exact.write("outer.rsp", "-c @inner.rsp\r\n-o 'out put.o'\r\n")
    exact.write("inner.rsp", '"a b.c"')
    (compile,) = invocations_of(exact.profile("sh", "-c", "gcc @outer.rsp; rm *.rsp"), "gcc")
    assert compile["inputs"] == [str(exact.path / "a b.c")]
    assert compile["output"] == str(exact.path / "out put.o")


def test_an_at_file_of_another_program_is_not_read(exact):
    exact.write("body.json", "private-contents")
    exact.run(*exact.wrap("echo", "@body.json"))
    assert b"private-contents" not in exact.recording.read_bytes()


def test_only_the_job_settings_are_kept_of_the_environment(exact):
    exact.write("Makefile", "all:\n\t+@sleep 0\n")
    exact.run(*exact.wrap("make", "-j3"), env={"ORDINARY": "not-for-the-recording"})
    assert exact.query("SELECT jobs, jobserver FROM exec") == [(None, 0), (3, 1)]
    assert b"not-for-the-recording" not in exact.recording.read_bytes()


def test_secrets_never_reach_the_file(every):
    every.write("env.sh", "export DEPLOY_TOKEN=set-inside-the-build\n")
    script = (
        ". ./env.sh; TOKEN=in-the-script sh -c 'sleep 0.5; :' $DEPLOY_TOKEN x$CI_JOB_TOKEN"
        " https://user:in-the-url@host --password in-the-option; :"
    )
    options = ["-q", "--label", "api_key=in-the-label"]
    every.run(*every.wrap("sh", "-c", script, options=options), env={"CI_JOB_TOKEN": "in-the-env"})
    stored = every.recording.read_bytes()
    assert b"in-the-" not in stored and b"set-inside" not in stored
    assert "*** x*** https://user:***@host --password ***" in commands(every)[1]


def test_events_that_do_not_fit_are_counted_as_lost(programs):
    # The build floods the ring buffer while it holds buildstat stopped.
    flood = "OURS=\"$PPID $(pgrep -xP $PPID buildstat)\"; kill -STOP $OURS; "
    flood += "for n in $(seq 20); do /bin/true $WORDS; done; kill -CONT $OURS"
    with Workspace(programs, method="bpf") as work:
        work.require_method()
        script = f"WORDS=$(seq -f %0999.0f 600); {flood}; sleep 0.2; sleep 0"
        report = work.profile("sh", "-c", script)
        assert report["capture"]["lost_events"] > 0
        assert "lost" in work.run("buildstat", "report", work.recording).stdout


def test_a_running_build_can_be_reported(work):
    script = "until [ -s $0 ]; do sleep 0.05; done; buildstat report $0 -f json >now.json"
    work.run(*work.wrap("sh", "-c", script, work.recording))
    assert json.loads((work.path / "now.json").read_text())["complete"] is False
    assert work.report()["complete"] is True
