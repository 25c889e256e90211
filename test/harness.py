"""What the tests are written in: a connection with a schema and a folder of its own."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import psycopg2
import psycopg2.extensions
import pytest

LONG = os.environ.get("CSV_FDW_LONG") == "1"
long_test = pytest.mark.skipif(not LONG, reason="a long test: set CSV_FDW_LONG=1")
measures_memory = pytest.mark.skipif(
    "CSV_FDW_SANITIZED" in os.environ, reason="needs the ordinary allocator"
)

KERNELS = ["portable", "sse2", "avx2", "avx512", "neon"]
OWN_SETTINGS = {"pushdown", "kernel", "chunk_size"}
AS_TEXT = psycopg2.extensions.new_type(
    tuple(psycopg2.extensions.string_types), "AS_TEXT", lambda value, _: value
)

_serial = itertools.count(1)


def unique(prefix):
    """A name that holds no word which a test might look for in a message."""
    return f"{prefix}{os.getpid()}_{next(_serial)}"


def literal(value):
    """A Python value as an SQL string."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "'" + text.replace("'", "''") + "'"


def options_clause(options):
    """OPTIONS (...) for a dict; an option whose value is None is left out."""
    pairs = [f'"{k}" {literal(v)}' for k, v in options.items() if v is not None]
    return f"OPTIONS ({', '.join(pairs)})" if pairs else ""


def csv_text(rows):
    """Rows as plain CSV, with None as NULL and quotes only where they are needed."""

    def field(value):
        if value is None:
            return ""
        text = str(value)
        if text.strip(" ") == "" or re.search('[",\r\n]', text):
            return '"' + text.replace('"', '""') + '"'
        return text

    return "".join(",".join(map(field, row)) + "\n" for row in rows)


def numbered(count, start=1):
    """The text of so many records for the columns `id int, v text`."""
    return "".join(f"{i},row {i}\n" for i in range(start, start + count))


def each(names, cases):
    """Parametrize over a dict, whose keys name the cases."""
    return pytest.mark.parametrize(names, list(cases.values()), ids=list(cases))


def report_of(error):
    """All that a user sees of an error: message, detail, hint and context."""
    diag = error.diag
    parts = diag.message_primary, diag.message_detail, diag.message_hint, diag.context
    return "\n".join(filter(None, parts))


def mentions(text, word):
    """Whether text holds word, in any case; `line 4` is not found in `line 40`."""
    pattern = re.escape(word)
    if word[0].isdigit():
        pattern = r"(?<![0-9])" + pattern
    if word[-1].isdigit():
        pattern += r"(?![0-9])"
    return re.search(pattern, text, re.IGNORECASE) is not None


class Fails:
    """Expects an SQL error that names every word, and none of those `without`.

    Use it in a `with`, or as the expected result of `Database.check`. A word may
    be a tuple of alternatives. Afterwards, `text` and `error` hold what was raised.
    """

    def __init__(self, *words, without=(), hint=None, code=None):
        self.words, self.without, self.hint, self.code = words, without, hint, code

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        __tracebackhide__ = True
        assert error is not None, f"no error; expected one that names {self.words}"
        if not isinstance(error, psycopg2.Error) or error.pgcode is None:
            return False  # A lost connection is never the expected error.
        self.error, self.text = error, report_of(error)
        assert self.code in (None, error.pgcode), f"{error.pgcode}: {self.text}"
        assert self.code or error.pgcode != "XX000", f"internal error: {self.text}"
        for word in self.words:
            choices = word if isinstance(word, tuple) else [word]
            found = any(mentions(self.text, str(choice)) for choice in choices)
            assert found, f"{word!r} is not in: {self.text}"
        for word in self.without:
            assert not mentions(self.text, word), f"{word!r} is in: {self.text}"
        if self.hint:
            hint = error.diag.message_hint or ""
            assert mentions(hint, self.hint), f"no hint at {self.hint!r}: {self.text}"
        return True


