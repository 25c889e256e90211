"""Directories, globs, and the name=value directories that filters can skip."""

import gzip
import os

import pytest

from harness import Fails, literal, long_test, numbered

COLUMNS = "id int, v text"
PARTITION = "OPTIONS (source 'partition')"
FILENAME = "f text OPTIONS (source 'filename')"

TREE = [
    "B.csv",
    "a.csv",
    "a/x.csv",
    "a/y/z.csv",
    "a0.txt",
    "b1.csv",
    "b10.csv",
    "b2.csv",
    "c/x.csv",
    "é.csv",
]
HIDDEN = [".x.csv", "_x.csv", "_temporary/x.csv", "a/.git/x.csv"]

GLOBS = {
    "": TREE,
    "a/": ["a/x.csv", "a/y/z.csv"],
    "*.csv": ["B.csv", "a.csv", "b1.csv", "b10.csv", "b2.csv", "é.csv"],
    "b?.csv": ["b1.csv", "b2.csv"],
    "?.csv": ["B.csv", "a.csv", "é.csv"],
    "b[2-9].csv": ["b2.csv"],
    "b[!2].csv": ["b1.csv"],
    "*/x.csv": ["a/x.csv", "c/x.csv"],
    "**/x.csv": ["a/x.csv", "c/x.csv"],
    "**/*.csv": [name for name in TREE if name.endswith(".csv")],
    "**/**/z.csv": ["a/y/z.csv"],
    "a/**": ["a/x.csv", "a/y/z.csv"],
    "_x.csv": ["_x.csv"],
    "_temporary/*.csv": ["_temporary/x.csv"],
}

# A condition on the table `parts`, and how many of its 12 files it needs.
PRUNED = {
    "year = 2023": 4,
    "year > 2022 AND region = 'east'": 2,
    "region IN ('east', 'west') AND id > 0": 6,
    "region IS NULL": 3,
    "year = 2022 OR region LIKE 'n%'": 6,
    "year % 2 = 0 AND upper(region) = 'WEST'": 2,
    "f LIKE '%2024%north%'": 1,
    "year = (SELECT 2024)": 4,
    "year = 1999": 0,
}


@pytest.mark.parametrize("pattern", GLOBS)
def test_which_files_are_read_and_in_what_order(db, pattern):
    tree = db.tree({name: name for name in reversed(TREE + HIDDEN)})
    t = db.table(f"v text, {FILENAME}", filename=f"{tree}/{pattern}")
    rows = db.rows(f"TABLE {t}")
    assert rows == [(name, f"{tree}/{name}") for name in GLOBS[pattern]]


def test_an_existing_path_is_taken_literally(db):
    tree = db.tree({"a[1].csv": "1\n", "a1.csv": "2\n"})
    assert db.read("id int", filename=tree / "a[1].csv") == [(1,)]


def test_nothing_to_read(db):
    tree = db.tree({"_SUCCESS": ""})
    assert db.read(COLUMNS, filename=tree) == []
    for name in ("*.csv", "absent", "absent/*.csv"):
        with Fails(name):
            db.read(COLUMNS, filename=tree / name)


def test_a_loop_of_links_repeats_no_row(db):
    tree = db.tree({"a/x.csv": "1\n"})
    (tree / "a/again").symlink_to(tree)
    try:
        assert db.read("id int", filename=tree) == [(1,)]
    except db.connection.Error as error:
        assert "again" in str(error)


def test_a_cached_plan_sees_new_files(db):
    t = db.table("id int", filename=db.tree({"a.csv": "1\n"}))
    db.run(f"PREPARE total AS SELECT sum(id) FROM {t}")
    assert db.value("EXECUTE total") == 1
    db.tree({"b/c.csv": "2\n"})
    assert db.value("EXECUTE total") == 3


def test_each_file_has_its_own_form(db):
    files = {
        "a": "id,v\n1,é",
        "b": "v\tid\né\t2\n".encode("utf-16"),
        "c": gzip.compress("\ufeffx,ID,V\n,3,é\n".encode()),
        "d": "",
        "e": "id,v\n",
        "f": "id,v\n4,é,\n",
    }
    db.check(COLUMNS, None, [(i, "é") for i in (1, 2, 3, 4)], filename=db.tree(files))


def test_lines_and_footers_are_skipped_in_each_file(db):
    tree = db.tree({name: f"title\n{name}\ntotal\n" for name in "12"})
    db.check("id int", None, [(1,), (2,)], filename=tree, skip_lines=1, skip_footer=1)


def test_a_schema_that_grew(db):
    tree = db.tree({"new.csv": "id,v,added\n1,a,5\n", "old.csv": "id,v\n2,b\n"})
    columns = COLUMNS + ", added int"
    db.check(columns, None, Fails("old.csv", "added"), filename=tree)
    rows = [(1, "a", 5), (2, "b", None)]
    db.check(columns, None, rows, filename=tree, missing_columns="null")


@pytest.mark.parametrize("workers", [0, 2])
def test_headers_matched_by_position_must_agree(db, workers):
    tree = db.tree({"a.csv": "x,y\n1,2\n", "b.csv": "y,x\n2,1\n"})
    db.parallel(workers)
    db.check("low int, high int", None, Fails("header"), filename=tree, header=True)


def test_errors_and_rejects_name_the_file(db):
    tree = db.tree({"a.csv": "1,a\n", "b.csv": '2,b\n3,"c\n', "c.csv": 'x,d"\n'})
    db.check(COLUMNS, None, Fails("b.csv", "line 2"), filename=tree)
    rejects = db.rejects(db.table(COLUMNS, filename=tree), "filename, line")
    assert rejects == [(f"{tree}/b.csv", 2), (f"{tree}/c.csv", 1)]


