\pset null (null)
CALL put('orders.csv', 'id,city,amount
1,Oslo,10.50
2,Rome,7
3,Oslo,
4,Lima,120.25
5,Rome,3.75
');
CREATE FOREIGN TABLE t (id int, city text, amount numeric) SERVER fixtures
  OPTIONS (filename 'orders.csv');

-- A volatile filter is left to PostgreSQL
PREPARE filtered AS SELECT id FROM t WHERE amount > 5 AND city LIKE '%o%' AND random() < id;
EXPLAIN (COSTS OFF) EXECUTE filtered;
EXECUTE filtered;

PREPARE totals AS SELECT count(*), count(amount), sum(amount), max(id) FROM t WHERE id > 1;
EXPLAIN (COSTS OFF) EXECUTE totals;
EXECUTE totals;

PREPARE grouped AS SELECT city, count(*), sum(amount) FROM t GROUP BY city ORDER BY 3;
EXPLAIN (COSTS OFF) EXECUTE grouped;
EXECUTE grouped;

PREPARE top AS SELECT id, city FROM t ORDER BY id DESC LIMIT 2;
EXPLAIN (COSTS OFF) EXECUTE top;
EXECUTE top;

PREPARE running AS
  SELECT city, id, sum(id) OVER (PARTITION BY city ORDER BY id), rank() OVER (ORDER BY id DESC)
  FROM t ORDER BY city, id;
EXPLAIN (COSTS OFF) EXECUTE running;
EXECUTE running;

-- PostgreSQL alone gives the same answers
SET csv_fdw.pushdown = off;
EXPLAIN (COSTS OFF) EXECUTE totals;
EXECUTE filtered;
EXECUTE totals;
EXECUTE grouped;
EXECUTE top;
EXECUTE running;

-- The one kernel that every machine has
SET csv_fdw.kernel = portable;
SET compute_query_id = off;
EXPLAIN (VERBOSE, COSTS OFF) SELECT id FROM t;

DROP FOREIGN TABLE t;
