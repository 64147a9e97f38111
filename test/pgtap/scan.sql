-- How rows are read: with no cursor that a user can reach, through indexes, and repeatably.
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(15);

CREATE TABLE t AS SELECT g AS id, g::text AS s FROM generate_series(1, 500) g;
CREATE VIEW steps AS SELECT (r).step FROM (SELECT cod3_replay('t', 'id', window_rows => 5) AS r) AS replay;

BEGIN;
DECLARE c CURSOR FOR TABLE steps;
MOVE 1 FROM c;
SELECT is(array(SELECT name FROM pg_cursors), '{c}', 'a replay under way has no cursor of its own');
SAVEPOINT s;
MOVE 100 FROM c;
ROLLBACK TO s;
DELETE FROM t WHERE id > 400;
MOVE 398 FROM c;
FETCH 1 FROM c \gset
ROLLBACK;
SELECT is(:step, 500, 'it outlasts a savepoint, and keeps its snapshot');

BEGIN;
SAVEPOINT s;
DECLARE lost CURSOR FOR TABLE steps;
MOVE 1 FROM lost;
ROLLBACK TO s;
DECLARE closed CURSOR FOR TABLE steps;
MOVE 1 FROM closed;
SELECT throws_ok('TRUNCATE t', '55006', NULL, 'its table is in use meanwhile');
CLOSE ALL;
SELECT lives_ok('ALTER TABLE t ADD CHECK (id > 0)', 'and free once it is closed or rolled back');
DECLARE held CURSOR WITH HOLD FOR TABLE steps;
DECLARE scrolled SCROLL CURSOR WITH HOLD FOR TABLE steps;
MOVE 70 FROM held;
MOVE 70 FROM scrolled;
COMMIT;
MOVE 429 FROM held;
FETCH 1 FROM held \gset
SELECT is(:step, 500, 'a held cursor has all the steps');
FETCH LAST FROM scrolled \gset
SELECT is(:step, 500, 'as has one that starts again to be held');
CLOSE ALL;

CREATE TABLE seen (step bigint);
DO $$
DECLARE
    step bigint;
BEGIN
    FOR step IN TABLE steps LOOP
        INSERT INTO seen VALUES (step);
        IF step = 3 THEN COMMIT; END IF;
    END LOOP;
END $$;
SELECT is((SELECT count(*) FROM seen), 500::bigint, 'a loop may commit amid a replay');
SELECT is((SELECT sum((SELECT (cod3_replay('t', 'id', step_rows => n)).rows LIMIT 1)) FROM generate_series(1, 4) n),
          10::numeric, 'a replay may be abandoned and begun again');

CREATE VIEW locking AS SELECT * FROM t FOR UPDATE;
SELECT refuses($$SELECT cod3_discover('locking')$$, '0A000', 'a view that locks rows is refused');

CREATE TABLE big AS
SELECT g AS id, g % 20 AS k, g * 7919 % 1009 AS v, jsonb_build_object('zip', g % 10, 'city', g % 5) AS doc
FROM generate_series(1, 100000) g;
INSERT INTO big VALUES (0, 0, 0, '{"rare": 1}');
ALTER TABLE big ADD PRIMARY KEY (id);
ANALYZE big;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT is((SELECT count(DISTINCT (SELECT example || ' ' || distinct_values
                                  FROM cod3_schema('big', filter => 'k = 1', sample_rows => 500 + 0 * n)
                                  WHERE field = 'v'))
           FROM generate_series(1, 6) n), 1::bigint, 'a sample is the same where a scan could be parallel');

SET max_parallel_workers_per_gather = 0;
CREATE VIEW rows_read AS SELECT seq_tup_read + idx_tup_fetch AS n FROM pg_stat_xact_user_tables WHERE relname = 'big';
BEGIN;
TABLE rows_read \gset
SELECT is((cod3_check('big', 'doc.zip -> doc.city', 'id BETWEEN 1 AND 99')).rows_checked, 99::bigint, 'a check on paths');
SELECT is((cod3_check('big', 'doc.zip -> doc.city', 'id < 0')).holds, NULL, 'and one whose filter leaves no row');
SELECT cmp_ok((TABLE rows_read) - :n, '<', 1000::bigint, 'read only the rows of an indexed filter');
COMMIT;
SELECT is((cod3_check('big', 'doc.zip -> doc.rare', 'id > 0')).holds, NULL, 'a path that only other rows have');
SELECT refuses($$SELECT cod3_check('big', 'doc.none -> doc.rare', 'id < 0')$$, '42703', 'a path that no row has');

SELECT * FROM finish();
