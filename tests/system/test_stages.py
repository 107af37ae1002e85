"""Real build systems get the stages and invocations that their users would expect."""

import shutil
import subprocess
from collections import Counter

import projects
import pytest
from harness import ROOT, invocations_of
from skips import need, need_tools

COMPONENTS = {"core compile", "net compile", "app compile"}


def build(work, files, script, needs=()):
    need_tools(work, *needs)
    for name, text in files.items():
        work.write(name, text, mode=0o755)
    return work.profile("sh", "-ec", script)


def stages(report, *phases):
    return {
        f"{'/'.join(stage['path'])} {stage['phase']}"
        for stage in report["stages"]
        if stage["phase"] in phases
    }


def assert_each_object_was_compiled_once(work, report):
    compiles = [
        invocation
        for invocation in report["invocations"]
        if invocation["kind"] == invocation["phase"] == "compile"
    ]
    objects = [str(path) for path in work.path.rglob("*.o")]
    assert objects and Counter(compile["output"] for compile in compiles) == Counter(objects)
    for compile in compiles:
        assert compile["inputs"][0] in map(str, work.path.rglob("*.c"))


def test_recursive_make(exact):
    report = build(exact, {**projects.SOURCES, **projects.RECURSIVE_MAKE}, "make -j2")
    assert stages(report, "compile") == COMPONENTS
    assert stages(report, "archive", "link") == {"core archive", "net archive", "app link"}
    assert {make["kind"] for make in invocations_of(report, "make")} == {"driver"}
    assert_each_object_was_compiled_once(exact, report)


@pytest.mark.parametrize("script", ["make", "mkdir x && cd x && make -f ../Makefile"])
def test_flat_make_splits_by_component(work, script):
    report = build(work, {**projects.SOURCES, **projects.FLAT_MAKE}, script)
    assert stages(report, "compile") == COMPONENTS
    assert stages(report, "archive", "link") == {"core archive", "net archive", "program link"}
    assert_each_object_was_compiled_once(work, report)


@pytest.mark.parametrize("generator", ["-G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache", ""])
def test_cmake(work, generator):
    work.write("version.cmake", projects.CMAKE["CMakeLists.txt"].split("project(")[0])
    if work.run("sh", "-c", "cmake -P version.cmake", check=False).returncode != 0:
        pytest.skip("CMake is missing or too old")
    script = (
        f"cmake -B x {generator}; cmake --build x; cd x; ctest; cmake --install . --prefix ../i"
    )
    report = build(
        work, {**projects.SOURCES, **projects.CMAKE}, script, ["cmake", "ninja", "ccache"]
    )
    assert stages(report, "compile") == COMPONENTS
    assert stages(report, "archive", "link") == {"core archive", "net archive", "app link"}
    assert stages(report, "configure", "test", "install") == {". configure", ". test", ". install"}
    assert_each_object_was_compiled_once(work, report)


def test_meson(work):
    # Without CC, Meson uses sccache, whose server would outlive the test.
    script = "CC=gcc meson setup x; meson compile -C x"
    report = build(work, {**projects.SOURCES, **projects.MESON}, script, ["meson", "ninja"])
    assert stages(report, "compile") == COMPONENTS
    assert stages(report, "archive", "link") == {"core archive", "net archive", "app link"}
    assert_each_object_was_compiled_once(work, report)


@pytest.mark.slow
def test_autotools_with_libtool(work):
    script = "autoreconf -i; ./configure; make -j2; make check; make install DESTDIR=$PWD/i"
    report = build(
        work, {**projects.SOURCES, **projects.AUTOTOOLS}, script, ["automake", "libtoolize"]
    )
    assert stages(report, "compile") == COMPONENTS
    assert {"core link", "app link", "app test", "app install"} <= stages(
        report, "link", "test", "install"
    )
    assert stages(report, "configure") == {". configure"}
    assert_each_object_was_compiled_once(work, report)


def add_toolchain(work, *query):
    """Finds a toolchain that the user may have installed outside /usr."""
    need(query[0])
    root = subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()
    work.env["PATH"] = f"{root}/bin:{work.env['PATH']}"


