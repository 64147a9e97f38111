-- A window's memory and reading follow the window, not the table, and its rows expire unaided.
\ir helpers/monitor.sql
SELECT plan(18);

CREATE TABLE stream (n serial, at timestamptz, note text DEFAULT repeat(gen_random_uuid()::text, 5));
SELECT cod3_attach('stream', 'count', window_by => 'n', window_rows => 100),
       cod3_attach('stream', 'time', window_by => 'at', window_size => '100 s', window_end => 'latest'),
       cod3_watch('stream', 'notes', 'unique(note)', 'time') \gset

CREATE PROCEDURE flow(rounds int) LANGUAGE plpgsql AS $$
BEGIN
    FOR round IN 1..rounds LOOP
        INSERT INTO stream (n, at) SELECT n, to_timestamp(n)
        FROM (SELECT nextval('stream_n_seq') AS n FROM generate_series(1, 500)) AS numbers;
        COMMIT;
        PERFORM cod3_sync();
    END LOOP;
END $$;

CALL flow(4);
CREATE TABLE early AS SELECT monitor, memory_bytes FROM cod3_monitors;
CREATE VIEW growth AS
SELECT monitor, late.memory_bytes::numeric / early.memory_bytes AS factor
FROM early JOIN cod3_monitors late USING (monitor);
CALL flow(60);
SELECT cmp_ok(factor, '<', 2.0, monitor || ' does not grow with the table') FROM growth;

INSERT INTO stream (at) SELECT (SELECT max(at) FROM stream) FROM generate_series(1, 30000);
SELECT cod3_sync() \gset
SELECT cmp_ok(factor, '>', 10.0, 'a burst takes memory') FROM growth WHERE monitor = 'time';
CALL flow(2);
SELECT cmp_ok(factor, '<', 4.0, monitor || ' gives it back') FROM growth;
DELETE FROM stream WHERE n % 7 = 0 AND n > currval('stream_n_seq') - 200;
SELECT is_empty(format($$SELECT cod3_verify('stream', %L)$$, monitor), monitor || ' still finds its rows') FROM early;
SELECT is(max(rebuilds), 1::bigint, 'all without a rebuild') FROM cod3_monitors;

-- A worker reports what it has read when it exits, which it does once it has no monitor.
DROP TABLE stream;
CREATE TABLE archive WITH (autovacuum_enabled = off) AS
SELECT n, at, jsonb_build_object('at', at) AS doc
FROM generate_series(1, 20000) AS n, LATERAL (SELECT now() - n * interval '1 hour' + interval '30 min' AS at) AS t;
CREATE INDEX ON archive (n);
CREATE INDEX ON archive (at);
CREATE INDEX ON archive (cod3_time(doc -> 'at'));
CREATE INDEX ON archive (cod3_ordinal(doc -> 'at'));
ANALYZE archive;
SELECT pg_stat_force_next_flush() \gset

CREATE VIEW workers AS
SELECT FROM pg_stat_activity WHERE backend_type LIKE 'cod3%' AND datname = current_database();
SELECT eventually('SELECT NOT EXISTS (TABLE workers)', 'no worker is left');
CREATE VIEW reading AS SELECT seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_user_tables WHERE relname = 'archive';
SELECT rows AS before FROM reading \gset

SELECT cod3_attach('archive', 'count', window_by => 'n', window_rows => 50),
       cod3_attach('archive', 'clock', window_by => 'at', window_size => '50 hours'),
       cod3_attach('archive', 'latest', window_by => 'at', window_size => '50 hours', window_end => 'latest'),
       cod3_attach('archive', 'path', window_by => 'doc.at', window_size => '50 hours', window_end => 'latest'),
       cod3_attach('archive', 'path count', window_by => 'doc.at', window_rows => 50) \gset
SELECT cod3_sync() \gset
DELETE FROM archive WHERE n <= 10 OR n > 19990;
SELECT cod3_sync() \gset
SELECT is(rows, CASE monitor WHEN 'clock' THEN 40 ELSE 50 END::bigint, monitor || ' has its rows') FROM cod3_monitors;
SELECT count(cod3_detach(rel, monitor)), pg_stat_force_next_flush() FROM cod3_monitors \gset
SELECT eventually('SELECT NOT EXISTS (TABLE workers)', 'the worker has reported');
SELECT ok(rows - :before BETWEEN 250 AND 5000, 'builds and refills read through the indexes') FROM reading;

CREATE TABLE idle (at timestamptz, a int, b int);
SELECT cod3_attach('idle', exclude => '{at}', window_by => 'at', window_size => '1 hour') \gset
INSERT INTO idle VALUES (now(), 1, 1), (now(), 2, 2), (now() - interval '59 min 59 s', 1, 9);
SELECT cod3_sync() \gset
SELECT eventually($$SELECT ('{a}', 'b') IN (SELECT * FROM cod3_fds('idle', wait => false))$$,
                  'a row expires from an idle table');
SELECT is(count(*), 3::bigint, 'and stays in it') FROM idle;

SELECT * FROM finish();
