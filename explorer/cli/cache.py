"""`explore index` and `explore cache`: filling, listing and clearing the cache."""

import argparse
import time

from explorer.cli.opening import loaded
from explorer.cli.output import line
from explorer.source.cache import Cache
from explorer.text import byte_size, counted, one_line


def index(args: argparse.Namespace) -> int:
    with loaded(args) as workspace:
        files = workspace.files()
    read = [file for file in files if not file.skipped]
    skipped = f"; skipped {len(files) - len(read):,}" if len(files) > len(read) else ""
    line(f"Indexed {counted(len(read), 'file')}, {byte_size(sum(file.size for file in read))}{skipped}.")
    return 0


def manage(args: argparse.Namespace) -> int:
    cache = Cache()
    try:
        if args.action == "clear":
            removed, kept = cache.clear(), len(cache.listing())
            line(f"Removed {counted(removed, 'entry', 'entries')}" + (f"; {kept:,} in use kept." if kept else "."))
            return 0
        entries = cache.listing()
        for entry in entries:
            used = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.used))
            line(f"{byte_size(entry.size):>9}  {used}  {one_line(entry.label)}")
        total = byte_size(sum(entry.size for entry in entries))
        line(f"{counted(len(entries), 'entry', 'entries')}, {total} of at most {byte_size(cache.cap)}, in {cache.root}")
        return 0
    finally:
        cache.close()
