-- The SQL that a call runs or returns needs only the columns that its caller may read.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(11);

CREATE TABLE zips AS SELECT i AS zip, 'private' AS secret FROM generate_series(0, 39) i;
CALL create_addresses('t');
UPDATE t SET city = 'Albny' WHERE id = 1;
ALTER TABLE t DROP noise, ADD secret text, ADD conflicts int, ADD conflicts1 int;
CREATE ROLE reader;
GRANT SELECT (zip, city, conflicts, conflicts1), UPDATE (city) ON t TO reader;
GRANT SELECT (zip) ON zips TO reader;

-- The columns of a query's result, and the number of its rows.
CREATE FUNCTION shape_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    first json;
BEGIN
    EXECUTE format('SELECT to_json(s) FROM (%s) s', query) INTO first;
    RETURN format('%s: %s', (SELECT string_agg(key, ' ') FROM json_object_keys(first) key), count_of(query));
END $$;

SELECT is(shape_of(query), 'id zip city state secret conflicts conflicts1: 25', 'the owner gets every column')
FROM cod3_check('t', 'zip -> city');

SET ROLE reader;
SELECT is(shape_of(query), 'zip city conflicts conflicts1: 25', 'cod3_check, with nulls ' || nulls)
FROM unnest('{equal, distinct, ignore}'::text[]) nulls, cod3_check('t', 'zip -> city', 'zip < 9', nulls);
SELECT is(shape_of(query), 'zip city conflicts conflicts1: 25', 'cod3_violations')
FROM cod3_violations('t', 'zip -> city');
SELECT is(ARRAY[shape_of(join_sql), count_of(orphans_sql)::text], '{"zip city conflicts conflicts1 zip: 1000", 0}',
          'cod3_references')
FROM cod3_references(min_score => 0) WHERE to_fields = '{zip}';
SELECT results_eq($$SELECT row_key FROM cod3_repairs('t', rules => '{zip -> city}')$$,
                  $$VALUES ('{"zip": 1, "city": "Albny"}'::jsonb)$$, 'a row is not named by a key that is hidden');
SELECT is(run_all($$SELECT statement FROM cod3_repairs('t', rules => '{zip -> city}')$$), 1::bigint, 'cod3_repairs');
SELECT throws_ok('SELECT FROM cod3_cleaned(NULL::t)', '42501', NULL, 'cod3_cleaned returns all columns, so needs them');

RESET ROLE;
SELECT cod3_attach('t', fields => '{zip, city}') \gset
SET ROLE reader;
SET client_min_messages = warning;
SELECT bag_eq($$SELECT DISTINCT kind FROM cod3_advice('t')$$, '{statistics, normalize}'::text[],
              'cod3_advice on a monitor''s fields');
SELECT is(count_of(substring(statement, ' AS (SELECT.*);')), 40::bigint, 'its lookup table')
FROM cod3_advice('t') WHERE kind = 'normalize';

SELECT * FROM finish();
ROLLBACK;
