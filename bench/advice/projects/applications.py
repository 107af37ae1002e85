"""Projects whose jobs differ in memory as real ones do. Each function gives its files, by path."""

from collections.abc import Sequence

from advice.projects.make import make_program
from advice.projects.manifests import CMAKE_HEADER
from advice.projects.sources import MAIN, Files, Sizes, words

# The standard headers of a C++ source, and the body of its one function.
CXX_USES = {
    "index": ("map", "std::map<int, long> m; m[n] = n; m.erase(1); return m.size();"),
    "queue": ("deque", "std::deque<int> q(n); q.push_front(n); return q.back();"),
    "text": ("string", 'return (std::to_string(n) + "px").find("0p");'),
    "owner": ("memory", "auto p = std::make_shared<int>(n); return *p + p.use_count();"),
    "order": ("algorithm vector", "std::vector<int> v(n); std::sort(&v[0], &v[n]); return v[0];"),
    "log": ("sstream", "std::ostringstream s; s << n; return s.str().size();"),
    "maths": ("cmath", "return std::lround(std::sqrt(n));"),
    "print": ("cstdio", 'return std::printf("%d", n);'),
    "clock": ("chrono", "return std::chrono::seconds(n).count();"),
    "paths": ("filesystem", 'return n + std::filesystem::exists("a");'),
    "tasks": ("future", "std::promise<int> p; p.set_value(n); return p.get_future().get();"),
}

# It reads all of a catalogue into memory, indexes it, and writes a digest.
INDEXER = """\
import sys, zlib
count = int(sys.argv[1]) * 1000
pages = [{'id': n, 'text': f'{n:08} of the manual. ' * 40} for n in range(count)]
index = {page['text'][:8]: zlib.crc32(page['text'].encode()) for page in pages}
with open(sys.argv[2], 'w') as out:
    out.write(str(sum(index.values())))
"""


def make_emulator(opcodes: Sizes, fonts_kib: Sizes) -> Files:
    """Decoders that are one large switch each, and fonts that are arrays of bytes."""
    own = {}
    for n, count in enumerate(opcodes):
        cases = "".join(
            f"case {op}: r[{op % 13}] += r[*pc++ & 15] * {op + 2}; if (r[{op % 7}] < 0) trap(r); "
            "break;\n"
            for op in range(count)
        )
        own[f"decode{n}.c"] = (
            "#include <stdlib.h>\nstatic void trap(long *r) { r[0] = rand(); }\n"
            f"void run{n}(short *pc, long *r) {{ for (;;) switch (*pc++) {{\n"
            f"{cases}default: return; }} }}\n"
        )
    for n, kib in enumerate(fonts_kib):
        rows = "".join(f"{{{i % 251}, {i % 17}, {i % 5}, {n}}},\n" for i in range(256 * kib))
        own[f"font{n}.c"] = f"const unsigned char font{n}[][4] = {{\n{rows}}};\n"
    return make_program(own)


def cxx_features(features: Sequence[str]) -> Files:
    files = {}
    for n, feature in enumerate(features):
        headers, body = CXX_USES[feature]
        includes = "".join(f"#include <{header}>\n" for header in headers.split())
        files[f"{feature}{n}.cpp"] = f"{includes}long {feature}{n}(int n) {{ {body} }}\n"
    return files


def meson_toolkit(features: Sequence[str]) -> Files:
    own = cxx_features(features)
    text = (
        "project('toolkit', 'cpp', default_options: ['cpp_std=c++17', 'buildtype=debugoptimized'])"
        f"\nlibrary('toolkit', {list(own)})\n"
    )
    return own | {"meson.build": text}


def cmake_daemon(features: Sequence[str]) -> Files:
    own = cxx_features(features) | {"main.cpp": MAIN}
    text = (
        f"{CMAKE_HEADER}project(daemon CXX)\nset(CMAKE_CXX_STANDARD 20)\n"
        f"set(CMAKE_CXX_SCAN_FOR_MODULES OFF)\nadd_executable(daemon {' '.join(own)})\n"
    )
    return own | {"CMakeLists.txt": text}


def rust_records(count: int) -> str:
    return "".join(
        f"#[derive(Clone, Debug, Default, PartialEq)]\n"
        f"pub struct Record{n} {{ pub id: u64, pub name: String, pub parts: Vec<[u16; {n + 1}]> }}"
        f"\npub fn changed{n}(old: &Record{n}) -> Option<String> {{ let mut new = old.clone(); "
        'new.parts.pop(); (new != *old).then(|| format!("{new:?}")) }\n'
        for n in range(count)
    )


