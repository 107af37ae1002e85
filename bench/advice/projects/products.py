"""Projects with generators, libraries, programs and tests. Each gives its files, by path."""

from collections.abc import Mapping, Sequence

from advice.projects.applications import CXX_USES, cxx_features
from advice.projects.manifests import GENERATOR
from advice.projects.sources import MAIN, Files, Folders, Sizes, c_sources, inside, words

# It gives the type that it is derived for a constant with its name.
RUST_DERIVE = """\
use proc_macro::TokenStream;
#[proc_macro_derive(Named)]
pub fn named(item: TokenStream) -> TokenStream {
    let name = item.into_iter().nth(2).unwrap();
    format!("impl {name} {{ pub const NAME: &str = \\"{name}\\"; }}").parse().unwrap()
}
"""
RUST_PROBE = 'fn main() { println!("cargo::rerun-if-changed=build.rs"); }\n'
# As the `cc` crate does, it compiles the C sources and archives them.
RUST_NATIVE_BUILD = """\
use std::process::Command;
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let run = |command: &mut Command| assert!(command.status().unwrap().success());
    for entry in std::fs::read_dir("c").unwrap() {
        let entry = entry.unwrap();
        let object = format!("{out}/{}.o", entry.file_name().display());
        run(Command::new("cc").args(["-O2", "-fPIC", "-c", "-o", &object]).arg(entry.path()));
        run(Command::new("ar").args(["rcs", &format!("{out}/libnative.a"), &object]));
    }
    println!("cargo::rustc-link-search={out}");
    println!("cargo::rustc-link-lib=static=native");
}
"""
# The number of functions in each crate, and the crates that it needs.
Crates = Mapping[str, tuple[int, str]]


def cargo_crates(crates: Crates, macros: str, programs: str) -> Files:
    """A workspace. A library that needs one of the `macros` derives it."""
    files = {"Cargo.toml": f"[workspace]\nresolver = '3'\nmembers = {list(crates)}\n"}
    for name, (functions, needed) in crates.items():
        manifest = f"[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n"
        manifest += "".join(f"{need}.path = '../{need}'\n" for need in needed.split())
        libraries = [need for need in needed.split() if need not in macros.split()]
        calls = "".join(f" + {library}::f0(text)" for library in libraries)
        code = "".join(
            f"pub fn f{n}(text: &str) -> usize {{ let mut seen = Vec::new();\n"
            f"for byte in text.bytes() {{ if byte > {n + 32} {{ seen.push([byte; {n + 1}]) }} }}\n"
            f"seen.dedup(); seen.len(){calls} }}\n"
            for n in range(functions)
        ) + "".join(
            f"#[derive({need}::Named)]\npub struct {need.title()};\n"
            for need in needed.split()
            if need in macros.split()
        )
        if name in macros.split():
            manifest += "[lib]\nproc-macro = true\n"
            code = RUST_DERIVE
        if name in programs.split():
            code += 'fn main() { println!("{}", f0(&std::env::args().collect::<String>())); }\n'
        files[f"{name}/Cargo.toml"] = manifest
        files[f"{name}/src/{'main' if name in programs.split() else 'lib'}.rs"] = code
    return files


def cargo_native_library(crate: str, sizes: Sizes) -> Files:
    return inside(crate, inside("c", c_sources("native", sizes)) | {"build.rs": RUST_NATIVE_BUILD})


def go_commands(handlers: Mapping[str, int], commands: Mapping[str, str]) -> Files:
    """Packages of HTTP handlers, and programs that each serve some of them."""
    files = {"go.mod": "module shop\ngo 1.26\n"}
    for name, count in handlers.items():
        routes = "".join(f'mux.HandleFunc("/{name}/{n}", handle{n})\n' for n in range(count))
        files[f"internal/{name}/{name}.go"] = (
            f'package {name}\nimport ("encoding/json"; "fmt"; "net/http")\n'
            f"func Route(mux *http.ServeMux) {{\n{routes}}}\n"
        ) + "".join(
            f"type request{n} struct {{ Name string; Items []int; Limit{n} int }}\n"
            f"func handle{n}(w http.ResponseWriter, r *http.Request) {{ var in request{n}\n"
            "if err := json.NewDecoder(r.Body).Decode(&in); err != nil {\n"
            f'http.Error(w, fmt.Sprintf("{name} {n}: %v", err), 400); return }}\n'
            f"in.Items = append(in.Items, in.Limit{n}); json.NewEncoder(w).Encode(in) }}\n"
            for n in range(count)
        )
    for name, served in commands.items():
        imports = "".join(f'import "shop/internal/{part}"\n' for part in served.split())
        files[f"cmd/{name}/main.go"] = (
            f'package main\nimport ("log"; "net/http")\n{imports}'
            f"func main() {{ mux := http.NewServeMux(); {words('{}.Route(mux);', served.split())}\n"
            'log.Fatal(http.ListenAndServe("localhost:8080", mux)) }\n'
        )
    return files


