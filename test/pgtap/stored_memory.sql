-- Readers hold one stored row at a time, so cod3.max_memory limits a row and not their number.
\ir helpers/monitor.sql
SELECT plan(10);

CREATE TABLE t (id int PRIMARY KEY, at timestamptz, a int, b int);
INSERT INTO t SELECT n, '2024-05-01 10:00Z', n % 4, n % 4 FROM generate_series(1, 200) n;
SELECT cod3_attach('t', fields => '{a,b}', clean => true),
       cod3_attach('t', 'panes', window_by => 'at', window_size => '3 minutes', slide => '1 minute',
                   window_end => 'latest', fds => false) \gset
SELECT cod3_sync() \gset
INSERT INTO t VALUES (201, '2024-05-01 10:01Z', 1, 7);
SELECT cod3_sync() \gset

-- Copies of what the worker stored take many times the limit below.
\set copies 30000
UPDATE cod3.history SET changed_at = changed_at - interval '1 hour';
INSERT INTO cod3.history (monitor, changed_at, position, size, rows, fds, changes, evidence)
SELECT monitor, changed_at + n * interval '1 ms', position, size, rows, fds, changes, evidence
FROM cod3.history, generate_series(1, :copies) n WHERE evidence IS NOT NULL;
INSERT INTO cod3.repair
SELECT (jsonb_populate_record(r, jsonb_build_object('position', position + n, 'digest', n))).*
FROM cod3.repair r, generate_series(1, :copies) n;

SET cod3.max_memory = '1MB';
SELECT is(count(evidence), :copies + 1::bigint, 'a long history is read') FROM cod3_history('t', 'default');
SELECT is(count(*), :copies + 2::bigint, 'and counted') FROM cod3_fd_counts('t', 'default');
SELECT results_eq($$SELECT lhs, rhs FROM cod3_fds('t', 'default', as_of =>
                        (SELECT min(changed_at) FROM cod3_fd_counts('t', 'default')))$$,
                  $$VALUES ('{a}'::text[], 'b'), ('{b}', 'a')$$, 'and undone');
SELECT is(count(*), 2::bigint, 'and measured') FROM cod3_stability('t', 'default');
SELECT is(count(*), :copies + 1::bigint, 'a long repair log is read') FROM cod3_repair_log;

-- The reader is stopped while it runs as the extension's owner.
CREATE FUNCTION read_until_cancelled() RETURNS name LANGUAGE plpgsql SET role = pg_read_all_data AS $$
BEGIN
    LOOP
        PERFORM FROM cod3_history('t', 'default');
    END LOOP;
EXCEPTION WHEN query_canceled THEN
    RETURN current_user;
END $$;
SET statement_timeout = '200ms';
SELECT read_until_cancelled() AS role \gset
RESET statement_timeout;
SELECT is(:'role'::text, 'pg_read_all_data', 'a cancelled reader has its own role back');

-- These are small as they are stored, compressed.
UPDATE cod3.history SET evidence = jsonb_build_array(repeat('x', 2000000))
WHERE changed_at = (SELECT max(changed_at) FROM cod3.history WHERE evidence IS NOT NULL);
UPDATE cod3.slide SET support = repeat(support, 50000);
UPDATE cod3.repair SET found = repeat('x', 2000000) WHERE digest = 1;
SELECT refuses(query, '54000', 'one row can be too large for ' || query, 'cod3.max_memory')
FROM unnest(ARRAY[$$SELECT cod3_history('t', 'default')$$, $$SELECT cod3_support('t', 'panes', '2024-05-01 10:00Z')$$,
                  'TABLE cod3_repair_log']) query;
SELECT lives_ok($$SELECT cod3_stability('t', 'default'), cod3_profile('t', 'panes', '2024-05-01 10:00Z')$$,
                'but not for a reader that does not need that part');

SELECT * FROM finish();
