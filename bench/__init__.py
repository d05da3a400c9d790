"""The benchmark: `python -m bench`. It writes its own logs, and removes them when it ends."""