def go_tested_library(functions: Mapping[str, int]) -> Files:
    """Each package has its tests, and imports `limits`."""
    files = {
        "go.mod": "module formats\ngo 1.26\n",
        "limits/limits.go": "package limits\nconst Fields = 64\n",
    }
    for name, count in functions.items():
        files[f"{name}/{name}.go"] = (
            f'package {name}\nimport ("fmt"; "formats/limits"; "strconv"; "strings")\n'
        ) + "".join(
            f"func Parse{n}(line string) (sum int, err error) {{\n"
            'for _, field := range strings.SplitN(line, ",", limits.Fields) {\n'
            "value, err := strconv.Atoi(field)\n"
            f'if err != nil {{ return 0, fmt.Errorf("rule {n}: %w", err) }}\n'
            f"sum += value + {n} }}; return }}\n"
            for n in range(count)
        )
        files[f"{name}/{name}_test.go"] = f'package {name}\nimport "testing"\n' + "".join(
            f"func TestParse{n}(t *testing.T) {{\n"
            f'if sum, _ := Parse{n}("1"); sum != {n + 1} {{ t.Fatal(sum) }} }}\n'
            for n in range(0, count, 4)
        )
    return files


def ninja_viewer(codecs: Sizes, features: Sequence[str], icon_kib: int) -> Files:
    """Bundled libraries in C, a program in C++, and icons that a script turns into a source."""
    bundled = inside("third_party", c_sources("codec", codecs))
    own = inside("src", cxx_features(features) | {"main.cpp": MAIN})
    manifest = (
        "rule cc\n  command = gcc -O2 -g -MD -MF $out.d -c $in -o $out\n"
        "  depfile = $out.d\n  deps = gcc\n"
        "rule cxx\n  command = g++ -std=c++17 -O2 -g -MD -MF $out.d -c $in -o $out\n"
        "  depfile = $out.d\n  deps = gcc\n"
        f"rule embed\n  command = python3 $in {icon_kib} >$out\n"
        "rule ar\n  command = ar rcs $out $in\nrule link\n  command = g++ $in -o $out\n"
        "build icons.c: embed embed.py\nbuild obj/icons.c.o: cc icons.c\n"
        + "".join(f"build obj/{path}.o: cc {path}\n" for path in bundled)
        + "".join(f"build obj/{path}.o: cxx {path}\n" for path in own)
        + f"build libcodecs.a: ar {words('obj/{}.o', bundled)}\n"
        f"build viewer: link {words('obj/{}.o', own)} obj/icons.c.o libcodecs.a\n"
    )
    embed = (
        "import random, sys\npixels = random.Random(1).randbytes(int(sys.argv[1]) << 10)\n"
        "print('const unsigned char icons[] = {', ', '.join(map(str, pixels)), '};')\n"
    )
    return bundled | own | {"build.ninja": manifest, "embed.py": embed}


def make_library_with_tests(library: Sizes, features: Sequence[str]) -> Files:
    """A library in C. Each of its tests is in C++, and is compiled and linked by one command."""
    files = inside("src", c_sources("store", library))
    for n, feature in enumerate(features):
        headers, body = CXX_USES[feature]
        includes = "".join(f"#include <{header}>\n" for header in ["iostream", *headers.split()])
        files[f"tests/test{n}.cpp"] = f"{includes}int main(int n, char **) {{ {body} }}\n"
    files["Makefile"] = (
        "CFLAGS = -O2 -g\nCXXFLAGS = -std=c++17 -g\n"
        "all: $(basename $(wildcard tests/*.cpp))\n"
        "libstore.a: $(patsubst %.c,%.o,$(wildcard src/*.c))\n\t$(AR) rcs $@ $^\n"
        "tests/%: tests/%.cpp libstore.a\n\t$(CXX) $(CXXFLAGS) $^ -o $@\n"
    )
    return files


def meson_media_server(base: Sizes, core: Sizes, plugins: Folders, tools: Sizes) -> Files:
    """A generator needs the subproject, and the shared library its header. The rest link that."""
    bundled = c_sources("base", base)
    library = inside("core", c_sources("core", core, '#include "formats.h"'))
    programs = inside("tools", c_sources("tool", tools, MAIN))
    files = inside("subprojects/base", bundled) | library | programs
    text = (
        "project('media', 'c', default_options: ['buildtype=debugoptimized'])\n"
        "base = subproject('base').get_variable('base')\n"
        "scanner = executable('scanner', 'scanner.c', dependencies: base)\n"
        "formats = custom_target(output: 'formats.h', command: scanner, capture: true)\n"
        f"library = shared_library('media', {list(library)}, formats, dependencies: base)\n"
        "media = declare_dependency(link_with: library, sources: formats)\n"
    )
    for name, sizes in plugins.items():
        own = inside("plugins", c_sources(name, sizes, '#include "formats.h"'))
        files |= own
        text += f"shared_module('{name}', {list(own)}, dependencies: media)\n"
    for n, path in enumerate(programs):
        text += f"executable('tool{n}', '{path}', link_with: library)\n"
    return files | {
        "meson.build": text,
        "scanner.c": GENERATOR,
        "subprojects/base/meson.build": "project('base', 'c')\n"
        f"base = declare_dependency(link_with: static_library('base', {list(bundled)}))\n",
    }
