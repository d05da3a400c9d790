"""Failure texts that the tests of evidence share."""

from pathlib import Path

STACKS = Path(__file__).parent / "stacks"


def stack(name):
    return (STACKS / f"{name}.txt").read_text()


def flat(text):
    return " ".join(text.split())


def traceback(last, code="step()", file="/srv/job.py", function="run"):
    return f'Traceback (most recent call last):\n  File "{file}", line 7, in {function}\n    {code}\n{last}\n'


def reported(text, name="test_a"):
    """Wrap a traceback as unittest reports it."""
    return f"FAIL: {name} (m.T)\n{'-' * 70}\n{text}"


def googletest(*bodies):
    failures = "".join(f"/srv/a_test.cc:{line}: Failure\n{body}\n" for line, body in enumerate(bodies, 10))
    return f"[ RUN      ] A.b\n{failures}[  FAILED  ] A.b (3 ms)"
