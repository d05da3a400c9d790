"""A result list as a table, with a column for each parameter in its names."""

from explorer.tables.datafile import DataFile
from explorer.tables.names import parse_names
from explorer.tables.results import read_results
from explorer.tables.table import MAX_ROWS, Column, Table, check_extent, free_name, repeating

MAX_LIST_BYTES = 1_000_000_000
MAX_NOTES = 1000


def result_table(file: DataFile) -> Table:
    file.check_size(MAX_LIST_BYTES, "a result list")
    name, status, word = Column("name", []), Column("status", [], "status"), Column("result", [])
    seconds, comment = Column("seconds", [], "amount"), Column("comment", [])
    notes: list[str] = []
    words: dict[str, str] = {}
    for row in read_results(file, notes.append):
        name.values.append(row.name)
        status.values.append(row.status)
        word.values.append(words.setdefault(row.word, row.word))
        seconds.values.append(row.seconds)
        comment.values.append(row.comment)
        if len(name.values) > MAX_ROWS:
            check_extent(len(name.values), 1)
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"… and {len(notes) - MAX_NOTES:,} more lines"]

    parsed = parse_names(name.values)
    suite, case = Column("suite", parsed.suites, derived=True), Column("case", parsed.cases, derived=True)
    fixed = [name, status, word, seconds, comment, suite, case]
    parameters = [
        Column(free_name(key, (column.name for column in fixed)), values, "parameter", derived=True)
        for key, values in parsed.parameters.items()
    ]
    given = [column for column in (seconds, comment) if any(value is not None for value in column.values)]
    table = Table("results", "test", [name, status, suite, case, *parameters, word, *given], notes=notes)
    table.groupings = repeating([suite, status, *parameters, *given[-1:]])
    # `Fail` says no more than `failed`, but `KnownFlake` says more than `passed`.
    telling = any(text.lower()[:4] not in ("pass", "fail", "skip", "cras", "time", "erro") for text in words)
    verdict = [status, word] if telling else [status]
    if any(column.values.count(None) < len(table) / 2 for column in parameters) and any(suite.values):
        # Long names differ only in their parameters, which read better as columns.
        cases = [case] if len(set(case.values)) > 1 else []
        table.show([suite, *cases, *verdict, *given[: seconds in given], *parameters, *given[seconds in given :]])
        table.shown.append(name)
    else:
        table.show([name, *verdict, *given, *parameters])
    return table
