-- A codec is recognised by content, not by name
CALL put_bytes('packed/a', '\x1f8b080000000000000333d449afca2ce00200373f6a4407000000');
CALL put_bytes('packed/b', '\x28b52ffd0458390000322c7a7374640a4260ca5c');
CALL put_bytes('packed/c', '\x425a6839314159265359206aecf7000001d9800010000418'
                           '00102040102000221a687a10c08c7ef4082ee48a70a12040d5d9ee');
CALL put('packed/d.gz', E'4,none\n');
CREATE FOREIGN TABLE t (id int, codec text) SERVER fixtures OPTIONS (filename 'packed');
SELECT * FROM t;

-- A stream that is cut short is an error in every mode
CALL put_bytes('packed/a', '\x1f8b080000000000000333d449afca2ce00200373f6a44');
ALTER FOREIGN TABLE t OPTIONS (on_error 'ignore');
SELECT * FROM t;

-- Other containers are named
CALL put_bytes('packed/a', '\xfd377a585a000004e6d6b44602002101');
SELECT * FROM t;

DROP FOREIGN TABLE t;
