"""Says why a step failed when no test or known error does: a linter's lines, a fault of the machine, or a guess."""

from collections.abc import Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from explorer.evidence.builds import describe, diagnostics, guess, machine, ranking
from explorer.evidence.builds.diagnostics import Diagnostic
from explorer.evidence.builds.excerpts import WIDTH, excerpt, fitting_end
from explorer.evidence.builds.flattened import is_flat, with_lines
from explorer.evidence.builds.guess import Passage
from explorer.evidence.wording import MASK, digest, squeeze, symptom
from explorer.model.evidence import Symptom
from explorer.model.jobs import Mark, Says, Step
from explorer.model.runs import Span
from explorer.patterns import lazy
from explorer.text import one_line

KIND = "step"
LONGEST_STEP = 2 << 20
"""How much of a step's end is read."""
_NEAR_END = 6
"""An error with so many lines after it, consequences aside, may not be what ended the step."""
_LONGEST_COMMAND = 60
_TIMED_OUT = 124
"""The exit status of timeout(1)."""
_FAULTS = {_TIMED_OUT: "time limit", 137: machine.KILLED, -9: machine.KILLED}

_ECHO = lazy(r"(?:\$|\++) (\S.*)")
_NOISE = lazy(r"^(?:\W*\d[\d:.,/TZ-]*\W+)+|(?<!\S)(?:[A-Za-z]:)?[\w.~@+-]*(?:[/\\][\w.@+-]+)*[/\\](?=\w)")
"""A title leaves out the time or number that begins a line, and the folders of its paths."""
_VARYING = lazy(r"(?<![\w.])(?:0x\w+|[0-9a-f]{7,}|\d+(?:[.:]\d+)*m?s?)(?!\w|\.\w)")
_EXIT = lazy(r"exit ([1-9]\d{0,2})")
_VIEWERS = ("cat", "tail", "head", "grep", "sed", "awk", "echo", "printf", "tee", "dmesg", "journalctl")
"""Commands that print the errors of others."""
_LAST_WORDS = ("fatal: ", "curl: (", "error: ", "Error: ")
"""Running programs log network errors too, but not in these words."""


class Cause(NamedTuple):
    spans: list[Span]
    """Offsets in the text that was read, best first."""
    symptom: Symptom


class _Text:
    def __init__(self, text: bytes) -> None:
        raw = (with_lines(text, vague=True) if is_flat(text) else text).split(b"\n")
        # Travis's timer follows at once on a last line that was not ended.
        self.lines = [line.partition(b"travis_time:")[0].decode(errors="replace") for line in raw]
        self._starts = [min(start, len(text)) for start in accumulate((len(line) + 1 for line in raw), initial=0)]

    def span(self, first: int, stop: int) -> Span:
        return self._starts[first], self._starts[stop]

    def ends_at(self, stop: int, most: int = _NEAR_END) -> bool:
        """Say whether fewer than `most` lines with something new to say follow."""
        return len(list(islice(filter(ranking.says_something, self.lines[stop:]), most))) < most

    def errors(self, found: Sequence[Diagnostic]) -> list[Cause]:
        return [Cause([self.span(each.first, each.stop)], describe.evidence(each).symptom) for each in found]

    def fault(self, name: str, at: int, shown: list[int]) -> Cause:
        found = machine.fault_symptom(name, excerpt(self.lines, [shown]), self.lines[at])
        return Cause([self.span(shown[0], shown[-1] + 1)], found)


def causes(output: bytes, step: Step) -> list[Cause]:
    text, verdict = _Text(output), step.verdict
    lines = text.lines
    if verdict and verdict.line.endswith(f" exited with {verdict.status}."):
        # Travis quotes the whole command in its verdict, however many lines that takes.
        last = range(max(0, len(lines) - _LONGEST_COMMAND), len(lines))
        del lines[max((at for at in last if 'The command "' in lines[at]), default=len(lines)) :]
    if verdict and (verdict.says is Says.STOPPED or (step.sure and verdict.status == _TIMED_OUT)):
        return [_stopped(text, verdict)]
    passages = guess.passages(lines)
    best = passages[0] if passages else Passage(0, [], 0.0)
    if errors := _errors(text, best, sure=step.sure):
        return text.errors(errors)
    for at in best.lines:
        if (fault := guess.fault_in(lines[at])) and text.ends_at(at + 1):
            return [text.fault(fault, at, best.lines)]
    if not step.sure and not _looks_failed(lines, best, verdict):
        return []
    if verdict and verdict.status in _FAULTS:
        return [_stopped(text, verdict)]
    return [_guessed(text, passages, step)]


