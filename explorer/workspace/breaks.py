"""Guesses where the lines of a flattened log ended. Only the Log pane uses this: parsers never rely on a guess."""

from collections.abc import Iterator

from explorer.source.wrapper_patterns import compiled

# Each of these was a whole line.
_LINES = (
    rb"={20} Test output for [^ ]{1,500}(?: \([^()]{1,60}\))?:",  # Bazel
    rb"={80}|[=-]{70}|\*{20}(?! TEST)",  # Bazel, unittest and lit
    rb"={2,80} [^=]{1,200} ={2,80}|_{2,80} [^ _][^ ]{0,300} _{2,80}|-{2,80} Captured [\w ]{1,30} -{2,80}",  # pytest
    rb"\[ (?:RUN|OK|FAILED|SKIPPED) \] [\w/]{1,200}\.[^ ,]{1,400}(?: \(\d+ ms\))?",  # GoogleTest and absltest
    rb"Traceback \(most recent call last\):",
    rb"(?:Current thread|Thread) 0x[0-9a-f]{1,16} \(most recent call first\):",  # faulthandler
    rb"[^ :]{1,300}:\d{1,6}: Failure",  # GoogleTest
    rb"\*\*\* [^*]{1,200} \*\*\*",  # signal handlers
)
_FRAME = rb'File "[^"]{0,1000}", line \d{1,8},? in(?: (?!File )[\w.<>]{1,200})?'
# Each of these started a line.
_STARTS = (
    rb"\[(?: (?:RUN|OK|FAILED|PASSED|SKIPPED|DISABLED) |[=-]{10})\]",
    rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|[IWEF]\d{4} \d\d:\d\d:\d\d|(?:INFO|WARNING|ERROR|DEBUG|FAIL|FAILED|TIMEOUT):",
    rb"\[rank\d{1,6}\]:|\(\w{1,60} pid=\d",
    rb"//[\w/.+-]{1,300}:[^ ]{1,200} (?:\(cached\) )?(?:PASSED|FAILED|FLAKY|TIMEOUT|NO STATUS|SKIPPED)",  # Bazel
    rb"/[^ ]{1,1000}/(?:test|attempt_\d{1,3})\.log(?!\))|Executed \d+ out of|Stats over \d",
    rb"(?<!FAILED )(?<!ERROR )[\w/.-]{1,200}\.py::|(?:FAILED|ERROR) [\w/.-]{1,200}\.py|(?<!\d: )E (?=[^ ])",  # pytest
    rb"Ran \d+ tests? in|FAILED \((?:failures|errors)|test\w{1,200} \([\w.]{1,300}\) \.\.\.",  # unittest
    rb"\d{1,6}/\d{1,6} Test +#|Start +\d{1,6}: |(?:PASS|XFAIL|UNSUPPORTED): ",  # CTest and lit
    rb"(?<!: )[A-Z][\w.]{0,80}(?:Error|Exception):|Fatal Python error|During handling of|The above exception",
    rb"#\d{1,3} 0x|@ 0x|frame #\d|(?<!PC: )/[^ (]{1,1000}\([^ )]{0,1000}\) ?\[0x|Extension modules:",  # native stacks
    rb"not close \w{3,5} =|dtype = |Not equal to tolerance|Arrays are not|Mismatched (?:value|elements)",
    rb"(?:Max|Greatest) (?:absolute|relative) difference|(?:x|y|ACTUAL|DESIRED): array",
    rb"Mismatch count|Top relative error|actual [^ ]{1,30}, expected|(?:Expected|Actual) literal:|\{ /\*i0=",  # XLA
    rb"Value of:|Actual:|Expected:|Expected equality|Which is:|The difference between|Google Test trace:",
    rb"[^ :]{0,500}:\d{1,6}:\d{1,6}: (?:error|note|warning):|Input was:|check:\d{1,6}'|<{6}|>{6}",  # FileCheck
    rb'(?<!, )message name: "',  # text protos
)
_MARKER = rb" (?:(%b)(?= )|(%b)|(?=%b))" % (b"|".join(_LINES), _FRAME, b"|".join(_STARTS))


def restored_breaks(text: bytes, start: int, end: int, *, stamp: str) -> Iterator[int]:
    """Yield the offsets in text[start:end] at which a line began. A log with a `stamp` still shows every one."""
    if stamp:
        yield from (found.end() for found in compiled(rb" (?=%b)" % stamp.encode()).finditer(text, start, end))
        return
    first = compiled(b"|".join(_LINES)).match(text, start, end)
    if first and text.startswith(b" ", first.end()):
        start = first.end()
        yield start + 1
    for found in compiled(_MARKER).finditer(text, start, end):
        yield found.start() + 1
        if found.lastindex and text.startswith(b" ", found.end()):
            yield found.end() + 1
