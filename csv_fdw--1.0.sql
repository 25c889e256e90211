\echo Use "CREATE EXTENSION csv_fdw" to load this file. \quit

CREATE FUNCTION csv_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION csv_fdw_handler() IS 'the callbacks of the csv_fdw wrapper';

CREATE FUNCTION csv_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION csv_fdw_validator(text[], oid) IS 'checks the options of csv_fdw objects';

CREATE FOREIGN DATA WRAPPER csv_fdw HANDLER csv_fdw_handler VALIDATOR csv_fdw_validator;
COMMENT ON FOREIGN DATA WRAPPER csv_fdw IS 'CSV files as foreign tables';

CREATE FUNCTION csv_rejects(regclass)
    RETURNS TABLE (filename text, line bigint, column_name text, reason text, record text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION csv_rejects(regclass) IS 'every bad record of a csv_fdw table';

CREATE FUNCTION csv_sniff(filename text, options jsonb DEFAULT '{}')
    RETURNS TABLE (table_options jsonb, columns jsonb, row_count bigint, bad_rows bigint, ddl text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 1;
COMMENT ON FUNCTION csv_sniff(text, jsonb) IS 'the dialect and the columns of CSV files';

CREATE FUNCTION csv_import(table_name text, filename text, options jsonb DEFAULT '{}')
    RETURNS regclass
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION csv_import(text, text, jsonb) IS 'makes a foreign table of CSV files, by inference';
