"""What a recording keeps of the contents of compilers' inputs."""

import os
import shutil
import subprocess

import pytest
from harness import Workspace
from processes import job, proceed, stopped
from skips import need_root_and_mount_namespace, need_tools

# It opens its last argument and declares that, and lasts long enough to be sampled.
SLOW_COMPILER = 'for f; do :; done; : <$f; sleep {}; echo "a.o: $f" >a.d; touch a.o'


def record(work, script, *options):
    work.run(*work.wrap("sh", "-ec", script, options=("-q", *options)))


def digests(work):
    """Of the files in the workspace, by their name there."""
    rows = work.query(f"SELECT path, digest FROM input_file WHERE path LIKE '{work.path}/%'")
    return {os.path.relpath(path, work.path): digest for path, digest in rows}


def add_slow_compiler(work, seconds):
    """Returns its command, which lacks only the source."""
    shutil.copy("/bin/sh", work.path / "gcc")
    work.write("compile", SLOW_COMPILER.format(seconds))
    return "./gcc compile -MD -MF a.d -o a.o -c"


def test_a_digest_tells_an_edit_from_a_touch(every):
    compiler = add_slow_compiler(every, 0.3 if every.method == "sample" else 0)
    found = []
    for text in "1\n", "1\n", "2\n":
        every.write("a.c", text)
        record(every, f"{compiler} a.c; true")
        found.append(digests(every)["a.c"])
    assert found[0] == found[1] != found[2]
    assert found[0] == 20143366412456896, "recordings of different releases are compared"


def test_only_digests_and_masked_lines_of_compilers_inputs_are_kept(exact):
    exact.write("hunter2-token.h", "int private_word;")
    exact.write("a.c", '#include "hunter2-token.h"\n#if X\n#include <b.h>\n#endif\n')
    exact.env["API_TOKEN"] = "hunter2-token"
    script = "echo 1234 >pin; ar q x.a pin; echo -MD >flags; gcc @flags -c a.c; ar q x.a a.o"
    record(exact, script)
    assert set(digests(exact)) == {"a.c", "***.h"}
    lines = exact.query("SELECT line FROM include_line WHERE path LIKE '%/a.c' ORDER BY position")
    assert lines == [('"***.h"',), ("?<b.h>",)]
    assert exact.query("SELECT tokens FROM input_file WHERE path LIKE '%*.h'") == [(3,)]
    assert not any(word in exact.recording.read_bytes() for word in (b"hunter2", b"private_word"))
    record(exact, script, "--files", "none")
    assert not exact.query("SELECT * FROM input")


