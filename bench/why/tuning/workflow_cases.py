"""Changes made by editing, reconfiguring and using git, in builds that generate much."""

from why.case import Case
from why.tuning.workflow_projects import (
    COMMIT, FILTER, FIRMWARE, GAME_MAKE, GAME_NINJA, JOURNAL, PROTOCOL, RESOLVER,
)

VISIT_BRANCH = (
    "git switch -qc other; echo '// Other.' | tee -a drivers/uart.c >> include/task.h; "
    f"{COMMIT} -am other; git switch -q -"
)
RENAME_HEADER = "git mv include/serial.h include/uart.h; sed -i s/serial.h/uart.h/ drivers/uart.c"
CHECKS_TOOLS = {
    "Makefile": ".PHONY: check-tools\nfirmware.elf: check-tools\n"
    "check-tools:\n\t@command -v objcopy >/dev/null\n"
}
WRITES_HEADER = {
    "CMakeLists.txt": 'file(WRITE ${PROJECT_BINARY_DIR}/platform.h "#define POSIX 1\\n")\n',
    "engine/input.cpp": '#include "platform.h"\n',
}
OUTPUT_ELSEWHERE = {
    "CMakeLists.txt": "add_custom_command(OUTPUT credits.txt\n"
    "    COMMAND cp ${PROJECT_SOURCE_DIR}/AUTHORS ${PROJECT_SOURCE_DIR}/credits.txt)\n"
    "add_custom_target(credits ALL DEPENDS credits.txt)\n",
    "AUTHORS": "The players\n",
}
FORGETS_STAMP = {
    "local.ninja": "rule test\n  command = ./$in\nbuild selftest.passed: test selftest\n"
}
TAGS_REVISION = {
    "meson.build": "executable('about', 'about.c',\n"
    "    vcs_tag(input: 'revision.h.in', output: 'revision.h', command: ['echo', 'v1']))\n",
    "revision.h.in": '#define REVISION "@VCS_TAG@"\n',
    "about.c": '#include "revision.h"\nint main(void) { return *REVISION; }\n',
}
# Cargo runs a script that names no file whenever any file of its package changes.
NAMES_NO_FILE = {"build.rs": 'fn main() { println!("cargo::rustc-env=CHANNEL=beta"); }\n'}
WRITES_WHAT_IT_FOLLOWS = {
    "dates/build.rs": """\
fn main() {
    std::thread::sleep(std::time::Duration::from_millis(20));
    std::fs::write("src/zones.rs", "pub const ZONES: u32 = 24;").unwrap();
    println!("cargo::rerun-if-changed=src/zones.rs");
}
""",
    "dates/src/lib.rs": "pub mod zones;\n",
}
FOLLOWS_TZDIR = {"dates/build.rs": 'fn main() { println!("cargo::rerun-if-env-changed=TZDIR"); }'}
OPTIMISE_DATES = "printf '[profile.dev.package.dates]\\nopt-level = 3\\n' >> Cargo.toml"

