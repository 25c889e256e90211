"""The files that are hardest to read, at two sizes: their time, memory and delay to a cancel."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from model import CSV_FDW, Case, Sql, Store, Suite, Table

MEGABYTES = 6
SCAN = "PERFORM max(id), max(length(v)) FROM t"
SNIFF = "PERFORM csv_sniff('{path}')"
IGNORE = {"on_error": "ignore"}
KEEP = {"stray_quotes": "keep"}
BACKSLASH = {"escape": "\\", "escape_unquoted": "true"}


@dataclass(frozen=True)
class Shape:
    """After a header and a good record: one text, another over and over, and a third."""

    before: str
    repeated: str
    after: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    statement: str = SCAN


SHAPES = {
    "huge-field": Shape("1,", "x", "\n"),
    "huge-field-sniffed": Shape("1,", "x", "\n", statement=SNIFF),
    "huge-non-ascii": Shape("1,", "é日", "\n"),
    "huge-bad-integer": Shape("", "7", ",a\n"),
    "all-quotes": Shape('1,"', '""', '"\n'),
    "all-quotes-sniffed": Shape('1,"', '""', '"\n', statement=SNIFF),
    "all-escapes": Shape("1,", "\\\\", "\n", BACKSLASH),
    "all-delimiters": Shape("", ",", "\n"),
    "all-delimiters-skipped": Shape("", ",", "\n", {"empty_rows": "skip"}),
    "all-line-ends": Shape('1,"', "\n", '"\n'),
    "all-inch-marks": Shape("1,a", '"', "\n"),
    "all-stray": Shape('1,"', 'a"', "\n", KEEP),
    "spaces-before-quote": Shape("1,", " ", '"a"\n'),
    "spaces-after-quote": Shape('1,"a"', " ", "\n"),
    "spaces-only": Shape("", " ", "\n"),
    "spaces-sniffed": Shape("1,", " ", '"a"\n', statement=SNIFF),
    "unclosed-quote": Shape('1,"', "2,b\n"),
    "blank-lines": Shape("", "\n"),
    "comments": Shape("", "#\n", options={"comment": "#"}),
    "stray-in-every-field": Shape("", '1,"a"b"\n', options=KEEP),
    "broken-quotes": Shape("", '1,"a long line, never closed\n', options=IGNORE),
    "broken-quotes-kept": Shape("", '1,"Bob" Smith, of this town\n', options=IGNORE | KEEP),
    "bad-values": Shape("", "x," + "a" * 30 + "\n", options=IGNORE),
}


def case(name: str, shape: Shape, megabytes: int, baseline: str | None = None) -> Case:
    def write(store: Store, path: Path) -> None:
        times = store.scaled(megabytes * 1e6 / len(shape.repeated.encode()))
        path.write_text(f"id,v\n0,a\n{shape.before}{shape.repeated * times}{shape.after}")

    table = Table(f"shape-{name}.csv", {"id": "int", "v": "text"}, write, shape.options)
    # A refusal takes time and memory too.
    sql = f"DO $$ BEGIN {shape.statement}; EXCEPTION WHEN data_exception THEN END $$"
    return Case(name, table, {CSV_FDW: Sql(sql, "SET client_min_messages = error")}, baseline)


def cases() -> Iterator[Case]:
    for name, shape in SHAPES.items():
        yield case(name, shape, MEGABYTES)
        yield case(f"{name}-x10", shape, 10 * MEGABYTES, name)


LIMITS = Suite(
    "limits",
    "The worst shapes, in 6 MB and in 60 MB",
    list(cases()),
    by_default=False,
    shows_memory=True,
    shows_cancels=True,
)
