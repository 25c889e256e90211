"""gzip, zstd and bzip2, recognised by content, and never silently cut short."""

import random

import pytest

from compressors import CODECS
from harness import Fails, numbered

COLUMNS = "id int, v text"
TEXT = numbered(3000).encode()
TOTALS = [(3000, 4_501_500)]


@pytest.fixture(params=CODECS)
def compress(request):
    return CODECS[request.param]


def totals(db, content, **options):
    t = db.table(COLUMNS, content, **options)
    return db.rows(f"SELECT count(*), sum(id) FROM {t}")


def test_recognised_by_content(db, compress):
    rows = [(i, f"row {i}") for i in range(1, 3001)]
    db.check(COLUMNS, compress(b"id,v\n" + TEXT), rows)
    db.check(COLUMNS, compress(b""), [])


def test_the_name_does_not_decide(db):
    assert db.read(COLUMNS, filename=db.write("plain.csv.gz", "1,a\n")) == [(1, "a")]


@pytest.mark.parametrize("text", ["BZh", "BZh9 is a code", "PK", "PAR1", "x^2"])
def test_text_that_begins_like_a_container(db, text):
    assert db.read("v text, id int", f"{text},1\n") == [(text, 1)]


def test_members_may_end_anywhere(db, compress):
    parts = [TEXT[:1], b"", TEXT[1:1001], TEXT[1001:], b""]
    for chunk_size in (16, None):
        db.set(chunk_size=chunk_size)
        assert totals(db, b"".join(map(compress, parts))) == TOTALS


def test_a_mark_inside(db, compress):
    db.check(COLUMNS, compress("1,é\n".encode("utf-16")), [(1, "é")])


def test_rescans_and_workers(db, compress):
    t = db.table(COLUMNS, compress(TEXT))
    rescanned = f"SELECT (SELECT id FROM {t} WHERE id = n LIMIT 1)"
    assert db.column(f"{rescanned} FROM unnest('{{9,2999,1}}'::int[]) n") == [9, 2999, 1]
    db.parallel(3, chunk_size=64)
    assert db.rows(f"SELECT count(*), sum(id) FROM {t}") == TOTALS


@pytest.mark.parametrize("on_error", ["stop", "ignore", "set_null"])
def test_a_truncated_stream_is_an_error(db, compress, on_error):
    whole = compress(TEXT)
    size = len(whole)
    for kept in (10, size // 2, size - 9, size - 4, size - 1, size + 10):
        with Fails(".csv"):
            totals(db, (whole * 2)[:kept], on_error=on_error)


def test_a_damaged_stream_is_an_error(db, compress):
    r = random.Random(1)
    whole = compress(TEXT)
    for at in [len(whole) - 3, *r.sample(range(100, len(whole) - 10), 15)]:
        damaged = whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]
        with Fails(".csv"):
            totals(db, damaged, on_error="ignore")


def test_junk_after_the_end_is_an_error(db, compress):
    with Fails(".csv"):
        totals(db, compress(TEXT) + b"3001,appended by mistake\n")


def test_gzip_may_be_padded_with_zeros(db):
    assert totals(db, CODECS["gzip"](TEXT) + bytes(512)) == TOTALS


def test_zstd_skippable_frames(db):
    skippable = b"\x50\x2a\x4d\x18\x03\0\0\0abc"
    assert totals(db, skippable + CODECS["zstd"](TEXT) + skippable) == TOTALS


def test_a_huge_zstd_window_is_refused(db):
    one_gigabyte_window = b"\x28\xb5\x2f\xfd\x00\xa0"
    with Fails(".csv", ("window", "memory")):
        totals(db, one_gigabyte_window + b"\x21\0\0" + b"1,a\n")
