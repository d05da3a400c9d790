"""The one error that users see."""


class ExploreError(Exception):
    """Something the user can act on. Its text is one line, shown without a traceback."""


class BugError(Exception):
    """A fault of our own in another process. Its message holds the traceback."""
