-- A monitor with "each" follows an array's elements through inserts, updates and deletes.
\ir helpers/monitor.sql
\ir helpers/elements.sql
SELECT plan(83);

CREATE TABLE monitors (name, view, window_by, window_rows, window_size, condition) AS VALUES
    ('default', 'items', NULL, NULL::int, NULL::interval, 'true'),
    ('nested', 'parts', NULL, NULL, NULL, 'true'),
    ('count', 'items', 'id', 8, NULL, 'id IN (SELECT id FROM orders ORDER BY id DESC LIMIT 8)'),
    ('time', 'items', 'at', NULL, '3 hours', $$at > now() - interval '3 hours'$$);
CREATE TABLE rules (name, rule) AS VALUES
    ('price', 'doc.items[*].sku -> doc.items[*].price.net'), ('line', 'unique(shop, doc.items[*].sku)'),
    ('sku', 'not_null(doc.items[*].sku)'), ('count', 'row_count(15, null)'),
    ('product', 'foreign key (doc.items[*].sku) references products (sku)');

INSERT INTO orders SELECT FROM generate_series(1, 12);
SELECT count(cod3_attach('orders', name, exclude => '{id,at}', max_lhs => 2, window_by => window_by,
                         window_rows => window_rows, window_size => window_size, each => each))
FROM monitors JOIN paths USING (view) \gset
SELECT cod3_sync() \gset
SELECT count(cod3_watch('orders', m.name || ' ' || r.name, rule, m.name, filter => 'id % 7 > 0')) FROM monitors m, rules r \gset