def test_workers_share_files_and_chunks(db):
    files = {f"small{i}.csv": "id,v\n" + numbered(i) for i in range(40)}
    files["large.csv"] = "id,v\n" + numbered(5000)
    files["packed.csv.gz"] = gzip.compress(numbered(5000).encode())
    columns = f"{COLUMNS}, {FILENAME}, at int OPTIONS (source 'line')"
    t = db.table(columns, filename=db.tree(files))
    queries = [f"TABLE {t} ORDER BY f, at", f"SELECT f, sum(id) FROM {t} GROUP BY f ORDER BY f"]
    db.parallel(0)
    expected = [db.rows(query) for query in queries]
    db.parallel(3, chunk_size=200)
    assert db.scan(queries[0])["Parallel Aware"]
    assert "Pushed Aggregates" in db.scan(queries[1])
    assert [db.rows(query) for query in queries] == expected


def test_estimates_cover_all_files(db):
    files = {f"{i}.csv": numbered(500, start=1000) for i in range(40)}
    t = db.table(COLUMNS, filename=db.tree(files))
    assert db.plan(f"TABLE {t}")[0]["Plan Rows"] == pytest.approx(20_000, rel=0.2)
    db.run(f"ANALYZE {t}")
    assert db.value(f"SELECT reltuples FROM pg_class WHERE relname = '{t}'") == 20_000


@pytest.mark.parametrize("count", [1500, pytest.param(100_000, marks=long_test)])
def test_more_files_than_descriptors(db, count):
    tree = db.mkdir("tree")
    for i in range(count):
        (tree / f"{i}.csv").write_text(f"{i}\n")
        os.chmod(tree / f"{i}.csv", 0o644)
    t = db.table("id int", filename=tree)
    for workers in (0, 2):
        db.parallel(workers)
        assert db.rows(f"SELECT count(*), sum(id) FROM {t}") == [(count, sum(range(count)))]


def test_partition_values(db):
    spelled = {
        "a%2Fb%3Dc": "a/b=c",
        "a+b c": "a+b c",
        "100%25": "100%",
        "%2525": "%25",
        "50%": "50%",
        "%zz": "%zz",
        "l1%0Al2": "l1\nl2",
        "%C3%A9日本": "é日本",
        "%5Bx%5D%2A": "[x]*",
        "..": "..",
        "_u": "_u",
        "007": "007",
        "NULL": "NULL",
        "__HIVE_DEFAULT_PARTITION__": None,
    }
    tree = db.tree({f"pp=no/p={name}/a.csv": name for name in spelled})
    assert dict(db.read(f"v text, p text {PARTITION}", filename=tree)) == spelled


@pytest.mark.parametrize(
    "kind, folder", [("int", "shard=x"), ("text", "shard=%FF"), ("text", "shard=%00")]
)
def test_a_bad_partition_value_names_the_file(db, kind, folder):
    tree = db.tree({f"{folder}/a.csv": "1\n"})
    with Fails(f"{folder}/a.csv"):
        db.read(f"id int, shard {kind} {PARTITION}", filename=tree)


@pytest.fixture
def parts(db):
    regions = ["east", "west", "north", "__HIVE_DEFAULT_PARTITION__"]
    names = [f"year={y}/region={r}/a.csv" for y in (2022, 2023, 2024) for r in regions]
    db.tree({name: "id\n1\n2\n" for name in names})
    columns = f"year int {PARTITION}, id int, region text {PARTITION}, {FILENAME}"
    return db.table(columns, filename=db.dir / "tree", name="parts")


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("condition", PRUNED)
def test_filters_skip_files(db, parts, condition, workers):
    db.parallel(workers)
    needed = PRUNED[condition]
    for outputs in ("*", "sum(id)"):
        scan = db.scan(f"SELECT {outputs} FROM parts WHERE {condition}", analyze=True)
        assert "File Filter" in scan
        assert (scan["Files Read"], scan["Files Skipped"]) == (needed, 12 - needed)
    assert db.value(f"SELECT count(*) FROM parts WHERE {condition}") == needed * 2


def test_skipped_files_are_not_opened(db, parts):
    db.tree({"year=2025/region=east/a.csv": b"\x1f\x8b broken"})
    db.set(plan_cache_mode="force_generic_plan")
    db.run("PREPARE of_year (int) AS SELECT count(*) FROM parts WHERE year = $1")
    assert db.value("EXECUTE of_year (2023)") == 8
    with Fails("year=2025"):
        db.run("EXECUTE of_year (2025)")
    each_year = "SELECT (SELECT count(*) FROM parts WHERE year <= y)"
    assert db.column(f"{each_year} FROM generate_series(2021, 2024) AS y") == [0, 8, 16, 24]


def test_partition_columns_mix_with_others(db, parts):
    assert db.value("SELECT count(*) FROM parts WHERE year = 2022 OR id = 1") == 16
    query = "SELECT region, sum(id * year) FROM parts GROUP BY region ORDER BY region"
    assert db.rows(query) == [(r, 18207) for r in ("east", "north", "west", None)]


def test_more_partitions_than_descriptors(db):
    path = literal(db.write("same.csv", "1\n2\n"))
    db.run(f"""
        CREATE TABLE p (id int);
        DO $$ BEGIN FOR i IN 1..500 LOOP
          EXECUTE format('CREATE FOREIGN TABLE p%s () INHERITS (p) SERVER csv '
                         || 'OPTIONS (filename %L)', i, {path});
        END LOOP; END $$""")
    assert db.column("SELECT id FROM p ORDER BY id") == [1] * 500 + [2] * 500
    rescanned = "SELECT (SELECT count(*) FROM p WHERE id <= k) FROM generate_series(1, 2) k"
    assert db.column(rescanned) == [500, 1000]
