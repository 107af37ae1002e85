"""The docs, the manual page, --help and the shells' completions agree with the program."""

import re
import shutil

import pytest
from harness import ROOT
from skips import need

SUBCOMMANDS = "report headers why predict compare check trend list doctor".split()
PACKAGING = ROOT / "packaging"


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


def test_nothing_advises_running_the_build_as_root(work):
    texts = [path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]]
    for command in ["doctor"], ["--help"]:
        texts.append(work.run("forbid", "bpf", "buildstat", *command).stdout)
    assert not [text for text in texts if re.search(r"sudo +(-\S+ +)*\S*buildstat ", text)]
