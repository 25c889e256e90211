\set VERBOSITY terse
\set data `echo "$CSV_FDW_TEST_DATA"`
SET DateStyle = ISO;
CREATE SERVER cases FOREIGN DATA WRAPPER csv_fdw OPTIONS (directory :'data');

-- What is inferred is stored as options.
SELECT ddl FROM csv_sniff('cases/decimal-comma.csv', '{"server": "cases"}') \gset
\echo :ddl
SELECT csv_import('amounts', 'cases/decimal-comma.csv', '{"server": "cases"}');
TABLE amounts;

-- No type is chosen that would change a value, and no order of dates is guessed.
SELECT columns FROM csv_sniff('cases/long-ids.csv', '{"server": "cases"}');
SELECT csv_import('days', 'cases/ambiguous-dates.csv', '{"server": "cases"}');
TABLE days;

-- A bad record is counted by csv_sniff, and refused by csv_import.
SELECT row_count, bad_rows FROM csv_sniff('cases/rows-grow-wider.csv', '{"server": "cases"}');
SELECT csv_import('wider', 'cases/rows-grow-wider.csv', '{"server": "cases"}');

IMPORT FOREIGN SCHEMA files LIMIT TO (leading_zeros, spark_partition_dir)
    FROM SERVER cases INTO public OPTIONS (path 'cases');
TABLE leading_zeros;
SELECT * FROM spark_partition_dir ORDER BY id;

DROP FOREIGN TABLE amounts, days, leading_zeros, spark_partition_dir;
DROP SERVER cases;
