"""Scores how much a line looks like the reason why a step failed. It goes by the habits that programs share."""

from explorer.patterns import lazy

VERDICT = 10.0
"""The score of a line that says that one named test or check failed. Passing tests log errors too."""
STRONG = 7.0
"""The score of a line that calls itself an error."""
LIKELY = 5.0
"""The score of a line that names what failed, or has both a word for failure and a complaint."""
VAGUE = 3.0
"""The score of a line that only has such a word in it."""
LONGEST_LINE = 400
"""How much of a line is judged."""

_ALONE = r"(?<![\w/\\.=$-])(?:%s)(?![\w/\\=-]|\.\w|\(\))"
"""A word that is no part of a path, a flag or a name."""
_LEAD = (
    r"^\W{0,12}(?:\[[^\]]{0,60}\] *|[\d:.,/T-]{5,30}Z? +|\d+(?::\d+:?|[.)>]) +|[^\s:]{1,200}: |\S{1,40} +[|>] ){0,3}"
    r"\W{0,4}"
)
"""What may come before a line's own first word: a time, a number, a place, the name of a program."""

_LEVEL = lazy(r"(?i)^\s*\[ *(error|warn(?:ing)?|info) *\](?: |$)")
"""Build tools put a level before every line, so it says less than the words after it."""
_VERDICT = lazy(
    rf"{_LEAD}(?:FAIL(?:ED|URE)?\b|not ok\b|Failed test\b|Failure:|ERROR in \()|^[\w\s.:]{{0,12}}[✗✘✖✕❌⨯] |^\s*[×●] "
    r"|\bFAIL(?:ED|URE)?\W{0,5}(?:[(\[].{0,20}[)\]])?$|(?:<<<|\*\*\*|\.\.\.) (?:FAIL|ERROR)"
    r"|\sFAIL(?:ED|URE)?: |ERROR: \w+Sanitizer: "
)
_OWN_WORD = lazy(
    rf"{_LEAD}(?:(?i:(?:fatal |parse |syntax )?error|fatal|fail(?:ed|ure)?|panic|abort(?:ed)?)(?:\[\w+\]|/\w+)?"
    r"(?: ?[:|\]!(→]|  |$)|(?:ERROR|FATAL|Error|E:) )"
    r"|(?:^|\s)\(?[\w.:$\\]*[\w:](?:Error|Exception|Failure|Assertion)\)?(?: \[\w+\])?"
    r"(?::(?!:)|(?<=\))(?: (?!\.\.\.)|$))"
    r"|^\s*[\w.]*\w(?:Error|Exception)$|\d\)?:? (?i:(?:fatal )?error)\b ?[: ]"
    r"|^\[!\] |^\W{0,12}[Ee]xpected:|\bpanicked at\b|Segmentation fault|core dumped"
)
_SHOUTED = lazy(r"[A-Z]{4,}(?: [A-Z]+){0,4}: ")
_LOGGED = lazy(r"\W?(?:[A-Z]+\W+)?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d")
"""A line with its own time is from the log of a running program, which often carries on."""
_HARMLESS = lazy(r"\b(?i:error) ?[:=] *(?:[\d.e+-]+%?|(?i:none|null|nil))\s*$|^ERROR:\w|^\W?E\d{4} ")
"""A measurement, or a line of Python's logging or of glog."""
_NUMBERED = lazy(r"^\s*\d{1,3}\) \S")
"""Many runners end with a numbered list of their failures."""
_LOUD_WORD = lazy(_ALONE % "ERROR|FATAL|FAIL(?:ED|URE)?")
_ERROR_WORD = lazy("(?i)" + _ALONE % "errors?|fail(?:s|ed|ure|ures|ing)?|fatal|exception|crash(?:ed)?|abort(?:ed|ing)?")
_COMPLAINT = lazy(
    "(?i)"
    + _ALONE
    % (
        r"can(?:no|')t|could(?: no|n')t|unable to|not found|no such|denied|refused|timed out|undefined|unexpected"
        r"|invalid|illegal|missing|unknown|unresolved|unsupported|expected|mismatch|does(?: no|n')t|did not"
        r"|(?:is|was) not|must|violation|assert(?:ion|ing)?|conflict|regress(?:ion|ed)|killed|failed (?:on|at) line"
        r"|not (?:available|defined|allowed)"
    )
)
_PLACE = lazy(r"^\W{0,4}[^\s:]{1,300}\.\w{1,8}:\d+(?::\d*)?:|^\s*\d+:\d+\s")

