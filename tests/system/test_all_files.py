"""With all files, a recording has those that each program really used, and no private ones."""

import os
import platform
import re
import shutil
import sys

import pytest
from file_uses import RAN, READ, RENAMED, WROTE, paths, uses
from harness import ROOT, Workspace
from skips import need_mount_namespace

ONLY_BPF = pytest.mark.parametrize("work", ["bpf"], indirect=True)


@pytest.fixture(params=["bpf", "ptrace"])
def work(request, programs):
    with Workspace(programs, method=request.param) as workspace:
        workspace.require_method()
        yield workspace


def record(work, script):
    work.run(*work.wrap("sh", "-ec", script, options=("-q", "--files", "all")))
    assert work.query("SELECT files, lost_file_events FROM run") == [("all", 0)]


def build_32_bit(work):
    if platform.machine() != "x86_64":
        pytest.skip("needs x86-64")
    flags = "-m32 -static -nostdlib -fno-pie -O1 -emain -I/usr/include/x86_64-linux-gnu".split()
    work.run("cc", *flags, "-o", work.home / "calls", ROOT / "tests/programs/file_calls.c")
    if work.run("sh", "-c", work.home / "calls", cwd=work.home, check=False).returncode != 0:
        pytest.skip("this kernel runs no 32-bit programs")
    return work.home / "calls"


@pytest.mark.parametrize("bits", [pytest.param(64, marks=pytest.mark.guest), 32])
def test_every_call_that_names_a_file_is_seen(work, bits):
    work.write("sub/other", "")
    work.write("database", "rows")
    record(work, "file_calls" if bits == 64 else str(build_32_bit(work)))
    wrote = set("sub/openat openat2 linkat sub/symlinkat sub/renameat renameat2 database".split())
    renamed, read = {"linkat", "sub/renameat"}, {"sub/openat"}
    if platform.machine() == "x86_64":
        wrote |= {"open", "creat", "link", "symlink", "rename"}
        renamed, read = renamed | {"creat"}, read | {"open"}
    assert [paths(work, access) for access in (WROTE, RENAMED, READ)] == [wrote, renamed, read]
    assert all(path.startswith(str(work.path)) for use in uses(work) for path in use.files)


@pytest.mark.guest
def test_a_file_has_the_size_and_time_at_which_it_was_read(work):
    record(work, "echo abc >x; touch -d @1700000000.123456789 x; cat x; echo >>x")
    [read] = [use.files for use in uses(work) if use.access == READ]
    assert read == {str(work.path / "x"): (4, 1_700_000_000_123_456)}


def test_a_written_file_has_the_size_and_time_that_its_writer_left(work):
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (5, 12):
        pytest.skip("needs Linux 5.12")
    work.write("folder/old", "")
    record(work, "/bin/echo abc >x; echo defg >y.tmp; mv y.tmp y; mv folder moved")
    written = {}
    for use in uses(work):
        written |= use.files if use.access == WROTE else {}
    for name, size in ("x", 4), ("y", 5):
        path = work.path / name
        assert written[str(path)] == (size, path.stat().st_mtime_ns // 1000)
    assert paths(work, WROTE) == {"x", "y.tmp", "y"}


def test_a_generated_header_is_followed_from_its_generator_to_the_compiler(work):
    work.write("gen.in", "#!/bin/sh\n/bin/echo '#define N 1'\n")
    work.write("a.c", '#include "include/x.h"\n')
    script = """cp gen.in gen; chmod +x gen; ./gen >x.tmp; mv x.tmp x.h
        mkdir include; ln -s ../x.h include; cc -E a.c >/dev/null"""
    record(work, script)
    assert paths(work, RAN) == {"gen"}
    assert paths(work, WROTE, "echo") == paths(work, RENAMED, "mv") == {"x.tmp"}
    assert paths(work, WROTE, "mv") == {"x.h"}
    assert paths(work, READ, "cc1") == {"a.c", "x.h", "include/x.h"}


def test_an_inherited_file_is_written_by_those_that_write_to_it(work):
    record(work, "echo x >in; { /bin/true; /bin/echo; cat in; } >out")
    writers = {use.program for use in uses(work) if str(work.path / "out") in use.files}
    assert writers - {""} == {"sh", "echo", "cat"}


def test_a_thread_uses_files_for_its_process(work):
    script = "import threading; threading.Thread(target=open, args=('out', 'w')).start()"
    record(work, f'{sys.executable} -B -c "{script}"')
    assert paths(work, WROTE, os.path.basename(sys.executable)) == {"out"}


def test_a_file_has_one_path_through_a_linked_directory(work):
    work.write("real/other", "")
    (work.path / "linked").symlink_to("real")
    record(work, "echo >linked/x.tmp; mv linked/x.tmp linked/x; cat real/x")
    assert paths(work, WROTE) == {"real/x.tmp", "real/x"}
    assert paths(work, READ, "cat") == {"real/x"}


def test_paths_are_those_of_the_process_in_its_own_root_and_mounts(work):
    need_mount_namespace(work)
    work.write("root/build/other", "")
    script = "import os; os.chroot('root'); open('/build/x', 'w'); os.rename('/build/x', '/y')"
    work.write("jail.py", f"{script}; print(flush=True)")
    inner = f"mount -n -t tmpfs none root; mkdir root/build; {sys.executable} -B jail.py"
    record(work, f"unshare -m sh -ec '{inner}' >log")
    python = os.path.basename(sys.executable)
    wrote = [use.files for use in uses(work) if (use.program, use.access) == (python, WROTE)]
    assert set().union(*wrote) == {"/build/x", "/y", str(work.path / "log")}


def test_a_key_that_a_step_opened_is_not_in_the_recording(work):
    work.write("keys/id_deploy", "private")
    # A cache or a script that stands in for a compiler reads credentials too.
    shutil.copy("/bin/sh", work.path / "ccache")
    (work.path / "gcc").symlink_to("ccache")
    work.write("clang", "#!/bin/sh\nread _ <$file || :\n", 0o755)
    script = """export file=$(echo keys/*); : <>$file; cat <$file >copy
        ./gcc -c ': <$file'; ./clang -c"""
    record(work, script)
    assert "copy" in paths(work, WROTE)
    assert b"id_deploy" not in work.recording.read_bytes()


@ONLY_BPF
def test_a_path_that_is_too_deep_counts_as_lost(work):
    deep = "d/" * 70
    capture = work.profile("sh", "-c", f"mkdir -p {deep}; : >{deep}x")["capture"]
    assert capture["lost_file_events"] == 1
    assert "Some files were not seen" in " ".join(capture["blind_spots"])


@ONLY_BPF
def test_without_files_no_program_is_attached_to_system_calls(work):
    # The recorder is the command's sibling, and holds a link for each program.
    script = ": >out; for pid in $(cat /proc/$PPID/task/*/children); do ls -l /proc/$pid/fd; done"
    links = {}
    for files in "all", "none":
        run = work.run(*work.wrap("sh", "-c", script, options=("-q", "--files", files)))
        links[files] = run.stdout.count("bpf_link")
        assert work.report()["capture"]["files"] == files
        assert bool(uses(work)) == (files == "all")
    assert links["all"] == links["none"] + 1
