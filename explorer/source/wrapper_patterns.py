"""Patterns that both recognising a wrapper and removing it need."""

import re
from functools import cache

ISO_STAMP = rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)"
BOM = b"\xef\xbb\xbf"
COLUMNS = rb"[^\t\n]{1,200}\t[^\t\n]{0,200}\t(?=(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT)"
SERVICE = rb"[A-Za-z][\w.-]{0,80} {1,60}\|(?: |(?=\n))"
PACKAGE = rb"[A-Za-z][\w.+-]{0,80}>(?: |(?=\n))"

compiled = cache(re.compile)
"""Compiles a pattern on first use: a worker pays only for the wrappers that its logs have."""
