"""Delimiters, quotes, escapes, line ends and the lines that are not records."""

import pytest

from harness import Fails, csv_text, each

AB = [(1, "a"), (2, "b")]
SLASH = {"escape": "\\"}
BARE_SLASH = {"escape": "\\", "escape_unquoted": True}
KEEP = {"stray_quotes": "keep"}

# For the columns `id int, v text`: the file, its options, and what it holds.
CASES = {
    "empty file": ("", {}, []),
    "no final line end": ("1,a\n2,b", {}, AB),
    "ends in a quote": ('1,a\n2,"b"', {}, AB),
    "ends in a delimiter": ("1,a\n2,", {}, [(1, "a"), (2, None)]),
    "crlf": ("1,a\r\n2,b\r\n", {}, AB),
    "cr": ("1,a\r2,b\r", {}, AB),
    "mixed line ends": ("1,a\r2,b\r\n1,a\n2,b", {}, AB + AB),
    "lf keeps cr": ("1,a\rb\n2,c\r\n", {"line_end": "lf"}, [(1, "a\rb"), (2, "c\r")]),
    "crlf keeps both": ("1,a\rb\nc\r\n", {"line_end": "crlf"}, [(1, "a\rb\nc")]),
    "quoted delimiter": ('1,"a,b"\n', {}, [(1, "a,b")]),
    "quoted line ends": ('1,"a\nb\r\nc\rd"\n', {}, [(1, "a\nb\r\nc\rd")]),
    "quoted blank line": ('1,"a\n\n \nb"\n', {}, [(1, "a\n\n \nb")]),
    "quoted number": ('"1",a\n', {}, [(1, "a")]),
    "doubled quotes": ('1,"""a"" """"b"""\n', {}, [(1, '"a" ""b"')]),
    "only a quote": ('1,""""\n', {}, [(1, '"')]),
    "quoted empty": ('1,""\n2,\n', {}, [(1, ""), (2, None)]),
    "inch marks": ('1,3" a\n2,5" b\n', {}, [(1, '3" a'), (2, '5" b')]),
    "bare doubled quote": ('1,a""b"\n', {}, [(1, 'a""b"')]),
    "inch mark then quotes": ('1,3"\n2,"a,b"\n', {}, [(1, '3"'), (2, "a,b")]),
    "inner quotes guard nothing": ('1,a"b,c"d\n', {}, Fails("line 1", "long_rows")),
    "padding": ('1,  "a,b"  \n  "2" ," c "\n', {}, [(1, "a,b"), (2, " c ")]),
    "bare spaces stay": ("1, a \n", {}, [(1, " a ")]),
    "other quote": ("1,'a,''b\"'\n", {"quote": "'"}, [(1, "a,'b\"")]),
    "no quoting": ('1,"a\n2,""\n', {"quote": ""}, [(1, '"a'), (2, '""')]),
    "backslash is data": ('1,"a\\"\n', {}, [(1, "a\\")]),
    "escaped quote": ('1,"a\\",b"\n', SLASH, [(1, 'a",b')]),
    "escaped escape": ('1,"a\\\\"\n2,b\n', SLASH, [(1, "a\\"), (2, "b")]),
    "escape before a letter": ('1,"a\\nb"\n', SLASH, [(1, "a\\nb")]),
    "doubled under an escape": ('1,"a""b\\"c"\n', SLASH, [(1, 'a"b"c')]),
    "escape outside quotes": ("1,a\\\\\n2,b\\\n", SLASH, [(1, "a\\\\"), (2, "b\\")]),
    "escaped last quote": ('1,"a\\"\n', SLASH, Fails("line 1", "quot")),
    "bare escaped delimiter": ("1,a\\,b\n", BARE_SLASH, [(1, "a,b")]),
    "bare escaped line end": ("1,a\\\nb\n", BARE_SLASH, [(1, "a\nb")]),
    "bare escaped escape": ("1,a\\\\\n2,b\n", BARE_SLASH, [(1, "a\\"), (2, "b")]),
    "stray quote": ('1,a\n2,"b"c"\n', {}, Fails("line 2", "quot", hint="escape")),
    "stray quote kept": ('1,"a "b" c"\n2,d\n', KEEP, [(1, 'a "b" c'), (2, "d")]),
    "kept before a delimiter": ('1,"a"b,c"\n', KEEP, [(1, 'a"b,c')]),
    "unclosed": ('1,a\n2,"b\n3,c\n', {}, Fails("line 2", "quot")),
    "unclosed when kept": ('1,a\n2,"b\n3,c\n', KEEP, Fails("line 2", "quot")),
    "tab": ("1\ta,b\n", {"delimiter": "\t"}, [(1, "a,b")]),
    "space": ('1 "a b"\n2 c\n', {"delimiter": " "}, [(1, "a b"), (2, "c")]),
    "two bytes": ("1||a|b\n2||c|\n", {"delimiter": "||"}, [(1, "a|b"), (2, "c|")]),
    "false start": ("1~|~~|a~\n", {"delimiter": "~|~"}, [(1, "~|a~")]),
    "long quoted": ('"1"<-sep->|"<-sep->|"', {"delimiter": "<-sep->|"}, [(1, "<-sep->|")]),
    "not ascii": ("1§a¢\n", {"delimiter": "§"}, [(1, "a¢")]),
    "sep line": ("sep=;\r\n1;a\r\n2;b\r\n", {}, AB),
    "sep line and header": ("sep=|\nid|v\n1|a\n2|b\n", {}, AB),
    "sep line after a mark": ("\ufeffsep=;\n1;a\n2;b\n", {}, AB),
    "sep line counts": ("sep=;\n1;a\nx;b\n", {}, Fails("line 3")),
    "comments": ('#"x\n1,a\n#,,,"\n2,b\n#', {"comment": "#"}, AB),
    "comment before header": ("//x\nid,v\n1,a\n2,b\n", {"comment": "//"}, AB),
    "comment inside a line": ("1,#a\n", {"comment": "#"}, [(1, "#a")]),
    "comment inside quotes": ('1,"a\n#b"\n', {"comment": "#"}, [(1, "a\n#b")]),
    "comments count": ("#\n#\nx,a\n", {"comment": "#"}, Fails("line 3")),
    "trim": (" 1 ,  a b \n", {"trim": True}, [(1, "a b")]),
    "trim spares quoted": ('1, " a " \n', {"trim": True}, [(1, " a ")]),
    "trimmed to null": ("1,  \n", {"trim": True}, [(1, None)]),
    "trimmed to marker": ("1, NA \n", {"trim": True, "null": "NA"}, [(1, None)]),
    "nul": ("1,a\n2,b\0c\n", {}, Fails("line 2", hint="nul_bytes")),
    "nul stripped": ('1\0,\0a\n2,"\0b"\n', {"nul_bytes": "strip"}, AB),
    "blank lines": ("\n1,a\n\r\n   \n2,b\n\n  ", {}, AB),
    "final ctrl-z": ("1,a\r\n2,b\r\n\x1a", {}, AB),
    "ctrl-z after a value": ("1,a\n2,b\x1a", {}, AB),
    "inner ctrl-z": ("1,a\x1a\n2,b\n", {}, [(1, "a\x1a"), (2, "b")]),
    "trailing delimiter": ("1,a,\n2,b,\n", {}, AB),
    "trailing on the header too": ("id,v,\n1,a,\n2,b,\n", {}, AB),
    "trailing on the data only": ("id,v\n1,a,\n2,b,\n", {}, AB),
    "trailing stops": ("1,a,\n2,b\n", {}, Fails("line 2")),
    "trailing starts late": ("1,a\n2,b,\n", {}, Fails("line 2")),
    "trailing gets a value": ("1,a,\n2,b,c\n", {}, Fails("line 2")),
}

