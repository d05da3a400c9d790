"""Runners that are declared in TOML. docs/runners.md describes the format."""
