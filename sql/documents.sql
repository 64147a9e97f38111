--
-- Finding the fields, identifiers and references of undocumented collections
--
CREATE SCHEMA shop;
SET search_path = shop, public;
SET cod3.wordnet_directory = '';

CREATE TABLE customers AS
SELECT jsonb_build_object('id', i, 'name', 'Customer ' || i, 'zip', lpad((i % 9 * 1111)::text, 5, '0'),
                          'visits', jsonb_build_object(date '2024-01-01' + i, i % 3)) AS doc
FROM generate_series(1, 40) AS i;
CREATE TABLE products AS
SELECT 'P-' || 100 + i AS sku, i % 4 + 0.99 AS price FROM generate_series(1, 12) AS i;
CREATE TABLE orders AS
SELECT jsonb_build_object('orderNo', 5000 + i, 'customerId', (i % 42 + 1)::text,
                          'placed', date '2024-03-01' + i / 10,
                          'coupon', CASE WHEN i % 4 = 0 THEN 'SPRING' END,
                          'items', jsonb_build_array(
                              jsonb_build_object('article', 'P-' || 101 + i % 12, 'qty', i % 3 + 1),
                              jsonb_build_object('article', 'P-' || 101 + (i + 5) % 12, 'qty', i % 3 + 1))) AS doc
FROM generate_series(1, 100) AS i;

-- Every path, with what its strings really hold.
SELECT field, type, hidden_type, support, distinct_values, example FROM cod3_schema('orders');

-- The range and the pattern of each, and the commonest value.
SELECT field, minimum, maximum, pattern, top_values -> 0 AS commonest FROM cod3_schema('orders')
WHERE type <> 'array';

-- The keys of "visits" are dates, so they show as one step.  Each field comes with SQL to read it.
SELECT field, expression FROM cod3_schema('customers');

-- What tells the rows apart, and the elements of their arrays.
SELECT fields, round(score::numeric, 2) AS score, selected, features ->> 'identifies' AS identifies
FROM cod3_identifiers('orders', max_size => 2);

-- One reference shows in its name, though it holds "7" for 7.  The other shows only in its values.
CREATE TEMP TABLE found AS SELECT * FROM cod3_references();
SELECT from_rel, from_fields, to_rel, to_fields, round(score::numeric, 1) AS score, overlap, orphans
FROM found;
SELECT from_fields, to_fields FROM cod3_references(evidence => 'names');

-- The SQL runs as it stands.
\pset format unaligned
SELECT join_sql FROM found;
SELECT orphans_sql FROM found WHERE orphans > 0 \gset
\pset format aligned
SELECT doc ->> 'orderNo' AS "order", doc ->> 'customerId' AS customer FROM (:orphans_sql) AS orphans ORDER BY 1;

SET client_min_messages = warning;
DROP SCHEMA shop CASCADE;
