"""A stream of text protos as a table: a row for each record, and the text between them kept."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from explorer.errors import ExploreError
from explorer.patterns import lazy
from explorer.tables.protos import Fields, find_records, indented, scalar
from explorer.tables.table import Column, Table, columns_of, free_name, path_column, repeating
from explorer.text import without_escapes

# What glog and absl write before a message ends in `file.cc:123] `.
_LOGGER = lazy(r"(?:\d{4}-\d\d-\d\d |[IWEF]\d{4} )[^\]\n]{1,200}:\d{1,6}\] ?$")
_ATTR_VALUES = ("s", "i", "f", "b", "type", "list", "shape", "tensor", "func", "placeholder")


def _value(value: str | Fields) -> Any:
    if isinstance(value, str):
        return scalar(value)
    return {name: items[0] if len(items) == 1 else items for name, items in _by_name(value).items()}


def _by_name(fields: Fields) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for name, value in fields:
        found.setdefault(name, []).append(_value(value))
    return found


def _attr_value(value: str | Fields) -> Any:
    """Return what TensorFlow's AttrValue wraps: `{ list { i: 1 i: 2 } }` is [1, 2]."""
    if isinstance(value, str) or len(value) != 1:
        return _value(value)
    name, inner = value[0]
    if name == "list" and isinstance(inner, list):
        return [_attr_value([item]) for item in inner]
    if name == "shape" and isinstance(inner, list) and all(key == "dim" for key, _ in inner):
        dims = [_value(dim) for _, dim in inner]
        return [dim.get("size", 0) if isinstance(dim, dict) else dim for dim in dims]
    return _value(inner) if name in _ATTR_VALUES or isinstance(inner, str) else _value(value)


def _cells(fields: Fields) -> dict[str, list[Any]]:
    """Return a record's values by column. Each entry of a map, such as an attr, is a column of its own."""
    cells: dict[str, list[Any]] = {}
    own = {name for name, _ in fields}
    for name, value in fields:
        if isinstance(value, list) and [key for key, _ in value] == ["key", "value"]:
            key = str(_value(value[0][1]))
            cells.setdefault(f"{name}.{key}" if key in own else key, []).append(_attr_value(value[1][1]))
        else:
            cells.setdefault(name, []).append(_value(value))
    return cells


def _message(gap: str) -> tuple[str, str, str]:
    """Split the text before a record into other output, a logger's prefix, and the record's own message."""
    before, _, line = gap.strip().removesuffix("{").strip().rpartition("\n")
    lead, bracket, message = (line + " ").rpartition("] ")
    logger = _LOGGER().search(lead + bracket, max(0, len(lead) - 250))
    if logger is None:
        return before.strip(), "", line.strip()
    return f"{before}\n{lead[: logger.start()]}".strip(), logger[0].strip(), message.strip()


def _messages(gaps: list[str]) -> list[tuple[str, str, str]]:
    split = [_message(gap) for gap in gaps]
    usual, count = Counter(message for _, _, message in split).most_common(1)[0]
    for row, (before, logger, message) in enumerate(split):
        # In a flattened file, other output runs straight into the next message.
        if count > 1 and message != usual and (message.endswith(" " + usual) if usual else count > len(split) / 2):
            split[row] = (f"{before}\n{message.removesuffix(usual)}".strip(), logger, usual)
    return split


def record_table(text: str) -> Table:
    text = without_escapes(text).replace("\0", "")
    rows, spans, gaps, end = [], [], [], 0
    for record in find_records(text):
        rows.append(_cells(record.fields))
        spans.append((record.outer, record.end))
        gaps.append(text[end : record.start])
        end = record.end
    if not rows:
        raise ExploreError("no records in protocol buffer text form were found")
    columns = columns_of(rows)
    for column in columns:
        if not any(items and len(items) > 1 for items in column.values):
            column.values = [items[0] if items else None for items in column.values]
    columns.sort(key=lambda column: column.name != "name")

    def added(name: str, values: list[Any]) -> list[Column]:
        return [Column(free_name(name, (c.name for c in columns)), [value or None for value in values])] * any(values)

    befores, loggers, messages = map(list, zip(*_messages(gaps), strict=True))
    message, asides = added("message", messages), [*added("logged", loggers), *added("text_before", befores)]
    scopes: list[str | None] = [
        name.rpartition("/")[0] or None if isinstance(name, str) else None for name in columns[0].values
    ]
    tree = [path_column(free_name("scope", (c.name for c in columns)), scopes)] if any(scopes) else []

    def source(row: int) -> Iterator[str]:
        yield from filter(None, (*befores[row].splitlines(), f"{loggers[row]} {messages[row]}".strip()))
        for record in find_records(text[slice(*spans[row])]):
            yield from indented(record.fields)

    table = Table("records", "record", [*columns, *message, *tree, *asides], source=source, starts_grouped=bool(tree))
    table.notes = [line.strip() for piece in (*befores, text[end:]) for line in piece.splitlines() if line.strip()]
    table.groupings = [*tree, *repeating([*columns[1:], *message])]
    lists_last = sorted(columns[1:], key=lambda column: any(isinstance(value, list) for value in column.values[:100]))
    table.show([columns[0], *message, *lists_last])
    return table
