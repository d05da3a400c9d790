"""Finds the files under a local folder, following links without looping or listing a file twice."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from explorer.model.marks import RUNS_MARK
from explorer.source.cache import ENTRY_NAME
from explorer.source.entry import MANY_RUNS, Entry, Watch, skipped

VERSION_CONTROL = (".git", ".hg", ".svn", ".bzr", ".jj")
LINK_UPWARDS = "a link to a folder above the one that was named"


class File(NamedTuple):
    """A regular file on this machine."""

    shown: str
    path: str
    status: os.stat_result


def unreadable(shown: str, error: OSError) -> Entry:
    return skipped(shown, f"unreadable: {error.strerror}")


def special(shown: str, mode: int) -> Entry:
    """Return the entry of something that is neither a file nor a folder."""
    return skipped(shown, "a pipe" if stat.S_ISFIFO(mode) else "a socket" if stat.S_ISSOCK(mode) else "a device")


def encloses(folder: str, path: str) -> bool:
    """Tell whether the real path `path` is `folder` or lies in it."""
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def link_order(shown: str, target: str) -> tuple[int, str]:
    """Follow the most specific link first: a test log is then named by bazel-testlogs, not by bazel-out."""
    return -target.count("/"), shown


def walk(shown: str, root: str, watch: Watch) -> Iterator[File | Entry]:
    """Yield each file under the real path `root`, or the reason why it is skipped.

    Links wait until the folders at hand are done, so a file that has a name of its own is listed under it.
    """
    seen = {root}
    folders = [(shown, root)]
    while folders:
        links: list[tuple[str, str]] = []
        while folders:
            watch.check()
            yield from _scan(*folders.pop(), folders, links, seen)
        for name, target in sorted(links, key=lambda link: link_order(*link)):
            if target in seen:
                continue
            seen.add(target)
            if encloses(target, root):
                yield skipped(name, LINK_UPWARDS)
                continue
            try:
                status = os.stat(target)
            except OSError as error:
                yield skipped(name, f"a broken link: {error.strerror}")
                continue
            if stat.S_ISDIR(status.st_mode):
                folders.append((name, target))
            else:
                yield _file(name, target, status)


def _scan(
    shown: str, folder: str, folders: list[tuple[str, str]], links: list[tuple[str, str]], seen: set[str]
) -> Iterator[File | Entry]:
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except OSError as error:
        if not isinstance(error, FileNotFoundError):
            yield unreadable(shown, error)
        return
    if len(seen) > 1 and any(child.name == RUNS_MARK for child in children):  # At the top, only itself is seen.
        yield skipped(shown, MANY_RUNS)  # Its files stay unseen, so that a link to one night is read.
        return
    prefix = shown if shown.endswith("/") else shown + "/"
    for child in children:
        name, path = prefix + child.name, child.path
        if path in seen or child.name in VERSION_CONTROL:
            continue
        try:
            if child.is_symlink():
                links.append((name, os.path.realpath(path)))
                continue
            seen.add(path)
            if not child.is_dir():
                yield _file(name, path, child.stat())
            elif not ENTRY_NAME.fullmatch(child.name):
                folders.append((name, path))
        except FileNotFoundError:
            continue  # a running build removed it
        except OSError as error:
            yield unreadable(name, error)


def _file(shown: str, path: str, status: os.stat_result) -> File | Entry:
    return File(shown, path, status) if stat.S_ISREG(status.st_mode) else special(shown, status.st_mode)