ONE_FIELD = {
    "blank is null": ("a\n\nb\n", ["a", None, "b"]),
    "blank crlf is one null": ("a\r\n\r\nb\r\n", ["a", None, "b"]),
    "last blank": ("a\n\n", ["a", None]),
    "end marker of COPY": ("a\n\\.\nb\n", ["a", "\\.", "b"]),
    "quoted empty": ('""\n', [""]),
}


@each("content, options, expected", CASES)
def test_dialect(db, content, options, expected):
    db.check("id int, v text", content, expected, **options)


@each("content, expected", ONE_FIELD)
def test_one_field(db, content, expected):
    db.check("v text", content, [(value,) for value in expected])


@pytest.mark.parametrize("escape", ['"', "\\"])
def test_every_kernel_at_every_alignment(db, kernels, escape):
    """Each awkward sequence falls across the edge of a 64-byte block somewhere."""
    tails = ['"', '""",', "\\", '\\\\"', "\r\n", "é,"]
    rows = [("x" * pad + tail, f'{pad}"') for tail in tails for pad in range(130)]

    def quoted(text):
        return text.replace(escape, escape * 2) if escape == '"' else slashed(text)

    def slashed(text):
        return text.replace("\\", "\\\\").replace('"', '\\"')

    content = "".join(f'"{quoted(a)}",{b}\r\n' for a, b in rows)
    t = db.table("a text, b text", content, escape=escape)
    for kernel in kernels:
        for chunk_size in (16, 64, 65, 1000, None):
            db.set(kernel=kernel, chunk_size=chunk_size)
            assert db.rows(f"TABLE {t}") == rows, (kernel, chunk_size)


def test_a_record_longer_than_the_buffer(db):
    rows = [(1, "a"), (2, 'x,"y"\n' * 500_000), (3, "b")]
    assert db.read("id int, v text", csv_text(rows)) == rows


def test_explain_shows_the_dialect(db):
    t = db.table("id int, v text", "1~|~a\n", delimiter="~|~")
    assert "~|~" in db.scan(f"TABLE {t}")["Dialect"]
