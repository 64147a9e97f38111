-- What cod3_monitors and cod3_verify report, and how monitors fail and recover.
\ir helpers/monitor.sql
SELECT plan(34);

CREATE TABLE t (a int, b int, c int);
INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 2);
SELECT cod3_attach('t') \gset
SELECT results_eq(
    $$SELECT state, capture, rows, fields, fds, keys, changes, rebuilds, last_error, phase, progress FROM synced('t')$$,
    $$VALUES ('live', 'trigger', 3::bigint, 3, 3::bigint, 2::bigint, 0::bigint, 1::bigint,
              NULL::text, NULL::text, NULL::float8)$$, 'a built monitor''s figures');
SELECT ok(memory_bytes > 0 AND lag = '0' AND published_at <= clock_timestamp(), 'its memory, lag and time')
FROM synced('t');
SELECT alike(backend_type, 'cod3%', 'its worker') FROM synced('t') JOIN pg_stat_activity ON pid = worker_pid;

SELECT published_at FROM synced('t') \gset
INSERT INTO t VALUES (4, 3, 3);
UPDATE t SET a = 5 WHERE a = 4;
SELECT results_eq($$SELECT rows, changes, published_at FROM synced('t')$$,
                  format('VALUES (4::bigint, 3::bigint, %L::timestamptz)', :'published_at'),
                  'changes are counted, and an answer that stands is not published again');

CREATE TABLE cases (a int, b int, c int);
INSERT INTO cases SELECT n, n % 20, n % 4 FROM generate_series(1, 200) n;
SELECT cod3_attach('cases') \gset
SELECT case1, case2, case3, case4 FROM synced('cases') \gset
SELECT format('INSERT INTO cases VALUES %s', row), $$SELECT cod3_sync('cases')$$
FROM unnest(ARRAY['(201, 1, 1)', '(202, 50, 1)', '(203, 51, 9)', '(204, 1, 2)', '(1, 2, 2)']) AS row \gexec
SELECT ok(case1 > :case1 AND case2 > :case2 AND case3 > :case3 AND case4 > :case4,
          'validations are counted under each of the four cases')
FROM synced('cases');

-- The trigger.
SELECT tgname AS trigger FROM pg_trigger WHERE tgrelid = 't'::regclass \gset
ALTER TABLE t DISABLE TRIGGER :trigger;
INSERT INTO t VALUES (1, 2, 3);
SELECT eventually($$SELECT state = 'failed' AND last_error ~ 'disabled' FROM cod3_monitors WHERE rel = 't'::regclass$$,
                  'a disabled trigger is noticed unasked');
SELECT refuses($$SELECT cod3_fds('t', wait => false)$$, '55000', 'a failed monitor raises its error', 'ENABLE');
SELECT monitor_matches('cases', 'another table''s monitor goes on');
ALTER TABLE t ENABLE TRIGGER ALL;
SELECT monitor_matches('t', 'it rebuilds once the trigger is back');
SELECT is(tgenabled, 'A', 'and has the trigger fire always again') FROM pg_trigger WHERE tgname = :'trigger';

BEGIN;
ALTER TABLE t DISABLE TRIGGER :trigger;
DELETE FROM t WHERE (a, b) = (1, 2);
ALTER TABLE t ENABLE ALWAYS TRIGGER :trigger;
COMMIT;
SELECT monitor_matches('t', 'a trigger that is off within one transaction');

ALTER TABLE t ENABLE REPLICA TRIGGER :trigger;
SELECT refuses($$SELECT cod3_sync('t')$$, '55000', 'one that fires only for replication is off', 'ENABLE');
DROP TRIGGER :trigger ON t;
INSERT INTO t VALUES (2, 2, 2);
SELECT refuses($$SELECT cod3_sync('t')$$, '55000', 'a dropped trigger fails the monitor', 'cod3_alter');
SELECT cod3_alter('t') \gset
SELECT monitor_matches('t', 'cod3_alter creates it again');

CREATE TABLE rogue (x text);
CREATE TRIGGER rogue AFTER INSERT ON rogue FOR EACH ROW EXECUTE FUNCTION cod3_capture('t');
CREATE TRIGGER second AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION cod3_capture();
INSERT INTO rogue VALUES ('x');
INSERT INTO t VALUES (9, 9, 9);
SELECT is((synced('t')).rows, count(*), 'other triggers that call the function feed no monitor') FROM t;
SELECT refuses('SELECT cod3_capture()', '39P01', 'nor does calling it');
CREATE TRIGGER early BEFORE DELETE ON rogue FOR EACH ROW EXECUTE FUNCTION cod3_capture();
SELECT refuses('DELETE FROM rogue', '39P01', 'a BEFORE trigger would swallow rows, and is refused');

-- A filter that raises an error.
SELECT cod3_attach('t', 'dividing', filter => '10 / a > 0') \gset
SELECT cod3_sync() \gset
SELECT lives_ok('INSERT INTO t VALUES (0, 0, 0)', 'a filter does not run in the writer');
SELECT refuses($$SELECT cod3_sync('t', 'dividing')$$, '22012', 'its error fails the monitor');
SELECT monitor_matches('t', 'but not the table''s other one', monitor => 'default');
DELETE FROM t WHERE a = 0;
SELECT monitor_matches('t', 'it recovers when the row goes', monitor => 'dividing');
SELECT is(last_error, NULL, 'and forgets the error') FROM synced('t', 'dividing');
INSERT INTO t VALUES (0, 0, 0) \; DELETE FROM t WHERE a = 0;
SELECT monitor_matches('t', 'a row that came and went fails nothing', monitor => 'dividing');

-- cod3_verify.  The bytes are a list of one empty set.
SELECT is_empty($$SELECT cod3_verify('cases')$$, 'a sound monitor has no problem');
SELECT id FROM cod3.monitor WHERE table_name = 'cases' \gset
UPDATE cod3.left_sides SET sides = '\x0100' WHERE monitor = :'id' AND rhs = 3;
SELECT set_has($$SELECT cod3_verify('cases')$$,
               $$VALUES ('unique() is published, but does not hold or is not minimal'),
                        ('unique(a, b) holds, but is not published')$$, 'a wrong answer is found');
UPDATE cod3.left_sides SET sides = '\x0109' WHERE monitor = :'id' AND rhs = 3;
SELECT refuses($$SELECT cod3_keys('cases', wait => false)$$, 'XX001', 'a corrupt one is an error');
SELECT cod3_alter('cases') \gset
SELECT is_empty($$SELECT cod3_verify('cases')$$, 'a rebuild mends it');

SELECT * FROM finish();
