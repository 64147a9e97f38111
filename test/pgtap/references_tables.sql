-- cod3_references: which tables it reads, their limits, and access.
\ir helpers/documents.sql
\ir helpers/errors.sql
SET client_min_messages = error;
SELECT plan(11);

-- Many tables, all with the same serial keys
CREATE SCHEMA many;
SET search_path = many, public;
SELECT format('CREATE TABLE t%s AS SELECT i AS id, i %% 20 + 1 AS t%s_id, i %% 7 AS size FROM generate_series(1, 40) AS i',
              n, n % 300 + 1)
FROM generate_series(1, 300) AS n \gexec
SELECT bag_eq('SELECT pairs()',
              $$SELECT format('t%s.t%2$s_id -> t%2$s.id', n, n % 300 + 1) FROM generate_series(1, 300) AS n$$,
              'three hundred tables');

-- A key that does not fit in memory
CREATE SCHEMA large;
SET search_path = large, public;
CREATE TABLE accounts AS SELECT 'account ' || i AS id FROM generate_series(1, 150000) AS i;
CREATE TABLE entries AS SELECT 'account ' || i * 3 AS owner FROM generate_series(1, 50100) AS i, generate_series(1, 2);
SET cod3.max_memory = '2MB';
SELECT results_eq('SELECT from_fields::text, orphans::int FROM cod3_references()', $$VALUES ('{owner}', 200)$$,
                  'a key is loaded in shares');
RESET cod3.max_memory;

-- Kinds of table
CREATE SCHEMA kinds;
SET search_path = kinds, public;
CREATE TABLE "Odd ""name" AS SELECT i AS id, i * 7 AS secret FROM generate_series(1, 20) AS i;
CREATE TABLE events (n int, odd_name_id int) PARTITION BY RANGE (n);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (50);
CREATE TABLE events_2 PARTITION OF events DEFAULT;
INSERT INTO events SELECT i, i % 21 FROM generate_series(1, 100) AS i;
CREATE TABLE empty (id int, doc jsonb);
CREATE TABLE no_columns ();
INSERT INTO no_columns DEFAULT VALUES;
CREATE VIEW recent AS SELECT odd_name_id FROM events WHERE n > 50;
CREATE TABLE deep AS SELECT (repeat('[', 200) || repeat(']', 200))::jsonb AS doc;

SELECT bag_eq('SELECT pairs()', ARRAY['events.odd_name_id -> "Odd ""name".id'],
              'partitions are folded, views left out, and tables past a limit skipped');
SELECT sql_agrees('', 'odd names are quoted');
SELECT refuses($$SELECT pairs($a$'{deep,events}'$a$)$$, '54000', 'a table that is asked for is not skipped');
SELECT bag_eq($$SELECT pairs($a$from_rels => '{recent}'$a$)$$, ARRAY['recent.odd_name_id -> "Odd ""name".id'],
              'a view can be named');

BEGIN;
CREATE ROLE references_reader;
GRANT USAGE ON SCHEMA kinds TO references_reader;
GRANT SELECT ON events TO references_reader;
SET LOCAL ROLE references_reader;
SELECT is_empty('SELECT pairs()', 'unreadable tables are left out');
SELECT refuses($$SELECT pairs($a$'{events,empty}'$a$)$$, '42501', 'and cannot be named');
SELECT throws_ok($$SET cod3.wordnet_directory = '/tmp'$$, '42501', NULL, 'only a superuser points to WordNet');

RESET ROLE;
GRANT SELECT (id) ON "Odd ""name" TO references_reader;
ALTER TABLE "Odd ""name" ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON "Odd ""name" USING (id <= 15);
SET LOCAL ROLE references_reader;
SELECT results_eq($$SELECT orphans, join_sql ~ 'secret' FROM cod3_references()$$,
                  'SELECT count(*), false FROM events WHERE odd_name_id NOT BETWEEN 1 AND 15',
                  'only readable columns and visible rows count');
SELECT sql_agrees('', 'and the SQL runs for that user');
RESET ROLE;
SELECT finish();
ROLLBACK;
