"""Makes stack frames readable, and tells the user's own code from libraries."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from explorer.evidence.traces import quoted
from explorer.evidence.traces.native import handler_depth, is_machinery, plain_name
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

DEMANGLERS = ("c++filt", "llvm-cxxfilt")
DEMANGLE_SECONDS = 3
MOST_SYMBOLS = 5000
LONGEST_PATH = 4096
_KEPT_FOLDERS = 3

# The last root in a path wins: runfiles lie inside bazel-out, which lies inside the execroot.
_ROOT = lazy(
    r".*(?:\.runfiles/[^/]+/|/(?:site|dist)-packages/|/lib(?:64)?/python\d[\d.]*t?/|/Lib/|(?:^|/)bazel-out/[^/]+/bin/"
    r"|/execroot/[^/]+/|^/proc/self/cwd/)"
)
_LIBRARY = lazy(
    r"/(?:site|dist)-packages/|/lib(?:64)?/python\d|/Lib/|^<|^/usr/(?:include|lib)|(?:^|/)external/"
    r"|\.runfiles/(?:pypi|pip|rules_python|absl_py)|(?:^|/)(?:_pytest|pluggy|absl|googletest|unittest)/"
    r"|/(?:numpy|torch)/testing/|/python/(?:framework/test_util|platform/(?:google)?test|util/traceback_utils)\.py$"
    r"|tensorflow/python/(?:client/session|eager/execute)\.py$"
    r"|/jax/_src/(?:public_)?test_util\.py$"
)
_SYMBOL = lazy(r"__?Z[\w.$]{1,4000}")


def _slashed(file: str) -> str:
    return file[-LONGEST_PATH:].replace("\\", "/")


@lru_cache(4096)
def short_path(file: str) -> str:
    """Return a path from its workspace or package, or else its last few folders."""
    path = _slashed(file)
    if "/_solib_" in path:
        return path.rpartition("/")[2]
    if root := _ROOT().match(path):
        return path[root.end() :]
    parts = path.removeprefix("./").split("/")
    absolute = not parts[0] or parts[0].endswith(":") or parts[0] == ".."
    if absolute and len(parts) > _KEPT_FOLDERS + 2:
        return "/".join(["…", *parts[-_KEPT_FOLDERS:]])
    return file.removeprefix("./")


def is_library(frame: Frame) -> bool:
    """Say whether a frame is an installed package's, a test framework's, a runtime's, or has no name at all."""
    if not frame.file:
        # A line without a file is from `<frozen ...>` or `<string>` in a copy that lost its angle brackets.
        return not frame.function or frame.line is not None or is_machinery(frame)
    path = _slashed(frame.file)
    return bool(_LIBRARY().search(path)) or (not path.endswith(".py") and is_machinery(frame))


def folded(frames: tuple[Frame, ...]) -> list[bool]:
    """Say for each frame whether it is a library's or ran in a signal handler."""
    handlers = handler_depth(frames)
    return [depth < handlers or is_library(frame) for depth, frame in enumerate(frames)]


def own_frame(traces: Sequence[Trace]) -> Frame | None:
    """Return the innermost frame in the user's code, of the last trace that has one. One with a file is preferred."""
    own = [
        frame
        for trace in reversed(traces)
        if trace.link != "origin" and not trace.logged
        for frames in (*(stack.frames for stack in trace.others if stack.title == quoted.TITLE), trace.frames)
        for frame, hidden in zip(frames, folded(frames), strict=True)
        if not hidden
    ]
    return next((frame for frame in own if frame.file), own[0] if own else None)


def _frames(traces: Sequence[Trace]) -> Iterator[Frame]:
    for trace in traces:
        yield from trace.frames
        for stack in trace.others:
            yield from stack.frames


def demangled(traces: list[Trace]) -> list[Trace]:
    """Return the traces with readable C++ names. Without a demangler the names lose their types."""
    found = (frame.function for frame in _frames(traces) if frame.function and _SYMBOL().fullmatch(frame.function))
    symbols = tuple(dict.fromkeys(found))[:MOST_SYMBOLS]
    if not symbols:
        return traces
    names = dict(zip(symbols, _demangle(symbols), strict=True))

    def renamed(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
        return tuple(f._replace(function=names[f.function]) if f.function in names else f for f in frames)

    return [
        t._replace(frames=renamed(t.frames), others=tuple(s._replace(frames=renamed(s.frames)) for s in t.others))
        for t in traces
    ]


@lru_cache(64)
def _demangle(symbols: tuple[str, ...]) -> list[str]:
    import shutil
    import subprocess

    for program in filter(None, map(shutil.which, DEMANGLERS)):
        try:
            done = subprocess.run(
                [program],
                input="\n".join(symbols) + "\n",
                capture_output=True,
                timeout=DEMANGLE_SECONDS,
                check=True,
                encoding="utf-8",
                errors="replace",
            )
        except (OSError, subprocess.SubprocessError):
            continue
        if len(names := done.stdout.splitlines()) == len(symbols):
            return names
    return [plain_name(symbol) for symbol in symbols]


def local_path(file: str, roots: Sequence[Path]) -> Path | None:
    """Find a frame's file: under a root by the longest end of its path, or else where the log says."""
    path = _slashed(file)
    parts = [part for part in os.path.normpath(path).split("/") if part not in ("", ".", "..")]
    # A library's `utils.py` is not the checkout's, so at least its path within the package must agree.
    known_root = _ROOT().match(path)
    shortest = len(path[known_root.end() :].split("/")) if known_root else 1
    ends = [parts[first:] for first in range(len(parts) - shortest + 1)]
    candidates = [*(root.joinpath(*end) for end in ends for root in roots), Path(path)]
    return next((candidate for candidate in candidates if os.path.isfile(candidate)), None)
