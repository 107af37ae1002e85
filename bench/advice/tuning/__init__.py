"""Rules and constants may be chosen with these builds in view."""
