-- Each piece of advice can be followed, and is then not given again.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(37);

CREATE FUNCTION advice(rel regclass, kind text) RETURNS text[]
RETURN array(SELECT statement FROM cod3_advice(rel) a WHERE a.kind = advice.kind ORDER BY 1);
CREATE FUNCTION can_be_followed(rel regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT * FROM cod3_advice(%L)', rel);
BEGIN
    RETURN NEXT isnt_empty(query, rel || ' gets advice');
    PERFORM run_all(query);
    PERFORM run_all(query || $q$ WHERE statement ~ 'REFERENCES .*_lookup'$q$);
    RETURN NEXT is_empty(query, rel || ' needs none once it is followed');
END $$;
CREATE FUNCTION estimate(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN plan->0->'Plan'->>'Plan Rows';
END $$;

CALL create_addresses('t');
SELECT is(advice('t', 'unique'), '{}', 'the primary key is declared already');
SELECT is(array(SELECT substring(s FROM '\(.*?\)') FROM unnest(advice('t', 'normalize')) s),
          ARRAY['(city, state)', '(zip, city)'], 'a chain of rules gives two lookup tables');
SELECT can_be_followed('t');
ANALYZE t;
SELECT is(estimate($$SELECT FROM t WHERE zip = 8 AND city = 'Ithaca'$$), 25, 'statistics mend an estimate');
SELECT is(count(*), 40::bigint, 'a lookup table has a row for each value') FROM t_zip_lookup;
DROP TABLE t_zip_lookup, t_city_lookup CASCADE;
UPDATE t SET city = NULL WHERE id = 1;
SELECT is(array(SELECT s FROM unnest(advice('t', 'normalize')) s WHERE s ~ 'zip'), '{}',
          'there is none for a rule with an exception');
DROP TABLE t;
CALL create_addresses('typed');
CREATE TYPE typed_zip_lookup AS ENUM ();
SELECT lives_ok($$SELECT run_all('SELECT * FROM cod3_advice(''typed'')')$$, 'a type may have a lookup table''s name');
SELECT refuses($$SELECT cod3_advice('pg_operator')$$, '22023', 'a catalog takes no advice');

CREATE SCHEMA "My Shop";
CREATE TABLE "My Shop".customers AS
SELECT i * 7 AS customer_id, 'user' || i || '@example.com' AS email, sqrt(i::float8) AS balance,
       'met at stand ' || i AS note
FROM generate_series(1, 200) i;
CREATE TABLE "My Shop"."Orders" AS
SELECT i AS order_id, (1 + abs(hashint4(i)) % 200) * 7::bigint AS customer_id FROM generate_series(1, 1000) i;
SELECT is(advice('"My Shop".customers', 'unique'),
          ARRAY['CREATE UNIQUE INDEX IF NOT EXISTS customers_customer_id_key ON "My Shop".customers (customer_id)',
                'CREATE UNIQUE INDEX IF NOT EXISTS customers_email_key ON "My Shop".customers (email)'],
          'identifiers are unique, and a balance or a note is not');
\set orders '''"My Shop"."Orders"'''
\set reference '''ALTER TABLE "My Shop"."Orders" ADD FOREIGN KEY (customer_id) REFERENCES "My Shop".customers (customer_id)'''
SELECT is(advice(:orders, 'foreign key'),
          ARRAY['CREATE UNIQUE INDEX IF NOT EXISTS customers_customer_id_key ON "My Shop".customers (customer_id); '
                || :reference], 'a foreign key first declares its target');
SAVEPOINT shared_target;
ALTER TABLE "My Shop"."Orders" ADD billed_customer_id bigint;
UPDATE "My Shop"."Orders" SET billed_customer_id = (1 + order_id % 200) * 7;
CREATE TABLE gathered AS
SELECT * FROM cod3_advice(:orders) WHERE kind = 'foreign key'
UNION ALL SELECT * FROM cod3_advice('"My Shop".customers') WHERE statement ~ 'customer_id';
SELECT run_all('TABLE gathered') \gset
SELECT (SELECT count(*) FROM pg_index WHERE indrelid = '"My Shop".customers'::regclass) AS indexes,
       (SELECT count(*) FROM pg_constraint WHERE confrelid = '"My Shop".customers'::regclass) AS referrers \gset
ROLLBACK TO shared_target;
SELECT is(ARRAY[:indexes, :referrers], '{1,2}', 'once, however much advice calls for it');
ALTER TABLE "My Shop".customers ADD PRIMARY KEY (customer_id);
SELECT is(advice(:orders, 'foreign key'), ARRAY[:reference], 'unless that is done');
UPDATE "My Shop"."Orders" SET customer_id = 3 WHERE order_id <= 200;
SELECT is(advice(:orders, 'foreign key'), '{}', 'many orphans rule it out');
DELETE FROM "My Shop"."Orders" WHERE order_id BETWEEN 3 AND 200;
SELECT is(advice(:orders, 'foreign key'), ARRAY[:reference || ' NOT VALID'], 'a few make it NOT VALID');
ALTER TABLE "My Shop".customers SET UNLOGGED;
SELECT is(advice(:orders, 'foreign key'), '{}', 'an unlogged table cannot be its target');
ALTER TABLE "My Shop".customers SET LOGGED;
SELECT can_be_followed(:orders);

CREATE TABLE documents AS
SELECT jsonb_build_object('order_id', i, 'it''s', jsonb_build_object('zip', i % 20, 'ci\ty', 'c' || i % 20 / 2)) AS doc,
       point(i % 20, 0) AS spot
FROM generate_series(1, 1000) i;
CREATE TABLE texts AS SELECT doc::json FROM documents;
SELECT is(array(SELECT kind FROM cod3_advice('documents')), '{statistics,unique,normalize}', 'paths get advice');
CREATE MATERIALIZED VIEW frozen AS SELECT i AS id FROM generate_series(5001, 5050) i;
SELECT can_be_followed(rel) FROM unnest('{documents,texts,frozen}'::regclass[]) AS rel;
CREATE TABLE alike AS
SELECT 'a-' || i AS the_very_long_name_of_a_column_that_no_index_name_has_room_for1,
       'b-' || i * 3 AS the_very_long_name_of_a_column_that_no_index_name_has_room_for2
FROM generate_series(1, 200) i;
SELECT run_all($$SELECT * FROM cod3_advice('alike') WHERE kind = 'unique'$$) \gset
SELECT is(count(*), 2::bigint, 'two keys whose indexes would have one name get one each') FROM pg_index WHERE indrelid = 'alike'::regclass;

-- A constraint binds rows that the caller or the monitor does not see.
CREATE TABLE parted (id int, day int) PARTITION BY LIST (day);
CREATE TABLE part PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT 9000 + i, i % 2 FROM generate_series(1, 50) i;
SELECT is(advice('parted', 'unique'), '{}', 'a unique constraint needs the partition key');
CREATE TABLE twice AS SELECT 7000 + i AS id, half FROM generate_series(1, 50) i, generate_series(0, 1) half;
ALTER TABLE twice ENABLE ROW LEVEL SECURITY;
CREATE POLICY one_half ON twice USING (half = 0);
CREATE ROLE adviser;
GRANT SELECT ON twice TO adviser;
SET ROLE adviser;
SELECT is(advice('twice', 'unique'), '{}', 'row security may hide a duplicate');
RESET ROLE;
SELECT cod3_attach('twice', filter => 'half = 0');
SELECT is(advice('twice', 'unique'), '{}', 'and so may a monitor''s filter');

-- The rows outside a monitor's filter are tested as an index would read them, in memory or not.
CREATE TABLE large AS
SELECT i AS n, jsonb_build_object('order_id', i, 'zip', i % 20, 'city', 'c' || i % 20 / 2) AS doc
FROM generate_series(1, 400) i
UNION ALL SELECT i, jsonb_build_object('order_id', i, 'zip', i, 'city', md5(i::text)) FROM generate_series(401, 30000) i;
ALTER TABLE large ADD secret int;  -- which rules out the search for foreign keys, and its memory
GRANT SELECT (n, doc) ON large TO adviser;
SELECT cod3_attach('large', filter => 'n <= 400', fields => '{doc}');
CREATE FUNCTION advised_constraints() RETURNS text[] SET role = adviser SET client_min_messages = warning
RETURN array(SELECT kind FROM cod3_advice('large') WHERE kind IN ('unique', 'normalize'));
CREATE FUNCTION constraints_after(document jsonb, memory text) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM large WHERE n IS NULL;
    INSERT INTO large VALUES (NULL, document), (NULL, '{}'), (NULL, '{"city": "c0"}');
    PERFORM set_config('cod3.max_memory', memory, true);
    RETURN advised_constraints();
END $$;
SELECT is(constraints_after(document, memory), kinds, format('%s, within %s', description, memory))
FROM (VALUES ('{}'::jsonb, '{unique,normalize}'::text[], 'NULL keys do not conflict'),
             ('{"order_id": "7"}', '{normalize}', 'a string duplicates a number'),
             ('{"zip": 3}', '{unique}', 'a NULL is a second value for a lookup table'),
             (jsonb_build_object('order_id', repeat('x', 3000)), '{normalize}', 'a key is too long'))
     AS cases (document, kinds, description), unnest('{1GB,1500kB}'::text[]) AS memory;

SELECT * FROM finish();
ROLLBACK;
