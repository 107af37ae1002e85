"""Projects that a script builds. Each function gives the text of its files, by path."""

from advice.projects.make import make_program
from advice.projects.manifests import CONVERTER
from advice.projects.sources import Files, Sizes, c_sources


def script_release(sizes: Sizes) -> Files:
    """Probes, Make and a compressed archive, one after another."""
    script = (
        "for header in stdio stdlib string unistd fcntl signal; do\n"
        '    echo "#include <$header.h>" | gcc -fsyntax-only -xc -\ndone\n'
        'make -j"$1"\nseq 100000 >data\ntar cf - program data | xz -T1 >release.tar.xz\n'
    )
    return make_program(c_sources("unit", sizes)) | {"release.sh": script}


def script_assets(sizes_mib: Sizes) -> Files:
    """A pool of threads runs the converters."""
    driver = (
        "import subprocess, sys\nfrom concurrent.futures import ThreadPoolExecutor\n"
        "def convert(mib):\n"
        "    subprocess.run([sys.executable, '-S', 'convert.py', str(mib)], check=True)\n"
        "with ThreadPoolExecutor(int(sys.argv[2])) as pool:\n"
        f"    list(pool.map(convert, {list(sizes_mib)}))\n"
    )
    return {"assets.py": driver, "convert.py": CONVERTER}
