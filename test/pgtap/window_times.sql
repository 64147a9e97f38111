-- How windows read times, whatever the settings, and what they make of odd ones.
\ir helpers/monitor.sql
SELECT plan(185);

-- The worker gets these settings too.
SELECT format('ALTER DATABASE %I SET %s', current_database(), setting), 'SET ' || setting
FROM unnest(ARRAY[$$TimeZone = 'Asia/Kolkata'$$, $$DateStyle = 'SQL, DMY'$$,
                  $$IntervalStyle = 'sql_standard'$$]) AS setting \gexec

CREATE TABLE spellings AS
SELECT instant::timestamptz, jsonb_array_elements(list::jsonb) AS value FROM (VALUES
    ('2024-05-01 10:30Z', '["2024-05-01T10:30:00Z", "2024-05-01t10:30:00z", "2024-05-01 10:30:00",
        "2024-05-01T10:30", "2024-05-01T12:30:00+02:00", "2024-05-01 12:30:00 +0200", "2024-05-01 05:30:00-05",
        "2024-05-01T16:15:00+05:45", "2024-04-30T23:30:00-11:00", "2024-05-01 10:30:00 UTC",
        "2024-05-01 12:30:00 GMT+2", "2024-05-01T12:30:00+02:00[Europe/Rome]", "2024-05-01 12:30:00 +0200 CEST",
        "20240501T103000Z", "20240501103000Z", "2024/5/1 10:30", "2024.05.01 10:30:00.000",
        " 2024-05-01T10:30:00Z\n", 1714559400, 1714559400.0, 1.7145594e9, "1714559400", 1714559400000,
        "1714559400000", {"$date": "2024-05-01T10:30:00Z"}, {"$date": 1714559400000},
        {"$date": {"$numberLong": "1714559400000"}}, {"$numberLong": "1714559400"},
        "Wed, 01 May 2024 10:30:00 GMT", "Wed, 1 May 2024 12:30:00 +0200 (CEST)", "01/May/2024:03:30:00 -0700",
        "Wed May 01 2024 12:30:00 GMT+0200 (Central European Summer Time)", "Wed May  1 10:30:00 2024",
        "Wed May 01 10:30:00 +0000 2024", "Wed May 01 10:30:00 UTC 2024", "May 1, 2024, 10:30:00 AM",
        "Wednesday, May 1st, 2024 at 12:30pm +02:00", "01-MAY-2024 10:30", "2024-May-01 10:30",
        "2024-04-30 11:30 PM -11:00"]'),
    ('2024-05-01 10:30:00.25Z', '["2024-05-01T10:30:00.25Z", "2024-05-01 10:30:00,250",
        "2024-05-01T10:30:00.249999999Z", 1714559400.25, "1714559400.250", 1714559400250]'),
    ('2024-05-01 00:00Z', '["2024-05-01", "2024-05-01Z", "2024-04-30T24:00:00", "2024-05-01+00:00",
        "May 1, 2024", "1st of May 2024", "2024-05-01 12:00 AM"]'),
    ('2023-09-30 00:00Z', '["30 Sept. 2023", "30 september 2023"]'),
    ('2024-02-29 05:00Z', '["2024-02-29-05:00"]'),
    ('1969-12-31 23:59:59Z', '[-1, "-1", {"$date": -1000}]')) AS v(instant, list);

SELECT is(cod3_time(value), instant, 'the time ' || value::text) FROM spellings;
SELECT is(cod3_ordinal(value), to_jsonb(extract(epoch FROM instant)), 'the ordinal of ' || value::text) FROM spellings;
SELECT is(cod3_time(value), '2024-05-01 10:30Z', value::text || ' is not milliseconds')
FROM jsonb_array_elements('[20240501103000, "20240501103000"]') AS value;

