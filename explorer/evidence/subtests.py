"""Which subtests of a test failed, from the headers of its unittest or pytest reports."""

from explorer.patterns import lazy

_WHICH = r"(\[[^\]\n]{1,300}\](?: \(\w{1,80}=[^\n]{0,500}?\))?|\(\w{1,80}=[^\n]{0,500}?\))"
_HEADER = lazy(
    rf"(?:FAIL|ERROR): \w{{1,500}} \([\w.]{{1,800}}\) {_WHICH}(?!\S)|_ [\w.]{{1,800}}(?:\[\S{{0,500}}\])? {_WHICH} _"
)


def read_subtests(text: str) -> list[str]:
    """Return each one's description as printed, such as `(i=1)` or `[resize] (i=1)`."""
    return list(dict.fromkeys(header[1] or header[2] for header in _HEADER().finditer(text)))
