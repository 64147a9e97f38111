-- History through changes of columns and settings, what it refuses, and who may read it.
\ir helpers/monitor.sql
SELECT plan(39);

CREATE TABLE t (a int, b int, c int);
INSERT INTO t VALUES (1, 1, 1), (1, 1, 2), (1, 2, 3), (2, 1, 4);
SELECT refuses(format($$SELECT cod3_%s('t')$$, name), '55000', name || ' needs a monitor')
FROM unnest('{history,schema_changes,fd_counts,stability}'::text[]) AS name;

SELECT cod3_attach('t') \gset
SELECT cod3_sync(), clock_timestamp() AS first \gset
CREATE TABLE first AS SELECT * FROM cod3_fds('t');
SELECT refuses(format('SELECT cod3_' || call, :'first'), '22023', call) FROM unnest(ARRAY[
    $$fds('t', as_of => '2020-01-01')$$, $$fds('t', as_of => '-infinity')$$, $$fds('t', as_of => '2999-01-01')$$,
    $$stability('t', until => '2020-01-01')$$, $$stability('t', since => '2999-01-01')$$,
    $$stability('t', since => now(), until => %L)$$, $$history(NULL)$$]) AS call;
SELECT is(count(*), 2::bigint, 'a time before the attach asks for all there is') FROM cod3_history('t', since => '2020-01-01');
SELECT is(min(held), 1::float8, 'and a period is cut to the monitor''s life')
FROM cod3_stability('t', NULL, '2020-01-01', 'infinity');

DELETE FROM t WHERE c = 2;
SELECT cod3_sync() \gset
BEGIN;
ALTER TABLE t RENAME a TO x;
ALTER TABLE t RENAME b TO a;
ALTER TABLE t RENAME x TO b;
COMMIT;
SELECT bag_eq(format($$SELECT * FROM cod3_fds('t', as_of => %L)$$, :'first'), 'TABLE first',
              'the past survives a new order of the fields');
SELECT is(array_agg(lhs), '{{b,a}}', 'and a dependency stays one, in the latest order') FROM cod3_stability('t') WHERE rhs = 'c';

SELECT clock_timestamp() AS since \gset
SELECT cod3_alter('t', max_lhs => 1) \gset
SELECT results_eq(format($$SELECT change, rhs FROM cod3_history('t', since => %L)$$, :'since'),
                  $$VALUES ('removed', 'c')$$, 'a dependency beyond a new max_lhs is removed');

SELECT clock_timestamp() AS since \gset
ALTER TABLE t ALTER a TYPE numeric(5, 1), DROP c, ADD doc jsonb DEFAULT '{"v": 1}';
SELECT cod3_sync() \gset
INSERT INTO t VALUES (1, 1, '{"v": "one"}');
SELECT results_eq(format($$SELECT field, change, old_type, new_type FROM cod3_schema_changes('t', since => %L)$$, :'since'),
                  $$VALUES ('a', 'retyped', 'integer', 'numeric(5,1)'), ('doc.v', 'added', NULL, 'number'),
                           ('c', 'removed', 'integer', NULL), ('doc.v', 'retyped', 'number', 'number, string')$$,
                  'columns and paths come, go and change type');
SELECT bag_eq(format($$SELECT * FROM cod3_fds('t', as_of => %L)$$, :'first'), 'TABLE first', 'the past keeps a dropped column');

BEGIN;
UPDATE t SET doc = '{"w": 1}';
SELECT is_empty($$SELECT * FROM cod3_schema_changes('t') WHERE field = 'doc.w'$$, 'history is of commits alone');
ROLLBACK;

SELECT cod3_attach('t', 'plain', fds => false) \gset
SELECT refuses($$SELECT cod3_history('t', 'plain')$$, '55000', 'without discovery there are no past dependencies');
SELECT is(count(*), 3::bigint, 'but there are past fields') FROM cod3_schema_changes('t', 'plain');
SELECT cod3_detach('t', 'plain'), cod3_detach('t') \gset
SELECT is_empty('TABLE cod3.history', 'history goes with its monitor');

CREATE ROLE history_reader;
CREATE TABLE staff (team text, floor int, salary int);
INSERT INTO staff VALUES ('red', 1, 10), ('red', 1, 20);
GRANT SELECT (team, floor) ON staff TO history_reader;
SELECT cod3_attach('staff') \gset
SELECT cod3_sync(), clock_timestamp() AS first \gset
SELECT cod3_alter('staff', exclude => '{salary}') \gset
SELECT cod3_sync(), clock_timestamp() AS since \gset
INSERT INTO staff VALUES ('red', 2, 30);

CREATE TABLE calls AS SELECT format($$SELECT cod3_%s => %%L)$$, call) AS call FROM unnest(ARRAY[
    $$history('staff', since$$, $$schema_changes('staff', since$$, $$fd_counts('staff', since$$,
    $$stability('staff', since$$, $$fds('staff', as_of$$]) AS call;
GRANT SELECT ON calls TO history_reader;
SET ROLE history_reader;
SELECT refuses(format(call, :'first'), '42501', call || ' reaches a hidden column') FROM calls;
SELECT lives_ok(format(call, :'since'), call || ' does not, later') FROM calls;
RESET ROLE;
ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
SET ROLE history_reader;
SELECT refuses(format(call, :'since'), '42501', call || ' under row security') FROM calls;
RESET ROLE;

DROP TABLE staff, calls;
DROP ROLE history_reader;
-- A privilege on a column does not reach the past of another that had its name.
CREATE TABLE pay (person int, note text);
INSERT INTO pay VALUES (1, 'secret');
SELECT cod3_attach('pay') \gset
SELECT cod3_sync('pay') \gset
INSERT INTO pay VALUES (1, 'more secret');
SELECT cod3_sync('pay') \gset
ALTER TABLE pay DROP note, ADD note text;
SELECT cod3_sync('pay') \gset
BEGIN;
CREATE ROLE history_newcomer;
GRANT SELECT (person, note) ON pay TO history_newcomer;
SET LOCAL ROLE history_newcomer;
SELECT lives_ok($$SELECT * FROM cod3_fds('pay', wait => false)$$, 'a reader of the new column gets the answer');
SELECT throws_ok($$SELECT * FROM cod3_history('pay')$$, '42501', NULL, 'but not the old column''s history');
RESET ROLE;
DROP OWNED BY history_newcomer;
DROP ROLE history_newcomer;
COMMIT;

SELECT * FROM finish();