def test_cargo(work):
    add_toolchain(work, "rustc", "--print", "sysroot")
    report = build(work, projects.CARGO, "cargo build --offline", ["cargo"])
    assert stages(report, "compile", "generate") == {
        "net_io compile",
        "net_io generate",
        "app compile",
    }
    library, app = [rustc for rustc in report["invocations"] if rustc["kind"] == "compile"][-2:]
    assert app["inputs"] == [str(work.path / "src/main.rs"), library["output"]]
    (script,) = [report["invocations"][i] for i in library["needs"]]
    assert script["tool"] == "build-script-build"
    assert "compile" in [report["invocations"][i]["kind"] for i in script["needs"]]


@pytest.mark.slow
def test_go(work):
    add_toolchain(work, "go", "env", "GOROOT")
    report = build(work, projects.GO, "go build -o app ./cmd/app")
    own = {stage for stage in stages(report, "compile", "link") if not stage.startswith("std/")}
    assert own == {"net compile", "cmd/app compile", "cmd/app link"}


def test_a_script_that_chains_projects_keeps_them_apart(work):
    files = {
        **{
            f"one/{name}": text for name, text in {**projects.SOURCES, **projects.FLAT_MAKE}.items()
        },
        "two/build/Makefile": "two.o: ../two.c\n\tcc -c $<\n",
        "two/two.c": "int two;\n",
        "pack.sh": "#!/bin/sh\ntar cf all.tar one two\n",
    }
    report = build(work, files, "make -C one; make -C two/build; ./pack.sh")
    assert stages(report, "compile") == {"two compile"} | {f"one/{name}" for name in COMPONENTS}
    assert invocations_of(report, "tar")[0]["stage"] == ["pack.sh"]


def test_a_bootstrap_shows_each_stage_then_component_and_phase(work):
    report = build(work, projects.BOOTSTRAP, "mkdir x && cd x && make -f ../Makefile bootstrap")
    assert stages(report, "configure", "compile", "archive", "link") == {
        f"stage{number}/{component} {phase}"
        for number in (1, 2, 3)
        for component, last in [("libiberty", "archive"), ("gcc", "link"), ("libgcc", "archive")]
        for phase in ("configure", "compile", last)
    }
    text = work.run("buildstat", "report", "--all", work.recording).stdout
    assert text.index("\n  stage1 ") < text.index("\n    gcc compile ") < text.index("\n  stage2 ")
    every_gcc = work.report("--stage", "gcc", "--phase", "link")
    assert [link["stage"][0] for link in every_gcc["invocations"]] == ["stage1", "stage2", "stage3"]


@pytest.mark.slow
def test_the_example(work):
    shutil.copytree(
        ROOT / "examples",
        work.path,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("build", "*.yml"),
    )
    report = work.profile("make", "-j2", "check", "CFLAGS=-O0")
    assert stages(report, "compile") == {
        f"{name} compile" for name in ("app", "networks", "numbers", "tools")
    }
    assert stages(report, "generate", "test") >= {"networks generate", ". test"}
    assert_each_object_was_compiled_once(work, report)


def test_each_way_to_run_a_compiler_is_one_invocation(exact):
    files = {
        "a.c": "int a;\n",
        "options": "-c a.c -o 'response file.o'\n",
        "distcc": '#!/bin/sh\n"$@"\n',
    }
    script = """
        gcc @options
        clang -fno-integrated-cc1 -c a.c -o clang.o
        env A=1 ccache gcc -c a.c -o miss.o
        ccache gcc -c a.c -o hit.o
        ./distcc gcc -c a.c -o distcc.o
        ln -s "$(command -v gcc)" odd-name && timeout 60 ./odd-name -c a.c -o odd.o
    """
    report = build(exact, files, script, ["clang", "ccache"])
    tools = [each["tool"] for each in report["invocations"] if each["kind"] == "compile"]
    assert tools == ["gcc", "clang", "gcc", "gcc", "gcc", "odd-name"]
    assert {each["tool"] for each in report["invocations"]} - set(tools) == {"sh", "ln"}
    assert_each_object_was_compiled_once(exact, report)
