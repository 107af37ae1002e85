"""`make bench-govern`."""
