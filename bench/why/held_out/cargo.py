"""A package, a workspace, and a package that Make prepares."""

from why.case import Case, Project


def manifest(name: str, rest: str = "") -> str:
    return f'[package]\nname = "{name}"\nversion = "0.2.0"\nedition = "2024"\n{rest}'


# A library and a program. The build script turns a list of words into code.
NOTES_FILES = {
    "Cargo.toml": manifest("notes", "[features]\ncolour = []\n"),
    "build.rs": """\
use std::{env, fs, path::Path};
fn main() {
    println!("cargo::rerun-if-changed=assets/stop_words.txt");
    let text = fs::read_to_string("assets/stop_words.txt").unwrap();
    let words: Vec<_> = text.lines().collect();
    let path = Path::new(&env::var("OUT_DIR").unwrap()).join("stop_words.rs");
    fs::write(path, format!("const STOP_WORDS: &[&str] = &{words:?};")).unwrap();
}
""",
    "assets/stop_words.txt": "a\nthe\n",
    "src/lib.rs": "pub mod search;\npub mod store;\n",
    "src/search/mod.rs": "mod words;\npub use words::is_indexed;\n",
    "src/search/words.rs": 'include!(concat!(env!("OUT_DIR"), "/stop_words.rs"));\n'
    "pub fn is_indexed(word: &str) -> bool { word.len() < 30 && !STOP_WORDS.contains(&word) }\n",
    "src/store.rs": 'pub const FOLDER: &str = ".notes";\n',
    "src/main.rs": 'fn main() { println!("{}", notes::search::is_indexed("milk")); }\n',
}

# Two programs over three libraries, of which `money` is under all.
LEDGER_FILES = {
    "Cargo.toml": """\
[workspace]
resolver = "3"
members = ["crates/*"]
[workspace.dependencies]
money.path = "crates/money"
accounts.path = "crates/accounts"
import.path = "crates/import"
""",
    "crates/money/Cargo.toml": manifest("money"),
    "crates/money/src/lib.rs": "mod round;\npub use round::to_units;\npub type Cents = i64;\n",
    "crates/money/src/round.rs": "pub fn to_units(cents: crate::Cents) -> i64 { cents / 100 }\n",
    "crates/accounts/Cargo.toml": manifest("accounts", "[dependencies]\nmoney.workspace = true\n"),
    "crates/accounts/src/lib.rs": "pub fn balance() -> money::Cents { 1250 }\n",
    "crates/import/Cargo.toml": manifest("import", "[dependencies]\nmoney.workspace = true\n"),
    "crates/import/src/lib.rs": "pub mod csv;\n",
    "crates/import/src/csv.rs": "pub const SEPARATOR: char = ',';\n"
    "pub fn amount(field: &str) -> money::Cents { field.parse().unwrap_or(0) }\n",
    "crates/cli/Cargo.toml": manifest(
        "ledger", "[dependencies]\naccounts.workspace = true\nimport.workspace = true\n"
    ),
    "crates/cli/src/main.rs": "fn main() {\n"
    '    println!("Total: {}", accounts::balance() + import::csv::amount("5"));\n}\n',
    "crates/server/Cargo.toml": manifest("server", "[dependencies]\naccounts.workspace = true\n"),
    "crates/server/src/main.rs": 'fn main() { println!("8080 {}", accounts::balance()); }\n',
}
# The script follows a folder that a checkout lacks, since git keeps no empty ones.
FOLLOWS_MIGRATIONS = {
    "crates/accounts/build.rs": 'fn main() { println!("cargo::rerun-if-changed=migrations"); }\n'
}

# Make writes a module from the schema, and then runs Cargo.
INVENTORY_FILES = {
    "Makefile": """\
.PHONY: build
build: src/tables.rs
\tcargo build --offline --release
src/tables.rs: schema.sql
\tsed -n 's/^CREATE TABLE \\([A-Za-z]*\\).*/pub struct \\1;/p' $< > $@
""",
    "schema.sql": "CREATE TABLE Item (name TEXT);\nCREATE TABLE Shelf (aisle INTEGER);\n",
    "Cargo.toml": manifest("inventory"),
    "src/lib.rs": 'pub mod tables;\npub const HELP: &str = include_str!("help.txt");\n',
    "src/help.txt": "Usage: inventory\n",
    "src/main.rs": 'fn main() { print!("{}", inventory::HELP); }\n',
}

NOTES = Project(NOTES_FILES, "cargo build --offline")
LEDGER = Project(LEDGER_FILES, "cargo build --offline --workspace")
INVENTORY = Project(INVENTORY_FILES, "make")

CASES = [
    Case("notes-module", NOTES, "sed -i s/30/40/ src/search/words.rs", ("file search/words.rs",)),
    Case("notes-program", NOTES, "sed -i s/milk/eggs/ src/main.rs", ("file src/main.rs",)),
    Case("notes-touched", NOTES, "touch src/store.rs", ("file store.rs",)),
    Case("notes-word", NOTES, "echo of >> assets/stop_words.txt", ("file stop_words.txt",)),
    Case("notes-feature", NOTES, "", ("command colour",), build=f"{NOTES.build} -F colour"),
    Case(
        "ledger-library", LEDGER, "sed -i 's|cents /|(cents + 50) /|' crates/money/src/round.rs",
        ("file round.rs",),
    ),
    Case(
        "ledger-rustflags", LEDGER, "export RUSTFLAGS='-C force-frame-pointers=yes'",
        ("command force-frame-pointers",),
    ),
    Case("ledger-cleaned-crate", LEDGER, "cargo clean --offline -p import", ("missing",)),
    Case("ledger-migrations", LEDGER, "", ("always migrations",), FOLLOWS_MIGRATIONS),
    Case(
        "ledger-two-crates", LEDGER,
        "sed -i \"s/','/';'/\" crates/import/src/csv.rs\n"
        "sed -i s/8080/9090/ crates/server/src/main.rs",
        ("file csv.rs", "file server/src/main.rs"),
    ),
    Case(
        "ledger-third-build", LEDGER,
        f"sed -i s/Total/Sum/ crates/cli/src/main.rs; record {LEDGER.build}\n"
        f"sed -i s/8080/9090/ crates/server/src/main.rs; record {LEDGER.build}\n"
        "sed -i s/1250/0/ crates/accounts/src/lib.rs",
        ("file accounts/src/lib.rs",),
    ),
    # Make runs the phony rule every time, though Cargo then does only what is needed.
    Case(
        "inventory-help", INVENTORY, "echo 'Lists the stock.' >> src/help.txt",
        ("file help.txt", "?always build"),
    ),
    Case(
        "inventory-index", INVENTORY, "echo 'CREATE INDEX names ON Item (name);' >> schema.sql",
        ("file tables.rs", "file schema.sql", "?always build"),
    ),
]
