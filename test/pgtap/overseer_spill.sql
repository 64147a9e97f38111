-- The overseer's calls on a table whose groups do not fit in cod3.max_memory.
\ir helpers/spills.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(10);
SELECT setseed(0.5);

-- The wide values make a few thousand groups outgrow what the overseer's fixed tables leave.
CREATE EXTENSION citext;
CREATE TABLE visits AS
SELECT (CASE WHEN random() < 0.5 THEN 'town' ELSE 'TOWN' END || floor(random() * 80))::citext AS town,
       CASE WHEN random() < 0.985 THEN jsonb_build_object('source', repeat('s', 400) || floor(random() * 79)) END AS doc,
       i % 100 AS seconds
FROM generate_series(1, 150000) AS i;

SELECT same_beyond('10MB', $$SELECT * FROM cod3_queries('visits')$$, 'the queries are the same');
SET cod3.max_memory = '10MB';
SELECT results_eq($$SELECT cardinality(group_by), pane_groups FROM cod3_queries('visits') WHERE chosen$$,
                  $$SELECT 2, count(*) FROM (SELECT DISTINCT town, doc->'source' FROM visits) AS groups$$,
                  'with the groups of GROUP BY');
SELECT throws_like($$SELECT cod3_summary('visits')$$, 'cannot hold a summary of 6400 groups%', 'a summary is too large an answer');
SELECT refuses($$SELECT cod3_summary('visits')$$, '54000', 'and says what helps', 'cod3.max_memory');
RESET cod3.max_memory;
SELECT is(count(*), 6400::bigint, 'as it does') FROM cod3_summary('visits');

SELECT is(rows_within('10MB', query), rows_within('1GB', query), query)
FROM format($$SELECT * FROM cod3_%%s('visits')$$) AS pattern, unnest('{profile,support,afds}'::text[]) AS name, format(pattern, name) AS query;

SET cod3.max_memory = '10MB';
SET temp_file_limit = '100kB';
SELECT throws_ok($$SELECT cod3_queries('visits')$$, '53400', NULL, 'the files count against temp_file_limit');
SELECT is_empty('TABLE own_files', 'no file is left');

SELECT * FROM finish();
