-- Dependencies, distinct values and the overseer's groups all have the equality of GROUP BY.
\ir helpers/overseer.sql
SET client_min_messages = warning;
SET jit = off;
SELECT plan(21);
SELECT setseed(0.14) \gset

CREATE EXTENSION citext;
CREATE TYPE pair AS (amount numeric, label citext);
\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
\else
    CREATE COLLATION caseless FROM "C";
\endif

-- "item" writes the value numbered n in one of three ways, as "way" says.
CREATE FUNCTION counts_alike(type text, item text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    rel text := 't' || md5(type || item);
    sizes bigint[];
BEGIN
    EXECUTE format('CREATE TABLE %I (at timestamptz, value %s, number bigint)', rel, type);
    EXECUTE format('INSERT INTO %I SELECT minute(0), value, dense_rank() OVER (ORDER BY value)
                    FROM (SELECT (%s)::%s AS value
                          FROM (SELECT floor(random() * 12)::int - 4, floor(random() * 3)::int
                                FROM generate_series(1, 300) OFFSET 0) AS draws(n, way)) AS items', rel, item, type);
    RETURN format($q$
        SELECT cod3_attach(%1$L, window_by => 'at', window_size => '1 minute', slide => '1 minute', window_end => 'latest',
                           fds => false, group_size => 1, mandatory => '{value}', state_capacity => 1);
        SELECT is(ROW((SELECT distinct_values FROM cod3_schema(%1$L) WHERE field = 'value'),
                      array(SELECT rows FROM cod3_summary(%1$L) ORDER BY 1),
                      (SELECT holds FROM cod3_check(%1$L, 'value -> number')),
                      (SELECT holds FROM cod3_check(%1$L, 'number -> value')))::text,
                  ROW(count(*), array_agg(size ORDER BY size), true, true)::text, %2$L)
        FROM (SELECT count(*) AS size FROM %1$I GROUP BY value) AS groups $q$, rel, type || ': ' || item);
END $$;

CREATE TABLE scripts AS SELECT counts_alike(type, item) AS script FROM (VALUES
    ('int2', 'n'), ('int8', 'n * 4294967297'), ('pg_lsn', $$'0/' || repeat('0', way) || n + 4$$),
    ('numeric', 'round(n / 2.0, 1 + way * 35)'), ('float4', $$n || repeat('.0', way % 2)$$),
    ('float8', $$CASE WHEN n = 1 THEN 'NaN' WHEN n = 0 AND way = 0 THEN '-0' ELSE n::text END$$),
    ('text', $$repeat('x', n * 50) || repeat(' ', way)$$), ('bpchar', $$repeat('x', n * 50) || repeat(' ', way)$$),
    ('citext', $$(ARRAY['a', 'A', 'b'])[1 + way] || n$$),
    ('text COLLATE caseless', $$(ARRAY['a', 'A', 'b'])[1 + way] || n$$),
    ('bpchar COLLATE caseless', $$(ARRAY['a', 'A', 'b'])[1 + way] || n || repeat(' ', way)$$),
    ('uuid', 'md5(n::text)'), ('interval', $$(ARRAY[n || ' days', n * 24 || ' hours', n * 1440 || ' min'])[1 + way]$$),
    ('bit(4)', 'n'), ('numeric[]', 'ARRAY[round(n, way)]'), ('pair', $$ROW(round(n, way), (ARRAY['a', 'A', 'a'])[1 + way])$$),
    ('jsonb', 'to_jsonb(round(n, way))'), ('jsonb', 'jsonb_build_array(round(n, way))'),
    ('jsonb', $$(ARRAY[to_jsonb(n), to_jsonb(n::text), to_jsonb(n > 0)])[1 + way]$$),
    ('jsonb', $$(ARRAY[to_jsonb(n > 0), to_jsonb((n > 0)::text), to_jsonb(ARRAY[n > 0])])[1 + way]$$),
    ('jsonb', $$to_jsonb(repeat('x', n * 50) || way)$$)
) AS cases(type, item);
SELECT string_to_table(script, ';') FROM scripts \gexec

SELECT * FROM finish();
