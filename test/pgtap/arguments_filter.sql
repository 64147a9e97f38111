-- A filter is one expression under the rules of a partial index, and means what WHERE would.
\ir helpers/oracle.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(54);

CREATE TABLE t AS
SELECT i % 6 AS a, nullif(i % 4, 0) AS b, i / 10 AS c, (ARRAY['it''s', 'a\b', '50%'])[i % 3 + 1] AS note,
       date '2024-01-30' + i AS day, i / 7::float8 AS share, jsonb_build_object('n', i % 2) AS doc
FROM generate_series(1, 40) AS i;

CREATE SCHEMA helpers;
CREATE FUNCTION helpers.is_even(int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2 = 0; END';

CREATE FUNCTION filters_like_where(filter text) RETURNS text LANGUAGE sql
RETURN fds_match(format('cod3_discover(''t'', ''{a,b,c}'', filter => %L)', filter),
                 format(E'SELECT a, b, c FROM t WHERE %s\n', filter), filter);

SELECT filters_like_where(filter) FROM unnest(ARRAY[
    'true', 'false', 'NULL', 'a = 1 OR c = 2', 'b <> 1', 'b IS NULL', 't.a IN (1, 2)',
    'a = ANY (''{1,5}'')', 'c BETWEEN 1 AND 1', 'CASE WHEN a > 2 THEN b = 1 ELSE c = 0 END',
    '(a, c) < (1, 2)', 'note = ''it''''s''', 'note = ''a\b''', 'note LIKE ''%\%''',
    'note COLLATE "C" > ''b''', 'doc ->> ''n'' = ''1''', 'doc @> ''{"n": 0}''', 'doc ? ''m''',
    'helpers.is_even(a)', 'a = 1 -- a comment', '/* ; */ a = 1'
]) AS filter;

-- Constants must come through unharmed, however the session prints them.
SET datestyle = 'SQL, DMY';
SET extra_float_digits = -12;
SET standard_conforming_strings = off;
SET escape_string_warning = off;
SET search_path = public, helpers;
SELECT filters_like_where(filter) FROM unnest(ARRAY[
    'day < ''03/02/2024''', 'share <= ''0.2857142857142857''::float8', 'note = ''a\\\\b''', 'is_even(c)'
]) AS filter;
SELECT is(current_setting('datestyle'), 'SQL, DMY', 'the session keeps its settings');
RESET standard_conforming_strings;

SELECT refuses(format('SELECT cod3_discover(''t'', filter => %L)', filter), code, 'refused: ' || filter)
FROM (VALUES
    ('', '22023'), ('a = 1, b = 1', '22023'), ('a = 1 AS x', '22023'), ('a = 1 FROM t', '22023'),
    ('true ORDER BY a', '22023'), ('true LIMIT 1', '22023'), ('DISTINCT true', '22023'), ('*', '22023'),
    ('a =', '42601'), ('true; DROP TABLE t', '42601'), ('true) OR (true', '42601'),
    ('true UNION SELECT true', '42601'),
    ('a', '42804'), ('nothing = 1', '42703'), ('other.a = 1', '42P01'), ('a = $1', '42P02'),
    ('a = ''x''', '22P02'), ('no_function(a)', '42883'),
    ('a IN (SELECT 1)', '0A000'), ('generate_series(1, 2) = a', '0A000'),
    ('count(*) > 1', '42803'), ('row_number() OVER () = 1', '42P20'),
    ('random() < 0.5', '42P17'), ('day < now()', '42P17'), ('note = current_user', '42P17'),
    ('ctid > ''(0,1)''', '0A000'), ('t IS NOT NULL', '0A000')
) AS cases(filter, code);

SELECT throws_ok($$SELECT cod3_discover('t', filter => '1 / a > 0')$$, '22012', NULL,
                 'an error on a row is the call''s error');

SELECT * FROM finish();
