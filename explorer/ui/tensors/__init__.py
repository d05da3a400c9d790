"""The screen for files of arrays."""
