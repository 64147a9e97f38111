-- cod3_flatten: latest_by guesses a key only on strong evidence.
\ir helpers/errors.sql
\ir helpers/flatten.sql
SELECT plan(13);

CREATE FUNCTION at(i int) RETURNS timestamptz RETURN timestamptz '2024-01-01' + i / 3 * interval '1 minute';

-- In each, some field is unique together with the time.
CREATE TABLE plays AS
SELECT jsonb_build_object('at', at(i), 'track', 'track' || i % 100) AS doc FROM generate_series(1, 300) i;
CREATE TABLE clicks AS
SELECT jsonb_build_object('at', at(i), 'user_id', i % 100, 'page_id', i % 7, 'page', 'page' || i % 50) AS doc FROM generate_series(1, 300) i;
CREATE TABLE events AS
SELECT jsonb_build_object('at', at(i), 'event_id', 4620 + i % 5) AS doc FROM generate_series(1, 300) i;
CREATE TABLE journal AS
SELECT doc || '{"type": "music", "loud": true}' AS doc FROM plays UNION ALL
SELECT jsonb_build_object('type', 'ship', 'at', at(i), 'ship_id', i, 'name', 'ship' || i, 'size', i % 3) FROM generate_series(1, 60) i;
SELECT refuses(format($$SELECT cod3_flatten(%L, 'x', latest_by => 'doc.at')$$, rel), '22023', description, hint) FROM (VALUES
    ('plays', 'a field that is not named as an identifier', 'doc.track'),
    ('clicks', 'a reference', 'doc.user_id, doc.page_id, doc.page'),
    ('events', 'a code for a sort of event', 'doc.event_id'),
    ('journal', 'a log in which few rows are of a kind with a key', 'doc.ship_id')) v (rel, description, hint);
SELECT flatten('clicks', latest_by => 'doc.at', key => '{doc.user_id}');
SELECT is(count(*), 100::bigint, 'a candidate can be passed as key') FROM flat.clicks;

CREATE TABLE users AS SELECT doc - 'page_id' - 'page' AS doc FROM clicks;
SELECT flatten('users', latest_by => 'doc.at');
SELECT results_eq('SELECT count(*), min(at) FROM flat.users', 'VALUES (100::bigint, at(201))', 'a field that is named after its table');

CREATE TABLE landing AS
SELECT copy, jsonb_build_object('order_id', 'o' || i, 'total', i % 9, 'city', 'city' || i % 5) AS doc
FROM generate_series(1, 100) i, generate_series(1, 2) copy;
SELECT flatten('landing', latest_by => 'copy');
SELECT results_eq('SELECT count(*), min(copy) FROM flat.landing', 'VALUES (100::bigint, 2)', 'an id that only copies share');

-- Each kind counts from 1.
CREATE TABLE shop AS
SELECT jsonb_build_object('type', 'customer', 'id', i, 'at', at(i), 'name', 'name' || i, 'city', i % 7) AS doc
FROM generate_series(1, 100) i UNION ALL
SELECT jsonb_build_object('type', 'purchase', 'id', i, 'at', at(i + 900 * v), 'total', i * v, 'paid', true)
FROM generate_series(1, 100) i, generate_series(1, 2) v;
SELECT flatten('shop', latest_by => 'doc.at');
SELECT is(count(*), 100::bigint, 'rows of different kinds are no versions of each other') FROM flat.customer;
SELECT results_eq('SELECT count(*), min(total) FROM flat.purchase', 'VALUES (100::bigint, 2::bigint)', 'but those of one kind are');

-- In each of these fields, version 3 is the latest.
CREATE TABLE readings AS
SELECT version, epoch, jsonb_build_object('id', i, 'at', epoch, 'month', (ARRAY['N/A', '2024-04', '2024-05'])[version]) AS doc
FROM generate_series(1, 50) i, generate_series(1, 3) version,
     LATERAL (SELECT (1714559400::bigint + version) * (ARRAY[1000000, 1000, 1])[version] AS epoch) e;
SELECT format($$SELECT flatten('readings', latest_by => %L, key => '{doc.id}')$$, field),
       format($$SELECT results_eq('SELECT count(*), min(version) FROM flat.readings', 'VALUES (50::bigint, 3)', %L)$$, description)
FROM (VALUES ('doc.at', 'epochs in different units are ordered as times'), ('epoch', 'in a column too'),
             ('doc.month', 'a placeholder is not later than any text')) v (field, description) \gexec

CREATE TABLE nothing (n int, doc jsonb);
SELECT refuses($$SELECT cod3_flatten('nothing', 'x', latest_by => 'n')$$, '22023', 'no rows', 'as key');

SELECT * FROM finish();
