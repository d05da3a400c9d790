"""oneDNN's benchdnn: a line for each of the first wrong elements of a tensor, then its statistics and the verdict."""

from explorer.evidence.mismatches.gtest import STREAMED
from explorer.evidence.mismatches.report import COUNT, REAL, Brief, Form, Report, ending_at, headline, integers
from explorer.model.mismatch import WRONG, Cells, Mismatch
from explorer.model.numbers import parse_number
from explorer.patterns import lazy

_PLACE = rf"\[ *({COUNT})\](\[\w{{1,30}}\]|)\[([\d:]{{1,200}})\]"
_LINE_START = lazy(rf"{_PLACE}\s\Z")
_LINE = lazy(rf"\s*{_PLACE}\sexp_f32: *{REAL} exp: *({REAL}) got: *({REAL}) diff: *{REAL} rdiff: *{REAL}")
_STATISTICS = lazy(rf"\s*\[COMPARE_STATS\]\S* trh= *{REAL} (?:err_)?max_diff: *({REAL}) (?:err_)?max_rdiff: *({REAL})")
_VERDICT = lazy(
    rf"[^\[]{{0,300}}?(?:\[PRIM_REF\][^\[]{{0,9}}\[INFO\][^\[]{{0,2000}}?)?\(errors:({COUNT}) total:({COUNT})\)"
)
_NOTE = "benchdnn's threshold is relative, or absolute near zero, and each kind of primitive has its own exceptions."


def _find(text: str, at: int) -> Report | None:
    if not (start := ending_at(_LINE_START(), text, at, 260)):
        return None
    lines, end = [], start.start()
    while (line := _LINE().match(text, end)) and line[2] == start[2]:
        lines.append(line)
        end = line.end()
    if not lines:
        return None
    lines.sort(key=lambda line: int(line[1]))  # threads print them in any order
    statistics = _STATISTICS().match(text, end)
    end = statistics.end() if statistics else end
    # The verdict counts all the tensors of a case together.
    alone = text.find("exp_f32:", max(0, start.start() - 400), start.start()) < 0
    verdict = _VERDICT().match(text, end) if alone else None
    count, total = verdict.groups() if verdict else (None, None)
    index = [integers(line[3]) for line in lines]
    mismatch = Mismatch(
        "benchdnn",
        "unknown",
        "got",
        "exp",
        mismatched=int(count) if count else None,
        total=int(total) if total else None,
        max_abs=parse_number(statistics[1]) if statistics else None,
        max_rel=parse_number(statistics[2]) if statistics else None,
        cells=Cells(index, [line[5] for line in lines], [line[4] for line in lines], bytes([WRONG]) * len(lines)),
        complete=count == str(len(lines)),
        notes=(_NOTE,),
        offset=start.start(),
        rounding=STREAMED,
    )
    message = headline(count, total, start[2].strip("[]"), statistics[1] if statistics else None)
    return Brief(text, end, "benchdnn mismatch", message, mismatch)


FORMS = (Form("exp_f32:", _find),)
