"""Reads a whole data file into a table."""

from contextlib import suppress

from explorer.errors import ExploreError
from explorer.tables.datafile import DataFile
from explorer.tables.documents import MAX_JSON_BYTES, Document, read_document
from explorer.tables.json_table import json_table
from explorer.tables.layers import find_layers, with_escaped_names
from explorer.tables.profile_table import profile_table
from explorer.tables.protos import MAX_STREAM_BYTES
from explorer.tables.record_table import record_table
from explorer.tables.result_table import result_table
from explorer.tables.table import Table


def _document(text: str, file: DataFile) -> Document:
    try:
        return read_document(text, file)
    except ExploreError:
        if (mended := with_escaped_names(text)) != text:
            with suppress(ExploreError):
                return read_document(mended, file)
        raise


def load_table(kind: str, file: DataFile) -> Table:
    """Read a file of one of `TABLE_KINDS`. Raises ExploreError when it is broken, ambiguous or over a limit."""
    if kind == "results":
        return result_table(file)
    if kind == "records":
        return record_table(file.text(MAX_STREAM_BYTES, "a record stream"))
    # The kind came from the file's start alone, and the whole of it may show otherwise.
    value, notes = _document(file.text(MAX_JSON_BYTES, "a JSON file"), file)
    layers = find_layers(value)
    return profile_table(layers, notes) if layers else json_table(value, notes)
