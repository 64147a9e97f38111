-- What the discovery functions make of missing, odd and wrong arguments.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(78);

CREATE TABLE t AS
SELECT i AS id, i % 10 AS zip, nullif(i % 5, 0) AS city, jsonb_build_object('n', i % 2) AS doc
FROM generate_series(1, 1000) AS i;

CREATE VIEW functions(name, bound) AS
VALUES ('cod3_discover', 'max_lhs'), ('cod3_discover_keys', 'max_size');

SELECT results_eq(format('SELECT * FROM %s(''t'', %s => NULL)', name, argument),
                  format('SELECT * FROM %s(''t'')', name),
                  format('%s: a NULL %s is the default', name, argument))
FROM functions, unnest(ARRAY['fields', 'exclude', bound, 'nulls', 'max_error', 'filter',
                             'min_support', 'sample_rows']) AS argument;

SELECT refuses(format('SELECT %s(NULL)', name), '22023', name || ' needs a relation') FROM functions;

SELECT refuses(format('SELECT %s(''t'', %s)', name, argument), code, format('%s: %s', name, argument))
FROM functions, LATERAL (VALUES
    (bound || ' => -1', '22023'),
    ($$fields => '{}'$$, '22023'),
    ($$fields => '{zip,NULL}'$$, '22023'),
    ($$exclude => '{NULL}'$$, '22023'),
    ($$fields => '{zip}', exclude => '{zip}'$$, '22023'),
    ($$exclude => '{id,zip,city,doc}'$$, '22023'),
    ($$nulls => 'ignore'$$, '22023'),
    ($$nulls => ''$$, '22023'),
    ('max_error => -0.1', '22023'),
    ('max_error => 1.1', '22023'),
    ($$max_error => 'NaN'$$, '22023'),
    ('min_support => -0.1', '22023'),
    ('min_support => 80', '22023'),
    ($$min_support => 'NaN'$$, '22023'),
    ('sample_rows => 0', '22023'),
    ('sample_rows => -1', '22023'),
    ($$exclude => '{nothing}'$$, '42703')
) AS cases(argument, code);

SELECT refuses(format('SELECT cod3_discover(''t'', ARRAY[%L])', field), '42703', 'no field ' || left(field, 20))
FROM unnest(ARRAY['', 'ctid', 'zip.code', 'doc.', 'doc..n', 'doc."n', 'doc."\x"', 'doc."\ud83d"',
                  'doc."\u0000"', 'doc[0]', '.n', repeat('long', 1000)]) AS field;
SELECT refuses($$SELECT cod3_discover('t', '{citty}')$$, '42703', 'the nearest name is suggested', 'city');
SELECT refuses($$SELECT cod3_discover('t', '{updated}')$$, '42703', 'but not one that is far off', '^A field is');
SELECT refuses($$SELECT cod3_discover('t', '{ZIP}')$$, '42703', 'names are case-sensitive', 'zip');

SELECT results_eq(format('SELECT * FROM cod3_discover(''t'', %s)', argument),
                  format('SELECT * FROM cod3_discover(''t'', %s)', same),
                  format('%s is like %s', argument, same))
FROM (VALUES ($$exclude => '{}'$$, 'exclude => NULL'),
             ('max_lhs => 2147483647', 'max_lhs => NULL'),
             ('sample_rows => 9223372036854775807', 'sample_rows => NULL'),
             ($$nulls => 'DISTINCT'$$, $$nulls => 'distinct'$$),
             ($$fields => '{{city},{zip}}'$$, $$fields => '{zip,city}'$$)) AS cases(argument, same);

-- Samples.
SELECT results_eq($$SELECT fields FROM cod3_discover_keys('t', sample_rows => 1)$$,
                  $$VALUES ('{}'::text[])$$, 'a sample of one row has the empty key');
SELECT fds_match($$cod3_discover('t', sample_rows => 500)$$, flattened('t', 'id, zip, city'),
                 'a large sample finds what the table holds');
SELECT results_eq($$SELECT * FROM cod3_discover('t', sample_rows => 4)$$,
                  $$SELECT * FROM cod3_discover('t', sample_rows => 4)$$, 'a sample is repeatable');

CREATE TABLE halves AS SELECT i, i > 500 AS late FROM generate_series(1, 1000) AS i;
SELECT is_empty($$SELECT cod3_discover('halves', '{late}', sample_rows => 30)$$,
                'a sample is drawn from the whole table');
SELECT isnt_empty($$SELECT cod3_discover('halves', '{late}', filter => 'i > 500', sample_rows => 30)$$,
                  'and from the rows that pass the filter');
SELECT results_eq($$SELECT fields FROM cod3_discover_keys('halves', '{i}', sample_rows => 999)$$,
                  $$VALUES ('{i}'::text[])$$, 'no row is drawn twice');

SELECT * FROM finish();
