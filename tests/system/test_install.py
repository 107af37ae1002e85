"""Each way of installing gives a buildstat that profiles a build, away from the checkout."""

import json
import os
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT
from skips import need


def make(*arguments):
    command = ["make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def assert_profiles(work, *buildstat):
    work.run(*buildstat, "-o", "b.buildstat", "--", "sh", "-c", "sleep 0.01; sleep 0.01; true")
    report = json.loads(work.run(*buildstat, "report", "b.buildstat", "--format", "json").stdout)
    assert report["totals"]["processes"] == 3 and report["exit"]["code"] == 0
    assert "</html>" in work.run(*buildstat, "report", "b.buildstat", "--format", "html").stdout


@pytest.mark.slow
def test_install_and_uninstall_follow_prefix_and_destdir(work):
    places = [f"DESTDIR={work.home}/a b", "PREFIX=/opt/x"]
    prefix = work.home / "a b/opt/x"
    make("install", *places)
    assert files_in(prefix) >= {
        "bin/buildstat",
        "bin/buildstat-bpf",
        "share/man/man1/buildstat.1",
        "share/bash-completion/completions/buildstat",
        "share/zsh/site-functions/_buildstat",
    }
    assert_profiles(work, prefix / "bin/buildstat")
    make("uninstall", *places)
    assert files_in(work.home / "a b") == set()


@pytest.mark.slow
def test_the_debian_package_holds_a_working_buildstat(work):
    need("dpkg-shlibdeps")
    make("deb")
    package = max(BUILD.glob("buildstat_*.deb"), key=os.path.getmtime)
    assert "libsqlite3" in work.run("dpkg-deb", "--field", package, "Depends").stdout
    work.run("dpkg-deb", "--extract", package, work.top / "root")
    assert "usr/share/man/man1/buildstat.1.gz" in files_in(work.top / "root")
    assert_profiles(work, work.top / "root/usr/bin/buildstat")


@pytest.mark.slow
def test_the_static_binary_needs_only_busybox(work):
    need("busybox", "unshare")
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    enter = ["unshare", *as_root, "--pid", "--fork", "--mount-proc", f"--root={work.path}"]
    make("static")
    work.write("proc/.keep", "")
    work.write("bin/buildstat", (BUILD / "static/buildstat").read_bytes(), 0o755)
    shutil.copy(shutil.which("busybox"), work.path / "bin")
    for applet in "sh", "sleep":
        (work.path / "bin" / applet).symlink_to("busybox")
    if work.run(*enter, "/bin/sleep", "0", check=False).returncode != 0:
        pytest.skip("needs a static busybox, and the right to make namespaces")
    assert_profiles(work, *enter, "/bin/buildstat")


def test_an_old_compiler_is_refused_with_what_to_do(work):
    work.write("old-cc", "#!/bin/sh\necho 12.2.0\n", 0o755)
    run = work.run("make", "-sC", ROOT, f"CC={work.path}/old-cc", "compiler", check=False)
    assert run.returncode != 0 and "needs GCC 16" in run.stdout and "make deps" in run.stdout
