"""Scores and times `buildstat trend`. Run it with `make bench-trend`."""
