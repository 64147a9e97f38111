-- Windows on columns of text and numbers, and on times that only their whole field explains.
\ir helpers/monitor.sql
SELECT plan(82);
SET client_min_messages = error;
SET DateStyle = 'SQL, MDY';
SET TimeZone = 'Asia/Kolkata';

-- Thirty days of rows, six hours apart.
CREATE TABLE instants AS
SELECT n, timestamp '2024-04-25' + n * interval '6 hours' AS t FROM generate_series(1, 120) AS n;

CREATE TABLE forms (type text, spelling text, format text);
INSERT INTO forms VALUES
    ('text', $$to_char(t, 'YYYY-MM-DD HH24:MI')$$, NULL),
    ('varchar(40)', $$to_char(t, 'FMMon FMDD, YYYY HH12:MI AM')$$, NULL),
    ('char(40)', $$to_char(t, 'DD-MON-YY HH24.MI.SS')$$, NULL),
    ('text', $$to_char(t, CASE n % 2 WHEN 0 THEN 'YYYYMMDDHH24MISS' ELSE 'YYYY-MM-DD"T"HH24:MI' END)$$, NULL),
    ('text', $$to_char(t, 'DD/MM/YYYY HH24:MI')$$, 'day first'),
    ('text', $$to_char(t, 'FMMM/FMDD/YYYY HH12:MI AM')$$, 'month first'),
    ('jsonb', $$to_jsonb(to_char(t, 'DD.MM.YYYY HH24:MI'))$$, 'day first'),
    ('int', $$to_char(t, 'YYYYMMDDHH24')$$, 'compact'),
    ('jsonb', $$to_char(t, 'YYYYMMDDHH24')$$, 'compact'),
    ('bigint', $$to_char(t, 'YYYYMMDDHH24MI')$$, NULL),
    ('int', 'extract(epoch FROM t)', NULL),
    ('float8', 'extract(epoch FROM t) + 0.25', NULL),
    ('numeric', 'extract(epoch FROM t) * 1e6', NULL),
    ('bigint', 'extract(epoch FROM t) * 1e9', NULL);

