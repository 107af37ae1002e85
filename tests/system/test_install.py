"""Each way of installing gives a buildstat that profiles a build, away from the checkout."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT
from skips import need

SUBCOMMANDS = "report headers why predict compare check trend list doctor".split()
PACKAGING = ROOT / "packaging"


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


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_manuals_links_lead_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:\s]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors_of(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def long_options(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


def help_options(work, subcommand):
    text = work.run("buildstat", *subcommand.split(), "--help").stdout
    return long_options("\n".join(re.findall(r"^  (?:-\w, )?--\S+", text, re.M)))


def test_help_lists_the_subcommands_that_are_tested_here(work):
    text = work.run("buildstat", "--help").stdout
    assert re.findall(r"^  ([a-z]+)  +[A-Z]", text, re.M) == SUBCOMMANDS


def test_the_manual_is_clean_and_has_exactly_the_options_of_help(work):
    need("mandoc")
    work.run("mandoc", "-T", "lint", "-W", "warning", PACKAGING / "buildstat.1")
    source = (PACKAGING / "buildstat.1").read_text().replace(r"\-", "-").replace(r"\fB", " ")
    options = source.split(".SH OPTIONS")[1].split(".SH")[0]
    sections = {part.split("\n")[0]: long_options(part) for part in options.split(".SS ")}
    assert sections["Recording"] == help_options(work, "")
    for name in SUBCOMMANDS:
        assert sections[name] | sections["Every subcommand"] == help_options(work, name), name


def in_bash(work, line):
    script = """source "$0"; COMP_WORDS=(buildstat "$@"); COMP_CWORD=$#
        _buildstat; echo "${COMPREPLY[@]}" """
    words = line.replace("=", " = ").split(" ")
    return set(work.run("bash", "-c", script, PACKAGING / "completion.bash", *words).stdout.split())


# Types a line and a tab into an interactive zsh, and prints what its completion offers.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=($PWD \$fpath); autoload compinit; compinit -uD"
zpty -w shell 'compadd() {
    local -a found; (( $@[(I)-[ADO]*] )) || builtin compadd -O found "$@"
    print -rl -- $found >>offers; builtin compadd "$@" }'
zpty -w shell 'finish() { exit }; comppostfuncs=(finish)'
zpty -wn shell "buildstat $1"$'\t'
while zpty -r shell line; do :; done
cat offers && rm offers
"""


def in_zsh(work, line):
    need("zsh")
    shutil.copy(PACKAGING / "completion.zsh", work.path / "_buildstat")
    return set(work.run("zsh", "-fc", ZSH, "zsh", line).stdout.split())


@pytest.mark.parametrize("complete", [in_bash, in_zsh])
def test_completion_offers_every_subcommand_option_and_choice(work, complete):
    assert complete(work, "") >= set(SUBCOMMANDS)
    for name in "", *SUBCOMMANDS:
        offered = complete(work, f"{name} --".lstrip())
        assert {each.rstrip("=") for each in offered} - {"--"} == help_options(work, name), name
    for option in "report --format", "compare --format", "report --sort", "report --phase":
        refusal = work.run("buildstat", *option.split(), "nonsense", check=False).stderr
        assert complete(work, f"{option} ") == set(re.findall(r"\w+", refusal.split(" from ")[1]))
    assert complete(work, "--capture=p") == {"ptrace"}
    assert complete(work, "predict --disk ") == {"hdd", "ssd", "nvme", "2x"}
    assert complete(work, "list -f ") == {"text", "json", "markdown"}
    assert complete(work, "report --top ") == set()
    assert "make" in complete(work, "-q -- mak")
