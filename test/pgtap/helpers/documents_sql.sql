-- Runs the SQL that the document functions write.

CREATE FUNCTION count_rows(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) AS q', query) INTO result;
    RETURN result;
END $$;

-- The values of an expression over a table, less NULLs, in order.
CREATE FUNCTION read_values(expression text, rel regclass) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    result text[];
BEGIN
    EXECUTE format('SELECT array_agg(v::text ORDER BY v::text) FROM (SELECT %s AS v FROM %s) AS q
                    WHERE v IS NOT NULL', expression, rel) INTO result;
    RETURN result;
END $$;

-- References as short strings, such as "orders.customer_id -> customers.id".
CREATE FUNCTION pairs(arguments text = '') RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format(
        $q$SELECT format('%%s.%%s -> %%s.%%s', from_rel, array_to_string(from_fields, '+'),
                         to_rel, array_to_string(to_fields, '+'))
           FROM cod3_references(%s)$q$, arguments);
END $$;

-- One test: there are references, and each one's figures are those that its SQL gives.
CREATE FUNCTION sql_agrees(arguments text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    r record;
    matches bigint;
    seen bool := false;
BEGIN
    FOR r IN EXECUTE format('SELECT * FROM cod3_references(%s)', arguments) LOOP
        seen := true;
        matches := (r.features ->> 'values')::bigint - r.orphans;
        IF count_rows(r.orphans_sql) <> r.orphans OR count_rows(r.join_sql) < matches OR
           (r.features -> 'key_uniqueness' = '1' AND count_rows(r.join_sql) <> matches) OR
           r.overlap IS DISTINCT FROM matches::float8 / nullif(matches + r.orphans, 0) THEN
            RETURN fail(description) || E'\n' || diag(r::text);
        END IF;
    END LOOP;
    RETURN ok(seen, description);
END $$;
