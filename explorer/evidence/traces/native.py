"""What the readers of crashes share: signals, C++ names and numbered frames."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from explorer.evidence.wording import after, base_name
from explorer.model.evidence import Frame, Stack, Trace
from explorer.patterns import lazy

LONGEST_FRAME = 8000
LONGEST_PREAMBLE = 20_000
"""The most text between a crash's first line and its first frame."""

# Linux's numbers, whatever system reads the log.
_SIGNALS = {2: "INT", 3: "QUIT", 4: "ILL", 5: "TRAP", 6: "ABRT", 7: "BUS", 8: "FPE", 9: "KILL", 11: "SEGV", 15: "TERM"}
_MACHINERY = lazy(
    r"(?:__GI_|__libc_|_*pthread_kill|__interceptor_|___interceptor_|__(?:[almt]|ub|hwa)san|__sanitizer|__cxa_|__cxx"
    r"|__gnu_cxx::|_Unwind_|__assert|__kernel_|__restore_rt|_sigtramp|_*(?:mem|str)(?:cpy|move|set|cmp|len)|std::"
    r"|testing::|google::|absl::(?:\w+::)?(?:\w+_internal|Abs[lL]Failure|WriteStack|WriteFailure)|llvm::sys::"
    r"|llvm::(?:report_fatal_error|llvm_unreachable)|(?:tsl|tensorflow)::(?:CurrentStackTrace|internal::Log|testing::)"
    r"|c10::(?:Error::|detail::torch(?:Check|Internal))|_?Py[A-Z_]|_ctypes|ffi_call|faulthandler|pybind11::"
    r"|operator (?:new|delete)|(?:\w+::)*\w*SignalHandler$"
    r"|(?:abort|raise|gsignal|kill|killpg|_start|start_thread|clone3?|malloc|calloc|realloc|c?free)$)"
)
_SYSTEM_MODULE = lazy(
    r"lib(?:c|m|pthread|stdc\+\+|c\+\+|gcc_s|[atl]san|ubsan|ffi|python[\d.]*)[.-]|linux-vdso|python[\d.]*$"
)
_SYSTEM_FILE = lazy(r"sysdeps/|libsanitizer/|compiler-rt/|^/usr/include/|^\./(?:nptl|stdlib|assert|malloc|libio)/")
_TRAMPOLINES = ("__kernel_rt_sigreturn", "__restore_rt", "_sigtramp", "<signal handler called>")
_LENGTH = lazy(r"\d{1,4}")
_MANGLED = lazy(r"__?Z(?:Z?N[rVKRO]*|L)?(St|S[absiod])?")
_BRACKETED = lazy(r"<[^<>]*>|\[abi:\w+\]")
_TYPE_WORDS = frozenset(("void", "bool", "int", "auto", "unsigned", "long", "float", "double", "char", "operator"))
_NUMBER = lazy(r"(?<!\S)#(\d{1,6})\s+")
_ADDRESS = lazy(r"0x[0-9a-fA-F]+ ?(?:in )?")
_WHERE = lazy(
    r"(?<!\S)(?:([^\s(]\S{0,999}?):(\d{1,9})(?::\d+)?(?!\S)|<null>(?= \())?"
    r"(?: ?\((?:(\S{1,999})\+0x\w+|<unknown module>)\))?"
    r"(?<=\S)(?: \(BuildId: \w+\))?(?!\S)"
)
_TITLE_LENGTH = 160
_NESTING = 12


class Part(NamedTuple):
    """One piece of what a dying process prints."""

    role: Literal["reason", "stack", "report", "warning"]
    """A `reason` says why it aborts and a `stack` where. A `report` is both, and a `warning` lets it go on."""
    trace: Trace
    end: int


def signal_name(number: int) -> str:
    return f"SIG{_SIGNALS[number]}" if number in _SIGNALS else f"signal {number}"


