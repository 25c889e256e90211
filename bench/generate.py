"""Ways to make a file: from SQL expressions, or from another file."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import duckdb

from model import Generator, Store, Table

# A column's type, and the DuckDB expression that gives its value in row i. There
# rand(n) is a whole number below n, and pick(list) an element, anew for each use.
Recipe = Mapping[str, tuple[str, str]]


def generated(file: str, rows: int, recipe: Recipe, fixed_size: bool = False) -> Table:
    """A table of random rows, compressed if its name ends in .gz or .zst."""

    def write(store: Store, path: Path) -> None:
        # Hashes of the row number, unlike random(), are the same on any number of threads.
        salts = itertools.count(store.seed * 1000)
        values = ", ".join(f'{value} AS "{name}"' for name, (_, value) in recipe.items())
        values = re.sub(r"\b(rand|pick)\(", lambda m: f"{m[0]}i, {next(salts)}, ", values)
        count = rows if fixed_size else store.scaled(rows)
        with duckdb.connect() as db:
            db.execute(f"""
                SET enable_progress_bar = false;
                CREATE MACRO rand(i, salt, n) AS (hash(hash(i) // 2 + salt) % n::ubigint)::bigint;
                CREATE MACRO pick(i, salt, list) AS list[1 + rand(i, salt, len(list))];
                COPY (SELECT {values} FROM range({count}) rows(i)) TO '{path}' (FORMAT csv, HEADER)
            """)

    return Table(file, {name: type_ for name, (type_, _) in recipe.items()}, write)


def sentence(words: Sequence[str], count: int) -> str:
    """The expression for count of the words, in random order."""
    choices = ", ".join("'" + word.replace("'", "''") + "'" for word in words)
    return "concat_ws(' ', " + ", ".join([f"pick([{choices}])"] * count) + ")"


def transformed(source: Table, change: Callable[[bytes], bytes]) -> Generator:
    def write(store: Store, path: Path) -> None:
        path.write_bytes(change(store.path(source).read_bytes()))

    return write


def encoded(source: Table, codec: str) -> Generator:
    return transformed(source, lambda data: data.decode().encode(codec))


def repeated(source: Table, times: int) -> Generator:
    """The source's records several times over, under one header."""

    def write(store: Store, path: Path) -> None:
        header, records = store.path(source).read_bytes().split(b"\n", 1)
        with path.open("wb") as out:
            out.writelines([header, b"\n", *[records] * times])

    return write


def split(source: Table, files: int, rows_each: int, name: str) -> Generator:
    """A directory of files, the nth called name.format(n). Records must be single lines."""

    def write(store: Store, path: Path) -> None:
        header, *records = store.path(source).read_bytes().splitlines(keepends=True)
        supply = itertools.cycle(records)
        for number in range(store.scaled(files)):
            part = path / name.format(number)
            part.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(header + b"".join(itertools.islice(supply, rows_each)))

    return write
