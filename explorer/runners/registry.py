"""Finds the records of runners. Each is imported when it is first asked for, since its parser comes with it."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from explorer.scan.runner import Runner

_MODULES = {
    **{name: name for name in ("bazel", "pytest", "gtest", "absltest", "unittest", "ctest", "lit", "junit", "results")},
    "text": "no_runner",
}
"""By a runner's name, the module whose `RUNNER` is its record. A log is cut at the first runner that it shows."""


@cache
def runner_named(name: str) -> Runner:
    """Return a runner's record. A name that is not known gets every default."""
    if name not in _MODULES:
        return Runner(name)
    record: Runner = import_module(f"explorer.runners.{_MODULES[name]}").RUNNER
    return record


@cache
def all_runners() -> tuple[Runner, ...]:
    return tuple(map(runner_named, _MODULES))


@cache
def signs() -> bytes:
    """Return a pattern for what only a test runner or a failing program prints."""
    return b"|".join(sign for runner in all_runners() for sign in runner.signs)


@cache
def _keys() -> list[Callable[[str], str | None]]:
    return list(dict.fromkeys(runner.test_key for runner in all_runners()))


def test_key(name: str) -> str:
    """Return what a test is known by in a log and in a report alike. Passing rows do not say whose they are."""
    name = " ".join(name.split()) if " " in name else name
    for key_of in _keys():
        if key := key_of(name):
            return key
    return name
