"""The manual's pages, taken apart."""

import re

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.M | re.S)


def blocks(text, *languages):
    return [body for language, _, body in _BLOCK.findall(text) if language in languages]


def files(text):
    """Return the blocks that a reader is to save, which are marked `file=NAME`."""
    return {name: body for _, name, body in _BLOCK.findall(text) if name}


def prose(text):
    return _BLOCK.sub("", text)


def calls(text):
    """Yield each command of the `console` blocks, with the lines shown under it. An open quote continues a command."""
    for block in blocks(text, "console"):
        for call in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, shown = re.fullmatch(r'((?:[^"\n]|"[^"]*")*)\n(.*)', call, re.S).groups()
            yield command, shown.splitlines()
