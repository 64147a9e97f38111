-- cod3_schema beyond cod3.max_memory, against the same call with room and against plain SQL.
\ir helpers/spills.sql
SET client_min_messages = warning;
SELECT plan(24);
SELECT setseed(0.19);

CREATE FUNCTION same_schema(arguments text, description text, memory text = '512kB') RETURNS text LANGUAGE sql
RETURN same_beyond(memory, format('SELECT * FROM cod3_schema(%s)', arguments), description);

CREATE TABLE draws AS SELECT i, floor(random() ^ 3 * 20000)::int AS n, random() AS r FROM generate_series(1, 30000) AS i;

CREATE TABLE plain AS
SELECT i AS id, n, md5(n::text) AS token, md5(n::text)::uuid AS uuid, nullif(n, 0) * interval '1 hour' AS span,
       CASE WHEN r < 0.01 THEN 'N/A' ELSE to_char(date '2000-01-01' + n, 'DD/MM/YYYY') END AS day,
       CASE WHEN r < 0.9 THEN 'same' ELSE 'SKU-' || i END AS skewed, ('x' || n)::char(9) AS padded, point(n, 1) AS place,
       CASE WHEN n > 0 THEN n WHEN r < 0.5 THEN '-0' ELSE 0::float8 END AS float, ARRAY[n, n] AS list
FROM draws;
SELECT same_schema($$'plain'$$, 'columns of many types');
SELECT same_schema($$'plain'$$, 'where some need no splitting', '4MB');
SELECT same_schema($$'plain', filter => 'n % 2 = 0'$$, 'a filter');

SET cod3.max_memory = '512kB';
SELECT results_eq(
    $$SELECT distinct_values, minimum, maximum, top_values FROM cod3_schema('plain') WHERE field = 'n'$$,
    $$SELECT count(*), min(n)::text, max(n)::text, jsonb_agg(jsonb_build_object('value', n, 'count', count) ORDER BY rank) FILTER (WHERE rank <= 10)
      FROM (SELECT n, count(*), row_number() OVER (ORDER BY count(*) DESC, n) AS rank FROM plain GROUP BY n) AS groups$$,
    'the profile is that of GROUP BY');
RESET cod3.max_memory;

-- The commonest form of a value is seldom the commonest among the rows that are in memory together.
CREATE EXTENSION citext;
CREATE TYPE unhashable AS (amount numeric, flags varbit);
CREATE TABLE forms AS
SELECT round(n, (r * 3)::int) AS amount, (CASE WHEN r < 0.55 THEN 'ab-' ELSE 'AB-' END || n)::citext AS name,
       ROW(round(n, (r * 3)::int), B'1')::unhashable AS sorted, to_jsonb(ARRAY[round(n, (r * 3)::int)]) AS doc
FROM draws;
SELECT same_schema($$'forms'$$, 'equal values in several forms, also of a type without a hash', '1MB');
SET cod3.max_memory = '1MB';
SELECT is(array_agg(DISTINCT distinct_values), ARRAY[(SELECT count(DISTINCT n) FROM draws)], 'which count once')
FROM cod3_schema('forms');
RESET cod3.max_memory;

\ir helpers/icu.sql
\if :has_icu
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE VIEW collated AS SELECT name::text COLLATE caseless FROM forms;
SELECT same_schema($$'collated'$$, 'a nondeterministic collation');
\else
SELECT skip('the server has no ICU');
\endif

CREATE TABLE large AS
SELECT repeat('long ', 100) || n AS prose, convert_to(repeat(md5((n % 150)::text), 300), 'UTF8') AS bytes FROM draws WHERE i <= 4000;
SELECT same_schema($$'large'$$, 'long values', '2MB');
CREATE VIEW blobs AS SELECT convert_to(repeat(md5((i % 60)::text), 4000), 'UTF8') AS bytes FROM generate_series(1, 100) AS i;
SELECT same_schema($$'blobs'$$, 'values of which each takes a hundredth of the memory', '12MB');

