"""The check of `make lint` that dependencies point one way."""

import subprocess
import sys

import pytest
from harness import ROOT

CALLER = "int used(void); int user(void) { return used(); }"
CALLED = "int used(void) { return 0; }"


@pytest.mark.parametrize(
    "files, fault",
    [
        ({"cli/a.c": '#include "base/b.h"\n' + CALLER, "base/b.h": "", "base/b.c": CALLED}, ""),
        ({"base/a.c": '#include "cli/b.h"\n' + CALLED, "cli/b.h": ""}, "base/a may not use cli/b"),
        ({"wrapper/a.c": CALLER, "report/format/b.c": CALLED}, "may not use report/format/b"),
        ({"cli/a.h": "", "cli/a.c": CALLER, "cli/b.c": '#include "cli/a.h"\n' + CALLED}, "a cycle"),
        ({"recording/a.c": CALLED}, "recording/a is in no layer"),
    ],
)
def test_a_dependency_the_wrong_way_is_named(tmp_path, files, fault):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in files:
        if name.endswith(".c"):
            subprocess.check_call(["cc", "-I.", "-c", name, "-o", name[:-1] + "o"], cwd=tmp_path)
    command = [sys.executable, ROOT / "mk/layers.py", ".", *files]
    run = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert run.returncode == bool(fault)
    assert fault in run.stderr
