\pset null (null)
CALL put('sales/year=2023/a.csv', E'id,item\n1,axe\n');
CALL put('sales/year=2024/a.csv', E'item,id\nsaw,2\n');
CALL put('sales/year=2024/b.csv', E'id,item\n3,awl\n');
CALL put('sales/year=__HIVE_DEFAULT_PARTITION__/a.csv', E'id,item\n4,adze\n');
CALL put('sales/_SUCCESS', 'not data');

-- A directory, each of whose files has its own header
CREATE FOREIGN TABLE t (
  id int,
  item text,
  year int OPTIONS (source 'partition'),
  file text OPTIONS (source 'filename')
) SERVER fixtures OPTIONS (filename 'sales');
SELECT * FROM t;

-- A filter on the path skips whole files
EXPLAIN (COSTS OFF) SELECT id FROM t WHERE year = 2024;
SELECT id FROM t WHERE year = 2024;

-- Globs
ALTER FOREIGN TABLE t OPTIONS (SET filename 'sales/**/b.*');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET filename 'sales/*.tsv');
SELECT * FROM t;

-- A file that lacks a column
CALL put('sales/year=2024/b.csv', E'id\n3\n');
ALTER FOREIGN TABLE t OPTIONS (SET filename 'sales/year=2024', header 'true');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (missing_columns 'null');
SELECT * FROM t;

DROP FOREIGN TABLE t;
