"""Long queries are cut into slices of ids, so that the screen can read between them."""

from explorer.store.database import Store
from explorer.store.rows import BuildRow


def test_slices_hold_every_row_of_a_range_once():
    store, ids = Store(), [-5, *range(1, 15_000, 3), 1 << 40]
    for number, each in enumerate(ids):
        store.save(BuildRow(each, number, False))

    def read(*limits):
        return [store.ids("builds", "id BETWEEN ? AND ?", *part) for part in store.slices("builds", *limits)]

    assert [len(part) for part in read()] == [2000, 2000, 1002]
    assert [each for part in read() for each in part] == ids
    assert read(2, 10) == [[4, 7, 10]]
    assert read(2, 3) == []
