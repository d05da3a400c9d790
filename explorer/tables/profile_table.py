"""A layer profile as a table: slowest first, with each layer's share, module and operation."""

import re
from collections import Counter
from itertools import accumulate
from typing import Any, NamedTuple

from explorer.patterns import lazy
from explorer.tables.layers import Layers
from explorer.tables.table import Column, Table, columns_of, free_name, is_finite, path_column, total
from explorer.text import counted

NOT_MEASURED = -1
MAX_PARSED_NAME_CHARS = 4000

_UNIT = lazy(r"(?:[a-z](Ms|Us|Ns)|(?:^|[_ (\[])(ms|us|µs|ns|s|sec|seconds)[)\]]?)$")
_REFORMAT = lazy(r"Reformatting CopyNode for .{0,40}? to (.*)|(.*?) (?:input|output) reformatter \d+|(.*) copy")
_JOINS = lazy(r" \+ | \|\| |PWN\(|\), |, |\.\.\.")
_OP_FIELDS = ("op", "op_type", "opType", "type", "layer_type", "layerType", "LayerType")


class LayerName(NamedTuple):
    type: str
    """`layer`, `fused` or `reformat`."""
    op: str
    module: str | None
    label: str
    """The first member, and only the operations of the others."""


def read_layer_name(name: str) -> LayerName:
    """Read TensorRT's names: ` + ` joins fused layers, `PWN(` wraps pointwise ones, and a reformat names its user."""
    name = name[:MAX_PARSED_NAME_CHARS]
    if match := _REFORMAT().fullmatch(name):
        served = next(iter(_members(match[1] or match[2] or match[3] or "")), "")
        return LayerName("reformat", "Reformat", _module(served), f"{served} (reformat)")
    members = _members(name) or [name]
    if "ForeignNode[" in name:
        return LayerName("fused", "ForeignNode", _module(members[0]), name)
    ops = list(dict.fromkeys(map(_op, members)))
    if len(members) == 1 and "PWN(" not in name:
        return LayerName("layer", ops[0], _module(members[0]), name)
    label = " + ".join((members[0], *ops[1:])) if len(ops) > 1 else f"{members[0]} (fused)"
    return LayerName("fused", "+".join(ops), _module(members[0]), label)


def _members(name: str) -> list[str]:
    pieces = _JOINS().split(name.removeprefix("{ForeignNode[").removesuffix("]}"))
    return [piece.rstrip(")") for piece in pieces if piece.rstrip(")")]


def _op(member: str) -> str:
    if member.endswith("]") and " [" in member:
        return member.rpartition(" [")[2][:-1]
    lead, slash, _ = member.partition("/")
    # TensorRT names a layer that it adds after the one it serves: `reshape_after_/head/Gemm`.
    if slash and lead.endswith("_"):
        return lead.partition("_")[0].capitalize()
    last = member.rpartition("/" if slash else ".")[2]
    return last.rstrip("0123456789_.:") or last


def _module(member: str) -> str | None:
    lead, slash, rest = member.partition("/")
    if slash and lead.endswith("_"):
        member = slash + rest
    return member.rpartition("/" if slash else ".")[0] or None


def _measured(value: Any) -> Any:
    """Return statistics without the figures that say -1."""
    return {key: item for key, item in value.items() if item != NOT_MEASURED} if isinstance(value, dict) else value


def _unit(layers: Layers) -> str | None:
    if match := _UNIT().search(layers.time_key) or _UNIT().search(layers.title):
        return (match[1] or match[2]).lower()
    stated = (value for key, value in layers.rest.items() if re.fullmatch(r"(?:time_?)?units?", key, re.I))
    return next((value for value in stated if isinstance(value, str) and len(value) < 20), None)


def profile_table(layers: Layers, notes: list[str]) -> Table:
    def time_of(entry: tuple[str, dict[str, Any]]) -> Any:
        value = entry[1].get(layers.time_key)
        return None if value == NOT_MEASURED else value

    entries = sorted(layers.entries, key=lambda entry: -time_of(entry) if is_finite(time_of(entry)) else 1)
    times = [time_of(entry) for entry in entries]
    whole = total(times)
    shares = [time / whole if whole and is_finite(time) else None for time in times]
    sums = accumulate(share or 0.0 for share in shares)
    running = [None if share is None else min(so_far, 1.0) for share, so_far in zip(shares, sums, strict=True)]
    parsed = [read_layer_name(name) for name, _ in entries]
    op_field = next((key for key in _OP_FIELDS if all(isinstance(fields.get(key), str) for _, fields in entries)), None)
    modules = [layer.module for layer in parsed]

    name = Column("name", [name for name, _ in entries], labels=[layer.label for layer in parsed])
    time = Column("time", times, "amount", _unit(layers))
    kind = Column("type", [layer.type for layer in parsed])
    op = Column("op", [fields[op_field] for _, fields in entries] if op_field else [layer.op for layer in parsed])
    module = path_column("module", modules, "/" if any("/" in text for text in name.values) else ".")
    own = [name, time, Column("share", shares, "share"), Column("cumulative", running, "running"), kind, op]
    others = [
        column
        for column in columns_of([fields for _, fields in entries])
        if column.name not in (layers.time_key, op_field)
    ]
    for column in others:
        column.name = free_name(column.name, (taken.name for taken in (*own, module)))
        column.values = [None if value == NOT_MEASURED else value for value in column.values]

    table = Table("profile", "layer", [*own, module, *others], notes=notes, sorted_by=time)
    table.metadata = {key: _measured(value) for key, value in layers.rest.items()}
    table.groupings = [module, op, kind] if any(modules) else [op, kind]
    table.show([*own[4:], *others])
    table.shown[:0] = own[:4]
    table.facts = _facts(table, layers.time_key, whole)
    return table


def _facts(table: Table, time_key: str, whole: float | None) -> list[str]:
    time, shares = table.column("time"), table.column("share").values
    facts = []
    if whole:
        unit = f" {time.unit}" if time.unit else " (the file states no unit)"
        facts.append(f"Times are '{time_key}' and add up to {whole:.6g}{unit}")
        half = next(row for row, so_far in enumerate(table.column("cumulative").values, 1) if so_far >= 0.5)
        parts = [f"the slowest {counted(half, 'layer')} {'takes' if half == 1 else 'take'} {sum(shares[:half]):.0%}"]
        types = table.column("type").values
        counts = Counter(types)
        for kind, noun, plural in (("fused", "fused layer", None), ("reformat", "reformat copy", "reformat copies")):
            if counts[kind]:
                share = sum(share or 0 for share, other in zip(shares, types, strict=True) if other == kind)
                parts.append(f"{counted(counts[kind], noun, plural)} {share:.1%}")
        facts.append("; ".join(parts).capitalize())
    missing = [column.name for column in table.folded if column.values[0] is None]
    if unmeasured := time.values.count(None):
        missing.append(f"the time of {counted(unmeasured, 'layer')}")
    return [*facts, f"Not measured: {', '.join(missing)}"] if missing else facts
