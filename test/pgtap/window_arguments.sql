-- What windows refuse, how they follow changes of settings, and who may see through them.
\ir helpers/monitor.sql
SELECT plan(46);

CREATE TABLE t (n int, at timestamptz, label text COLLATE "C", place point, doc json, a int, b int);
INSERT INTO t SELECT n, to_timestamp(n * 60), chr(96 + n), NULL, json_build_object('at', n * 60), n % 2, n / 7
FROM generate_series(1, 9) AS n;

SELECT refuses(format($$SELECT cod3_%s('t', %s)$$, name, arguments), code, format('%s: %s', name, arguments))
FROM unnest('{attach,replay}'::text[]) AS name, (VALUES
    ($$window_by => NULL, window_size => '1 hour'$$, '22023'),
    ($$window_by => NULL, window_rows => 5$$, '22023'),
    ($$window_by => 'at', window_size => '1 hour', window_rows => 5$$, '22023'),
    ($$window_by => 'at', window_size => '0'$$, '22023'),
    ($$window_by => 'at', window_size => '-1 s'$$, '22023'),
    ($$window_by => 'at', window_size => '100000 years'$$, '22023'),
    ($$window_by => 'at', window_rows => 0$$, '22023'),
    ($$window_by => 'at', window_rows => -1$$, '22023'),
    ($$window_by => 'n', window_size => '1 hour'$$, '22023'),
    ($$window_by => 'label', window_size => '1 hour'$$, '22023'),
    ($$window_by => 'place', window_rows => 5$$, '22023'),
    ($$window_by => 'doc.items[*].at', window_rows => 5$$, '22023'),
    ($$window_by => 'att', window_rows => 5$$, '42703')) AS v(arguments, code);
SELECT refuses(format($$SELECT cod3_attach('t', %s)$$, arguments), '22023', arguments)
FROM unnest(ARRAY[$$window_by => 'at'$$, $$window_end => 'latest'$$,
                  $$window_by => 'at', window_size => '1 hour', window_end => 'last'$$]) AS arguments;

SELECT cod3_attach('t', fields => '{a,b}', window_by => 'label', window_rows => 3) \gset
SELECT monitor_matches('t', 'a window by text', 'SELECT a, b FROM t WHERE n > 6');
SELECT is((synced('t')).unreadable_rows, 0::bigint, 'a column has no unreadable values');
SELECT cod3_alter('t', window_rows => 9223372036854775807) \gset
SELECT monitor_matches('t', 'the largest count', 'SELECT a, b FROM t');
SELECT cod3_alter('t', reset => '{window_rows}', window_by => 'doc.at', window_size => '2 min', window_end => 'latest') \gset
SELECT monitor_matches('t', 'a window by a path in json', 'SELECT a, b FROM t WHERE n > 7');
ALTER TABLE t RENAME doc TO "the doc";
SELECT monitor_matches('t', 'whose column is renamed', 'SELECT a, b FROM t WHERE n > 7');
SELECT cod3_alter('t', reset => '{window_by}') \gset
SELECT monitor_matches('t', 'no window', 'SELECT a, b FROM t');
SELECT is((synced('t')).unreadable_rows, NULL, 'and so no count of unreadable rows');

CREATE ROLE window_reader;
GRANT SELECT (a, b) ON t TO window_reader;
SELECT cod3_alter('t', window_by => 'n', window_rows => 3) \gset
SET ROLE window_reader;
SELECT refuses($$SELECT cod3_fds('t')$$, '42501', 'a reader needs the window''s column');
SELECT refuses($$SELECT cod3_replay('t', 'n', fields => '{a,b}')$$, '42501', 'in a replay too');
RESET ROLE;
GRANT SELECT ON t TO window_reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON t USING (n <= 7);
SET ROLE window_reader;
SELECT fds_match($$cod3_fds('t', wait => false)$$, 'SELECT a, b FROM t WHERE n > 4',
                 'under row security the window is of the visible rows');
SELECT is(max(up_to), '7', 'and so is a replay') FROM cod3_replay('t', 'n', fields => '{a,b}');
RESET ROLE;

ALTER TABLE t DROP COLUMN n CASCADE;
SELECT refuses($$SELECT cod3_sync('t')$$, '42703', 'a monitor fails without its window''s column');

DROP TABLE t;
DROP ROLE window_reader;
SELECT * FROM finish();
