"""What a planted case says."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Project:
    files: dict[str, str]
    build: str  # for the shell, like all commands here
    setup: str = ""  # not recorded


@dataclass(frozen=True)
class Case:
    """The project is set up and built. Then `change` runs, and the next build is asked about."""

    name: str
    project: Project
    change: str  # it may call `record COMMAND...` for more builds in between
    # Each is "KIND" or "KIND TEXT", where TEXT ends the cause's path, or is in a flag or variable.
    # Every one must be given. One that starts with "?" may be. Any other answer is wrong.
    roots: tuple[str, ...]
    files: dict[str, str] = field(default_factory=dict)  # text to append to the project's
    build: str = ""  # the last one, where it differs
    has_baseline: bool = True  # else the first build is not recorded
