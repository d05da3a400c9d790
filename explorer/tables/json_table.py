"""JSON as a table: a row for each of its like items or, when it has none, for each value in its tree."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from explorer.patterns import lazy
from explorer.tables.table import (
    MAX_COLUMNS,
    MAX_ROWS,
    Column,
    Table,
    check_extent,
    columns_of,
    free_name,
    is_finite,
    is_number,
    repeating,
)

MAX_KEY_PARTS = 6
MAX_FLATTENED_DEPTH = 3
MAX_INLINE_ITEMS = 16
"""In a tree, a longer list of plain values folds like any other."""
MIN_ROWS_TO_START_GROUPED = 40

_KEY_SEPARATORS = ("+", "|", "::", "@", ";", ",", ":", "/")
_PLAIN_KEY = lazy(r"[^\s.\[\]\"]+(?: [^\s.\[\]\"]+)*")
_NOT_A_QUANTITY = lazy(
    r"(?:^|[_.])(?:id|index|idx|step|epoch|seed|rank|year|pid|line|port|ts|timestamp|version|code)$", re.I
)
# A file does not name the parts of its keys. These two are named when most values say what they are.
_PART_NAMES = (
    (
        "model",
        lazy(r"net(?![a-z])|netv\d|vgg|bert|gpt|llama|yolo|inception|rcnn|(?<![a-z])vit|whisper|mistral|qwen", re.I),
    ),
    ("kernel", lazy(r"conv|pool|gemm|matmul|(?<![a-z])fc|relu|softmax|norm|attention|kernel", re.I)),
)


def json_table(value: Any, notes: list[str]) -> Table:
    items = list(value.values()) if isinstance(value, dict) else value
    table = _item_table(value, items) if _alike(items, listed=isinstance(value, list)) else _tree_table(value)
    table.notes = notes
    return table


def _sort_of(item: Any) -> type:
    return float if is_number(item) else type(item)


def _alike(items: list[Any], *, listed: bool) -> bool:
    given = [item for item in items if item is not None]
    sorts = set(map(_sort_of, given))
    if len(sorts) != 1 or len(given) < (1 if listed else 2):
        return False
    if sorts == {list}:
        return not any(isinstance(part, dict) for item in given for part in item)
    if sorts == {dict}:
        keys = Counter(key for item in given for key in item)
        # Events in a list differ in most of their fields, yet share a few. The sections of a configuration share none.
        common = sum(count > len(given) / 2 for count in keys.values())
        return 0 < len(keys) <= MAX_COLUMNS and common >= (1 if listed else len(keys) / 3)
    return True


def _flattened(item: dict[str, Any], prefix: str = "", depth: int = 1) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in item.items():
        if isinstance(value, dict) and 0 < len(value) <= MAX_INLINE_ITEMS and depth < MAX_FLATTENED_DEPTH:
            for name, inner in _flattened(value, f"{prefix}{key}.", depth + 1).items():
                cells[free_name(name, cells) if name in cells else name] = inner
        else:
            cells[free_name(prefix + key, cells) if prefix + key in cells else prefix + key] = value
    return cells


def _item_table(value: Any, items: list[Any]) -> Table:
    check_extent(len(items), 1)
    nested = any(isinstance(item, dict) for item in items)
    fields = columns_of([_flattened(item or {}) for item in items]) if nested else [Column("value", items)]
    for column in fields:
        given = [item for item in column.values if item is not None]
        numbers = given and all(is_number(item) and not (is_finite(item) and item < 0) for item in given)
        if numbers and not _NOT_A_QUANTITY().search(column.name):
            column.role = "measure"
    parts: list[Column] = []
    if isinstance(value, dict):
        parts = _key_parts(list(value))
        lead = [Column("name", list(value))]
        for column in fields:
            column.name = "value.name" if column.name == "name" else column.name
        for column in parts:
            column.name = free_name(column.name, (field.name for field in fields))
    else:
        lead = [] if nested else [Column("index", list(range(len(items))))]

    def source(row: int) -> Iterator[str]:
        yield from (column.values[row] for column in lead if column.name == "name")
        yield from json.dumps(items[row], indent=2, ensure_ascii=False).splitlines()

    table = Table("json", "item", [*lead, *parts, *fields], source=source if nested else None)
    main, suffix = ([column for column in parts if (column.name == "suffix") == last] for last in (False, True))
    table.groupings = repeating([*main, *fields])
    table.show([*(main or lead), *fields, *suffix])
    table.starts_grouped = len(table) >= MIN_ROWS_TO_START_GROUPED and any(
        part in table.groupings[:1] for part in parts
    )
    return table


def _key_parts(keys: list[str]) -> list[Column]:
    """Split keys such as `model+kernel_0`, when nearly all are made alike and the parts repeat."""
    for separator in _KEY_SEPARATORS:
        joins, count = Counter(key.count(separator) for key in keys).most_common(1)[0]
        if not 0 < joins < MAX_KEY_PARTS or count < 0.9 * len(keys):
            continue
        # `_0` is a suffix only where it tells a key from the same key without it.
        known = set(keys)
        cut = [key.rpartition("_") for key in keys]
        suffixes = [int(end) if stem in known and end.isdecimal() and len(end) < 10 else None for stem, _, end in cut]
        stems = [key if suffix is None else stem for key, suffix, (stem, _, _) in zip(keys, suffixes, cut, strict=True)]
        split = [stem.split(separator, joins) for stem in stems]
        columns: list[Column] = []
        for place in range(joins + 1):
            texts = [pieces[place].strip() if place < len(pieces) else None for pieces in split]
            numbers = all(text and len(text) < 18 and text.isdecimal() and str(int(text)) == text for text in texts)
            name = _part_name(texts, [column.name for column in columns]) or f"key_{place + 1}"
            if any(texts):
                columns.append(Column(name, [int(text or 0) for text in texts] if numbers else texts, derived=True))
        if len(columns) > 1 and any(len(set(column.values)) < len(keys) for column in columns):
            return columns + [Column("suffix", suffixes, derived=True)] * any(end is not None for end in suffixes)
    return []


def _part_name(texts: list[str | None], taken: list[str]) -> str | None:
    distinct = list(islice(filter(None, dict.fromkeys(texts)), 500))
    for name, pattern in _PART_NAMES:
        if name not in taken and sum(bool(pattern().search(text)) for text in distinct) > 0.6 * len(distinct):
            return name
    return None


def _step(key: str | int, first: bool) -> str:
    if isinstance(key, str) and _PLAIN_KEY().fullmatch(key):
        return key if first else f".{key}"
    return f"[{json.dumps(key, ensure_ascii=False)}]"


def _branches(value: Any) -> bool:
    if isinstance(value, list):
        return len(value) > MAX_INLINE_ITEMS or any(isinstance(item, (dict, list)) for item in value)
    return isinstance(value, dict) and bool(value)


def _tree_table(root: Any) -> Table:
    name, value = Column("name", []), Column("value", [])
    paths: dict[str, tuple[str, ...]] = {}
    parent = Column("parent", [], parts=paths, derived=True)

    def walk(node: Any, steps: tuple[str, ...]) -> None:
        path = "".join(steps)
        paths[path] = steps
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            step = _step(key, not steps)
            if _branches(child):
                walk(child, (*steps, step))
                continue
            name.values.append(path + step)
            value.values.append(child)
            parent.values.append(path or None)
            if len(name.values) > MAX_ROWS:
                check_extent(len(name.values), 1)

    walk(root, ())
    return Table("tree", "value", [name, value, parent], [name, value], groupings=[parent], starts_grouped=True)
