"""Decides what a PATH argument names: a file, a folder, a pipe or a path on another machine."""

import os
import stat

from explorer.errors import ExploreError
from explorer.source.cache import Cache
from explorer.source.entry import Input
from explorer.source.local import LocalInput


def is_remote(argument: str) -> bool:
    host, colon, _ = argument.partition(":")
    return bool(host and colon) and "/" not in host and not os.path.lexists(argument)


def open_input(argument: str, cache: Cache, *, stdin_fd: int = 0, follow: bool = False) -> Input:
    """Return the input without reading any of it, or raise ExploreError for a missing path or a refused host."""
    if argument in ("-", "/dev/stdin"):
        if os.isatty(stdin_fd):
            raise ExploreError("standard input is a terminal; pipe a log into it, or name a file")
        return _open_pipe(argument, cache, follow, stdin_fd)
    try:
        mode = os.stat(argument).st_mode
    except OSError as error:
        if not is_remote(argument):
            raise ExploreError(f"{argument}: {error.strerror}") from None
        from explorer.source.remote.input import RemoteInput

        return RemoteInput(argument, cache, follow)
    # /dev/fd/N may also be a socket, or a here-document that has no name for workers to open.
    if stat.S_ISFIFO(mode) or not os.path.exists(os.path.realpath(argument)):
        return _open_pipe(argument, cache, follow, None)
    return LocalInput(argument, cache, follow)


def _open_pipe(argument: str, cache: Cache, follow: bool, fd: int | None) -> Input:
    from explorer.source.pipe import PipeInput

    try:
        own_fd = os.open(argument, os.O_RDONLY | os.O_NONBLOCK) if fd is None else os.dup(fd)
    except OSError as error:
        raise ExploreError(
            f"cannot read {'standard input' if argument == '-' else argument}: {error.strerror}"
        ) from None
    return PipeInput(argument, own_fd, cache, follow)
