"""Scores how `check` and `compare` tell heavier code from a slower machine, on real edits."""

import contextlib
import ctypes
import itertools
import os
import platform
import shutil
import statistics
import struct
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bottlenecks import busy_neighbours
from checkouts import Checkout, Edit, Growths, Project, Sizes, calibrate, check_out, part_of
from query import ask
from users import AS_USER, NOBODY
from workloads import (
    BZIP2, C_ARES, CMARK, DOUBLE_CONVERSION, GIT, JANSSON, JANSSON_HEADER, KERNEL, LEVELDB,
    LIBARCHIVE, LIBARCHIVE_HEADER, LIBARCHIVE_OBJECT, LIBEVENT, LIBIBERTY, LIBPNG, LIBUV,
    LIBUV_OBJECT, LIBXML2, LIBYAML, MUJS, MUPARSER, PCRE2, RE2, READLINE, YAML_CPP, ZEROMQ,
    ZEROMQ_OBJECT, ZLIB,
)

BUDGET = "budget: {regression: {cpu: 10%, invocation: {cpu: 50%}}}\n"
# The first is the least that must be caught.
GROWTHS = Growths(header=0.15, file=1.05, of_file_alone=True)
# The least share of each measure that must be right. The rest are shown, and have no target.
TARGETS = {
    "header: caught and named": 0.95,
    "doubled file: caught": 0.95,
    "rerun: no false alarm": 0.99,
    "slower cores or more work": 0.95,
}
INTERRUPT_PERIOD_NS = 25_000
# The machine's own drift can undo a planted slowdown, and then there is nothing to tell apart.
LEAST_SLOWDOWN = 1.15

LIBIBERTY_PART = part_of(
    LIBIBERTY,
    "{}.o",
    "d-demangle rust-demangle simple-object-elf sha1 hashtab md5 pex-common floatformat splay-tree "
    "dyn-string argv fibheap cplus-dem pex-unix strsignal concat xmalloc",
)
KERNEL_PART = part_of(
    KERNEL, "kernel/time/{}.o", "hrtimer ntp clockevents timer_list jiffies timeconv"
)
LIBUV_PART = part_of(
    LIBUV,
    LIBUV_OBJECT,
    "uv-common inet timer unix/core unix/fs unix/process unix/signal unix/stream unix/tcp unix/udp",
)
LIBXML2_PART = part_of(LIBXML2, "{}.lo", "uri list dict buf entities xmlstring threads")
GIT_PART = part_of(
    GIT, "{}.o", "attr bundle color date dir ident mailmap path quote refspec tag url"
)
ZEROMQ_PART = part_of(ZEROMQ, ZEROMQ_OBJECT, "dist fq lb mailbox msg options own pipe timers trie")
LEVELDB_PART = part_of(
    LEVELDB,
    "CMakeFiles/leveldb.dir/{}.cc.o",
    "db/dbformat db/filename db/memtable table/block table/format table/merger util/cache",
)
RE2_PART = part_of(RE2, "obj/re2/{}.o", "bitstate mimics_pcre nfa onepass simplify stringpiece")
YAML_CPP_PART = part_of(
    YAML_CPP,
    "CMakeFiles/yaml-cpp.dir/src/{}.cpp.o",
    "binary depthguard emitterstate exceptions memory null ostream_wrapper stream",
)
MUJS_PART = part_of(
    MUJS,
    "build/release/js{}.o",
    "array builtin compile date error function gc lex math number object on parse property run "
    "state string value",
)
MUPARSER_PART = part_of(
    MUPARSER, "CMakeFiles/muparser.dir/src/muParser{}.cpp.o", "Bytecode Callback Error Int"
)
LIBARCHIVE_PART = part_of(
    LIBARCHIVE,
    LIBARCHIVE_OBJECT,
    "acl entry entry_link_resolver entry_stat match options pathmatch rb read read_disk_posix "
    "read_open_filename read_support_format_cpio read_support_format_tar string util write "
    "write_set_format_pax write_set_format_ustar",
)
# In most of them, every compile reads the header, so that no control is left.
PROJECTS = {
    "libiberty": Project(
        LIBIBERTY_PART, "source/include/ansidecl.h", "source/libiberty/d-demangle.c"
    ),
    "zlib": Project(
        replace(ZLIB, build="ninja zlibstatic"), "build/src/zlib.h", "build/src/trees.c"
    ),
    "kernel": Project(
        KERNEL_PART, "source/kernel/time/tick-internal.h", "source/kernel/time/hrtimer.c"
    ),
    "libuv": Project(LIBUV_PART, "source/include/uv.h", "source/src/unix/fs.c"),
    "libxml2": Project(LIBXML2_PART, "source/include/libxml/xmlexports.h", "source/uri.c"),
    "readline": Project(READLINE, "build/config.h", "source/complete.c"),
    "git": Project(GIT_PART, "build/git-compat-util.h", "build/date.c"),
    "zeromq": Project(ZEROMQ_PART, "source/src/precompiled.hpp", "source/src/options.cpp"),
    "leveldb": Project(
        LEVELDB_PART, "source/include/leveldb/export.h", "source/table/block.cc"
    ),
    "jansson": Project(JANSSON, JANSSON_HEADER, "source/src/load.c"),
    "bzip2": Project(BZIP2, "build/bzlib.h", "build/bzlib.c"),
    "libyaml": Project(LIBYAML, "source/include/yaml.h", "source/src/parser.c"),
    "libpng": Project(LIBPNG, "build/pngconf.h", "build/pngread.c"),
    "re2": Project(RE2_PART, "build/re2/stringpiece.h", "build/re2/nfa.cc"),
    "libevent": Project(LIBEVENT, "build/include/event2/event-config.h", "source/evutil.c"),
    "c-ares": Project(C_ARES, "source/src/lib/ares_setup.h", "source/src/lib/ares_init.c"),
    "yaml-cpp": Project(YAML_CPP_PART, "source/include/yaml-cpp/dll.h", "source/src/binary.cpp"),
    "mujs": Project(MUJS_PART, "build/jsi.h", "build/jsarray.c"),
    "cmark": Project(CMARK, "source/src/cmark.h", "source/src/inlines.c"),
    "muparser": Project(
        MUPARSER_PART, "source/include/muParserDef.h", "source/src/muParserBytecode.cpp"
    ),
    "pcre2": Project(PCRE2, "build/config.h", "source/src/pcre2_study.c"),
    "libarchive": Project(LIBARCHIVE_PART, LIBARCHIVE_HEADER, "source/libarchive/archive_match.c"),
    "double-conversion": Project(
        DOUBLE_CONVERSION, "source/double-conversion/utils.h", "source/double-conversion/strtod.cc"
    ),
}
# No rule or margin may be chosen with these in view. The rest are for that.
HELD_OUT = ("pcre2", "libarchive", "double-conversion")


