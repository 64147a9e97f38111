-- Calls with "each" speak of an array's elements, and equal brute force.
\ir helpers/oracle.sql
\ir helpers/errors.sql
\ir helpers/elements.sql
SET client_min_messages = warning;
SELECT plan(106);

INSERT INTO orders SELECT FROM generate_series(1, 30);

-- Whatever the seed, every rule below has an offender.
INSERT INTO orders (shop, doc)
SELECT shop, '{"tags": [1, 2], "items": [null, 5, {"sku": 0, "parts": [null, 1]}, {"sku": 0, "price": {"net": 3}, "parts": [1]},
               {"sku": 0, "price": {"net": 0}, "parts": [2]}]}'
FROM unnest(ARRAY[NULL, '1', '3']) shop;
CREATE TABLE texts AS SELECT id, shop, at, doc::json FROM orders;

SELECT discovery_matches(format('%L, exclude => %L, filter => %L, each => %L', rel, '{id,at}', filter, each),
                         elements(view, filter), concat_ws(', ', rel, each, filter), nulls, 2)
FROM paths, (VALUES ('orders', 'true', 'equal'), ('orders', 'id % 3 = 0', 'distinct'), ('texts', 'id > 20', 'equal'))
     AS cases (rel, filter, nulls);
SELECT fds_match($$cod3_discover('orders', exclude => '{id,at}', max_error => 0.15, max_lhs => 2, each => 'doc.items[*]')$$,
                 elements('items'), 'max_error is a share of the elements', 'equal', 2, 0.15);
SELECT discovery_matches($$'orders', fields => '{shop,doc.items[*].price}', each => 'doc.items[*]'$$,
                         'SELECT shop, "doc.items[*].price.net" FROM items', 'fields');
SELECT discovery_matches($$'orders', fields => '{id,shop}', each => 'doc.items[*]'$$,
                         'SELECT id, shop FROM items', 'none of the fields is in the document');
SELECT discovery_matches($$'orders', fields => '{doc.items}', exclude => '{doc.items[*].parts}', each => 'doc.items[*]'$$,
                         'SELECT "doc.items[*]", "doc.items[*].price.net", "doc.items[*].sku" FROM items', 'exclude');
SELECT discovery_matches($$'orders', fields => '{id,doc.items}', min_support => 0.5, each => 'doc.items[*]'$$,
                         'SELECT id, "doc.items[*].parts", "doc.items[*].price.net", "doc.items[*].sku" FROM items',
                         'min_support is a share of the elements');

CREATE TABLE grids AS SELECT i AS id, jsonb_build_array(jsonb_build_array(i * 2, i * 2 + 1), 5) AS doc FROM generate_series(1, 9) i;
SELECT results_eq($$SELECT fields FROM cod3_discover_keys('grids', each => 'doc[*][*]')$$, $$VALUES ('{doc[*][*]}'::text[])$$,
                  'a document may itself be the array, and its elements arrays');
SELECT results_eq($$SELECT lhs, rhs FROM cod3_discover('grids', sample_rows => 1, each => 'doc[*][*]')$$,
                  $$VALUES ('{}'::text[], 'id')$$, 'a sample has whole rows of the table');

-- Rules that group rows.
CREATE FUNCTION count_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) q', query) INTO result;
    RETURN result;
END $$;

SELECT is((c.error, c.rows_checked, count_of(c.query), v.rows, v.found)::text,
          (o.removals::float8 / o.rows, o.rows, c.violating_rows, c.violating_rows, c.violating_rows)::text,
          concat_ws(', ', rel, rule, each, nulls))
FROM paths, unnest(ARRAY['ignore', 'equal', 'distinct']) nulls,
     (VALUES ('orders', '{doc.items[*].sku}'::text[], 'doc.items[*].price.net'), ('texts', '{doc.tags,doc.items[*].sku}', 'shop'),
             ('orders', '{id,doc.items[*].sku}', NULL)) AS rules (rel, lhs, rhs),
     coalesce(array_to_string(lhs, ', ') || ' -> ' || rhs, format('unique(%s)', array_to_string(lhs, ', '))) AS rule,
     cod3_check(rel, rule, 'id > 3', nulls, each => each) c,
     oracle_removals(format('SELECT * FROM %I WHERE id > 3', view), lhs, rhs, nulls) o,
     LATERAL (SELECT sum(rows) AS rows, sum(count_of(query)) AS found
              FROM cod3_violations(rel, rule, filter => 'id > 3', nulls => nulls, each => each)) v;

