\pset null (null)
SET DateStyle = 'ISO, MDY';
SET TimeZone = 'UTC';

CALL put('types.csv', '-9223372036854775808,1.005,1e-3,t,2024-02-29,"{1,2}","{""k"": 1}"
,"",,,,,
');
CREATE FOREIGN TABLE t (i bigint, n numeric(5, 2), f float8, b bool, d date, a int[], j jsonb)
  SERVER fixtures OPTIONS (filename 'types.csv');
SELECT * FROM t;
DROP FOREIGN TABLE t;

-- Lengths, domains and NOT NULL hold
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CALL put('types.csv', 'long,0,');
CREATE FOREIGN TABLE t (v varchar(3), p positive, n int NOT NULL) SERVER fixtures
  OPTIONS (filename 'types.csv', header 'false');
SELECT v FROM t;
SELECT p FROM t;
SELECT n FROM t;
DROP FOREIGN TABLE t;
DROP DOMAIN positive;

-- NULL and default markers
CALL put('types.csv', E'NA,NA,NA,?\n"NA","NA","NA",1\n');
CREATE FOREIGN TABLE t (
  plain text,
  forced text OPTIONS (force_null 'true'),
  never text OPTIONS (force_not_null 'true'),
  filled int DEFAULT 42
) SERVER fixtures OPTIONS (filename 'types.csv', null 'NA', default '?');
SELECT * FROM t;
DROP FOREIGN TABLE t;

-- Local notations must be declared, whatever the session's settings are
CALL put('types.csv', '"1.234,5",05/03/2024,2024-07-01 12:00,5 Mar 2024');
CREATE FOREIGN TABLE t (
  n numeric OPTIONS (decimal_separator ',', thousands_separator '.'),
  d date,
  z timestamptz,
  f date OPTIONS (date_format 'DD Mon YYYY')
) SERVER fixtures OPTIONS (filename 'types.csv');
SELECT d FROM t;
SELECT z FROM t;
ALTER FOREIGN TABLE t OPTIONS (date_order 'DMY', timezone 'Europe/Paris');
SELECT * FROM t;
DROP FOREIGN TABLE t;
