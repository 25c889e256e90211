"""Random queries answer as they do for a heap table, however they are run."""

import collections
import random
import re

import psycopg2
import pytest

from harness import LONG
from random_queries import COLUMNS, Generator, random_content

QUERIES = 90
# Operations that can fail by something other than a number out of range.
NOT_OVERFLOW = re.compile(r" / |[\w)]::(int|bigint|date)|interval")


def canonical(text):
    """One spelling for equal values: no negative zero, trailing zeros or padding."""
    if text is None:
        return None
    if re.fullmatch(r"-?\d+\.\d+", text):
        text = text.rstrip("0").rstrip(".")
    return "0" if text == "-0" else text.rstrip(" ")


def outcome(db, query, table):
    """The rows, or the error's code."""
    try:
        rows = db.texts(query.over(table))
    except (psycopg2.DataError, psycopg2.NotSupportedError) as error:
        return error.pgcode
    rows = [
        tuple(canonical(v) if loose else v for v, loose in zip(row, query.loose, strict=True))
        for row in rows
    ]
    return rows if query.ordered else sorted(rows, key=str)


def agree(actual, expected, query):
    """Where rows can fail in two ways, either failure may come first."""
    if isinstance(actual, str) and isinstance(expected, str):
        return actual == expected or bool(NOT_OVERFLOW.search(query.sql))
    return actual == expected


@pytest.mark.parametrize("seed", range(300 if LONG else 12))
def test_random_queries(db, kernels, seed):
    r = random.Random(seed)
    content = random_content(r, r.choice([30, 300, 1500]))
    heap, foreign = db.heap(COLUMNS, content), db.table(COLUMNS, content)
    db.set(TimeZone=r.choice(["UTC", "Europe/Berlin", "Asia/Kolkata"]))
    seen = collections.Counter()
    for _ in range(QUERIES):
        query = Generator(r).query()
        db.parallel(0, work_mem=None)
        expected = outcome(db, query, heap)
        for pushdown, workers in [(True, 0), (r.random() < 0.8, r.randint(0, 4))]:
            settings = {
                "pushdown": pushdown,
                "kernel": r.choice(kernels),
                "chunk_size": r.choice([64, 700, 5000, None]),
                "work_mem": r.choice(["64kB", None]),
                "parallel_leader_participation": r.random() < 0.7,
            }
            db.parallel(workers, **settings)
            actual = outcome(db, query, foreign)
            if not agree(actual, expected, query):
                assert actual == expected, f"{query.sql}\n{workers=} {settings}"
        if not isinstance(expected, str):
            db.set(pushdown=True)
            seen["answers"] += 1
            for node in db.plan(query.over(foreign)):
                seen.update(name for name in node if name.startswith("Pushed"))

    # Errors, or plans that push nothing, would agree without proving anything.
    assert seen["answers"] > QUERIES * 0.6, seen
    assert seen["Pushed Filter"] > QUERIES * 0.15, seen
    assert seen["Pushed Aggregates"] > QUERIES * 0.1, seen
    assert seen["Pushed Sort"] > QUERIES * 0.1 and seen["Pushed Window Functions"], seen
    assert seen["Pushed Group Key"] and seen["Pushed Top-N"], seen
