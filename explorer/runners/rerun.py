"""The shell command that runs one failure again."""

import re
import shlex
from collections.abc import Sequence

from explorer.patterns import lazy
from explorer.scan.runner import Runner, Subject

DOTTED_NAME = re.compile(r"\w[\w.]*")
_PRINTED = lazy(
    r"from the base repo dir:\s+((?:PYTORCH_\w{1,80}=\w{1,80} ){0,9}python \w[\w./-]{0,500}\.py \w[\w.]{0,500})(?!\S)",
    re.ASCII,
)
"""PyTorch's tests add their command to their messages. Only plain words are taken from the log."""
_REGEX_SPECIAL = re.compile(r"[\\^$.\[\]()*+?|{}]")
_WITH_VALUE = re.compile(r"--[a-z_-]+=|[A-Z_]+_FILTER=")


def rerun(subject: Subject, runner: Runner, outermost: Runner) -> str | None:
    """Return a command for a POSIX shell, or None when the log does not give enough."""
    subject = subject._replace(test=_intact(subject.test), entry=_intact(subject.entry))
    if words := outermost.rerun_inner(subject, runner) or runner.rerun(subject):
        return " ".join(map(_quoted, words))
    printed = _PRINTED().search(subject.text)
    return " ".join(printed[1].split()) if printed else None


def rerun_rest(tests: Sequence[str], crashed: str | None, runner: Runner) -> str | None:
    """Return a command that runs some tests again, with those around them, and leaves out one that crashed."""
    words = runner.rerun_without(tests, crashed) if crashed and all(map(_intact, [crashed, *tests])) else None
    return " ".join(map(_quoted, words)) if words else None


def exactly(name: str) -> str:
    """Return a regular expression that matches only this name."""
    return "^" + _REGEX_SPECIAL.sub(r"\\\g<0>", name) + "$"


def _intact(name: str | None) -> str | None:
    """Drop a name whose real letters are lost: a filter that matches nothing would look like a pass."""
    return name if name and name.isprintable() and "\ufffd" not in name else None


def _quoted(word: str) -> str:
    """Quote only an option's value, as a person would."""
    option = _WITH_VALUE.match(word)
    return option[0] + shlex.quote(word[option.end() :]) if option else shlex.quote(word)