def connect(**parameters):
    """An autocommit connection. Waits out recovery, so one crash fails one test."""
    for attempts_left in reversed(range(100)):
        try:
            connection = psycopg2.connect(client_encoding="UTF8", **parameters)
        except psycopg2.OperationalError as error:
            if not attempts_left or "the database system is" not in str(error):
                raise
            time.sleep(0.2)
        else:
            connection.autocommit = True
            return connection


class Database:
    """A superuser's connection. `close` removes all that was made through it."""

    def __init__(self, **parameters):
        self.parameters = parameters
        self.schema = unique("s")
        self.dir = Path(os.environ["CSV_FDW_SCRATCH"]).resolve() / self.schema
        self.mkdir(".")
        self.undo = [f"DROP SCHEMA {self.schema} CASCADE"]
        self.peers = []
        self._open()
        self.run(f"CREATE SCHEMA {self.schema}; GRANT ALL ON SCHEMA {self.schema} TO PUBLIC")

    def _open(self):
        self.connection = connect(
            options=f"-c search_path={self.schema},public -c TimeZone=UTC -c jit=off"
            " -c DateStyle=ISO,MDY -c statement_timeout=5min",
            **self.parameters,
        )
        self.connection.notices = self.notices = _Notices()
        self.version = self.connection.server_version // 10000

    def peer(self):
        """A second connection to the same schema and folder."""
        other = object.__new__(Database)
        other.__dict__.update(self.__dict__)
        other._open()
        self.peers.append(other.connection)
        return other

    def close(self):
        for connection in [self.connection, *self.peers]:
            connection.close()
        self._open()
        self.run(";".join(self.undo))
        self.connection.close()
        shutil.rmtree(self.dir, ignore_errors=True)

    # Files

    def mkdir(self, name):
        """Make a folder, and those above it, that the server can write to."""
        path = self.dir / name
        for folder in [*reversed(path.parents), path]:
            if not folder.exists():
                folder.mkdir()
                folder.chmod(0o777)
        return path

    def write(self, name, content):
        """Write bytes, or text as UTF-8 with its line ends untouched."""
        path = self.dir / name
        self.mkdir(path.parent)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(0o666)
        return path

    def tree(self, files, name="tree"):
        """Write a dict of relative names and contents into a folder."""
        for relative, content in files.items():
            self.write(f"{name}/{relative}", content)
        return self.mkdir(name)

    # Statements

    def run(self, sql, *parameters):
        """Run SQL; `notices` then holds those of this statement alone."""
        self.notices.clear()
        cursor = self.connection.cursor()
        cursor.execute(sql, parameters or None)
        return cursor

    def rows(self, sql, *parameters):
        """The result as tuples of Python values."""
        return self.run(sql, *parameters).fetchall()

    def texts(self, sql, *parameters):
        """The result as tuples of what PostgreSQL prints, with None for NULL."""
        self.notices.clear()
        cursor = self.connection.cursor()
        psycopg2.extensions.register_type(AS_TEXT, cursor)
        cursor.execute(sql, parameters or None)
        return cursor.fetchall()

    def column(self, sql, *parameters):
        return [value for (value,) in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        (value,) = self.column(sql, *parameters)
        return value

    def noticed(self, *words):
        """Whether one notice of the last statement names every word."""
        return any(all(mentions(n, str(w)) for w in words) for n in self.notices)

    @contextlib.contextmanager
    def rolled_back(self):
        self.run("BEGIN")
        try:
            yield
        finally:
            if not self.connection.closed:
                self.connection.cursor().execute("ROLLBACK")

    # Settings

    def set(self, **settings):
        """SET each, or RESET it for None. Our own go without their prefix."""
        statements = []
        for name, value in settings.items():
            name = f"csv_fdw.{name}" if name in OWN_SETTINGS else name
            value = "DEFAULT" if value is None else literal(value)
            statements.append(f"SET {name} = {value}")
        self.run(";".join(statements))

    def parallel(self, workers, **settings):
        """Make parallel plans free, with at most so many workers."""
        self.set(
            parallel_setup_cost=0,
            parallel_tuple_cost=0,
            min_parallel_table_scan_size=0,
            max_parallel_workers_per_gather=workers,
            **settings,
        )

    # Objects

    def table(self, columns, content=None, *, name=None, server="csv", **options):
        """Declare a foreign table, over a new file NAME.csv if content is given."""
        name = name or unique("t")
        if content is not None:
            options["filename"] = self.write(f"{name}.csv", content)
        self.run(
            f"CREATE FOREIGN TABLE {name} ({columns}) SERVER {server} {options_clause(options)}"
        )
        return name

    def heap(self, columns, content, name=None):
        """An ordinary table that COPY has filled from plain CSV."""
        name = name or unique("h")
        path = literal(self.write(f"{name}.csv", content))
        self.run(f"CREATE TABLE {name} ({columns})")
        self.run(f"COPY {name} FROM {path} (FORMAT csv, ENCODING 'UTF8')")
        return name

    def server(self, wrapper="csv_fdw", **options):
        name = unique("server")
        self.undo.append(f"DROP SERVER IF EXISTS {name} CASCADE")
        self.run(f"CREATE SERVER {name} FOREIGN DATA WRAPPER {wrapper} {options_clause(options)}")
        return name

    def role(self, *grants):
        """A new role, given e.g. `pg_read_server_files` or `SELECT ON t`."""
        name = unique("role")
        self.run(f"CREATE ROLE {name}")
        self.undo.append(f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")
        for grant in grants:
            self.run(f"GRANT {grant} TO {name}")
        return name

    @contextlib.contextmanager
    def acting_as(self, role):
        self.run(f"SET ROLE {role}")
        try:
            yield
        finally:
            if not self.connection.closed:
                self.connection.cursor().execute("RESET ROLE")

    # Reading

    def read(self, columns, content=None, **options):
        """Declare a table and return its rows."""
        return self.rows(f"TABLE {self.table(columns, content, **options)}")

    def check(self, columns, content, expected, **options):
        """Assert that a file gives these rows, or `Fails`, at any read size."""
        table = self.table(columns, content, **options)
        for chunk_size in (16, 23, None):
            self.set(chunk_size=chunk_size)
            if isinstance(expected, Fails):
                with expected:
                    self.run(f"TABLE {table}")
                assert content is None or f"{table}.csv" in expected.text
            else:
                assert self.rows(f"TABLE {table}") == expected
                assert self.value(f"SELECT count(*) FROM {table}") == len(expected)

    def rejects(self, table, columns="line, column_name"):
        return self.rows(f"SELECT {columns} FROM csv_rejects('{table}') ORDER BY filename, line")

    # Plans

    def plan(self, sql, analyze=False):
        """Every node of the verbose plan, from the top down, as dicts."""

        def walk(node):
            yield node
            for child in node.get("Plans", []):
                yield from walk(child)

        result = self.value(f"EXPLAIN (FORMAT json, VERBOSE, ANALYZE {analyze}) {sql}")
        return list(walk(result[0]["Plan"]))

    def scan(self, sql, analyze=False):
        """The plan's one Foreign Scan."""
        (node,) = (n for n in self.plan(sql, analyze) if n["Node Type"] == "Foreign Scan")
        return node

    # The server process

    def descriptors(self):
        """How many files the backend has open, but for tables and WAL, which come and go."""
        folder = Path(f"/proc/{self.value('SELECT pg_backend_pid()')}/fd")
        owner = folder.stat()
        # In a container, even root may not read another user's links.
        targets = subprocess.check_output(
            ["find", folder, "-type", "l", "-printf", "%l\n"],
            user=owner.st_uid,
            group=owner.st_gid,
            cwd="/",
            text=True,
        )
        return sum(not re.search(r"/(base/\d+|global|pg_wal)/", t) for t in targets.splitlines())

    def megabytes(self, measure):
        """A line of the backend's status: RssAnon now, or VmHWM at its peak."""
        status = self.value("SELECT pg_read_file('/proc/self/status', 0, 65536)")
        return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) / 1024


class _Notices(list):
    """psycopg2 keeps only the last 50 in a plain list."""
