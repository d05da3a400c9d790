"""A terminal explorer for huge test logs.

The `explore` command and its JSON are the public interface. Every Python name in this package is private.
"""

__version__ = "0.1.0"
