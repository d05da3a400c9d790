"""Shortens names and titles to the room that they have."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from explorer.text import one_line
from explorer.ui import styles

MAX_NAME = 400
MIN_FILLED = 0.4
"""A shortened name fills at least this share of its room."""
# A dot before a file suffix or a number is no place to begin a name.
_SEPARATOR = re.compile(r"::|[/:](?=[A-Za-z_]|\d+[A-Za-z_.-])|\.(?=[A-Za-z_][\w-]{5})")
_PARAMETERS = re.compile(r"[\[( ]")


@lru_cache(1024)
def _bounded(name: str) -> str:
    return one_line(name if len(name) <= MAX_NAME else name[: MAX_NAME // 2] + "…" + name[-MAX_NAME // 2 :])


def _cut_middle(name: str, width: int, head_share: float) -> str:
    if cell_len(name) <= width or width < 4:
        return name
    head = set_cell_size(name, round((width - 1) * head_share))
    tail = name[len(name) - (width - 1 - cell_len(head)) :]
    while tail and cell_len(head + tail) >= width:
        tail = tail[1:]
    return head + styles.glyph("ellipsis") + tail


def shorten(name: str, width: int) -> str:
    """Drop a name's folders, module and class until it fits, since its end tells it from its neighbours."""
    name = _bounded(name)
    if cell_len(name) <= width:
        return name
    last = name
    for separator in _SEPARATOR.finditer(_PARAMETERS.split(name, 1)[0]):
        rest = name[separator.end() :]
        if cell_len(rest) < width * MIN_FILLED:
            break  # An end such as `1.Types` says nothing alone.
        if cell_len(last := rest) < width:
            return styles.glyph("ellipsis") + last
    return _cut_middle(last, width, 0.4)


def shorten_apart(name: str, neighbours: Iterable[str], width: int) -> str:
    """Shorten a name so that it does not read the same as a different one next to it."""
    short = shorten(name, width)
    twin = next((other for other in neighbours if other != name and shorten(other, width) == short), None)
    if twin is None:
        return short
    name = _bounded(name)
    same = next((at for at, (a, b) in enumerate(zip(name, _bounded(twin), strict=False)) if a != b), len(name))
    start = max(0, same - width // 2)
    return styles.fit((styles.glyph("ellipsis") if start else "") + name[start:], width).rstrip()


def shorten_title(title: str, width: int) -> str:
    """Cut a group's title. One with gaps of its own loses its end, as a cut in the middle would read as one more."""
    title = _bounded(title)
    return styles.fit(title, width).rstrip().replace("……", "…") if "…" in title else _cut_middle(title, width, 0.6)
