"""Takes back what was entered on trust: the tail of a log that may grow, and all that joins one file to another.

While such a layer is recorded, a trigger keeps the earlier form of each row that changes. So the resolver changes rows
as it likes, and needs no code for the opposite of each step.
"""

from explorer.model.problems import Strand
from explorer.store.database import Store
from explorer.store.rows import TABLES, TREES, FileRow, GroupRow, ids_of_file
from explorer.store.schema import REWOUND

TAIL, LINKS = range(2)
EVERY_ID = (-(1 << 63), (1 << 63) - 1)
OF_A_FILE = {kind: table for kind, table in TABLES.items() if kind not in (FileRow, GroupRow, Strand)}
"""The tables whose rows each belong to a file."""


def record(store: Store, layer: int, ids: tuple[int, int] = EVERY_ID) -> None:
    stop_recording(store)
    store.execute("INSERT INTO recording VALUES (?, ?, ?)", layer, *ids)


def stop_recording(store: Store) -> None:
    store.execute("DELETE FROM recording")


def keep(store: Store, layer: int, ids: tuple[int, int] = EVERY_ID) -> None:
    """Make a layer's changes final."""
    for table in REWOUND:
        store.execute(f"DELETE FROM undo_{table} WHERE layer = ? AND id BETWEEN ? AND ?", layer, *ids)


def restore(store: Store, layer: int, ids: tuple[int, int] = EVERY_ID) -> None:
    """Give the rows that a layer changed their earlier form."""
    for kind, table in OF_A_FILE.items():
        if table in REWOUND:
            for row in store.query(f"SELECT * FROM undo_{table} WHERE layer = ? AND id BETWEEN ? AND ?", layer, *ids):
                store.save(kind(*row[1:]))
    keep(store, layer, ids)


def rewind(store: Store, last_id: int) -> None:
    """Put a file's rows back as they were when this id was its last. Its first id leaves it none."""
    ids = ids_of_file(last_id)
    restore(store, TAIL, ids)
    for table in OF_A_FILE.values():
        store.delete(table, "id > ? AND id <= ?", last_id, ids[1])
    store.delete("failures", "attempt > ? AND attempt <= ? AND +id >= ?", last_id, ids[1], TREES)
