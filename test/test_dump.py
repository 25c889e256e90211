"""pg_dump and restore keep every definition, and need no file."""

import subprocess

DEFINITIONS = """
    SELECT relname, srvname, ARRAY(SELECT unnest(ftoptions) ORDER BY 1), srvoptions,
      attname, format_type(atttypid, atttypmod),
      ARRAY(SELECT unnest(attfdwoptions) ORDER BY 1)
    FROM pg_foreign_table
      JOIN pg_class ON pg_class.oid = ftrelid
      JOIN pg_foreign_server ON pg_foreign_server.oid = ftserver
      JOIN pg_attribute ON attrelid = ftrelid AND attnum > 0
    ORDER BY relname, attnum"""


def test_dump_and_restore(new_database):
    source, target = new_database(), new_database(extension=False)
    folder = source.tree({"k=1/a.csv": "N°\tday\n'1,5'\t01/02/2024\n"})
    server = source.server(directory=folder, on_error="ignore", quote="'")
    columns = """
        n numeric(5,2) OPTIONS (field 'N°', decimal_separator ',', force_null 'true'),
        day date OPTIONS (date_order 'DMY'), k int OPTIONS (source 'partition')"""
    options = {"delimiter": "\t", "escape": "\\", "null": "", "reject_limit": 3}
    t = source.table(columns, filename="*/a.csv", server=server, **options)
    source.table("id int", program="seq 3")

    folder.rename(source.dir / "away")
    dump = subprocess.check_output(["pg_dump", source.parameters["dbname"]])
    restore = ["psql", "-qX", "-v", "ON_ERROR_STOP=1", target.parameters["dbname"]]
    subprocess.run(restore, input=dump, check=True)
    (source.dir / "away").rename(folder)

    assert target.rows(DEFINITIONS) == source.rows(DEFINITIONS)
    assert target.texts(f"TABLE {source.schema}.{t}") == [("1.50", "2024-02-01", "1")]
