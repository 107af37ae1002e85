"""What CMake, Meson and hand-written Ninja files can say, one feature at a time."""

from why.case import Case, Project
from why.tuning.construct_cases import EDIT_HEADER, EDIT_INPUT, SOURCES, ninja
from why.tuning.workflow_projects import COMMIT, REPOSITORY

CMAKE_FILES = SOURCES | {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(p C)\n"
    "include_directories(${PROJECT_BINARY_DIR})\nadd_library(a src/a.c)\n"
    "add_executable(app src/m.c)\ntarget_link_libraries(app a)\n",
}
INCLUDES = {"src/m.c": '#include "v.h"\n'}
GLOBBED = {
    "CMakeLists.txt": "file(GLOB more CONFIGURE_DEPENDS more/*.c)\n"
    "target_sources(a PRIVATE ${more})\n",
    "more/b.c": "int b;\n",
}
WITH_LIST = INCLUDES | {
    "CMakeLists.txt": "add_custom_command(OUTPUT v.h DEPFILE v.d\n"
    "    COMMAND sh ${PROJECT_SOURCE_DIR}/gen.sh ${PROJECT_SOURCE_DIR})\n"
    "target_sources(app PRIVATE v.h)\n",
    "gen.sh": 'cat $1/in.txt > v.h; echo "v.h: $1/in.txt" > v.d\n',
}
COPIED = INCLUDES | {
    "CMakeLists.txt": "add_custom_command(OUTPUT v.h DEPENDS in.txt\n"
    "    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${PROJECT_SOURCE_DIR}/in.txt v.h)\n"
    "target_sources(app PRIVATE v.h)\n"
}
REVISION = INCLUDES | {
    "CMakeLists.txt": "add_custom_target(revision BYPRODUCTS v.h\n"
    "    COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/v.cmake)\n"
    "add_dependencies(app revision)\n",
    "v.cmake": "execute_process(COMMAND git rev-parse HEAD OUTPUT_VARIABLE id)\n"
    'file(CONFIGURE OUTPUT v.h CONTENT "// ${id}")\n',
}
AFTER_LINK = {
    "CMakeLists.txt": "add_custom_command(TARGET app POST_BUILD\n"
    "    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:app> ${PROJECT_BINARY_DIR}/app2)\n"
}
SHARED = {
    "CMakeLists.txt": "add_library(s SHARED src/a.c)\n"
    "set_target_properties(s PROPERTIES VERSION 1.0)\n"
    "target_link_libraries(app s)\n"
}
SCANNED = {
    "CMakeLists.txt": "enable_language(CXX)\nset(CMAKE_CXX_STANDARD 23)\nadd_executable(c c.cpp)\n",
    "c.cpp": '#include "src/x.h"\nint main() {}\n',
}
UNITY = {"CMakeLists.txt": "set_target_properties(a PROPERTIES UNITY_BUILD ON)\n"}
RENAME = "mv src/a.c src/b.c; sed -i s/a.c/b.c/ CMakeLists.txt"
NEW_COMMIT = f"echo > NEWS; git add NEWS; {COMMIT} -m news"


def append(line: str) -> str:
    return f"echo '{line}' >> CMakeLists.txt"


def cmake_cases(name: str, generator: str) -> list[Case]:
    project = Project(CMAKE_FILES, "cmake --build b", f"{REPOSITORY}; cmake -B b -G '{generator}'")
    lists = "?file CMakeLists.txt"
    rows: list[tuple[str, str, tuple[str, ...], dict[str, str]]] = [
        ("globbed", "echo 'int c;' > more/c.c", ("file c.c",), GLOBBED),
        ("unglobbed", "rm more/b.c", ("?command b.c", "?file b.c", "?file more"), GLOBBED),
        ("listed", EDIT_INPUT, ("file in.txt",), WITH_LIST),
        ("copied", EDIT_INPUT, ("file in.txt",), COPIED),
        ("copy-kept", "touch in.txt", ("file in.txt",), COPIED),
        ("revision", NEW_COMMIT, ("always v.h",), REVISION),
        ("after-link", EDIT_HEADER, ("file x.h",), AFTER_LINK),
        ("after-link-removed", "rm b/app", ("missing app",), AFTER_LINK),
        ("shared", EDIT_HEADER, ("file x.h",), SHARED),
        ("scanned", EDIT_HEADER, ("file x.h",), SCANNED),
        ("scanned-flag", "cmake -B b -DCMAKE_CXX_FLAGS=-g", ("command -g",), SCANNED),
        ("scanned-object", "rm b/CMakeFiles/c.dir/c.cpp.o", ("missing c.cpp.o",), SCANNED),
        ("unity", EDIT_HEADER, ("file x.h",), UNITY),
        ("comment", append("# Done."), ("?file CMakeLists.txt",), {}),
        ("library", append("target_link_libraries(app m)"), ("command -lm", lists), {}),
        ("target", append("add_executable(two src/m.c src/a.c)"), ("?missing", lists), {}),
        ("include", append("include_directories(src)"), ("command src", lists), {}),
        ("both", f"{EDIT_HEADER}; cmake -B b -DCMAKE_C_FLAGS=-g", ("file x.h", "command -g"), {}),
        ("to-shared", "cmake -B b -DBUILD_SHARED_LIBS=ON", ("command -fPIC",), {}),
        ("renamed", RENAME, ("file b.c", lists), {}),
        ("cleaned", "cmake --build b -t clean", ("missing",), COPIED),
    ]
    return [Case(f"{name}-{row[0]}", project, *row[1:]) for row in rows]


