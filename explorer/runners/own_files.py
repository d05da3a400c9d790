"""Finds the files in which users declare runners of their own."""

import os
from pathlib import Path

from explorer.errors import ExploreError
from explorer.folders import config_folder

VARIABLE = "EXPLORE_RUNNERS"
"""More files, parted as in PATH. `--runner` adds to it, which is also how workers learn of them."""
LARGEST_FILE = 256 << 10


def add_files(paths: list[str]) -> None:
    given = [os.environ.get(VARIABLE, ""), *map(os.path.abspath, paths)]
    os.environ[VARIABLE] = os.pathsep.join(filter(None, given))


def own_files() -> tuple[tuple[str, bytes], ...]:
    """Return the path and content of each: those of the settings folder, and then those that were named."""
    folder = config_folder() / "runners"
    found = sorted(map(str, folder.glob("[!.]*.[tT][oO][mM][lL]"))) if os.path.isdir(folder) else []
    named = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
    return tuple((path, _read(Path(path))) for path in (*found, *named))


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise ExploreError(f"{path}: a runner is declared in an ordinary file")
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ExploreError(f"{path}: {error.strerror}") from None
    if len(data) > LARGEST_FILE:
        raise ExploreError(f"{path}: a runner's file has at most {LARGEST_FILE >> 10} KiB")
    return data
