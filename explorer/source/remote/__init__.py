"""Reads `[user@]host:path` through the system ssh, with only a POSIX shell and its tools on the far side."""