MESON = Project(
    SOURCES
    | {
        "meson.build": "project('p', 'c')\n"
        "v = configure_file(input: 'in.txt', output: 'v.h', copy: true)\n"
        "g = custom_target(input: 'g.in', output: 'g.h', command: ['cat', '@INPUT@'],\n"
        "    capture: true)\n"
        "executable('app', 'src/m.c', g, link_with: library('a', 'src/a.c'))\n",
        "src/m.c": SOURCES["src/m.c"] + '#include "v.h"\n#include "g.h"\n',
        "g.in": "",
    },
    "ninja -C b",
    "CC=cc meson setup b",
)
LISTING = (
    "rule gen\n  command = sh gen.sh\n  depfile = g.d\n{}build g.c: gen\nbuild g.o: cc g.c\n"
)
LISTS_INPUT = {"gen.sh": "cat in.txt > g.c; echo 'g.c: in.txt' > g.d\n"}
LINKED = ninja(
    "rule link\n  command = cc @$out.rsp -o $out\n  rspfile = $out.rsp\n"
    "  rspfile_content = $in $libs\nbuild m.o: cc src/m.c\nbuild app: link a.o m.o\n  libs = -lc\n"
)
ARCHIVED = ninja("build a.a: run a.o\n  line = rm -f a.a && ar rc a.a a.o\n")
TWO_OUTPUTS = ninja(
    "build g.c g.h: run in.txt\n  line = cp in.txt g.c; cp in.txt g.h\nbuild g.o: cc g.c | g.h\n"
)
GROUPED = ninja("build data: phony in.txt\nbuild done: run | data\n  line = touch done\n")
ON_FOLDER = ninja("build list: run src\n  line = ls src > list\n")
RENAMED_OUTPUT = "sed -i 's/build a.o/build b.o/' build.ninja"

CASES = cmake_cases("cmake-ninja", "Ninja") + cmake_cases("cmake-makefiles", "Unix Makefiles") + [
    Case("meson-shared", MESON, "echo 'int z;' >> src/a.c", ("file a.c",)),
    Case("meson-shared-body", MESON, "sed -i s/0/1/ src/a.c", ("file a.c",)),
    Case("meson-configured", MESON, EDIT_INPUT, ("file in.txt",)),
    Case("meson-captured", MESON, "echo 'int g;' > g.in", ("file g.in",)),
    Case("meson-captured-removed", MESON, "rm b/g.h", ("missing g.h",)),
    Case("meson-comment", MESON, "echo '#' >> meson.build", ("file meson.build",)),
    Case("meson-library-removed", MESON, "rm b/liba.so", ("missing liba.so",)),
    Case(
        "meson-static", MESON, "meson configure b -Ddefault_library=static",
        ("?command", "?missing", "?file coredata.dat"),
    ),
    Case("ninja-listed", ninja(LISTING.format("")), EDIT_INPUT, ("file in.txt",), LISTS_INPUT),
    Case(
        "ninja-logged", ninja(LISTING.format("  deps = gcc\n")), EDIT_INPUT,
        ("file in.txt",), LISTS_INPUT,
    ),
    Case(
        "ninja-list-removed", ninja(LISTING.format("")), "rm g.d",
        ("missing g.d", "?file g.c"), LISTS_INPUT,
    ),
    Case("ninja-response", LINKED, "sed -i s/-lc/-lm/ build.ninja", ("command -lm",)),
    Case("ninja-fewer", ARCHIVED, "rm a.a", ("missing a.a",)),
    Case("ninja-archived", ARCHIVED, EDIT_HEADER, ("file x.h",)),
    Case("ninja-second-output", TWO_OUTPUTS, "rm g.h", ("missing g.h", "?file g.c")),
    Case("ninja-grouped", GROUPED, EDIT_INPUT, ("file in.txt",)),
    Case("ninja-folder", ON_FOLDER, "touch src/new", ("file src",)),
    Case(
        "ninja-renamed", ninja(""), RENAMED_OUTPUT,
        ("?missing b.o", "?command b.o", "?file build.ninja"),
    ),
    Case("ninja-shadowed", LINKED, "rm src/x.h; sed -i 1d src/a.c", ("file a.c",)),
]