-- Three tests for each monitor, and three for them all.
CREATE FUNCTION all_match(step text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT monitor_matches('orders', step || ', ' || name, elements(view, condition), name, max_lhs => 2) FROM monitors
    UNION ALL
    SELECT results_eq(format('SELECT rows FROM cod3_monitors WHERE monitor = %L', name),
                      format('SELECT count(*) FROM %I WHERE %s', view, condition), step || ', ' || name || ': rows')
    FROM monitors
    UNION ALL
    SELECT bag_eq('SELECT name, holds, error FROM cod3_watches', 'SELECT name, holds, error FROM cod3_check_all()',
                  step || ': cod3_check_all')
    UNION ALL
    SELECT bag_eq($q$SELECT name, holds, error FROM cod3_watches WHERE monitor IN ('default', 'nested')$q$,
                  $q$SELECT m.name || ' ' || r.name, holds, error FROM monitors m JOIN paths USING (view), rules r,
                     cod3_check('orders', rule, 'id % 7 > 0', each => each) WHERE window_by IS NULL$q$, step || ': watches')
    UNION ALL
    SELECT is_empty($q$SELECT cod3_verify('orders', name) FROM monitors$q$, step || ': cod3_verify');
$$;

SELECT all_match('built');
INSERT INTO orders SELECT FROM generate_series(1, 15);
SELECT all_match('inserted');
UPDATE orders SET doc = random_order(), at = DEFAULT WHERE id % 2 = 0;
UPDATE orders SET doc = doc #- '{items,0}' WHERE id % 3 = 0 AND jsonb_typeof(doc->'items') = 'array';
SELECT all_match('updated');

-- So many values go that codes are renumbered in the middle of a row.
INSERT INTO orders (shop, doc)
SELECT 'shop ' || i, jsonb_build_object('tags', jsonb_build_array(i), 'items',
           (SELECT jsonb_agg(jsonb_build_object('sku', i * 1000 + j)) FROM generate_series(1, 700) j))
FROM generate_series(1, 8) i;
SELECT cod3_sync() \gset
DELETE FROM orders WHERE id > 22 OR id % 5 = 0;
SELECT all_match('deleted');

TRUNCATE orders;
INSERT INTO orders (id, doc) VALUES (1, '{"items": [{"sku": 1, "price": {"net": 1}}]}');
SELECT count(cod3_detach('orders', name)) FROM monitors WHERE name <> 'default' \gset
SELECT cod3_alter('orders', exclude => '{at,doc.items[*].note}') \gset
SELECT cod3_watch('orders', 'strict', 'schema(strict)') \gset
SELECT cod3_sync() \gset
INSERT INTO orders (id, doc) VALUES (2, '{"items": [{"sku": 1, "price": {"net": 2}, "note": 1}, {"new": true}]}');
SELECT cod3_sync() \gset
SELECT is(evidence, '[{"id": 2, "doc.items[*].sku": null}]', 'evidence names the row') FROM cod3_watches WHERE name = 'default sku';
SELECT ok(NOT holds AND evidence::text ~ 'doc.items\[\*\].new' AND evidence::text !~ 'note', 'a schema is that of the elements')
FROM cod3_watches WHERE name = 'strict';
SELECT ok(bool_or(evidence @> '[{"doc.items[*].price.net": 2}]'), 'history has the elements that broke a dependency')
FROM cod3_history('orders') WHERE change = 'violated';
SELECT results_eq($$SELECT rhs_counts FROM cod3_violations('orders', NULL, watch => 'default price')$$,
                  $$VALUES ('{"1": 1, "2": 1}'::jsonb)$$, 'cod3_violations takes the monitor''s each');
SELECT ok(bool_or(field = 'doc.items[*].sku' AND support = 1), 'cod3_schema stays with the table''s rows') FROM cod3_schema('orders');
SELECT lives_ok($$SELECT cod3_rules('orders'), cod3_repairs('orders'), cod3_advice('orders'), cod3_identifiers('orders')$$,
                'and other functions serve such a monitor');
BEGIN;
INSERT INTO orders (id, doc) VALUES (3, '{"items": [{"sku": 2}, {"sku": 3}]}');
SELECT bag_eq($$SELECT * FROM cod3_fds('orders')$$,
              $$SELECT lhs, rhs FROM cod3_discover('orders', exclude => '{at,doc.items[*].note}', max_lhs => 2, each => 'doc.items[*]')$$,
              'a writer gets the same answer from the table');
COMMIT;

ALTER TABLE orders RENAME doc TO "the doc";
SELECT is((synced('orders')).settings->>'each', '"the doc".items[*]', 'the setting follows its column');
SELECT is((rule, holds), ('not_null("the doc".items[*].sku)'::text, false), 'and so do the watches')
FROM cod3_watches WHERE name = 'default sku';
ALTER TABLE orders RENAME "the doc" TO doc;

SELECT refuses(format('SELECT cod3_alter(%L, %s)', 'orders', arguments), code, arguments, hint)
FROM (VALUES ('clean => true', '22023', 'second monitor'), ($$refs => true, reset => '{exclude}'$$, '22023', 'second monitor'),
             ($$window_by => 'at', window_size => '1 day', slide => '1 hour'$$, '22023', 'second monitor'),
             ($$window_by => 'doc.items[*].sku', window_rows => 5$$, '22023', '^An array counts as one value. Name'),
             ($$each => 'doc.items'$$, '22023', 'End the path'), ($$each => 'doc.lines[*]'$$, '42703', 'cod3_schema'),
             ($$reset => '{each}'$$, '22023', 'each =>')) AS cases (arguments, code, hint);
SELECT refuses($$SELECT cod3_watch('orders', 'x', 'check(doc ? ''items'')')$$, '22023', 'a predicate on the array');

SELECT cod3_alter('orders', reset => '{each,exclude}') \gset
SELECT is((synced('orders')).rows, 3::bigint, 'without each, the rows are the table''s again');
SELECT is((holds, reason), (NULL::bool, 'the monitor has no field doc.items[*].sku'::text), 'and a watch on elements is unknown')
FROM cod3_watches WHERE name = 'default sku';
SELECT refuses($$SELECT cod3_watch('orders', 'x', 'unique(doc.items[*].sku)')$$, '42703', 'as a new one is refused', 'each =>');

SELECT cod3_alter('orders', fields => '{id}', each => 'doc.items[*]') \gset
BEGIN;
CREATE ROLE reads_ids;
GRANT SELECT (id) ON orders TO reads_ids;
SET ROLE reads_ids;
SELECT is_empty($$SELECT FROM cod3_monitors WHERE monitor = 'default'$$, 'the monitor needs a privilege on the array''s column');
SELECT throws_ok($$SELECT cod3_keys('orders', wait => false)$$, '42501', NULL, 'as does its answer');
RESET ROLE;
DROP OWNED BY reads_ids;
DROP ROLE reads_ids;
COMMIT;

ALTER TABLE orders DROP doc CASCADE;
SELECT throws_ok($$SELECT cod3_sync('orders')$$, NULL, NULL, 'without that column the monitor fails');

SELECT * FROM finish();
