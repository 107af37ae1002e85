"""`buildstat compare` tells which compiles' inputs changed, whatever time those took."""

import json

import pytest
from harness import Workspace

FILES = {
    "include/common.h": '#include "detail/limit.h"\n#ifdef NEVER\n#include "../key"\n#endif\n',
    "include/detail/limit.h": "#define LIMIT 1\n",
    "key": "secret",
    "a.c": "#include <common.h>\nint a = LIMIT;\n",
    "b.c": '#include "b.h"\n#include <stdio.h>\n',
    "b.h": "int b;\n",
}


def inputs_of(work, a, b):
    run = work.run("buildstat", "compare", work.top / a, work.top / b, "--format", "json")
    moves = json.loads(run.stdout)["invocations"]
    return {move["name"]: move["inputs"] for move in moves if move["name"].startswith("cc")}


@pytest.mark.parametrize("flags", ["", "-MD", "-MMD"])
@pytest.mark.parametrize("method, unprivileged", [("bpf", False), ("ptrace", True)])
def test_an_edit_that_keeps_the_size_is_found_in_a_fresh_checkout(
    programs, method, unprivileged, flags
):
    with Workspace(programs, method, unprivileged) as work:
        work.require_method()
        edited = {**FILES, "include/detail/limit.h": "#define LIMIT 2\n"}
        for name, files in {"first": FILES, "second": edited}.items():
            top = work.path / name / "x" if name == "second" else work.path / name
            for path, text in files.items():
                work.write(top / path, text)
            script = f"for f in a b; do cc {flags} -I$PWD/include -c $PWD/$f.c; done"
            work.run(*work.wrap("sh", "-c", script), cwd=top)
            assert not work.query("SELECT 1 FROM input_file WHERE path LIKE '%/key'")
            work.recording.rename(work.top / name)
        assert inputs_of(work, "first", "second") == {"cc a.c": "changed", "cc b.c": "same"}
