"""Everyday changes to projects that are laid out as real ones are."""

from why.case import Case
from why.tuning.everyday_projects import (
    CODEC, COMMIT, CRAWLER, CRAWLER_TESTS, EDITOR, PLANNER, PLANNER_MAKE, PLAYER, PROXY, SIMULATOR,
)

# The rule's target is `tohtml`, but it writes bin/tohtml.
WRITES_TO_BIN = {
    "Makefile": "all: tohtml\ntohtml: tohtml.c buffer.o\n\t@mkdir -p bin\n\t$(CC) $^ -o bin/$@\n",
    "tohtml.c": '#include "buffer.h"\nint main(void) { return line_count(); }\n',
}
PHONY_SUBMAKE = {
    "Makefile": ".PHONY: deps\nbuild/proxy: deps\nvendor/lz/liblz.a: | deps\n"
    "deps:\n\t$(MAKE) -C vendor/lz\n"
}
# Without the bar of an order-only prerequisite, the link makes the folder newer than the objects.
NEEDS_FOLDER = {"Makefile": "$(OBJECTS): build\nbuild:\n\tmkdir -p $@\n"}
RENAME_AND_FORGET_CALLER = (
    "sed -i s/listen_on/bind_to/ net/socket.hpp net/socket.cpp; ! record make -k -j4; "
    "sed -i s/listen_on/bind_to/ http/router.cpp"
)
ADD_CHECKSUM = (
    "sleep 1; echo 'int checksum(int c) { return c; }' > lib/checksum.c; "
    "sed -i 's|lib/decode.c|& lib/checksum.c|' Makefile.am"
)
PULL = (
    "git clone -q . ~/upstream; (cd ~/upstream; echo 'Plans walks.' >> README.md; "
    "echo 'int minutes(Edge edge);' >> routing/include/search.hpp; "
    f"sed -i s/12/14/ routing/graph.cpp tests/route_test.cpp; {COMMIT} -am more); "
    "git pull -q --ff-only ~/upstream main"
)
COMMIT_README = f"echo 'How to build it.' >> README.md; git add README.md; {COMMIT} -m readme"
COPIES_MAPS = {
    "CMakeLists.txt": "add_custom_target(copy_maps\n"
    "    COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/maps bin/maps)\n"
    "add_dependencies(planner copy_maps)\n",
    "maps/city.osm": "<osm/>\n",
}
ADD_MODULE = (
    "echo 'pub fn allows() -> bool { true }' > fetch/src/robots.rs; "
    "echo 'pub mod robots;' >> fetch/src/lib.rs"
)
# The path is from the workspace's top, but Cargo takes it from the package's.
FOLLOWS_WRONG_PATH = {
    "fetch/build.rs": 'fn main() { println!("cargo::rerun-if-changed=fetch/agents.txt"); }\n',
    "fetch/agents.txt": "crawler\n",
}
# As when a CI job restores target/ beside a new checkout.
CHECK_OUT_AGAIN = "rm -r cli fetch report tls-sys; git checkout -q ."

