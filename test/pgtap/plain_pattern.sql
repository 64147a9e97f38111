-- A check with a plain pattern is mostly judged without the server's engine, and must agree with it.
\ir helpers/monitor.sql
SELECT plan(13);

SELECT setseed(0.5) \gset
CREATE FUNCTION pieces(choices text[], most int) RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(choices[1 + floor(random() * cardinality(choices))], ''), '')
    FROM generate_series(1, floor(random() * (most + 1))::int)
$$;
CREATE TABLE t AS
SELECT id, pieces(ARRAY['a', 'a', 'f', 'g', 'A', '0', '9', '-', '.', ' ', 'é', E'\n', '$', '\'], 4)::varchar AS s
FROM generate_series(1, 2000) AS id;
INSERT INTO t VALUES (0, NULL), (-1, repeat('a', 100000)), (-2, repeat('a', 100000) || 'A');

-- Each gives NULL for an invalid pattern.
CREATE FUNCTION by_engine(pattern text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN count(*) FROM t WHERE s !~ pattern;
EXCEPTION WHEN invalid_regular_expression THEN RETURN NULL;
END $$;
CREATE FUNCTION by_check(pattern text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN violating_rows FROM cod3_check('t', format('check(s ~ %L)', pattern));
EXCEPTION WHEN invalid_regular_expression THEN RETURN NULL;
END $$;

CREATE TABLE answers AS
SELECT pattern, by_engine(pattern) AS wanted, by_check(pattern) AS got
FROM (SELECT '^' || pieces(ARRAY['a', 'a*', '-', '\.', '\$', '\\', ' *', '[0-9]', '[a-f]+', '[a-z]{2}', '[0-9A-Za-z]+',
                                 '[0-9a-f]*'], 3) || '$'
      FROM generate_series(1, 300)
      UNION
      SELECT '^' || pieces(ARRAY['a', '[a-f]', '[f-a]', '[^a-f]', '[a-]', '[A-f]', '[', '.', 'é', '\', '\d', '$', '|', '?',
                                 '+', '*', '{2}', '{0}', '{1,2}', '{ 1}', '{-1}', '{256}', '{'], 3) || '$'
      FROM generate_series(1, 700)
      UNION
      VALUES (''), ('^'), ('a$'), ('^a'), ('^[a-'), ('^a{'), ('^' || repeat('a*', 70) || '$')) AS p(pattern);
SELECT is_empty('SELECT * FROM answers WHERE got IS DISTINCT FROM wanted', 'random patterns have the engine''s offenders');
SELECT cmp_ok(count(*), '>', 200::bigint, 'many of them match some strings') FROM answers WHERE wanted < 2002;
SELECT cmp_ok(count(*), '>', 50::bigint, 'and many are invalid') FROM answers WHERE wanted IS NULL;

SELECT cod3_attach('t', fds => false), cod3_attach('t', 'narrow', fds => false, fields => '{id}') \gset
SELECT cod3_watch('t', 'all', $$check(s ~ '^[a-z]+a$')$$, 'default'),
       cod3_watch('t', 'outside', $$check(s ~ '^[a-z]+a$')$$, 'narrow'),
       cod3_watch('t', 'even', $$check(s ~ '^[a-z]+a$')$$, 'default', filter => 'id % 2 = 0') \gset
CREATE FUNCTION compare_watches(step text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT is(error, (SELECT count(*) FILTER (WHERE s !~ '^[a-z]+a$')::float8 / count(*) FROM t
                      WHERE name <> 'even' OR id % 2 = 0), format('watch %s %s', name, step))
    FROM cod3_watches;
$$;
SELECT compare_watches('at first');
UPDATE t SET s = s || 'a' WHERE id % 3 <> 0;
SELECT compare_watches('after an update');
DELETE FROM t WHERE id % 5 <> 0;
SELECT compare_watches('after a delete');
SELECT is_empty($$SELECT cod3_verify('t', 'default')$$, 'the monitor verifies');

SELECT * FROM finish();
