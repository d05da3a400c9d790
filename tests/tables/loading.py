"""Opens bytes as the indexer and the table commands do."""

from explorer.tables.datafile import DataFile
from explorer.tables.load import load_table
from explorer.tables.results import read_results
from explorer.tables.sniff import table_kind
from explorer.text import encoding_of
from tests.support import SAMPLES

DATA = SAMPLES / "data"


def file_of(content):
    data = content.encode() if isinstance(content, str) else content

    def read(offset, n):
        return data[offset : offset + n]

    return DataFile(read, len(data), encoding_of(read, len(data)))


def kind_of(content):
    return table_kind(file_of(content))


def table_of(content):
    return load_table(kind_of(content), file_of(content))


def results_of(content, notes=None):
    assert kind_of(content) == "results"
    return list(read_results(file_of(content), ([] if notes is None else notes).append))


def sample(name):
    return table_of((DATA / name).read_bytes())


def values(table, name):
    return table.column(name).values
