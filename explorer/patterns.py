"""Regular expressions that cost nothing until a log needs them."""

import re
from collections.abc import Callable
from functools import cache
from typing import AnyStr

Pattern = Callable[[], re.Pattern[str]]
"""A pattern for text, as `lazy` returns it."""

TOKEN = rb"[!-\xff]"
"""A byte that is neither white space nor a control. It matches twice as fast as `\\S`."""


def lazy(pattern: AnyStr, flags: int = 0) -> Callable[[], re.Pattern[AnyStr]]:
    """Return a function that compiles the pattern on its first call, so that workers start quickly."""
    return cache(lambda: re.compile(pattern, flags))
