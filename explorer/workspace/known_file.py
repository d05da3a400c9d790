"""The user's list of known failures: reads it, says which entries fit a test, and adds to it."""

import datetime
import io
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli

from explorer.errors import ExploreError
from explorer.model.marks import KNOWN_FILE
from explorer.model.runs import FAILING
from explorer.runners.registry import test_key
from explorer.tables.datafile import DataFile
from explorer.text import byte_size, encoding_of, one_line

FORMAT = 1
MOST_BYTES = 32_000_000
_TEXT_KEYS = ("test", "reason", "target", "message")
_KEYS = (*_TEXT_KEYS, "expires")


def _fits(parts: Sequence[str], text: str) -> bool:
    """Say whether a text is some parts in order, with anything between them. It never backtracks."""
    if len(parts) == 1:
        return text == parts[0]
    at, end = len(parts[0]), len(text) - len(parts[-1])
    if at > end or not text.startswith(parts[0]) or not text.endswith(parts[-1]):
        return False
    for part in parts[1:-1]:
        if (at := text.find(part, at, end)) < 0:
            return False
        at += len(part)
    return True


@dataclass(frozen=True, eq=False)
class Entry:
    test: str
    """Only `*` is special. A failure outside any test has the empty name."""
    reason: str
    target: str | None = None
    message: str | None = None
    expires: datetime.date | None = None
    """The last day on which it holds."""
    literal: bool = False
    """It is a row of a result list, in which `*` is only itself."""

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.target, self.test))) or self.message or ""

    @property
    def is_pattern(self) -> bool:
        return "*" in self.test and not self.literal

    @cached_property
    def _parts(self) -> tuple[list[str], list[str]]:
        return self.test.split("*"), test_key(self.test).split("*")

    def fits_name(self, name: str, key: str) -> bool:
        """A log and a JUnit report spell one test in two ways, which its key joins."""
        return _fits(self._parts[0], name) or _fits(self._parts[1], key)

    def fits_target(self, target: str | None) -> bool:
        return self.target is None or _fits(self.target.split("*"), target or "")

    def fits_message(self, message: str) -> bool:
        wanted = " ".join((self.message or "").split())
        return _fits(["", *wanted.split("*"), ""], " ".join(message.split()))

    def has_expired(self) -> bool:
        return self.expires is not None and self.expires < datetime.date.today()


def entry_for(test: str | None, target: str | None, symptom: str) -> Entry:
    """Return the entry for one failure, as yet with no reason. Outside any test, its symptom says which it is."""
    return Entry(test or "", "", target, None if test else symptom)


class KnownFile:
    def __init__(self, path: str, entries: Sequence[Entry] = (), *, is_result_list: bool = False) -> None:
        self.path, self.entries, self.is_result_list = path, entries, is_result_list
        self.expired = [entry for entry in entries if entry.has_expired()]
        self._by_key: dict[str, list[Entry]] = {}
        self._patterns: list[Entry] = []
        for entry in (entry for entry in entries if not entry.has_expired()):
            if entry.is_pattern:
                self._patterns.append(entry)
            else:
                self._by_key.setdefault(test_key(entry.test), []).append(entry)

    def entries_for(self, test: str | None, target: str | None) -> Iterator[Entry]:
        """Yield the entries that name a test and have not expired, those without a `*` first."""
        name = test or ""
        key = test_key(name)
        for entry in self._by_key.get(key, ()):
            if entry.fits_target(target):
                yield entry
        for entry in self._patterns:
            if entry.fits_name(name, key) and entry.fits_target(target):
                yield entry


def read_known(path: str | None) -> KnownFile:
    """Read the file that was named or else, if there is one, that of the current folder."""
    if path is None and not os.path.lexists(KNOWN_FILE):
        return KnownFile(KNOWN_FILE)
    path = KNOWN_FILE if path is None else path
    file = _opened(path)
    try:
        if not path.lower().endswith(".toml") and "[[known]]" not in file.head and (rows := _listed(path, file)):
            return rows
        return KnownFile(path, _entries(_document(file.text(MOST_BYTES, "a list"))))
    except ExploreError as error:
        raise ExploreError(f"{path}: {error}") from None


