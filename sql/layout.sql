\pset null (null)
CREATE FOREIGN TABLE t (id int, full_name text, city text) SERVER fixtures
  OPTIONS (filename 'layout.csv');

-- A header is found below a title, and matched by name
CALL put('layout.csv', E'Staff list\nCity,Full Name,Extra,ID\nOslo,Ann,x,1\n');
SELECT * FROM t;

-- One that names only most of the columns is not taken for data
CALL put('layout.csv', E'id,full_name,town\n1,Ann,Oslo\n');
SELECT * FROM t;
ALTER FOREIGN TABLE t ALTER city OPTIONS (field 'town');
SELECT * FROM t;
ALTER FOREIGN TABLE t ALTER city OPTIONS (DROP field);

-- header 'true' falls back on positions, and 'match' does not
ALTER FOREIGN TABLE t OPTIONS (header 'true');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET header 'match');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (DROP header);

-- Lines to drop
CALL put('layout.csv', E'an "unclosed,"title\n1,Ann,Oslo\n,,\n2,Bo,Rome\nTotal,2,\n');
ALTER FOREIGN TABLE t OPTIONS (skip_lines '1', skip_footer '1', empty_rows 'skip');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (DROP skip_lines, DROP skip_footer, DROP empty_rows);

-- Ragged rows
CALL put('layout.csv', E'1,Ann,Oslo\n2,Bo\n3,Cy,Lima,surplus\n');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (short_rows 'null');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (long_rows 'truncate');
SELECT * FROM t;

DROP FOREIGN TABLE t;
