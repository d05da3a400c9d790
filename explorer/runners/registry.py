"""Finds the records of runners. Each is imported when it is first asked for, since its parser comes with it."""

import json
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from zlib import crc32

from explorer.errors import ExploreError
from explorer.runners.own_files import add_files, own_files
from explorer.scan.runner import Runner
from explorer.scan.scopes import Handler

_MODULES = {
    **{name: name for name in ("bazel", "pytest", "gtest", "absltest", "unittest", "ctest", "lit", "junit", "results")},
    **dict.fromkeys(("nunit", "xunit", "trx"), "dotnet"),
    "text": "no_runner",
}
"""By a runner's name, the module whose `RUNNER` is its record. A log is cut at the first runner that it shows."""


_DECLARED = Path(__file__).with_name("declared")


def _load(data: bytes, file: str, *, own: bool) -> Runner:
    from explorer.runners.declared.loader import load

    runner = load(data, file, check_samples=own)  # the tests check those that ship with the program
    if runner.name in _MODULES:
        raise ExploreError(f"{file}: name: `{runner.name}` is built in, and cannot be replaced")
    return runner


@cache
def _own() -> tuple[dict[str, Runner], int]:
    runners, checksum = {}, 0
    for file, data in own_files():
        runner = _load(data, file, own=True)
        runners[runner.name], checksum = runner, crc32(data, checksum)
    return runners, checksum


def own_checksum() -> int:
    """Return what changes with a user's own runners. Raise ExploreError if one of their files is wrong."""
    return _own()[1]


def use_own_runners(paths: list[str]) -> None:
    """Read the user's runners afresh, with these files as well."""
    add_files(paths)
    for known in (_own, runner_named, all_runners):
        known.cache_clear()
    _own()


@cache
def runner_named(name: str) -> Runner:
    """Return a runner's record. A name that is not known gets every default."""
    if name in _MODULES:
        record: Runner = import_module(f"explorer.runners.{_MODULES[name]}").RUNNER
        return record._replace(name=name)
    path = _DECLARED / f"{name}.toml"
    return _own()[0].get(name) or (_load(path.read_bytes(), path.name, own=False) if path.exists() else Runner(name))


@cache
def all_runners() -> tuple[Runner, ...]:
    """Return what a scan needs. A user's runners come before the declared ones that ship, and may replace them."""
    own = _own()[0]
    shipped = [_until_announced(path) for path in sorted(_DECLARED.glob("*.toml")) if path.stem not in own]
    return (*map(runner_named, _MODULES), *own.values(), *shipped)


def _until_announced(path: Path) -> Runner:
    """Read only a shipped file's `announce` line, which is also JSON. Few logs need more of more than one file."""

    def loading(place: int) -> Handler:
        return lambda scan, at: runner_named(path.stem).announce[place][1](scan, at)

    literals = json.loads(path.read_bytes().partition(b"\nannounce = ")[2].partition(b"\n")[0])
    return Runner(path.stem, announce=tuple((text.encode(), loading(place)) for place, text in enumerate(literals)))


@cache
def signs() -> bytes:
    """Return a pattern for what only a test runner or a failing program prints."""
    return b"|".join(sign for name in _MODULES for sign in runner_named(name).signs)


@cache
def _keys() -> list[Callable[[str], str | None]]:
    return list(dict.fromkeys(runner_named(name).test_key for name in _MODULES))


def test_key(name: str) -> str:
    """Return what a test is known by in a log and in a report alike. Passing rows do not say whose they are."""
    name = " ".join(name.split()) if " " in name else name
    for key_of in _keys():
        if key := key_of(name):
            return key
    return name
