-- What monitors with refs keep through changes of tables and of monitors, and who gets to read it.
\ir helpers/monitor.sql
\ir ../cluster/kept_checks.sql
SELECT plan(63);

CREATE FUNCTION are_kept(description text, rels regclass[] = '{}') RETURNS text LANGUAGE sql AS $$
    SELECT is(ARRAY(SELECT kept_problems(VARIADIC coalesce(nullif(rels, '{}'), '{customers,orders}'::text[]::regclass[]))),
              '{}', description)
$$;

-- The changes since the last call.
CREATE TABLE seen AS SELECT NULL::timestamptz AS until;
CREATE FUNCTION news() RETURNS text LANGUAGE sql AS $$
    WITH change AS (SELECT * FROM cod3_reference_changes((TABLE seen))),
        noted AS (UPDATE seen SET until = coalesce((SELECT max(changed_at) FROM change), until))
    SELECT string_agg(format('%s %s%s>%s%s', change, from_rel, from_fields, to_rel, to_fields), ', ') FROM change
$$;

CALL create_shop();
SELECT is_empty('SELECT cod3_reference_changes()', 'without refs there is no history');
SELECT cod3_attach('customers', refs => true), cod3_attach('orders', fds => false, refs => true) \gset
SELECT cod3_sync() \gset
SELECT are_kept('two tables are kept');
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 1', 'with their pair and its orphan');
SELECT is(news(), 'gained orders{customer_id}>customers{id}', 'which is recorded');
SELECT are_kept('so is a subset of them', '{orders}');

DELETE FROM customers WHERE id = 1007;
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 5', 'a parent that goes leaves orphans');
INSERT INTO customers VALUES (1007, 'back'), (5, 'found');
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 0', 'and one that comes takes them in');
SELECT is(news(), NULL, 'neither is a change of pairs');
UPDATE customers SET id = 5;
SELECT is(news(), 'lost orders{customer_id}>customers{id}', 'a key that is one no more loses its pair');
UPDATE customers c SET id = 1000 + 7 * n FROM (SELECT ctid, row_number() OVER () n FROM customers) s WHERE s.ctid = c.ctid;
SELECT is(news(), 'gained orders{customer_id}>customers{id}', 'until it is one again');
SELECT is(rebuilds, 1::bigint, format('%s was built once', rel)) FROM cod3_monitors;

-- Calls that the monitors do not speak for.
SELECT ok(is_read('SELECT cod3_' || call, '{customers,orders}'), call || ' reads')
FROM unnest(ARRAY[$$schema('orders', min_support => 0.5)$$, $$schema('orders', sample_rows => 10)$$,
                  $$identifiers('orders', max_size => 1)$$, $$references('{customers,orders}', min_score => 0.1)$$,
                  $$references('{customers,orders}', evidence => 'names')$$]) call;
BEGIN;
DELETE FROM customers WHERE id = 1014;
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 5', 'a transaction sees its own changes');
ROLLBACK;
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT ok(is_read($$SELECT pairs('customers', 'orders')$$, '{orders}'), 'one with a snapshot of its own reads');
COMMIT;
CREATE TABLE invoices AS SELECT i AS invoice_id, 1000 + 7 * i AS customer_id FROM generate_series(1, 30) i, generate_series(1, 2);
SELECT is(pairs('customers', 'orders', 'invoices'),
          'invoices{customer_id}>customers{id} 0, orders{customer_id}>customers{id} 1', 'a table without refs is read');
SELECT cod3_attach('invoices') \gset
SELECT cod3_alter('invoices', refs => true) \gset
SELECT are_kept('until its monitor gets them', '{customers,orders,invoices}');
SELECT is(news(), 'gained invoices{customer_id}>customers{id}', 'which gains its pairs');
SELECT cod3_alter('invoices', reset => '{refs}') \gset
SELECT cod3_sync() \gset
SELECT ok(is_read($$SELECT cod3_schema('invoices')$$, '{invoices}'), 'a reset ends that');
SELECT is_empty($$SELECT FROM cod3_reference_changes() WHERE from_rel = 'invoices'::regclass$$, 'and their history');
SELECT cod3_alter('invoices', refs => true) \gset
SELECT news() \gset
DROP TABLE invoices;
SELECT are_kept('the others outlast a table that is dropped');
SELECT is_empty($$SELECT FROM cod3.reference_period WHERE from_monitor NOT IN (SELECT id FROM cod3.monitor)$$,
                'whose history goes with it');

-- Changes of the catalog, which are evidence too.
SELECT change, format('SELECT are_kept(%L)', change) FROM unnest(ARRAY[
    'ALTER TABLE customers ADD PRIMARY KEY (id)',
    'ALTER TABLE orders ADD CONSTRAINT f FOREIGN KEY (customer_id) REFERENCES customers NOT VALID',
    'ALTER TABLE orders DROP CONSTRAINT f',
    'ALTER TABLE orders ALTER customer_id TYPE text',
    $$CREATE TYPE mood AS ENUM ('glad', 'sad'); ALTER TABLE orders ADD mood mood DEFAULT 'glad'$$,
    $$ALTER TYPE mood RENAME VALUE 'glad' TO 'happy'$$,
    'ALTER TABLE orders DROP mood',
    'VACUUM FULL customers']) change \gexec
