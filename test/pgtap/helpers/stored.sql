-- A table whose monitors have stored something of every kind, with "hush" in all that is secret.
\ir monitor.sql

CREATE TABLE t (id int PRIMARY KEY, at timestamptz, zip int, city text, secret text, doc jsonb);

CREATE PROCEDURE add_rows(minute int) LANGUAGE sql AS $$
    INSERT INTO t
    SELECT 1000 * minute + n, timestamptz '2024-05-01 10:00Z' + minute * interval '1 minute', n % 4,
           'city ' || n % 4, 'hush ' || n % 4, jsonb_build_object('hush_kind', 'hush', 'hush_size', n % 3)
    FROM generate_series(1, 200) n;
$$;

CALL add_rows(0);
SELECT cod3_attach('t', exclude => '{id,at}', clean => true),
       cod3_attach('t', 'panes', exclude => '{id}', window_by => 'at', window_size => '3 minutes',
                   slide => '1 minute', window_end => 'latest', fds => false, mandatory => '{secret}') \gset
SELECT cod3_watch('t', 'rule', 'zip -> secret', 'default'), cod3_watch('t', 'shape', 'schema', 'default') \gset
SELECT cod3_sync() \gset
SELECT now() AS early \gset
CALL add_rows(1);
INSERT INTO t VALUES (1999, '2024-05-01 10:01Z', 1, 'city 1', 'hush typo', '{"hush_new": 1}');
SELECT cod3_sync() \gset
CALL add_rows(2);
SELECT cod3_sync() \gset

-- A query's rows as one string.
CREATE FUNCTION output_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    output text;
BEGIN
    EXECUTE format($q$SELECT coalesce(string_agg(q::text, E'\n'), '') FROM (%s) q$q$, query) INTO output;
    RETURN output;
END $$;