def cargo_client(records: Sizes) -> Files:
    """A crate of derived types for each service, and a program over them, in a debug build."""
    services = [f"service{n}" for n in range(len(records))]
    manifest = "[package]\nname = '{}'\nedition = '2024'\n"
    files = {
        "Cargo.toml": manifest.format("client")
        + "[dependencies]\n"
        + "".join(f"{service}.path = '{service}'\n" for service in services),
        "src/main.rs": f"fn main() {{ {words('{}::changed0(&Default::default());', services)} }}\n",
    }
    for service, count in zip(services, records):
        files[f"{service}/Cargo.toml"] = manifest.format(service)
        files[f"{service}/src/lib.rs"] = rust_records(count)
    return files


def cargo_utilities(records: Sizes) -> Files:
    """One package with many programs, each with types of its own."""
    main = "fn main() { println!(\"{:?}\", changed0(&Default::default())); }\n"
    programs = {f"src/bin/tool{n}.rs": rust_records(size) + main for n, size in enumerate(records)}
    return programs | {"Cargo.toml": "[package]\nname = 'utilities'\nedition = '2024'\n"}


def make_plugins(features: Sequence[str]) -> Files:
    """Each plugin is compiled, optimised at link time and linked by one command."""
    return cxx_features(features) | {
        "Makefile": "all: $(patsubst %.cpp,%.so,$(wildcard *.cpp))\n"
        "%.so: %.cpp\n\tg++ -std=c++17 -O2 -g -pipe -flto -fPIC -shared $< -o $@\n"
    }


def cargo_assembler(passes: int, rules: int) -> Files:
    """A library of parsing passes at full optimisation, and a thin program over it."""
    modules = [f"pass{n}" for n in range(passes)]
    files = {
        "Cargo.toml": "[package]\nname = 'assembler'\nedition = '2024'\n"
        "[profile.release]\ncodegen-units = 1\ndebug = 'line-tables-only'\n",
        "src/lib.rs": words("pub mod {};", modules),
        "src/main.rs": "fn main() { let text: String = std::env::args().collect();\n"
        f"{words('assembler::{}::rule0(&text).unwrap();', modules)} }}\n",
    }
    for k, module in enumerate(modules):
        files[f"src/{module}.rs"] = "".join(
            f"pub fn rule{n}(text: &str) -> Result<Vec<(String, i64)>, String> {{\n"
            "let mut out = Vec::new();\nfor line in text.lines() {\n"
            f'let Some((name, value)) = line.trim().split_once("op{k}_{n}") else {{ continue }};\n'
            "let value: i64 = value.parse().map_err(|error| format!(\"{line}: {error}\"))?;\n"
            f"out.push((name.replace('_', \"{k}\"), value << {n})); }}\nOk(out) }}\n"
            for n in range(rules + k % 3)
        )
    return files


def go_messages(messages: Sizes) -> Files:
    """Packages like those that a schema compiler writes, over one with generic helpers."""
    files = {
        "go.mod": "module api\ngo 1.26\n",
        "wire/wire.go": "package wire\nfunc Put[T ~int32 | ~int64](b []byte, v T) []byte {\n"
        "for ; v > 127; v >>= 7 { b = append(b, byte(v)|128) }; return append(b, byte(v)) }\n",
    }
    for k, count in enumerate(messages):
        files[f"v{k}/messages.go"] = f'package v{k}\nimport "api/wire"\n' + "".join(
            f"type M{n} struct {{ Id int64; Name string; Tags []int32; Next *M{n} }}\n"
            f"func (m *M{n}) Marshal(b []byte) []byte {{\n"
            f"b = append(wire.Put(b, m.Id+{n}), m.Name...)\n"
            "for _, tag := range m.Tags { b = wire.Put(b, tag) }\n"
            "if m.Next != nil { b = m.Next.Marshal(b) }; return b }\n"
            for n in range(count)
        )
    return files


def script_search_indexes(thousand_pages: Sizes) -> Files:
    """xargs runs an indexer for each translation of a manual."""
    jobs = "".join(f"{count} manual{n}.index\n" for n, count in enumerate(thousand_pages))
    script = 'xargs -L1 -P"$1" python3 -S index.py <manuals\ntar cf indexes.tar *.index\n'
    return {"index.py": INDEXER, "manuals": jobs, "site.sh": script}