CREATE TABLE documents AS
SELECT jsonb_build_object('id', i, 'mixed', CASE i % 3 WHEN 0 THEN to_jsonb(n) WHEN 1 THEN to_jsonb(n::text) ELSE to_jsonb(r < 0.5) END,
                          'items', jsonb_build_array(jsonb_build_object('sku', 'A' || n), jsonb_build_object('sku', 'B' || i)),
                          'by_day', jsonb_build_object(date '2020-01-01' + i % 300, n), 'rare' || chr(97 + i % 26), n) AS doc
FROM draws WHERE i <= 15000;
SELECT same_schema($$'documents'$$, 'documents with arrays and a map, which are counted twice', '1MB');

SELECT format('CREATE TABLE broad AS SELECT %s FROM generate_series(1, 1500) AS i', string_agg(format('(i * %s %% 1009)::text AS c%1$s', c), ', '))
FROM generate_series(1, 400) AS c \gexec
SELECT same_schema($$'broad'$$, 'many fields, none of which is large', '4MB');

-- Each of the first strings has an outline of its own, and the rest share one.
CREATE FUNCTION marks(n int) RETURNS text LANGUAGE sql RETURN translate(n::text, '0123456789', '!#$%&*+/=?');
CREATE TABLE strays AS
SELECT CASE WHEN i <= 1200 THEN 'x' || marks(i) ELSE 'AB-' || lpad(i::text, 5, '0') END AS few,
       CASE WHEN i <= 1200 THEN 'x' || marks(i) ELSE 'AB-' || 10000 + i % 5 END AS repeated,
       CASE WHEN i <= 1600 THEN 'x' || marks(i) ELSE 'AB-' || lpad(i::text, 5, '0') END AS many,
       'x' || marks(i) AS all_strays
FROM draws;
SELECT is(array_agg(pattern ORDER BY field), '{NULL,"^[A-Z]{2}-[0-9]{5}$",NULL,"^[A-Z]{2}-[0-9]{5}$"}',
          'a pattern is found behind any number of other outlines')
FROM cod3_schema('strays');
SELECT same_schema($$'strays'$$, 'also in parts', '256kB');

CREATE ROLE schema_spill_reader;
GRANT SELECT ON plain TO schema_spill_reader;
ALTER TABLE plain ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON plain USING (id % 2 = 0);
SET cod3.max_memory = '512kB';
SET ROLE schema_spill_reader;
SELECT distinct_values FROM cod3_schema('plain') WHERE field = 'id' \gset
RESET ROLE;
RESET cod3.max_memory;
DROP OWNED BY schema_spill_reader;
DROP ROLE schema_spill_reader;
SELECT is(:distinct_values, 15000, 'row security holds');

SELECT is(rows_within('4MB', $$SELECT cod3_export('mermaid', '{draws}')$$), rows_within('1GB', $$SELECT cod3_export('mermaid', '{draws}')$$),
          'an export');
SELECT ok(NOT writes_files('1MB', $$SELECT cod3_kinds('documents')$$), 'kinds keep nothing for a row');
SELECT is(rows_within('1MB', $$SELECT cod3_json_schema('documents')$$), rows_within('1GB', $$SELECT cod3_json_schema('documents')$$),
          'nor does a JSON Schema');

SELECT ok(NOT writes_files('32MB', $$SELECT cod3_schema('plain')$$), 'what fits in memory needs no file');
SELECT is_empty('TABLE own_files', 'no file is left');

SET cod3.max_memory = '512kB';
SET temp_file_limit = '200kB';
SELECT throws_ok($$SELECT cod3_schema('plain')$$, '53400', NULL, 'the files count against temp_file_limit');
SELECT throws_ok($$SELECT cod3_export('mermaid', '{plain}')$$, '53400', NULL, 'for which an export takes no sample');
RESET temp_file_limit;
CREATE VIEW failing AS SELECT i, 1 / (30000 - i) AS fault FROM draws;
SELECT throws_ok($$SELECT cod3_schema('failing')$$, '22012', NULL, 'an error in a late row');

SET statement_timeout = '500ms';
SELECT cancelled($$SELECT cod3_schema('endless')$$) \gset
RESET statement_timeout;
SELECT ok(:'cancelled', 'a cancel');
SELECT is_empty('TABLE own_files', 'and none of those leaves a file');

SELECT * FROM finish();
