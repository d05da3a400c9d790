"""Data files that open as tables. Does no I/O."""
