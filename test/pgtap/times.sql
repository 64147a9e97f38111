-- Which texts and numbers are times, and which instants they name.
\ir helpers/spellings.sql
SELECT plan(66);
SET jit = off;
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Kolkata';
SET timezone_abbreviations = 'Australia';

SELECT is(cod3_time(to_jsonb(spelling)), '2024-05-01 10:30Z', source || ': ' || spelling) FROM (VALUES
    ('Java', 'Wed May 01 12:30:00 CEST 2024'), ('Java', 'Wed May 01 03:30:00 PDT 2024'),
    ('Java', 'Wed May 01 12:30:00 GMT+02:00 2024'), ('Java', '2024-05-01T10:30Z[UTC]'),
    ('Java', '2024-05-01T16:00+05:30[Asia/Kolkata]'), ('Java', E'May 1, 2024, 10:30:00\u202fAM'),
    ('Java', E'Wednesday, May 1, 2024 at 12:30:00\u00a0p.m. GMT+2'),
    ('Go', '2024-05-01 10:30:00 +0000 UTC m=+0.000012345'), ('Go', '2024-05-01 16:00:00 +0530 IST'),
    ('Go', '2024-05-01 13:30:00 +0300 +03 m=-1.5'), ('Go', '2024-05-01 20:30:00 +1000 ChST'),
    ('Go', '2024-05-01T10:30:00.000000001Z'), ('Go', '01 May 24 10:30 UTC'),
    ('Go', 'Wednesday, 01-May-24 10:30:00 UTC'),
    ('.NET', '2024-05-01T12:30:00.0000000+02:00'), ('.NET', '/Date(1714559400000)/'),
    ('.NET', '/Date(1714559400000-0700)/'), ('.NET', '\/Date(1714559400000)\/'),
    ('JavaScript', 'Wed May 01 2024 20:30:00 GMT+1000 (Australian Eastern Standard Time)'),
    ('JavaScript', 'Wed May 01 2024 12:30:00 GMT+0200 (Mitteleuropäische Sommerzeit)'),
    ('Python', '2024-05-01 10:30:00,000'), ('git', 'Wed May 1 12:30:00 2024 +0200'),
    ('date', 'Wed May  1 10:30:00 AM UTC 2024'), ('mail', 'Wed, 1 May 2024 06:30 EDT'), ('mail', '1 May 24 10:30 UT'),
    ('Apache', '[01/May/2024:12:30:00 +0200]'), ('Apache', '[Wed May 01 10:30:00.000000 2024]'),
    ('PostgreSQL', 'Wed May 01 03:30:00 2024 PDT'), ('Oracle', '01-MAY-24 12.30.00.000000 PM +02:00'),
    ('Db2', '2024-05-01-10.30.00.000000'), ('SQL Server', 'May  1 2024 10:30:00:000AM'), ('FIX', '20240501-10:30:00'),
    ('unpadded', '2024-5-1 10:30:0'), ('unpadded', '20240501-9:0:0:000 -0130'),
    ('Japanese', '2024年5月1日 10時30分'), ('Chinese', '2024年05月01日10时30分00秒'), ('Korean', '2024년 5월 1일 10시 30분')
) AS v(source, spelling);

SELECT ok(cod3_time(to_jsonb(spelling)) IS NULL AND cod3_ordinal(to_jsonb(spelling)) IS NULL, spelling || ' is in doubt')
FROM unnest(ARRAY['01/02/2024', '31/01/2024', '2024-05-01 10:30 IST', '2024-05-01 10:30 Europe/Paris',
                  '2024-05-01 10:30 EST+5', 'Wed May 01 10:30:00 CST 2024']) AS spelling;
SELECT is_empty($$SELECT * FROM unnest(ARRAY['2024050110', '202413011030', '20240532', '01052024', '1e9', '10-11-12', '1.2.24',
                                             '2024-05-01 10.30', '2024-05-01 10:3', '2024-05-01 10:30:00 INFO', '/Date(1.5e)/']) AS spelling
                  WHERE cod3_time(to_jsonb(spelling)) IS NOT NULL$$, 'nor are these guessed');

-- One number reads the same however it is stored.
CREATE TABLE numbers AS SELECT number, instant::timestamptz FROM (VALUES
    (20240501, '2024-05-01Z'), (99991231, '9999-12-31Z'), (202405011030, '2024-05-01 10:30Z'),
    (20240501103015.5, '2024-05-01 10:30:15.5Z'), (20240501103015250, '2024-05-01 10:30:15.25Z'),
    (1714559400.0000005, '2024-05-01 10:30:00.000001Z'), (1714559400000001, '2024-05-01 10:30:00.000001Z'),
    (1714559400000001499, '2024-05-01 10:30:00.000001Z'), (2000000000, '2033-05-18 03:33:20Z'), (0, '1970-01-01Z'),
    (-1714559400000, '1915-09-02 13:30Z'), (2024050110, NULL), (1e19, NULL)) AS v(number, instant);