@dataclass(frozen=True)
class Run:
    kind: str
    edit: Edit = Edit()
    neighbours: int = 0
    slow: bool = False


PLAIN = Run("plain")
HEADER = Run("header", Edit(header=1))
DOUBLED = Run("doubled", Edit(file=1))
COMMENT = Run("comment", Edit(comment=1))
# Like runs are kept apart, so that the machine's drift falls between them.
SCHEDULE = (
    *(PLAIN, HEADER, DOUBLED, PLAIN, Run("neighbour", neighbours=2), COMMENT),
    *(HEADER, Run("slow", slow=True), PLAIN, Run("header-more", Edit(header=2))),
    *(Run("slow-comment", Edit(comment=1), slow=True), DOUBLED, HEADER, PLAIN),
    Run("light", Edit(light=1)),
)


@contextlib.contextmanager
def slower_cores() -> Iterator[None]:
    """Has a timer interrupt each program that is started meanwhile, 40,000 times a second.

    That slows all of their code alike, buildstat's too, and counts as their own CPU time.
    """
    software, cpu_clock = 1, 0
    disabled, inherit, enable_on_exec = 1 << 0, 1 << 1, 1 << 12
    flags = disabled | inherit | enable_on_exec
    layout = struct.Struct("IIQQ16xQ16x")  # the first version of perf_event_attr
    attributes = layout.pack(software, layout.size, cpu_clock, INTERRUPT_PERIOD_NS, flags)
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    event = ctypes.CDLL(None, use_errno=True).syscall(perf_event_open, attributes, 0, -1, -1, 0)
    if event < 0:
        raise SystemExit(f"perf_event_open: {os.strerror(ctypes.get_errno())}")
    try:
        yield
    finally:
        os.close(event)


def record(
    buildstat: Path, checkout: Checkout, sizes: Sizes, run: Run, user: str, to: Path
) -> None:
    checkout.prepare(run.edit, sizes)
    subprocess.run(["chown", "-R", str(NOBODY), checkout.tree.directory], check=True)
    scratch = checkout.tree.directory / "planted.buildstat"
    with busy_neighbours(run.neighbours), slower_cores() if run.slow else contextlib.nullcontext():
        checkout.record([*AS_USER[user], buildstat, "-q", "-o", scratch])
    shutil.move(scratch, to)


