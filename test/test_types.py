"""Every type reads as its input function reads it, fast path or not."""

# ruff: noqa: SIM905  (list literals would be formatted to one value a line)

import random
import struct
import uuid

import pytest

from harness import LONG, Fails, csv_text

SAMPLES = {
    "smallint": "-32768",
    "oid": "4294967295",
    "money": "1,234.50",
    "numeric(5,2)": "1.005",
    "numeric(3)": "12.5",
    "char(4)": "é",
    "varchar(3)": "ééé  ",
    '"char"': "x",
    "name": "n" * 70,
    "bytea": "\\x00ff",
    "bit(3)": "101",
    "varbit": "1",
    "time(1)": "10:11:12.36",
    "timetz": "10:11+02",
    "timestamp(0)": "2024-12-31 23:59:59.5",
    "timestamptz(2)": "2024-01-01 00:00:00.126+01",
    "interval day": "1 day 2 hours",
    "json": '{"a":  [1, "x"]}',
    "jsonb": '{"a":  [1, "x"]}',
    "inet": "192.0.2.1/24",
    "macaddr": "08:00:2b:01:02:03",
    "point": "(1,2)",
    "tsvector": "b a",
    "int[]": "{{1,2},{3,NULL}}",
    "varchar(2)[]": '{"a,",b}',
    "int4range": "[1,5]",
    "mood": "glad",
    "pair": '(1,"a b")',
    "short": "ab",
}


def digits(r, most):
    return "".join(r.choices("0123456789", k=r.randint(1, most)))


def integer(r):
    return r.choice(["", "", "-", "+"]) + digits(r, r.choice([4, 5, 10, 19, 20]))


def decimal(r):
    width = r.choice([2, 5, 9, 19, 40])
    exponent = r.choice(["", "", "", f"e{r.randint(-40, 40)}", "E+2"])
    return f"{r.choice(['', '-'])}{digits(r, width)}.{digits(r, width)}{exponent}"


def floating(r):
    double, single = struct.unpack("df", r.randbytes(12))
    return r.choice([repr(double), f"{single:.9g}", repr(r.random()), decimal(r)])


def date(r):
    year = r.choice([r.randint(0, 9999), r.randint(1890, 2110), 1900, 2000])
    return f"{year:04}-{r.randint(1, 12):02}-{r.randint(1, 31):02}"


def timestamp(r):
    clock = f"{r.randint(0, 24):02}:{r.randint(0, 60):02}:{r.randint(0, 60):02}"
    return date(r) + r.choice(" T") + clock + r.choice(["", "." + digits(r, 9)])


def timestamptz(r):
    hours = f"{r.choice('+-')}{r.randint(0, 16):02}"
    zones = ["Z", hours, hours + ":30", hours + "45", hours + ":53:28", " UTC", ""]
    return timestamp(r) + r.choice(zones)


def identifier(r):
    text = str(uuid.UUID(bytes=r.randbytes(16)))
    return r.choice([text, text, text.upper(), text.replace("-", ""), f"{{{text}}}"])


def interval(r):
    def count():
        return r.choice(["", "", "", "-", "+"]) + digits(r, r.choice([2, 2, 7, 8]))

    units = ["year", "mon", "month", "week", "day", "hour", "min", "minute", "sec", "second"]
    words = [f"{count()} {unit}{r.choice(['', 's'])}" for unit in units if r.random() < 0.15]
    seconds = f"{r.randint(0, 60):02}" + r.choice(["", "." + digits(r, 7)])
    clock = f"{count()}:{r.randint(0, 60):02}" + r.choice(["", f":{seconds}"])
    iso = "".join(u if u == "T" else r.choice(["", digits(r, 3) + u]) for u in "YMWDTHM")
    return r.choice([" ".join([*words, clock]), " ".join(words) or clock, f"P{iso}{seconds}S"])


def word(r):
    return "".join(r.choices("ab é日😀", k=r.randint(1, 7)))


def boolean(r):
    text = r.choice(["true", "false", "t", "f", "yes", "no", "on", "off", "1", "0"])
    return r.choice([text, text.upper(), text.title()])


