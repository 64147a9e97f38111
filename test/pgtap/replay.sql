-- A replay equals brute force after every step.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SELECT plan(39);
SELECT setseed(0.5) \gset

CREATE TABLE t AS
SELECT nullif(floor(random() * 40), 0)::int AS k, floor(random() * 2)::int AS a,
       nullif(floor(random() * 4), 3)::text AS b,
       jsonb_strip_nulls(jsonb_build_object('x', floor(random() * 3), 'rare', CASE WHEN random() < 0.1 THEN 1 END)) AS doc
FROM generate_series(1, 50);
ALTER TABLE t ADD at timestamptz, ADD stamp jsonb;
UPDATE t SET at = to_timestamp(1700000000 + k * 60);
UPDATE t SET stamp = jsonb_build_object('at', CASE WHEN random() < 0.5 THEN to_jsonb(at)
                                                   ELSE to_jsonb(extract(epoch FROM at) * 1000) END);

-- "rows" ends a query for the window when the step's last key is $1.
CREATE FUNCTION expected_steps(rows text, step_rows int, filter text, nulls text, max_lhs int)
RETURNS TABLE (step bigint, size bigint, fds bigint, gained bigint, lost bigint, changes jsonb[])
LANGUAGE plpgsql AS $$
DECLARE
    tie record;
    pending int := 0;
    source text;
    before jsonb[] := '{}';
    after jsonb[];
