-- What monitors have stored reaches only the roles that may read it in the table.
\ir helpers/stored.sql
SELECT plan(72);

CREATE ROLE stored_reader;
CREATE FUNCTION seen_by_reader(query text) RETURNS text SET role = stored_reader RETURN output_of(query);
GRANT SELECT ON t TO stored_reader;

CREATE TABLE past AS SELECT 'SELECT * FROM cod3_' || call AS query FROM unnest(ARRAY[
    $$history('t', 'default')$$, $$schema_changes('t', 'default')$$, $$stability('t', 'default')$$,
    format($$fds('t', 'default', as_of => %L)$$, :'early'), 'watches', 'repair_log']
    || ARRAY(SELECT format($$%s('t', 'panes', '2024-05-01 10:01Z')$$, name)
             FROM unnest('{profile,support,afds,queries,summary}'::text[]) name)) call;
SELECT alike(seen_by_reader(query), '%hush%', 'a reader of the table gets ' || query)
FROM past WHERE query !~ 'queries';

-- Without USAGE on the schema a grant on the table is worth nothing.
CREATE SCHEMA closed;
ALTER TABLE t SET SCHEMA closed;
SELECT cod3_sync() \gset
SELECT is(seen_by_reader('TABLE cod3_' || name), '', 'a closed schema empties cod3_' || name)
FROM unnest('{monitors,watches,repair_log}'::text[]) name;
SELECT refuses(format('SELECT seen_by_reader(%L)', replace(query, $$'t'$$, 'closed.t'::regclass::oid || '::regclass')),
               '42501', 'and refuses ' || query, 'USAGE')
FROM past WHERE query ~ '\(';
ALTER TABLE closed.t SET SCHEMA public;

-- The worker cannot know of a drop that is not committed, so this reads what it published before.
SELECT cod3_alter('t', 'panes', mandatory => '{city}') \gset
SELECT cod3_sync() \gset
BEGIN;
SET LOCAL client_min_messages = error;
ALTER TABLE t DROP secret, DROP doc;
SELECT unalike(seen_by_reader(query), '%hush%', 'before a rebuild nothing dropped is in ' || query)
FROM (TABLE past UNION ALL SELECT $$SELECT * FROM cod3_fds('t', 'default', wait => false)$$) q;
COMMIT;

-- Names pass to other columns.
ALTER TABLE t RENAME city TO secret;
ALTER TABLE t ADD doc jsonb;
SELECT cod3_sync() \gset
SELECT unalike(seen_by_reader(query), '%hush%', 'nor afterwards, under a reused name, in ' || query) FROM past;
SELECT alike(output_of(query), '%hush%', 'a superuser still gets ' || query) FROM past WHERE query !~ 'queries';

SET ROLE stored_reader;
SELECT set_eq($$SELECT DISTINCT jsonb_object_keys(evidence->0) FROM cod3_history('t', 'default')$$,
              '{zip,city}'::text[], 'evidence keeps the other columns, under the names that they had');
SELECT ok(EXISTS (SELECT FROM cod3_history('t', 'default') WHERE (change, lhs, rhs) = ('violated', '{zip}', 'secret')),
          'the name of a dropped column is no secret');
SELECT set_eq($$SELECT field FROM cod3_support('t', 'panes', '2024-05-01 10:01Z') WHERE field <> 'at'$$,
              '{zip,city}'::text[], 'a slide keeps its other fields');
SELECT is(sum(rows), 401::numeric, 'and its summary all of its rows')
FROM cod3_summary('t', 'panes', '2024-05-01 10:01Z');
SELECT is(holds, false, 'a watch without its evidence stays broken') FROM cod3_watches WHERE name = 'shape';
RESET ROLE;

-- Errors and examples quote rows too.
SET client_min_messages = error;
CREATE TABLE broken (a int, secret text, doc jsonb);
INSERT INTO broken VALUES (1, 'hush', '{"at": "hush"}');
GRANT SELECT ON broken TO stored_reader;
SELECT cod3_attach('broken', 'failing', '{a}', filter => 'secret::int > 0'),
       cod3_attach('broken', 'timeless', '{a}', window_by => 'doc.at', window_size => '1 day') \gset
SELECT throws_like($$SELECT cod3_sync('broken', 'failing')$$, '%hush%', 'an error quotes a row');
SELECT cod3_sync('broken', 'timeless') \gset
SELECT alike(seen_by_reader(format('SELECT %s FROM cod3_monitors', name)), '%hush%', 'a reader gets ' || name)
FROM unnest('{last_error,unreadable_example}'::text[]) name;
BEGIN;
ALTER TABLE broken DROP secret, DROP doc;
SELECT unalike(seen_by_reader('SELECT last_error, unreadable_example FROM cod3_monitors'), '%hush%',
               'but neither once the column is dropped');
DROP TABLE broken;
COMMIT;

-- Row security does not reach TOAST tables and statistics.
GRANT pg_read_all_data TO stored_reader;
CREATE VIEW private AS
SELECT oid::regclass AS rel, reltoastrelid::regclass AS toast FROM pg_class
WHERE relnamespace = 'cod3'::regnamespace AND relkind = 'r' AND relname NOT IN ('monitor', 'watch');
VACUUM (FULL, ANALYZE) cod3.history, cod3.slide, cod3.repair, cod3.verdict, cod3.answer, cod3.schema;
SELECT throws_ok(format($$SELECT seen_by_reader('TABLE %s')$$, toast), '55000', NULL,
                 'pg_read_all_data cannot read the TOAST table of ' || rel)
FROM private WHERE rel::text ~ '\.(answer|schema|verdict|history|slide|repair|queue)$';
SELECT set_eq($$SELECT DISTINCT atttypid::regtype::text FROM private JOIN pg_statistic ON starelid = rel
                JOIN pg_attribute ON (attrelid, attnum) = (starelid, staattnum) WHERE atttypid <> 'oid'::regtype$$,
              '{uuid}'::text[], 'and only identifiers have statistics');

DROP OWNED BY stored_reader;
DROP ROLE stored_reader;
SELECT * FROM finish();
