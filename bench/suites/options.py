"""Each option on a file that needs it, beside the clean file that holds the same rows."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from generate import transformed
from model import CSV_FDW, DUCKDB, Case, Sql, Suite, Table
from suites.scans import read_all_lines
from tables import FEW_LINES

Edit = Callable[[str], str]

ISO_DATE = r"(\d{4})-(\d\d)-(\d\d)"
QUOTED = r'"([^"\n]*)"'
LAST_FIELD = r'(?m),("[^"\n]*"|[a-z]+ [a-z ]+)$'  # the header's has no space
SEPARATOR = r",(?! |\"$|\"\n)"  # commas in comments end a word


def sub(pattern: str, replacement: str) -> Edit:
    return lambda text: re.sub(pattern, replacement, text)


def chain(first: Edit, second: Edit) -> Edit:
    return lambda text: second(first(text))


def every_100th(edit: Edit) -> Edit:
    def edit_text(text: str) -> str:
        lines = text.split("\n")
        lines[50:-1:100] = map(edit, lines[50:-1:100])
        return "\n".join(lines)

    return edit_text


def edited(name: str, edit: Edit, options: Mapping[str, str]) -> Table:
    generate = transformed(FEW_LINES, lambda data: edit(data.decode()).encode())
    return Table(f"option-{name}.csv", FEW_LINES.columns, generate, options, None, None, None)


def variant(
    name: str, edit: Edit, duckdb: Mapping[str, str | int | bool] | None = None, **options: str
) -> Case:
    table = replace(edited(name, edit, options), duckdb=duckdb)
    return replace(read_all_lines(name, table), baseline="clean", answers_as_baseline=True)


SEMICOLONS = sub(SEPARATOR, ";")
# In the price, since DuckDB overlooks a bad value in a column that the checksum does not read.
BAD_RECORDS = every_100th(lambda line: line + "\n" + line.replace(".", "x", 1))
_DEFAULT = variant("default", sub(",NONE,", ",?,"), default="?")
_WITH_DEFAULT = {**FEW_LINES.columns, "instruction": "text DEFAULT 'NONE'"}

_REJECTS = Case(
    "csv_rejects",
    replace(edited("ignore", BAD_RECORDS, {}), duckdb={"store_rejects": True}),
    {
        CSV_FDW: Sql("SELECT count(*) FROM csv_rejects('t')"),
        DUCKDB: Sql(
            "EXPLAIN ANALYZE SELECT * FROM t; SELECT count(*) FROM reject_errors",
            reset="DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans",
        ),
    },
    baseline="clean",
)

OPTIONS = Suite(
    "options",
    "Options, reading every column",
    [
        read_all_lines("clean", FEW_LINES),
        variant("delimiter", SEMICOLONS, {"delim": ";"}, delimiter=";"),
        variant("long-delimiter", sub(SEPARATOR, "||"), {"delim": "||"}, delimiter="||"),
        variant("no-quote", chain(SEMICOLONS, sub('"', "")), delimiter=";", quote=""),
        variant("all-quoted", sub(r'"([^"\n]*)"|([^,\n]+)', r'"\1\2"'), {}),
        variant("escape", sub(QUOTED, r'"\\"\1\\""'), {"escape": "\\"}, escape="\\"),
        variant(
            "escape_unquoted",
            chain(sub("sleep,", r"sleep\\,"), sub('"', "")),
            escape="\\",
            escape_unquoted="true",
        ),
        variant("inch-marks", sub("TRUCK", '19" TRUCK')),
        variant("stray_quotes", every_100th(sub(LAST_FIELD, ',"a "b" c"')), stray_quotes="keep"),
        variant("line_end", sub("\n", "\r\n"), {"new_line": r"\r\n"}, line_end="crlf"),
        variant("comment", every_100th(sub("^", "# a note\n")), {"comment": "#"}, comment="#"),
        variant("blank-lines", every_100th(sub("^", "\n"))),
        variant("trailing-delimiter", sub("\n", ",\n")),
        variant("trim", sub(SEPARATOR, ", "), trim="true"),
        variant("nul_bytes", every_100th(sub("$", "\0")), nul_bytes="strip"),
        variant("skip_lines", sub("^", "Order lines\n\n"), {"skip": 2}, skip_lines="2"),
        variant("skip_footer", sub(r"\Z", "End of report\n"), skip_footer="1"),
        variant("short_rows", every_100th(sub(LAST_FIELD, "")), short_rows="null"),
        variant("long_rows", every_100th(sub("$", ",surplus")), long_rows="truncate"),
        variant("empty_rows", every_100th(sub("^", "," * 15 + "\n")), empty_rows="skip"),
        variant("reordered", sub(r"(?m)^(\w+),(\w+),", r"\2,\1,")),
        variant("null", sub(",0.00,", ",NA,"), {"nullstr": "NA"}, null="NA"),
        replace(_DEFAULT, table=replace(_DEFAULT.table, columns=_WITH_DEFAULT)),
        variant(
            "decimal_separator",
            chain(SEMICOLONS, sub(r"\.", ",")),
            {"delim": ";", "decimal_separator": ","},
            delimiter=";",
            decimal_separator=",",
        ),
        variant(
            "thousands_separator",
            sub(r",(\d+)(\d{3}\.\d\d)", r',"\1,\2"'),
            thousands_separator=",",
        ),
        variant(
            "date_order", sub(ISO_DATE, r"\3/\2/\1"), {"dateformat": "%d/%m/%Y"}, date_order="DMY"
        ),
        variant(
            "date_format",
            sub(ISO_DATE, r"\3\2\1"),
            {"dateformat": "%d%m%Y"},
            date_format="DDMMYYYY",
        ),
        variant("ignore", BAD_RECORDS, {"ignore_errors": True}, on_error="ignore"),
        variant("set_null", every_100th(sub("^", "bad")), on_error="set_null"),
        _REJECTS,
    ],
)
