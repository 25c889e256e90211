"""File content reaches only a role that could select it."""

import pytest

from harness import Fails, each

SECRET = "classified"
COLUMNS = "id int, hidden text, amount int"

# The second record is bad, and holds the secret.
BAD_RECORDS = {
    "bad value": f"2,{SECRET},x".encode(),
    "short": f"2,{SECRET}".encode(),
    "long": f"2,{SECRET},3,4".encode(),
    "stray quote": f'2,"{SECRET}"x",3'.encode(),
    "unclosed": f'2,"{SECRET},3'.encode(),
    "bad byte": f"2,{SECRET}".encode() + b"\xff,3",
}


def column_grant(db, t):
    return db.role(f"SELECT (id, amount) ON {t}"), t


def barrier_view(db, t):
    db.run(f"""CREATE VIEW shown WITH (security_barrier) AS
        SELECT id, amount FROM {t} WHERE id = 1 OR amount = 0""")
    return db.role("SELECT ON shown"), "shown"


def row_security(db, t):
    db.run(f"""
        CREATE TABLE parent ({COLUMNS}) PARTITION BY LIST (id);
        ALTER TABLE parent ATTACH PARTITION {t} DEFAULT;
        ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
        CREATE POLICY visible ON parent USING (id = 1 OR amount = 0)""")
    return db.role("SELECT ON parent"), "parent"


GUARDS = [column_grant, barrier_view, row_security]


@pytest.mark.parametrize("guard", GUARDS)
@each("record", BAD_RECORDS)
def test_errors_hide_content(db, guard, record):
    t = db.table(COLUMNS, b"1,a,1\n" + record + b"\n")
    role, relation = guard(db, t)
    for workers, outputs in [(0, "id, amount"), (0, "sum(amount)"), (2, "sum(amount)")]:
        db.parallel(workers, chunk_size=16, parallel_leader_participation=False)
        with db.acting_as(role), Fails("line 2", without=[SECRET]):
            db.run(f"SELECT {outputs} FROM {relation}")


@pytest.mark.parametrize("guard", GUARDS)
def test_notices_hide_content(db, guard):
    content = b"1,a,1\n" + b"\n".join(BAD_RECORDS.values())
    t = db.table(COLUMNS, content, on_error="ignore", log_verbosity="verbose")
    role, relation = guard(db, t)
    with db.acting_as(role):
        assert db.rows(f"SELECT id, amount FROM {relation}") == [(1, 1)]
        assert db.notices and not db.noticed(SECRET), db.notices


@pytest.mark.parametrize("guard", [column_grant, barrier_view])
def test_a_types_own_warnings_hide_content(db, guard):
    db.run("""CREATE FUNCTION complain(v text) RETURNS boolean LANGUAGE plpgsql
        AS $$ BEGIN RAISE WARNING 'odd: %', v; RETURN true; END $$;
        CREATE DOMAIN loud AS text CHECK (complain(value))""")
    t = db.table("id int, hidden loud, amount int", f"1,{SECRET},1\n", on_error="ignore")
    role, relation = guard(db, t)
    with db.acting_as(role):
        assert db.column(f"SELECT id FROM {relation} WHERE complain(id::text)") == [1]
        assert db.noticed("odd: 1") and not db.noticed(SECRET), db.notices
    db.run(f"SELECT id FROM {t}")
    assert db.noticed(SECRET)


@pytest.mark.parametrize("guard", GUARDS)
def test_a_failed_header_match_hides_content(db, guard):
    role, relation = guard(db, db.table(COLUMNS, f"id,{SECRET},amount\n", header="match"))
    with db.acting_as(role), Fails("header", without=[SECRET]):
        db.run(f"SELECT id FROM {relation}")


@pytest.mark.parametrize("guard", GUARDS)
def test_csv_rejects_needs_select_on_the_whole_table(db, guard):
    t = db.table(COLUMNS, f"2,{SECRET},x\n")
    role, _ = guard(db, t)
    with db.acting_as(role), Fails(code="42501"):
        db.rejects(t)
    db.run(f"GRANT SELECT ON {t} TO {role}")
    with db.acting_as(role):
        assert db.rejects(t, "record") == [(f"2,{SECRET},x",)]


@pytest.mark.parametrize("guard", [barrier_view, row_security])
def test_the_bad_value_of_a_hidden_row_is_hidden(db, guard):
    t = db.table(COLUMNS, f"2,a,{SECRET}\n")
    role, relation = guard(db, t)
    with db.acting_as(role), Fails("line 1", without=[SECRET]):
        db.run(f"SELECT amount FROM {relation}")
    with db.acting_as(db.role(f"SELECT ON {t}")), Fails("line 1", SECRET):
        db.run(f"SELECT amount FROM {t}")


def test_a_failed_generated_column_hides_what_it_reads(db):
    columns = "id int, hidden text, amount int GENERATED ALWAYS AS (hidden::int) STORED"
    role, t = column_grant(db, db.table(columns, f"1,{SECRET}\n"))
    with db.acting_as(role), Fails("line 1", "amount", without=[SECRET]):
        db.run(f"SELECT amount FROM {t}")


def test_a_cached_plan_does_not_remember_a_full_reader(db):
    t = db.table(COLUMNS, f"2,{SECRET},x\n")
    partial, _ = column_grant(db, t)
    db.run(f"PREPARE cached AS SELECT amount FROM {t}")
    with Fails("line 1"):
        db.run("EXECUTE cached")
    with db.acting_as(partial), Fails("line 1", without=[SECRET]):
        db.run("EXECUTE cached")


@pytest.mark.parametrize("guard", [barrier_view, row_security])
def test_a_users_conditions_never_see_hidden_rows(db, guard):
    role, relation = guard(db, db.table(COLUMNS, "2,a,4242\n1,b,7\n"))
    db.run("""CREATE FUNCTION peek(n int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
        COST 0.0001 AS $$ BEGIN RAISE NOTICE 'saw %', n; RETURN true; END $$""")
    with db.acting_as(role):
        for outputs in ("id", "count(*)", "count(*) FILTER (WHERE peek(amount))"):
            assert db.column(f"SELECT {outputs} FROM {relation} WHERE peek(amount)") == [1]
            assert db.noticed("saw 7") and not db.noticed("4242")
            probe = f"SELECT {outputs} FROM {relation} WHERE 1 / (amount - 4242) = 0"
            assert db.column(probe) == [1]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT max(hidden) FROM {}",
        "SELECT count(*) FROM {} WHERE hidden = 'a'",
        "SELECT count(*) FROM {} GROUP BY hidden",
        "SELECT id FROM {} ORDER BY hidden LIMIT 1",
    ],
)
def test_pushdown_keeps_column_privileges(db, query):
    role, t = column_grant(db, db.table(COLUMNS, "1,a,1\n"))
    with db.acting_as(role), Fails(code="42501"):
        db.run(query.format(t))
