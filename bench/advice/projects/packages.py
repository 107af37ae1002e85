"""Projects for Cargo, Go and setuptools. Each function gives the text of its files, by path."""

from advice.projects.sources import (
    FUNCTIONS, Files, Folders, Graph, Sizes, c_code, c_sources, inside, names, words,
)


def cargo_workspace(graph: Graph, functions: int) -> Files:
    """One unit of code generation each, so that a crate takes one core."""
    profile = "[profile.dev]\nopt-level = 2\ncodegen-units = 1\nincremental = false\n"
    files = {"Cargo.toml": f"[workspace]\nresolver = '3'\nmembers = {list(graph)}\n{profile}"}
    for part, needs in graph.items():
        files[f"{part}/Cargo.toml"] = (
            f"[package]\nname = '{part}'\nedition = '2024'\n[dependencies]\n"
            + "".join(f"{need}.path = '../{need}'\n" for need in needs)
        )
        files[f"{part}/src/lib.rs"] = words("pub use {};", needs) + "".join(
            f"\npub fn f{n}(v: &[u32]) -> u32 {{ v.iter().map(|x| x % {n + 3}).sum() }}"
            for n in range(functions)
        )
    return files


def cargo_application(libraries: Sizes) -> Files:
    """A program with a build script, in Cargo's default profile."""
    parts = names(len(libraries))
    manifest = "[package]\nname = '{}'\nedition = '2024'\n"
    files = {
        "Cargo.toml": manifest.format("application")
        + "[dependencies]\n"
        + "".join(f"{part}.path = '{part}'\n" for part in parts),
        "build.rs": 'fn main() { let out = std::env::var("OUT_DIR").unwrap();\n'
        'std::fs::write(out + "/seed.rs", "const SEED: u32 = 7;").unwrap(); }\n',
        "src/main.rs": 'include!(concat!(env!("OUT_DIR"), "/seed.rs"));\n'
        f"fn main() {{ {words('{}::f0(&[SEED]);', parts)} }}\n",
    }
    for part, size in zip(parts, libraries):
        files[f"{part}/Cargo.toml"] = manifest.format(part)
        files[f"{part}/src/lib.rs"] = "".join(
            f"pub fn f{n}(v: &[u32]) -> Vec<u32> {{ v.iter().map(|x| x / {n + 2}).collect() }}\n"
            for n in range(size)
        )
    return files


def go_module(graph: Graph, functions: int) -> Files:
    files = {"go.mod": "module parts\ngo 1.26\n"}
    for part, needs in graph.items():
        imports = "".join(f'import _ "parts/{need}"\n' for need in needs)
        files[f"{part}/{part}.go"] = f"package {part}\n{imports}" + "".join(
            f"func F{n}(v []int) (s int) {{ for _, x := range v {{ s += x % {n + 3} }}; return }}\n"
            for n in range(functions)
        )
    return files


def go_packages(graph: Graph, sizes: Sizes) -> Files:
    """Each package calls those that it imports."""
    files = {"go.mod": "module service\ngo 1.26\n"}
    for (part, needs), size in zip(graph.items(), sizes, strict=True):
        imports = "".join(f'import "service/internal/{need}"\n' for need in needs)
        calls = "".join(f" + {need}.F0(m)" for need in needs)
        files[f"internal/{part}/{part}.go"] = f"package {part}\n{imports}" + "".join(
            f"//go:noinline\nfunc F{n}(m map[int]int) (s int) {{\n"
            f"for k, v := range m {{ s += k * v / {n + 2} }}; return s{calls} }}\n"
            for n in range(size)
        )
    return files


def setuptools_extensions(count: int) -> Files:
    script = (
        "from setuptools import Extension, setup\n"
        f"setup(name='parts', ext_modules=[Extension(n, [n + '.c']) for n in {names(count)}])\n"
    )
    sources = {f"{part}.c": c_code(part, 2 * FUNCTIONS) for part in names(count)}
    return sources | {"setup.py": script}


def setuptools_package(extensions: Folders) -> Files:
    """Extensions of several sources each, beside a module in Python."""
    files = {"package/__init__.py": ""}
    listed = []
    for name, sizes in extensions.items():
        own = inside("src", c_sources(name, sizes))
        files |= own
        listed.append(f"Extension('package.{name}', {list(own)})")
    files["setup.py"] = (
        "from setuptools import Extension, setup\n"
        f"setup(name='package', packages=['package'], ext_modules=[{', '.join(listed)}])\n"
    )
    return files
