"""Lets a long run be read in parallel: a piece starts from a guess at the state, with its tallies at zero.

Between two tests of one run the state is nearly always the same, apart from what has been counted or set aside. So a
piece is read from a copy of an earlier state without those, and is accepted if the piece before it really ended in the
same shape. The tallies are added up before the run ends, which is the only time that they are read.
"""

from explorer.scan.events import FORKED_ROWS, Run
from explorer.scan.scopes import Scope, State

_RUN_TALLIES = ("rows", "failures", "last")


def _scopes(state: State) -> list[Scope]:
    return state.stacks[""]


def _runs(state: State) -> list[Run]:
    return list(dict.fromkeys(scope.run for scope in _scopes(state)))


def shape(state: State) -> str | None:
    """Describe all that decides how the next marker is read, but for `marks`. None when it cannot be forked."""
    fields: list[object] = [state.floor, state.runner_seen, state.streamed]
    for scope in _scopes(state):
        own = {name: value for name, value in vars(scope).items() if name not in ("run", "tallies")}
        if scope.ended or scope.run.inner is not None or any(v for v in own.values() if isinstance(v, list | dict)):
            return None
        fields += [scope.NAME, {name: sorted(v) if isinstance(v, set) else v for name, v in own.items()}]
        fields += [getattr(scope.run, name) for name in Run.__slots__ if name not in _RUN_TALLIES]
    return repr(fields) if len(state.stacks) == 1 else None


def marks(state: State) -> list[int]:
    """Return how far each run has accounted for the text. The first marker of a piece usually moves that on."""
    return [run.last for run in _runs(state)]


def fork(state: State, start: int) -> list[Scope]:
    """Empty a state's tallies so that it can start at another offset. Return the scopes that have to stay open."""
    state.resume = start
    for scope in _scopes(state):
        scope.run.rows, scope.run.failures = FORKED_ROWS, 0
        scope.tallies = type(scope.tallies)()
    return list(_scopes(state))


def survived(state: State, forked: list[Scope]) -> bool:
    """Say whether the forked scopes are all still open, so that none has read its incomplete tallies."""
    return _scopes(state)[: len(forked)] == forked and not any(scope.ended for scope in forked)


def join(before: State, after: State) -> State:
    """Add the tallies of a true state to those of the fork that followed it, which becomes the true state."""
    pairs = list(zip(_scopes(before), _scopes(after), strict=False))
    for new, old in {new.run: old.run for old, new in pairs}.items():
        shift = old.rows - FORKED_ROWS
        new.rows, new.failures = new.rows + shift, new.failures + old.failures
        for scope in (scope for stack in after.stacks.values() for scope in stack if scope.run is new):
            for draft in scope.tallies.waiting:
                draft.ordinal += shift
    for earlier, scope in pairs:
        for draft in earlier.tallies.waiting:
            draft.run = scope.run
        scope.tallies.merge(earlier.tallies)
    return after
