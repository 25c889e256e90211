-- Runs first. The server writes the files that the tests read, in its own data directory,
-- because its user may be unable to read this checkout.
COPY (SELECT WHERE false) TO PROGRAM 'rm -rf csv_fdw_regress && mkdir csv_fdw_regress';

CREATE PROCEDURE put_bytes(name text, content bytea) LANGUAGE plpgsql AS $$
DECLARE
  path text := 'csv_fdw_regress/' || name;
  object oid := lo_from_bytea(0, content);
BEGIN
  EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L',
                 format('mkdir -p %L', regexp_replace(path, '/[^/]*$', '')));
  PERFORM lo_export(object, path);
  PERFORM lo_unlink(object);
END $$;

CREATE PROCEDURE put(name text, content text) LANGUAGE sql
  AS $$ CALL put_bytes(name, convert_to(content, 'UTF8')) $$;

-- Relative names keep the data directory's path out of the output.
SELECT current_setting('data_directory') || '/csv_fdw_regress' AS directory \gset
CREATE SERVER fixtures FOREIGN DATA WRAPPER csv_fdw OPTIONS (directory :'directory');
