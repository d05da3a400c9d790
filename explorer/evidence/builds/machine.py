"""The faults of the machine that ran a build. Each is one line, from whichever program or shell noticed it."""

from typing import NamedTuple

from explorer.evidence.wording import base_name, digest, squeeze, symptom
from explorer.model.evidence import Symptom
from explorer.patterns import Pattern, lazy

KIND = "machine"


class _Fault(NamedTuple):
    title: str
    """`{}` stands for the name that the pattern found."""
    pattern: Pattern


KILLED, NETWORK = "killed or out of memory", "network failure"
_FAULTS = (
    _Fault("no space left", lazy(r"(?i)no space left on device|disk quota exceeded|not enough space on the disk")),
    _Fault(
        KILLED,
        lazy(
            r"Killed signal terminated program|Killed \(program |unable to execute command: Killed|Killed: 9\b"
            r"|^Killed$|(?:: line \d+: +\d+|\*\*\* \[.{1,500}\]) Killed\b|signal:? 9\b|signal: killed|OOMKilled"
            r"|virtual memory exhausted|Cannot allocate memory|out of memory allocating|Out of memory: Kill"
            r"|is out of heap space|JavaScript heap out of memory|insufficient memory for the Java"
        ),
    ),
    _Fault(
        "no command {}",
        lazy(
            r"command not found: (\S{1,200})$|(?<!\S)'?([^\s:]{1,200}?)'?: [Cc]ommand not found"
            r"|sh: (?:\d+: )?(?:\S+: )?([^\s:]{1,200}): not found$|\benv: ['‘]?([^\s:'’]{1,200})['’]?: No such file"
            r"|make(?:\[\d+\])?: ([^\s:]{1,200}): No such file or directory$"
            r"|'([^\s']{1,200})' is not recognized as (?:an internal|the name|a name)"
            r"|\"([^\s\"]{1,200})\": executable file not found"
        ),
    ),
    _Fault(
        "no library {}",
        lazy(
            r"error while loading shared libraries: ([^\s:]{1,200})|Library not loaded: (\S{1,500})"
            r"|version [`'](GLIBC\S{1,20}|CXXABI\S{1,20})' not found"
        ),
    ),
    _Fault(
        NETWORK,
        lazy(
            r"(?i)could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)"
            r"|name or service not known|network is unreachable|no route to host|connection (?:timed out|reset by peer)"
            r"|failed to connect to \S+ port|TLS handshake timeout|i/o timeout|ReadTimeoutError"
            r"|CONNECTION FAILED for url"
            r"|\b(?:ETIMEDOUT|ECONNRESET|ENOTFOUND|EAI_AGAIN)\b|UnknownHostException"
            r"|Failed to establish a new connection"
            r"|\b50[234]:? +(?:Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)"
            r"|returned error: 50[234]|rate limit exceeded|429 Too Many Requests|toomanyrequests|RPC failed; curl"
        ),
    ),
)
_STOPPED = (
    _Fault(
        "CI time limit",
        lazy(
            r"No output has been received in|exceeded the maximum (?:time limit|execution time)|has timed out after"
            r"|execution took longer than|ran longer than the maximum time|Build timed out \(|Too long with no output"
            r"|Timeout has been exceeded|DUE TO TIME LIMIT"
        ),
    ),
    _Fault("CI log limit", lazy(r"exceeded the maximum log length")),
    _Fault("CI runner lost", lazy(r"received a shutdown signal|lost communication with|Job failed \(system failure\)")),
    _Fault("CI job cancelled", lazy(r"The operation was canceled|Job failed: canceled")),
)


def fault(line: str) -> str | None:
    """Name the fault that a program's or a shell's line reports."""
    return _named(_FAULTS, line)


def service_fault(line: str) -> str | None:
    """Name the limit or loss for which a CI service's line says that it stopped the job."""
    return _named(_STOPPED, line)


def _named(faults: tuple[_Fault, ...], line: str) -> str | None:
    for title, pattern in faults:
        if found := pattern().search(line):
            return title.format(base_name(found[found.lastindex or 0]))
    return None


def fault_symptom(name: str, shown: str, line: str) -> Symptom:
    """Its message is whole, since only the lines around it showed that `line` is the cause."""
    found = symptom(
        KIND, f"Machine fault: {name}", "The machine failed them in the same way.", "", digest(squeeze(line))
    )
    return found._replace(message=f"The machine failed, not the code: {name}.\n{shown}")
