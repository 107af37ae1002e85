"""Sanitizers, debuggers and privileged programs, which plain tracing would break."""

import os
import shutil
import subprocess

import pytest
from harness import NOBODY, ROOT, invocations_of
from skips import need_to_attach_to_siblings, need_tools

LEAK = """#include <stdlib.h>
void *volatile lost;
int main(void) { for (int i = 0; i < 9; i++) lost = malloc(7); }"""
TRACE_ME = """#include <sys/ptrace.h>
int main(void) { return ptrace(PTRACE_TRACEME, 0, 0, 0) != 0; }"""
LOOK_FOR_TRACER = r"""#include <stdio.h>
int main(void) {
    char line[256];
    int tracer = -1;
    for (FILE *status = fopen("/proc/self/status", "r"); fgets(line, sizeof line, status);)
        sscanf(line, "TracerPid: %d", &tracer);
    return tracer != 0;
}"""
CREDENTIALS = (ROOT / "tests/programs/credentials.c").read_text()
STRANGER = 4242

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give privileges away")


@pytest.fixture(scope="module")
def compiled(programs):
    """Compiles each source and set of flags once."""
    built = {}

    def compile_once(source, command):
        if (source, command) not in built:
            path = programs / f"fragile{len(built)}"
            run = subprocess.run(
                f"{command} -x c - -o {path}",
                shell=True,
                input=source,
                text=True,
                capture_output=True,
            )
            built[source, command] = path, run
        path, run = built[source, command]
        if run.returncode != 0:
            pytest.skip(f"{command} does not work here: {run.stderr}")
        return path

    return compile_once


def library(name):
    return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()


def assert_leak_is_reported(work, line):
    run = work.run(*work.wrap("sh", "-c", f"{line}; exit $?"), check=False)
    assert "detected memory leaks" in run.stderr
    assert "fatal error" not in run.stderr
    assert run.returncode in (1, 23)


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -fsanitize=address",
        "gcc -fsanitize=leak",
        "gcc -fsanitize=address -static-libasan -s",
        "clang-22 -fsanitize=leak -s",
    ],
)
def test_a_linked_sanitizer_reports_leaks(exact, compiled, compiler):
    assert_leak_is_reported(exact, compiled(LEAK, compiler))
    named = any("sanitizer" in text for text in exact.report()["capture"]["blind_spots"])
    assert named == (exact.method == "ptrace")


@pytest.mark.parametrize("name", ["libasan.so", "liblsan.so"])
def test_a_preloaded_sanitizer_reports_leaks(exact, compiled, name):
    assert_leak_is_reported(exact, f"LD_PRELOAD={library(name)} {compiled(LEAK, 'gcc')}")


def test_the_children_of_a_sanitized_command_are_sampled(exact, compiled):
    source = '#include <stdlib.h>\nint main(void) { return system("sleep 0.1; sleep 0.6; :"); }'
    report = exact.profile(compiled(source, "gcc -fsanitize=address"))
    assert invocations_of(report, "sleep")


def test_a_sanitized_program_started_through_the_loader_reports_leaks(exact, compiled):
    program = compiled(LEAK, "gcc -fsanitize=address")
    loader = exact.run("ldd", "/bin/true").stdout.split()[-2]
    assert_leak_is_reported(exact, f"{loader} --library-path . {program}")


@pytest.mark.parametrize("flags", ["", "-static", "-static -s", "-static-pie"])
def test_a_program_can_be_traced_by_its_parent(exact, compiled, flags):
    exact.run(*exact.wrap("sh", "-c", f"{compiled(TRACE_ME, 'gcc ' + flags)}; exit $?"))


def test_a_program_that_looks_for_a_debugger_finds_none(exact, compiled):
    exact.run(*exact.wrap("sh", "-c", f"{compiled(LOOK_FOR_TRACER, 'gcc')}; exit $?"))


def test_a_child_can_be_reaped_as_soon_as_its_pidfd_is_readable(exact):
    report = exact.profile("poll_pidfd", "50", "false")
    assert [each["exit"] for each in report["invocations"]] == [0] + [1] * 50
    assert report["capture"]["blind_spots"] == []


def test_strace_follows_its_own_children(every):
    need_tools(every, "strace")
    run = every.run(*every.wrap("sh", "-c", "strace -fe execve sh -c '/bin/true; exit 3'; echo $?"))
    assert run.stdout == "3\n"
    assert 'execve("/bin/true"' in run.stderr