def _opened(path: str) -> DataFile:
    try:
        with open(path, "rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise ExploreError(f"cannot read the known failures in {path}: {error.strerror}") from None
    if len(data) > MOST_BYTES:
        raise ExploreError(f"{path}: a list of known failures may hold {byte_size(MOST_BYTES)} at most")

    def read(offset: int, length: int) -> bytes:
        return data[offset : offset + length]

    return DataFile(read, len(data), encoding_of(read, len(data)))


def _listed(path: str, file: DataFile) -> KnownFile | None:
    """Return the failing rows of a result list, or None if the file is not one."""
    from explorer.tables.results import find_layout, read_results

    def refuse(doubt: str) -> None:
        raise ExploreError(doubt)

    if find_layout(file.head) is None:
        # A list from which the last failure was taken is left with its comments.
        empty = all(
            line.lstrip().startswith("#") for line in file.text(MOST_BYTES, "a list").split("\n") if line.strip()
        )
        return KnownFile(path, is_result_list=True) if empty else None
    entries = [
        Entry(row.name, row.comment or f"listed as {row.word.capitalize()}", literal=True)
        for row in read_results(file, warn=refuse)
        if row.status in (*FAILING, "xfailed")
    ]
    return KnownFile(path, entries, is_result_list=True)


def _document(text: str) -> dict[str, Any]:
    try:
        return tomli.loads(io.StringIO(text, newline=None).read())
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise ExploreError(f"it is neither TOML nor a result list: {error}") from None


def _entries(document: dict[str, Any]) -> list[Entry]:
    if not document:
        return []
    if (found := document.get("format")) != FORMAT or found is True:
        said = "the key `format` is missing" if found is None else f"`format = {found!r}` is not one that this reads"
        raise ExploreError(f"{said}; the file begins with `format = {FORMAT}`")
    if stray := [key for key in document if key not in ("format", "known")]:
        raise ExploreError(f"unknown key `{one_line(stray[0], 80)}`; each entry begins with the line [[known]]")
    tables = document.get("known", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ExploreError("`known` is not a list of entries; each begins with the line [[known]], in two brackets")
    entries = []
    for number, table in enumerate(tables, 1):
        try:
            entries.append(_entry(table))
        except ExploreError as error:
            name = f" ({one_line(test, 80)})" if isinstance(test := table.get("test"), str) and test else ""
            raise ExploreError(f"entry {number}{name}: {error}") from None
    return entries


def _entry(table: dict[str, Any]) -> Entry:
    for key, value in table.items():
        if key not in _KEYS:
            raise ExploreError(f"unknown key `{one_line(key, 80)}`; the keys are {', '.join(_KEYS)}")
        if key in _TEXT_KEYS and not isinstance(value, str):
            raise ExploreError(f"`{key}` must be text in quotes")
        if key in _TEXT_KEYS and key != "test" and not value.strip():
            raise ExploreError(f"`{key}` is empty")
    if missing := [key for key in ("test", "reason") if key not in table]:
        raise ExploreError(f"the key `{missing[0]}` is missing")
    test, reason, target, message = (table.get(key) and table[key].strip() for key in _TEXT_KEYS)
    if not (test or target or message):
        raise ExploreError("`test` is empty, which needs a `target` or a `message`")
    return Entry(test or "", reason or "", target, message, _date(table.get("expires")))


def _date(value: object) -> datetime.date | None:
    if isinstance(value, datetime.datetime):
        return value.date()
    if value is None or isinstance(value, datetime.date):
        return value
    try:
        return datetime.datetime.strptime(str(value).strip(), "%Y-%m-%d").date()
    except ValueError:
        raise ExploreError(f"`expires` must be a date such as 2027-01-31, not {one_line(str(value), 40)}") from None


def add_known(path: str, entries: Sequence[Entry]) -> KnownFile:
    """Add entries to the end of a file as it is now, keeping its comments and order. Return the whole list."""
    import tomlkit

    text, encoding, mark = "", "utf-8", b""
    if os.path.exists(path):
        if not os.path.isfile(path) or read_known(path).is_result_list:
            raise ExploreError(f"{path} is not a TOML file of known failures, so nothing is added to it")
        file = _opened(path)
        text, encoding, mark = file.text(MOST_BYTES, "a list"), file.encoding, file.read(0, file.start)
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = io.StringIO(text, newline=None).read()
    document = tomlkit.parse(text + "\n" if text and not text.endswith("\n") else text)
    document.setdefault("format", FORMAT)
    tables = document.setdefault("known", tomlkit.aot())
    for entry in entries:
        table = tomlkit.table() if isinstance(tables, tomlkit.items.AoT) else tomlkit.inline_table()
        table.update({key: value for key in _TEXT_KEYS if (value := getattr(entry, key)) is not None})
        tables.append(table)
    text = tomlkit.dumps(document)
    known = KnownFile(path, _entries(_document(text)))
    try:
        _replace(Path(os.path.realpath(path)), mark + text.replace("\n", line_end).encode(encoding))
    except (OSError, UnicodeError) as error:
        raise ExploreError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    return known


def _replace(path: Path, data: bytes) -> None:
    """A full disk must not cost the list, so the new one is whole before it takes the name."""
    if path.exists():
        path.open("ab").close()  # Renaming would pass over a file that is read-only.
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
