"""Headers, skipped lines, ragged rows, and the columns that say where a row is from."""

from harness import Fails, each, numbered

AB = [(1, "a"), (2, "b")]
BODY = "1,a\n2,b\n"
ON, OFF, MATCH = {"header": True}, {"header": False}, {"header": "match"}

# For the columns `id int, full_name text`.
CASES = {
    "no header": (BODY, {}, AB),
    "found": ("id,full_name\n" + BODY, {}, AB),
    "found alone": ("id,full_name", {}, []),
    "case, spaces, punctuation": ('ID,"Full-Name:"\n' + BODY, {}, AB),
    "run together": ("Id,FullName\n" + BODY, {}, AB),
    "after a mark": ("\ufeffid,full name\n" + BODY, {}, AB),
    "after blank lines": ("\n\nid,full_name\n" + BODY, {}, AB),
    "line break in a name": ('id,"full\nname"\n' + BODY, {}, AB),
    "reordered": ("full_name,id\na,1\nb,2\n", {}, AB),
    "extra fields": ("x,id,y,full_name,z\n,1,,a,\n9,2,9,b,9\n", {}, AB),
    "extra fields are still counted": ("id,full_name,x\n1,a\n", {}, Fails("line 2")),
    "exact match wins": ("Full Name,id,full_name\nx,1,a\ny,2,b\n", {}, AB),
    "semicolons": ("id;full_name\n1;a,b\n", {}, [(1, "a,b")]),
    "tabs": ("id\tfull_name\n1\ta\n2\tb\n", {}, AB),
    "bars": ('"id"|"full_name"\n1|a\n2|b\n', {}, AB),
    "a set delimiter stands": ("id;full_name\n1;a\n", {"delimiter": ","}, Fails("line")),
    "space after delimiters": ("id, full_name\n1, a\n2, b\n", {}, AB),
    "a set trim stands": ("id, full_name\n1, a\n", {"trim": False}, [(1, " a")]),
    "titles": ("Report\nMarch,\n\nid,full_name\n" + BODY, {}, AB),
    "title and semicolons": ("Report\nid;full_name\n1;a\n2;b\n", {}, AB),
    "19 titles": ("Report\n" * 19 + "id,full_name\n" + BODY, {}, AB),
    "20 titles": ("Report\n" * 20 + "id,full_name\n" + BODY, {}, Fails("line 1")),
    "titles count": ("Report\nid,full_name\nx,a\n", {}, Fails("line 3")),
    "data is not a title": ("1,a\nid,full_name\n2,b\n", {}, Fails("line 2")),
    "false": ("id,full_name\n" + BODY, OFF, Fails("line 1")),
    "true by position": ("x,y\n" + BODY, ON, AB),
    "true by name": ("full_name,id\na,1\nb,2\n", ON, AB),
    "true with a name in place": ("id,y\n" + BODY, ON, AB),
    "true with a name misplaced": ("x,id\n1,2\n", ON, Fails("header")),
    "true on an empty file": ("", ON, []),
    "match": ("id,full_name\n" + BODY, MATCH, AB),
    "match minds order": ("full_name,id\na,1\n", MATCH, Fails("full_name")),
    "match minds case": ("id,Full_Name\n" + BODY, MATCH, Fails("full_name")),
    "match minds extras": ("id,full_name,x\n1,a,b\n", MATCH, Fails("header")),
    "match on an empty file": ("", MATCH, Fails("header")),
    "skip_lines": ('x,"y\n\n,,,\n' + BODY, {"skip_lines": 3}, AB),
    "skip_lines then header": ('"\r\nx,y\r\n' + BODY, {"skip_lines": 1, **ON}, AB),
    "skip_lines past the end": (BODY, {"skip_lines": 5}, []),
    "skip_lines count": ("x\ny\nz,a\n", {"skip_lines": 2}, Fails("line 3")),
    "skip_footer": (BODY + "Total,2\nend\n", {"skip_footer": 2}, AB),
    "footer is records": (BODY + '"two\nlines",2\n\n', {"skip_footer": 1}, AB),
    "footer past the start": (BODY, {"skip_footer": 5}, []),
    "short": (BODY + "3\n", {}, Fails("line 3", hint="short_rows")),
    "short as null": ("1\n2,b\n", {"short_rows": "null"}, [(1, None), (2, "b")]),
    "short allows no long": ("1,a\n2,b,c\n", {"short_rows": "null"}, Fails("line 2")),
    "long": (BODY + "3,c,d\n", {}, Fails("line 3", hint="long_rows")),
    "long truncated": ('1,a\n2,b,"c\n",d\n', {"long_rows": "truncate"}, AB),
    "long allows no short": ("1,a\n2\n", {"long_rows": "truncate"}, Fails("line 2")),
    "empty rows": ("1,a\n,\n", {}, [(1, "a"), (None, None)]),
    "empty rows skipped": ("1,a\n,\n2,b\n,\n", {"empty_rows": "skip"}, AB),
    "quotes are not empty": (',""\n', {"empty_rows": "skip"}, [(None, "")]),
}


@each("content, options, expected", CASES)
def test_layout(db, content, options, expected):
    db.check("id int, full_name text", content, expected, **options)


def test_a_header_that_names_most_columns(db):
    columns = "north text, south text, east text, west text, zenith text"
    content = "north,south,east,x,y\n1,2,3,4,5\n"
    db.check(columns, content, Fails("west", "zenith"))
    db.check(columns, content, [tuple("12345")], header=True)


def test_missing_columns(db):
    columns, content = "id int, added text, v text", "v,id\na,1\n"
    db.check(columns, content, Fails("added"))
    db.check(columns, content, [(1, None, "a")], missing_columns="null")


def test_names_in_other_scripts(db):
    db.check('"größe" int, "名前" text', "名前,Größe\na,1\n", [(1, "a")])


def test_field(db):
    columns = "price int OPTIONS (field 'Unit price ($)'), id int"
    db.check(columns, "id,Unit price ($)\n1,5\n", [(5, 1)])


def test_repeated_field(db):
    columns = "a int OPTIONS (field 'n'), id int, b int OPTIONS (field 'n')"
    db.check(columns, "id,n,n\n1,2,3\n", [(2, 1, 3)])


def test_short_rows_are_null_and_not_the_default(db):
    db.check("id int, n int DEFAULT 7", "1\n", [(1, None)], short_rows="null")


def test_a_footer_longer_than_a_batch(db):
    t = db.table("id int, v text", numbered(9000), skip_footer=5000)
    for chunk_size in (64, None):
        db.set(chunk_size=chunk_size)
        assert db.rows(f"SELECT count(*), max(id) FROM {t}") == [(4000, 4000)]


def test_source_columns(db):
    path = db.write("a.csv", 'id,v\n1,"a\nb\r\nc"\n\n2,d\r3,e\r\n4,f')
    columns = "n bigint OPTIONS (source 'line'), id int, f text OPTIONS (source 'filename'), v text"
    t = db.table(columns, filename=path)
    assert db.rows(f"SELECT n, id FROM {t}") == [(2, 1), (6, 2), (7, 3), (8, 4)]
    assert db.column(f"SELECT DISTINCT f FROM {t}") == [str(path)]
    assert db.column(f"SELECT v FROM {t} WHERE n = 7") == ["e"]
    assert db.value(f"SELECT sum(n) FROM {t}") == 23


def test_short_header_above_full_rows_matches_by_position(db):
    db.check("a int, b int, c int", "a,b\n1,2,3\n", [(1, 2, 3)], header=True)
