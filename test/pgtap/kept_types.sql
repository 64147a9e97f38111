-- Monitors with refs keep columns of any type, and maps of any size, whatever a reader's settings.
\ir helpers/monitor.sql
\ir ../cluster/kept_checks.sql
SELECT plan(14);

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE couple AS (a int, b text);
CREATE SCHEMA other;
CREATE TYPE other.mood AS ENUM ('glad', 'sad', '7');

CREATE VIEW samples AS
SELECT i::positive AS id, point(i % 3, 1), json_build_object('k', i % 5, 'w', repeat('é', 400) || i % 3) AS doc,
       decode(md5(i::text), 'hex') AS digest, i % 7 * interval '1 day 1 hour' AS span,
       CASE WHEN i % 50 = 0 THEN 'NaN' ELSE round(i % 9, i % 3) END AS amount, ('c' || i % 30)::char(6) AS padded,
       i % 17 + 0.1::float8 * (i % 2) AS ratio, timestamptz '2020-01-01' + i * interval '1 hour' AS at,
       (i % 4, 'q')::couple AS couple, (enum_range(NULL::other.mood))[1 + i % 3] AS mood,
       ARRAY[[i % 3, 2], [3, NULL]] AS grid, repeat(md5((i % 13)::text), 300) AS essay, md5(i::text)::uuid,
       (ARRAY['NA', '007', '7', ' 7', '1,5', '', 'null'])[1 + i % 7] AS mixed, 1e25 + i AS huge
FROM generate_series(1, 300) i;
CREATE TABLE files AS SELECT * FROM samples WHERE id <= 200;
ALTER TABLE files ADD PRIMARY KEY (digest);
CREATE TABLE links AS SELECT digest AS file_digest FROM files, generate_series(1, 2);
CREATE TABLE bare ();

-- More keys than a schema has room for.
CREATE TABLE maps AS
SELECT i AS id, jsonb_build_array((SELECT jsonb_object_agg(md5(i || '-' || j), j) FROM generate_series(1, 8) j)) AS doc
FROM generate_series(1, 1500) i;

\set problems 'SELECT kept_problems(''files'', ''links'', ''bare'', ''maps'')'
SELECT count(cod3_attach(rel, fds => false, refs => true)) FROM unnest('{files,links,bare,maps}'::regclass[]) rel \gset
SELECT cod3_sync() \gset
SELECT is_empty(:'problems', 'as built');

DELETE FROM files WHERE id % 100 = 0;
INSERT INTO files SELECT * FROM samples WHERE id > 250;
INSERT INTO bare DEFAULT VALUES;
DELETE FROM maps WHERE id % 5 = 0;
SELECT is_empty(:'problems', 'after changes');
SELECT is(pairs('files', 'links'), 'links{file_digest}>files{digest} 4', 'a pair is compared by its type');

SET TimeZone = 'Asia/Tokyo';
SET DateStyle = German;
SET IntervalStyle = iso_8601;
SET bytea_output = escape;
SET extra_float_digits = -2;
SET search_path = public, other;
SELECT is_empty(:'problems', 'under other settings');

DELETE FROM maps WHERE id > 1;
SELECT is_empty(:'problems', 'when a map is one no more');

-- Both ends of that pair code their values with one dictionary.
SELECT cod3_alter('links') \gset
DELETE FROM files WHERE id = 1;
SELECT is_empty(:'problems', 'when one end of a pair is rebuilt');
INSERT INTO links SELECT decode(md5(i::text), 'hex') FROM generate_series(1001, 7000) i;
SELECT cod3_sync() \gset
DELETE FROM links WHERE file_digest NOT IN (SELECT digest FROM samples);
SELECT is_empty(:'problems', 'and when most of their values have gone');

SELECT refuses($$SELECT cod3_attach('links', 'another', refs => true)$$, '42710', 'a table has one monitor with refs');
SELECT cod3_attach('links', 'another') \gset
SELECT refuses($$SELECT cod3_alter('links', 'another', refs => true)$$, '42710', 'and no other can get them');
SELECT cod3_detach('links', 'another') \gset

-- Names in an answer that belong to neither table, and so change while they do not.
\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
\else
    CREATE COLLATION blind FROM "POSIX";
\endif
CREATE TYPE feeling AS (mood other.mood, degree int);
CREATE TYPE swing AS RANGE (subtype = other.mood);
CREATE TABLE countries AS
SELECT md5(i::text) COLLATE blind AS code, 1 + i % 28 || '.03.2020' AS joined FROM generate_series(1, 50) i;
CREATE TABLE cities AS
SELECT code COLLATE "C" AS country_code, ('glad', i)::feeling FROM countries, generate_series(1, 2) i;
CREATE TABLE swings AS SELECT swing_multirange(swing('glad', 'sad'));
SELECT count(cod3_attach(rel, fds => false, refs => true)) FROM unnest('{countries,cities,swings}'::regclass[]) rel \gset
SELECT cod3_sync() \gset
SELECT CASE WHEN :'has_icu' THEN matches(join_sql, 'COLLATE public.blind', 'a collation is named with its schema')
            ELSE skip('this server has no ICU') END
FROM cod3_references('{countries,cities}', min_score => 0.6);
SELECT change, format($$SELECT is_empty('SELECT kept_problems(''countries'', ''cities'', ''swings'')', %L)$$, change)
FROM unnest(ARRAY[
    $$ALTER TYPE other.mood RENAME VALUE 'glad' TO 'happy'$$,
    'ALTER COLLATION blind RENAME TO caseless']) change \gexec

CREATE TABLE other.days AS SELECT joined FROM countries;
SELECT cod3_attach('other.days', fds => false, refs => true) \gset
SELECT cod3_sync() \gset
ALTER SCHEMA public RENAME TO moved;
SET search_path = moved;
SELECT matches(typed_expression, '^moved\.cod3_', 'the schema of cod3''s functions is renamed') FROM cod3_schema('other.days');
ALTER SCHEMA moved RENAME TO public;
RESET search_path;

SELECT is_empty('SELECT cod3_verify(rel) FROM cod3_monitors', 'all verifies');
SELECT * FROM finish();
