"""The options that say what a field means, and that no setting has a say in it."""

import pytest

from harness import Fails, each

COMMA = {"decimal_separator": ","}
GERMAN = {"decimal_separator": ",", "thousands_separator": "."}
FRENCH = {"decimal_separator": ",", "thousands_separator": "\u00a0"}
ENGLISH = {"thousands_separator": ","}
DMY, MDY, YMD = ({"date_order": order} for order in ("DMY", "MDY", "YMD"))
BERLIN = {"timezone": "Europe/Berlin"}
ESCAPES = {"escape": "\\", "escape_unquoted": True}
NEEDS_ORDER, NEEDS_ZONE = Fails("line 1", "date_order"), Fails("line 1", "timezone")
BAD, READS_THE_CLOCK = Fails("line 1", "amount"), Fails("line 1", "when it is read")

# The column's type, its options, the field, and the value as PostgreSQL prints it.
CASES = {
    "empty": ("text", {}, "", None),
    "quoted empty text": ("text", {}, '""', ""),
    "quoted empty varchar": ("varchar(3)", {}, '""', ""),
    "quoted empty bytea": ("bytea", {}, '""', "\\x"),
    "quoted empty number": ("int", {}, '""', None),
    "quoted empty date": ("date", {}, '""', None),
    "quoted empty jsonb": ("jsonb", {}, '""', None),
    "quoted empty bits": ("bit(3)", {}, '""', None),
    "quoted empty bits of any length": ('"bit"', {}, '""', ""),
    "quoted empty varbit": ("varbit", {}, '""', ""),
    "null marker": ("text", {"null": "NA"}, "NA", None),
    "null marker quoted": ("text", {"null": "NA"}, '"NA"', "NA"),
    "null marker is a prefix": ("text", {"null": "NA"}, "NAN", "NAN"),
    "null marker is a number": ("int", {"null": "-1"}, "-1", None),
    "empty text beside a marker": ("text", {"null": "NA"}, "", ""),
    "empty number beside a marker": ("int", {"null": "NA"}, "", None),
    "null marker with an escape": ("text", {"null": "\\N", **ESCAPES}, "\\N", None),
    "null marker escaped": ("text", {"null": "\\N", **ESCAPES}, "\\\\N", "\\N"),
    "default escaped": ("text DEFAULT 'x'", {"default": "\\D", **ESCAPES}, "\\\\D", "\\D"),
    "default": ("int DEFAULT 6 * 7", {"default": "\\D"}, "\\D", "42"),
    "default quoted": ("text DEFAULT 'x'", {"default": "\\D"}, '"\\D"', "\\D"),
    "default without one": ("int", {"default": "\\D"}, "\\D", Fails("default")),
    "decimal comma": ("numeric", COMMA, "-1,50", "-1.50"),
    "decimal comma in a float": ("float8", COMMA, "1,5e3", "1500"),
    "decimal comma spares text": ("text", GERMAN, "1.000,5", "1.000,5"),
    "a point is no decimal comma": ("numeric", COMMA, "1.500", BAD),
    "german": ("numeric(12,2)", GERMAN, "1.234.567,891", "1234567.89"),
    "german integer": ("int", GERMAN, "-1.200", "-1200"),
    "a point is no thousand": ("numeric", GERMAN, "1.5", BAD),
    "no-break space": ("numeric", FRENCH, "1\u00a0234,5", "1234.5"),
    "english": ("float8", ENGLISH, "1,234.5", "1234.5"),
    "ungrouped": ("bigint", ENGLISH, "1234567", "1234567"),
    "money": ("money", {}, "($1,234.5)", "-$1,234.50"),
    "money with a comma": ("money", {}, "1,50", BAD),
    "money with a late comma": ("money", {}, "$1.5,0", BAD),
    "money, decimal comma": ("money", COMMA, "1,50", "$1.50"),
    "money, german": ("money", GERMAN, "-$1.234,5", "-$1,234.50"),
    "money, german, whole": ("money", GERMAN, "1.234", "$1,234.00"),
    "money as it is written": ("money", GERMAN, "-$1,234.50", "-$1,234.50"),
    "money with a point": ("money", COMMA, "1.500", BAD),
    "money without digits": ("money", {}, "-", Fails("line 1", "no digits", hint='"null"')),
    "money, a bare sign": ("money", {}, "$", BAD),
    "money, a space": ("money", {}, " ", BAD),
    "money in an array": (
        "money[]",
        COMMA,
        '[0:2]={"$1,234.50", NULL,2}',
        '[0:2]={"$1,234.50",NULL,$2.00}',
    ),
    "money with a comma in an array": ("money[]", COMMA, '{{1},{"1,50"}}', BAD),
    "money without digits in an array": ("money[]", {}, '{1,""}', BAD),
    "money of brackets in an array": ("money[]", {}, "{()}", BAD),
    "no money in an array": ("money[]", {}, "{ }", "{}"),
    "interval with a comma": ("interval", {}, "1,5 hours", Fails("line 1", "decimal_separator")),
    "interval, decimal comma": ("interval", COMMA, "1,5 hours", "01:30:00"),
    "interval, comma in a clock": ("interval", GERMAN, "00:00:01,250", "00:00:01.25"),
    "interval as it is written": ("interval", GERMAN, "1 day 0:0:1.125", "1 day 00:00:01.125"),
    "interval with a group": ("interval", GERMAN, "1.500 days", BAD),
    "interval with a bare comma": ("interval", COMMA, ",5 hours", "00:30:00"),
    "interval with a space": ("interval", FRENCH, "1 500 hours", BAD),
    "interval with many hours": ("interval", FRENCH, "3 100:00:00", "3 days 100:00:00"),
    "interval with a group after a clock": ("interval", GERMAN, "1:00 1.500 days", BAD),
    "ISO interval with a group": ("interval", GERMAN, "P1.500D", BAD),
    "interval from Python": ("interval", COMMA, "1 day, 2:03:04", "1 day 02:03:04"),
    "interval with a comma in an array": ("interval[]", {}, '{"2,5 h"}', BAD),
    "iso date": ("date", {}, "2024-03-05", "2024-03-05"),
    "iso date under an order": ("date", DMY, "2024-03-05", "2024-03-05"),
    "month by name": ("date", {}, "5 March 2024", "2024-03-05"),
    "year first": ("date", {}, "2024/03/05", "2024-03-05"),
    "ambiguous": ("date", {}, "05/03/2024", NEEDS_ORDER),
    "ambiguous with points": ("date", {}, "05.03.2024", NEEDS_ORDER),
    "ambiguous short year": ("date", {}, "05-03-04", NEEDS_ORDER),
    "ambiguous timestamp": ("timestamp", {}, "05/03/2024 10:00", NEEDS_ORDER),
    "ambiguous with offset": ("timestamptz", {}, "05/03/2024 10:00+00", NEEDS_ORDER),
    "day first": ("date", DMY, "05/03/2024", "2024-03-05"),
    "month first": ("date", MDY, "05/03/2024", "2024-05-03"),
    "short year first": ("date", YMD, "24/03/05", "2024-03-05"),
    "against the order": ("date", MDY, "28/03/2024", BAD),
    "timestamp order": ("timestamp", DMY, "05/03/2024 10:00", "2024-03-05 10:00:00"),
    "format": ("date", {"date_format": "DDMMYYYY"}, "05032024", "2024-03-05"),
    "format, short year": ("date", {"date_format": "DD/MM/YYYY"}, "28/03/24", BAD),
    "format, short ISO year": ("date", {"date_format": "IYYY-IW"}, "24-03", BAD),
    "format, early year": ("date", {"date_format": "DD/MM/YYYY"}, "28/03/0024", "0024-03-28"),
    "format, two digits": ("date", {"date_format": "DD/MM/YY"}, "28/03/24", "2024-03-28"),
    "format unmet": ("date", {"date_format": "DD.MM.YYYY"}, "soon", BAD),
    "format with a time": (
        "timestamp",
        {"date_format": "DD.MM.YYYY HH24hMI"},
        "31.03.2024 02h30",
        "2024-03-31 02:30:00",
    ),
    "format with a zone": (
        "timestamptz",
        {"date_format": "DD.MM.YYYY HH24", **BERLIN},
        "01.07.2024 12",
        "2024-07-01 10:00:00+00",
    ),
    "format needs a zone": ("timestamptz", {"date_format": "YYYY"}, "2024", NEEDS_ZONE),
    "offset": ("timestamptz", {}, "2024-07-01T12:00+05:30", "2024-07-01 06:30:00+00"),
    "named zone": ("timestamptz", {}, "2024-07-01 9:00 Asia/Tokyo", "2024-07-01 00:00:00+00"),
    "infinity needs no zone": ("timestamptz", {}, "infinity", "infinity"),
    "no offset": ("timestamptz", {}, "2024-07-01 12:00:00", NEEDS_ZONE),
    "only a date": ("timestamptz", {}, "2024-07-01", NEEDS_ZONE),
    "summer": ("timestamptz", BERLIN, "2024-07-01 12:00:00", "2024-07-01 10:00:00+00"),
    "winter": ("timestamptz", BERLIN, "2024-01-01 12:00:00", "2024-01-01 11:00:00+00"),
    "gap": ("timestamptz", BERLIN, "2024-03-31 02:30:00", "2024-03-31 01:30:00+00"),
    "overlap": ("timestamptz", BERLIN, "2024-10-27 02:30:00", "2024-10-27 01:30:00+00"),
    "offset beats zone": ("timestamptz", BERLIN, "2024-07-01 12:00Z", "2024-07-01 12:00:00+00"),
    "dates in an array": ("date[]", DMY, "{05/03/2024}", "{2024-03-05}"),
    "ambiguous in an array": ("date[]", {}, "{05/03/2024}", NEEDS_ORDER),
    "the clock, escaped": ("date[]", {}, "{to\\day}", READS_THE_CLOCK),
    "the clock in a multirange": ("datemultirange", {}, '{empty,[to"day",)}', READS_THE_CLOCK),
    "a time in a steady zone": ("timetz", {"timezone": "Asia/Tokyo"}, "12:00", "12:00:00+09"),
    "a time at a fixed offset": ("timetz", {"timezone": "Etc/GMT-1"}, "12:00", "12:00:00+01"),
    "a time in an unknown season": ("timetz", BERLIN, "12:00", NEEDS_ZONE),
    "times in an unknown season": ("timetz[]", BERLIN, "{1:00+01,12:00}", NEEDS_ZONE),
    "a time with a doubtful date": ("timetz", BERLIN, "05/03/2024 12:00", NEEDS_ORDER),
    "a time with a date in order": (
        "timetz",
        {**BERLIN, **DMY},
        " 05/03/2024 12:00",
        "12:00:00+01",
    ),
    "a time with its date": ("timetz", BERLIN, "2024-07-01 12:00", "12:00:00+02"),
    "a time with its offset": ("timetz", BERLIN, "12:00+05", "12:00:00+05"),
}

