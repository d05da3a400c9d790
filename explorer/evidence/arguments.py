"""The values that a report prints for its test's parameters: pytest's `name = value` lines, and GoogleTest's."""

from explorer.patterns import lazy

REACH = 4000
"""How much of a report's start, or of its end, is looked at."""
GET_PARAM, TYPE_PARAM = "GetParam()", "TypeParam"
_LONGEST_VALUE, _MOST = 120, 24

_TITLE = lazy(r"\] _+ (?:\[gw\d+\] \w+ -- Python \S+ \S+ )?")
"""Its end, and the line that xdist adds. JUnit XML has no title."""
_NAME = lazy(r"(?:^|,? )([A-Za-z_]\w{0,60}) = ")
_SOURCE = lazy(r" (?:@[A-Za-z_]|(?:async )?def \w|> |\?\?\? )")
_WHERE = lazy(r"(\S+) = (.{1,600}?)(?: \(\d+ ms\)|$)")


def printed_arguments(test: str, text: str) -> str:
    """Return a line `name=value` for each. White space in the log does not change the result."""
    if test.endswith("]"):
        head = " ".join(text[:REACH].split())
        start = title.end() if (title := _TITLE().search(head)) else 0
        if not (source := _SOURCE().search(head, max(start - 1, 0))):
            return ""
        lead, *pieces = _NAME().split(head[start : source.start()])
        pairs = [] if lead else list(zip(pieces[::2], pieces[1::2], strict=True))[:_MOST]
        return "\n".join(f"{name}={value}" for name, value in pairs if _is_plain(value))
    at = max(text.rfind(f"{name} =", -REACH) for name in (GET_PARAM, TYPE_PARAM))
    where = _WHERE().match(" ".join(text[at:].split())) if at >= 0 else None
    return f"{where[1]}={where[2]}" if where and "-byte object <" not in where[2] else ""


def _is_plain(value: str) -> bool:
    """Leave out `self`, and fixtures that are objects or arrays."""
    return len(value) <= _LONGEST_VALUE and " at 0x" not in value and "testMethod=" not in value
