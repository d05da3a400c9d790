"""unittest, with xmlrunner's and nose's spellings."""

from explorer.runners.ctest_tags import untag_unittest
from explorer.runners.unittest import commands, results
from explorer.scan.runner import Runner

RUNNER = Runner(
    "unittest",
    markers=results.MARKERS,
    signs=(rb"Ran \d+ tests? in", rb"\) \.\.\. (?:ok|FAIL|ERROR)"),
    whole_lines=(rb"[=-]{70}",),
    line_starts=(rb"Ran \d+ tests? in|FAILED \((?:failures|errors)|test\w{1,200} \([\w.]{1,300}\) \.\.\.",),
    unwrap=untag_unittest,
    has_subtests=True,
    test_key=commands.test_key,
    rerun=commands.rerun,
    test_filter=commands.test_filter,
)
