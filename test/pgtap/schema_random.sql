-- cod3_schema on random documents, against a recursive query.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(24);

CREATE TABLE t (doc jsonb);
CREATE VIEW as_json AS SELECT doc::json FROM t;
CREATE VIEW nodes AS
SELECT t.ctid AS row, f.*, jsonb_typeof(value) AS type, jsonb_typeof(value) NOT IN ('null', 'object') AS counts
FROM t, flatten(doc) AS f;

CREATE VIEW expected AS
SELECT field,
       (SELECT jsonb_object_agg(type, n)
        FROM (SELECT type, count(*) AS n FROM unnest(array_agg(type)) AS type GROUP BY 1) AS c) AS types,
       count(DISTINCT row) FILTER (WHERE counts)::float8 / (SELECT count(*) FROM t) AS support,
       min(depth) AS depth, count(DISTINCT value) FILTER (WHERE counts) AS distinct_values,
       array_agg(value #>> '{}' ORDER BY value #>> '{}') FILTER (WHERE counts) AS "values"
FROM nodes
GROUP BY field
HAVING bool_or(counts) OR NOT bool_or(type = 'object' AND value <> '{}');

CREATE FUNCTION round_with(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 100.0);
    DELETE FROM t;
    INSERT INTO t SELECT random_json(3) FROM generate_series(1, seed * 8) UNION ALL SELECT NULL;
    RETURN QUERY
    SELECT results_eq(
        format('SELECT field, types, support, depth, distinct_values, read_values(expression, %1$L)
                FROM cod3_schema(%1$L)', rel),
        'SELECT * FROM expected ORDER BY field COLLATE "C"', format('seed %s, %s', seed, rel))
    FROM unnest('{t,as_json}'::text[]) AS rel;
END $$;

SELECT round_with(seed) FROM generate_series(1, 12) AS seed;
SELECT finish();
