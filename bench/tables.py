"""The files that several suites read. At size 1 the large ones are 200 to 250 MB."""

from dataclasses import replace

from generate import Recipe, encoded, generated, sentence
from model import Table

MONEY = "numeric(15,2)"

_REMARKS = ("carefully", "final", "deposits", "sleep,", "pending", "ironic", "requests", "above")
_INSTRUCTIONS = "['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN']"

# In the shape of TPC-H's lineitem.
ORDER_LINE: Recipe = {
    "orderkey": ("bigint", "i // 4 + 1"),
    "partkey": ("int", "rand(200000) + 1"),
    "suppkey": ("int", "rand(10000) + 1"),
    "linenumber": ("int", "i % 4 + 1"),
    "quantity": (MONEY, "rand(50) + 1"),
    "price": (MONEY, "(rand(10400000) + 90000) * 0.01"),
    "discount": (MONEY, "rand(11) * 0.01"),
    "tax": (MONEY, "rand(9) * 0.01"),
    "returnflag": ("text", "pick(['A', 'N', 'R'])"),
    "linestatus": ("text", "pick(['F', 'O'])"),
    "shipdate": ("date", "DATE '1992-01-02' + rand(2526)::int"),
    "commitdate": ("date", "shipdate + rand(120)::int - 60"),
    "receiptdate": ("date", "shipdate + rand(30)::int + 1"),
    "instruction": ("text", f"pick({_INSTRUCTIONS})"),
    "shipmode": ("text", "pick(['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK'])"),
    "comment": ("text", sentence(_REMARKS, 4)),
}
LINES = generated("lines.csv", 2_000_000, ORDER_LINE)
FEW_LINES = generated("few-lines.csv", 200_000, ORDER_LINE)
TINY = generated("tiny.csv", 10, ORDER_LINE, fixed_size=True)

# All in Latin-1, which is the part of Windows-1252 that DuckDB reads without an extension.
WESTERN_PHRASES = (
    "the parcel arrived on time, and nothing was missing",
    'the label said "fragile" on every side',
    "très bon café, un peu cher à mon goût",
    "die Größe passt überhaupt nicht.\n",
    "llegó mañana, según lo previsto",
    "would order again without a second thought.\n",
    "the manual skips the one step that matters",
    "it has worked every day since then",
    "delivery took longer than the shop had promised,",
    "smaller than it looks in the pictures",
)


def reviews(file: str, rows: int, phrases: tuple[str, ...]) -> Table:
    """Long quoted text, with commas, quotes and line breaks."""
    refund = "CASE WHEN rand(50) = 0 THEN ' refund, please' ELSE '.' END"
    recipe = {
        "id": ("bigint", "i + 1"),
        "stars": ("int", "rand(5) + 1"),
        "posted": ("date", "DATE '2020-01-01' + rand(1500)::int"),
        "body": ("text", f"{sentence(phrases, 12)} || {refund}"),
    }
    return generated(file, rows, recipe)


def in_encoding(source: Table, name: str, codec: str) -> Table:
    """The source in the encoding that csv_fdw calls name, and Python codec."""
    known_to_postgres = name in ("LATIN1", "WIN1252", "EUC_JP", "SJIS", "GB18030")
    duckdb_name = {"LATIN1": "latin-1", "WIN1252": "latin-1", "UTF-16": "utf-16"}.get(name)
    return replace(
        source,
        file=source.file.replace(".csv", f"-{codec}.csv"),
        generate=encoded(source, codec),
        options={"encoding": name},
        file_fdw={"encoding": name} if known_to_postgres else None,
        duckdb={"encoding": duckdb_name} if duckdb_name else None,
        polars={"encoding": codec},
    )


TEXT = reviews("text.csv", 400_000, WESTERN_PHRASES)
WIDE = generated("wide.csv", 200_000, {f"c{n}": ("int", "rand(10000)") for n in range(1, 201)})
