"""The lines in which a CI service or a build driver says that a step began or failed, or that the job is over."""

from typing import NamedTuple

from explorer.evidence.builds.form_table import FormTable
from explorer.model.jobs import Mark, Says
from explorer.patterns import Pattern, lazy


class _Form(NamedTuple):
    says: Says
    markers: tuple[str, ...]
    line: Pattern
    """It may have the groups `command` and `status`."""


def _mark(says: Says, line: str, *markers: str) -> _Form:
    return _Form(says, markers, lazy(line))


_STATUS = r"(?P<status>-?[1-9]\d{0,9})"
LONGEST_KEPT = 300

_MARKS = (
    # Travis CI. The command of a step is on the line after its timer, and in its verdict, which may take many lines.
    _mark(Says.BEGAN, r"(?:travis_\S+)?travis_time:start:", "travis_time:start:"),
    _mark(Says.PASSED, r'.*" exited with 0\.(?!\S)', '" exited with '),
    _mark(
        Says.FAILED,
        rf'(?:.{{0,9}}The command "(?P<command>.*)|.*)" (?:failed and )?exited with {_STATUS}(?:\.| during .*)(?!\S)',
        '" exited with ',
        '" failed and exited with ',
    ),
    _mark(Says.STOPPED, r"No output has been received in the last \d", "No output has been received"),
    _mark(Says.JOB_PASSED, r".{0,9}Done\. Your build exited with 0\.", "Your build exited with "),
    _mark(Says.JOB_FAILED, rf".{{0,9}}Done\. Your build exited with {_STATUS}\.", "Your build exited with "),
    _mark(Says.JOB_FAILED, r"Your build has been stopped\.", "Your build has been stopped"),
    # GitHub Actions and Azure Pipelines
    _mark(
        Says.BEGAN,
        r"##\[(?:group\]Run|section\]Starting:) (?P<command>\S.*?)(?= shell: | with: |$)",
        "##[group]Run ",
        "##[section]",
    ),
    _mark(Says.BEGAN, r"Post job cleanup\.(?!\S)", "Post job cleanup."),
    _mark(Says.FAILED, rf"(?:Error: )?Process completed with exit code {_STATUS}", "Process completed with exit"),
    _mark(Says.FAILED, rf"[\w.]+ exited with code '{_STATUS}'", "xited with code "),
    _mark(
        Says.STOPPED,
        r"(?:Error: )?The (?:job .{0,300}(?:exceeded the maximum|ran longer than the maximum)|operation was canceled\."
        r"|action .{1,300} has timed out after|runner has received a shutdown signal)",
        "the maximum time",
        "the maximum execution",
        "the maximum log",
        "The operation was canceled",
        "has timed out after",
        "a shutdown signal",
    ),
    _mark(
        Says.JOB_ENDED,
        r"Cleaning up orphan processes$|##\[section\]Finishing: Finalize Job",
        "up orphan processes",
        "##[section]",
    ),
    # GitLab
    _mark(Says.BEGAN, r'Executing "\w+" stage of the job script', " stage of the job script"),
    _mark(
        Says.CLEANING,
        r"Running after_script|Uploading artifacts for failed job|Cleaning up (?:project directory and )?file based",
        "Running after_script",
        " for failed job",
        "file based variables",
    ),
    _mark(Says.STOPPED, r"ERROR: Job failed(?: \(system failure|: execution took longer|: canceled)", "Job failed"),
    _mark(Says.JOB_FAILED, rf"ERROR: Job failed(?:.* exit (?:code|status) {_STATUS})?", "Job failed"),
    _mark(Says.JOB_PASSED, r"Job succeeded$", "Job succeeded"),
    # Buildkite
    _mark(Says.BEGAN, r"~~~ Running (?:commands|script|batch script|.{1,200} command hook)(?!\S)", "~~~ Running "),
    _mark(Says.FAILED, rf"(?:\S+ )?Error: The command exited with status {_STATUS}", "exited with status "),
    # Jenkins
    _mark(Says.CLEANING, r"\[Pipeline\] \{ \(Declarative: Post Actions\)", "Declarative: Post Actions"),
    _mark(Says.FAILED, rf"ERROR: script returned exit code {_STATUS}", "script returned exit code"),
    _mark(Says.FAILED, r"Build step '.*' marked build as failure", "marked build as failure"),
    _mark(
        Says.STOPPED, r"Build timed out \(after |Timeout has been exceeded(?!\S)", "Build timed out", "Timeout has been"
    ),
    _mark(Says.JOB_PASSED, r"Finished: SUCCESS$", "Finished: SUCCESS"),
    _mark(Says.JOB_FAILED, r"Finished: (?:FAILURE|ABORTED)(?!\S)", "Finished: FAILURE", "Finished: ABORTED"),
    # CircleCI, AppVeyor, TeamCity and Slurm
    _mark(Says.FAILED, rf"(?:Exited|Command exited) with code (?:exit status )?{_STATUS}$", "xited with code "),
    _mark(Says.FAILED, rf".{{0,40}}\[Step \d+/\d+\] Process exited with code {_STATUS}", "xited with code "),
    _mark(Says.STOPPED, r"Too long with no output \(", "Too long with no output"),
    _mark(Says.STOPPED, r".*\*\*\* (?:JOB|STEP) .* DUE TO TIME LIMIT", ": *** "),
    # Build drivers and shells
    _mark(
        Says.GAVE_UP,
        rf"\S{{0,500}}(?:make(?:\.exe)?(?:\[\d+\])?|scons): \*\*\* \[(?:\S+:(?:\d+:)? )?(?P<target>.*)\] "
        rf"(?!.*\(ignored\))(?:Error {_STATUS})?",
        ": *** ",
    ),
    _mark(Says.GAVE_UP, r"ninja: build stopped: (?!interrupted)", "ninja: build stopped"),
    _mark(Says.GAVE_UP, r"-- Configuring incomplete, errors occurred", "Configuring incomplete"),
    _mark(
        Says.GAVE_UP,
        r"\S+: error: (?:ld returned|linker command failed with exit code) \d",
        "ld returned",
        "linker command",
    ),
    _mark(
        Says.GAVE_UP,
        r"error: (?:could not compile|failed to run custom build|metadata-generation-failed)",
        "error: could not c",
        "run custom build",
        "-generation-failed",
    ),
    _mark(
        Says.GAVE_UP,
        r"ERROR: (?:Could not build wheels|(?:ERROR: )?Failed to build instal)",
        "ERROR: Could not ",
        " installable ",
    ),
    _mark(
        Says.GAVE_UP,
        r"npm (?:ERR!|error) (?:A complete log|Test failed|Lifecycle script)",
        "A complete log",
        "! Test failed",
        " Lifecycle script",
    ),
    _mark(Says.GAVE_UP, r"\[ERROR\] For more information about the errors", "about the errors and"),  # Maven
    _mark(Says.GAVE_UP, r"(?:\*\* )?(?:BUILD|Build) FAILED(?:\.| \*\*| in \d.*)?$", "BUILD FAILED", "Build FAILED"),
    _mark(
        Says.GAVE_UP,
        rf"(?:ERROR: )?(?:failed to build: )?failed to solve: (?:.*exit code: {_STATUS})?",
        "failed to solve",
    ),
    _mark(Says.GAVE_UP, r"Node\.js v\d+\.\d+\.\d+$", "Node.js v"),  # after an exception that nothing caught
    _mark(Says.GAVE_UP, r"(?:\S+: line \d+: +\d+ )?[A-Z][a-z ]{5,25} +\(core dumped\)", "(core dumped)"),
    _mark(Says.GAVE_UP, r"\S+: line \d+: +\d+ (?:Segmentation fault|Aborted) ", " Segmentation fault ", " Aborted  "),
    # Tools that say so themselves, where no runner does: go test, pytest, Jest, mocha, Vitest and nyc, Polygraphy, IREE
    _mark(Says.GAVE_UP, r"FAIL\s\S+ \[(?:build|setup) failed\]$", " failed]"),
    _mark(Says.GAVE_UP, r"ERROR: file or directory not found: ", "ERROR: file or "),
    _mark(Says.GAVE_UP, rf"No tests found, exiting with code {_STATUS}", "No tests found, "),
    _mark(Says.GAVE_UP, r"● +(?:process\.exit called with \"[1-9]|Cannot log after tests are done)", "●  "),
    _mark(Says.GAVE_UP, r"Exception during run: ", "Exception during run"),
    _mark(Says.GAVE_UP, r"ERROR: Coverage for \w+ \([\d.]+%\) does not meet ", "ERROR: Coverage "),
    _mark(Says.GAVE_UP, r"\[E\] FAILED \| Runtime: \S+ \| Command: (?P<command>.*)", "FAILED | Runtime"),
    _mark(Says.GAVE_UP, r"\[FAILED\] result\[\d+\]: ", "[FAILED] result["),
)
TABLE = FormTable(_MARKS)

_PLACED = lazy(r"\s*\S+[:(]\d")


def mark_in(line: str, start: int, end: int) -> Mark | None:
    line = line.strip()
    for form in TABLE.forms_for(line):
        if found := form.line().match(line):
            parts = found.groupdict()
            command = f"make {parts['target']}" if parts.get("target") else parts.get("command") or ""
            status = int(parts["status"]) if parts.get("status") else None
            if form.says is Says.BEGAN:  # where line breaks are lost, the step's output follows at once
                end = min(end, start + len(found[0].encode()))
            return Mark(form.says, start, end, line[:LONGEST_KEPT], command[:LONGEST_KEPT], status)
    return None


def is_verdict(annotated: str) -> bool:
    """An annotation that begins with a place is a problem matcher's, which also marks the lines of passing steps.

    One in a service's known words has its own mark.
    """
    return not _PLACED().match(annotated) and not mark_in(annotated, 0, 0)
