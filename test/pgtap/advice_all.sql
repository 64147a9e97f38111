-- Advice on several relations at once is that on each, and can be followed as a whole.
\ir helpers/errors.sql
BEGIN;
SELECT plan(12);
SET client_min_messages = warning;

CREATE TABLE regions AS SELECT i AS region_id, 'Region ' || i AS name FROM generate_series(1, 20) i;
CREATE TABLE customers AS
SELECT i AS customer_id, 1 + i % 20 AS region_id, 'z' || i % 41 AS zip, 'City ' || i % 41 / 2 AS city FROM generate_series(1, 400) i;
CREATE SCHEMA sales;
CREATE TABLE sales.orders AS
SELECT i AS order_id, 1 + abs(hashint4(i)) % 400 AS customer_id, i % 50 AS sku, 'Product ' || i % 50 AS product
FROM generate_series(1, 3000) i;
CREATE VIEW places AS SELECT zip, city FROM customers;
CREATE TABLE chosen AS SELECT '{regions, customers, sales.orders, places}'::regclass[] AS rels;

SELECT results_eq('SELECT a.* FROM chosen, cod3_advice_all(rels) a',
                  'SELECT rel, a.* FROM chosen, unnest(rels) rel, cod3_advice(rel) a', 'the same advice, in the order given');
SELECT set_eq('SELECT kind FROM chosen, cod3_advice_all(rels)', ARRAY['statistics', 'unique', 'foreign key', 'normalize'],
              'of every kind');
SELECT results_eq($$SELECT * FROM cod3_advice_all('{customers, customers}')$$,
                  $$SELECT 'customers'::regclass, * FROM cod3_advice('customers')$$, 'only on those named, and once on each');
SELECT results_eq($$SELECT kind FROM cod3_advice_all('{places}')$$, ARRAY['normalize'], 'also if none could have a foreign key');

CREATE ROLE advised;
GRANT SELECT ON customers, regions TO advised;
SET LOCAL ROLE advised;
SELECT throws_ok($$SELECT cod3_advice_all('{customers, places}')$$, '42501', NULL, 'each must be readable');
RESET ROLE;
SELECT refuses($$SELECT cod3_advice_all('{customers, pg_class}')$$, '22023', 'a catalog');

SELECT lives_ok(string_agg(statement, '; '), 'all of it can be followed') FROM chosen, cod3_advice_all(rels);
SELECT is_empty($$SELECT statement FROM chosen, cod3_advice_all(rels) WHERE statement !~ '_lookup'$$, 'and is not given again');

-- Names that are joined or cut could come out the same, and IF NOT EXISTS would then skip an index.
CREATE SCHEMA alike;
SET LOCAL search_path = alike, public;
CREATE TABLE stock AS SELECT md5('c' || i)::uuid AS item_uuid FROM generate_series(1, 500) i;
CREATE TABLE stock_item AS SELECT md5('d' || i)::uuid AS uuid FROM generate_series(1, 500) i;
CREATE TABLE changes AS
SELECT jsonb_build_object('uuid', md5('a' || i)::uuid) AS before, jsonb_build_object('uuid', md5('b' || i)::uuid) AS after
FROM generate_series(1, 500) i;
SELECT format($$CREATE TABLE %I AS SELECT 10000 * %s + i AS id, i %% 50 AS sku, 'Product ' || i %% 50 AS product
                FROM generate_series(1, 3000) i$$, repeat('x', 60) || n, n)
FROM generate_series(1, 2) n \gexec
CREATE TEMP TABLE alike AS SELECT array_agg(oid::regclass) AS rels FROM pg_class WHERE relnamespace = 'alike'::regnamespace;
CREATE FUNCTION indexed(statements text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    made bigint;
BEGIN
    EXECUTE statements;
    made := (SELECT count(*) FROM pg_index, pg_temp.alike WHERE indrelid = ANY (rels));
    RAISE EXCEPTION 'undo';
EXCEPTION WHEN raise_exception THEN
    RETURN made;
END $$;
SELECT is(indexed(string_agg(statement, '; ')), 6::bigint, 'each key gets an index of its own')
FROM alike, cod3_advice_all(rels) WHERE kind = 'unique';
SELECT is(indexed(string_agg(statement, '; ')), count(*), 'also from suggestions')
FROM alike, cod3_suggest(rels) WHERE kind = 'key';
SELECT lives_ok(string_agg(statement, '; '), 'statistics do not share a name') FROM alike, cod3_advice_all(rels) WHERE kind = 'statistics';
SELECT lives_ok(string_agg(statement, '; '), 'nor do lookup tables') FROM alike, cod3_advice_all(rels) WHERE kind = 'normalize';

SELECT * FROM finish();
ROLLBACK;
