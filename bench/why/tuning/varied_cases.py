"""Everyday changes to projects that are laid out as real ones are."""

from why.case import Case
from why.tuning.varied_projects import CARGO, CMAKE, MAKE, MESON, NINJA, RECURSIVE_MAKE

EDIT_TYPES = "sed -i s/long/int/ include/vm/types.h"
ADD_OPCODE = "echo sub >> data/opcodes.def"
EDIT_INLINE = "sed -i 's/v.x/v.x * v.x/' geometry/vector.inl"
PHONY_VERSION = {"Makefile": ".PHONY: out/version.h\n"}
PHONY_PREREQUISITE = {"app/Makefile": ".PHONY: banner\nusage.o: banner\nbanner:\n"}
MISNAMED_OUTPUT = {
    "build.ninja": "rule strip\n  command = strip $in -o out/viewer-stripped\n"
    "build out/viewer.stripped: strip out/viewer\n"
}
REVISION_TARGET = {
    "CMakeLists.txt": "add_custom_target(revision BYPRODUCTS revision.h\n"
    '    COMMAND date "+// %N" > revision.h VERBATIM)\nadd_dependencies(viewer revision)\n',
    "viewer/main.cpp": '#include "revision.h"\n',
}
WATCHES_GIT = {
    "crates/server/build.rs": 'fn main() { println!("cargo::rerun-if-changed=.git/HEAD"); }\n'
}

CASES = [
    Case("make-nested-header", MAKE, EDIT_TYPES, ("file types.h",)),
    Case(
        "make-pull", MAKE, f"{ADD_OPCODE}; echo 'int depth;' >> src/stack.c",
        ("file opcodes.def", "file stack.c"),
    ),
    Case(
        "make-config", MAKE, "echo 'CFLAGS += -DNDEBUG' >> config.mk",
        ("command -DNDEBUG", "?file config.mk"),
    ),
    Case("make-shared-library", MAKE, "rm out/libvm.so", ("missing libvm.so",)),
    Case("make-phony-version", MAKE, "", ("always version.h",), PHONY_VERSION),
    Case(
        "make-comment", MAKE, "echo '# Keep them sorted.' >> data/opcodes.def",
        ("file opcodes.def", "file opcodes.h"),
    ),
    Case(
        "make-third-edit", MAKE,
        f"{EDIT_TYPES}; record make; {ADD_OPCODE}; record make; echo 1.1 > VERSION",
        ("file VERSION",),
    ),
    Case(
        "recursive-grammar", RECURSIVE_MAKE,
        "echo \"sum: sum '+' NUMBER;\" >> lib/parser.y", ("file parser.y",),
    ),
    Case("recursive-object", RECURSIVE_MAKE, "rm lib/number.o", ("missing number.o",)),
    Case("recursive-phony", RECURSIVE_MAKE, "", ("always usage.o",), PHONY_PREREQUISITE),
    Case(
        "ninja-one-define", NINJA, "sed -i s/MARGIN=1/MARGIN=4/ build.ninja",
        ("command -DMARGIN=4", "?file build.ninja"),
    ),
    Case(
        "ninja-link-flag", NINJA, "sed -i 's/-pie/-pie -Wl,--gc-sections/' build.ninja",
        ("command --gc-sections", "?file build.ninja"),
    ),
    Case("ninja-misnamed", NINJA, "", ("always stripped",), MISNAMED_OUTPUT),
    Case(
        "ninja-comment", NINJA, "echo '// Unlit.' >> shaders/flat.glsl",
        ("file flat.glsl", "file shaders.inc"),
    ),
    Case("cmake-inline-file", CMAKE, EDIT_INLINE, ("file vector.inl",)),
    Case(
        "cmake-build-type", CMAKE, "cmake -B out -DCMAKE_BUILD_TYPE=Release", ("command -O3",)
    ),
    Case("cmake-generated", CMAKE, "rm out/shaders.inc", ("missing shaders.inc",)),
    Case("cmake-revision", CMAKE, "", ("always revision.h",), REVISION_TARGET),
    Case("meson-touched-header", MESON, "touch include/vm/stack.h", ("file stack.h",)),
    Case(
        "meson-generator", MESON, "sed -i s/n++/++n/ tools/opcodes.awk", ("file opcodes.awk",)
    ),
    Case(
        "meson-warnings", MESON, "meson configure out -Dwarning_level=2",
        ("command -Wextra", "?file coredata.dat"),
    ),
    Case("meson-objects", MESON, "rm out/libvm.a.p/src_step.c.o", ("missing src_step.c.o",)),
    Case(
        "cargo-deep-module", CARGO, "sed -i s/20/19/ crates/model/src/money/tax.rs",
        ("file tax.rs",),
    ),
    Case(
        "cargo-included-text", CARGO, "echo '<hr>' >> crates/server/index.html",
        ("file index.html",),
    ),
    Case(
        "cargo-schema", CARGO, "echo 'create table items (id int);' >> crates/store/schema.sql",
        ("file schema.sql",),
    ),
    # Cargo compiles the crate after its script has run, whatever the script wrote.
    Case(
        "cargo-comment", CARGO, "echo '-- Orders only.' >> crates/store/schema.sql",
        ("file schema.sql", "?file schema.rs"),
    ),
    Case(
        "cargo-configured-flags", CARGO,
        "mkdir -p .cargo; echo 'build.rustflags = [\"-Cforce-frame-pointers\"]' "
        "> .cargo/config.toml",
        ("command force-frame-pointers", "?file config.toml"),
    ),
    Case(
        "cargo-member-feature", CARGO,
        "sed -i 's/store\" }/store\", features = [\"audit\"] }/' crates/server/Cargo.toml",
        ("command audit", "?file Cargo.toml"),
    ),
    Case("cargo-clean-package", CARGO, "cargo clean --offline -p model", ("missing",)),
    Case("cargo-absent-git", CARGO, "", ("always HEAD",), WATCHES_GIT),
]
