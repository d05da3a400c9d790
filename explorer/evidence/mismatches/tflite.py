"""TFLite's test driver: one line for each wrong element of an output, with its flat index."""

from explorer.evidence.mismatches.gtest import STREAMED
from explorer.evidence.mismatches.report import COUNT, GAP, REAL, Brief, Form, Report, ending_at
from explorer.model.mismatch import WRONG, Cells, Mismatch
from explorer.patterns import lazy
from explorer.text import counted

_LINE_START = lazy(rf"index {COUNT}: got {REAL}\Z")
_LINE = lazy(rf"{GAP}index ({COUNT}): got ({REAL}), but expected ({REAL})")


def _find(text: str, at: int) -> Report | None:
    start = ending_at(_LINE_START(), text, at, 80)
    if start is None:
        return None
    index: list[tuple[int]] = []
    lhs, rhs, end = [], [], start.start()
    # An index that does not rise belongs to the next output.
    while (line := _LINE().match(text, end)) and (not index or int(line[1]) > index[-1][0]):
        index.append((int(line[1]),))
        lhs.append(line[2])
        rhs.append(line[3])
        end = line.end()
    if not index:
        return None
    mismatch = Mismatch(
        "tflite",
        "unknown",
        "got",
        "expected",
        cells=Cells(index, lhs, rhs, bytes([WRONG]) * len(index)),
        notes=("TFLite prints flat indices, and neither the shape nor its thresholds.",),
        offset=start.start(),
        rounding=STREAMED,
    )
    message = f"{counted(len(index), 'wrong element')}, first at [{index[0][0]}]: got {lhs[0]}, expected {rhs[0]}"
    return Brief(text, end, "TFLite output mismatch", message, mismatch)


FORMS = (Form(", but expected ", _find),)
