-- Random documents, and brute force for the functions on them.

-- The planner takes these small queries for large ones.
SET jit = off;

CREATE FUNCTION pick(choices anyarray) RETURNS anyelement LANGUAGE sql
AS $$ SELECT choices[1 + floor(random() * cardinality(choices))::int] $$;

-- Any JSON value, from few keys and scalars, so that paths come to hold mixed types.
CREATE FUNCTION random_json(depth int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    dice float8 := random() * CASE WHEN depth > 0 THEN 1 ELSE 0.35 END;
    size int := floor(random() * 4);
BEGIN
    IF dice < 0.35 THEN
        RETURN pick(ARRAY['1', '1.0', '2', '2.5', '"1"', '"x"', '""', '"é"', 'true', 'null',
                          to_jsonb(repeat('long', 100) || size)::text])::jsonb;
    ELSIF dice < 0.55 THEN
        RETURN (SELECT coalesce(jsonb_agg(random_json(depth - 1)), '[]') FROM generate_series(1, size));
    END IF;
    RETURN (SELECT coalesce(jsonb_object_agg(pick(ARRAY['a', 'b', '', 'a.b', 'it''s "\', '*', '名']),
                                             random_json(depth - 1)), '{}')
            FROM generate_series(1, size));
END $$;

-- Every value in a document, containers and nulls included, under its field's name.
CREATE FUNCTION flatten(doc jsonb) RETURNS TABLE (field text, value jsonb, depth int) LANGUAGE sql AS $$
    WITH RECURSIVE node(field, value, depth) AS (
        SELECT 'doc', doc, 0 WHERE doc IS NOT NULL
        UNION ALL
        SELECT field || step, inner_value, depth + 1
        FROM node, LATERAL (
            SELECT '.' || CASE WHEN key ~ '^[A-Za-z_][A-Za-z0-9_]*$' THEN key ELSE to_json(key)::text END, e.value
            FROM jsonb_each(CASE jsonb_typeof(node.value) WHEN 'object' THEN node.value END) AS e
            UNION ALL
            SELECT '[*]', e.value
            FROM jsonb_array_elements(CASE jsonb_typeof(node.value) WHEN 'array' THEN node.value END) AS e
        ) AS children(step, inner_value))
    TABLE node
$$;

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
