"""Reads the text of a build's log, for the tests of failed builds."""

from tests.reading import loaded


def failures(tmp_path, text, **options):
    """Return each failure with its whole message, in the order of their problems."""
    (tmp_path / "build.log").write_text(text)
    with loaded(tmp_path / "build.log", **options) as workspace:
        rows = [row for problem in workspace.problems.all for row in workspace.problems.rows(problem)]
        return [(failure, workspace.detail(failure).message) for failure in rows]


def titles(tmp_path, text, **options):
    return [failure.group.title for failure, _ in failures(tmp_path, text, **options)]