SETTINGS = [
    {"DateStyle": "ISO, MDY", "TimeZone": "UTC"},
    {"DateStyle": "German, DMY", "TimeZone": "Asia/Tokyo"},
    {"DateStyle": "SQL, YMD", "TimeZone": "America/Los_Angeles"},
]


@each("kind, options, field, expected", CASES)
def test_value_under_any_settings(db, kind, options, field, expected):
    t = db.table(f"id int, amount {kind}", f"1;{field}\n", delimiter=";", **options)
    for settings in SETTINGS:
        # One statement, so that the client never sees a DateStyle it cannot parse.
        script = "".join(f"SET LOCAL {k} = '{v}';" for k, v in settings.items())
        script += f"CREATE TEMP TABLE copied ON COMMIT DROP AS TABLE {t};"
        script += "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC;"
        script += "SELECT amount FROM copied"
        if isinstance(expected, Fails):
            with expected:
                db.run(script)
        else:
            assert db.texts(script) == [(expected,)], settings


@each(
    "field, expected",
    {
        "words in its text": (
            '("today, ""now"" (1,50)","{2024-01-02}",1.50)',
            '("today, ""now"" (1,50)",{2024-01-02},$1.50)',
        ),
        "nulls": ("(now,,) ", "(now,,)"),
        "the clock, unquoted": ("(x,{today},)", READS_THE_CLOCK),
        "a space for money": ("(x,, )", BAD),
        "the clock": ('(x,"{2024-01-02,""today""}",)', READS_THE_CLOCK),
        "a comma in its money": ('(x,,"1,50")', BAD),
        "too many fields": ("(x,,,today)", Fails("line 1", "malformed")),
    },
)
def test_each_field_of_a_composite_follows_its_own_type(db, field, expected):
    db.run("""CREATE DOMAIN days AS date[];
        CREATE TYPE entry AS (note text, gone date, due days, price money);
        ALTER TYPE entry DROP ATTRIBUTE gone""")
    test_value_under_any_settings(db, "entry", {}, field, expected)


