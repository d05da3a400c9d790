"""Turns clean text into records. Does no I/O."""
