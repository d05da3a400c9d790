"""Copies what one store knows of some files into another, so that no log is scanned twice."""

from collections.abc import Callable, Mapping

from explorer.model.problems import Strand
from explorer.store.database import Store
from explorer.store.rows import REFERENCES, GroupRow, columns_of, ids_of_file
from explorer.store.undo import OF_A_FILE

_ROWS_IN_STEP = 500


def copy_files(source: Store, into: Store, first_ids: Mapping[int, int], pause: Callable[[], None]) -> None:
    """`first_ids` gives each file's first id in the source, and that in the copy."""
    for group in source.rows(GroupRow, "1"):
        into.save(group)
    for strand in source.rows(Strand, "1"):
        into.save(strand)
    for kind, table in OF_A_FILE.items():
        # A tree's build is negative, and the same in every store.
        moved = (f"{name} + ?1 * ({name} > 0)" if name in REFERENCES else name for name in columns_of(kind))
        query = f"SELECT {', '.join(moved)} FROM {table} WHERE id BETWEEN ?2 AND ?3"
        for old, new in first_ids.items():
            found = source.execute(query, new - old, *ids_of_file(old))
            while rows := found.fetchmany(_ROWS_IN_STEP):
                for row in rows:
                    into.save(kind(*row))
                pause()
