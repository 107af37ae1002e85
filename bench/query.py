"""Runs one of buildstat's subcommands, and reads its answer as JSON."""

import json
import subprocess
from pathlib import Path
from typing import Any


def ask(buildstat: str | Path, *arguments: object, check: bool = True) -> Any:
    """With `check`, any exit status but 0 is an error."""
    command = [str(word) for word in (buildstat, *arguments, "--format", "json")]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=check).stdout)
