"""What Cargo builds again, one reason at a time."""

from why.case import Case, Project
from why.tuning.everyday_projects import manifest

FILES = {
    "Cargo.toml": manifest("app", '[workspace]\n[dependencies]\ncore2.path = "core2"\n'),
    "src/main.rs": "fn main() { core2::f() }\n",
    "core2/Cargo.toml": manifest("core2", "[features]\nfast = []\n"),
    "core2/src/lib.rs": "pub fn f() {}\n",
    "extra/Cargo.toml": manifest("extra"),
    "extra/src/lib.rs": "",
}
BUILD = "cargo build --offline"
PLAIN = Project(FILES, BUILD)
CHECKED = Project(FILES, "cargo check --offline")
TESTED = Project(FILES | {"tests/t.rs": "#[test]\nfn t() {}\n"}, "cargo test --offline")
EDIT = "echo '// More.' >> core2/src/lib.rs"
GENERATES = {
    "core2/build.rs": """\
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::copy("t.txt", format!("{out}/t.rs")).unwrap();
    println!("cargo::rerun-if-changed=t.txt");
}
""",
    "core2/t.txt": "",
    "core2/src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/t.rs"));\n',
}
FOLLOWS_FOLDER = {
    "core2/build.rs": 'fn main() { println!("cargo::rerun-if-changed=data"); }\n',
    "core2/data/a": "",
    "core2/data/b": "",
}
FOLLOWS_ALL = {"core2/build.rs": "fn main() {}\n", "core2/notes": ""}
CONFIGURES = {
    "core2/build.rs": 'fn main() { println!("cargo::rerun-if-env-changed=V");\n'
    'if std::env::var("V").is_ok() { println!("cargo::rustc-cfg=v"); } }\n'
}
BUILD_DEPENDENCY = FOLLOWS_ALL | {
    "core2/Cargo.toml": '[build-dependencies]\nextra.path = "../extra"\n'
}
USES_EXTRA = {"Cargo.toml": 'extra.path = "extra"\n'}
CONFIGURED = "mkdir .cargo; echo 'env.V = \"1\"' > .cargo/config.toml"
READS_VARIABLE = {"core2/src/lib.rs": 'pub const V: Option<&str> = option_env!("V");\n'}
WRAPPER = (
    "printf '#!/bin/sh\\nexec \"$@\"\\n' > ~/w; chmod +x ~/w; export RUSTC_WORKSPACE_WRAPPER=~/w"
)

CASES = [
    Case(
        "rust-added", PLAIN, "echo 'extra.path = \"extra\"' >> Cargo.toml",
        ("?file Cargo.toml", "?command extra", "?file extra/src/lib.rs"),
    ),
    Case(
        "rust-dropped", PLAIN, "sed -i '$d' Cargo.toml",
        ("?file Cargo.toml", "?command extra"), USES_EXTRA,
    ),
    Case("rust-own-version", PLAIN, "sed -i s/0.1.0/0.2.0/ Cargo.toml", ("file Cargo.toml",)),
    Case("rust-edition", PLAIN, "sed -i s/2024/2021/ core2/Cargo.toml", ("command 2021",)),
    Case("rust-release", PLAIN, "", ("?command opt-level", "?missing"), build=f"{BUILD} --release"),
    Case("rust-check", PLAIN, "", ("?command", "?missing"), build=CHECKED.build),
    Case("rust-checked", CHECKED, EDIT, ("file lib.rs",)),
    Case("rust-after-check", PLAIN, f"{EDIT}; record {CHECKED.build}", ("file lib.rs",)),
    Case("rust-tested", TESTED, "echo >> tests/t.rs", ("file t.rs", "?always")),
    Case(
        "rust-new-program", PLAIN, "mkdir src/bin; echo 'fn main() {}' > src/bin/b.rs",
        ("file b.rs",),
    ),
    Case("rust-new-script", PLAIN, "echo 'fn main() {}' > core2/build.rs", ("file build.rs",)),
    Case(
        "rust-script", PLAIN, "echo >> core2/build.rs", ("file build.rs", "?file t.rs"), GENERATES
    ),
    Case("rust-script-input", PLAIN, "touch core2/t.txt", ("file t.txt", "?file t.rs"), GENERATES),
    Case("rust-script-feature", PLAIN, "", ("command fast",), GENERATES, f"{BUILD} -F core2/fast"),
    Case(
        "rust-script-flags", PLAIN, "export RUSTFLAGS=-Cdebuginfo=1",
        ("command debuginfo",), GENERATES,
    ),
    Case(
        "rust-script-version", PLAIN, "sed -i s/0.1.0/0.2.0/ core2/Cargo.toml",
        ("file Cargo.toml",), GENERATES,
    ),
    Case(
        "rust-script-profile", PLAIN, "export CARGO_PROFILE_DEV_OPT_LEVEL=1",
        ("command opt-level",), GENERATES,
    ),
    Case(
        "rust-generated-removed", PLAIN,
        "rm target/debug/build/*/out/t.rs; touch core2/t.txt",
        ("file t.txt", "?file t.rs"), GENERATES,
    ),
    Case("rust-folder-removed", PLAIN, "rm core2/data/b", ("file data",), FOLLOWS_FOLDER),
    Case("rust-folder-added", PLAIN, "touch core2/data/c", ("file data/c",), FOLLOWS_FOLDER),
    Case("rust-package-source", PLAIN, EDIT, ("file lib.rs",), FOLLOWS_ALL),
    Case("rust-configures", PLAIN, "export V=1", ("environment V",), CONFIGURES),
    Case(
        "rust-build-dependency", PLAIN, "echo >> extra/src/lib.rs",
        ("file extra/src/lib.rs",), BUILD_DEPENDENCY,
    ),
    Case(
        "rust-configured", PLAIN, CONFIGURED,
        ("?environment V", "?file config.toml"), READS_VARIABLE,
    ),
    Case(
        "rust-both", PLAIN, "echo >> src/main.rs",
        ("command fast", "?file main.rs"), build=f"{BUILD} -F core2/fast",
    ),
    Case("rust-back", PLAIN, f"{EDIT}; record {BUILD} -F core2/fast", ("file lib.rs",)),
    Case(
        "rust-mended", PLAIN,
        f"echo x >> core2/src/lib.rs; ! record {BUILD}; sed -i 2d core2/src/lib.rs",
        ("file lib.rs",),
    ),
    Case("rust-fingerprints", PLAIN, "rm -r target/debug/.fingerprint", ("missing",)),
    Case(
        "rust-program-removed", PLAIN, "rm target/debug/app target/debug/deps/app-*", ("missing",)
    ),
    Case("rust-incremental", PLAIN, "export CARGO_INCREMENTAL=0", ("command incremental",)),
    Case("rust-wrapper", PLAIN, WRAPPER, ("command",)),
    Case(
        "rust-target", PLAIN, "",
        ("?command target", "?missing"), build=f"{BUILD} --target host-tuple",
    ),
    Case("rust-nothing", PLAIN, "touch Cargo.toml; rm Cargo.lock", ()),
]
