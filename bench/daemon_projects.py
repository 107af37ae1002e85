"""Small offline projects for the real sccache, Bazel and Gradle, and how their daemons are run."""

import os
import shutil
import socket
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PARTS = ("core", "app", "libs/util")
SOURCES_PER_PART = 6

BAZEL_RULES = """
def _objects(ctx):
    outputs = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file("_objs/%s/%s.o" % (ctx.label.name, source.basename))
        ctx.actions.run(
            executable = "{gcc}",
            arguments = ["-B{compilers}", "-O2", "-c", source.path, "-o", output.path],
            inputs = [source],
            outputs = [output],
            env = {{"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": "{tools}/lib"}},
        )
        outputs.append(output)
    return DefaultInfo(files = depset(outputs))

objects = rule(_objects, attrs = {{"srcs": attr.label_list(allow_files = True)}})
"""


@dataclass(frozen=True)
class Project:
    """The commands are for a shell, in `directory`."""

    directory: Path
    environment: dict[str, str]
    start: str
    stop: str
    clean: str
    build: str
    compile_count: int  # that are processes
    warm_up_count: int


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_c_sources(directory: Path) -> None:
    loops = "int s = 0; for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
    for part in PARTS:
        for source in range(SOURCES_PER_PART):
            name = f"{Path(part).name}{source}"
            functions = (
                f"int {name}_{n}(int *a, int n) {{ {loops} s += a[i] * a[j] ^ (s + {n}); "
                "return s; }\n"
                for n in range(70)
            )
            write(directory / part / f"{name}.c", "".join(functions))


def copy_compiler(top: Path) -> Path:
    """Its pages are then the daemon's alone, so that a limit on its memory evicts them."""
    found = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    (top / "compilers").mkdir()
    shutil.copy(found, top / "compilers")
    return top / "compilers"


def sccache(top: Path, _: Path) -> Project:
    write_c_sources(top / "src")
    write(
        top / "src/Makefile",
        "all: $(patsubst %.c,%.o,$(wildcard */*.c */*/*.c))\n"
        f"%.o: %.c\n\tsccache gcc -B{copy_compiler(top)} -O2 -c $< -o $@\n",
    )
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    # Each build gets new sources, so that all its compiles miss.
    clean = 'rm -f */*.o */*/*.o; for f in */*.c */*/*.c; do echo "int n$$;" >>$f; done'
    count = len(PARTS) * SOURCES_PER_PART
    server = "sccache --start-server", "sccache --stop-server || true"
    return Project(top / "src", {"SCCACHE_SERVER_PORT": port}, *server, clean, "make -j4", count, 1)


def bazel(top: Path, tools: Path) -> Project:
    directory = top / "src"
    write_c_sources(directory)
    write(directory / "MODULE.bazel", 'module(name = "project")\n')
    write(directory / "BUILD", 'platform(name = "host")\n')
    rules = BAZEL_RULES.format(gcc=shutil.which("gcc"), compilers=copy_compiler(top), tools=tools)
    write(directory / "rules.bzl", rules)
    for part in PARTS:
        rule = 'load("//:rules.bzl", "objects")\nobjects(name = "o", srcs = glob(["*.c"]))\n'
        write(directory / part / "BUILD", rule)
    # Bazel's own module needs others that it would download.
    write(top / "bazel_tools/MODULE.bazel", 'module(name = "bazel_tools")\n')
    write(top / "bazel_tools/tools/BUILD", "")
    # conda-forge's wrapper turns the server off. Without it, Bazel's helpers lack their libraries.
    program = f"env LD_LIBRARY_PATH={tools}/lib bazel-real"
    write(
        directory / ".bazelrc",
        f"startup --output_user_root={top}/output\n"
        f"common --override_repository=bazel_tools={top}/bazel_tools --lockfile_mode=off\n"
        f"common --override_module=bazel_tools={top}/bazel_tools --registry=file://{top}\n"
        "common --repository_disable_download --incompatible_autoload_externally=\n"
        "build --host_platform=//:host --platforms=//:host\n",
    )
    count = len(PARTS) * SOURCES_PER_PART
    server = f"{program} info server_pid", f"{program} shutdown"
    return Project(directory, {}, *server, f"{program} clean", f"{program} build //...", count, 2)


def gradle(top: Path, _: Path) -> Project:
    directory = top / "src"
    modules = ", ".join(repr(part.replace("/", ":")) for part in PARTS)
    write(directory / "settings.gradle", f"include {modules}\n")
    write(directory / "build.gradle", "subprojects { apply plugin: 'java' }\n")
    body = "l.stream().map(s -> s + 1).collect(Collectors.groupingBy(s -> s.length())).size()"
    methods = "".join(f"int f{n}(List<String> l) {{ return {body}; }}\n" for n in range(8))
    for part in PARTS:
        for n in range(150):
            imports = "import java.util.*; import java.util.stream.*;"
            source = f"{imports}\nclass C{n} {{\n{methods}}}\n"
            write(directory / part / f"src/main/java/C{n}.java", source)
    run = "gradle --offline -q"
    server = f"{run} help", "gradle --stop"
    # The JVM compiles Gradle and javac as they run, so the first builds are slower.
    return Project(directory, {}, *server, f"{run} clean", f"{run} assemble", 0, 8)


PROJECTS: dict[str, Callable[[Path, Path], Project]] = {
    "sccache": sccache,
    "bazel": bazel,
    "gradle": gradle,
}


def environment_of(project: Project, top: Path, tools: Path) -> dict[str, str]:
    java = {"JAVA_HOME": str(tools / "lib/jvm")} if (tools / "lib/jvm").exists() else {}
    return {
        "PATH": f"{os.environ['PATH']}:{tools}/bin",
        "HOME": str(top),
        "USER": "builder",
        "GRADLE_USER_HOME": str(top / "gradle"),
        **java,
        **project.environment,
    }
