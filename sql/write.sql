\set scratch `echo "${CSV_FDW_SCRATCH:-/tmp}"`
\set file :scratch '/csv_fdw_regress/people.csv'
CREATE SERVER out FOREIGN DATA WRAPPER csv_fdw OPTIONS (directory :'scratch', writable 'true');
CREATE FOREIGN TABLE sales (id int, region text OPTIONS (source 'partition'))
    SERVER out OPTIONS (filename 'csv_fdw_regress/sales/', compression 'gzip');
CREATE FOREIGN TABLE people (name text NOT NULL, born date, note text)
    SERVER out OPTIONS (filename 'csv_fdw_regress/people.csv', delimiter ';');
TRUNCATE sales;

-- A directory gets part files under name=value directories.
INSERT INTO sales VALUES (1, 'north'), (2, 'a/b'), (3, NULL);
SELECT pg_ls_dir(:'scratch' || '/csv_fdw_regress/sales') COLLATE "C" AS name ORDER BY 1;
SELECT * FROM sales ORDER BY id;

-- A file gets one header, and no setting changes its bytes.
TRUNCATE people;
INSERT INTO people VALUES ('Ada', '1815-12-10', 'a;b'), ('Bo', NULL, '') RETURNING name;
COPY people FROM stdin (FORMAT csv);
Cy,2001-02-03,"say ""hi"""
\.
SELECT regexp_split_to_table(rtrim(pg_read_file(:'file'), E'\n'), E'\n') AS line;

-- A transaction sees its own rows, and a rollback takes them back.
BEGIN;
INSERT INTO people SELECT * FROM people;
SAVEPOINT doubled;
TRUNCATE people;
SELECT count(*) FROM people;
ROLLBACK TO doubled;
SELECT count(*) FROM people;
ROLLBACK;
SELECT count(*) FROM people;

-- Refusals
INSERT INTO people VALUES (NULL, NULL, 'nameless');
UPDATE people SET note = NULL;
ALTER FOREIGN TABLE people OPTIONS (encoding 'LATIN1');
INSERT INTO people VALUES (U&'\0141ukasz');
ALTER FOREIGN TABLE people OPTIONS (writable 'false');
TRUNCATE people;

DROP FOREIGN TABLE people, sales;
DROP SERVER out;