-- Rules that blame single elements.  The queries must give just those.
CREATE TABLE offences (view, rule, offence) AS VALUES
    ('items', 'not_null(doc.items[*].price.net)', $$coalesce(item->'price'->'net', 'null') = 'null'$$),
    ('items', 'not_null(doc.items[*])', $$item = 'null'$$),
    ('parts', 'not_null(doc.items[*].parts[*])', $$part = 'null'$$),
    ('parts', 'not_null(shop)', 'shop IS NULL'),
    ('items', $$check(shop < '3' OR doc->'tags' = '[]')$$, $$shop = '3' AND id IN (SELECT id FROM orders WHERE doc->'tags' <> '[]')$$),
    ('items', 'foreign key (doc.items[*].sku) references products (sku)', $$item->'sku' IN ('0', '4')$$),
    ('parts', 'foreign key (doc.items[*].sku) references products (sku)', $$item->'sku' IN ('0', '4')$$),
    ('items', 'foreign key (id) references products (sku)', 'id > 3');
SELECT bag_eq(format('SELECT id, %I FROM (%s) q', each, c.query), wanted, rule || ': query')
       || E'\n' || is(c.violating_rows, nullif(count_of(wanted), 0), rule || ': count')
       || E'\n' || bag_eq((SELECT string_agg(format('SELECT id, %I FROM (%s) q', each, query), ' UNION ALL ')
                           FROM cod3_violations('orders', rule, each => each)), wanted, rule || ': violations')
FROM offences JOIN paths USING (view), cod3_check('orders', rule, each => each) c,
     format('SELECT id, %s FROM %I WHERE %s', rtrim(view, 's'), view, offence) AS wanted;
SELECT is((c.violating_rows, count_of(c.query)), (plain.violating_rows, nullif(plain.violating_rows, 0)),
          'a foreign key opens the arrays inside an element')
FROM format('foreign key (doc.items[*].parts[*]) references %s (id)', 'grids') AS rule,
     cod3_check('orders', rule, nulls => 'equal') plain, cod3_check('orders', rule, nulls => 'equal', each => 'doc.items[*]') c;
SELECT is((rows_checked, count_of(query)), (count_of('TABLE ' || view), rows_checked), 'row_count counts ' || each)
FROM paths, cod3_check('orders', 'row_count(1, null)', each => each);
SELECT is((holds, count_of(query)), (true, count_of('SELECT FROM items WHERE at = (SELECT max(at) FROM items)')), 'fresh')
FROM cod3_check('orders', $$fresh(at, '1 day')$$, each => 'doc.items[*]');
SELECT is((holds, rows_checked), (NULL::bool, 0::bigint), 'a filter may leave no element')
FROM cod3_check('orders', 'shop -> doc.items[*].sku', 'doc IS NULL', each => 'doc.items[*]');

-- A name that SQL must quote, and that is too long for a column.
CREATE TABLE odd AS SELECT jsonb_build_object(E'it''s \\"' || repeat('x', 60), '[[1, 1], [2]]'::jsonb) AS "a doc";
SELECT is((violating_rows, count_of(query)), (2::bigint, 2::bigint), 'any key may lead to the array')
FROM format('"a doc".%s[*][*]', to_json(E'it''s \\"' || repeat('x', 60))) AS each,
     cod3_check('odd', format('unique(%s)', each), each => each);

-- Rules are ranked over the elements, but for the keys of their maps.
CREATE TABLE sales AS
SELECT i AS id, (SELECT jsonb_agg(jsonb_build_object('sku', 's' || (i + j * 7) % 20, 'price', 10 + (i + j * 7) % 20 / 2,
                                                     'stock', jsonb_build_object('shelf ' || i * 3 + j, j)))
                 FROM generate_series(1, 3) j) AS doc
