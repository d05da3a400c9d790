"""Finds the layers and their times in a JSON value, whatever the harness called its keys."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from explorer.patterns import lazy
from explorer.tables.table import is_number

MAX_SEARCH_DEPTH = 3

_NAME_KEYS = ("name", "layer", "layername", "node", "nodename", "opname", "kernel", "op", "operator")
_UNIT = r"(?:ms|us|ns|s|sec|seconds)?"
_TIME = r"(?:time|latency|duration|runtime|elapsed)"
# In order of preference: one iteration's time comes before the sum over all of them.
_TIME_KEYS = lazy(
    rf"({_TIME}?(?:average|avg|mean){_TIME}?{_UNIT})|((?:self|exec|gpu)?{_TIME}{_UNIT}|ms|us)"
    rf"|({_TIME}?median{_TIME}?{_UNIT})|(total{_TIME}{_UNIT})"
)
_NUMBER = lazy(r"-?(?:0|[1-9][0-9]{0,18})(?:\.[0-9]{1,30})?(?:[eE][-+]?[0-9]{1,2})?")
_TRTEXEC_NAME = lazy(r'("name" : )"((?:(?!"name" : ).){0,8000}?)"(?=, "timeMs" : )')
_ABOUT_LAYERS = lazy(r"layer|(?<![a-z])(?:ops?|nodes?|kernels?|operators?)(?![a-z])", re.I)
_ABOUT_TIME = lazy(r"tim(?:e|ing)|latenc|duration|elapsed|profil|inference|^t_|(?:_|\b)[mun]s\b|(?-i:[a-z]Ms)", re.I)
_LAYER_NAME = lazy(r"conv|gemm|matmul|relu|pool|softmax|reformat|PWN\(|attn|attention|norm|dense|linear|\bfc\d", re.I)
_TOTAL = lazy(
    r"[\W_]{0,4}(?:(?:grand|sub)[ _]?)?(?:totals?|sum|overall)(?:[ _]?(?:time|latency|runtime))?[\W_]{0,4}", re.I
)


class Layers(NamedTuple):
    entries: list[tuple[str, dict[str, Any]]]
    """Each layer's name and its other fields."""
    title: str
    """The key under which the file holds them."""
    time_key: str
    rest: dict[str, Any]
    """All else that the file holds, totals included."""


def with_escaped_names(text: str) -> str:
    """Mend trtexec's profile, which writes quotes and backslashes in a layer's name as they are."""
    return _TRTEXEC_NAME().sub(lambda match: match[1] + json.dumps(match[2], ensure_ascii=False), text)


def find_layers(root: Any) -> Layers | None:
    for path, value, rest in _places(root, (), {}):
        entries, others, name_key = _entries(value, path[-1] if path else "time")
        time_key = _time_key(entries)
        if time_key is None:
            continue
        entries = [(name, {key: _unquoted(item) for key, item in fields.items()}) for name, fields in entries]
        times = [fields.get(time_key) for _, fields in entries]
        if not all(time is None or (is_number(time) and (time == -1 or not time < 0)) for time in times):
            continue
        like_layers = sum(bool(_LAYER_NAME().search(name)) for name, _ in entries[:200]) >= 0.4 * len(entries[:200])
        about_layers = like_layers or time_key == "averageMs" or _ABOUT_LAYERS().search(" ".join((*path, name_key)))
        about_time = any(_ABOUT_TIME().search(key) for key in (*path, time_key, *rest))
        exported = any("/" in name or "+" in name for name, _ in entries[:200]) and like_layers
        plain_numbers = isinstance(value, dict) and not any(isinstance(item, dict) for item in value.values())
        if about_layers and (about_time or exported) and (path or not plain_numbers):
            totals = {name: fields for name, fields in entries if _TOTAL().fullmatch(name)}
            if layers := [entry for entry in entries if entry[0] not in totals]:
                return Layers(layers, "".join(path[-1:]), time_key, {**rest, **others, **totals})
    return None


def _places(
    value: Any, path: tuple[str, ...], rest: dict[str, Any]
) -> Iterator[tuple[tuple[str, ...], Any, dict[str, Any]]]:
    """Yield each collection near the top, with the keys that lead to it and everything beside it."""
    yield path, value, rest
    if isinstance(value, dict) and len(path) < MAX_SEARCH_DEPTH and len(value) <= 40:
        for key, child in value.items():
            if isinstance(child, (dict, list)) and child:
                yield from _places(child, (*path, key), rest | {k: v for k, v in value.items() if k != key})


def _unquoted(value: Any) -> Any:
    """Return a number that the file wrote as text as a number."""
    return json.loads(value) if isinstance(value, str) and _NUMBER().fullmatch(value) else value


def _plain(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def _entries(value: Any, title: str) -> tuple[list[tuple[str, dict[str, Any]]], dict[str, Any], str]:
    """Return a collection's named items, its other content, and the key that holds the names."""
    if isinstance(value, dict):
        if all(map(is_number, value.values())) and _ABOUT_TIME().search(title) and _ABOUT_LAYERS().search(title):
            return [(name, {"time": time}) for name, time in value.items()], {}, ""
        entries = [(name, item) for name, item in value.items() if isinstance(item, dict)]
        return entries, {name: item for name, item in value.items() if not isinstance(item, dict)}, ""
    if not isinstance(value, list) or not value or not all(isinstance(item, dict) for item in value):
        return [], {}, ""
    keys = {_plain(key): key for key, item in value[len(value) // 2].items() if isinstance(item, str)}
    name_key = next((keys[key] for key in _NAME_KEYS if key in keys), None)
    unnamed = [item for item in value if name_key not in item]
    # trtexec opens its array with {"count": N}.
    if name_key is None or len(unnamed) > 2 or _time_key([("", value[len(value) // 2])]) is None:
        return [], {}, ""
    entries = [
        (str(item[name_key]), {k: v for k, v in item.items() if k != name_key}) for item in value if name_key in item
    ]
    return entries, {key: field for item in unnamed for key, field in item.items()}, name_key


def _time_key(entries: list[tuple[str, dict[str, Any]]]) -> str | None:
    if not entries:
        return None
    matches = [(_TIME_KEYS().fullmatch(_plain(key)), key) for key in entries[0][1]]
    for _, key in sorted((match.lastindex or 0, key) for match, key in matches if match):
        if sum(key in fields for _, fields in entries) >= 0.9 * len(entries):
            return key
    return None
