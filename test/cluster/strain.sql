-- Tables that strain memory in different ways, and trials of every function and every kind of
-- monitor on each of them.  The tables grow with the variable "scale".  Only Linux tells a process's
-- peak memory.  This follows calls.sql, for memory.pl and test/bench/limits.

CREATE SCHEMA strain;

-- So many columns of accidental values below "below".
CREATE FUNCTION noise(count int, below int, type text) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('(abs(hashint4(i * 2000 + %s)) %% %s)::%s AS c%1$s', c, below, type), ', ')
        FROM generate_series(1, count) AS c);

-- Every table has the columns id, at, a and b.
SELECT format($$CREATE TABLE strain.%I AS
                SELECT i AS id, timestamptz '2025-01-01' + i * interval '1 hour' / %s AS at, %s
                FROM generate_series(1, %2$s) AS i$$, name, rows, columns)
FROM (VALUES
    ('many_rows', 100000 * :scale, 'i / 2 AS a, md5(i::text) AS b'),
    ('one_group', 40000 * :scale, '1 AS a, md5(i::text) AS b'),
    ('large_values', 20 * :scale, 'i % 2 AS a, repeat(md5(i::text), 8000) AS b, ' || noise(14, 4, 'int')),
    ('equal_values', 200 * :scale, $$i / 50 AS a, repeat(md5((i % 2)::text), 8000) AS b$$),
    ('large_documents', 2, format($$1 AS a, i AS b, ('{"list": [' || repeat('[1], ', %s) || i || ']}')::json AS doc$$,
                                  100000 * :scale)),
    ('deep_documents', 100 * :scale, $$i % 2 AS a, i AS b,
                                       (repeat('{"' || repeat('k', 500) || '": 1, "' || repeat('n', 500) || '": ', 90)
                                        || i || repeat('}', 90))::jsonb AS doc$$),
    ('long_paths', 2, format($$1 AS a, i AS b,
                               (SELECT jsonb_build_object(repeat('k', %s), jsonb_object_agg(translate(md5(k::text), '0123456789', 'ghijklmnop'), k))
                                FROM generate_series(1, 900) AS k) AS doc$$, 100000 * :scale)),
    ('many_paths', 9, $$i % 2 AS a, i AS b,
                        (SELECT jsonb_object_agg(translate(md5(i || '.' || k), '0123456789', 'ghijklmnop'),
                                                 CASE k % 2 WHEN 0 THEN to_jsonb(k) ELSE to_jsonb(k::text) END)
                         FROM generate_series(1, 1000) AS k) AS doc$$),
    ('large_answer', 60, 'i % 2 AS a, i % 3 AS b, ' || noise(19 + 2 * log(2, :scale)::int, 4, 'int')),
    ('many_columns', 12, 'i % 2 AS a, i % 3 AS b, ' || noise(least(100 * :scale, 1500), 3, 'text')))
AS shapes(name, rows, columns) \gexec

CREATE FUNCTION peak_megabytes(pid int) RETURNS int LANGUAGE sql
RETURN substring(pg_read_file('/proc/' || pid || '/status', 0, 8192) FROM 'VmHWM:\s*(\d+)')::int / 1024;

-- Runs a call to its end.  An answer has the code 00000.
CREATE PROCEDURE try_call(call text, OUT code text, OUT megabytes int) LANGUAGE plpgsql AS $$
DECLARE
    before int = peak_megabytes(pg_backend_pid());
BEGIN
    BEGIN
        EXECUTE 'SELECT count(*) FROM ' || call;
        code := '00000';
    EXCEPTION WHEN OTHERS THEN
        GET STACKED DIAGNOSTICS code = RETURNED_SQLSTATE;
    END;
    megabytes := peak_megabytes(pg_backend_pid()) - before;
END $$;

-- Gives the table "fed" a monitor in a new worker, and then the rows of another table: half of them
-- before the monitor is built, and half as changes.  At last the first half goes.
CREATE PROCEDURE try_monitor(rel regclass, options text, watches text[],
                             OUT code text, OUT megabytes int) LANGUAGE plpgsql AS $$
DECLARE
    half int;
    step text;
    worker int;
    before int;
BEGIN
    DROP TABLE IF EXISTS fed;
    COMMIT;
    PERFORM pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE backend_type = 'cod3 worker';
    EXECUTE format('CREATE TABLE fed (LIKE %s, PRIMARY KEY (id))', rel);
    EXECUTE format('SELECT cod3_attach(''fed'', %s)', options);
    PERFORM cod3_watch('fed', rule, rule) FROM unnest(watches) AS rule;
    COMMIT;
    PERFORM cod3_sync('fed');
    SELECT worker_pid, peak_megabytes(worker_pid) INTO STRICT worker, before FROM cod3_monitors;

    EXECUTE format('SELECT count(*) / 2 FROM %s', rel) INTO half;
    FOREACH step IN ARRAY ARRAY['TRUNCATE fed; INSERT INTO fed SELECT * FROM %s WHERE id <= %s',
                                'INSERT INTO fed SELECT * FROM %s WHERE id > %s',
                                'DELETE FROM fed WHERE id <= %2$s'] LOOP
        EXECUTE format(step, rel, half);
        COMMIT;
        BEGIN
            PERFORM cod3_sync('fed');
            code := '00000';
        EXCEPTION WHEN OTHERS THEN
            GET STACKED DIAGNOSTICS code = RETURNED_SQLSTATE;
            EXIT;
        END;
    END LOOP;
    megabytes := peak_megabytes(worker) - before;
END $$;

-- Each statement needs a new session.  Those that read "fed" follow the trial of its monitor.
CREATE VIEW trials AS
WITH tables(rel) AS (
    SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'strain'::regnamespace
), monitors(kind, options, watches, readers) AS (VALUES
    ('discovery', 'fds => true', '{}', '^cod3_(fds|keys|sync|verify|relevance|history|fd_counts|stability|schema_changes)$'),
    ('logical', 'capture => ''logical'', max_lhs => 2', '{}', NULL),
    ('window', 'window_by => ''id'', window_rows => 10000000, max_lhs => 2', '{}', NULL),
    ('watches', 'fds => false', '{a -> b, b -> id, unique(b), schema}', '^cod3_check_all$'),
    ('cleaner', 'fds => false, clean => true', '{}', NULL),
    ('overseer', 'fds => false, window_by => ''at'', window_size => ''2 hours'', window_end => ''latest'', slide => ''10 minutes''',
     '{}', '^cod3_(slides|panes|profile|cluster_of|support|afds|queries|summary)$')
)
SELECT kind, name, function, statement FROM tables, LATERAL (
    SELECT NULL, call, function, format('CALL try_call(%L, NULL, NULL)', call) FROM calls_on(rel)
    UNION ALL
    SELECT kind, format('%s monitor of %s', kind, rel), 'cod3_alter',
           format('CALL try_monitor(%L, %L, %L, NULL, NULL)', rel, options, watches)
    FROM monitors
    UNION ALL
    SELECT kind, format('%s on the %s monitor of %s', function, kind, rel), function,
           format('CALL try_call(%L, NULL, NULL)', call)
    FROM monitors JOIN calls_on('fed') ON function ~ readers
) AS trial(kind, name, function, statement)
ORDER BY rel, kind NULLS FIRST, function <> 'cod3_alter', name;
