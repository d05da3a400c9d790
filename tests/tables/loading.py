"""Opens bytes as the indexer and the table commands do."""

from explorer.tables.load import load_table
from explorer.tables.results import read_results
from explorer.tables.sniff import table_kind
from tests.support import SAMPLES

DATA = SAMPLES / "data"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def kind_of(content):
    data = as_bytes(content)
    return table_kind(data[: 64 << 10], len(data))


def table_of(content):
    data = as_bytes(content)
    return load_table(kind_of(data), lambda offset, n: data[offset : offset + n], len(data))


def results_of(content, notes=None):
    data = as_bytes(content)
    assert kind_of(data) == "results"
    return list(
        read_results(lambda offset, n: data[offset : offset + n], len(data), ([] if notes is None else notes).append)
    )


def sample(name):
    return table_of((DATA / name).read_bytes())


def values(table, name):
    return table.column(name).values
