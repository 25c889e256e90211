\pset null (null)
CREATE FOREIGN TABLE t (id int, name text) SERVER fixtures OPTIONS (filename 'errors.csv');
SELECT * FROM t;

-- The line is the physical one, and only the fields in use are converted
CALL put('errors.csv', E'id,name\n1,"two\nlines"\nx,bad id\n');
SELECT * FROM t;
SELECT count(name) FROM t;

CALL put('errors.csv', E'id,name\n1,good\nx,bad id\n3,too,long\n4,good\n5,"unclosed\n');
SELECT count(*) FROM t;
SELECT * FROM csv_rejects('t');

-- Under 'ignore' every query sees the same rows
ALTER FOREIGN TABLE t OPTIONS (on_error 'ignore');
SELECT * FROM t;
SELECT count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (log_verbosity 'verbose');
SELECT count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET log_verbosity 'silent', reject_limit '1');
SELECT count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (DROP log_verbosity, DROP reject_limit);

CALL put('errors.csv', E'id,name\n1,good\nx,bad id\n');
ALTER FOREIGN TABLE t OPTIONS (SET on_error 'set_null');
SELECT * FROM t;

CALL put('errors.csv', E'id,name\n1,good\n2,' || repeat('x', 2000));
ALTER FOREIGN TABLE t OPTIONS (DROP on_error, max_record_size '1kB');
SELECT count(*) FROM t;

DROP FOREIGN TABLE t;
