"""Reads a whole data file into a table."""

from explorer.tables.decode import Read, whole_text
from explorer.tables.documents import MAX_JSON_BYTES, read_document
from explorer.tables.json_table import json_table
from explorer.tables.layers import find_layers
from explorer.tables.profile_table import profile_table
from explorer.tables.protos import MAX_STREAM_BYTES
from explorer.tables.record_table import record_table
from explorer.tables.result_table import result_table
from explorer.tables.table import Table


def load_table(kind: str, read: Read, size: int) -> Table:
    """Read a file of one of `TABLE_KINDS`. Raises ExploreError when it is broken, ambiguous or over a limit."""
    if kind == "results":
        return result_table(read, size)
    if kind == "records":
        return record_table(whole_text(read, size, MAX_STREAM_BYTES, "a record stream")[0])
    # The kind came from the file's start alone, and the whole of it may show otherwise.
    value, notes = read_document(*whole_text(read, size, MAX_JSON_BYTES, "a JSON file"))
    layers = find_layers(value)
    return profile_table(layers, notes) if layers else json_table(value, notes)