CASES = [
    Case(
        "editor-first-recording", EDITOR, "sed -i s/1/2/ buffer.c", ("file buffer.c",),
        has_baseline=False,
    ),
    Case(
        "editor-patch", EDITOR, "sed -i s/8/4/ config.def.h; sed -i s/24/40/ keys.c",
        ("file config.def.h", "file keys.c"),
    ),
    Case(
        "editor-release", EDITOR, "sed -i 's/= 2.1/= 2.2/' Makefile",
        ("command 2.2", "?file Makefile"),
    ),
    Case("editor-clean", EDITOR, "make clean", ("missing",)),
    Case(
        "editor-misplaced-output", EDITOR, "sed -i s/24/40/ keys.c",
        ("always tohtml", "file keys.c"), WRITES_TO_BIN,
    ),
    Case(
        "proxy-new-field", PROXY, "sed -i 's/int fd;/& bool open;/' net/socket.hpp",
        ("file socket.hpp",),
    ),
    Case(
        "proxy-vendor-update", PROXY,
        "sed -i s/4096/8192/ vendor/lz/lz.h; sed -i s/16/32/ vendor/lz/lz.c",
        ("file lz.h", "?file lz.c"),
    ),
    Case(
        "proxy-after-error", PROXY, RENAME_AND_FORGET_CALLER,
        ("file router.cpp", "?file socket.hpp", "?file socket.cpp", "?missing router.o"),
    ),
    Case(
        "proxy-local-settings", PROXY, "echo 'CXXFLAGS += -fsanitize=undefined' > local.mk",
        ("command -fsanitize=undefined", "?file local.mk"),
    ),
    Case(
        "proxy-sorted-list", PROXY, "sort -o http/mime.types http/mime.types",
        ("file mime.hpp", "file mime.types"),
    ),
    Case("proxy-phony-submake", PROXY, "", ("always proxy", "?always deps"), PHONY_SUBMAKE),
    Case("proxy-folder", PROXY, "", ("file build", "?always build", "?always .o"), NEEDS_FOLDER),
    Case("codec-private-header", CODEC, "sed -i s/3/13/ lib/tables.h", ("file tables.h",)),
    Case("codec-new-source", CODEC, ADD_CHECKSUM, ("file checksum.c", "?file Makefile.am")),
    Case(
        "planner-make-interface", PLANNER_MAKE,
        "echo 'int node_count();' >> routing/include/graph.hpp", ("file graph.hpp",),
    ),
    Case(
        "planner-make-programs", PLANNER_MAKE, "rm build/bin/*",
        ("missing bin/planner", "missing bin/route_test"),
    ),
    Case("planner-source", PLANNER, "sed -i s/12/13/ routing/graph.cpp", ("file graph.cpp",)),
    Case(
        "planner-pull", PLANNER, PULL, ("file search.hpp", "file graph.cpp", "file route_test.cpp")
    ),
    Case(
        "planner-standard", PLANNER, "sed -i 's/STANDARD 23/STANDARD 26/' CMakeLists.txt",
        ("command ++26", "?file CMakeLists.txt", "?file speeds.hpp", "?file CXXDependInfo.json"),
    ),
    Case(
        "planner-commit", PLANNER, f"{COMMIT_README}; cmake -B build",
        ("command -DCOMMIT", "?file CXXDependInfo.json"),
    ),
    Case(
        "planner-relinked-tool", PLANNER,
        "echo 'int to_km(int metres) { return metres / 1000; }' >> base/units.cpp",
        ("file units.cpp", "file speeds.hpp"),
    ),
    Case(
        "planner-copied-maps", PLANNER, "sed -i 's/{1}/{2}/' app/main.cpp",
        ("always copy_maps", "file main.cpp"), COPIES_MAPS,
    ),
    Case(
        "player-subproject", PLAYER, "echo 'int tag_size(void);' >> subprojects/tags/tags.h",
        ("file tags.h",),
    ),
    Case(
        "player-outside-header", PLAYER, "sed -i s/44100/48000/ ~/sdk/include/audio.h",
        ("file audio.h",),
    ),
    Case("player-resource", PLAYER, "sed -i s/black/grey/ data/style.css", ("file style.css",)),
    Case(
        "player-build-type", PLAYER, "meson configure build --buildtype debugoptimized",
        ("command -O2", "?file coredata.dat"),
    ),
    Case(
        "player-tidied-script", PLAYER, "sed -i s/listing/index/g embed.py",
        ("file embed.py", "file resources.c"),
    ),
    Case(
        "simulator-dropped-flag", SIMULATOR, "sed -i 's/ -ffast-math//' out/physics.ninja",
        ("command -ffast-math", "?file physics.ninja"),
    ),
    Case(
        "simulator-cleaned-target", SIMULATOR, "ninja -C out -t clean obj/physics.stamp",
        ("missing body.o", "missing force.o", "?missing physics.stamp"),
    ),
    Case(
        "crawler-tested-library", CRAWLER_TESTS, "sed -i s/64/128/ fetch/src/queue.rs",
        ("file queue.rs",),
    ),
    Case(
        "crawler-test-helper", CRAWLER_TESTS, "sed -i s/10/20/ fetch/tests/common/mod.rs",
        ("file common/mod.rs",),
    ),
    Case("crawler-new-module", CRAWLER, ADD_MODULE, ("file fetch/src/lib.rs", "?file robots.rs")),
    Case(
        "crawler-update", CRAWLER, "cargo update --offline",
        ("file Cargo.lock", "?file urls-1.1.0/src/lib.rs", "?file urls-1.1.0/Cargo.toml"),
    ),
    Case("crawler-commit", CRAWLER, COMMIT_README, ("file refs/heads/main",)),
    Case("crawler-checkout", CRAWLER, CHECK_OUT_AGAIN, ("file .rs",)),
    # Alone, fetch gets `urls` without the feature that cli asks for.
    Case("crawler-one-package", CRAWLER, "", ("command idna",), build=f"{CRAWLER.build} -p fetch"),
    Case(
        "crawler-lints", CRAWLER, "echo 'unsafe_code = \"forbid\"' >> Cargo.toml",
        ("command unsafe_code", "?file Cargo.toml"),
    ),
    Case(
        "crawler-other-shell", CRAWLER, "unset PKG_CONFIG_PATH", ("environment PKG_CONFIG_PATH",)
    ),
    Case(
        "crawler-wrong-path", CRAWLER, "sed -i s/Pages/Links/ report/src/lib.rs",
        ("always agents.txt", "file report/src/lib.rs"), FOLLOWS_WRONG_PATH,
    ),
    Case("crawler-freed-space", CRAWLER, "rm -r target/debug/build", ("missing",)),
]