@lru_cache(4096)
def plain_name(function: str) -> str:
    """Return a function's qualified name without its types, from either its mangled or its readable form."""
    if mangled := _MANGLED().match(function):
        parts, at = ["std"] if mangled[1] else [], mangled.end()
        while length := _LENGTH().match(function, at):
            at = length.end() + int(length[0])
            parts.append(function[length.end() : at])
        if parts and function[at : at + 1] in ("C", "D"):
            parts.append("~" * (function[at] == "D") + parts[-1])
        return "::".join(part for part in parts if not part.startswith("_GLOBAL__N")) or function
    name = function.replace("(anonymous namespace)::", "")
    for _ in range(_NESTING):
        name = _BRACKETED().sub("", name)
    name = name.partition("(")[0].strip()
    return (name if name.startswith("operator ") else name.rpartition(" ")[2]) or function


def is_machinery(frame: Frame) -> bool:
    """Say whether a native frame belongs to a handler, a runtime or a test framework."""
    return bool(
        (frame.function and (frame.function in _TRAMPOLINES or _MACHINERY().match(plain_name(frame.function))))
        or (frame.module and _SYSTEM_MODULE().match(base_name(frame.module)))
        or (frame.file and _SYSTEM_FILE().search(frame.file))
    )


def handler_depth(frames: tuple[Frame, ...]) -> int:
    """Return how many of the innermost frames ran after the signal."""
    depths = [depth for depth, frame in enumerate(frames, 1) if frame.function in _TRAMPOLINES]
    return depths[-1] if depths else 0


def symbols(flat: str) -> Iterator[str]:
    """Split squeezed text into C++ names, which may hold spaces."""
    words: list[str] = []
    depth = 0
    for word in flat.split():
        if words and depth <= 0 and words[-1] not in _TYPE_WORDS and word != "const":
            yield " ".join(words)
            words, depth = [], 0
        words.append(word)
        depth += word.count("(") - word.count(")")
        if "operator" not in word:
            depth += word.count("<") - word.count(">")
    if words:
        yield " ".join(words)


def bodies(text: str, head: re.Pattern[str], start: int, end: int) -> Iterator[tuple[re.Match[str], str, bool]]:
    """Yield each frame's head, the squeezed text up to the next head, and whether it is the last."""
    found = head.search(text, start, min(end, start + LONGEST_PREAMBLE))
    while found:
        reach = min(end, found.end() + LONGEST_FRAME)
        following = head.search(text, found.end(), reach)
        yield found, after(text, found.end(), LONGEST_FRAME, following.start() if following else reach), not following
        found = following


def symbolized(body: str) -> tuple[Frame, str]:
    """Read a frame as LLVM's symbolizer prints it. Return it and the text that follows it."""
    address = _ADDRESS().match(body)
    body = body[address.end() if address else 0 :]
    where = next((found for found in _WHERE().finditer(body) if found[0]), None)
    if not where:
        function = next(symbols(body), "")
        return Frame(None, None, function or None), body[len(function) :]
    function = body[: where.start()].strip().replace("<null>", "")
    line = int(where[2]) if where[2] else 0
    return Frame(where[1] if line else None, line or None, function or None, module=where[3]), body[where.end() :]


def numbered_stacks(
    text: str, start: int, end: int, frame: Callable[[str], tuple[Frame, str]] = symbolized
) -> tuple[list[Stack], int]:
    """Read `#0 ... #1 ...` stacks, each titled by the text before it. Return them and where the last frame is."""
    stacks: list[tuple[str, list[Frame]]] = []
    title, last, previous = "", start, -1
    for head, body, _ in bodies(text, _NUMBER(), start, end):
        if not stacks:
            title = after(text, start, LONGEST_PREAMBLE, head.start())
        if not stacks or int(head[1]) <= previous:
            stacks.append((title.strip().rstrip(":")[-_TITLE_LENGTH:], []))
        found, title = frame(body)
        stacks[-1][1].append(found)
        last, previous = head.end(), int(head[1])
    return [Stack(title, tuple(frames)) for title, frames in stacks], last
