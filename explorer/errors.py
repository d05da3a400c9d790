"""The errors that users see."""


class ExploreError(Exception):
    """Something the user can act on. Its text is one line, shown without a traceback."""


class NoPathsError(Exception):
    """A call names no logs, and none is in the usual places. The answer is the command's help."""


class BugError(Exception):
    """A fault of our own in another process. Its message holds the traceback."""
