-- cod3_identifiers: candidates against brute force, scores, the cliff and limits.
\ir helpers/documents.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(80);

CREATE TABLE r (a int, b text, c int, d numeric, e int, f int);
CREATE VIEW r_documents AS SELECT to_jsonb(r) AS doc FROM r;

-- Is the combination unique, but for one row in a thousand, among the rows that have all of it?
CREATE FUNCTION qualifies(fields text[]) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    EXECUTE format('SELECT count(*) > 0 AND count(*) - count(DISTINCT ROW(%1$s)) <= count(*) / 1000
                    FROM r WHERE ROW(%1$s) IS NOT NULL', array_to_string(fields, ', ')) INTO result;
    RETURN result;
END $$;

CREATE FUNCTION brute_force(max_size int, min_support float8) RETURNS SETOF text[] LANGUAGE sql AS $$
    WITH required AS (
        SELECT key, ascii(key) - ascii('a') AS bit FROM r_documents, jsonb_each_text(doc) GROUP BY key
        HAVING count(value)::float8 / count(*) >= min_support
    ), sets AS MATERIALIZED (
        SELECT DISTINCT array_agg(key ORDER BY key) AS fields
        FROM generate_series(1, 63) AS mask JOIN required ON mask >> bit & 1 = 1
        GROUP BY mask HAVING count(*) <= max_size
    ), candidates AS MATERIALIZED (SELECT fields FROM sets WHERE qualifies(fields))
    SELECT fields FROM candidates AS c
    WHERE NOT EXISTS (SELECT FROM candidates AS s WHERE s.fields <@ c.fields AND s.fields <> c.fields)
$$;

CREATE FUNCTION duplicates(fields text[], OUT n bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(*) - count(DISTINCT ROW(%1$s)) FROM r WHERE ROW(%1$s) IS NOT NULL',
                   array_to_string(fields, ', ')) INTO n;
END $$;

-- The table's first columns, if they are exactly unique and a nearly unique candidate skips one of them.
CREATE FUNCTION completed(max_size int, min_support float8) RETURNS SETOF text[] LANGUAGE sql AS $$
    SELECT DISTINCT firsts
    FROM brute_force(max_size, min_support) AS fields, cardinality(fields) AS size,
         LATERAL (SELECT ('{a,b,c,d,e,f}'::text[])[:size + 1]) AS f(firsts)
    WHERE size BETWEEN 2 AND max_size - 1 AND fields[size] = firsts[size + 1]
      AND duplicates(fields) > 0 AND duplicates(firsts) = 0
$$;

CREATE FUNCTION round_with(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    nrows int;
    spreads int[];
    arguments text;
BEGIN
    PERFORM setseed(seed / 100.0);
    nrows := pick('{1,2,6,20,60,2500}'::int[]);
    spreads := ARRAY(SELECT ceil(nrows ^ (random() * 1.7)) FROM generate_series(1, 6));
    arguments := format('max_size => %s, min_support => %s', pick('{1,2,3,3,6}'::int[]), pick('{0,0.5,0.8}'::float8[]));
    DELETE FROM r;
    INSERT INTO r
    SELECT floor(random() * spreads[1]), floor(random() * spreads[2]), floor(random() * spreads[3]),
           floor(random() * spreads[4]), CASE WHEN random() < 0.9 THEN floor(random() * spreads[5]) END,
           CASE WHEN random() < 0.6 THEN floor(random() * spreads[6]) END
    FROM generate_series(1, nrows);
    RETURN QUERY
    SELECT bag_eq(format($q$SELECT replace(fields::text, 'doc.', '') FROM cod3_identifiers(%L, %s)$q$, rel, arguments),
                  format('SELECT brute_force(%1$s)::text UNION ALL SELECT completed(%1$s)::text WHERE %2$L',
                         arguments, rel = 'r'),
                  format('seed %s, %s', seed, rel))
    FROM unnest('{r,r_documents}'::text[]) AS rel;
END $$;
SELECT round_with(seed) FROM generate_series(1, 30) AS seed;

-- The five scores and the cliff
CREATE TABLE orders AS
SELECT jsonb_build_object('O_ORDERKEY', i::text, 'price', i + 0.5, 'note', lpad(i::text, 20, 'x'),
                          'customer', jsonb_build_object('CUSTKEY', -i), 'paid', i * 2,
                          'shop_id', i % 2, 'seq', i / 2) AS doc
FROM generate_series(1, 100) AS i;
SELECT results_eq(
    $$SELECT fields::text, score, selected FROM cod3_identifiers('orders')$$,
    $$VALUES ('{doc.O_ORDERKEY}', 1::float8, true), ('{doc.customer.CUSTKEY}', 0.9, true), ('{doc.paid}', 0.8, true),
             ('{doc.seq,doc.shop_id}', 0.8, true), ('{doc.note}', 0.65, false), ('{doc.price}', 0.6, false)$$,
    'scores are the mean of the five traits, and the greatest drop ends the selection');
SELECT is((SELECT features FROM cod3_identifiers('orders') WHERE fields = '{doc.note}'),
          '{"cardinality": 1, "name": 0, "depth": 1, "type": 1, "length": 0.25, "rows": 100, "duplicates": 0}',
          'features are the traits');

CREATE TABLE suppliers AS SELECT 'P' || i AS postal_code, i AS supplier_id FROM generate_series(1, 9) AS i;
SELECT is((SELECT fields FROM cod3_identifiers('suppliers') LIMIT 1), '{supplier_id}', 'the table''s name breaks a tie');

CREATE TABLE mongo AS
SELECT jsonb_build_object('_id', jsonb_build_object('$oid', left(md5(i::text), 24)), 'name', 'n' || i) AS doc
FROM generate_series(1, 9) AS i;
SELECT results_eq($$SELECT fields[1], score FROM cod3_identifiers('mongo') WHERE selected$$,
                  $$VALUES ('doc._id."$oid"', 1::float8)$$, 'an ObjectId has the name and depth of its wrapper');

CREATE TABLE dirty AS SELECT least(i, 2999) AS id, least(i, 2990) AS other_id FROM generate_series(1, 3000) AS i;
SELECT results_eq($$SELECT fields::text, score BETWEEN 0.9 AND 0.95, features -> 'duplicates' FROM cod3_identifiers('dirty')$$,
                  $$VALUES ('{id}', true, '1'::jsonb)$$, 'one duplicate costs points, and ten the candidacy');

CREATE TABLE wines AS
SELECT 'red wine ' || i AS label, 'Rioja' || i AS name, 'rw-' || i AS slug FROM generate_series(1, 20) AS i;
SELECT is((SELECT fields FROM cod3_identifiers('wines') LIMIT 1), '{slug}', 'of equal scores, a code comes before words');

CREATE FUNCTION best_of(columns text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('CREATE TABLE things AS SELECT to_jsonb(t) AS doc
                    FROM (SELECT %s FROM generate_series(0, 59) AS i) AS t', columns);
    result := (SELECT replace(array_to_string(fields, ' '), 'doc.', '') FROM cod3_identifiers('things') LIMIT 1);
    DROP TABLE things;
    RETURN result;
END $$;
SELECT is(best_of(columns), best, why)
FROM (VALUES
    ($$i * i * 7 AS area, 'Lake ' || i AS name$$, 'name', 'an amount is unique only by chance'),
    ($$100000 + i * i * 7 AS ssn, 'Ann ' || i AS name$$, 'ssn', 'numbers of one width are no amounts'),
    ($$i AS seq, 'Ann ' || i AS name$$, 'seq', 'nor are serial ones'),
    ('i * 3 AS num_of_stock, i / 6 AS market_id, i % 6 AS phone_id', 'market_id phone_id', 'a count has no marker'),
    ($$'c' || i AS thing_code, i AS thing_id$$, 'thing_id', 'an id comes before a code'),
    ('i / 6 AS team_id, i % 6 AS round, i % 31 AS goals', 'round team_id', 'the tighter combination is less of an accident')
) AS cases(columns, best, why);

-- Elements of arrays
CREATE TABLE carts AS
SELECT jsonb_build_object('id', i, 'items', jsonb_build_array(
           jsonb_build_object('line', 1, 'serial', i * 2, 'parts', '[{"n": 1}, {"n": 2}]'::jsonb), 7,
           jsonb_build_object('line', 2, 'serial', i * 2 + 1, 'parts', '[{"n": 1}, {}]'::jsonb))) AS doc
FROM generate_series(1, 20) AS i;
SELECT bag_eq(
    $$SELECT array_to_string(fields, ' '), features ->> 'identifies', (features -> 'rows')::int FROM cod3_identifiers('carts')$$,
    $$VALUES ('doc.id', NULL, 20), ('doc.items[*].serial', 'doc.items[*]', 40),
             ('doc.id doc.items[*].line', 'doc.items[*]', 40), ('doc.id doc.items[*]', 'doc.items[*]', 20),
             ('doc.items[*].parts[*].n doc.items[*].serial', 'doc.items[*].parts[*]', 60),
             ('doc.id doc.items[*].line doc.items[*].parts[*].n', 'doc.items[*].parts[*]', 60)$$,
    'elements are identified by their own fields and those around them');
SELECT is((SELECT fields FROM cod3_identifiers('carts') LIMIT 1), '{doc.id}', 'rows come first');

-- Limits
SELECT is_empty($$SELECT cod3_identifiers('orders', filter => 'false')$$, 'no rows, no identifiers');
SELECT refuses($$SELECT cod3_identifiers('orders', max_size => 0)$$, '22023', 'a size is at least 1');
SELECT results_eq($$SELECT * FROM cod3_identifiers('orders', NULL, NULL, NULL, NULL, NULL)$$,
                  $$SELECT * FROM cod3_identifiers('orders')$$, 'NULL is the default');
CREATE TABLE wide AS
SELECT jsonb_object_agg('c' || n, hashint4(i * 1000 + n) & 1) AS doc
FROM generate_series(1, 40) AS i, generate_series(1, 900) AS n GROUP BY i;
SELECT refuses($$SELECT cod3_identifiers('wide')$$, '54000', 'too many combinations', 'max_size');
SELECT is_empty($$SELECT cod3_identifiers('wide', max_size => 2)$$, 'and the way out');
SET cod3.max_results = 2;
SELECT refuses($$SELECT cod3_identifiers('orders')$$, '54000', 'too many results', 'max_size, min_support.*cod3.max_results');

SELECT finish();