BEGIN
    step := 0;
    FOR tie IN EXECUTE format('SELECT k, count(*), k = max(k) OVER () AS last FROM t
                               WHERE k IS NOT NULL AND %s GROUP BY k ORDER BY k', coalesce(filter, 'true')) LOOP
        pending := pending + tie.count;
        CONTINUE WHEN pending < step_rows AND NOT tie.last;
        source := format('SELECT * FROM t WHERE %s AND k <= $1 %s', coalesce(filter, 'true'), rows);
        source := replace(source, '$1', tie.k::text);
        EXECUTE format('SELECT count(*) FROM (%s) AS s', source) INTO size;
        after := array(SELECT to_jsonb(fd) FROM oracle_fds(flattened(source, 'a, b'), nulls, max_lhs) AS fd);
        SELECT count(*) FILTER (WHERE new IS NOT NULL), count(*) FILTER (WHERE old IS NOT NULL),
               coalesce(array_agg(jsonb_build_array(old, new) ORDER BY old, new), '{}')
        INTO gained, lost, changes
        FROM unnest(before) AS old FULL JOIN unnest(after) AS new ON old = new WHERE old IS NULL OR new IS NULL;
        SELECT step + 1, cardinality(after), after, 0 INTO step, fds, before, pending;
        RETURN NEXT;
    END LOOP;
END $$;

SELECT results_eq(
    format($$SELECT step, rows, fds, gained, lost, array(
                 SELECT jsonb_build_array(old, new)
                 FROM jsonb_array_elements(details -> 'lost') AS o(old)
                 FULL JOIN jsonb_array_elements(details -> 'gained') AS n(new) ON false ORDER BY old, new)
             FROM cod3_replay('t', %s, step_rows => %s, fields => '{a,b,doc}', filter => %L, nulls => %L,
                              max_lhs => %L, details => true)$$, arguments, step_rows, filter, nulls, max_lhs),
    format('SELECT * FROM expected_steps(%L, %s, %L, %L, %L)', rows, step_rows, filter, nulls, max_lhs),
    concat_ws(', ', arguments, step_rows, filter, nulls, max_lhs))
FROM (VALUES
    ($$'k'$$, '', 2, NULL, 'equal', NULL),
    ($$'k', window_rows => 6$$, 'ORDER BY k DESC FETCH FIRST 6 ROWS WITH TIES', 1, NULL, 'equal', NULL),
    ($$'k', window_rows => 1$$, 'AND k = $1', 3, NULL, 'equal', NULL),
    ($$'stamp.at', window_rows => 5$$, 'ORDER BY k DESC FETCH FIRST 5 ROWS WITH TIES', 7, NULL, 'distinct', 2),
    ($$'at', window_size => '5 min'$$, 'AND k > $1 - 5', 1, NULL, 'distinct', NULL),
    ($$'stamp.at', window_size => '12 min'$$, 'AND k > $1 - 12', 2, 'a = 1', 'equal', 1)
) AS v(arguments, rows, step_rows, filter, nulls, max_lhs);

-- Rows repeat, values are renumbered many times, and paths of each type come and go.
CREATE TABLE turning AS
SELECT n, n / 2 % 7 AS a, n / 2 AS b,
       CASE WHEN n % 300 < 100
            THEN jsonb_build_object('p' || n / 200, ('["s", 1, true, [1], 2, false, null]'::jsonb) -> (n / 6 % 7))
            ELSE '{}' END || jsonb_build_object('x', n / 10) AS doc
FROM generate_series(1, 1500) AS n;
SELECT results_eq(
    $$SELECT rows, fds FROM cod3_replay('turning', 'n', window_rows => 120, exclude => '{n}') WHERE step % 25 = 0$$,
    $$SELECT least(n, 120)::bigint,
             (SELECT count(*) FROM cod3_discover('turning', exclude => '{n}', filter => format('n BETWEEN %s AND %s', n - 119, n)))
      FROM generate_series(25, 1500, 25) AS n$$, 'a window that turns over equals a fresh search');

SELECT results_eq($$SELECT step, up_to, rows, fds, gained, lost FROM cod3_replay('t', 'k', window_rows => 6)$$,
                  $$SELECT step, up_to, rows, fds, gained, lost FROM cod3_replay('t', 'k', window_rows => 6, details => true)$$,
                  'details change nothing else');
SELECT results_eq($$SELECT up_to::int, details FROM cod3_replay('t', 'k', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)$$,
                  'SELECT DISTINCT k, NULL::jsonb FROM t WHERE k IS NOT NULL ORDER BY k', 'NULL gives the defaults');
SELECT is_empty($$SELECT cod3_replay('t', 'k', filter => 'k < 0')$$, 'no rows make no steps');
SELECT refuses($$SELECT cod3_replay(NULL, 'k')$$, '22023', 'it needs a relation');
SELECT refuses($$SELECT cod3_replay('t', 'k', step_rows => 0)$$, '22023', 'and steps of some rows');

CREATE TABLE odd (at timestamptz);
INSERT INTO odd VALUES ('-infinity'), ('2024-05-01Z'), ('2024-05-01 00:30Z'), ('2099-01-01Z'), ('infinity');
SELECT is(array_agg(rows), '{1,2,1,2}', 'the clock plays no part, and infinity ends no window')
FROM cod3_replay('odd', 'at', '1 hour');

SELECT is(sum((SELECT (cod3_replay('t', 'k', window_rows => n)).step LIMIT 1)), 5::numeric, 'a replay can be left and begun again')
FROM generate_series(1, 5) AS n;
SELECT is_empty($$SELECT FROM pg_cursors WHERE statement ~ 'ORDER BY \d'$$, 'and leaves no cursor');

CREATE TABLE long AS SELECT n, n % 3 AS a, md5(n::text) AS b FROM generate_series(1, 60000) AS n;
CREATE INDEX ON long (n);
ANALYZE long;
SELECT pg_stat_force_next_flush() \gset
BEGIN;
SELECT (cod3_replay('long', 'n')).step LIMIT 1 \gset
SELECT cmp_ok(seq_tup_read + idx_tup_fetch, '<', 1000::bigint, 'the first step comes before the last row is read')
FROM pg_stat_xact_user_tables WHERE relname = 'long';
COMMIT;

CREATE TABLE appended AS SELECT n / 2 AS n, to_char(n / 2, 'FM00000') AS name, n % 3 AS a FROM generate_series(0, 5999) AS n;
SET work_mem = '64kB';
SET temp_file_limit = 0;
SELECT is(count(*), 3000::bigint, 'rows that are stored in the order of ' || key || ' are not sorted')
FROM unnest('{n,name}'::text[]) AS key, LATERAL (SELECT cod3_replay('appended', key, window_rows => 10)) AS steps GROUP BY key;
INSERT INTO appended VALUES (2998, '02998', 0);
SELECT is(count(*), 3000::bigint, 'nor if a few lie too early for their ' || key)
FROM unnest('{n,name}'::text[]) AS key, LATERAL (SELECT cod3_replay('appended', key, window_rows => 10)) AS steps GROUP BY key;
INSERT INTO appended VALUES (7, '00007', 0);
SELECT throws_ok($$SELECT count(*) FROM (SELECT cod3_replay('appended', 'n', window_rows => 10)) AS steps$$, '53400', NULL,
                 'but one row that is far too late calls for it');
RESET temp_file_limit;
RESET work_mem;
SELECT is(array_agg(rows), '{10,11,11}', 'and is replayed in its place')
FROM cod3_replay('appended', 'name', window_rows => 10) WHERE step > 2997;

-- Some rows lie too early, some too late, and some have no key.  The last 600 have compressed values.
CREATE TABLE uneven AS
SELECT k, to_char(k, 'FM00000') AS name, timestamptz '2024-05-01Z' + k * interval '1 min' AS at,
       n / 3 % 11 AS a, nullif(hashint4(n) % 9, 0) AS b, repeat((n / 5)::text, CASE WHEN n > 2400 THEN 900 ELSE 1 END) AS c
FROM generate_series(1, 3000) AS n,
     LATERAL (SELECT CASE abs(hashint4(-n)) % 60 WHEN 0 THEN n + abs(hashint4(n)) % 900 WHEN 1 THEN n + 1 WHEN 2 THEN NULL
                                                 ELSE n - (n % 500 = 0)::int * 20 END / 2) AS key(k)
ORDER BY n;
CREATE VIEW uneven_sorted AS SELECT * FROM uneven OFFSET 0;
SELECT results_eq(format(query, 'uneven', arguments), format(query, 'uneven_sorted', arguments),
                  'holding rows back equals sorting: ' || arguments)
FROM (VALUES ($$SELECT * FROM cod3_replay(%L, %s)$$)) AS q(query),
     unnest(ARRAY[$$'k', window_rows => 9$$, $$'name', window_rows => 40, fields => '{a,b,c}'$$, $$'at', '7 min'$$,
                  $$'k', step_rows => 3, filter => 'a <> 4'$$, $$'k', window_rows => 9, details => true$$]) AS arguments;
SET work_mem = '64kB';
SET temp_file_limit = 0;
SELECT is(count(*), (SELECT count(DISTINCT k) FROM uneven WHERE k < 200), 'and needs no sort')
FROM (SELECT (cod3_replay('uneven', 'k', window_rows => 9)).up_to) AS steps WHERE up_to::int < 200;
RESET temp_file_limit;
RESET work_mem;

-- At the end of a long month the window's start moves back, and rows return.
CREATE TABLE monthly AS
SELECT '2023-02-20'::timestamp + i / 2 * interval '7 hours' AS at, i % 400 / 2 AS a, i / 400 AS b,
       jsonb_build_object('p' || i / 40, i % 3) AS doc
FROM generate_series(0, 800) AS i;
SELECT results_eq(
    format($$SELECT up_to::timestamp, rows
             FROM cod3_replay('monthly', 'at', %L, step_rows => %s, fields => %L)$$, size, step_rows, fields),
    format($$SELECT up_to::timestamp, (SELECT count(*) FROM monthly WHERE at > up_to::timestamp - %L::interval
                                                                       AND at <= up_to::timestamp)
             FROM cod3_replay('monthly', 'at', step_rows => %s, fields => '{a}')$$, size, step_rows),
    concat_ws(', ', size, step_rows, fields))
FROM unnest('{1 month, 1 month 5 hours}'::interval[]) AS size, unnest('{1, 5}'::int[]) AS step_rows,
     unnest(ARRAY['{a,b}', '{a,doc}']) AS fields;

SET cod3.max_memory = '2MB';
SELECT is(count(*), 60000::bigint, 'memory follows the window') FROM cod3_replay('long', 'n', window_rows => 100);
SELECT is(array_agg(rows), '{100,100}', 'in long steps too')
FROM cod3_replay('long', 'n', window_rows => 100, step_rows => 30000, fields => '{a}');
SELECT refuses($$SELECT count(*) FROM cod3_replay('long', 'n', window_rows => 50000)$$, '54000', 'and is limited');

SELECT * FROM finish();
