"""Finds logs, reads their bytes and cleans them. Knows no log format."""
