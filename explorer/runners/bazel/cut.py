"""A Bazel console that begins inside an attempt: a footer that no banner came before."""

from explorer.patterns import lazy
from explorer.runners.bazel.attempts import BANNER, LABEL, RULE, Attempt
from explorer.scan.events import LoneFooter
from explorer.scan.scopes import Markers, Scan

_FOOTER = lazy(
    rb"(?<!=)={80}(?=\s{1,9}(?:(={20} Test output for )|\[[\d,]{1,12} / [\d,]{1,12}\] |Target [/@]"
    rb"|INFO: (?:From \w|Elapsed time: |Found \d|Build completed)|(?:PASS|FAIL|FAILED|TIMEOUT|FLAKY): (?:@|//)|"
    + LABEL
    + rb" {1,200}(?:\(cached\) |PASSED|FAILED|FLAKY|TIMEOUT|NO STATUS)))"
)


def _footer(scan: Scan, at: int) -> int:
    match = _FOOTER().match(scan.text, at)
    if not match or scan.find(Attempt):
        return 0
    end = scan.raw(at)
    if scan.quoted() and (
        BANNER in scan.before(end, 0) or any(getattr(scope, "headed", False) for scope in scan.scopes)
    ):
        return 0  # a test's report shows what Bazel printed
    for scope in scan.scopes[:]:
        scan.close(scope, end, "died")
    scan.records.events.append(LoneFooter(end, retried=bool(match[1])))
    return match.end()


MARKERS: Markers = ((RULE, _footer),)
