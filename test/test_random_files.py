"""Random tables, in random dialects and encodings, with random damage.

The writer below knows what each record holds and where it starts, so it is the
oracle for the rows, the rejects and their line numbers.
"""

import gzip
import random
import re

import pytest

from harness import LONG, Fails

COLUMNS = "id int, a text, amount int, b text, at bigint OPTIONS (source 'line')"
BAD_BYTE = "\x01"  # Stands in the text for bytes that the encoding does not have.

# The option, Python's codec, a mark, letters that it holds, and bytes that it lacks.
ENCODINGS = [
    (None, "utf-8", "", "é日😀", b"\xff"),
    (None, "utf-8", "\ufeff", "é日😀", b"\xc3"),
    (None, "utf-16-le", "\ufeff", "é\u0a0a\u2c2c😀", b"\x00\xdc"),
    ("UTF-16BE", "utf-16-be", "", "é\u2222😀", b"\xdc\x00"),
    ("WIN1252", "cp1252", "", "é€", b"\x81"),
    ("cp1251", "cp1251", "", "яЖ", b"\x98"),
    ("SJIS", "cp932", "", "表ポ", b"\xff"),
    ("EUC_JP", "euc-jp", "", "日本", b"\xff"),
]
BAD_STRUCTURE = ["short", "long", "stray", "unclosed"]
BAD_FIELD = ["value", "bytes", "nul"]


class RandomFile:
    def __init__(self, r, damage):
        self.r = r
        encoding, self.codec, self.text, letters, self.bad = r.choice(ENCODINGS)
        self.delimiter = r.choice([",", ",", ";", "\t", "|", "||", "~|~"])
        self.quote = r.choice(['"', '"', "'"])
        self.escape = r.choice([self.quote, self.quote, "\\"])
        self.null = r.choice(["", "", "NA"])
        self.trim = r.random() < 0.2
        self.comment = r.choice([None, None, "#", "//"])
        self.ends = r.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]])
        self.pieces = [*"ab ,;|~\t\"'\\#\n\r", *letters, "\r\n", "NA", "x" * 70]
        self.pieces.append(f"\n9{self.delimiter}x{self.delimiter}9{self.delimiter}y\n")
        self.options = {
            name: getattr(self, name)
            for name in ("delimiter", "quote", "escape", "null", "trim", "comment")
        }
        self.options.update(encoding=encoding, header=r.choice([None, True, False]))
        self.lines = 0
        self.records = []  # Each one's values, with its line last, and its damage.
        self.fill(damage)

    def fill(self, damage):
        r = self.r
        if r.random() < 0.2:
            self.options["skip_lines"] = 1
            self.add(f"title {self.delimiter}{self.quote}")
        if self.options["header"] is not False:
            self.add(self.delimiter.join(["id", "a", "amount", "b"]))
        for i in range(r.choice([1, 10, 150])):
            if r.random() < 0.05:
                self.add(f"{self.comment} {self.quote}" if self.comment else " ")
            damaged = i > 0 and r.random() < damage
            self.add_record(i, r.choice(BAD_STRUCTURE + BAD_FIELD) if damaged else None)
        if r.random() < 0.3:
            self.text = self.text.rstrip("\r\n")

    def add(self, line):
        line += self.r.choice(self.ends)
        self.text += line
        self.lines += len(re.findall("\r\n|\r|\n", line))

    def value(self):
        if self.r.random() < 0.1:
            return None
        return "".join(self.r.choices(self.pieces, k=self.r.randrange(5)))

    def field(self, value):
        if value is None:
            return self.null
        text, q = str(value), self.quote
        needs_quotes = (
            text == self.null
            or set(text) & set(self.delimiter + "\r\n")
            or text.lstrip(" \t").startswith(q)
            or (self.trim and text != text.strip())
        )
        if not needs_quotes and self.r.random() < 0.7:
            return text
        special = f"[{re.escape(q + self.escape)}]"
        return q + re.sub(special, lambda found: self.escape + found[0], text) + q

    def add_record(self, i, damage):
        q = self.quote
        values = [i, self.value(), self.r.randint(-999, 999), self.value()]
        fields = [self.field(value) for value in values]
        if damage == "short":
            fields.pop()
        elif damage == "long":
            fields.append("more")
        elif damage == "stray":
            fields[3] = f"{q}stray{q}quote{q}"
        elif damage == "unclosed":
            fields = [str(i), "a", "0", f"{q}open"]
        elif damage == "value":
            fields[2], values[2] = "12x", None
        elif damage:
            fields[1], values[1] = ("a\0z" if damage == "nul" else f"a{BAD_BYTE}zz"), None
        self.records.append(((*values, self.lines + 1), damage))
        self.add(self.delimiter.join(fields))
        if damage == "unclosed":
            # Some next quotes could truly close the field; this one cannot.
            self.records.append(((i, "next", 0, "b", self.lines + 1), None))
            self.add(self.delimiter.join([str(i), f"{q}next{q}", "0", "b"]))

    def content(self):
        parts = self.text.split(BAD_BYTE)
        return self.bad.join(part.encode(self.codec) for part in parts)

    def rows(self, *damages):
        return [row for row, damage in self.records if damage in damages]


@pytest.mark.parametrize("seed", range(3000 if LONG else 120))
def test_random_file(db, kernels, seed):
    r = random.Random(seed)
    file = RandomFile(r, damage=r.choice([0, 0.03, 0.3]))
    content = gzip.compress(file.content()) if r.random() < 0.1 else file.content()
    source = {"filename": db.write("random.csv", content), **file.options}
    good = file.rows(None)
    bad_lines = [row[-1] for row in file.rows(*BAD_STRUCTURE, *BAD_FIELD)]
    strict, ignoring, nulling = (
        db.table(COLUMNS, on_error=mode, **source) for mode in ("stop", "ignore", "set_null")
    )
    db.set(kernel=r.choice(kernels), chunk_size=r.choice([16, 17, 64, 100, 1000, None]))

    assert [line for line, _ in db.rejects(strict)] == bad_lines
    if bad_lines:
        with Fails("random.csv", f"line {bad_lines[0]}"):
            db.run(f"TABLE {strict}")
    else:
        assert db.rows(f"TABLE {strict}") == good

    for workers in (0, r.randint(1, 4)):
        db.parallel(workers)
        assert db.rows(f"TABLE {ignoring} ORDER BY at") == good
        assert db.value(f"SELECT count(*) FROM {ignoring}") == len(good)
        assert db.rows(f"TABLE {nulling} ORDER BY at") == file.rows(None, *BAD_FIELD)
