-- A stored filter keeps its meaning under any settings, and through renames.
\ir helpers/monitor.sql
SELECT plan(78);

CREATE SCHEMA app;
CREATE EXTENSION citext SCHEMA app;
SET search_path = public, app;
CREATE TYPE app.stage AS ENUM ('open', 'closed');
CREATE TYPE app.pair AS (x int, y int);
CREATE DOMAIN app.positive AS int CHECK (VALUE > 0);
CREATE COLLATION app.plain FROM "C";
CREATE TEXT SEARCH CONFIGURATION app.words (COPY = simple);
CREATE FUNCTION app.small(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n < 3;
CREATE FUNCTION app.small(n text) RETURNS bool LANGUAGE sql IMMUTABLE RETURN length(n) < 5;
CREATE OPERATOR app.=== (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int);
CREATE FUNCTION app.is_late(at timestamptz) RETURNS bool LANGUAGE sql IMMUTABLE RETURN extract(hour FROM at) > 3;

CREATE TABLE t (id int, word citext, stage stage, pair pair, at timestamptz, share float8, bytes bytea, code varchar);
INSERT INTO t
SELECT i, (ARRAY['Deleted', 'DELETED', 'open', NULL, 'Zed'])[i % 5 + 1], (enum_range(NULL::stage))[i % 3 % 2 + 1],
       (i % 2, i % 3)::pair, timestamptz '2026-02-03 00:00Z' + i * interval '1 hour', i / 7::float8, int2send(i::int2), i % 4
FROM generate_series(1, 11) i;

SET datestyle = 'SQL, DMY';
SET timezone = 'Asia/Kolkata';
SET intervalstyle = sql_standard;
SET extra_float_digits = -10;
CREATE TABLE cases (monitor serial, filter text, ids int[]);
INSERT INTO cases (filter) VALUES
    ($$word IS DISTINCT FROM 'deleted'$$),
    ($$word IS NOT DISTINCT FROM NULLIF(word, 'DELETED')$$),
    ($$CASE word WHEN 'deleted' THEN id > 5 WHEN 'OPEN' THEN true ELSE false END$$),
    ($$(word, id) >= ('deleted', 6)$$),
    ($$word IN ('deleted', 'zed') AND code IN ('1', '2')$$),
    ($$stage = 'open'$$),
    ($$stage = ANY ('{closed}')$$),
    ($$pair = '(1,1)'::pair OR (pair).y = 0$$),
    ($$small(id) OR small(word::text)$$),
    ($$id::positive === 4$$),
    ($$code COLLATE plain > '1' AND to_tsvector('words', code) @@ '2'::tsquery$$),
    ($$at > '03/02/2026 09:00' AND at - '2026-02-03' < '-1 +38:00:00' AND share > '0.5714285714285714'::float8$$),
    ($$bytes::text = '\x0003'$$);
SELECT format('UPDATE cases SET ids = ARRAY(SELECT id FROM t WHERE %s ORDER BY id) WHERE monitor = %s', filter, monitor)
FROM cases \gexec
SELECT count(cod3_attach('t', monitor::text, '{id}', filter => filter)) FROM cases \gset
SELECT cod3_attach('t'), cod3_watch('t', 'labels', '-> stage', filter => $$stage = 'open' AND NOT small(id)$$),
       cod3_watch('t', 'words', '-> word', filter => $$word IS NOT DISTINCT FROM 'deleted'$$) \gset
SELECT is_empty('SELECT filter FROM cases WHERE cardinality(ids) NOT BETWEEN 1 AND 10', 'each filter tells rows apart');

CREATE FUNCTION ids_where(condition text) RETURNS int[] LANGUAGE plpgsql
SET search_path = pg_catalog SET bytea_output = hex AS $$
DECLARE
    ids int[];
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT id FROM public.t WHERE %s ORDER BY id)', condition) INTO ids;
    RETURN ids;
END $$;

