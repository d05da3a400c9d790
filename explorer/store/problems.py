"""The tables of problems, and the queries that both their writer and their readers make."""

from explorer.store.rows import JOB

SCHEMA = """
CREATE INDEX strands_by_home ON strands (home);
CREATE INDEX failures_unreported ON failures (attempt) WHERE strand < 0;
CREATE TABLE joins (strand INTEGER PRIMARY KEY, problem INTEGER);
CREATE INDEX joins_by_problem ON joins (problem);
CREATE TABLE accounts (problem INTEGER PRIMARY KEY, account BLOB);
CREATE TABLE namings (function TEXT PRIMARY KEY, naming BLOB) WITHOUT ROWID;
CREATE TABLE examples (identity BLOB PRIMARY KEY, example BLOB) WITHOUT ROWID;
CREATE TABLE ranking (place INTEGER PRIMARY KEY, id INTEGER, cases);
CREATE TABLE run (headline TEXT);
"""
"""`joins` has the strands that are not in their home. `ranking` is filled only for an index that is published.
`examples` keeps what the failures that were read in full showed, so that an append need not read them again."""

OWN_PROBLEM_BITS = 8
"""A specific error needs no row in `strands`: its strand is its group's id, and its problem's id begins with that."""


def problem_of(strand: str) -> str:
    """Return the expression for the problem of a strand."""
    joined, home = (
        f"SELECT problem FROM joins WHERE joins.strand = {strand}",
        f"SELECT home FROM strands WHERE id = {strand}",
    )
    return f"coalesce(({joined}), ({home}), {strand} << {OWN_PROBLEM_BITS})"


def place_in_job(group: str) -> str:
    """Return the expression for how early in its log a group of build errors or steps begins. Any other gives 0.

    A compiler's later errors often follow from its first, however many they are.
    """
    rows = f"counted AND is_row AND group_id = {group} AND strand ISNULL"
    return f"coalesce((SELECT (runner = '{JOB}') * (ordinal + 1) FROM failures WHERE {rows} ORDER BY id LIMIT 1), 0)"


PROBLEMS = f"""SELECT {problem_of("counts.strand")} AS id, sum(cases) AS cases, sum(n) AS n
FROM strand_counts counts WHERE n GROUP BY 1 ORDER BY min({place_in_job("counts.group_id")}), 2 DESC, 3 DESC, 1"""
"""Every problem: those of tests, the largest first, and then those of the job."""
STRANDS_OF = f"""SELECT strand FROM joins WHERE problem = ?1
UNION ALL SELECT id FROM strands WHERE home = ?1 AND id NOT IN (SELECT strand FROM joins)
UNION ALL SELECT ?1 >> {OWN_PROBLEM_BITS} WHERE ?1 % {1 << OWN_PROBLEM_BITS} = 0"""
ROWS_OF_STRAND = "counted AND is_row AND group_id = ?2 AND strand IS nullif(?1, ?2)"
"""The failures of one strand and group that stand for their cases."""
