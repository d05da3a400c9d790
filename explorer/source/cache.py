"""The private folder that holds indexes and unpacked or fetched logs, one entry for each input."""

import os
import re
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.source.owners import is_abandoned, owned_name

DEFAULT_CAP_MB = 5000
DROP_WAIT_SECONDS = 5.0  # dropping an entry takes one rename; a mark older than this is from a stopped process

ENTRY_NAME = re.compile(r"explore-[0-9a-f]{32}")
_TRASH = "exploretrash"
_LABEL = "label"  # holds the input's name; its mtime is the time of last use


class CacheEntry(NamedTuple):
    label: str
    size: int  # bytes
    used: float  # seconds since the epoch


def digest(text: str) -> str:
    """Return a file name that stands for any text."""
    return blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into advice."""
    try:
        yield
    except OSError as error:
        raise ExploreError(
            f"cannot write to the cache in {folder}: {error.strerror}; "
            "free some space (`explore cache clear`) or set EXPLORE_CACHE_DIR"
        ) from None


@contextmanager
def scratch_in(folder: Path, suffix: str) -> Iterator[Path]:
    """Lend an unused name in an entry. Whatever still has it afterwards is removed."""
    path = Cache.scratch(folder, suffix)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


class Cache:
    """Entries are marked while in use, and the least recently used of the others go when the cap is passed."""

    def __init__(self) -> None:
        self.warning: str | None = None
        self.cap = _cap()
        self._marks: dict[Path, Path] = {}
        self._passing: list[Path] = []
        self._private_root = False
        self._lock = threading.Lock()
        self.root = _preferred_root()
        try:
            _prepare(self.root)
        except OSError as error:
            refused = self.root
            self.root = self._temporary_root()
            self.warning = f"cannot write to the cache in {refused} ({error.strerror}); using {self.root}"

    def entry(self, key: str, label: str) -> Path:
        """Return the folder of one input, which counts as used now and is in use until close()."""
        folder = self.root / f"explore-{digest(f'{os.getuid()} {key}')}"
        with self._lock, writing_to(self.root):
            if folder not in self._marks:
                self._marks[folder] = _claim(folder)
                _sweep(folder)
                (folder / _LABEL).write_bytes(os.fsencode(label))
        return folder

    def discard_on_close(self, folder: Path) -> None:
        """Note that an entry can never be used again, as with the index of a pipe."""
        self._passing.append(folder)

    @staticmethod
    def scratch(folder: Path, suffix: str) -> Path:
        """Return an unused name in an entry. If this process dies, the next user of the entry removes the file."""
        return folder / (owned_name("tmp") + suffix)

    def listing(self) -> list[CacheEntry]:
        """Return the entries, most recently used first."""
        return [entry for _, entry in self._survey()]

    def clear(self) -> int:
        """Remove every entry that is not in use, and return how many went."""
        return sum(self._drop(folder) for folder, _ in self._survey())

    def trim(self) -> None:
        """Remove the least recently used entries until the rest fit the cap or are in use."""
        entries = self._survey()
        excess = sum(entry.size for _, entry in entries) - self.cap
        for folder, entry in reversed(entries):
            if excess > 0 and self._drop(folder):
                excess -= entry.size

    def close(self) -> None:
        """Release the entries that this object handed out."""
        with self._lock:
            marks, self._marks = self._marks, {}
            passing, self._passing = self._passing, []
        for folder, mark in marks.items():
            with suppress(OSError):
                mark.unlink()
                os.utime(folder / _LABEL)
        for folder in passing:
            self._drop(folder)
        if self._private_root:
            _remove(self.root)

    def _temporary_root(self) -> Path:
        import tempfile

        with writing_to(self.root):
            root = Path(tempfile.gettempdir(), f"explore-cache-{os.getuid()}")
            with suppress(OSError):
                root.mkdir(0o700, exist_ok=True)
                if _is_ours(root):  # anyone could have taken this name first
                    _prepare(root)
                    return root
            self._private_root = True
            return Path(tempfile.mkdtemp(prefix="explore-cache-"))

    def _survey(self) -> list[tuple[Path, CacheEntry]]:
        """Describe our entries, newest first, and finish removals that were interrupted."""
        found = []
        for name in _names(self.root):
            folder = self.root / name
            with suppress(OSError):  # another process may be dropping it
                if ENTRY_NAME.fullmatch(name) and _is_ours(folder):
                    found.append((folder, _describe(folder)))
                elif name.startswith(_TRASH) and is_abandoned(folder):
                    _remove(folder)
        return sorted(found, key=lambda pair: -pair[1].used)

    def _drop(self, folder: Path) -> bool:
        """Remove an entry unless it is in use.

        A user marks and then looks for droppers, and a dropper marks and then looks for any other mark, so of two
        that meet at least one sees the other.
        """
        mark = folder / owned_name("drop")
        trash = self.root / owned_name(_TRASH)
        witness = mark
        try:
            mark.touch()
        except FileNotFoundError:
            return False
        except OSError:  # a disk too full for the mark must not prevent clearing it
            witness = folder
        try:
            if _live_marks(folder, ("use-", "drop-")) - {mark.name} or not witness.exists():
                mark.unlink()
                return False
            folder.rename(trash)
        except OSError:
            _remove(mark)
            return False
        _remove(trash)
        return True


def _cap() -> int:
    setting = os.environ.get("EXPLORE_CACHE_MB") or str(DEFAULT_CAP_MB)
    if not re.fullmatch(r"[0-9]{1,12}", setting):
        raise ExploreError(f"EXPLORE_CACHE_MB must be a whole number of megabytes, not {setting!r}")
    return int(setting) * 1_000_000


def _preferred_root() -> Path:
    if chosen := os.environ.get("EXPLORE_CACHE_DIR"):
        return Path(os.path.abspath(os.path.expanduser(chosen)))
    import platformdirs

    return Path(platformdirs.user_cache_dir("explore"))


def _prepare(root: Path) -> None:
    """Create the root and prove that it can be written. A folder that also serves others keeps its mode."""
    root.mkdir(0o700, parents=True, exist_ok=True)
    probe = root / owned_name(_TRASH)
    probe.mkdir()
    probe.rmdir()
    mode = root.stat().st_mode
    if mode & 0o077 and not mode & stat.S_ISVTX and all(map(ENTRY_NAME.fullmatch, _names(root))):
        with suppress(OSError):  # the entries are private in any case
            root.chmod(0o700)


def _claim(folder: Path) -> Path:
    """Create an entry if need be, and return the mark that keeps it from being dropped."""
    deadline = time.monotonic() + DROP_WAIT_SECONDS
    mark = folder / owned_name("use")
    while True:
        late = time.monotonic() > deadline
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not _is_ours(folder):
                raise ExploreError(f"{folder} belongs to another user; set EXPLORE_CACHE_DIR to a folder of your own")
            mark.touch()
            if (late or not _live_marks(folder, ("drop-",))) and mark.exists():
                return mark
        except (FileNotFoundError, FileExistsError):  # dropped between two of these steps
            if late:
                raise
        time.sleep(0.01)


def _is_ours(folder: Path) -> bool:
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode):
        return False
    if status.st_uid == os.getuid():
        return True
    # NFS and container mounts may map owners, so compare with a folder that we certainly made.
    probe = folder.with_name(owned_name(_TRASH))
    probe.mkdir()
    try:
        return probe.stat().st_uid == status.st_uid
    finally:
        probe.rmdir()


def _live_marks(folder: Path, prefixes: tuple[str, ...]) -> set[str]:
    return {name for name in _names(folder) if name.startswith(prefixes) and not is_abandoned(folder / name)}


def _sweep(folder: Path) -> None:
    for name in _names(folder):
        if name.startswith(("tmp-", "use-", "drop-")) and is_abandoned(folder / name):
            _remove(folder / name)


def _describe(folder: Path) -> CacheEntry:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += os.lstat(f"{parent}/{name}").st_size
    try:
        return CacheEntry(os.fsdecode((folder / _LABEL).read_bytes()), size, (folder / _LABEL).stat().st_mtime)
    except FileNotFoundError:
        return CacheEntry("(unfinished)", size, folder.stat().st_mtime)


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _remove(path: Path) -> None:
    try:
        path.unlink()
    except OSError:
        import shutil

        shutil.rmtree(path, ignore_errors=True)
