"""Inferring a table, loading a file into PostgreSQL, and writing one from it."""

from dataclasses import replace

from model import COPY, CSV_FDW, DUCKDB, FILE_FDW, Case, Sql, Suite, Table
from tables import LINES, TEXT, TINY


def sniff(name: str, table: Table) -> Case:
    tasks = {
        CSV_FDW: Sql("SELECT jsonb_array_length(columns) FROM csv_sniff('{path}')"),
        DUCKDB: Sql("SELECT len(Columns) FROM sniff_csv('{path}', sample_size = -1)"),
    }
    return Case(name, table, tasks)


_IMPORT = Sql(
    "SELECT csv_import('imported', '{path}')",
    reset="DROP FOREIGN TABLE IF EXISTS imported",
    answer="SELECT count(*) FROM imported",
)

INFERENCE = Suite(
    "inference",
    "Inference over every row",
    [
        sniff("sniff-lines", LINES),
        sniff("sniff-text", TEXT),
        Case("import-tiny", TINY, {CSV_FDW: _IMPORT}),
    ],
    shows_memory=True,
)


def load(statement: str) -> Sql:
    # The checkpoint keeps one run from paying for the pages of the one before.
    return Sql(
        statement,
        reset="DROP TABLE IF EXISTS loaded; CHECKPOINT",
        answer="SELECT count(*), sum(price), max(comment) FROM loaded",
    )


_CREATE_TABLE_AS = load("CREATE TABLE loaded AS SELECT * FROM t")
_COPY_FROM = load("CREATE TABLE loaded (LIKE t); COPY loaded FROM '{path}' (FORMAT csv, HEADER)")

_FILL_HEAP = """CREATE UNLOGGED TABLE heap (LIKE t);
                COPY heap FROM '{path}' (FORMAT csv, HEADER, FREEZE);"""
_WRITTEN_SIZE = "SELECT size FROM pg_stat_file('{scratch}/written.csv')"
_INSERT = Sql(
    "INSERT INTO t SELECT * FROM heap",
    setup=_FILL_HEAP
    + "ALTER FOREIGN TABLE t OPTIONS (SET filename '{scratch}/written.csv', ADD writable 'true')",
    reset="COPY (SELECT WHERE false) TO PROGRAM 'rm -f {scratch}/written.csv'",
    answer=_WRITTEN_SIZE,
)
# Rows for a file that exists are staged, then copied.
_APPEND = replace(
    _INSERT, reset="COPY (TABLE heap LIMIT 0) TO '{scratch}/written.csv' (FORMAT csv, HEADER)"
)
_COPY_TO = Sql(
    # Our commit syncs the file, so COPY has to as well.
    """COPY heap TO '{scratch}/written.csv' (FORMAT csv, HEADER);
       COPY (SELECT WHERE false) TO PROGRAM 'sync {scratch}/written.csv'""",
    setup=_FILL_HEAP,
    reset=_INSERT.reset,
    answer=_WRITTEN_SIZE,
)

LOADING = Suite(
    "loading",
    "Loading and writing, beside COPY",
    [
        Case(
            "create-table-as",
            LINES,
            {CSV_FDW: _CREATE_TABLE_AS, FILE_FDW: _CREATE_TABLE_AS, COPY: _COPY_FROM},
        ),
        Case("write", LINES, {CSV_FDW: _INSERT, COPY: _COPY_TO}),
        Case("append", LINES, {CSV_FDW: _APPEND, COPY: _COPY_TO}),
    ],
)
