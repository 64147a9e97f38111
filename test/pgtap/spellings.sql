-- What strings spell: to windows, to cod3_schema, and to the server's own parsers.
\ir helpers/spellings.sql
SET timezone = UTC;
SET jit = off;
SELECT plan(10);

CREATE TABLE readings AS
SELECT string COLLATE "C", hidden_type, cod3_time(to_jsonb(string)) AS instant, cod3_ordinal(to_jsonb(string)) AS ordinal
FROM generate_series(0, 14) AS batch,
     hidden_types(array(SELECT spelling(batch * 1000 + i) FROM generate_series(1, 1000) AS i));

-- Users index these two functions.  The digests are of what release 0.1.0 gives.
SELECT is(count(instant) || ' ' || md5(string_agg(concat(string, '=', extract(epoch FROM instant)), '|' ORDER BY string)),
          '2105 1cae5daaea68eb138ff091975dbee226', 'cod3_time gives what it always has') FROM readings;
SELECT is(count(ordinal) || ' ' || md5(string_agg(concat(string, '=', ordinal), '|' ORDER BY string)),
          '10439 e7fc9f1e190c1ef17b8a9d741ad46ba8', 'so does cod3_ordinal') FROM readings;
SELECT is(count(hidden_type) || ' ' || md5(string_agg(concat(string, '=', hidden_type), '|' ORDER BY string)),
          '3458 9747dc0b687ed81618c0a1d8cd00638e', 'and hidden types are as they were') FROM readings;

SELECT results_eq($$SELECT count(string::numeric) > 300 FROM readings WHERE hidden_type IN ('integer', 'float')$$,
                  'VALUES (true)', 'every hidden number can be cast');
SELECT is_empty($$SELECT string FROM readings WHERE string ~ '^[ \t\r\n]*[-+]?(0|[1-9][0-9]*)[ \t\r\n]*$'
                                                    <> (hidden_type IS NOT DISTINCT FROM 'integer')$$,
                'the hidden integers are those of a regular expression');

-- Random times, written by the server.  Some forms suit only windows, and some only hidden types.
SELECT setseed(0.14) \gset
CREATE TABLE written AS
SELECT form, is_definite, hidden, to_char(instant, form) AS string,
       CASE WHEN form ~ 'HH' THEN instant ELSE date_trunc('day', instant) END AS instant
FROM (SELECT to_timestamp(floor(random() * 4e9)) AS instant FROM generate_series(1, 80)) AS instants, (VALUES
    ('YYYY-MM-DD', true, 'date'), ('FMMonth FMDDth, YYYY', true, 'date'), ('DD-MON-YYYY', true, 'date'),
    ('YYYY-MM-DD"T"HH24:MI:SS"Z"', true, 'timestamp'), ('YYYYMMDD"T"HH24MISS', true, 'timestamp'),
    ('Dy Mon DD HH24:MI:SS +0000 YYYY', true, 'timestamp'), ('YYYY/FMMM/FMDD FMHH12:MI:SS AM', true, 'timestamp'),
    ('YYYY-MM-DD_HH24MISS', true, NULL), ('DD.MM.YYYY', false, 'date'), ('FMMM/FMDD/YY', false, 'date'),
    ('DD-Mon-YY HH24:MI', false, 'timestamp'), ('YYYY-MM-DD HH24:MI "EST"', false, 'timestamp')
) AS forms(form, is_definite, hidden);
SELECT is_empty('SELECT string FROM written WHERE is_definite AND cod3_time(to_jsonb(string)) IS DISTINCT FROM instant',
                'a definite time comes back');
SELECT is_empty('SELECT string FROM written WHERE NOT is_definite AND cod3_time(to_jsonb(string)) IS NOT NULL',
                'no other is guessed');
SELECT is_empty('SELECT string FROM written WHERE NOT is_definite AND cod3_ordinal(to_jsonb(string)) IS NOT NULL',
                'or sorted as text');
SELECT bag_eq('SELECT * FROM hidden_types(array(SELECT string FROM written))', 'SELECT string, hidden FROM written',
              'a customary time has a hidden type');
SELECT is((SELECT count(*)::int FROM written), 960, 'all of those were written');

SELECT * FROM finish();