SELECT ok(cod3_time(value) IS NULL AND cod3_ordinal(value) IS NULL, value::text || ' is unreadable')
FROM jsonb_array_elements('["03/04/2024", "3.4.2024 10:30", "03/04/24", "May 1", "May 2024", "31/04/2024",
    "01 May 24 1030", "May 1 10:30:00", "30 Feb 2024", "Wed May 01 10:30:00 IST 2024", "1 May 20245", "1-May-2024-12",
    "2024-05-01 10:30 CST", "2024-05-01 13:30 PM", "2024-05-01 00:30 AM", "2024-05-01T25:00:00",
    "2024-05-01T10:30:00+99:00", {"$date": "soon"}, true, null, [1714559400], {"at": 1}]') AS value;
SELECT ok(cod3_time(value) IS NULL AND cod3_ordinal(value) = value, value::text || ' has an order, but is no time')
FROM jsonb_array_elements('["", "now", "infinity", "2023-02-29", "20240501-0001", "2024-05-01-12", "1.2.10",
    "01HWR8Z5MAR0", "Market 7", "Mar7 1", "1 2 2024", "二〇二四", -1e19, 1e300]') AS value;

SELECT setseed(0.4);
SELECT is_empty($$
    SELECT spelling
    FROM (SELECT to_timestamp(floor(random() * 4e9)) AS instant FROM generate_series(1, 500)) AS instants,
         unnest(ARRAY['Dy, DD Mon YYYY HH24:MI:SS "GMT"', 'DD/Mon/YYYY:HH24:MI:SS +0000', 'Dy Mon FMDD HH24:MI:SS YYYY',
                      'FMDay, FMMonth FMDDth, YYYY FMHH12:MI:SS AM', 'YYYY-MM-DD HH12:MI:SSam', 'YYYYMMDDHH24MISS']) AS form,
         to_char(instant AT TIME ZONE 'UTC', form) AS spelling
    WHERE cod3_time(to_jsonb(spelling)) IS DISTINCT FROM instant$$, 'random times come back from to_char');

-- The same rows in every spelling make the same windows.
CREATE TABLE events (doc jsonb);
INSERT INTO events SELECT jsonb_build_object('at', value) FROM spellings;
SELECT cod3_attach('events', 'time', window_by => 'doc.at', window_size => '10 hours 30 min', window_end => 'latest'),
       cod3_attach('events', 'count', window_by => 'doc.at', window_rows => 7) \gset
CREATE VIEW figures AS
SELECT m.rows, m.unreadable_rows, m.unreadable_example
FROM unnest('{time,count}'::text[]) AS name, synced('events', name) AS m;
SELECT count(*) AS late FROM spellings WHERE instant >= '2024-05-01 10:30Z' \gset
PREPARE expected(bigint, text) AS SELECT :late::bigint, $1, $2 FROM generate_series(1, 2);
SELECT results_eq('TABLE figures', 'EXECUTE expected(0, NULL)', 'every spelling is in its place after a build');
DELETE FROM events;
INSERT INTO events SELECT jsonb_build_object('at', value) FROM spellings;
SELECT results_eq('TABLE figures', 'EXECUTE expected(0, NULL)', 'and as a change');

INSERT INTO events VALUES ('{"at": "03/04/2024"}'), ('{"at": null}'), ('{}'), (NULL), ('7');
SELECT results_eq('TABLE figures', $$EXECUTE expected(1, '"03/04/2024"')$$,
                  'an ambiguous time is outside and counted, and a missing one only outside');
INSERT INTO events VALUES ('{"at": false}');
SELECT results_eq('TABLE figures', $$EXECUTE expected(2, 'false')$$, 'the example is the newest');
DELETE FROM events WHERE doc -> 'at' = 'false';
SELECT results_eq('TABLE figures', $$EXECUTE expected(1, '"03/04/2024"')$$, 'and goes with its row');
SET client_min_messages = error;
SELECT cod3_alter('events', 'time', max_lhs => 1), cod3_alter('events', 'count', max_lhs => 1) \gset
SELECT results_eq('TABLE figures', $$EXECUTE expected(1, '"03/04/2024"')$$, 'a build counts such rows too');
UPDATE events SET doc = '{"at": "2024-04-03"}' WHERE doc ->> 'at' = '03/04/2024';
SELECT results_eq('TABLE figures', 'EXECUTE expected(0, NULL)', 'a corrected row is no longer counted');

