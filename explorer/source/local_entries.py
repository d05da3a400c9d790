"""Turns files on this machine into entries, unpacking those that need it and remembering what each one is."""

import os
import time
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.source.cache import Cache, digest, writing_to
from explorer.source.cache_metadata import load_notes, save_notes
from explorer.source.entry import Entry, Watch, skipped
from explorer.source.kinds import EXPORT, PACKED, RECORDING, TEXT, UNSURE, Member, inner_name, kind_of, look_further
from explorer.source.reader import Location, open_source
from explorer.source.walk import File, unreadable
from explorer.text import HEAD

LARGE_FILE = 1 << 20  # from here on, hashing both ends costs nothing beside a wrong reuse
END_SIZE = 4096
_RULES = 3  # the version of the rules for what is skipped, so that older verdicts in the cache are not reused
_KINDS = f"kinds-{_RULES}.json"
REPACK_REST = 4  # an archive that keeps changing rests this many times as long as it took to unpack


class _Seen(NamedTuple):
    stamp: str
    entries: list[Entry]
    rests_until: float = 0.0


class LocalEntries:
    """The files of one input. An unchanged small file is never opened again, in this run or a later one."""

    def __init__(self, cache: Cache, folder: Path) -> None:
        self._cache = cache
        self._folder = folder
        self._kinds: dict[str, str] = load_notes(folder / _KINDS)  # by stamp
        self._seen: dict[str, _Seen] = {}
        self._first = True

    def entries(self, files: Iterable[File | Entry], watch: Watch, *, scan: bool) -> list[Entry]:
        """Return the entries of all the input's files. A scan of a folder leaves out our own exports."""
        found: list[Entry] = []
        seen: dict[str, _Seen] = {}
        kinds: dict[str, str] = {}
        packed: list[tuple[File, str]] = []
        for file in files:
            if isinstance(file, Entry):
                found.append(file)
                continue
            stamp = _stamp(file.status)
            before = self._seen.get(file.shown)
            if before and (before.stamp == stamp or before.rests_until > time.monotonic()):
                seen[file.shown] = before
                kinds[before.stamp] = self._kinds[before.stamp]
                continue
            try:
                kind = kinds[stamp] = self._kinds.get(stamp) or _sniff(file, watch)
                full_stamp = stamp + _ends(file) if file.status.st_size >= LARGE_FILE else stamp
            except OSError as error:
                found.append(unreadable(file.shown, error))
                continue
            if kind in PACKED:
                packed.append((file, full_stamp))
            else:
                entry = Entry(file.shown, Location(file.path), file.status.st_size, full_stamp)
                seen[file.shown] = _Seen(stamp, [_of_kind(entry, TEXT if kind == EXPORT and not scan else kind, watch)])
        self._unpack_all(packed, seen, watch, scan)
        if self._first and kinds != self._kinds:
            save_notes(self._folder / _KINDS, kinds)
        found += (entry for file in seen.values() for entry in file.entries)
        if self._first or packed:
            self._drop_stale_packs(found)
        self._seen, self._kinds, self._first = seen, kinds, False
        return found

    def _unpack_all(self, packed: list[tuple[File, str]], seen: dict[str, _Seen], watch: Watch, scan: bool) -> None:
        total = sum(file.status.st_size for file, _ in packed)
        done = 0

        def advance(position: int) -> None:
            watch.report("Unpacking", min(done + position, total), total)

        for file, stamp in packed:
            started = time.monotonic()
            pack = self._folder / f"{digest(f'{file.path} {stamp} {scan} {_RULES}')}.pack"
            members = _saved_members(pack)
            if members is None:
                from explorer.source.unpack import unpack

                with writing_to(self._cache.root):
                    members = unpack(file, pack, advance, scan=scan)
                    if pack.exists():
                        notes = {"size": pack.stat().st_size, "members": members}
                        save_notes(pack.with_suffix(".members"), notes)
            done += file.status.st_size
            entries = [_member_entry(file.shown, stamp, pack, Member(*member), watch) for member in members]
            now = time.monotonic()
            seen[file.shown] = _Seen(_stamp(file.status), entries, now + (now - started - 0.1) * REPACK_REST)

    def _drop_stale_packs(self, entries: list[Entry]) -> None:
        """Remove the unpacked copies of files that have since changed or gone."""
        wanted = {entry.stamp.rpartition(" ")[2] for entry in entries if " " in entry.stamp}
        with suppress(OSError):
            for name in os.listdir(self._folder):
                stem, _, suffix = name.partition(".")
                if suffix in ("pack", "members") and stem not in wanted and not stem.startswith("tmp-"):
                    (self._folder / name).unlink(missing_ok=True)


def _saved_members(pack: Path) -> list[Member] | None:
    notes = load_notes(pack.with_suffix(".members"))
    with suppress(OSError):
        if notes and notes["size"] == pack.stat().st_size:
            return list(notes["members"])
    return None


def _member_entry(shown: str, stamp: str, pack: Path, member: Member, watch: Watch) -> Entry:
    stamp = f"{stamp} {member.end} {pack.stem}"
    entry = Entry(shown + member.name, Location(str(pack), True, member.end), member.size, stamp, None, member.warning)
    return _of_kind(entry, member.kind, watch)


def _of_kind(entry: Entry, kind: str, watch: Watch) -> Entry:
    """Return the entry as it is if it holds text, and otherwise as skipped."""
    if kind == UNSURE and entry.location:
        try:
            with closing(open_source(entry.location)) as source:
                kind, hole = look_further(source, inner_name(entry.path), watch.check)
            entry = entry._replace(location=entry.location._replace(hole=hole))
        except ExploreError as error:
            kind = f"unreadable: {error}"
    if kind == TEXT:
        return entry
    reason = f"unreadable: {entry.warning}" if entry.warning else kind
    kept = entry.location if reason == RECORDING else None
    return skipped(entry.path, reason, entry.size)._replace(stamp=entry.stamp, kept=kept)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"


def _peek(path: str, *ranges: tuple[int, int]) -> bytes:
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return b"".join(os.pread(fd, n, offset) for offset, n in ranges)
    finally:
        os.close(fd)


def _sniff(file: File, watch: Watch) -> str:
    watch.check()
    return kind_of(_peek(file.path, (0, HEAD)), file.shown)


def _ends(file: File) -> str:
    return f"-{zlib.crc32(_peek(file.path, (0, END_SIZE), (file.status.st_size - END_SIZE, END_SIZE))):08x}"
