-- Tests of queries that go beyond cod3.max_memory.

CREATE FUNCTION rows_within(memory text, query text) RETURNS text[] LANGUAGE plpgsql
SET cod3.max_memory = '1GB' AS $$
DECLARE
    lines text[];
BEGIN
    PERFORM set_config('cod3.max_memory', memory, true);
    EXECUTE format('SELECT array(SELECT line::text FROM (%s) AS line)', query) INTO lines;
    RETURN lines;
END $$;

CREATE FUNCTION writes_files(memory text, query text) RETURNS bool LANGUAGE plpgsql
SET temp_file_limit = 0 AS $$
BEGIN
    PERFORM rows_within(memory, query);
    RETURN false;
EXCEPTION WHEN configuration_limit_exceeded THEN
    RETURN true;
END $$;

-- One test: within this memory the query needs files, and gives the rows that it gives without any.
CREATE FUNCTION same_beyond(memory text, query text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    roomy text[];
BEGIN
    IF NOT writes_files(memory, query) THEN
        RETURN fail(description) || E'\n' || diag('it needs no file');
    END IF;
    SET LOCAL temp_file_limit = 0;
    roomy := rows_within('1GB', query);
    RESET temp_file_limit;
    IF roomy = '{}' THEN
        RETURN fail(description) || E'\n' || diag('it has no rows');
    END IF;
    RETURN is(rows_within(memory, query), roomy, description);
END $$;

CREATE VIEW own_files AS SELECT name FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql_tmp' || pg_backend_pid() || '.%';

CREATE VIEW endless AS SELECT generate_series(1, 1e18::bigint) AS a;

CREATE FUNCTION cancelled(query text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
    RETURN false;
EXCEPTION WHEN query_canceled THEN
    RETURN true;
END $$;
