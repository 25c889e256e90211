\set VERBOSITY terse
CALL put('cases/decimal-comma.csv',
  E'id;amount\n1;2.450,75\n2;0,50\n3;1.200\n');
CALL put('cases/long-ids.csv',
  E'card\n89440000000000000011\n89440000000000000029\n');
CALL put('cases/ambiguous-dates.csv',
  E'id,day\n1,04/07/2024\n2,09/02/2024\n');
CALL put('cases/rows-grow-wider.csv',
  E'id,v\n1,a\n2,b\n3,c,new\n4,d,new\n5,e,new\n');
CALL put('cases/leading-zeros.csv',
  E'zip,code,phone\n01234,007.10,+15550100\n98765,250.00,+15550101\n');
CALL put('cases/spark-partition-dir/k=NULL/part-00000.csv',
  E'id\n3\n');
CALL put('cases/spark-partition-dir/k=__HIVE_DEFAULT_PARTITION__/part-00000.csv',
  E'id\n2\n');
CALL put('cases/spark-partition-dir/k=a%2Fb+c/part-00000.csv',
  E'id\n1\n');
SELECT current_setting('data_directory') || '/csv_fdw_regress' AS data \gset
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
