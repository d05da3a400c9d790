"""Lets a long run be read in parallel: a piece starts from a guess at the state, with its tallies at zero.

Apart from what has been counted or set aside, the state depends on little but the last few tests. So a copy of an
earlier state is brought up to date on the text just before a piece, and the piece is accepted if the one before it
really ended in the same shape. The tallies are added up before the run ends, which is the only time that they are read.
"""

from explorer.scan.events import FORKED_ROWS, Run
from explorer.scan.pages import Pages
from explorer.scan.scopes import Scope, State
from explorer.scan.waiting import ByName

LEAD_IN = 16 << 10
"""How much text before a piece is read for the guess."""


def _scopes(state: State) -> list[Scope]:
    return [scope for stream in sorted(state.stacks) for scope in state.stacks[stream]]


def shape(state: State) -> str | None:
    """Describe all that decides how the next marker is read. None when it cannot be forked."""
    fields: list[object] = [{name: value for name, value in vars(state).items() if name != "stacks"}]
    for scope in _scopes(state):
        own = {name: value for name, value in vars(scope).items() if name not in ("run", "tallies")}
        held = [own.pop(name) for name, value in list(own.items()) if isinstance(value, list | dict | Pages | ByName)]
        if scope.ended or not scope.can_fork() or any(held):
            return None
        fields += [scope.NAME, {name: sorted(v) if isinstance(v, set) else v for name, v in own.items()}]
        fields += [getattr(scope.run, name) for name in Run.__slots__ if name not in ("rows", "failures")]
    return repr(fields)


def fork(state: State) -> list[Scope]:
    """Empty the tallies of a state that has read its lead-in. Return the scopes that have to stay open."""
    for scope in _scopes(state):
        # The test that was running in the earlier state seemed to die in the lead-in.
        scope.run.rows, scope.run.failures, scope.run.died_in_test = FORKED_ROWS, 0, False
        scope.tallies = type(scope.tallies)()
        scope.tallies.begun_earlier = set()
    return _scopes(state)


def survived(state: State, forked: list[Scope]) -> bool:
    """Say whether the forked scopes are all still open, so that none has read its incomplete tallies."""
    return all(scope in state.stacks.get(scope.stream, ()) and not scope.ended for scope in forked)


def join(before: State, after: State) -> State:
    """Add the tallies of a true state to those of the fork that followed it, which becomes the true state."""
    pairs = [pair for stream, stack in before.stacks.items() for pair in zip(stack, after.stacks[stream], strict=False)]
    for new, old in {new.run: old.run for old, new in pairs}.items():
        shift = old.rows - FORKED_ROWS
        new.rows, new.failures = new.rows + shift, new.failures + old.failures
        for draft in (draft for scope in _scopes(after) if scope.run is new for draft in scope.tallies.waiting):
            draft.ordinal += shift
    for earlier, scope in pairs:
        scope.tallies.merge(earlier.tallies)
    return after