def last_words(output: bytes) -> list[Cause]:
    """Read the end of a log in which nothing says that a step failed. Only what leaves no doubt is a cause there."""
    text = _Text(output)
    spoken = (at for at in reversed(range(len(text.lines))) if ranking.says_something(text.lines[at]))
    last = list(islice(spoken, 3 * _NEAR_END))
    if last and (fault := guess.fault_in(line := text.lines[last[0]])):
        return (
            [text.fault(fault, last[0], last[:1])] if fault != machine.NETWORK or line.startswith(_LAST_WORDS) else []
        )
    if not any(diagnostics.error_at(text.lines, at, failed=True) for at in last):
        return []
    found = [each for each in diagnostics.errors(text.lines, failed=True) if not each.certain]
    named = any(describe.RULE_CODE().match(each.said) for each in found)
    return text.errors(found) if named and text.ends_at(found[-1].stop, 3) else []


def failed_echo(output: bytes) -> Mark | None:
    """Return the last command that `set -x` echoed at the end of a log, if that or its last line says that it failed.

    Nothing else says so, and commands that pass print the word "error" too, so only a clear one will do.
    """
    start = output.rfind(b"\n+ ") + 1
    if not output.startswith(b"+ ", start):
        return None
    echo, _, said = output[start:].partition(b"\n")
    command = echo[2:].decode(errors="replace").strip()
    mark = Mark(Says.ECHOED, start, start + len(echo), command=command[:WIDTH])
    if exited := _EXIT().fullmatch(command):
        return mark._replace(says=Says.GAVE_UP, command="", status=int(exited[1]))
    program = command.partition(" ")[0].rpartition("/")[2]
    lines = reversed(said.decode(errors="replace").split("\n"))
    last = next((line for line in lines if ranking.says_something(line) and not line[0].isspace()), "")
    return mark if program not in _VIEWERS and ranking.is_clear_error(last, program) else None


def _errors(text: _Text, best: Passage, *, sure: bool) -> list[Diagnostic]:
    """A line with a place and no word for an error is one if it is the step's likeliest, or its last."""
    found = list(diagnostics.errors(text.lines, failed=True))
    clear = best.score >= ranking.STRONG
    if (sure or clear) and any(error.first <= best.best < error.stop for error in found):
        return found
    return found if found and sure and not clear and text.ends_at(found[-1].stop) else []


def _looks_failed(lines: list[str], best: Passage, verdict: Mark | None) -> bool:
    last = [line for line in lines[-20:] if not ranking.is_filler(line)][-2:]
    return best.score >= ranking.LIKELY or (not verdict and any(map(ranking.only_says_failed, last)))


def _stopped(text: _Text, verdict: Mark) -> Cause:
    """The verdict is the cause, and the last output shows what was running."""
    lines = text.lines
    last = range(max(0, len(lines) - 200), len(lines))
    shown = [at for at in last if not ranking.is_filler(lines[at]) and verdict.line not in lines[at]]
    shown = shown[-2 * guess.LAST_LINES :]
    said = verdict.line + (f"\n\nThe last output before it:\n{excerpt(lines, [shown])}" if shown else "")
    name = machine.service_fault(verdict.line) or _FAULTS.get(verdict.status or 0, "CI stopped the job")
    return Cause([text.span(shown[0] if shown else 0, len(lines))], machine.fault_symptom(name, said, verdict.line))


def _guessed(text: _Text, passages: list[Passage], step: Step) -> Cause:
    lines, verdict = text.lines, step.verdict
    best = passages[0].best if passages else 0
    echoes = (echo[1] for line in reversed(lines[:best]) if (echo := _ECHO().match(line)))
    command = one_line(step.command or next(echoes, ""), 100)
    name = f"`{command}`" if command else "the step"
    if not verdict:
        ending = f"the log ends during {name}, with no verdict"
    else:
        ending = f"{name} exited with {verdict.status}" if verdict.status else f"{name} failed"
    if passages and (passages[0].score or not command):
        title = "Guess: " + _VARYING().sub(MASK, _NOISE().sub("", squeeze(lines[best][:WIDTH])))
    else:
        title = f"Failed step: {command or 'no output'}"
    shown = excerpt(lines, [passage.lines for passage in passages])
    reason = "A step failed, and the lines that look most like its cause have the same wording. This is a guess."
    guessed = f"These lines are a guess at why {ending}." if verdict else f"These lines are a guess: {ending}."
    spans = [text.span(passage.lines[0], passage.lines[-1] + 1) for passage in passages] or [text.span(0, len(lines))]
    if last := fitting_end(lines, guess.rest_of_ending(lines, passages)):
        shown += f"\n\nAlso near the step's end:\n{excerpt(lines, [last])}"
        spans.append(text.span(last[0], last[-1] + 1))
    message = f"{shown}\n\n{guessed}" if shown else f"With no output, {ending}."
    return Cause(spans, symptom(KIND, title, reason, "", digest(squeeze(shown)))._replace(message=message))