_PASSED = lazy(
    r"^\W{0,3}(?:ok\b|(?:--- )?PASS\b|\[ +OK +\])|[✓✔√]|\(ignored\)|# (?:TODO|SKIP)"
    r"|\b(?:ok|OK|PASS|PASSED|passed|SKIPPED|skipped|yes|no)\W{0,2}(?:\(.{0,20}\))?$"
    r"|(?i:\b(?:0|no) (?:errors?|fail\w*)\b(?!.*[1-9]\d* (?:err|fail))|(?:failures|failed): 0\b(?!.*errors: [1-9]))"
)
_MINOR = lazy(
    rf"(?i){_LEAD}(?:\w+ )?(?:warn(?:ing)?|info|debug|notice|note|hint|trace)\b|deprecat|\d:+ ?warning\b|\w+Warning:"
)
_COMMAND = lazy(r"^(?:\$|\++|>) |(?: -{1,2}[A-Za-z]\S*(?: [^\s-]\S*)?){4}")
_QUOTED_SOURCE = lazy(r"(?:^|\s)\d+ +\| ")
_DESCRIBES_A_TEST = lazy(
    r"(?i)\b(?:should (?:not )?(?:fail|throw|error|raise|return)|throws|raises|fails (?:if|when|on))\b"
)
_FRAME = lazy(r"^\W{0,12}(?:at \S|from \S+:\d|File \".*\", line|#\d+ |\.\.\. \d+ more)|^\s*(?:# )?\S+:\d+:in ")
_TALLY = lazy(
    r"(?i)\b\d+ (?:\w+ )?(?:errors?|fail\w*|problems?|violations?|offenses?|issues?|warnings?)\b"
    r"|(?:failures|errors|failed):? +\d+(?:,|$)"
)
_NAMES_A_STEP = lazy(
    r"(?i)\b(?:execution|command|process|script|task|target|build\w*|compilation|step|job)\b[^:]{0,60}\bfailed\b"
    r"|\bfailed (?:to (?:execute|run) |while )|\bfailed with |\baborted!|(?-i:^\s*FAILED: )"
)
"""Such a line says what failed, which is less than why."""
_CONSEQUENCE = lazy(
    r"(?i)\*\*\* (?:\[|Waiting)|exit(?:ed)? (?:with )?(?:code|status)|non-zero (?:exit|code)|exited with"
    r"|returned \d+ exit|failed with an exception|: (?:Entering|Leaving) directory"
    r"|recipe for target .* failed|^The command \".*\" failed"
    r"|not remade because|could not compile|aborting due to|previous errors?|build stopped|\berrors? generated"
    r"|^npm (?:ERR!|error)(?! Missing)|Traceback \(most recent"
    r"|could not build wheels|failed building wheel|subprocess-exited-with-error|did not run successfully"
    r"|waiting for other jobs|FAILED \| Runtime: |while generating package metadata|: There are test failures"
    # Advice
    r"|\bsee (?:above|the (?:log|report|full)|full)"
    r"|for (?:more|further) (?:information|details)|\bre-?run\b|\[help \d"
    r"|\brun with --|please refer|you can (?:resume|use|set)|more help"
)
_FAILING = lazy(r"(?i)fail|error|abort")
_WORD = lazy(r"[^\W\d_]\w{2,}")
_GENERAL = frozenset(
    """aborted aborting all and are assertions build builds cases check checks command compilation complete completed
    detected done encountered error errors example examples execute execution fail failed failing failure failures fatal
    file files finished following found has have ignored job more occurred one out passed passing pending problem
    problems result results run running seconds see skipped some spec specs status step suite suites summary task test
    tests the there time total warning warnings was went were what with wrong""".split()  # noqa: SIM905
)
"""A line with no other words says that something failed, but not what."""
_SERVICE = lazy(
    r"travis_(?:time|fold):|##\[(?:group|endgroup|section|debug|command|start-action|end-action)|section_(?:start|end):"
    r"|\[Pipeline\] |##teamcity\[|\^\^\^ \+\+\+"
)


