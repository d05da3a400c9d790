"""Finds the runs that the PATHs of `explore history` stand for, and names them."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from explorer.errors import ExploreError
from explorer.model.marks import KNOWN_FILE, is_report
from explorer.source.entry import natural_order
from explorer.source.inputs import is_remote
from explorer.source.remote.address import parse_address
from explorer.source.remote.listing import list_entries
from explorer.source.remote.session import Session, borrow_session, return_session
from explorer.text import HEAD


class Logins:
    """Keeps one session with each host open while its runs are opened and closed, so a password is asked for once."""

    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._refusals: dict[str, ExploreError] = {}

    def session(self, path: str) -> Session:
        """Log in to the host of a remote path. A host that refused is not tried again."""
        host = parse_address(path).destination
        if host not in self._sessions:
            self._sessions[host] = borrow_session(host)
            try:
                self._sessions[host].connect(may_prompt=True)
            except ExploreError as error:
                self._refusals[host] = error
        if host in self._refusals:
            raise self._refusals[host]
        return self._sessions[host]

    def close(self) -> None:
        with suppress(KeyError):  # Of two threads that close it, only one gets each session.
            while session := self._sessions.popitem()[1]:
                return_session(session)


def run_paths(paths: Sequence[str], logins: Logins) -> list[str]:
    """Return the paths themselves or, for one folder, its entries in natural order."""
    if len(paths) != 1:
        return list(paths)
    folder = paths[0]
    names = _remote_entries(folder, logins) if is_remote(folder) else _local_entries(folder)
    if names is None:
        return [folder]
    names = [name for name in names if name != KNOWN_FILE and not name.upper().startswith((".", "README"))]
    if not names:
        raise ExploreError(f"{folder}: the folder holds no runs")
    prefix = folder if folder.endswith(("/", ":")) else folder + "/"
    return [prefix + name for name in natural_order(names)]


def _local_entries(folder: str) -> list[str] | None:
    if not os.path.isdir(folder):
        return None
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError as error:
        raise ExploreError(f"{folder}: {error.strerror}") from None
    # A link such as `latest` would count its run twice.
    own = {os.path.realpath(entry) for entry in entries if not entry.is_symlink()}
    return [
        entry.name
        for entry in entries
        if not (entry.is_symlink() and os.path.realpath(entry) in own) and not _is_report(entry)
    ]


def _is_report(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        if entry.is_file():
            with open(entry, "rb") as file:
                return is_report(file.read(HEAD))
    return False


def _remote_entries(folder: str, logins: Logins) -> list[str] | None:
    return list_entries(logins.session(folder), parse_address(folder).word)


def run_names(paths: Sequence[str]) -> list[str]:
    """Name each run by its base name or, where those repeat, by the part of its path that differs."""
    parts = [
        (path.replace(":", ":/", 1) if is_remote(path) else os.path.abspath(path) if path != "-" else path).split("/")
        for path in paths
    ]
    parts = [[part for part in each if part] or ["/"] for each in parts]
    distinct = len({tuple(each) for each in parts})
    if distinct > 1:
        while len({each[-1] for each in parts}) == 1 and all(len(each) > 1 for each in parts):
            parts = [each[:-1] for each in parts]
    depth = 1
    while len({tuple(each[-depth:]) for each in parts}) < distinct:
        depth += 1
    names, seen = [], Counter[str]()
    for name in ("/".join(each[-depth:]) for each in parts):
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