FROM generate_series(1, 700) i;
SELECT is(array(SELECT rule FROM cod3_rules('sales', max_lhs => 1, each => 'doc[*]') WHERE error = 0), '{"doc[*].sku -> doc[*].price"}', 'cod3_rules');

-- What lies around the elements is read once.  Reading it for each would take hours.
CREATE TABLE large AS
SELECT string_agg(md5(i::text), '') AS note, jsonb_agg(i) AS other,
       jsonb_build_object('items', jsonb_agg(jsonb_build_object('n', i)), 'beside', jsonb_agg(i))::json AS doc
FROM generate_series(1, 100000) i;
SELECT results_eq($$SELECT fields FROM cod3_discover_keys('large', min_support => 0.5, each => 'doc.items[*]')$$,
                  $$VALUES ('{doc.items[*].n}'::text[])$$, 'a large document');
SELECT is((holds, rows_checked), (true, 100000::bigint), 'and a rule on it')
FROM cod3_check('large', 'note, other -> doc.beside', each => 'doc.items[*]');

CREATE TABLE lists (tags text[]);
SELECT refuses(format('SELECT cod3_discover(%L, each => %L)', rel, each), code, 'each => ' || each, hint)
FROM (VALUES ('orders', 'doc.items', '22023', 'doc\.items\[\*\]'), ('orders', 'doc.items[0]', '22023', 'such as'),
             ('orders', 'doc.items[*].sku', '22023', 'items\[\*\]\.$'),
             ('orders', '', '22023', 'such as'), ('orders', 'doc.*', '22023', 'jsonb_each'),
             ('lists', 'tags[*]', '22023', 'unnest'), ('orders', 'shop', '22023', 'Only json'),
             ('orders', 'shop[*]', '42703', 'Only json'), ('orders', 'dok.items[*]', '42703', 'meant doc'),
             ('orders', 'doc.item[*]', '42703', 'cod3_schema'), ('orders', 'doc.items[*].sku[*]', '42703', 'cod3_schema'))
     AS cases (rel, each, code, hint);
SELECT refuses(format('SELECT %s(%L, %L, each => %L)', function, 'orders', rule, each), code, function || ': ' || rule, hint)
FROM unnest(ARRAY['cod3_check', 'cod3_violations']) function,
     (VALUES ('doc.items[*].sku -> shop', NULL, '22023', $$each => 'doc\.items\[\*\]'$$),
             ('unique(doc.items[*].parts[*])', 'doc.items[*]', '22023', $$parts\[\*\]'$$),
             ('unique(doc.items)', 'doc.items[*]', '42703', 'elements are the rows'),
             ('unique(doc.items[*].skew)', 'doc.items[*]', '42703', 'cod3_schema'),
             ($$check(doc->'items' <> '[]')$$, 'doc.items[*]', '22023', '@\?'),
             ('check(doc.items[*].sku > 0)', 'doc.items[*]', '42601', 'jsonpath'),
             ($$fresh(doc.items[*].at, '1 day')$$, 'doc.items[*]', '22023', '.'),
             ('foreign key (doc.tags[*]) references products (sku)', 'doc.items[*]', '22023', 'by itself'),
             ('foreign key (id) references orders (doc.tags[*])', NULL, '22023', '.'))
     AS cases (rule, each, code, hint);
SELECT refuses($$SELECT cod3_repairs('orders', rules => '{doc.items[*].sku -> shop}')$$, '22023', 'no repairs', 'one value');

BEGIN;
CREATE ROLE reads_elements;
GRANT SELECT (id) ON orders TO reads_elements;
SET ROLE reads_elements;
SELECT throws_ok($$SELECT cod3_check('orders', 'unique(id)', each => 'doc.items[*]')$$, '42501', NULL,
                 'the number of elements needs a privilege on their column');
RESET ROLE;
GRANT SELECT (doc) ON orders TO reads_elements;
SET ROLE reads_elements;
SELECT is(count_of(format('SELECT id, "doc.items[*]" FROM (%s) q', query)), violating_rows, 'a query has the readable columns')
FROM cod3_check('orders', 'not_null(doc.items[*].sku)', each => 'doc.items[*]');
RESET ROLE;
DROP OWNED BY reads_elements;
DROP ROLE reads_elements;
COMMIT;

SELECT * FROM finish();