@pytest.mark.slow
def test_gdb_runs_a_program(exact):
    need_tools(exact, "gdb")
    run = exact.run(*exact.wrap("gdb", "-nx", "-batch", "-ex", "run", "/bin/false"), check=False)
    assert "exited with code 01" in run.stdout


@pytest.mark.parametrize(
    "debugger, proof",
    [
        ("strace -e exit_group -p $!", "exit_group(0)"),
        pytest.param(
            "gdb -nx -batch -p $! -ex continue", "exited normally", marks=pytest.mark.slow
        ),
    ],
)
def test_a_debugger_attaches_to_a_sibling(exact, debugger, proof):
    need_tools(exact, debugger.split()[0])
    need_to_attach_to_siblings(exact)
    sibling = "touch up; until grep -Eqs '^Name:.(strace|gdb)' /proc/$tracer/status; do sleep .01;"
    sibling += " tracer=$(sed -n 's/^TracerPid:.//p' /proc/$$/status); done"
    exact.write("sibling", sibling)
    script = f"sh sibling & until [ -e up ]; do sleep .01; done; {debugger} 2>&1; kill $!"
    assert proof in exact.run(*exact.wrap("sh", "-c", script), check=False).stdout


def privileged_copy(work, program, mode):
    copy = work.path / "privileged"
    shutil.copy(program, copy)
    os.chown(copy, STRANGER, STRANGER)
    if mode == "capability":
        subprocess.run(["setcap", "cap_lease+ep", copy], env=work.env, check=True)
    else:
        copy.chmod(mode)
    if os.statvfs(copy).f_flag & os.ST_NOSUID:
        pytest.skip("the scratch folder is mounted nosuid")


def assert_privileged(work, command, proof, caller=()):
    bare = work.run(*caller, *command, env={"MARK": "kept"}).stdout
    assert proof in bare
    assert work.run(*caller, *work.wrap(*command), env={"MARK": "kept"}).stdout == bare


@needs_root
@pytest.mark.parametrize("flags", ["", "-static", "-m32", "-m32 -static"])
def test_privileged_programs_get_their_privilege(exact, compiled, flags):
    program = compiled(CREDENTIALS, "gcc " + flags)
    capability = "caps=10000000" if exact.user else "uid=0"
    for mode, proof in (
        (0o4755, f"uid={STRANGER}"),
        (0o4111, f"uid={STRANGER}"),
        (0o2755, f"gid={STRANGER}"),
        (0o711, "mark=kept"),
        ("capability", capability),
    ):
        privileged_copy(exact, program, mode)
        assert_privileged(exact, ["sh", "-c", "./privileged 'a b' '' ./privileged; true"], proof)


@needs_root
@pytest.mark.parametrize(
    "command",
    [
        ["./privileged"],
        ["bash", "-c", "exec -a other ./privileged"],
        ["./script", "argument"],
        ["python3", "-Sc", "import os; os.execve(os.open('privileged', 0), ['x'], os.environ)"],
    ],
    ids=["command", "renamed", "interpreter", "descriptor"],
)
def test_privilege_survives_every_way_to_start_a_program(exact, command):
    privileged_copy(exact, exact.programs / "credentials", 0o4755)
    exact.write("script", f"#!{exact.path}/privileged option\n", 0o755)
    bare, wrapped = (exact.run(*line).stdout.split() for line in (command, exact.wrap(*command)))
    assert f"uid={STRANGER}" in wrapped
    assert [word for word in wrapped if not word.startswith("name=")] == [
        word for word in bare if not word.startswith("name=")
    ]


@needs_root
@pytest.mark.parametrize("flags", ["", "-static"])
@pytest.mark.parametrize("mode", [0o755, 0o4755, 0o4111])
def test_a_containers_root_runs_programs_as_another_user(work, compiled, flags, mode):
    """Without CAP_SYS_PTRACE, root can trace another user's process but not look into it."""
    work.method = "ptrace"
    work.top.chmod(0o755)
    privileged_copy(work, compiled(CREDENTIALS, "gcc " + flags), mode)
    become = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    proof = f"uid={NOBODY if mode == 0o755 else STRANGER}"
    assert_privileged(
        work, [*become, "./privileged"], proof, ["setpriv", "--bounding-set=-sys_ptrace"]
    )


@needs_root
def test_a_privileged_daemon_started_at_the_last_moment_gets_its_privilege(exact):
    privileged_copy(exact, exact.programs / "credentials", 0o4755)
    script = "for i in 1 2 3 4 5 6; do ./privileged & done"
    for _ in range(10):
        assert exact.run(*exact.wrap("sh", "-c", script)).stdout.count(f"uid={STRANGER}") == 6
