-- cod3_attach, cod3_alter and cod3_detach, and which monitor a call means.
\ir helpers/monitor.sql
SELECT plan(62);

CREATE TABLE t (a int, b int, c int, d int);
INSERT INTO t VALUES (1, 1, NULL, 1), (2, 1, NULL, 2), (3, 2, 5, 1), (4, 3, 5, 2), (4, 3, 6, 3);
CREATE VIEW triggers AS SELECT FROM pg_trigger WHERE tgrelid = 't'::regclass;
CREATE VIEW a_view AS TABLE t;
CREATE TEMP TABLE temporary (a int);

SELECT fds_match($$cod3_fds('t', wait => false)$$, 't', 'without a monitor the answer is computed');
SELECT refuses(format('SELECT cod3_%s', call), code, call) FROM (VALUES
    ($$attach(NULL)$$, '22023'),
    ($$attach(1::regclass)$$, '42P01'),
    ($$attach('a_view')$$, '42809'),
    ($$attach('temporary')$$, '42809'),
    ($$attach('pg_class')$$, '42809'),
    ($$attach('cod3.queue')$$, '42809'),
    ($$attach('t', '')$$, '22023'),
    ($$attach('t', repeat('x', 64))$$, '22023'),
    ($$attach('t', fields => '{nope}')$$, '42703'),
    ($$attach('t', fields => '{}')$$, '22023'),
    ($$attach('t', exclude => '{NULL}')$$, '22023'),
    ($$attach('t', fields => '{a}', exclude => '{a}')$$, '22023'),
    ($$attach('t', max_lhs => -1)$$, '22023'),
    ($$attach('t', nulls => 'ignore')$$, '22023'),
    ($$attach('t', capture => 'post')$$, '22023'),
    ($$attach('t', filter => 'a > random()')$$, '42P17'),
    ($$attach('t', filter => 'a IN (SELECT 1)')$$, '0A000'),
    ($$alter(NULL)$$, '22023'),
    ($$alter('t')$$, '55000'),
    ($$detach(NULL)$$, '22023'),
    ($$detach('t')$$, '55000'),
    ($$sync('t')$$, '55000'),
    ($$verify(NULL)$$, '22023'),
    ($$verify('t')$$, '55000'),
    ($$fds(NULL)$$, '22023'),
    ($$keys(NULL)$$, '22023'),
    ($$fds('t', 'nope')$$, '22023')) AS calls (call, code);

BEGIN;
SELECT cod3_attach('t') \gset
ROLLBACK;
SELECT is_empty('SELECT FROM cod3_monitors UNION ALL TABLE triggers', 'a rolled-back attach leaves nothing');

BEGIN;
SELECT cod3_attach('t', 'narrow', '{a,b}') \gset
SELECT fds_match($$cod3_fds('t')$$, 'SELECT a, b FROM t', 'the attaching transaction gets the monitor''s fields');
SELECT refuses($$SELECT cod3_fds('t', wait => false)$$, '55000', 'but nothing is published', 'cod3_sync');
SELECT refuses($$SELECT cod3_sync('t')$$, '55000', 'and it cannot wait for that', 'Commit');
SELECT is(state, 'waiting', 'the monitor waits for the commit') FROM cod3_monitors;
COMMIT;
SELECT monitor_matches('t', 'NULL means the only monitor', 'SELECT a, b FROM t');
SELECT refuses($$SELECT cod3_attach('t', 'narrow')$$, '42710', 'a name is taken once', 'cod3_alter');

SELECT cod3_attach('t', 'other', '{b,d}') \gset
SELECT refuses($$SELECT cod3_fds('t')$$, '22023', 'several without a default are listed', 'narrow.*other');
SELECT cod3_attach('t', NULL, NULL, NULL, NULL, NULL, NULL, NULL) \gset
SELECT monitor_matches('t', 'NULL arguments are the defaults, and NULL then means that monitor');
SELECT fds_match($$cod3_fds('t', NULL, NULL)$$, 't', 'a NULL wait is accepted');
SELECT is(count(*), 1::bigint, 'monitors share a trigger') FROM triggers;

SELECT cod3_alter('t', exclude => '{d}', max_lhs => 1) \gset
SELECT cod3_alter('t', nulls => 'distinct', filter => 'c IS DISTINCT FROM 6') \gset
SELECT monitor_matches('t', 'alter leaves other settings alone',
                       'SELECT a, b, c FROM t WHERE d < 3', NULL, 'distinct', 1);
SELECT ok((synced('t')).settings @> '{"exclude": ["d"], "max_lhs": 1, "nulls": "distinct"}',
          'cod3_monitors shows the settings');
SELECT is((synced('t', 'narrow')).rebuilds, 1::bigint, 'the table''s other monitors are undisturbed');

SELECT refuses(format('SELECT cod3_alter(''t'', %s)', arguments), code, 'alter with ' || arguments) FROM (VALUES
    ($$'nope'$$, '22023'),
    ($$reset => '{colour}'$$, '22023'),
    ($$reset => '{max_lhs}', max_lhs => 2$$, '22023'),
    ($$fields => '{d}'$$, '22023'),
    ($$filter => 'nope'$$, '42703')) AS calls (arguments, code);

SELECT cod3_alter('t', reset => '{exclude,max_lhs,nulls,filter}', fields => '{c,d}') \gset
SELECT monitor_matches('t', 'reset restores defaults', 'SELECT c, d FROM t');

BEGIN;
SELECT cod3_alter('t', reset => '{fields}') \gset
SELECT fds_match($$cod3_fds('t')$$, 't', 'the altering transaction gets the new settings');
SELECT refuses($$SELECT cod3_fds('t', wait => false)$$, '55000', 'and never an answer under the old');
COMMIT;
SELECT (synced('t')).rebuilds \gset

BEGIN;
SELECT cod3_alter('t', max_lhs => 0) \gset
SELECT count(cod3_detach(rel, monitor)) FROM cod3_monitors \gset
ROLLBACK;
DELETE FROM t WHERE d = 3;
SELECT monitor_matches('t', 'a rolled-back alter and detach change nothing');
SELECT is((synced('t')).rebuilds, :rebuilds::bigint, 'and cost no rebuild');

BEGIN READ ONLY;
SELECT throws_ok($$SELECT cod3_detach('t')$$, '25006', NULL, 'a read-only transaction cannot detach');
COMMIT;

SELECT cod3_detach('t'), cod3_detach('t', 'other') \gset
INSERT INTO t VALUES (1, 9, 9, 9);
SELECT monitor_matches('t', 'the monitor that remains still gets changes', 'SELECT a, b FROM t');

INSERT INTO t VALUES (7, 7, 7, 7);
SELECT cod3_detach('t') \gset
SELECT is_empty('TABLE triggers UNION ALL SELECT FROM cod3.monitor UNION ALL SELECT FROM cod3.answer
                 UNION ALL SELECT FROM cod3.left_sides', 'the last detach leaves no trigger or answer');
SELECT eventually($$SELECT NOT EXISTS (SELECT FROM cod3.queue UNION ALL SELECT FROM pg_stat_activity
                    WHERE backend_type LIKE 'cod3%' AND datname = current_database())$$,
                  'nor, soon, any queued change or worker');

SELECT * FROM finish();
