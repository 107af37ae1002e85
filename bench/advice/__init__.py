"""Follows buildstat's advice on many builds, and scores it. docs/advice.md has the method."""
