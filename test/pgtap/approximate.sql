-- max_error, cod3_rules, cod3_relevance and cod3_violations against brute force.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(61);
SELECT setseed(0.125) \gset
CREATE TABLE t (a int, b int, c int, d int);

CREATE FUNCTION random_tests(rows int, nulls text, max_error float8) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    setting text := format(' (%s rows, %s, %s)', rows, nulls, max_error);
BEGIN
    CALL fill_randomly('t', rows);
    DROP TABLE IF EXISTS measured, minimal;
    CREATE TABLE measured AS
    SELECT lhs, rhs, o.removals, o.removals::float8 / greatest(o.rows, 1) AS error,
           rule_text AS rule
    FROM oracle_subsets('{a,b,c,d}', NULL) lhs, unnest('{a,b,c,d,NULL}'::text[]) rhs,
         oracle_removals('t', lhs, rhs, nulls) o,
         coalesce(ltrim(array_to_string(lhs, ', ') || ' -> ' || rhs),
                  'unique(' || array_to_string(lhs, ', ') || ')') rule_text
    WHERE CASE WHEN rhs IS NULL THEN lhs <> '{}' OR nulls <> 'ignore' ELSE rhs <> ALL (lhs) END;
    CREATE TABLE minimal AS
    SELECT lhs, rhs, error FROM measured m WHERE error <= max_error AND NOT EXISTS (
        SELECT FROM measured s WHERE s.rhs IS NOT DISTINCT FROM m.rhs AND s.lhs <@ m.lhs
                                     AND s.lhs <> m.lhs AND s.error <= max_error);

    IF nulls <> 'ignore' THEN
        RETURN NEXT results_eq(
            format('SELECT * FROM cod3_discover(''t'', nulls => %L, max_error => %s)', nulls, max_error),
            'SELECT * FROM minimal WHERE rhs IS NOT NULL ORDER BY cardinality(lhs), lhs, rhs',
            'dependencies, in order' || setting);
        RETURN NEXT bag_eq(
            format('SELECT * FROM cod3_discover_keys(''t'', max_size => 3, nulls => %L, max_error => %s)',
                   nulls, max_error),
            'SELECT lhs, error FROM minimal WHERE rhs IS NULL AND cardinality(lhs) <= 3', 'keys' || setting);
    END IF;

    EXECUTE format('CREATE OR REPLACE VIEW ranked AS SELECT lhs, rhs, error
                    FROM cod3_rules(''t'', max_error => %s, max_lhs => 3, nulls => %L)', max_error, nulls);
    RETURN NEXT bag_has('TABLE ranked', 'SELECT * FROM minimal WHERE rhs IS NOT NULL',
                        'every minimal rule is ranked' || setting);
    RETURN NEXT bag_has(format('SELECT lhs, rhs, error FROM measured WHERE error <= %s', max_error),
                        'TABLE ranked', 'ranked rules have their true error' || setting);

    RETURN NEXT is_empty(format($q$
        SELECT rule FROM measured, cod3_check('t', rule, nulls => %1$L) c, LATERAL (
            SELECT coalesce(sum(rows), 0) AS rows, bool_and(count_of(query) = rows) AS queries_fit,
                   bool_and(rows = (SELECT sum(value::int) FROM jsonb_each_text(rhs_counts))) AS counts_fit
            FROM cod3_violations('t', rule, nulls => %1$L)) v
        WHERE rule <> 'unique()' AND cardinality(lhs) < 3
              AND (v.rows <> c.violating_rows OR NOT queries_fit OR NOT counts_fit)$q$, nulls),
        'violations, their counts and their queries' || setting);
END $$;
SELECT random_tests(rows, nulls, max_error)
FROM (VALUES (12, 0.25), (40, 0.1), (64, 0.5), (30, 0)) AS sizes (rows, max_error),
     unnest('{equal,distinct,ignore}'::text[]) AS nulls;

SELECT bag_eq($$SELECT lhs, rhs, round(relevance::numeric, 9) FROM cod3_relevance('t')$$,
              $$SELECT field, rhs, round(sum(1.0 / cardinality(lhs)), 9)
                FROM cod3_fds('t'), unnest(lhs) AS field GROUP BY 1, 2$$, 'relevance, on random rows');
CALL create_addresses('addresses');
SELECT results_eq($$SELECT lhs, relevance FROM cod3_relevance('addresses') WHERE rhs = 'state'$$,
                  $$VALUES ('id', 1::float8), ('zip', 1), ('city', 1)$$, 'and on known ones');

TRUNCATE t;
SELECT is(count(*), 4::bigint, 'with no rows every field is constant') FROM cod3_discover('t', max_error => 0.1);
SELECT is_empty($$SELECT cod3_rules('t') UNION ALL SELECT cod3_rules('t', nulls => 'equal')$$, 'but there is no rule');
SELECT is_empty($$SELECT cod3_violations('t', 'a -> b')$$, 'and no violation');

CREATE TABLE documents AS
SELECT jsonb_build_object('a', i % 5, 'b', CASE WHEN i = 7 THEN 9 ELSE i % 5 END) ||
       CASE WHEN i = 1 THEN '{"rare": 1}' ELSE '{}'::jsonb END AS doc FROM generate_series(1, 50) i;
SELECT results_eq($$SELECT * FROM cod3_discover('documents', max_error => 0.02, min_support => 0.5)$$,
                  $$VALUES ('{doc.a}'::text[], 'doc.b', 0.02::float8), ('{doc.b}', 'doc.a', 0)$$,
                  'paths, with min_support');

-- The refuters of all its right sides together take several megabytes.
DO $$ BEGIN
    EXECUTE format('CREATE TABLE broad AS SELECT %s FROM generate_series(1, 300) n',
        (SELECT string_agg(format('hashint4(%s * 1000 + n) & 7 AS c%1$s', i), ', ') FROM generate_series(1, 50) i));
END $$;
CREATE TABLE with_room AS SELECT * FROM cod3_discover('broad', max_error => 0.16, max_lhs => 3);
SELECT cmp_ok(count(*), '>', 20::bigint, 'a broad table has some approximate dependencies') FROM with_room;
SET cod3.max_memory = '1MB';
SELECT results_eq($$SELECT * FROM cod3_discover('broad', max_error => 0.16, max_lhs => 3)$$, 'TABLE with_room',
                  'in little memory, fewer right sides are searched together');
RESET cod3.max_memory;

SET cod3.max_results = 1;
SELECT refuses($$SELECT cod3_discover('addresses', max_error => 0.01)$$, '54000', 'too many results');

SELECT * FROM finish();
ROLLBACK;
