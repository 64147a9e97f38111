-- Makes :tables empty tables, with monitors that have :settings unless those are 'none'.  Each refers
-- to the one before it by a number, and to the one half as far along by a code.

SET client_min_messages = warning;
CREATE SCHEMA IF NOT EXISTS bench;

CREATE OR REPLACE FUNCTION bench.cpu_seconds() RETURNS numeric
RETURN (SELECT sum(split_part(pg_read_file(format('/proc/%s/schedstat', pid), 0, 99, true), ' ', 1)::numeric) / 1e9
        FROM pg_stat_get_activity(NULL) WHERE pid = pg_backend_pid() OR backend_type LIKE 'cod3%');

-- The statement that inserts the thousand rows after the nth.
CREATE OR REPLACE FUNCTION bench.insert(t int, n int) RETURNS text
RETURN format($$
    INSERT INTO t%1$s SELECT %1$s * 10000000 + i, 'c%1$s-' || i,
        CASE WHEN %1$s > 1 THEN (%1$s - 1) * 10000000 + 1 + abs(hashint4(i) %% i) END,
        CASE WHEN %1$s > 1 THEN 'c' || %1$s / 2 || '-' || 1 + abs(hashint4(-i) %% i) END,
        (ARRAY['new', 'paid', 'sent'])[1 + i %% 3], abs(hashint4(i + %1$s) %% 20000) / 100.0,
        date '2020-01-01' + i / 100
    FROM generate_series(%2$s + 1, %2$s + 1000) i$$, t, n);

SELECT format('DROP TABLE IF EXISTS t%s', t) FROM generate_series(1, :tables) t \gexec
SELECT format('CREATE TABLE t%s (id int PRIMARY KEY, code text, t%s_id int, t%s_code text, status text,
                                 amount numeric(8, 2), day date)', t, t - 1, t / 2)
FROM generate_series(1, :tables) t \gexec
SELECT format('SELECT cod3_attach(''t%s''%s)', t, :'settings')
FROM generate_series(1, :tables) t WHERE :'settings' <> 'none' \gexec
SELECT cod3_sync();
CHECKPOINT;