@each(
    "check, options, field",
    {
        "UTC": ("timestamptz CHECK (value::date = '2024-01-01')", {}, "2024-01-01 23:30:00+00"),
        "its zone": (
            "timestamptz CHECK (value::date = '2024-01-02')",
            BERLIN,
            "2024-01-01 23:30:00+00",
        ),
        "its order": ("text CHECK (value::date = '2024-02-01')", DMY, "01/02/2024"),
    },
)
def test_a_domains_constraint_follows_the_options(db, check, options, field):
    db.run(f"CREATE DOMAIN checked AS {check}")
    test_value_under_any_settings(db, "checked", options, field, field)


def test_a_function_with_settings_of_its_own_leaves_the_options_in_force(db):
    db.run("""CREATE FUNCTION fine(timestamptz) RETURNS boolean LANGUAGE sql
        SET timezone = 'UTC' SET datestyle = 'YMD' AS 'SELECT true';
        CREATE DOMAIN checked AS timestamptz CHECK (fine(value))""")
    field = '{"01/07/2024 12:00","01/07/2024 12:00"}'
    expected = '{"2024-07-01 10:00:00+00","2024-07-01 10:00:00+00"}'
    test_value_under_any_settings(db, "checked[]", {**BERLIN, **DMY}, field, expected)


