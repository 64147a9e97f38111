-- Monitors follow changes to their table's definition.
\ir helpers/monitor.sql
SELECT plan(45);

CREATE TABLE t (a int, b text, c numeric);
INSERT INTO t VALUES (1, 'x', 1.2), (2, 'X', 1.4), (3, 'y', 2.1);
SELECT cod3_attach('t') \gset
SELECT cod3_sync() \gset

-- Each change has rows of the old shape queued before it, and of the new after it.
SELECT format('INSERT INTO t (a) VALUES (%s); %s; UPDATE t SET a = a + 1 WHERE a = %1$s', n + 3, ddl),
       format($$SELECT monitor_matches('t', %L)$$, ddl)
FROM unnest(ARRAY[
    'ALTER TABLE t ADD d int DEFAULT 7',
    'ALTER TABLE t ADD e serial',
    'ALTER TABLE t ALTER c TYPE numeric(4, 0)',
    'ALTER TABLE t ALTER b TYPE text USING lower(b)',
    'ALTER TABLE t ALTER b TYPE varchar',
    'ALTER TABLE t RENAME b TO renamed',
    'ALTER TABLE t DROP e',
    'ALTER TABLE t DROP c, ADD c numeric',
    'ALTER TABLE t SET UNLOGGED',
    'CREATE INDEX by_a ON t (a); CLUSTER t USING by_a'
]) WITH ORDINALITY AS changes (ddl, n) \gexec

VACUUM FULL t;
DELETE FROM t WHERE a > 2;
SELECT monitor_matches('t', 'VACUUM FULL, then deleting rows older than a column');

INSERT INTO t VALUES (1, 'queued');
VACUUM FULL cod3.queue;
SELECT monitor_matches('t', 'a rewrite of the queue');
SELECT (synced('t')).rebuilds \gset

CREATE INDEX ON t (d);
ALTER TABLE t ALTER d SET DEFAULT 8, ADD CHECK (a > 0), SET (fillfactor = 90);
VACUUM (FREEZE, ANALYZE) t;
BEGIN;
ALTER TABLE t DROP d;
DROP TABLE t;
ROLLBACK;
ALTER TABLE t RENAME TO u;
CREATE SCHEMA s;
ALTER TABLE u SET SCHEMA s;
ALTER SCHEMA s RENAME TO "Other Schema";
CREATE TABLE t (a int);
INSERT INTO "Other Schema".u VALUES (2, 'moved');
SELECT monitor_matches('"Other Schema".u', 'a new name and schema');
SELECT is((synced('"Other Schema".u')).rebuilds, :rebuilds::bigint, 'DDL that changes no row costs no rebuild');
SELECT is_empty($$SELECT FROM cod3_monitors WHERE rel = 't'::regclass$$, 'the old name has no monitor');

DROP SCHEMA "Other Schema" CASCADE;
SELECT is_empty('SELECT FROM cod3.monitor UNION ALL SELECT FROM cod3.answer', 'dropping a schema drops its monitors');

-- Settings that name columns.
CREATE TABLE named (a int, b int, kind text, doc jsonb);
INSERT INTO named VALUES (1, 1, 'kind', '{"x": 1, "y": 1}'), (2, 1, 'kind', '{"x": 2, "y": 1}'),
                         (2, 2, 'kind', '{"x": 2, "y": 2}'), (1, 3, 'other', '{"x": 3}');
SELECT cod3_attach('named', fields => '{a,b,doc}', exclude => '{doc.y}', filter => $$kind = 'kind'$$) \gset
ALTER TABLE named RENAME kind TO "Select ""it""";
ALTER TABLE named RENAME doc TO body;
ALTER TABLE named RENAME a TO kind;
ALTER TABLE named ADD a int;
SELECT monitor_matches('named', 'fields, exclude and filter follow renamed columns',
                       $$SELECT kind, b, body -> 'x' AS "body.x" FROM named WHERE b < 3$$);
ALTER TABLE named RENAME "Select ""it""" TO sort;
ALTER TABLE named DROP b;
SELECT monitor_matches('named', 'a dropped field leaves',
                       $$SELECT kind, body -> 'x' AS "body.x" FROM named WHERE sort = 'kind'$$);
ALTER TABLE named DROP sort;
SELECT refuses($$SELECT cod3_sync('named')$$, '42703', 'dropping a filter''s column fails the monitor');
SELECT cod3_alter('named', reset => '{filter}', fields => '{kind,a}') \gset
SELECT monitor_matches('named', 'until it is altered', 'SELECT kind, a FROM named');
DROP TABLE named;
SELECT is_empty('SELECT FROM cod3.monitor', 'dropping a table drops its monitor');

-- Types, and what filters call.
CREATE TYPE pair AS (x int, y int);
CREATE TABLE typed OF pair;
CREATE TABLE nested (id int, value pair);
INSERT INTO typed VALUES (1, 1), (2, 1);
INSERT INTO nested VALUES (1, (1, 1)), (2, (1, 2));
SELECT cod3_attach('nested'), cod3_attach('typed', exclude => '{x}') \gset
SELECT cod3_sync() \gset
ALTER TYPE pair RENAME ATTRIBUTE x TO z CASCADE;
SELECT monitor_matches('typed', 'a column renamed through its table''s type', 'SELECT y FROM typed');
DROP TABLE typed;
ALTER TYPE pair DROP ATTRIBUTE y;
SELECT monitor_matches('nested', 'values made equal by a change of their type');

CREATE TYPE colour AS ENUM ('red', 'blue');
CREATE FUNCTION wanted(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n < 3;
CREATE TABLE things (n int, m int, colour colour);
INSERT INTO things VALUES (1, 1, 'red'), (2, 1, 'red'), (3, 2, 'blue'), (3, 3, 'blue');
SELECT cod3_attach('things', 'call', '{n,m}', filter => 'wanted(n)'),
       cod3_attach('things', 'label', '{n,m}', filter => $$colour = 'red'$$) \gset
SELECT cod3_sync() \gset
CREATE OR REPLACE FUNCTION wanted(n int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN n > 1;
SELECT monitor_matches('things', 'a filter''s function is replaced', 'SELECT n, m FROM things WHERE n > 1', 'call');
ALTER TYPE colour RENAME VALUE 'red' TO 'pink';
ALTER TYPE colour RENAME VALUE 'blue' TO 'red';
SELECT monitor_matches('things', 'a filter''s label is given to another value',
                       $$SELECT n, m FROM things WHERE colour = 'pink'$$, 'label');

SELECT * FROM finish();
