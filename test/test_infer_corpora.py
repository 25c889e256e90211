"""Inference on public test sets, which are read where they lie."""

import csv
import importlib.util
import io
import json
import os
from pathlib import Path

import psycopg2

from harness import long_test

ROOT = Path(__file__).resolve().parent.parent
CORPORA = Path(os.environ.get("CSV_FDW_CORPORA", ROOT / "../shared/corpora"))

# Python's names for encodings, where iconv has others.
ENCODINGS = {"utf-8": None, "utf-16": None, "mac_roman": "MACINTOSH", "shift_jis": "SJIS"}

LENIENT = {
    "types": "text",
    "on_error": "ignore",
    "short_rows": "null",
    "long_rows": "truncate",
    "stray_quotes": "keep",
}


def sniff(db, path, options):
    sql = "SELECT table_options, columns, ddl FROM csv_sniff(%s, %s)"
    return db.rows(sql, str(path), json.dumps(options))[0]


def test_delimiter_and_width_of_published_files(db, corpus):
    files = corpus("dialects")
    manifest = json.loads(files["dialects/manifest.json"])
    wrong = []
    for entry in manifest:
        path = db.write("sample.csv", files[f"dialects/{entry['file']}"])
        encoding = ENCODINGS.get(entry["encoding"], entry["encoding"])
        try:
            options, columns, _ = sniff(db, path, {"encoding": encoding})
            found = options["delimiter"], len(columns)
        except psycopg2.DataError as error:
            found = str(error)
        if found != (entry["delimiter"], entry["modal_fields"]):
            wrong.append((entry["file"], found, entry["delimiter"], entry["modal_fields"]))
    print(f"right on {len(manifest) - len(wrong)} of {len(manifest)}", *wrong, sep="\n")
    assert len(manifest) - len(wrong) >= 116


def test_imported_published_files_read_without_error(db, corpus):
    files = corpus("dialects")
    for entry in json.loads(files["dialects/manifest.json"]):
        path = db.write("sample.csv", files[f"dialects/{entry['file']}"])
        encoding = ENCODINGS.get(entry["encoding"], entry["encoding"])
        options = json.dumps({"encoding": encoding, "on_error": "ignore"})
        sql = "SELECT row_count, bad_rows FROM csv_sniff(%s, %s)"
        ((rows, bad_rows),) = db.rows(sql, str(path), options)
        with db.rolled_back():
            db.run("SELECT csv_import('t', %s, %s)", str(path), options)
            assert (len(db.texts("TABLE t")), len(db.rejects("t"))) == (rows, bad_rows), entry


def load(db, path):
    """The header, if the file has one, and the rows."""
    _, columns, ddl = sniff(db, path, LENIENT)
    with db.rolled_back():
        db.run(ddl)
        rows = db.rows(f"TABLE {path.stem}")
    header = [column["field"] for column in columns]
    return [header, *rows] if any(header) else rows


@long_test
def test_pollock_score(db, corpus):
    files = corpus("pollock")
    spec = importlib.util.spec_from_file_location("pollock", CORPORA / "pollock_score.py")
    pollock = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(pollock)
    scores = {}
    for member in files:
        folder, _, name = member.rpartition("/")
        if folder != "polluted_files/csv":
            continue
        clean = files[f"polluted_files/clean/{name}"].decode("utf-8-sig")
        try:
            loaded = load(db, db.write("polluted.csv", files[member]))
        except psycopg2.DataError:
            loaded = None
        scores[name] = pollock.score(loaded, list(csv.reader(io.StringIO(clean, newline=None))))
    simple, weighted = pollock.totals(scores, json.loads(files["pollock_weights.json"]))
    worst = sorted(scores.items(), key=lambda item: item[1])[:45]
    print(f"simple {simple:.4f}, weighted {weighted:.4f}", *worst, sep="\n")
    assert simple >= 9.95
    assert weighted >= 9.7
