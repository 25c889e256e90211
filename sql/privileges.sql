CALL put('staff.csv', E'name,salary\nAnn,100\nBo,200\n');
CREATE FOREIGN TABLE staff (name text, salary int) SERVER fixtures OPTIONS (filename 'staff.csv');
CREATE ROLE regress_csv_user;
CREATE SCHEMA regress_csv_user AUTHORIZATION regress_csv_user;
GRANT USAGE ON FOREIGN DATA WRAPPER csv_fdw TO regress_csv_user;
GRANT USAGE ON FOREIGN SERVER fixtures TO regress_csv_user;
GRANT SELECT (name) ON staff TO regress_csv_user;
SET ROLE regress_csv_user;

-- USAGE on a server allows the names under its directory, and no more
CREATE FOREIGN TABLE mine (name text) SERVER fixtures OPTIONS (filename 'staff.csv');
SELECT * FROM mine;
ALTER FOREIGN TABLE mine OPTIONS (SET filename '../PG_VERSION');
SELECT * FROM mine;
ALTER FOREIGN TABLE mine OPTIONS (SET filename '/data/staff.csv');
ALTER FOREIGN TABLE mine OPTIONS (DROP filename, program 'true');
ALTER FOREIGN TABLE mine OPTIONS (writable 'true');
CREATE SERVER wider FOREIGN DATA WRAPPER csv_fdw OPTIONS (directory '/data');

-- Neither an error nor csv_rejects shows what a column grant hides
SELECT * FROM csv_rejects('staff');
RESET ROLE;
CALL put('staff.csv', E'name,salary\nAnn,100\nBo,200,secret\n');
SELECT name FROM staff;
SET ROLE regress_csv_user;
SELECT name FROM staff;

RESET ROLE;
DROP FOREIGN TABLE staff;
DROP OWNED BY regress_csv_user;
DROP ROLE regress_csv_user;
