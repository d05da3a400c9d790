"""Picks the few lines of a failed step that are most likely to say why it failed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from explorer.evidence.builds import machine, ranking
from explorer.evidence.builds.ranking import STRONG
from explorer.patterns import lazy

MOST_LINES = (9, 5, 4)
"""For the best passage, the second and the third."""
LAST_LINES = 4
NEAR = 25
"""How many lines before the step's end count as its last words."""
_UNDER_HEADING = 6.0
_AT_THE_END = 2.5
_LEAST = 1.2

_VALUES = lazy(r"[^\s/]*/\S*|\d+|'[^' ]*'")
_NINJA_GOES_ON = lazy(r"\s*(?:\[\d+/\d+\] |ninja: )")


class Passage(NamedTuple):
    best: int
    lines: list[int]
    """The indexes of the lines to show, in order."""
    score: float


def passages(lines: Sequence[str]) -> list[Passage]:
    """Return passages that do not overlap, best first."""
    spoken = [at for at, line in enumerate(lines) if line.strip() and not ranking.is_filler(line)]
    shapes = {at: _shape(lines[at]) for at in spoken}
    scores = _scores(lines, shapes)
    found: list[Passage] = []
    shown: set[int] = set()
    said: set[str] = set()
    for at in _candidates(_weights(spoken, scores, shapes), scores, set(spoken[-NEAR:])):
        if len(found) == len(MOST_LINES):
            break
        if at not in shown and shapes[at] not in said and not (found and _adds_little(at, scores[at], found[0])):
            found.append(Passage(at, _around(lines, at, scores, shown, MOST_LINES[len(found)]), scores[at]))
            shown.update(found[-1].lines)
            said.update(shapes.get(each, "") for each in found[-1].lines)
    if not found:
        last = _last_words(lines, spoken[-4 * NEAR :])[-2 * LAST_LINES :]
        # Where every line only says that something failed, the first says most.
        only = spoken[-2 * LAST_LINES :]
        return [Passage(last[-1], last, 0.0)] if last else [Passage(only[0], only, 0.0)] if only else []
    return found


def rest_of_ending(lines: Sequence[str], found: Sequence[Passage]) -> list[int]:
    """Return the step's last words and last complaints that no passage holds.

    A cause in words that the ranking does not know is most often there. Where the best passage is a clear error that
    ends the step, only the complaints are worth reading.
    """
    said = {_shape(lines[at]) for passage in found for at in passage.lines}
    near = _last_words(lines, range(len(lines))[-8 * NEAR :])[-NEAR:]
    is_clear = found and found[0].score >= STRONG and not set(near[-LAST_LINES:]).isdisjoint(found[0].lines)
    complaints = [at for at in near if ranking.score(lines[at]) > _LEAST and _shape(lines[at]) not in said]
    last = sorted({*complaints[-LAST_LINES:], *([] if is_clear else near[-2 * LAST_LINES :])})
    latest = {_shape(lines[at]): at for at in last if not ranking.is_routine(lines[at])}
    return sorted(at for shape, at in latest.items() if shape not in said)


def _shape(line: str) -> str:
    """Return what lines have in common that differ only in their numbers, paths and quoted words."""
    return _VALUES().sub("0", line[: ranking.LONGEST_LINE]).strip()


def _candidates(weights: dict[int, float], scores: dict[int, float], near_end: set[int]) -> list[int]:
    """Return the lines that may head a passage, best first. A clear error near the end is second at worst."""
    ranked = sorted(weights, key=lambda at: -weights[at])
    least = max(_LEAST / 2, max(weights.values(), default=0) / 2.5)
    heavy = [at for at in ranked if weights[at] >= least]
    return heavy[:1] + [at for at in ranked if at in near_end and scores[at] >= STRONG][:1] + heavy[1:]


def _adds_little(at: int, score: float, best: Passage) -> bool:
    """A much vaguer line is worth showing only if the step got past the best one."""
    return score < best.score / 2 and (at < best.best + NEAR or best.score >= ranking.VERDICT)


def fault_in(line: str) -> str | None:
    """Name the fault of the machine that a line reports, unless it is only a warning or a command."""
    fault = machine.fault(line[: ranking.LONGEST_LINE].strip())
    return None if not fault or ranking.is_routine(line) else fault


def _scores(lines: Sequence[str], shapes: dict[int, str]) -> dict[int, float]:
    """Score each shape of line once. What follows a heading such as `Failures:` gains by it."""
    by_shape: dict[str, tuple[float, bool]] = {}
    scores: dict[int, float] = {}
    headed = False
    for at, shape in shapes.items():
        line = lines[at]
        if shape not in by_shape:
            value = ranking.score(line)
            if fault_in(line):
                value = max(value, STRONG) + 3
            by_shape[shape] = value, bool(value) and ranking.is_heading(line)
        value, heading = by_shape[shape]
        if headed and not ranking.is_routine(line) and not ranking.is_consequence(line):
            value = max(value, min(value + _UNDER_HEADING, ranking.VERDICT))
        if value:
            scores[at] = value
        headed = heading
    for at in _last_words(lines, list(shapes)[-NEAR:])[-LAST_LINES:]:
        if scores.get(at, 0) > _LEAST and scores[at] < STRONG:
            scores[at] = min(scores[at] + _AT_THE_END, STRONG - 1)
    for at in [at for at in scores if _is_ninjas(lines[at])]:
        if output := _ninja_output(lines, at):
            scores[at], scores[output[-1]] = ranking.VAGUE, max(scores.get(output[-1], 0), STRONG - 1)
    # A numbered list may be of skipped tests. One whose first item has an error under it is of failures.
    for at in scores:
        if lines[at].lstrip().startswith("1) ") and any(scores.get(at + step, 0) >= STRONG for step in range(1, 5)):
            scores[at] = max(scores[at], ranking.VERDICT)
    return scores