def without_level(line: str) -> str:
    return _LEVEL().sub("", line[:LONGEST_LINE].rstrip())


def is_service(line: str) -> bool:
    return bool(_SERVICE().search(line, 0, 60))


def is_filler(line: str) -> bool:
    """Say whether a line is a service's own, or has no word in it."""
    return not _WORD().search(without_level(line)) or is_service(line)


def is_consequence(line: str) -> bool:
    """Say whether a line only repeats that something failed, or says where to read more."""
    line = without_level(line)
    return _is_general(line) or bool(_CONSEQUENCE().search(line))


def is_heading(line: str) -> bool:
    """Say whether a line only announces the failures that follow it."""
    line = without_level(line)
    return line.endswith((":", "FAILURES", "ERRORS", " failing")) and _is_general(line)


def only_says_failed(line: str) -> bool:
    return score(line) > 0 and _is_general(without_level(line))


def _is_general(line: str) -> bool:
    return bool(_FAILING().search(line)) and _GENERAL.issuperset(_WORD().findall(line.lower()))


def is_numbered(line: str) -> bool:
    return bool(_NUMBERED().match(line))


def is_frame(line: str) -> bool:
    return bool(_FRAME().match(without_level(line)))


def says_something(line: str) -> bool:
    return not (is_filler(line) or is_consequence(line) or is_frame(line))


def is_routine(line: str) -> bool:
    """Say whether a line reports a pass, a warning or a command."""
    line = line[:LONGEST_LINE].rstrip()
    return bool(_PASSED().search(line) or _MINOR().search(line) or _COMMAND().search(line))


def is_clear_error(line: str, program: str) -> bool:
    """Say whether a line calls itself an error and is no log entry, or is a program's complaint in its own name."""
    if _HARMLESS().search(line, 0, LONGEST_LINE) or _LOGGED().match(line):
        return False
    return (value := score(line)) >= STRONG or (value > 2 and line.startswith(f"{program}: "))


def score(line: str) -> float:
    level = _LEVEL().match(line)
    said = without_level(line)
    total = _wording(said)
    if erring := bool(level and level[1].lower() == "error"):
        total = max(total, VERDICT - 1 if _PLACE().search(said) else min(total + 2, STRONG + 1))
    if not total or is_filler(line) or is_frame(line):
        return 0.0
    if any(pattern().search(said) for pattern in (_PASSED, _COMMAND, _QUOTED_SOURCE)):
        return 0.0
    if is_consequence(line):
        return 1.0
    if _TALLY().search(said):
        return 1.0
    if _NAMES_A_STEP().search(said):
        return min(total, LIKELY)
    if total < VERDICT and _MINOR().search(line, 0, LONGEST_LINE) and not (erring or _LOUD_WORD().search(said)):
        return 2.0 if _PLACE().search(said) else total / 3  # a strict linter fails on its warnings
    return total


def _wording(said: str) -> float:
    detail = 2.5 * bool(_COMPLAINT().search(said)) + 2.0 * bool(_PLACE().search(said))
    if _VERDICT().search(said):
        return VERDICT + detail / 2
    if _OWN_WORD().search(said):
        return STRONG + detail - 2 * bool(_LOGGED().match(said))
    if _NUMBERED().search(said):
        return STRONG - 1
    if _DESCRIBES_A_TEST().search(said):
        return 0.0
    if _ERROR_WORD().search(said):
        return detail + VAGUE + 2 * bool(_LOUD_WORD().search(said))
    return detail + VAGUE * bool(detail and _SHOUTED().match(said))