-- The rows in the worker, in a scan as the owner, in one as the caller, and by the SQL that is shown.
CREATE FUNCTION all_match(occasion text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT is(ROW(m.rows, (SELECT distinct_values FROM cod3_schema('t', m.monitor)),
                  (SELECT distinct_values FROM cod3_schema('t', m.monitor, filter => 'id > 0')),
                  ids_where(m.settings ->> 'filter'))::text,
              ROW(cardinality(ids), cardinality(ids), cardinality(ids), ids)::text, occasion || ': ' || filter)
    FROM cases c JOIN cod3_monitors m ON m.monitor = c.monitor::text
    UNION ALL
    SELECT is(holds, true, occasion || ': watch ' || name) FROM cod3_watches;
$$;

RESET search_path;
SET datestyle = 'German, MDY';
SET timezone = 'America/Lima';
SET intervalstyle = iso_8601;
SET bytea_output = escape;
SELECT all_match('under other settings');

ALTER SCHEMA app RENAME TO "Shop's";
ALTER TYPE "Shop's".stage RENAME VALUE 'open' TO 'active';
ALTER TYPE "Shop's".stage RENAME VALUE 'closed' TO 'open';
SELECT all_match('a schema and labels renamed');

CREATE SCHEMA other;
ALTER TYPE "Shop's".stage RENAME TO phase;
ALTER TYPE "Shop's".pair RENAME ATTRIBUTE y TO z;
ALTER TYPE "Shop's".pair SET SCHEMA other;
ALTER DOMAIN "Shop's".positive RENAME TO natural_number;
ALTER FUNCTION "Shop's".small(int) RENAME TO little;
ALTER ROUTINE "Shop's".small(text) SET SCHEMA other;
ALTER OPERATOR "Shop's".=== (int, int) SET SCHEMA other;
ALTER COLLATION "Shop's".plain RENAME TO bytewise;
ALTER TEXT SEARCH CONFIGURATION "Shop's".words RENAME TO terms;
ALTER TABLE t RENAME word TO status;
ALTER EXTENSION citext SET SCHEMA other;
SELECT all_match('all else renamed or moved');

ALTER EVENT TRIGGER cod3_follow_renames DISABLE;
ALTER SCHEMA other RENAME TO unseen;
ALTER TYPE "Shop's".phase RENAME VALUE 'open' TO 'done';
ALTER TYPE "Shop's".phase RENAME VALUE 'active' TO 'open';
ALTER EVENT TRIGGER cod3_follow_renames ENABLE ALWAYS;
SELECT is((SELECT distinct_values FROM cod3_schema('t', monitor::text)), cardinality(ids)::bigint,
          'a rename that no event trigger saw changes nothing') FROM cases WHERE filter = $$stage = 'open'$$;
SELECT eventually($$SELECT filter ~ 'unseen' FROM cod3_watches WHERE name = 'words'$$, 'a worker then catches up');
SELECT all_match('renamed unseen');
SET search_path = public, unseen;
SELECT query FROM cod3_violations('t', '-> id', filter => $$status IS NOT DISTINCT FROM 'deleted'$$) \gset
RESET search_path;
SELECT set_eq(format('SELECT id FROM (%s) AS q', :'query'), $$SELECT id FROM t WHERE lower(status::text) = 'deleted'$$,
              'the SQL that a function returns keeps a filter''s meaning too');

-- An owner's function sees the same settings in the owner's session as in the worker.
SELECT cod3_attach('t', 'late', '{id}', filter => $$"Shop's".is_late(at)$$) \gset
SELECT is(ARRAY[(synced('t', 'late')).rows, (SELECT distinct_values FROM cod3_schema('t', 'late', filter => 'id > 0'))],
          '{8,8}', 'a function that goes by the time zone');

SET search_path = public, unseen;
SELECT throws_ok(format($$SELECT cod3_attach('t', 'endless', filter => %L)$$,
                        repeat('NULLIF(', 50) || 'status' || repeat($$, 'a')$$, 50) || ' IS NULL'),
                 '54000', NULL, 'a filter whose SQL would have no end is refused');
RESET search_path;
DROP TABLE t;

-- What an index would forbid, a filter allows.  It then fails, or goes by the name.
CREATE FUNCTION wanted(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n < 3;
CREATE TYPE box2 AS (x int, y int);
CREATE TABLE u AS SELECT i AS id, i AS n FROM generate_series(1, 5) i;
SELECT cod3_attach('u', filter => 'wanted(n)'), cod3_attach('u', 'plain', filter => 'id > 1'),
       cod3_attach('u', 'row', filter => $$id < ('(3,2000000000)'::box2).x$$) \gset
SELECT is((synced('u')).rows, 2::bigint, 'a filter that calls a function');
DROP FUNCTION wanted;
SELECT refuses($$SELECT cod3_sync('u', 'default')$$, '42883', 'fails once that is dropped');
SELECT is(state, 'failed', 'and says so') FROM cod3_monitors WHERE monitor = 'default';
CREATE FUNCTION wanted(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n < 4;
SELECT cod3_alter('u') \gset
SELECT is((synced('u')).rows, 3::bigint, 'it takes the owner''s new function');
ALTER FUNCTION wanted RENAME TO welcome;
SELECT is((synced('u')).rows, 3::bigint, 'and follows that');
ALTER TABLE u ALTER id TYPE numeric USING id + 0.5;
SELECT is((synced('u', 'plain')).rows, 5::bigint, 'a column of a new type is compared as that type');
ALTER TYPE box2 ALTER ATTRIBUTE y TYPE text;
ALTER TYPE box2 RENAME TO box3;
SELECT is((synced('u', 'row')).rows, 2::bigint, 'a constant row outlasts a change of its type');
ALTER TABLE u ALTER id TYPE text;
SELECT refuses($$SELECT cod3_sync('u', 'plain')$$, '42883', 'a filter that the new type does not fit fails');
DROP TABLE u;

-- A restore leaves a filter with no tree, and its monitor may then fail on a row.
CREATE TABLE w AS SELECT 0 AS n;
BEGIN;
SELECT cod3_attach('w', filter => 'welcome(1 / n)') \gset
UPDATE cod3.binding SET filter = NULL;
COMMIT;
SELECT refuses($$SELECT cod3_sync('w')$$, '22012', 'a restored monitor fails');
SELECT eventually('SELECT filter IS NOT NULL FROM cod3.binding', 'but binds its filter');
ALTER FUNCTION welcome RENAME TO wanted;
SELECT is(filter, 'public.wanted((1 / n))', 'which follows a rename') FROM cod3.monitor;
DROP TABLE w;
SELECT is_empty('TABLE cod3.binding', 'nothing is left of dropped tables');

SELECT * FROM finish();
