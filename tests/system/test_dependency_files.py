"""Without eBPF, what a compiler read and made comes from the dependency file that it writes."""

import os
import shutil

import pytest
from file_uses import READ, WROTE, paths, uses
from harness import Workspace
from skips import need, need_root_and_mount_namespace, need_tools

SOURCE = '#include "a b#$.h"\nint main(void) { return 0; }\n'
INPUTS = {"a.c", "a b#$.h"}


@pytest.fixture
def traced(programs):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        work.write("a.c", SOURCE)
        work.write("a b#$.h", "/* 9 */\n\n")
        work.write("out/keep", "")
        yield work


def record(work, script, *options):
    need_tools(work, *set(script.split()) & {"clang", "ccache", "ninja"})
    work.run(*work.wrap("sh", "-c", script, options=("-q", *options)))


@pytest.mark.parametrize(
    "script, written",
    [
        ("gcc -MD -c a.c && rm a.d", {"a.o"}),
        ("gcc -MMD -MP -c a.c -o out/x.o && rm out/x.d", {"out/x.o"}),
        ("gcc -MD -MT x.lo -MF out/x.Tpo -c a.c -o out/x.o && rm out/x.Tpo", {"out/x.o"}),
        ("gcc -Wp,-MMD,out/.a.o.d -c a.c -o out/a.o && rm out/.a.o.d", {"out/a.o"}),
        ("echo -MD -MF x -c a.c >options; gcc @options; rm x", {"a.o"}),
        ("gcc -c a.c; gcc -MM -MF list a.c", {"list"}),
        ("gcc -c a.c; gcc -MM a.c > list", {"list"}),
        ("gcc -Xpreprocessor -MD -Xpreprocessor list -S a.c", set()),
        ("clang -MD -c a.c -o out/a.o && rm out/a.d", {"out/a.o"}),
        ("ln -s $(command -v gcc) odd; ./odd -MD -c a.c -o x.o", {"x.o"}),
        ("echo 'old.o: old.c' >all; DEPENDENCIES_OUTPUT='all a.o' gcc -c a.c", set()),
    ],
)
def test_a_compile_is_recorded_once_however_it_names_its_file(traced, script, written):
    record(traced, script)
    assert paths(traced, READ) == INPUTS
    assert paths(traced, WROTE) == written
    (read,) = [use for use in uses(traced) if use.access == READ]
    header = traced.path / "a b#$.h"
    assert read.is_declared and read.files[str(header)] == (9, header.stat().st_mtime_ns // 1000)
    assert traced.report()["capture"]["files"] == "declared"


def test_a_cache_declares_for_a_miss_and_for_a_hit(traced):
    os.utime(traced.path / "a b#$.h", (1e9, 1e9))
    record(traced, "for i in 1 2; do ccache gcc -MD -c a.c; rm a.d; done")
    reads = [use for use in uses(traced) if use.access == READ]
    assert [use.program for use in reads] == ["ccache", "ccache"]
    assert paths(traced, READ) == INPUTS


def test_each_of_several_sources_has_its_own_list(traced):
    traced.write("b.c", "int b;\n")
    record(traced, "gcc -MMD a.c b.c -o program")
    lists = [{os.path.basename(path) for path in use.files} for use in uses(traced)]
    assert INPUTS in lists and {"b.c"} in lists


def test_ninja_deletes_the_file_too_late(traced):
    rule = "rule cc\n command = gcc -MMD -MF $out.d -c $in -o $out\n"
    rule += " depfile = $out.d\n deps = gcc\n"
    traced.write("build.ninja", rule + "".join(f"build {i}.o: cc a.c\n" for i in range(8)))
    record(traced, "ninja -j8")
    assert not list(traced.path.glob("*.d"))
    assert len([use for use in uses(traced) if use.access == READ]) == 8


def test_a_linker_lists_its_libraries(traced):
    record(traced, "gcc -c a.c; ar rc libx.a a.o; gcc -L. -lx -Wl,--dependency-file=l.d -o x")
    assert paths(traced, READ) == {"libx.a"}
    assert paths(traced, WROTE) == {"x"}


def test_a_module_links_its_importer_to_its_maker(traced):
    traced.write("m.cc", "export module m;\n")
    traced.write("use.cc", "import m;\n")
    need("g++")
    compiler = shutil.which("g++")
    probe = traced.run(compiler, "-std=c++23", "-fmodules", "-c", "m.cc", check=False)
    if probe.returncode != 0:
        pytest.skip("g++ has no modules")
    record(traced, f"for f in m use; do {compiler} -std=c++23 -fmodules -MMD -c $f.cc; done")
    assert paths(traced, READ) == {"m.cc", "use.cc", "gcm.cache/m.gcm"}
    assert paths(traced, WROTE) == {"m.o", "use.o", "gcm.cache/m.gcm"}


def test_rustc_lists_its_modules(programs):
    if (rustc := shutil.which("rustc")) is None:
        pytest.skip("rustc is not installed")
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        work.env["HOME"] = os.environ["HOME"]
        work.write("lib.rs", "mod part;\n")
        work.write("part.rs", "")
        work.write("out/keep", "")
        options = "--crate-name c --crate-type lib --emit=dep-info,metadata -C extra-filename=-1"
        record(work, f"{rustc} {options} --out-dir out lib.rs")
        assert paths(work, READ) == {"lib.rs", "part.rs"}
        assert paths(work, WROTE) == {"out/libc-1.rmeta"}


@pytest.mark.parametrize(
    "script",
    [
        "echo 'a.o: a.c' >a.d; gcc -MD -c a.c -### 2>/dev/null",
        "mkfifo pipe; cat pipe >/dev/null & gcc -MD -MF pipe -c a.c; wait",
        "gcc -MD -MF /dev/stdout -c a.c >list",
    ],
    ids=["stale", "pipe", "stdout"],
)
def test_only_a_new_file_counts(traced, script):
    record(traced, script)
    assert not uses(traced)


def test_a_failed_compile_has_read_its_files_and_written_none(traced):
    record(traced, "echo oops >>a.c; ! gcc -MMD -c a.c && test -s a.d")
    assert "a.c" in paths(traced, READ) and not paths(traced, WROTE)


def test_files_none_records_none(traced):
    record(traced, "gcc -MD -c a.c", "--files", "none")
    assert not uses(traced) and traced.report()["capture"]["files"] == "none"


def test_a_parent_folder_is_found_through_a_link(traced):
    traced.write("deep/er/keep", "")
    traced.write("deep/x.h", "")
    traced.write("b.c", '#include "link/../x.h"\n')
    record(traced, "ln -s deep/er link; gcc -MMD -c b.c")
    assert paths(traced, READ) == {"b.c", "deep/x.h"}


def test_a_private_mount_has_its_own_files_and_can_be_unmounted_at_once(programs):
    need_root_and_mount_namespace()
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        work.write("m/a.c", "the one outside")
        # So many names keep the reader busy for longer than umount takes to start.
        compiler = "#!/bin/sh\n(echo a.o: a.c \\\\; seq -s ' ' 10000) >a.d\n"
        work.write("gcc", compiler, 0o755)
        inner = "mount -t tmpfs none m; cd m; echo >a.c; ../gcc -MD -c a.c; cd ..; umount m"
        work.run(*work.wrap("unshare", "--mount", "sh", "-ec", inner))
        assert uses(work)[0].files[f"{work.path}/m/a.c"][0] == 1


@pytest.mark.parametrize("method", ["bpf", "ptrace", "sample"])
def test_root_reads_for_a_step_only_what_that_step_could(programs, method):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    with Workspace(programs, method=method) as work:
        work.require_method()
        work.top.chmod(0o755)
        work.path.chmod(0o777)
        work.write("words", "-DPRIVATE_WORD", 0o640)
        work.write("public", "-DPUBLIC_WORD")
        shutil.copy("/bin/sh", work.path / "gcc")
        # Root writes the rules during the compile, so they pass for new.
        script = """(umask 027; until [ -L a.d ]; do sleep 0.05; done; echo a: ruled >rules) &
            setpriv --reuid 65534 --regid 65534 --clear-groups ./gcc -c '
                sleep 0.2; ln -s rules a.d; sleep 0.2; touch a.o' -MD -MF a.d -o a.o @words @public
            wait"""
        record(work, script)
        assert b"PUBLIC_WORD" in work.recording.read_bytes()
        assert b"PRIVATE_WORD" not in work.recording.read_bytes()
        assert "ruled" not in paths(work, READ)


def test_a_huge_file_is_given_up_once_the_build_has_ended(traced):
    traced.write("gcc", "#!/bin/sh\necho $(seq 500000): a.c >a.d\n", 0o755)
    record(traced, "exec ./gcc -MD -c a.c")
    assert traced.query("SELECT lost_file_events FROM run") == [(1,)]
    assert not uses(traced)


@pytest.mark.parametrize(
    "ending, read",
    [("touch a.o", {"a.c"}), ("touch a.o; mv a.Tpo a.Po", {"a.c"}), ("exit 1", set())],
)
def test_sampling_reads_the_file_that_a_long_compile_leaves(programs, ending, read):
    with Workspace(programs, method="sample") as work:
        work.write("gcc", f"#!/bin/sh\nsleep 0.4; echo a.o: a.c >a.Tpo; {ending}\n", 0o755)
        record(work, "./gcc -MD -MF a.Tpo -c a.c; true")
        assert paths(work, READ) == read


def test_sampling_cannot_give_all_files(programs):
    with Workspace(programs, method="sample") as work:
        run = work.run(*work.wrap("touch", "ran", options=("--files", "all")), check=False)
        assert run.returncode == 125 and "--files all needs bpf or ptrace" in run.stderr
        assert not (work.path / "ran").exists()
