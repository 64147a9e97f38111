-- The overseer's settings, clock, memory and privileges.
\ir helpers/overseer.sql
SET timezone = UTC;
SELECT plan(50);

CREATE TABLE t (doc jsonb, secret text);
SELECT refuses($$SELECT cod3_attach('t', slide => '1 minute')$$, '22023', 'a slide needs a window', 'window_size');
SELECT refuses($$SELECT cod3_attach('t', slide => '1 minute', window_by => 'doc.at', window_rows => 5)$$, '22023',
               'by time', 'window_size');
SELECT oversee('t');
SELECT refuses(format('SELECT cod3_alter(''t'', %s)', arguments), code, arguments, hint) FROM (VALUES
    ($$slide => '2 minutes'$$, '22023', 'multiple'),
    ($$slide => '6 minutes'$$, '22023', 'multiple'),
    ($$window_size => '90 seconds'$$, '22023', 'multiple'),
    ($$slide => '0'$$, '22023', 'positive'),
    ($$slide => '-1 minute'$$, '22023', 'positive'),
    ($$slide => '2000000000 days'$$, '22023', 'positive'),
    ($$slide => '1 month', window_size => '1 year'$$, '22023', 'days'),
    ($$slide => '1 millisecond'$$, '54000', 'Lengthen'),
    ($$reset => '{window_by}'$$, '22023', 'reset "slide"'),
    ($$alpha => 1.1$$, '22023', '.'),
    ($$alpha => 'NaN'$$, '22023', '.'),
    ($$state_capacity => -0.1$$, '22023', '.'),
    ($$group_size => 0$$, '22023', '.'),
    ($$group_size => 9$$, '54000', 'Lower'),
    ($$time_budget => '0'$$, '22023', 'positive'),
    ($$mandatory => '{doc.a}', hidden => '{doc.a}'$$, '22023', 'Take it out'),
    ($$mandatory => '{doc.a.b}', hidden => '{doc.a}'$$, '22023', 'Take it out'),
    ($$mandatory => '{doc.a,doc.b,doc.c}'$$, '22023', 'Raise'),
    ($$mandatory => '{doc.at}'$$, '22023', 'Take it out'),
    ($$mandatory => '{"doc.a[*]"}'$$, '22023', 'array'),
    ($$mandatory => '{secret}', exclude => '{secret}'$$, '42703', 'Take it out'),
    ($$hidden => '{secrt}'$$, '42703', 'secret')) cases (arguments, code, hint);
SELECT lives_ok($$SELECT cod3_alter('t', mandatory => '{doc.ab,doc.ab,doc.c}', hidden => '{doc.a}')$$,
                'a repeated name counts once, and a longer key is not inside a shorter');
INSERT INTO t VALUES (jsonb_build_object('at', minute(0), 'ab', E'it''s "5"\n'), 's');
SELECT is(group_values, jsonb_build_object('doc.ab', E'it''s "5"\n', 'doc.c', NULL), 'a mandatory field need not occur')
FROM cod3_summary('t');
SELECT refuses($$SELECT * FROM cod3_profile(NULL)$$, '22023', 'a relation is required');
SELECT refuses($$SELECT * FROM cod3_afds('t', min_strength => 2)$$, '22023', 'min_strength is a share');
SELECT refuses($$SELECT * FROM cod3_support('t', as_of => minute(-1))$$, '22023', 'nothing is recorded before the first slide', 'pane_start');
SELECT refuses($$SELECT * FROM cod3_support('pg_am', as_of => now())$$, '55000', 'or without a monitor', 'slide');

-- Privileges.
INSERT INTO t VALUES (jsonb_build_object('at', minute(1), 'ab', 'open'), NULL);
SELECT cod3_sync('t'), cod3_alter('t', exclude => '{secret}');
SELECT cod3_sync('t');
BEGIN;
CREATE ROLE overseer_reader;
GRANT SELECT (doc) ON t TO overseer_reader;
SET ROLE overseer_reader;
SELECT lives_ok($$SELECT * FROM cod3_summary('t')$$, 'reading needs SELECT on the monitor''s columns');
SELECT refuses($$SELECT * FROM cod3_summary('t', as_of => minute(0))$$, '42501', 'and on those that a past slide covered');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY open ON t USING (doc->>'ab' = 'open');
SET ROLE overseer_reader;
SELECT results_eq($$SELECT group_values->>'doc.ab' FROM cod3_summary('t')$$, $$VALUES ('open')$$,
                  'under row security, only visible rows count');
SELECT refuses($$SELECT * FROM cod3_profile('t', as_of => minute(1))$$, '42501', 'and past slides are closed');
RESET ROLE;
REVOKE SELECT (doc) ON t FROM overseer_reader;
SET ROLE overseer_reader;
SELECT refuses($$SELECT cod3_cluster_of('t', '{}')$$, '42501', 'cod3_cluster_of needs the privilege too');
RESET ROLE;
DROP ROLE overseer_reader;
ALTER TABLE t DISABLE ROW LEVEL SECURITY;
COMMIT;

SELECT cod3_alter('t', reset => '{slide}');
SELECT cod3_sync('t');
SELECT is_empty('TABLE cod3.slide', 'without a slide, the records go');
SELECT is(sum(rows), 2::numeric, 'and the window is one pane') FROM cod3_summary('t');
DROP TABLE t;

-- A window that ends now.
CREATE TABLE live (at timestamptz, kind text);
INSERT INTO live VALUES (now() - interval '3 days', 'old'), (now() + interval '3 days', 'future'), ('infinity', 'never');
SELECT cod3_attach('live', window_by => 'at', window_size => '100 ms', slide => '50 ms', fds => false);
SELECT results_eq($$SELECT rows::int, pane_end - pane_start FROM cod3_panes('live') WHERE in_window$$,
                  $$VALUES (0, interval '50 ms'), (0, '50 ms')$$, 'empty panes are listed');
