"""Opens inputs the way the workspace does."""

import random
import time
from contextlib import closing, contextmanager

from explorer.source.cache import Cache
from explorer.source.inputs import open_input
from explorer.source.reader import open_source

BINARY = b"\x7fELF\x02\x01\x01" + bytes(9) + random.Random(0).randbytes(3000) + bytes(3000)


def log_text(size, seed=0):
    """Return text that compresses only moderately, so that a cut or a flipped byte falls inside it."""
    numbers = random.Random(seed)
    return b"".join(b"line %d value %d\n" % (n, numbers.getrandbits(40)) for n in range(size // 15 + 1))[:size]


@contextmanager
def opened(argument, **options):
    with closing(Cache()) as cache, closing(open_input(str(argument), cache, **options)) as source:
        yield source


def entries(source, progress=lambda *_: None):
    return source.entries(progress, lambda: False)


def content(entry):
    """Return an entry's bytes, or the reason why it is skipped."""
    if entry.skipped:
        return entry.skipped
    with closing(open_source(entry.location)) as source:
        return source.read(0, entry.size)


def contents(source, prefix=""):
    return {entry.path.removeprefix(str(prefix)).lstrip("/"): content(entry) for entry in entries(source)}


def read_all(argument, **options):
    with opened(argument, **options) as source:
        return contents(source, argument)


def listed(argument):
    with opened(argument) as source:
        return entries(source)


def write_tree(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result
