CREATE FOREIGN TABLE t (a text, b text) SERVER fixtures OPTIONS (filename 'dialect.csv');
CREATE VIEW shown AS SELECT to_json(a) AS a, to_json(b) AS b FROM t;

-- With no options: mixed line ends, blank lines, padded quotes, and quotes inside a field
CALL put('dialect.csv', E'1,lf\n2,crlf\r\n3,cr\r\n\n4, "padded" \r5,3" pipe\n\\.,no end');
SELECT * FROM shown;

-- The header or a sep= line settles the delimiter
CALL put('dialect.csv', E'a\tb\n1,5\ttab\n');
SELECT * FROM shown;
CALL put('dialect.csv', E'sep=;\n1,5;semicolon\n');
SELECT * FROM shown;

-- A long delimiter, another quote, comments and trimming
CALL put('dialect.csv', E'# a comment\n 1 ||''x||y''\n2|| z|z \n');
ALTER FOREIGN TABLE t OPTIONS (delimiter '||', quote '''', comment '#', trim 'true');
SELECT * FROM shown;
ALTER FOREIGN TABLE t OPTIONS (DROP delimiter, DROP quote, DROP comment, DROP trim);

-- Backslash escapes
CALL put('dialect.csv', '1,"say \"hi\" twice"');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (escape '\');
SELECT * FROM t;
CALL put('dialect.csv', '1,x\,y');
ALTER FOREIGN TABLE t OPTIONS (escape_unquoted 'true');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (DROP escape, DROP escape_unquoted);

-- Stray quotes
CALL put('dialect.csv', '1,"say "hi" twice"');
ALTER FOREIGN TABLE t OPTIONS (stray_quotes 'keep');
SELECT * FROM t;

-- NUL bytes
CALL put_bytes('dialect.csv', '1,x\000y');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (nul_bytes 'strip');
SELECT * FROM t;

DROP VIEW shown;
DROP FOREIGN TABLE t;
