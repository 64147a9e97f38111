-- The table of fields under rows that come and go, inside arrays and maps too, against a query.
\ir helpers/documents.sql
SELECT plan(25);

CREATE FUNCTION count_fields(documents jsonb[], copies int[]) RETURNS jsonb
LANGUAGE c STRICT AS '$libdir/cod3_test';

CREATE TABLE changes (position float8, doc jsonb, copies int);
CREATE VIEW result AS
SELECT count_fields(array_agg(doc ORDER BY position), array_agg(copies ORDER BY position)) FROM changes;
CREATE VIEW counted AS
SELECT f ->> 0 AS field, f - 0 AS counts
FROM result, jsonb_array_elements(count_fields -> 'fields') WITH ORDINALITY AS fields (f, n) ORDER BY n;

-- The rows that have a value, and then the occurrences of each type.
CREATE VIEW expected AS
WITH remaining AS (
    SELECT row_number() OVER () AS row, doc
    FROM (SELECT doc, sum(copies) AS copies FROM changes GROUP BY doc) AS net, generate_series(1, copies))
SELECT regexp_replace(field, '^doc\.map\.(?!fixed)\w+', 'doc.map.*') COLLATE "C" AS field,
       jsonb_build_array(count(DISTINCT row) FILTER (WHERE type NOT IN ('object', 'null')),
                         count(*) FILTER (WHERE type = 'array'), count(*) FILTER (WHERE type = 'boolean'),
                         count(*) FILTER (WHERE type = 'number'), count(*) FILTER (WHERE type = 'string'),
                         count(*) FILTER (WHERE type = 'object'), count(*) FILTER (WHERE type = 'null'))
FROM remaining, flatten(doc), jsonb_typeof(value) AS type
GROUP BY 1 ORDER BY 1;

-- Each document has a key of its own, in an array and in the map.
CREATE FUNCTION random_document(n int) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object(
    'any', random_json(3),
    'list', jsonb_build_array(random_json(1), jsonb_build_object('k' || n, random_json(1)), random_json(1)),
    'map', jsonb_build_object('u' || n, random_json(2), 'v' || n, random_json(1), 'fixed', random_json(1)));

-- In this order, half of the deletes come before their inserts.
CREATE FUNCTION round_with(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 100.0);
    DELETE FROM changes;
    INSERT INTO changes SELECT random(), random_document(n), 1 + n % 3 FROM generate_series(1, seed * 25) AS n;
    INSERT INTO changes SELECT random(), doc, -least(copies, 2) FROM changes WHERE random() < 0.8;
    RETURN NEXT results_eq('SELECT field COLLATE "C", counts FROM counted', 'TABLE expected', 'seed ' || seed);
    INSERT INTO changes SELECT random(), doc, -sum(copies) FROM changes GROUP BY doc;
    RETURN NEXT is_empty('TABLE counted', 'and no field is left when all rows have gone');
END $$;
SELECT round_with(seed) FROM generate_series(1, 12) AS seed;

DELETE FROM changes;
INSERT INTO changes SELECT n + delay, doc, copies
FROM (SELECT n, jsonb_build_object('list', jsonb_build_array(jsonb_build_object('k' || n, '[1]'::jsonb))) AS doc
      FROM generate_series(1, 5000) AS n) AS documents,
     (VALUES (0, 1), (10.5, -1)) AS stays (delay, copies);
SELECT cmp_ok((SELECT count_fields -> 'most_paths' FROM result)::int, '<', 500,
              'the tree forgets 10,000 paths that come and go');

SELECT * FROM finish();