ALTER TABLE orders ADD UNIQUE (order_id);
SELECT is((SELECT features ->> 'declared' FROM cod3_identifiers('orders') LIMIT 1), 'unique', 'a new key shows at once');
SELECT is(news(), NULL, 'none of which changes a pair');
ALTER TABLE customers RENAME TO clients;
SELECT are_kept('a table is renamed', '{clients,orders}');
ALTER TABLE clients RENAME TO customers;
SELECT cod3_sync(), news() IS NULL AS same \gset
ALTER TABLE orders RENAME customer_id TO billed_customer_id;
SELECT is(news(), 'lost orders{customer_id}>customers{id}, gained orders{billed_customer_id}>customers{id}',
          'a renamed column is another field');
ALTER TABLE orders RENAME billed_customer_id TO customer_id;
CREATE TABLE saved AS TABLE orders;
TRUNCATE orders;
SELECT are_kept('a table is truncated');
INSERT INTO orders TABLE saved;
SELECT are_kept('and filled again');

-- What a dropped column held is not in the history.
CREATE TABLE notes AS
SELECT (ARRAY['Customer', 'Order'])[1 + i % 2] AS owner_type, CASE i % 2 WHEN 0 THEN 1000 + 7 * i ELSE i END AS owner_id
FROM generate_series(1, 40) i;
SELECT cod3_attach('notes', fds => false, refs => true) \gset
SELECT cod3_sync() \gset
\set filters 'SELECT count(*), count(from_filter) FROM cod3_reference_changes() WHERE kind = ''polymorphic'''
SELECT results_eq(:'filters', 'VALUES (2::bigint, 2::bigint)', 'polymorphic pairs are recorded with their filters');
ALTER TABLE notes DROP owner_type;
SELECT cod3_sync() \gset
SET ROLE pg_read_all_data;
SELECT results_eq(:'filters', 'VALUES (4::bigint, 0::bigint)', 'which go with the column that they test');
RESET ROLE;
DROP TABLE notes;

-- Verification finds what is stored wrongly.
SELECT is_empty($$SELECT cod3_verify('orders') UNION ALL SELECT cod3_verify('customers')$$, 'all verifies');
UPDATE cod3.reference_set SET pairs[7] = '9' WHERE pairs <> '{}';
UPDATE cod3.report SET schema[5] = '0.5', identifiers = '{}';
SELECT bag_eq($$SELECT cod3_verify('orders')$$, ARRAY[
    'field order_id is wrong', 'the monitor has 0 identifiers, but the table has 1',
    'reference orders {customer_id} -> customers {id} with 1 orphans is missing',
    'reference orders {customer_id} -> customers {id} with 9 orphans is wrong'], 'but not what was tampered with');
SELECT cod3_alter('orders'), cod3_alter('customers') \gset
SELECT are_kept('which a rebuild mends');

-- A reader gets what a scan would give that reader.
CREATE ROLE kept_reader;
GRANT SELECT ON orders TO kept_reader;
SET ROLE kept_reader;
SELECT refuses('SELECT cod3_' || call, '42501', call || ' needs privileges', '')
FROM unnest(ARRAY[$$schema('customers')$$, $$identifiers('customers')$$, $$references('{customers,orders}')$$]) call;
SELECT is_empty('SELECT cod3_references()', 'a table that may not be read is no target');
SELECT is_empty('SELECT cod3_reference_changes()', 'nor in the history');
SELECT is_empty($$SELECT cod3_verify('orders')$$, 'verification passes over it');
RESET ROLE;
GRANT SELECT (name) ON customers TO kept_reader;
SET ROLE kept_reader;
SELECT is_empty('SELECT cod3_references()', 'nor is a column that may not be read');
SELECT is_empty('SELECT cod3_reference_changes()', 'which the history hides too');
RESET ROLE;
GRANT SELECT ON customers TO kept_reader;
SET ROLE kept_reader;
SELECT are_kept('SELECT on both tables is enough');
SELECT ok(NOT is_read('SELECT cod3_references()', '{customers,orders}'), 'also for tables that are found');
SELECT isnt_empty('SELECT cod3_reference_changes()', 'and for the history');
RESET ROLE;
ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
CREATE POLICY most ON customers USING (id > 1014);
SET ROLE kept_reader;
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 9', 'hidden parents leave orphans');
SELECT bag_eq($$SELECT answers('{customers}', false)$$, $$SELECT answers('{customers}', true)$$,
              'and are in no schema or identifier');
SELECT is_empty('SELECT cod3_reference_changes()', 'row security hides the history');
RESET ROLE;
SELECT are_kept('and is nothing to a role that bypasses it');
DROP OWNED BY kept_reader;
DROP ROLE kept_reader;

SELECT cod3_detach('customers') \gset
SELECT are_kept('one table outlasts the other''s monitor', '{orders}');
SELECT is(pairs('customers', 'orders'), 'orders{customer_id}>customers{id} 1', 'whose table is read');
SELECT cod3_detach('orders') \gset
SELECT is_empty('SELECT FROM cod3.report UNION ALL SELECT FROM cod3.reference_set UNION ALL SELECT FROM cod3.reference_period',
                'the last monitor leaves nothing behind');
SELECT * FROM finish();
