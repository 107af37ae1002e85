"""A response file is the one that the compiler read, split as the compiler splits it."""

import json
import os
import shutil
import subprocess

import pytest
from harness import Workspace
from skips import need_root_and_mount_namespace

# Stands for any tool. It lasts long enough to be sampled, unless its first argument is "quick".
TOOL = """
#include <unistd.h>
int main(int argc, char **argv) { return argv[1][0] == 'q' ? 0 : usleep(400000); }
"""


@pytest.fixture(scope="module")
def tool(programs):
    path = programs / "static-tool"
    subprocess.run(["cc", "-static", "-xc", "-", "-o", path], input=TOOL, text=True, check=True)
    return path


@pytest.fixture(params=["bpf", "ptrace", "sample"])
def jail(request, programs, tool):
    """A workspace with a root directory `jail`, whose files have namesakes outside it."""
    need_root_and_mount_namespace()
    with Workspace(programs, method=request.param) as work:
        work.require_method()
        work.write("a.rsp", "outer-words")
        work.write(f"jail{work.path}/a.rsp", "inner-words")
        shutil.copy(tool, work.path / "jail/gcc")
        yield work


def execs_of(work, name):
    """The directory and the expanded arguments of each."""
    texts = dict(work.query("SELECT rowid, text FROM fragment"))
    rows = work.query("SELECT directory, coalesce(expanded, command) FROM exec")
    execs = [
        (texts.get(directory, ""), "".join(texts[i] for i in json.loads(words)).split("\x1f")[:-1])
        for directory, words in rows
    ]
    return [(directory, words[1:]) for directory, words in execs if words[0].endswith(name)]


def test_a_chroot_has_its_own_files_and_directory(jail):
    inner = jail.path / f"jail{jail.path}"
    (inner / "absolute").symlink_to(jail.path / "a.rsp")
    (inner / "climbing").symlink_to("../" * 20 + f"{jail.path}/a.rsp")
    names = [f"@{jail.path}/a.rsp", "@a.rsp", "@absolute", "@climbing"]
    jail.run(*jail.wrap("unshare", "--root=jail", f"--wd={jail.path}", "/gcc", *names))
    assert execs_of(jail, "/gcc") == [(str(jail.path), ["inner-words"] * 4)]
    jail.run(*jail.wrap("chroot", "jail", "/gcc", "-c"))
    assert execs_of(jail, "/gcc") == [("/", ["-c"])]


def test_without_openat2_no_link_is_followed(jail):
    (jail.path / "jail/link").symlink_to(jail.path / "a.rsp")
    names = [f"@../../{jail.path}/../src/a.rsp", "@link"]
    jail.run("forbid", "openat2", *jail.wrap("chroot", "jail", "/gcc", *names))
    assert execs_of(jail, "/gcc") == [("/", ["inner-words", "@link"])]


def test_a_mount_namespace_has_its_own_files(jail):
    script = f"mount --bind jail{jail.path}/a.rsp a.rsp && jail/gcc @a.rsp"
    jail.run(*jail.wrap("unshare", "--mount", "sh", "-c", script))
    assert execs_of(jail, "/gcc") == [(str(jail.path), ["inner-words"])]


def test_a_compiler_that_is_soon_gone_gets_its_own_file_or_none(jail):
    if jail.method == "sample":
        pytest.skip("sampling does not see it")
    bind = f"mount --bind jail{jail.path}/a.rsp a.rsp && exec jail/gcc quick-unshared @a.rsp"
    script = f"""for n in $(seq 20); do
        chroot jail /gcc quick-jailed @{jail.path}/a.rsp; unshare --mount sh -c '{bind}'; done"""
    jail.run(*jail.wrap("sh", "-c", script))
    seen = [tuple(words) for _, words in execs_of(jail, "/gcc")]
    assert seen.count(("quick-jailed", "inner-words")) == 20
    assert jail.method == "bpf" or seen.count(("quick-unshared", "inner-words")) == 20
    assert b"outer-words" not in jail.recording.read_bytes()


def test_only_the_compilers_own_regular_files_are_read(every, tool):
    shutil.copy(tool, every.path / "gcc")
    every.write("a.rsp", "where-buildstat-is")
    every.write("sub/b.rsp", "")
    os.mkfifo(every.path / "sub/pipe")
    (every.path / "sub/link").symlink_to("/proc/self/cwd/a.rsp")
    names = ["@pipe", "@link", "@a.rsp", "@//proc/self/environ", "@/dev/zero", "@."]
    every.run(*every.wrap("env", "-C", "sub", "../gcc", *names))
    assert execs_of(every, "/gcc") == [(f"{every.path}/sub", names)]


@pytest.mark.parametrize(
    "command, words",
    [
        ("gcc", ["-DA=b c", "#d", "inner"]),
        ("rustc", ['-DA="b c" #d', "@inner"]),
        ("sccache /bin/rustc", ["/bin/rustc", '-DA="b c" #d', "@inner"]),
        ("javac", ["-DA=b c", "@inner"]),
        ("compile", ['-DA="b c" #d', "inner"]),
    ],
)
def test_each_tool_has_its_own_syntax(work, tool, command, words):
    name, *rest = command.split()
    shutil.copy(tool, work.path / name)
    work.write("outer", '-DA="b c" #d\n@inner\n')
    work.write("inner", "inner")
    work.run(*work.wrap(f"./{name}", *rest, "@outer"))
    assert execs_of(work, name) == [(str(work.path), words)]
