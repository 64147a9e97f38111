-- cod3_schema: types, hidden types, maps, limits and access.
\ir helpers/documents.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(58);

CREATE TABLE t (doc jsonb);

-- Replaces the documents with those of an expression in i, and lists the fields.
CREATE FUNCTION fields_of(expression text, nrows int) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM t;
    EXECUTE format('INSERT INTO t SELECT (%s)::jsonb FROM generate_series(1, %s) AS i', expression, nrows);
    RETURN ARRAY(SELECT field FROM cod3_schema('t'));
END $$;

CREATE FUNCTION hidden_type_of(strings text[]) RETURNS text LANGUAGE sql AS $$
    DELETE FROM t;
    INSERT INTO t SELECT to_jsonb(unnest(strings));
    SELECT hidden_type FROM cod3_schema('t');
$$;

SELECT is(hidden_type_of(strings), hidden, format('%s is %s', strings, coalesce(hidden, 'only text')))
FROM (VALUES
    ('{0,-7,+7," 12 ",99999999999999999999999}'::text[], 'integer'), ('{1,""}', 'integer'),
    ('{1,0.5,.5,5.,-1e-3,2E+10}', 'float'), ('{true,FALSE,t,No,Y}', 'boolean'),
    ('{2024-02-29,2024/1/31,31.01.2024,31-Jan-2024,"January 31, 2024"}', 'date'),
    ('{2024-01-31,2024-01-31T10:00:00Z,"2024-01-31 10:00:00.123+05:30","1/31/2024 9:05 PM"}', 'timestamp'),
    ('{"Wed, 31 Jan 2024 10:00:00 GMT","Wed Oct 10 20:19:24 +0000 2018"}', 'timestamp'),
    ('{31-Jan-24,1/31/24,"Jan 31st, 2024","3rd Sept 2024","Tues, 3 Sep 2024"}', 'date'),
    ('{20240131T101500Z,2024-01-31T10Z,2024-01-31T10:00:00+01:00[Europe/Paris],"2024-07-31 10:00 BST"}', 'timestamp'),
    (ARRAY[E'\t7\r'], 'integer'), ('{1.2.24}', NULL), ('{10-11-12}', NULL), ('{"2024-01-31 10:00 OPEN"}', NULL),
    ('{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,"{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}"}', 'uuid'),
    ('{12345,01907}', NULL), ('{1,one}', NULL), ('{""}', NULL), ('{-}', NULL), ('{.}', NULL), ('{1e}', NULL),
    ('{1e99999}', NULL), ('{NaN}', NULL), ('{2023-02-29}', NULL), ('{2024-13-01}', NULL), ('{1.2.3}', NULL),
    ('{"2024-01-31 25:00"}', NULL), ('{now}', NULL), ('{2,true}', NULL),
    ('{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1g}', NULL)
) AS cases(strings, hidden);

-- Ordinary columns
CREATE TABLE plain AS
SELECT i AS id, (i % 3)::numeric(5, 2) AS "unit price", nullif(i % 2, 0)::text AS flag,
       point(i % 2, 0) AS place, ARRAY[i % 4] AS list, NULL::date AS never
FROM generate_series(1, 10) AS i;
SELECT results_eq(
    $$SELECT field, type, hidden_type, support, required, depth, distinct_values::int, example, expression
      FROM cod3_schema('plain', min_support => 0.5)$$,
    $$VALUES ('id', 'integer', NULL, 1::float8, true, 0, 10, '1', 'id'),
             ('"unit price"', 'numeric', NULL, 1, true, 0, 3, '1.00', '"unit price"'),
             ('flag', 'text', 'integer', 0.5, true, 0, 1, '1', 'flag'),
             ('place', 'point', NULL, 1, true, 0, 2, '(1,0)', 'place'),
             ('list', 'integer[]', NULL, 1, true, 0, 4, '{1}', 'list'),
             ('never', 'date', NULL, 0, false, 0, 0, NULL, 'never')$$,
    'columns are fields');
SELECT is((SELECT distinct_values::int FROM cod3_schema('plain', filter => 'id > 6') LIMIT 1), 4, 'a filter');
SELECT is((SELECT distinct_values::int FROM cod3_schema('plain', sample_rows => 3) LIMIT 1), 3, 'a sample');
SELECT is(fields_of('NULL', 0), '{doc}', 'an empty table has its columns');

-- Extended JSON
INSERT INTO t VALUES ('{"_id": {"$oid": "123456789012345678901234"}, "n": {"$numberInt": "7"},
                        "at": {"$date": {"$numberLong": "761701587000"}}}');
SELECT results_eq($$SELECT field, hidden_type, depth FROM cod3_schema('t')$$,
                  $$VALUES ('doc._id."$oid"', NULL, 1), ('doc.at."$date"."$numberLong"', 'timestamp', 1),
                           ('doc.n."$numberInt"', 'integer', 1)$$,
                  'extended JSON counts as what it wraps');

