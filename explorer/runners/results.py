"""A list of results with no log, whose rows `explorer.tables` reads."""

from explorer.scan.runner import Runner

RUNNER = Runner("results", whole_file=True, rows_only=True)