class Score:
    """Whether each trial was right, by measure and then by project and user."""

    def __init__(self) -> None:
        self.trials: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        self.growths: dict[tuple[str, str], list[float]] = defaultdict(list)

    def show(self) -> bool:
        """Whether every target is met. One that was never tried is not."""
        for (project, kind), growths in sorted(self.growths.items()):
            print(
                f"{project:20}{kind:14}work {statistics.mean(growths):+6.1%}, "
                f"from {min(growths):+6.1%} to {max(growths):+6.1%}"
            )
        met = set()
        for measure, groups in self.trials.items():
            trials = list(itertools.chain(*groups.values()))
            if sum(trials) >= TARGETS.get(measure, 0) * len(trials):
                met.add(measure)
            misses = [f"{name} {len(g) - sum(g)}" for name, g in groups.items() if not all(g)]
            print(
                f"{measure:40}{sum(trials):4} of {len(trials):<4}"
                f"{'' if measure in met else 'MISSED':7}{', '.join(misses)}"
            )
        return met >= TARGETS.keys()


class Judge:
    """Sets the recordings of one project and user against each other."""

    def __init__(self, buildstat: Path, project: Project, folder: Path, score: Score) -> None:
        self.buildstat, self.project, self.folder, self.score = buildstat, project, folder, score
        self.name = f"{project.workload.name} as {folder.name}"
        self.budget = folder / "budget.yml"
        self.budget.write_text(BUDGET)

    def runs(self, *kinds: str) -> list[Path]:
        return sorted(path for kind in kinds for path in self.folder.glob(f"??-{kind}.buildstat"))

    def count(self, measure: str, right: bool) -> None:
        self.score.trials[measure][self.name].append(right)

    def check(self, build: Path, baseline: Path) -> Any:
        """A broken budget is an answer too, though its exit status is not 0."""
        options = "--budget", self.budget, "--baseline", baseline
        return ask(self.buildstat, "check", build, *options, check=False)

    def against(self, baseline: Path, suffix: str) -> None:
        header, file = (Path(path).name for path in (self.project.header, self.project.file))
        for build in self.runs("header", "header-more"):
            answer = self.check(build, baseline)
            named = [Path(each["path"]).name for each in answer["files"]]
            caught = answer["limits"][0]["result"] == "broken"
            self.count("header: caught and named" + suffix, caught and named == [header])
        for build in self.runs("doubled"):
            offenders = self.check(build, baseline)["limits"][1]["offenders"]
            named = [offender["name"] for offender in offenders]
            right = bool(named) and all(file in name for name in named)
            self.count("doubled file: caught" + suffix, right)
        for build in self.runs("comment", "slow-comment"):
            self.count("comment: no false alarm" + suffix, self.check(build, baseline)["passed"])
        for build in self.runs("light"):
            self.count("light header: no alarm" + suffix, self.check(build, baseline)["passed"])

    def reruns(self) -> None:
        for build, baseline in itertools.permutations(self.runs("plain", "neighbour", "slow"), 2):
            self.count("rerun: no false alarm", self.check(build, baseline)["passed"])

    def causes(self, baseline: Path) -> None:
        for build in self.runs("comment", "slow", "slow-comment", "light", "header", "header-more"):
            answer = ask(self.buildstat, "compare", baseline, build)
            parts = answer["causes"]
            kind = build.stem.split("-", 1)[1]
            self.score.growths[self.project.workload.name, kind].append(answer["work_ratio"] - 1)
            if "header" in kind:
                self.count("slower cores or more work", parts["work"] > 0)
            elif "slow" in kind and answer["wall_ratio"] >= LEAST_SLOWDOWN:
                self.count("slower cores or more work", parts["work"] <= 0 < parts["cpu_speed"])

    def judge(self) -> None:
        self.reruns()
        for baseline in self.runs("plain"):
            self.against(baseline, "")
            self.causes(baseline)
        with tempfile.TemporaryDirectory() as folder:
            for run in self.runs("plain"):
                shutil.copy(run, folder)
            self.against(Path(folder), ", by a folder")


def record_missing(buildstat: Path, project: Project, folder: Path) -> None:
    paths = {
        (index, user): folder / user / f"{index:02}-{run.kind}.buildstat"
        for index, run in enumerate(SCHEDULE)
        for user in AS_USER
    }
    missing = {key: path for key, path in paths.items() if not path.exists()}
    if not missing:
        return
    checkouts = check_out(project, "compare")
    sizes = calibrate(buildstat, checkouts, GROWTHS)
    for (index, user), path in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        record(buildstat, checkouts[index % 2], sizes, SCHEDULE[index], user, path)


def meets_targets(buildstat: Path, projects: Sequence[Project], recordings: Path) -> bool:
    score = Score()
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        copy = Path(shutil.copy(buildstat, public))
        for project in projects:
            record_missing(copy, project, recordings / project.workload.name)
    for project, user in itertools.product(projects, AS_USER):
        Judge(buildstat, project, recordings / project.workload.name / user, score).judge()
    return score.show()