-- Maps
SELECT is(fields_of(expression, nrows), fields::text[], description)
FROM (VALUES
    ($$jsonb_build_object('m', jsonb_build_object('user' || i, 1))$$, 50, '{doc.m.*}', 'numbered keys'),
    ($$jsonb_build_object(date '2024-01-01' + i, 1)$$, 5, '{doc.*}', 'dates as keys'),
    ($$jsonb_build_object(translate(md5(i::text), '0123456789', 'ghijklmnop'), 1)$$, 30, '{doc.*}', 'names as keys'),
    ($$jsonb_build_object('u' || i % 90, jsonb_build_object(i, jsonb_build_object('n', 1)))$$, 5000,
     '{doc.*.*.n}', 'a map in a map'),
    ($$SELECT jsonb_object_agg('k' || n, n) FROM generate_series(1, 30000) AS n$$, 2, '{doc.*}', 'one huge object'),
    ($$SELECT jsonb_object_agg('a' || n, (SELECT jsonb_object_agg('b' || m, n) FROM generate_series(1, 200) AS m))
       FROM generate_series(1, 200) AS n$$, 1, '{doc.*.*}', 'maps that fill the tree in one document'),
    ($$jsonb_build_object('id', i, 'user' || i, 1)$$, 3000, '{doc.*,doc.id}', 'a fixed key stays beside a map')
) AS cases(expression, nrows, fields, description);
SELECT results_eq($$SELECT support, distinct_values::int, cardinality(read_values(expression, 't')) FROM cod3_schema('t')$$,
                  $$VALUES (1::float8, 1, 3000), (1, 3000, 3000)$$, 'and both are counted and read apart');
SELECT is(cardinality(fields_of($$SELECT jsonb_object_agg('c' || n, i) FROM generate_series(1, 1000) AS n$$, 3)),
          1000, 'a wide record is no map');
SELECT is(cardinality(fields_of($$jsonb_build_object('id', i, 'extra' || i % 40, 1)$$, 400)), 41,
          'nor is one with rare optional keys');
SELECT is(fields_of($$CASE i WHEN 19999 THEN '{"rare": 1}' ELSE '{"a": 1}' END$$, 20000), '{doc.a,doc.rare}',
          'a path of one row in many is found');

-- Limits
SELECT is(fields_of($$to_jsonb(repeat('é', 3000000) || i % 2)$$, 3), '{doc}', 'huge strings load');
SELECT results_eq($$SELECT distinct_values::int, length(example) FROM cod3_schema('t')$$, 'VALUES (2, 83)',
                  'and are told apart, with a short example');
SELECT is(cardinality(fields_of($$repeat('{"a":', 100) || 1 || repeat('}', 100)$$, 1)), 1, 'the greatest depth');
SELECT refuses($$SELECT fields_of($e$repeat('[', 102) || repeat(']', 102)$e$, 1)$$, '54000', 'too deep', 'filter');
CREATE FUNCTION tree(depth int) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    branch jsonb := CASE depth WHEN 0 THEN '1' ELSE tree(depth - 1) END;
BEGIN
    RETURN jsonb_build_object('l', branch, 'r', branch);
END $$;
SELECT refuses($$SELECT fields_of('tree(14)', 2)$$, '54000', 'too many paths', 'filter');
SELECT throws_like($$SELECT fields_of('tree(14)', 2)$$, '%column "doc"%', 'and the column is named');
SET cod3.max_memory = '256kB';
SELECT refuses($$SELECT fields_of('tree(9)', 2)$$, '54000', 'too many paths for memory', 'sample_rows.*cod3.max_memory');
RESET cod3.max_memory;

SELECT refuses('SELECT cod3_schema(NULL)', '22023', 'a relation is needed');
SELECT refuses($$SELECT cod3_schema('t', min_support => 80)$$, '22023', 'support is a share');
SELECT results_eq($$SELECT * FROM cod3_schema('plain', NULL, NULL, NULL, NULL)$$,
                  $$SELECT * FROM cod3_schema('plain')$$, 'NULL is the default');

-- A monitor's fields, and access
BEGIN;
CREATE TABLE watched AS
SELECT i AS id, jsonb_build_object('m', jsonb_build_object('u' || i, i), 'secret', i) AS doc
FROM generate_series(1, 100) AS i;
DO $$ BEGIN PERFORM cod3_attach('watched', exclude => '{id,doc.secret,doc.m.u7}', filter => 'id <= 50'); END $$;
SELECT results_eq($$SELECT field, distinct_values::int, cardinality(read_values(expression, 'watched'))
                    FROM cod3_schema('watched')$$,
                  $$VALUES ('doc.m.*', 49, 99)$$, 'a monitor''s exclusions and filter hold, in a map too');

CREATE ROLE schema_reader;
GRANT SELECT (id) ON watched TO schema_reader;
GRANT SELECT ON plain TO schema_reader;
ALTER TABLE plain ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON plain USING (id > 8);
SET LOCAL ROLE schema_reader;
SELECT refuses($$SELECT cod3_schema('watched')$$, '42501', 'every column must be readable');
SELECT results_eq($$SELECT distinct_values::int, example FROM cod3_schema('plain') LIMIT 1$$, $$VALUES (2, '9')$$,
                  'row security holds');
RESET ROLE;
SELECT finish();
ROLLBACK;