LIMITS = [2**b + d for b in (15, 31, 53, 63, 64, 127) for d in (-1, 0, 1)]
NUMBERS = [
    *(f"{sign}{n}" for n in LIMITS for sign in ("", "-")),
    *"""0 -0 +0 -0.0 0.000 00 007 - + . -. 5. .5 -.5 --1 1- 1e 1e+ e5 1e5 1e-400 1e400
    1_000 0x1F 0o17 0b11 1,5 1.2.3 NaN nan -NaN inf -Infinity +inf infinit 999.995
    999.994 -999.995 0.005 -0.004 1e22 1e23 4.9e-324 2.2250738585072011e-308
    1.7976931348623157e308 1.7976931348623159e308 3.4028235e38 3.4028236e38 1e-46
    16777217 1.00000017881393421514957253748434595763683319091796875001
    9007199254740993.0 0.1e1 000000000000000000000000000000000000000001 ١٢""".split(),
    *[" 5", "5 ", " +5 ", "\t5", "1 2", "1e 5"],
]
DAYS = """2024-02-29 2023-02-29 1900-02-29 2000-02-29 0000-01-01 0001-01-01 9999-12-31
    10000-01-01 2024-00-10 2024-13-01 2024-04-31 2024-01-00 2024-1-2 20240102
    1582-10-10 1999-12-31 1969-12-31 294276-12-31 294277-01-01""".split()
CLOCKS = """24:00:00 24:00:01 23:59:60 23:59:59.9999995 00:00:00.0000005 12:00 1:2:3
    00:00:00.0000015 12:00:00. 12:60:00 12:00:00+15:59 12:00:00+16 12:00:00-00:60
    12:00:00z 02:30:00""".split()
MOMENTS = [
    *DAYS,
    *(f"{day} {clock}" for day in DAYS for clock in CLOCKS),
    *["infinity", "-infinity", "+infinity", "epoch", "0044-03-15 BC", " 2024-01-02 "],
]

SPELLINGS = {
    "smallint": (integer, NUMBERS),
    "int": (integer, NUMBERS),
    "bigint": (integer, NUMBERS),
    "numeric": (decimal, NUMBERS),
    "numeric(5,2)": (decimal, NUMBERS),
    "numeric(18,4)": (decimal, NUMBERS),
    "numeric(38,10)": (decimal, NUMBERS),
    "real": (floating, NUMBERS),
    "float8": (floating, NUMBERS),
    "boolean": (boolean, ["tr", "ye", "o", "of", " t ", "truee", "2", "10"]),
    "date": (date, MOMENTS),
    "timestamp": (timestamp, MOMENTS),
    "timestamp(3)": (timestamp, MOMENTS),
    "timestamptz": (timestamptz, MOMENTS),
    "timestamptz(0)": (timestamptz, MOMENTS),
    "interval": (interval, ["P", "PT", "P1DT", "P1.5D", "1 day 1 day", "1 hour 2:00", "-0:30"]),
    "uuid": (identifier, ["0" * 31, "0" * 33, "g" * 32, "0000-" * 7 + "0000"]),
    "text": (word, []),
    "varchar(4)": (word, []),
    "char(4)": (word, []),
}


def mutate(r, text):
    """One character replaced, dropped or added."""
    at = r.randrange(len(text))
    added = r.choice(["", *"0 9-+.:/ex"])
    return (text[:at] + added + text[at + r.randint(0, 1) :]) or "x"