SELECT is(array[cod3_time(to_jsonb(number)), cod3_time(to_jsonb(number::text)), cod3_to_timestamptz(number::text, 'any'),
                cod3_time(jsonb_build_object('$numberDecimal', number::text))],
          array_fill(instant, '{4}'), number || ' in every form') FROM numbers;
SELECT is(cod3_time('{"$numberDouble": "1.7145594E+9"}'), '2024-05-01 10:30Z', 'a wrapped number may have an exponent');
SELECT is(cod3_ordinal('{"$numberDouble": "-1.5E+300"}'), '-1.5e300', 'however large');
SELECT is(cod3_time('{"$date": {"$numberLong": "253402300799999"}}'), '9999-12-31 23:59:59.999Z', '$date has milliseconds');
SELECT is(cod3_ordinal('{"$oid": "663210281122334455660718"}'), '"663210281122334455660718"', 'an object ID is never a number');

SELECT setseed(0.14) \gset
SELECT is_empty($$
    SELECT spelling
    FROM (SELECT to_timestamp(2e8 + floor(random() * 2.9e9)) AS instant FROM generate_series(1, 300)) AS instants,
         LATERAL (SELECT to_char(instant AT TIME ZONE 'UTC', form)
                  FROM unnest(ARRAY['YYYYMMDDHH24MISS', 'YYYYMMDDHH24MISSMS', 'DD-MON-YY HH12.MI.SS AM',
                                    'Dy Mon FMDD HH24:MI:SS YYYY +0000', 'YYYY"年"FMMM"月"FMDD"日" HH24:MI:SS']) AS form
                  UNION ALL
                  SELECT (extract(epoch FROM instant) * scale)::bigint::text FROM unnest('{1e6, 1e9}'::numeric[]) AS scale
                  WHERE instant > '1977-01-01Z') AS s(spelling)
    WHERE cod3_time(to_jsonb(spelling)) IS DISTINCT FROM instant
       OR cod3_ordinal(to_jsonb(spelling)) IS DISTINCT FROM to_jsonb(extract(epoch FROM instant))$$,
    'random times come back, and sort by their epoch');

-- Counters that pass through valid and invalid compact times.
SELECT is_empty($$
    SELECT number FROM (
        SELECT number, cod3_ordinal(to_jsonb(number)) AS ordinal,
               lag(cod3_ordinal(to_jsonb(number))) OVER (PARTITION BY length ORDER BY number) AS previous
        FROM (SELECT DISTINCT length, left(concat(2023 + floor(random() * 2), part[1], part[2], part[3], part[4], part[5], '00', i % 2), length)::bigint
              FROM unnest('{8, 10, 12, 14, 17}'::int[]) AS length, generate_series(1, 3000) AS i,
                   LATERAL (SELECT array_agg(('{00,01,02,12,13,23,24,28,29,31,32,59,60}'::text[])[1 + floor(random() * 13) + 0 * (i + length + j)])
                            FROM generate_series(1, 5) AS j) AS parts(part)) AS numbers(length, number)) AS ordinals
    WHERE ordinal IS NULL OR ordinal <= previous$$, 'numbers of one length keep their order');

-- Users index these two functions, so a release that changes a digest must rebuild their indexes.
-- Zeros at the end of a fraction make no difference to an index.
CREATE TABLE readings AS
SELECT string COLLATE "C", cod3_time(to_jsonb(string)) AS instant,
       regexp_replace(cod3_ordinal(to_jsonb(string))::text, '\.0+$|(\.\d*[1-9])0+$', '\1') AS ordinal
FROM (SELECT spelling(i) FROM generate_series(1, 15000) AS i) AS strings(string);
SELECT is(count(instant) || ' ' || md5(string_agg(concat(string, '=', extract(epoch FROM instant)), '|' ORDER BY string)),
          '2812 e65d7b8614db8ce59b2d6830c21e8828', 'cod3_time gives what it has since 0.2.0') FROM readings;
SELECT is(count(ordinal) || ' ' || md5(string_agg(concat(string, '=', ordinal), '|' ORDER BY string)),
          '10522 5791e6728a7be9a988f5fffa6a57d3c0', 'so does cod3_ordinal') FROM readings;
SELECT is_empty($$SELECT string FROM readings WHERE instant IS NOT NULL AND string !~ '\f'
                  AND cod3_to_timestamptz(string, 'any') IS DISTINCT FROM instant$$,
                'a text column reads as a path does');

SELECT * FROM finish();
