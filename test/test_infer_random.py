"""Random typed tables in random dialects: importing one gives back every value."""

import datetime
import gzip
import random
import uuid
from decimal import Decimal

import pytest

from harness import LONG

PIECES = [*"abc é,;|\t\"'\\#\n", "\r\n", "12", "NA"]


def moment(r):
    start = datetime.datetime(1900, 1, 1)
    return start + datetime.timedelta(microseconds=r.randrange(6 * 10**15))


def column_kinds(r):
    """For each type, how to make a value and how to write it."""
    point = r.choice(".,")
    day = r.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%B %d, %Y"])
    zone = datetime.timezone(datetime.timedelta(minutes=30 * r.randrange(-24, 24)))
    return {
        "bigint": (lambda: r.randrange(-(10 ** r.randrange(19)), 10 ** r.randrange(19)), str),
        "numeric": (
            lambda: Decimal(r.randrange(-(10**6), 10 ** r.randrange(1, 25))).scaleb(-2),
            lambda value: str(value).replace(".", point),
        ),
        "double precision": (lambda: r.uniform(-1, 1) * 10.0 ** r.randrange(-200, -5), repr),
        "boolean": (lambda: r.random() < 0.5, str),
        # A day past the 12th settles the order.
        "date": (lambda: moment(r).date().replace(day=r.randrange(13, 29)), f"{{:{day}}}".format),
        "time without time zone": (lambda: moment(r).time(), str),
        "timestamp without time zone": (lambda: moment(r), str),
        "timestamp with time zone": (
            lambda: moment(r).replace(tzinfo=zone),
            datetime.datetime.isoformat,
        ),
        "uuid": (lambda: str(uuid.UUID(int=r.getrandbits(128))), str),
        "text": (lambda: "w" + "".join(r.choices(PIECES, k=r.randrange(8))), str),
    }


class Writer:
    def __init__(self, r):
        self.delimiter = r.choice(",;\t|")
        self.line_end = r.choice(["\n", "\r\n", "\r"])
        self.backslash = r.random() < 0.3
        self.quote_all = r.random() < 0.3
        self.null = r.choice(["", "", "NA", "NULL", "\\N"])

    def field(self, text):
        if not self.quote_all and not any(c in text for c in self.delimiter + '"\r\n'):
            return text
        if self.backslash:
            return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return '"' + text.replace('"', '""') + '"'

    def record(self, fields):
        return self.delimiter.join(fields) + self.line_end


@pytest.mark.parametrize("seed", range(2000 if LONG else 100))
def test_every_value_comes_back(db, seed):
    r = random.Random(seed)
    kinds, writer = column_kinds(r), Writer(r)
    types = ["bigint", *r.choices(list(kinds), k=r.randrange(1, 8)), "text"]
    r.shuffle(types)
    rows = [
        [kinds[t][0]() if i == 0 or t == "bigint" or r.random() < 0.9 else None for t in types]
        for i in range(r.choice([3, 30, 600]))
    ]
    # Only a quote in the middle of a field shows how quotes are escaped.
    r.choice(rows)[types.index("text")] = 'say "so" now'

    def written(kind, value):
        if value is None:
            return "" if kind == "text" else writer.null
        return writer.field(kinds[kind][1](value))

    names = [f"name {chr(97 + i)}" for i in range(len(types))]
    header = writer.record(map(writer.field, names)) if r.random() < 0.7 else ""
    text = header + "".join(writer.record(map(written, types, row)) for row in rows)
    content = text.encode(r.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path = db.write("random.csv", gzip.compress(content) if r.random() < 0.2 else content)

    db.run("SELECT csv_import('t', %s)", str(path))
    columns = db.value("SELECT columns FROM csv_sniff(%s)", str(path))
    assert [column["type"] for column in columns] == types
    assert list(map(list, db.rows("TABLE t"))) == rows
