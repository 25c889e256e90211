-- Unaligned, because versions of psql disagree about the widths of characters
\pset format unaligned
\pset tuples_only on
SET client_encoding = 'UTF8';
CREATE FOREIGN TABLE t (id int, word text) SERVER fixtures OPTIONS (filename 'encoded.csv');

-- A byte-order mark needs no option
CALL put_bytes('encoded.csv', '\xefbbbf312cc3a90a');
SELECT * FROM t;
CALL put_bytes('encoded.csv', '\xfffe31002c00e9003cd833df0a00');
SELECT * FROM t;
CALL put_bytes('encoded.csv', '\x0000feff000000310000002c000020ac');
SELECT * FROM t;

-- Nothing else is guessed
CALL put_bytes('encoded.csv', convert_to('1,café', 'LATIN1'));
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (encoding 'LATIN1');
SELECT * FROM t;

-- A mark that contradicts the option
CALL put_bytes('encoded.csv', '\xefbbbf312cc3a90a');
SELECT * FROM t;

-- The second byte of each of these characters is a backslash in ASCII
CALL put_bytes('encoded.csv', convert_to('1,"表ソ"', 'SJIS'));
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'SJIS', escape '\');
SELECT * FROM t;

-- Encodings that only iconv knows
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'CP932');
SELECT * FROM t;
CALL put_bytes('encoded.csv', '\x312c6361668e');
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'MACINTOSH');
SELECT * FROM t;
CALL put_bytes('encoded.csv', '\xf16b8381865125');
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'IBM037');
SELECT * FROM t;

-- Without a mark, the byte order must be given
CALL put_bytes('encoded.csv', '\x0031002c00e9');
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'UTF-16');
SELECT * FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET encoding 'UTF-16BE');
SELECT * FROM t;

DROP FOREIGN TABLE t;
