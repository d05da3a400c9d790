"""pytest's node ids, which may hold spaces, brackets and dashes, and the titles that its reports give them."""

import re

from explorer.patterns import lazy

LONGEST_ID = 4000
SPACED = rb"(?:(?![A-Z]{4,9} )[\w.][\w./\\()-]{0,200} ){0,6}"
"""The words of a path with spaces in it, up to the last space."""
NAMED_CASE = rb"[^\s\[=]{1,2000}(?:=|\[[^\s\]]{0,200}\]_)(?:, |\S){0,2000}"
"""absltest's, as in `testDot_shape=f32[2,3]_axes=(0, 1)`. Its brackets are not pytest's."""
_NAMED_CASE = lazy(NAMED_CASE)
_PLAIN = lazy(rb"[^\s\[]{1,2000}")
_BRACKET = lazy(rb"[\[\]\n]| [^\s:\[\]]{1,300}\.py::| \(fixtures used: ")
_TITLE = lazy(r"(?:ERROR (?:at (?:setup|teardown) of|collecting) |\[doctest\] )?(.*)", re.DOTALL)
_SUBTEST = lazy(r" (?:\[|\((?:[^\s=]{1,200}=|<subtest>))")
_FRAME = lazy(rb'File "([^"\n]{1,1000})", line \d{1,9}(,?) in (test\w{0,300})')


def id_end(text: bytes, at: int) -> int:
    """Return where the node id that continues at `at` ends: after the bracket that closes its parameters."""
    if named := _NAMED_CASE().match(text, at):
        return named.end()
    plain = _PLAIN().match(text, at)
    end = plain.end() if plain else at
    if text[end : end + 1] != b"[":
        return end
    depth, first, balanced = 0, 0, 0
    for bracket in _BRACKET().finditer(text, end, end + LONGEST_ID):
        if bracket[0] not in b"[]":
            break
        depth += 1 if bracket[0] == b"[" else -1
        if bracket[0] == b"]" and not text[bracket.end() : bracket.end() + 1].strip():
            if depth < 0:  # a parameter holds a lone bracket
                return bracket.end()
            first, balanced = first or bracket.end(), balanced or (0 if depth else bracket.end())
            if balanced and text.startswith(b" - ", bracket.end()):
                break
    return balanced or first or end


def stem_of(subject: str) -> str:
    """Return as much of a name as `id_end` takes. Only a report's title shows the rest of one with spaces in it."""
    name = subject.encode()
    return name[: id_end(name, 0)].decode()


def as_listed(node: str) -> str:
    """Return as much of a node id as is read from its line in the short summary."""
    path, colons, name = node.partition("::")
    return path + colons + stem_of(name) if " " in name else node


def without_subtest(subject: str) -> str:
    """Return a report's subject without a subtest's message and parameters."""
    stem = stem_of(subject)
    return stem if _SUBTEST().match(subject, len(stem)) else subject


def key_of(name: str | bytes) -> str:
    """Return a node id from its path's last space on, since a progress line does not always show where it begins."""
    path, colons, rest = (name if isinstance(name, str) else name.decode(errors="replace")).partition("::")
    return " ".join((path.rpartition(" ")[2] + colons + rest).split())


def title_of(node: str) -> str:
    """Return the title of a test's report: its id without the file, and with dots between classes."""
    name, bracket, parameters = (node.partition("::")[2] or node).partition("[")
    return " ".join((name.replace("::", ".") + bracket + parameters).split())


def subject_of(title: str) -> str:
    """Return a report's title without the words that say which phase failed."""
    match = _TITLE().match(" ".join(title.split()))
    assert match
    return match[1]


def id_from(path: str, subject: str) -> str:
    name = subject.partition("[")[0].partition(" ")[0]
    return f"{path}::{name.replace('.', '::')}{subject[len(name) :]}"


def id_from_stack(stack: bytes, root: bytes) -> bytes | None:
    """Name a test that was only a dot from the outermost test in a stack."""
    frames = _FRAME().findall(stack)
    if not frames:
        return None
    # faulthandler has no comma before `in`, and prints the innermost frame first.
    path, _, function = frames[0 if frames[0][1] else -1]
    inside = root and path.startswith(root) and path[len(root) : len(root) + 1] in (b"/", b"\\")
    return bytes((path[len(root) + 1 :] if inside else path) + b"::" + function)
