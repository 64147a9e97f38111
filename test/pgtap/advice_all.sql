-- Advice on several relations at once is that on each, and can be followed as a whole.
\ir helpers/errors.sql
BEGIN;
SELECT plan(8);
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

SELECT * FROM finish();
ROLLBACK;
