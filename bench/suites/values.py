"""Each type and each encoding on its own."""

from dataclasses import replace

import polars as pl
from polars import col

from generate import generated
from model import Case, Suite, Table, read_everything
from tables import WESTERN_PHRASES, in_encoding, reviews

_MOMENT = "TIMESTAMP '2020-01-01' + to_milliseconds(rand(100000000000))"
_JAPANESE_PHRASES = (
    "荷物は予定どおりに届きました。\n",
    "表示より小さい, でも十分です",
    "ソフトの説明",
)


def of_type(type_: str, value: str, peers: int = 2) -> Table:
    """Four columns of one type, which no peer has (0), only DuckDB (1), or both."""
    name = type_.split("(")[0]
    table = generated(f"type-{name}.csv", 200_000, dict.fromkeys("abcd", (type_, value)))
    return replace(table, duckdb={} if peers >= 1 else None, polars={} if peers >= 2 else None)


def read_values(table: Table) -> Case:
    return read_everything(
        table.file.removeprefix("type-").removesuffix(".csv"),
        table,
        "SELECT count(DISTINCT d) FROM t",
        lambda t: t.select(col("d").n_unique()),
    )


_ZONED = replace(
    of_type("timestamptz", _MOMENT),
    file="type-timezone.csv",
    options={"timezone": "Europe/Paris"},
    file_fdw=None,
    duckdb=None,
    polars=None,
)

TYPES = Suite(
    "types",
    "Types, reading four columns of each",
    [
        read_values(table)
        for table in (
            of_type("smallint", "rand(30000)"),
            of_type("int", "rand(2000000000) - 1000000000"),
            of_type("bigint", "rand(1000000000000000000)"),
            of_type("numeric(15,2)", "rand(100000000) * 0.01"),
            of_type("real", "rand(100000) / 1e2"),
            of_type("float8", "rand(1000000000) / 9999991"),
            of_type("boolean", "rand(2) = 0"),
            of_type("date", "DATE '1990-01-01' + rand(15000)::int"),
            of_type("time", "TIME '00:00' + to_seconds(rand(86400))"),
            of_type("timestamp", _MOMENT),
            of_type("timestamptz", f"strftime({_MOMENT}, '%Y-%m-%d %H:%M:%S+02:00')"),
            _ZONED,
            of_type("text", "'item ' || rand(1000000)"),
            of_type("varchar(20)", "'item ' || rand(1000000)"),
            of_type("char(12)", "'item ' || rand(1000000)"),
            of_type("uuid", "md5(rand(1000000000)::text)::uuid", peers=1),
            of_type("interval", "rand(1000) || ' days'", peers=1),
            of_type("inet", "concat_ws('.', 10, rand(256), rand(256), rand(256))", peers=0),
            of_type("jsonb", """'{"n": ' || rand(1000000) || '}'""", peers=0),
        )
    ],
)


def read_text(name: str, table: Table, baseline: str | None = None) -> Case:
    case = read_everything(
        name,
        table,
        "SELECT count(*), sum(length(body)), max(body) FROM t",
        lambda t: t.select(
            pl.len(), col("body").str.len_chars().sum().alias("length"), col("body").max()
        ),
    )
    return replace(case, baseline=baseline, answers_as_baseline=baseline is not None)


def in_encodings(name: str, phrases: tuple[str, ...], codecs: dict[str, str]) -> list[Case]:
    source = reviews(f"{name}.csv", 40_000, phrases)
    return [read_text(name, source)] + [
        read_text(encoding, in_encoding(source, encoding, codec), baseline=name)
        for encoding, codec in codecs.items()
    ]


ENCODINGS = Suite(
    "encodings",
    "Encodings, reading every column",
    in_encodings(
        "western-utf8",
        WESTERN_PHRASES,
        {
            "LATIN1": "latin-1",
            "WIN1252": "cp1252",
            "MACINTOSH": "mac-roman",
            "IBM037": "cp037",
            "UTF-16": "utf-16",
            "UTF-32": "utf-32",
        },
    )
    + in_encodings(
        "japanese-utf8",
        _JAPANESE_PHRASES,
        {"EUC_JP": "euc-jp", "SJIS": "shift-jis", "CP932": "cp932", "GB18030": "gb18030"},
    ),
)