def test_a_date_format_that_cannot_apply(db):
    t = db.table("days date[] OPTIONS (date_format 'YYYY-DD-MM')", "{2024-05-03}\n")
    with Fails("date_format", "days"):
        db.run(f"TABLE {t}")


@pytest.mark.parametrize("kind", ["timestamptz", "checked"])
def test_a_scan_leaves_the_settings_alone(db, kind):
    db.run("CREATE DOMAIN checked AS timestamptz CHECK (isfinite(value))")
    content = "05/03/2024 10:00\nnever\n"
    t = db.table(f"at {kind}", content, **DMY, **BERLIN)
    probe = "'01/02/2024 ' || left(at::text, 0) || '12:00'"
    seen = f"SELECT ({probe})::timestamptz FROM"
    assert db.texts(f"{seen} {t} LIMIT 1") == [("2024-01-02 12:00:00+00",)]
    with Fails("line 2"):
        db.run(f"TABLE {t}")
    after = db.texts(f"{seen} (SELECT now() AS at) AS other")
    assert after == [("2024-01-02 12:00:00+00",)]


def test_options_by_column(db):
    columns = """
        a numeric OPTIONS (decimal_separator '.'), b numeric,
        c date OPTIONS (date_order 'MDY'), d date,
        e timestamptz OPTIONS (timezone 'Asia/Tokyo'), f int OPTIONS ("null" '-')
    """
    content = "1.5;2,5;01/02/2024;01/02/2024;2024-01-01 09:00;-\n"
    t = db.table(columns, content, delimiter=";", **COMMA, **DMY)
    assert db.texts(f"TABLE {t}") == [
        ("1.5", "2.5", "2024-01-02", "2024-02-01", "2024-01-01 00:00:00+00", None)
    ]


@pytest.mark.parametrize(
    "forced, expected",
    [
        ("force_null 'true'", [None, None, "a"]),
        ("force_not_null 'true'", ["NA", "NA", "a"]),
        ("force_null 'false'", [None, "NA", "a"]),
    ],
)
def test_forced_nulls(db, forced, expected):
    t = db.table(f"v text OPTIONS ({forced})", 'NA\n"NA"\na\n', null="NA")
    assert db.column(f"TABLE {t}") == expected
    assert db.value(f"SELECT count(*) FROM {t} WHERE v IS NULL") == expected.count(None)


def test_a_default_is_evaluated_for_each_row(db):
    db.run("CREATE SEQUENCE counter")
    t = db.table("n int DEFAULT nextval('counter')", "D\n9\nD\n", default="D")
    db.parallel(2, chunk_size=16)
    assert db.column(f"TABLE {t} ORDER BY n") == [1, 2, 9]


def test_analyze_with_the_default_marker(db):
    t = db.table("id int, v text DEFAULT upper('x')", "1,D\n2,D\n3,a\n", default="D")
    db.run(f"ANALYZE {t}")
    common = "SELECT most_common_vals::text FROM pg_stats"
    assert db.value(f"{common} WHERE tablename = %s AND attname = 'v'", t) == "{X}"