@pytest.mark.parametrize("change", ["echo 2 >a.c", "rm a.c; mkfifo a.c", "ln -sf /dev/zero a.c"])
def test_a_file_that_changed_before_it_could_be_read_has_no_row(programs, change):
    with Workspace(programs, method="bpf") as work:
        work.require_method()
        os.utime(work.write("a.c", "1\n"), (1e9, 1e9))
        work.write("b.c", "")
        shutil.copy("/bin/sh", work.path / "gcc")
        script = f"echo; read _; ./gcc -c ': <a.c <b.c'; {change}; echo"
        with job(work, *work.wrap("sh", "-c", script), stdin=subprocess.PIPE) as build:
            build.stdout.readline()
            with stopped(build):
                proceed(build)
            assert build.wait() == 0
        assert set(digests(work)) == {"b.c"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_system_headers_that_mmd_omits_are_followed(programs, compiler):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        need_tools(work, compiler)
        work.write("a.c", "#include <lib/a.h>\n#if X\n#include <../key.h>\n#endif\n")
        work.write("sys/lib/a.h", '#include "b.h"\n#include <stddef.h>\n#include <errno.h>\n')
        work.write("sys/lib/b.h", "#ifdef _WIN32\n#include <lib/c.h>\n#endif\n")
        work.write("sys/lib/c.h", "")
        work.write("key.h", "")
        record(work, f"{compiler} -MMD -isystem sys -c a.c")
        found = dict(work.query("SELECT found_as, path FROM input_file WHERE digest IS NULL"))
        assert found["errno.h"] == "/usr/include/errno.h" and "stddef.h" in found
        assert set(digests(work)) == {"a.c", "sys/lib/a.h", "sys/lib/b.h"}


def test_clangs_traces_are_summed_and_old_ones_left(exact):
    compilers = [c for c in ("clang", "clang-22") if shutil.which(c, path=exact.env["PATH"])]
    if not compilers:
        pytest.skip("clang is not installed")
    exact.write("outer.h", '#include "inner.h"\n')
    exact.write("inner.h", "int x;\n")
    exact.write("a.c", '#include "outer.h"\n')
    flags = "-ftime-trace -ftime-trace-granularity=0 -c a.c"
    record(exact, "; ".join(f"{name} {flags} -o {name}.o" for name in compilers))
    rows = exact.query("SELECT path, compiles, parse_ns, self_ns FROM header_time ORDER BY path")
    inner, outer = rows
    assert outer[:2] == (f"{exact.path}/outer.h", len(compilers))
    assert outer[2] == outer[3] + inner[2] > 0
    assert exact.query("SELECT sum(headers_ns) FROM time_trace") == [(outer[2],)]
    record(exact, f"sleep .02; {compilers[0]} {flags} -o {compilers[0]}.o -### 2>&-")
    assert not exact.query("SELECT * FROM time_trace")


@pytest.mark.parametrize("method", ["bpf", "ptrace"])
def test_an_input_on_a_private_mount_is_read_and_the_mount_stays_free(programs, method):
    need_root_and_mount_namespace()
    with Workspace(programs, method=method) as work:
        work.require_method()
        work.write("m/a.c", "outside")
        compiler = add_slow_compiler(work, 0.6 if method == "bpf" else 0)
        inner = f"mount -t tmpfs none m; echo 1 2 3 >m/a.c; sleep .02; {compiler} m/a.c; umount m"
        work.run(*work.wrap("unshare", "--mount", "sh", "-ec", inner))
        assert work.query("SELECT tokens FROM input_file WHERE path LIKE '%/m/a.c'") == [(3,)]


def test_a_mount_that_the_build_made_is_left_alone_once_its_compile_has_ended(programs):
    need_root_and_mount_namespace()
    with Workspace(programs, method="bpf") as work:
        work.require_method()
        work.write("m/outside", "")
        work.write("b.c", "")
        shutil.copy("/bin/sh", work.path / "gcc")
        script = "mount -t tmpfs none m; :>m/a.c; echo; read _; ./gcc -c ': <m/a.c <b.c'; echo"
        command = "unshare", "--mount", *work.wrap("sh", "-c", script)
        with job(work, *command, stdin=subprocess.PIPE) as build:
            build.stdout.readline()
            with stopped(build):
                proceed(build)
            assert build.wait() == 0
        assert set(digests(work)) == {"b.c"}


def test_root_reads_no_input_that_the_step_could_not(programs):
    need_root_and_mount_namespace()
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        work.top.chmod(0o755)
        work.path.chmod(0o777)
        work.write("private.c", "1", 0o640)
        work.write("public.c", "1")
        work.write("gcc", "#!/bin/sh\necho a.o: private.c public.c >a.d\n", 0o755)
        record(work, "setpriv --reuid 65534 --regid 65534 --clear-groups ./gcc -MD -c a.c")
        assert set(digests(work)) == {"public.c"}


def test_a_header_that_is_generated_after_a_search_for_it_is_still_found(programs):
    with Workspace(programs, "ptrace") as work:
        work.require_method()
        work.write("a.c", '#ifdef LATE\n#include "late.h"\n#endif\n')
        script = "cc -c a.c; sleep 0.2; echo >late.h; sleep 0.1; cc -DLATE -c a.c"
        work.run(*work.wrap("sh", "-c", script))
        assert work.query("SELECT 1 FROM input_file WHERE path LIKE '%/late.h'")