def check_against_the_input_function(db, kind, texts, count):
    content = csv_text(enumerate(texts))
    db.set(TimeZone="Europe/Berlin")
    raw = db.heap("id int, v text", content)
    db.run(f"""
        CREATE TABLE expected (id int, v {kind});
        DO $$ DECLARE r record; x {kind}; BEGIN
          FOR r IN TABLE {raw} LOOP
            BEGIN x := r.v; INSERT INTO expected VALUES (r.id, x);
            EXCEPTION WHEN data_exception THEN END;
          END LOOP;
        END $$""")
    settled = {"date_order": "MDY", "timezone": "Europe/Berlin"}
    t = db.table(f"id int, v {kind}", content, on_error="ignore", **settled)
    expected = dict(db.texts("TABLE expected"))
    actual = dict(db.texts(f"TABLE {t}"))
    results = ((v, expected.get(str(i)), actual.get(str(i))) for i, v in enumerate(texts))
    assert [(v, want, got) for v, want, got in results if want != got] == []
    assert len(expected) > count / 20

    good = csv_text((i, texts[int(i)]) for i in expected)
    strict = db.table(f"id int, v {kind}", good, **settled)
    assert dict(db.texts(f"TABLE {strict}")) == expected
    # record_image_eq compares the stored bytes, which printing could hide.
    assert not db.rows(f"""
        SELECT id FROM {strict} a JOIN expected b USING (id)
        WHERE NOT record_image_eq(ROW(a.v), ROW(b.v)) AND a.v::text <> 'NaN'""")


@pytest.mark.parametrize("kind", SPELLINGS)
def test_fast_paths_agree_with_the_input_function(db, kind):
    r = random.Random(kind)
    generate, edges = SPELLINGS[kind]
    count = 50_000 if LONG else 1500
    texts = edges + [generate(r) for _ in range(count)]
    texts += [mutate(r, generate(r)) for _ in range(count // 3)]
    check_against_the_input_function(db, kind, texts, count)


@pytest.mark.parametrize(
    "kind",
    "smallint int bigint numeric numeric(9,2) numeric(18,7) numeric(38,18) real float8".split(),
)
def test_runs_of_one_form_agree_with_the_input_function(db, kind):
    """A batch is converted in the form of its first values, whatever the later ones are."""
    r = random.Random(kind)
    texts = []
    for scale in [0] * 8 + [*range(18)] * 2:
        most = r.choice([1, 4, 8, 16, 18]) if scale == 0 else r.randint(1, 18 - scale)
        for _ in range(1000 if LONG else 100):
            fraction = "." + digits(r, scale).zfill(scale) if scale else ""
            text = r.choice(["", "-"]) + digits(r, most) + fraction
            texts.append(r.choices([text, mutate(r, text), r.choice(NUMBERS)], [18, 1, 1])[0])
    db.set(chunk_size=512)
    check_against_the_input_function(db, kind, texts, len(texts))


def test_every_kind_of_type(db):
    db.run("""
        CREATE TYPE mood AS ENUM ('sad', 'glad');
        CREATE TYPE pair AS (n int, s text);
        CREATE DOMAIN short AS char(3)""")
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(SAMPLES))
    content = csv_text([SAMPLES.values(), [None] * len(SAMPLES)])
    expected = db.texts(f"TABLE {db.heap(columns, content)}")
    assert db.texts(f"TABLE {db.table(columns, content)}") == expected


@pytest.mark.parametrize(
    "kind, field, code",
    [
        ("int", "x", "22P02"),
        ("smallint", "32768", "22003"),
        ("numeric(3,1)", "99.95", "22003"),
        ("varchar(2)", "abc", "22001"),
        ("date", "2023-02-29", "22008"),
        ("jsonb", "{", "22P02"),
        ("int NOT NULL", "", "23502"),
        ("int NOT NULL", '""', "23502"),
        ("positive", "0", "23514"),
        ("required", "", "23502"),
        ("positive[]", "{0}", "23514"),
    ],
)
def test_bad_values_keep_postgresqls_error_code(db, kind, field, code):
    db.run("""
        CREATE DOMAIN positive AS int CHECK (VALUE > 0);
        CREATE DOMAIN required AS text NOT NULL""")
    expected = Fails("line 1", "amount", code=code)
    db.check(f"id int, amount {kind}", f"1,{field}\n", expected)


def test_a_domain_is_checked_in_filters_and_aggregates(db):
    db.run("CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
    t = db.table("n positive", "1\n0\n")
    for query in (f"SELECT sum(n) FROM {t}", f"SELECT 1 FROM {t} WHERE n > 5"):
        with Fails("line 2", code="23514"):
            db.run(query)


def test_dropped_columns_take_no_field(db):
    t = db.table("gone int, id int, lost text, v text", "1,a\n")
    db.run(f"ALTER FOREIGN TABLE {t} DROP gone, DROP lost")
    assert db.texts(f"SELECT *, {t} FROM {t}") == [("1", "a", "(1,a)")]
    assert db.rows(f"SELECT v, sum(id) FROM {t} GROUP BY v") == [("a", 1)]


def test_generated_columns_take_no_field(db):
    for storage in ["STORED", "VIRTUAL"] if db.version >= 18 else ["STORED"]:
        columns = f"id int, twice int GENERATED ALWAYS AS (id * 2) {storage}, v text"
        for content in ("1,a\n", "id,v\n1,a\n"):
            assert db.read(columns, content) == [(1, 2, "a")]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT label FROM {} ORDER BY 1",
        "SELECT t FROM {} t WHERE rest = 3 AND id < 90 ORDER BY id",
        "SELECT rest, count(*), max(label) FROM {} GROUP BY 1 ORDER BY 1",
        "SELECT id FROM {} ORDER BY label DESC LIMIT 5",
        "SELECT id, rank() OVER (PARTITION BY rest ORDER BY label) FROM {} ORDER BY 1",
    ],
)
def test_a_stored_generated_column_is_computed(db, query):
    columns = """label text GENERATED ALWAYS AS (coalesce(v, '-') || id::text) STORED,
        id int, v text, rest int GENERATED ALWAYS AS (id % 7) STORED"""
    content = csv_text((i, f'"{i % 11}' if i % 5 else None) for i in range(3000))
    t, heap = db.table(columns, content), db.heap(columns, content)
    assert db.texts(query.format(t)) == db.texts(query.format(heap))
    db.run(f"ANALYZE {t}")
    db.parallel(2)
    assert db.texts(query.format(t)) == db.texts(query.format(heap))


