"""Splits `[user@]host:path`, and quotes the path for the far side's shell."""

import re
import shlex
from typing import NamedTuple

from explorer.errors import ExploreError

# ssh passes user and host on to ProxyCommand through a shell, so both are held to plain characters.
_ADDRESS = re.compile(
    r"(?P<user>\w[\w.@+-]*@)?(?:(?P<name>\w[\w.+-]*)|\[(?P<ip>[\w:][\w:.%]*)\]):(?P<path>.*)", re.DOTALL
)
_HOME = re.compile(r"(~(?:\w[\w.-]*)?)(?:/(.*))?", re.DOTALL | re.ASCII)


class Address(NamedTuple):
    destination: str  # as ssh takes it
    path: str  # as typed

    @property
    def word(self) -> str:
        """The path as one shell word in which only a leading `~` or `~user` has meaning, and which is no option."""
        if home := _HOME.fullmatch(self.path):
            return f"{home[1]}/{shlex.quote(home[2] or '.')}"
        return shlex.quote(self.path if self.path.startswith("/") else f"./{self.path}")


def parse_address(argument: str) -> Address:
    """Return the address that an argument names, or raise ExploreError."""
    host, _, path = argument.partition(":")
    if host.startswith("-") or "@-" in host:
        raise ExploreError(f"{argument}: a host name may not begin with '-'")
    if path.startswith("//"):
        raise ExploreError(f"{argument}: URLs are not read; download the file, or write [user@]host:path")
    address = _ADDRESS.fullmatch(argument)
    if address is None:
        raise ExploreError(f"{argument}: no such file, and {host!r} is not a host name")
    return Address((address["user"] or "") + (address["name"] or address["ip"]), address["path"])
