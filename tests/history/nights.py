"""Writes small runs, and asks the command about them."""

import json

from explorer.cli.main import run
from scripts.samples import faults
from scripts.samples.runners import Result, gtest

REPORT = faults.wrong_layout("a_test.cc:7")
STATUSES = {"p": "passed", "f": "failed", "s": "skipped"}


def result(name, letter, ms=1, report=REPORT):
    return Result(name, STATUSES[letter], report * (letter == "f"), ms)


def write_runs(folder, texts, names=None):
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts, 1):
        (folder / (names[number - 1] if names else f"n{number}")).write_text(text)
    return folder


def logs(**strips):
    """Each keyword is a test, with a letter for each run, or a space where it did not run."""
    count = max(map(len, strips.values()))
    strips = {"steady": "p" * count} | strips
    return [
        gtest([result(f"S.{name}", strip[at]) for name, strip in strips.items() if strip[at] != " "]).text
        for at in range(count)
    ]


class Command:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *words, status=0):
        assert run([str(word) for word in words]) == status, self._capsys.readouterr()
        return self._capsys.readouterr()

    def rows(self, *words):
        return [json.loads(line) for line in self(*words, "--json").out.splitlines()]

    def stories(self, *words):
        """Return each test's record, by the last word of its name."""
        rows = self.rows("history", *words)
        return {(row["test"] or row["target"] or "").replace("::", ".").rpartition(".")[2]: row for row in rows}

    def verdicts(self, *words):
        return {name: (row["verdict"], row["since"]) for name, row in self.stories(*words).items()}
