"""A small real build whose names would do harm if any format took them for anything but text."""

from harness import Workspace

NAMES = ["<script>alert(1)<x>.c", "=cmd.c", "a|b.c", 'q"u,o\\te.c', "esc\x1b[31m\u202e.c", "nl\n.c"]
FOLDER = "=<b>&`x`|dir"
LABEL = '=1+"2"\\</title><script>alert(2)</script>'

# The sleep makes one path the longest by far, whatever else the machine is doing.
MAKEFILE = """
program: lib/slow.o odd
\tcc -shared -o $@ lib/slow.o
lib/slow.o:
\tsleep 0.3 && cc -c lib/slow.c -o $@
odd:
\tcd ./=* && for source in *.c; do cc -c "./$$source"; done
"""


def hostile_build(programs):
    """For a fixture: yields the workspace in which it was recorded. Its report is `profiled`."""
    with Workspace(programs) as work:
        work.write("Makefile", MAKEFILE)
        work.write("lib/slow.c", "int slow;\n")
        for name in NAMES:
            work.write(f"{FOLDER}/{name}", "int odd;\n")
        labels = ["project=demo", f"odd name={LABEL}", "stage=prod", "commit=0123abcd4567"]
        options = ["-q", *(f"--label={label}" for label in labels)]
        work.run(*work.wrap("make", "-j2", "TITLE=</title><!--<script>", options=options))
        work.profiled = work.report()
        yield work


def export(work, format, *options):
    return work.run("buildstat", "report", work.recording, "--format", format, *options).stdout
