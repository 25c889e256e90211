-- Runs last, and leaves nothing in the server's data directory.
DROP SERVER fixtures;
DROP PROCEDURE put, put_bytes;
COPY (SELECT WHERE false) TO PROGRAM 'rm -rf csv_fdw_regress';
