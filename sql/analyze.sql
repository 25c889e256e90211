SELECT string_agg(concat(n, ',', nullif(n % 4, 0), E'\n'), '') AS content
FROM generate_series(1, 1000) AS n \gset
CALL put('analyzed.csv', :'content');
CREATE FOREIGN TABLE t (id int, kind int) SERVER fixtures OPTIONS (filename 'analyzed.csv');

CREATE FUNCTION estimate(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  plan json;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
  RETURN plan -> 0 -> 'Plan' ->> 'Plan Rows';
END $$;

-- The file's size gives an estimate even before ANALYZE
SELECT estimate('SELECT * FROM t') BETWEEN 900 AND 1100 AS close;

ANALYZE t;
SELECT reltuples FROM pg_class WHERE oid = 't'::regclass;
SELECT attname, null_frac, n_distinct FROM pg_stats WHERE tablename = 't' ORDER BY attname;
SELECT estimate('SELECT * FROM t WHERE kind = 1');

-- The estimate follows the file as it grows
CALL put('analyzed.csv', repeat(:'content', 10));
SELECT estimate('SELECT * FROM t') BETWEEN 9000 AND 11000 AS close;

DROP FUNCTION estimate;
DROP FOREIGN TABLE t;
