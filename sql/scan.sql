\pset null (null)
CALL put('trees.csv', 'name,age,description
oak,240,"Deciduous, with acorns"
"birch, silver",45,"The ""lady of the woods"""
yew,,"Evergreen,
and poisonous"
rowan,60,""
');
CREATE FOREIGN TABLE trees (name text, age int, description text) SERVER fixtures
  OPTIONS (filename 'trees.csv');
SELECT * FROM trees;
SELECT count(*) FROM trees;
SELECT trees FROM trees WHERE age = 240;

-- A scan can be repeated within a query
SELECT least_age, (SELECT count(*) FROM trees WHERE age >= least_age)
FROM (VALUES (0), (50), (500)) AS v (least_age);

-- Columns can be dropped, and can tell where a record came from
ALTER FOREIGN TABLE trees DROP description,
  ADD file text OPTIONS (source 'filename'), ADD line int OPTIONS (source 'line');
SELECT * FROM trees;

-- Each query reads the file as it is then
CALL put('trees.csv', E'name,age\nelm,80\n');
SELECT * FROM trees;

-- A program's output
CREATE FOREIGN TABLE piped (a int, b text) SERVER fixtures OPTIONS (program 'echo 1,one');
SELECT * FROM piped;
ALTER FOREIGN TABLE piped OPTIONS (SET program 'echo 1,one; exit 3');
SELECT * FROM piped;

DROP FOREIGN TABLE trees, piped;
