-- Quoted fields hold lines that look like records, to mislead a worker that starts there
CALL put('large.csv', repeat(E'1,"a\n100,b"\n2,c\n', 200000));
CREATE FOREIGN TABLE t (n int, note text, line int OPTIONS (source 'line')) SERVER fixtures
  OPTIONS (filename 'large.csv', parallel_workers '2');

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;

EXPLAIN (COSTS OFF) SELECT count(*), sum(n) FROM t;
SELECT count(*), sum(n) FROM t;
SELECT n, count(*), max(line) FROM t GROUP BY n ORDER BY n;

SET csv_fdw.pushdown = off;
EXPLAIN (COSTS OFF) SELECT count(*), sum(n) FROM t;
SELECT count(*), sum(n) FROM t;

SET max_parallel_workers_per_gather = 0;
SELECT count(*), sum(n) FROM t;

DROP FOREIGN TABLE t;
