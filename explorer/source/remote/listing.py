"""Lists the files under a path on the far side, by the same rules as a local walk."""

import shlex
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.source.entry import Entry, Watch, skipped
from explorer.source.remote.session import Session
from explorer.source.walk import LINK_UPWARDS, VERSION_CONTROL, encloses, link_order

# `stat` is not in POSIX: GNU and BusyBox take -c, the BSDs and macOS -f. With neither, a checksum is the stamp.
# A record is three fields: its type, a value and a name.
_CHOOSE_STAT = r"""
if stat -L -c %s / >/dev/null; then S='stat -L -c "file$M%s %i %y %z$M%n$M" "$@"'
elif stat -L -f %z / >/dev/null; then S='stat -L -f "file$M%z %i %Fm %Fc$M%N$M" "$@"'
else S='for f; do
  if c=$(cksum <"$f"); then c="${c#* } 0 ${c% *}"; else c="0 0 0"; fi; printf %s "file$M$c$M$f$M"; done'
fi
"""

# Describes what is not a regular file. The dot keeps line feeds at the end of a folder's name.
_OTHERS = r"""
for f; do
  if [ -d "$f" ]; then
    if [ ! -r "$f" ] || [ ! -x "$f" ]; then printf %s "skip${M}unreadable: Permission denied$M$f$M"
    elif [ -h "$f" ] || [ -n "$TOP" ]; then t=$(cd -P "$f" && pwd -P && echo .); printf %s "folder$M${t%??}$M$f$M"
    fi
  elif [ -f "$f" ]; then printf %s "link$M$M$f$M"; sh -c "$S" sh "$f"
  elif [ -p "$f" ]; then printf %s "skip${M}a pipe$M$f$M"
  elif [ -S "$f" ]; then printf %s "skip${M}a socket$M$f$M"
  elif [ -e "$f" ]; then printf %s "skip${M}a device$M$f$M"
  elif [ -h "$f" ]; then printf %s "skip${M}a broken link$M$f$M"
  fi
done
"""

# Each name in a folder, with what tells the file behind it from others.
_ENTRIES = r"""
if [ -d {word} ]; then (cd {word} && printf %s "folder$M$M$M" && for f in *; do
  if [ -h "$f" ]; then k=link; elif [ -e "$f" ]; then k=own; else continue; fi
  set -- $(ls -diL "./$f"); printf %s "$k$M$1$M$f$M"
done); fi
"""

_PRELUDE = f"{_CHOOSE_STAT}export S; TOP=; export TOP; O={shlex.quote(_OTHERS)}\n"
_PRUNED = " -o ".join(f"-name {name}" for name in VERSION_CONTROL)
_FIND = rf'find . \( {_PRUNED} \) -prune -o -type f -exec sh -c "$S" sh {{}} + -o -exec sh -c "$O" sh {{}} +'
_SHELL_FAILURE = 126  # from here up, a command was missing or killed; find gives 1 for any file that vanishes
_END = 'printf %s "end$M$?$M$M"'
FIND_TRIES = 3

Record = tuple[str, str, str]


class RemoteFile(NamedTuple):
    shown: str
    path: str  # on the far side; never an option, since it starts with `/` or `./`
    size: int
    inode: str  # "0" when unknown
    stamp: str


class Listing(NamedTuple):
    files: list[RemoteFile]
    skips: list[Entry]
    is_folder: bool


def list_remote(session: Session, word: str, shown: str, watch: Watch) -> Listing | None:
    """Return what is at the shell word `word`, or None if nothing is."""
    top, _ = _records(session, f'TOP=1 sh -c "$O" sh {word}', watch)
    if not top:
        return None
    kind, value, name = top[-1]
    if kind == "folder":
        return _list_folder(session, shown, value, watch)
    if kind == "file":
        return Listing([_file(shown, name, value)], [], False)
    return Listing([], [skipped(shown, value)], False) if kind == "skip" else None


def list_entries(session: Session, word: str) -> list[str] | None:
    """Return the names in the folder at the shell word `word`, or None if it is no folder."""
    records, _ = _records(session, _ENTRIES.format(word=word), Watch(lambda *_: None, lambda: False))
    if not records:
        return None
    own = {place for kind, place, _ in records if kind == "own"}
    # A link such as `latest` would count its run twice.
    return [name for kind, place, name in records if kind == "own" or (kind == "link" and place not in own)]


def _list_folder(session: Session, shown: str, root: str, watch: Watch) -> Listing:
    files: dict[str, RemoteFile] = {}
    linked_files: list[RemoteFile] = []
    skips: dict[str, Entry] = {}
    walked: list[str] = []
    folders = [(shown, root)]
    while folders:
        links = []
        for name, folder in folders:
            if any(encloses(done, folder) for done in walked):
                continue
            if walked and encloses(folder, root):
                skips.setdefault(folder, skipped(name, LINK_UPWARDS))
                continue
            walked.append(folder)
            prefix = name if name.endswith(("/", ":")) else name + "/"
            linked = set()
            for kind, value, found in _found_in(session, folder, watch):
                child, path = prefix + found[2:], folder.rstrip("/") + found[1:]
                if kind == "link":
                    linked.add(path)
                elif kind == "folder":
                    links.append((child, value))
                elif kind == "skip":
                    skips.setdefault(path, skipped(child, value))
                elif path in linked:
                    linked_files.append(_file(child, path, value))
                else:
                    files.setdefault(path, _file(child, path, value))
        folders = sorted(links, key=lambda link: link_order(*link))
    stamps = {file.stamp for file in files.values()}
    for file in sorted(linked_files):
        if file.stamp not in stamps:
            stamps.add(file.stamp)
            files[file.path] = file
    return Listing(list(files.values()), list(skips.values()), True)


def _found_in(session: Session, folder: str, watch: Watch) -> list[Record]:
    """List a folder. `find` also fails when a file vanishes under it, so only a failure that repeats is a loss."""
    for _ in range(FIND_TRIES):
        records, status = _records(session, f"cd {shlex.quote(folder)} && {_FIND}", watch)
        if not status or any(value.startswith("unreadable") for _, value, _ in records):
            return records
    return [*records, ("skip", "unreadable: `find` could not list all of it", "./")]


def _file(shown: str, path: str, stamp: str) -> RemoteFile:
    words = stamp.split()
    if len(words) < 3 or not words[0].isdecimal():
        raise ExploreError(f"{shown}: cannot read what `stat` printed on that host: {stamp[:80]!r}")
    return RemoteFile(shown, path, int(words[0]), words[1], stamp)


def _records(session: Session, script: str, watch: Watch) -> tuple[list[Record], int]:
    """Return a script's records and its exit status."""
    records: list[Record] = []
    with session.request(f"{_PRELUDE}{script}\n{_END}", watch.check):
        while True:
            kind, value, name = session.field().strip(), session.field(), session.field()
            if kind == "end" and int(value) >= _SHELL_FAILURE:
                raise ExploreError(f"{session.destination}: `find` or `sh` did not run there (exit status {value})")
            if kind == "end":
                return records, int(value)
            records.append((kind, value, name))