def _weights(spoken: list[int], scores: dict[int, float], shapes: dict[int, str]) -> dict[int, float]:
    """A line gains from those that follow it, and loses by being repeated or far from the end, a vague one most."""
    repeats = Counter(shapes.values())
    weights = {}
    for number, at in enumerate(spoken):
        if (value := scores.get(at, 0.0)) > _LEAST:
            far = (len(spoken) - number) / NEAR
            nearness = (1 + far) ** -(0.08 if value >= ranking.VERDICT else 0.3 if value >= STRONG else 0.35)
            support = max((scores.get(near, 0.0) for near in spoken[number + 1 : number + 4]), default=0.0)
            weights[at] = (
                (value + support / 4) * nearness * repeats[shapes[at]] ** -(0.05 if value >= ranking.VERDICT else 0.2)
            )
    # Later failures often follow from the first.
    if (first := next((at for at in weights if scores[at] >= ranking.VERDICT), None)) is not None:
        weights[first] *= 1.25
    return weights


def _last_words(lines: Sequence[str], spoken: Iterable[int]) -> list[int]:
    return [at for at in spoken if ranking.says_something(lines[at])]


def _around(lines: Sequence[str], best: int, scores: dict[int, float], shown: set[int], most: int) -> list[int]:
    """Return a line with the heading above it and what goes on from it, but for blank lines and long stacks."""
    for at in range(max(0, best - NEAR), best):
        if _is_ninjas(lines[at]) and (output := _ninja_output(lines, at))[-1:] == [best]:
            return [each for each in (at, *output[1 - most :]) if each not in shown]
    chosen = [*_above(lines, best, scores, shown), best]
    margin = min(_indent(lines[at]) for at in chosen)
    is_item = ranking.is_numbered(lines[best])
    frames = blanks = plain = 0
    for at in range(best + 1, min(len(lines), best + 40)):
        line = lines[at]
        if len(chosen) >= most or at in shown or blanks > 2:
            break
        if line.startswith("--- ") and any(below.startswith("+++ ") for below in lines[at + 1 : at + 2]):
            return chosen + _changed_lines(lines, at + 2)[: most - len(chosen)]
        if not line.strip() or (ranking.is_filler(line) and "^" not in line and not any(map(str.isdigit, line))):
            blanks += 1
            continue
        if at == best + 1 and _is_ninjas(lines[best]):
            continue
        inside = _indent(line) > margin
        if ranking.is_frame(line):
            frames += 1
            chosen += [at] * (frames <= 2)
            continue
        if ranking.is_service(line) or (ranking.is_consequence(line) and not (inside and ranking.is_heading(line))):
            break
        if not inside and ranking.is_routine(line) and at not in scores and not (at == best + 1 and is_item):
            break
        if line.strip() == lines[chosen[-1]].strip():
            continue
        if not inside and at not in scores:
            plain += 1
            if plain > 3 or (blanks and len(chosen) > 2):
                break
        chosen.append(at)
        blanks = 0
    return chosen


def _changed_lines(lines: Sequence[str], start: int) -> list[int]:
    """Return what the body of a unified diff removes and adds."""
    body = takewhile(lambda at: lines[at].startswith((" ", "+", "-", "@@")), range(len(lines))[start : start + NEAR])
    return [at for at in body if lines[at][0] in "+-"]


def _above(lines: Sequence[str], best: int, scores: dict[int, float], shown: set[int]) -> list[int]:
    """Take up to three lines that look like errors too, that it is indented under, or that begin its paragraph."""
    first = best
    for at in range(best - 1, max(-1, best - 4), -1):
        line = lines[at]
        if at in shown or ranking.is_filler(line) or ranking.is_routine(line) or ranking.is_consequence(line):
            break
        if at in scores or _indent(line) < _indent(lines[first]) or at == 0 or ranking.is_filler(lines[at - 1]):
            first = at
    return list(range(first, best))


def _is_ninjas(line: str) -> bool:
    """Ninja names what it failed to make, repeats the command, and then shows its output."""
    return line.lstrip().startswith("FAILED: ")


def _ninja_output(lines: Sequence[str], failed: int) -> list[int]:
    """Return what a command of Ninja's said, if that was little."""
    following = range(failed + 2, min(len(lines), failed + 2 + NEAR))
    stop = next((at for at in following if _NINJA_GOES_ON().match(lines[at])), 0)
    return _last_words(lines, range(failed + 2, stop))


def _indent(line: str) -> int:
    line = ranking.without_level(line)
    return len(line) - len(line.lstrip())
