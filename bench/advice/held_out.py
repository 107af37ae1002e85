"""The builds on which the advice is judged. No rule or constant may be chosen with them in view."""

from advice.build import Build

HELD_OUT: list[Build] = []
