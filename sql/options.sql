-- The file need not exist yet
CREATE FOREIGN TABLE t (a int, b text) SERVER fixtures OPTIONS (filename 'options.csv');

-- Unknown names
ALTER FOREIGN TABLE t OPTIONS (delimeter ';');
ALTER FOREIGN TABLE t OPTIONS (sep ';');

-- Bad values
ALTER FOREIGN TABLE t OPTIONS (format 'text');
ALTER FOREIGN TABLE t OPTIONS (header 'maybe');
ALTER FOREIGN TABLE t OPTIONS (delimiter '\t');
ALTER FOREIGN TABLE t OPTIONS (quote '<>');
ALTER FOREIGN TABLE t OPTIONS (skip_lines '-1');
ALTER FOREIGN TABLE t OPTIONS (encoding 'klingon');
ALTER FOREIGN TABLE t OPTIONS (timezone '+02');

-- Options that do not go together, or not here
ALTER FOREIGN TABLE t OPTIONS (delimiter '|', quote '|');
ALTER FOREIGN TABLE t OPTIONS (program 'true');
ALTER FOREIGN TABLE t OPTIONS (DROP filename);
ALTER FOREIGN TABLE t OPTIONS (force_null 'true');
ALTER FOREIGN TABLE t ALTER a OPTIONS (delimiter ';');

-- The narrowest setting wins
\pset null (null)
CALL put('options.csv', E'1,server\n2,table\n3,column\n');
ALTER SERVER fixtures OPTIONS (null 'server');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (null 'table');
SELECT * FROM t;
ALTER FOREIGN TABLE t ALTER b OPTIONS (null 'column');
SELECT * FROM t;

ALTER SERVER fixtures OPTIONS (DROP null);
DROP FOREIGN TABLE t;
