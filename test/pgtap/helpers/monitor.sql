-- Tests of monitors.  A worker sees only commits, so files that use these open no transaction.
\ir oracle.sql
\ir errors.sql
SET client_min_messages = warning;

-- Two tests: what the worker has published, and never a fallback, agrees with the oracle.
CREATE FUNCTION monitor_matches(rel regclass, description text, source text = NULL,
                                monitor text = NULL, nulls text = 'equal', max_lhs int = NULL,
                                max_error float8 = 0)
RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    arguments text := format('(%L, %L, wait => false)', rel, monitor);
BEGIN
    source := coalesce(source, rel::text);
    PERFORM cod3_sync(rel, monitor);
    RETURN NEXT fds_match('cod3_fds' || arguments, source, description || ': dependencies',
                          nulls, max_lhs, max_error);
    RETURN NEXT keys_match('cod3_keys' || arguments, source, description || ': keys',
                           nulls, max_lhs, max_error);
EXCEPTION WHEN OTHERS THEN
    RETURN NEXT fail(description) || E'\n' || diag(SQLSTATE || ': ' || SQLERRM);
END $$;

-- A monitor's row in cod3_monitors, once it is current.
CREATE FUNCTION synced(rel regclass, monitor text = 'default') RETURNS cod3_monitors
LANGUAGE sql AS $$
    SELECT cod3_sync(rel, monitor);
    SELECT * FROM cod3_monitors m WHERE (m.rel, m.monitor) = ($1, $2);
$$;

-- One test: a query comes to return true, with no call that would hurry a worker.
CREATE FUNCTION eventually(query text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    holds bool;
BEGIN
    FOR attempt IN 1..3000 LOOP
        PERFORM pg_stat_clear_snapshot();
        EXECUTE query INTO holds;
        EXIT WHEN holds;
        PERFORM pg_sleep(0.01);
    END LOOP;
    RETURN ok(holds, description);
END $$;