def test_a_generated_column_that_fails_makes_a_bad_record(db):
    columns = "share int GENERATED ALWAYS AS (6 / n) STORED, n int"
    content = "2\n0\nx\n3\n"
    db.check(columns, content, Fails("division by zero", "line 2", "share"))
    db.check(columns, content, [(3, 2), (2, 3)], on_error="ignore")
    db.check(columns, content, [(3, 2), (None, 0), (None, None), (2, 3)], on_error="set_null")
    assert db.rejects(db.table(columns, content)) == [(2, "share"), (3, "n")]


def test_a_generated_column_follows_no_setting(db):
    columns = "b bytea, f float8, t text GENERATED ALWAYS AS (b::text || f::text) STORED"
    db.set(bytea_output="escape", extra_float_digits=-10)
    assert db.column(f"SELECT t FROM {db.table(columns, 'A,0.123456789')}") == ["\\x410.123456789"]


def test_a_generated_column_refuses_a_volatile_default(db):
    columns = "a float8 DEFAULT random(), b float8 GENERATED ALWAYS AS (a) STORED"
    with Fails("volatile"):
        db.read(columns, "D\n", default="D")


@pytest.mark.parametrize("column", ["g int GENERATED ALWAYS AS (broken(n)) STORED", "d checked"])
def test_a_missing_function_is_no_fault_of_a_record(db, column):
    db.run("""
        CREATE FUNCTION broken(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
          AS 'BEGIN RETURN missing(n); END';
        CREATE DOMAIN checked AS int CHECK (broken(VALUE) > 0)""")
    with Fails("missing", "does not exist"):
        db.read(f"n int, {column}", "n,d\n1,2\n", on_error="ignore")


def test_the_widest_table(db):
    columns = ", ".join(f"c{i} smallint" for i in range(1600))
    t = db.table(columns, csv_text([range(1600)] * 3))
    assert db.rows(f"TABLE {t}") == [tuple(range(1600))] * 3
    assert db.rows(f"SELECT sum(c1599), min(c64) FROM {t}") == [(4797, 64)]
