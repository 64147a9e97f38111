-- Random documents, and brute force for the functions on them.
\ir documents_sql.sql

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