CASES = [
    Case(
        "firmware-linker-script", FIRMWARE, "sed -i s/0x10000/0x20000/ boot/layout.ld",
        ("file layout.ld",),
    ),
    Case(
        "firmware-memory-map", FIRMWARE, "sed -i s/0x8000/0x9000/ include/memory.h",
        ("file memory.h",),
    ),
    Case("firmware-setting", FIRMWARE, "sed -i s/9600/19200/ board.conf", ("file board.conf",)),
    Case(
        "firmware-tool-comment", FIRMWARE, "echo '// CCITT.' >> tools/mkcrc.c",
        ("file mkcrc.c", "file crc.h", "?file gen/mkcrc"),
    ),
    Case(
        "firmware-tracing", FIRMWARE, "", ("command -DTRACE", "?file .flags"),
        build="make -j2 CFLAGS='-Os -DTRACE'",
    ),
    Case(
        "firmware-folder", FIRMWARE, "rm -r obj/drivers", ("missing uart.o", "missing timer.o")
    ),
    Case("firmware-branch", FIRMWARE, VISIT_BRANCH, ("file uart.c", "file task.h")),
    Case(
        "firmware-renamed-header", FIRMWARE, RENAME_HEADER,
        ("file uart.c", "?file uart.h", "?file serial.h"),
    ),
    Case("firmware-tool-check", FIRMWARE, "", ("always firmware.elf",), CHECKS_TOOLS),
    Case("filter-scanner", FILTER, "echo '[0-9]+ ;' >> src/words.l", ("file words.l",)),
    Case(
        "filter-reconfigured", FILTER, "./configure --enable-colour",
        ("file config.h", "?file config.status"),
    ),
    Case("game-make-precompiled", GAME_MAKE, "sed -i s/16/32/ engine/units.h", ("file units.h",)),
    Case(
        "game-make-option", GAME_MAKE, "cmake -B build -DCHEATS=ON",
        ("command -DWITH_CHEATS", "?file flags.make"),
    ),
    Case("game-make-archive", GAME_MAKE, "rm build/libengine.a", ("missing libengine.a",)),
    Case("game-make-credits", GAME_MAKE, "", ("always credits.txt",), OUTPUT_ELSEWHERE),
    Case(
        "game-new-screen", GAME_NINJA, "echo 'int score;' > screens/score.cpp",
        ("file score.cpp", "?file screens", "?file cmake.verify_globs"),
    ),
    Case("game-level", GAME_NINJA, "echo '#..#' >> levels/town.map", ("file town.map",)),
    Case("game-release", GAME_NINJA, "sed -i s/0.3/0.4/ CMakeLists.txt", ("file CMakeLists.txt",)),
    Case(
        "game-written-header", GAME_NINJA, "echo '# The end.' >> CMakeLists.txt",
        ("file CMakeLists.txt", "file platform.h"), WRITES_HEADER,
    ),
    Case(
        "game-link-flag", GAME_NINJA, "cmake -B build -DCMAKE_EXE_LINKER_FLAGS=-Wl,-z,now",
        ("command -z,now",),
    ),
    Case("protocol-schema", PROTOCOL, "echo typing >> chat.schema", ("file chat.schema",)),
    Case(
        "protocol-exports", PROTOCOL, "sed -i 's/greet;/greet; hello;/' exports.map",
        ("file exports.map",),
    ),
    Case(
        "protocol-configure", PROTOCOL, "sed -i 's/-O2/-O2 -fno-plt/' configure.py",
        ("command -fno-plt", "?file configure.py", "?file build.ninja"),
    ),
    Case(
        "protocol-one-of-two", PROTOCOL, "rm gen/messages.c",
        ("missing messages.c", "file messages.h"),
    ),
    Case("protocol-stamp", PROTOCOL, "", ("always selftest.passed",), FORGETS_STAMP),
    Case("resolver-list", RESOLVER, "echo llmnr >> lib/services.list", ("file services.list",)),
    Case(
        "resolver-reconfigured", RESOLVER, "meson setup --reconfigure build -Dipv6=false",
        ("file settings.h",),
    ),
    Case(
        "resolver-assertions", RESOLVER, "meson configure build -Db_ndebug=true",
        ("command -DNDEBUG", "?file coredata.dat"),
    ),
    Case("resolver-program", RESOLVER, "rm build/lookup", ("missing lookup",)),
    Case(
        "resolver-revision", RESOLVER, "echo 'int flush(void);' >> lib/resolver.h",
        ("file resolver.h", "always revision.h"), TAGS_REVISION,
    ),
    Case(
        "journal-macro", JOURNAL, "sed -i s/4096/8192/ macros/src/lib.rs",
        ("file macros/src/lib.rs",),
    ),
    Case("journal-c-header", JOURNAL, "sed -i s/31/37/ hash-sys/c/hash.h", ("file hash.h",)),
    Case(
        "journal-stash", JOURNAL,
        f"echo '// Draft.' >> src/entry.rs; record {JOURNAL.build}; git stash -q; git stash pop -q",
        ("file entry.rs",),
    ),
    Case(
        "journal-two-crates", JOURNAL,
        "sed -i s/7/5/ dates/src/lib.rs; echo '// Safe.' >> hash-sys/src/lib.rs",
        ("file dates/src/lib.rs", "file hash-sys/src/lib.rs"),
    ),
    Case("journal-readme", JOURNAL, "echo More. >> README.md", ("file README.md",), NAMES_NO_FILE),
    Case(
        "journal-no-defaults", JOURNAL, "", ("command colour",),
        build=f"{JOURNAL.build} --no-default-features",
    ),
    Case(
        "journal-package-profile", JOURNAL, OPTIMISE_DATES,
        ("command opt-level=3", "?file Cargo.toml"),
    ),
    Case("journal-macro-library", JOURNAL, "rm target/debug/deps/libmacros-*.so", ("missing .so",)),
    Case("journal-variable", JOURNAL, "export TZDIR=/opt/zones", ("environment",), FOLLOWS_TZDIR),
    Case(
        "journal-own-output", JOURNAL, "", ("always zones.rs", "?file zones.rs"),
        WRITES_WHAT_IT_FOLLOWS,
    ),
]