SELECT is_empty($$SELECT FROM cod3_profile('live') UNION ALL SELECT FROM cod3_summary('live')$$, 'and say nothing');
INSERT INTO live SELECT clock_timestamp() + n * interval '25 ms', 'soon' FROM generate_series(40, 4000) n;
SELECT eventually($$SELECT rows = 4 FROM cod3_monitors$$, 'rows from the future enter the window without a write');
DELETE FROM live WHERE at > clock_timestamp();
SELECT eventually($$SELECT rows = 0 AND fields = 2 FROM cod3_monitors$$, 'and leave it');
SELECT pg_sleep(0.1), cod3_sync('live') FROM generate_series(1, 5);
SELECT is(count(*), 2::bigint, 'a run of empty slides is filed once') FROM cod3_slides('live')
WHERE pane_start > (SELECT max(pane_start) FROM cod3_slides('live') WHERE window_rows > 0);
DROP TABLE live;

CREATE TABLE days (day date, kind text);
INSERT INTO days VALUES ('1969-12-24', 'a'), ('1969-12-31', 'b'), ('-infinity', 'c'), ('5000000-01-01', 'd');
SELECT cod3_attach('days', window_by => 'day', window_size => '14 days', slide => '7 days', window_end => 'latest', filter => $$kind <> 'a'$$);
SELECT results_eq($$SELECT pane_start, rows::int FROM cod3_panes('days')$$,
                  $$VALUES (timestamptz '1969-12-18', 0), ('1969-12-25', 1)$$, 'panes count from the Unix epoch, backwards too');
DROP TABLE days;

-- Memory.
CREATE TABLE stream (doc jsonb);
SELECT oversee('stream');
CREATE FUNCTION feed(first int, copies int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO stream SELECT jsonb_build_object('at', minute(pane), 'id', 'id' || n, 'a', 'a' || n % 7, 'b', 'b' || n % 5,
                                                 'c', 'c' || n % 11, 'x', n)
    FROM generate_series(first, first + 4) pane, generate_series(1, copies) n;
$$;
SELECT feed(0, 1000);
SELECT memory_bytes AS small FROM synced('stream') \gset
SELECT feed(5, 10000);
SELECT cmp_ok(memory_bytes, '<', (:small * 1.2)::bigint, 'ten times the rows add little memory') FROM synced('stream');

DO $$
BEGIN
    FOR pane IN 10..39 LOOP
        INSERT INTO stream SELECT jsonb_build_object('at', minute(pane), 'key' || pane || '_' || n, n) FROM generate_series(1, 400) n;
        COMMIT;
        PERFORM cod3_sync('stream');
    END LOOP;
END $$;
SELECT results_eq($$SELECT fields, rebuilds::int FROM synced('stream')$$, 'VALUES (1201, 1)',
                  'keys that come and go leave nothing behind');
DO $$
BEGIN
    FOR pane IN 40..69 LOOP
        INSERT INTO stream SELECT jsonb_object_agg(repeat('k', 100) || pane || '_' || n, NULL::int) || jsonb_build_object('at', minute(pane))
        FROM generate_series(1, 3000) n;
        COMMIT;
        PERFORM cod3_sync('stream');
    END LOOP;
END $$;
SELECT cmp_ok(memory_bytes, '<', :small::bigint * 3, 'nor do keys that only ever hold nulls') FROM synced('stream');
INSERT INTO stream SELECT jsonb_build_object('at', minute(70), 'key' || n, n) FROM generate_series(1, 10001) n;
SELECT refuses($$SELECT * FROM cod3_profile('stream')$$, '54000', 'too many at once are refused', 'exclude');

CREATE TABLE handed (at timestamptz, label text);
INSERT INTO handed VALUES (minute(0), 'secret');
SELECT cod3_attach('handed', window_by => 'at', window_size => '1 min', slide => '1 min', window_end => 'latest') \gset
SELECT cod3_sync('handed') \gset
INSERT INTO handed VALUES (minute(5));
SELECT cod3_sync('handed') \gset
ALTER TABLE handed RENAME label TO former;
ALTER TABLE handed ADD label text;
SELECT cod3_alter('handed', exclude => '{former}') \gset
SELECT cod3_sync('handed') \gset
CREATE ROLE cod3_heir;
GRANT SELECT (at, label) ON handed TO cod3_heir;
SET ROLE cod3_heir;
SELECT refuses($$SELECT * FROM cod3_summary('handed', as_of => minute(0))$$, '42501',
               'a past slide is not opened by a column that took over a name');
RESET ROLE;
GRANT SELECT (former) ON handed TO cod3_heir;
SET ROLE cod3_heir;
SELECT is(group_values, '{"label": "secret"}', 'but by the column that it covered')
FROM cod3_summary('handed', as_of => minute(0));
RESET ROLE;
DROP OWNED BY cod3_heir;
DROP ROLE cod3_heir;

CREATE TABLE spelt AS SELECT now() AS at, interval '1 day' AS span, 0.123456789::float8 AS rate;
SELECT cod3_attach('spelt', window_by => 'at', window_size => '2 days', slide => '1 day', mandatory => '{span,rate}') \gset
SET intervalstyle = iso_8601;
SET extra_float_digits = -10;
SELECT group_values AS published FROM cod3_summary('spelt') \gset
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT is(group_values, :'published', 'a computed summary spells values as a published one') FROM cod3_summary('spelt');
COMMIT;

SELECT * FROM finish();