CREATE FUNCTION test_form(form forms) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format(statement, form.type, form.spelling, form.format, form.type || ' ' || form.spelling)
    FROM unnest(ARRAY[
        'DROP TABLE IF EXISTS t',
        'CREATE TABLE t AS SELECT n, (%2$s)::%1$s AS at FROM instants ORDER BY md5(n::text)',
        $q$SELECT is(array(SELECT rows FROM cod3_replay('t', 'at', '2 days')),
                     array(SELECT least(n, 8)::bigint FROM instants ORDER BY n), 'a replay by time of ' || %4$L)$q$,
        $q$SELECT is(array(SELECT up_to FROM cod3_replay('t', 'at', window_rows => 3)),
                     array(SELECT CASE WHEN %1$L = 'jsonb' THEN to_jsonb(at) #>> '{}' ELSE concat(at) END FROM t ORDER BY n),
                     'its order by count')$q$,
        $q$SELECT cod3_attach('t', window_by => 'at', window_size => '2 days', window_end => 'latest', slide => '1 day')$q$,
        $q$SELECT cod3_sync('t')$q$,
        'DELETE FROM t WHERE n > 100',
        $q$SELECT is((SELECT (rows, unreadable_rows, settings ->> 'window_format') FROM synced('t', 'default')),
                     (8::bigint, 0::bigint, %3$L::text), 'a monitor, after a refill')$q$,
        $q$SELECT is(sum(rows), 5::numeric, 'and its panes') FROM cod3_panes('t') WHERE in_window$q$]) AS statement
$$;
SELECT test_form(forms) FROM forms \gexec

-- What a count orders by stays the column itself, unless that would be the wrong order of times.
CREATE TABLE keys AS SELECT 20240520 + n AS id, (n * 7)::text COLLATE "C" AS code, 202405010050 + n AS serial FROM instants;
ALTER TABLE keys ADD doc jsonb;
UPDATE keys SET doc = jsonb_build_object('id', id, 'serial', serial::text);
SELECT is(array(SELECT up_to FROM cod3_replay('keys', by, window_rows => 2)), expected, by || ' keeps its order')
FROM (VALUES ('id', array(SELECT id::text FROM keys ORDER BY id)), ('doc.id', array(SELECT id::text FROM keys ORDER BY id)),
             ('code', array(SELECT code COLLATE "default" FROM keys ORDER BY keys.code)),
             ('doc.serial', array(SELECT serial::text FROM keys ORDER BY serial))) AS v(by, expected);

SELECT refuses($$SELECT cod3_replay('instants', 'n', '1 min')$$, '22023', 'small numbers are not taken for times');
SELECT is(max(rows), 60::bigint, 'unless a format says so') FROM cod3_replay('instants', 'n', '1 min', window_format => 'any');
CREATE TABLE reals AS SELECT n::real FROM instants;
SELECT refuses($$SELECT cod3_replay('reals', 'n', window_format => 'compact')$$, '22023', 'other types have no format');
SELECT refuses($$SELECT cod3_replay('keys', 'id', '1 min', window_format => 'DMY')$$, '22023', 'an unknown format');
SELECT refuses($$SELECT cod3_attach('keys', window_format => 'compact')$$, '22023', 'a format without a window');

-- Doubt is counted and named, and a format ends it.
CREATE TABLE sales (sold text, paid text);
CREATE INDEX by_day ON sales (cod3_to_timestamptz(sold, 'day first'));
INSERT INTO sales VALUES ('01/02/2024'), ('02/03/2024'), ('03/02/2024');
SELECT cod3_attach('sales', window_by => 'sold', window_size => '10 days', window_end => 'latest') \gset
CREATE VIEW status AS SELECT rows, unreadable_rows, unreadable_cause, settings FROM synced('sales', 'default');
SELECT ok(rows = 0 AND unreadable_rows = 3 AND unreadable_cause ~ 'day first', 'an order is never guessed') FROM status;
SELECT cod3_alter('sales', window_format => 'day first') \gset
SELECT ok(rows = 1 AND unreadable_rows = 0 AND unreadable_cause IS NULL, 'a format gives it') FROM status;
INSERT INTO sales VALUES ('03/25/2024');
SELECT ok(unreadable_rows = 1 AND unreadable_cause ~ 'not in the format', 'a date in the other order is counted') FROM status;
INSERT INTO sales VALUES ('2024-03-01 10:00 IST');
SELECT ok(unreadable_rows = 2 AND unreadable_cause ~ 'zone', 'and so is an ambiguous zone') FROM status;

BEGIN;
SET LOCAL enable_seqscan = off;
SELECT count(*) FROM cod3_replay('sales', 'sold', '1 day', window_format => 'day first') \gset
SELECT cmp_ok(pg_stat_get_xact_numscans('by_day'::regclass), '>', 0::bigint, 'an index on the key serves');
COMMIT;

SELECT cod3_alter('sales', window_by => 'sold') \gset
SELECT ok(settings ? 'window_format', 'a format stays with its field') FROM status;
SELECT cod3_alter('sales', window_by => 'paid') \gset
SELECT ok(NOT settings ? 'window_format', 'and does not pass to another') FROM status;

CREATE TABLE logs AS SELECT to_char(t, 'YY/MM/DD HH24:MI') AS at FROM instants;
SELECT is_empty($$SELECT * FROM cod3_replay('logs', 'at', '1 day')$$, 'a short year may come first, so nothing is chosen');
SELECT cod3_attach('logs', window_by => 'at', window_size => '1 day') \gset
SELECT matches(unreadable_cause, 'year first', 'and the status says so') FROM synced('logs', 'default');
CREATE TABLE marked AS SELECT CASE WHEN n % 40 = 0 THEN 'N/A' ELSE to_char(t, 'YYYY-MM-DD HH24:MI') END AS at FROM instants;
SELECT is(up_to, '2024-05-24 18:00', 'a marker is not the newest of times that are otherwise in order')
FROM cod3_replay('marked', 'at', window_rows => 1) ORDER BY step DESC LIMIT 1;
CREATE TABLE syslog AS SELECT to_char(t, 'Mon DD HH24:MI:SS') AS at FROM instants;
SELECT refuses($$SELECT cod3_replay('syslog', 'at', '1 day')$$, '22023', 'times without a year have no length');
CREATE TABLE expiries AS SELECT jsonb_build_object('at', 2024050050 + n) AS doc FROM instants;
SELECT is(count(*), 120::bigint, 'epochs of 2034 are told from hours by their neighbours')
FROM cod3_replay('expiries', 'doc.at', '1 min');

CREATE TABLE births AS
SELECT to_timestamp(n * 1e7 - 2.001e8) AS born, (n * 1e10 - 2.001e11)::bigint AS millis,
       jsonb_build_object('$date', jsonb_build_object('$numberLong', (n * 1e10 - 2.001e11)::bigint::text)) AS doc FROM instants;
SELECT is(array(SELECT rows FROM cod3_replay('births', by, '1 year')), array(SELECT rows FROM cod3_replay('births', 'born', '1 year')),
          'milliseconds around 1970 are told by their neighbours in ' || by)
FROM unnest(ARRAY['millis', 'doc."$date"."$numberLong"']) AS by;
DELETE FROM births WHERE millis < 1e11;
SELECT cod3_attach('births', window_by => 'millis', window_rows => 1, window_format => 'epoch milliseconds') \gset
SELECT matches(unreadable_cause, 'of any year', 'a unit alone leaves out early years, and says so') FROM synced('births', 'default');
CREATE TABLE units AS SELECT (extract(epoch FROM t) * CASE n % 3 WHEN 0 THEN 1 ELSE 1000 END)::bigint AS at FROM instants;
INSERT INTO units VALUES (99999999999);
SELECT is(count(*) FILTER (WHERE rows = 8), 113::bigint, 'but seconds among them stay seconds') FROM cod3_replay('units', 'at', '2 days');

CREATE TABLE converted AS SELECT to_char(t, 'MM/DD/YYYY HH24:MI') AS at FROM instants;
SELECT cod3_attach('converted', window_by => 'at', window_size => '2 days', window_end => 'latest') \gset
ALTER TABLE converted ALTER at TYPE timestamp USING at::timestamp;
SELECT is(rows, 8::bigint, 'a monitor outlasts the conversion of its column') FROM synced('converted', 'default');

SELECT * FROM finish();
