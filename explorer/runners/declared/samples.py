"""Reads a declaration's sample with the real scanner, so that a file that loads also works."""

from explorer.model.runs import STATUS_CODES
from explorer.scan.events import Note
from explorer.scan.runner import Runner
from explorer.scan.scanner import Scanner
from explorer.scan.scopes import State


class _Sample:
    """Text that needs no cleaning, and is one window."""

    def __init__(self, text: bytes) -> None:
        self.text, self.begin, self.end = text, 0, len(text)
        self.streams = ([0, len(text) + 1], [""])

    def to_raw(self, at: int, /) -> int:
        return at

    to_clean = to_raw


def check_sample(runner: Runner, text: str, wanted: dict[str, list[str]]) -> None:
    """Raise ValueError unless the tests of each status that is given are just those named."""
    scanner, sample = Scanner(State(), [runner]), _Sample(f"\n{text}\n".encode())
    scanner.feed(sample)
    scanner.finish(sample.end, running=False)
    events, statuses = scanner.records.events, {code[0]: status for status, code in STATUS_CODES.items()}
    read = [(draft.test, draft.status) for draft in scanner.records.drafts() if draft.test]
    for rows in scanner.records.tests.values():
        read += [(name.decode(), statuses[code]) for name, code in zip(rows.names, rows.statuses, strict=True)]
    if not wanted:
        raise ValueError('it names no test; add a list such as failed = ["…"]')
    if not scanner.records.tests:
        raise ValueError("no run was found in its text, which must hold one of the `announce` texts")
    for status, names in wanted.items():
        if sorted(names) != (found := sorted(name for name, its in read if its == status)):
            raise ValueError(f"{status} should be {sorted(names)}, but the text gives {found}")
    for event in events:
        if isinstance(event, Note) and event.kind != "cut":
            raise ValueError(event.text)