-- The statements of two tests: the worker and a direct computation both have just these rows in a window.
CREATE FUNCTION window_is(type text, size interval, times text[], inside int[], description text)
RETURNS SETOF text LANGUAGE sql AS $$
    SELECT unnest(ARRAY[
        'DROP TABLE IF EXISTS t',
        format('CREATE TABLE t AS SELECT at::%s, jsonb_build_object(''row'' || n, 1) AS doc
                FROM unnest(%L::text[]) WITH ORDINALITY AS u(at, n)', type, times),
        format($q$SELECT cod3_attach('t', fields => '{doc}', window_by => 'at', window_size => %L,
                                          window_end => 'latest')$q$, size),
        $q$SELECT cod3_sync('t')$q$,
        format(test, 'false', inside, description),
        'BEGIN ISOLATION LEVEL REPEATABLE READ',
        format(test, 'true', inside, description || ', computed directly'),
        'COMMIT'])
    FROM (VALUES ($q$SELECT is(array(SELECT DISTINCT substr(field, 8)::int
                                     FROM cod3_fds('t', wait => %s), unnest(lhs || rhs) AS field ORDER BY 1),
                               %L, %L)$q$)) AS v(test)
$$;

SELECT window_is('timestamptz', '1 hour', '{2024-05-01 09:00Z, 2024-05-01 09:00:00.000001Z, 2024-05-01 10:00Z}',
                 '{2,3}', 'the start is outside') \gexec
SELECT window_is('timestamp', '1 hour', '{2024-05-01 09:00, 2024-05-01 09:01, 2024-05-01 10:00}',
                 '{2,3}', 'a timestamp') \gexec
SELECT window_is('date', '36 hours', '{2024-04-29, 2024-04-30, 2024-05-01, 5000000-01-01, -infinity}',
                 '{2,3,4}', 'a date') \gexec
SELECT window_is('timestamptz', '1 hour', '{2024-05-01 08:00Z, 2024-05-01 10:00Z, 2099-01-01Z}',
                 '{2,3}', 'a row dated 2099 is inside, and is not the latest') \gexec
SELECT window_is('timestamptz', '1 hour', '{-infinity, 2024-05-01 10:00Z, infinity, NULL}',
                 '{2,3}', 'so is infinity') \gexec
SELECT window_is('timestamptz', '1 hour', '{2098-01-01Z, 2099-01-01Z, -infinity}',
                 '{1,2}', 'only rows far ahead') \gexec
SELECT window_is('timestamptz', '1000 years', '{4713-01-01Z BC, 4700-01-01Z BC}',
                 '{1,2}', 'the start of the calendar') \gexec
SELECT window_is('timestamptz', '1 month', '{2024-02-29Z, 2024-03-01Z, 2024-03-31Z}', '{2,3}', 'a month') \gexec
CREATE TABLE odd (at timestamptz);
SELECT refuses($$SELECT cod3_attach('odd', window_by => 'at', window_size => '1 mon -29 days')$$, '22023',
               'a size that can come to less than nothing');

SET TimeZone = 'Europe/Rome';
SELECT window_is('timestamptz', '1 day', '{2024-03-30 11:00Z, 2024-03-30 12:30Z, 2024-03-31 12:00Z}',
                 '{2,3}', 'a day has 24 hours when clocks go forward') \gexec
SELECT window_is('timestamptz', '1 day', '{2024-10-26 11:30Z, 2024-10-26 12:30Z, 2024-10-27 12:00Z}',
                 '{2,3}', 'and when they go back') \gexec

SELECT * FROM finish();
