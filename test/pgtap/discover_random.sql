-- Discovery on seeded random tables, under every option, against brute force.
\ir helpers/oracle.sql
SET client_min_messages = warning;
SELECT plan(725);

-- Makes "t": up to six columns, each with its own number of values and share of NULLs.  Some are
-- computed from the two before them, so that real dependencies hide among the accidents.
CREATE PROCEDURE random_table(seed int) LANGUAGE plpgsql AS $$
DECLARE
    query text;
BEGIN
    PERFORM setseed(seed / 1000.0);
    query := format('SELECT FROM generate_series(1, %s)', (ARRAY[3, 8, 20, 60, 400])[seed % 5 + 1]);
    FOR i IN 1 .. 4 + seed % 3 LOOP
        query := format('SELECT *, CASE WHEN random() >= %s THEN %s END AS c%s FROM (%s OFFSET 0) q',
                        CASE WHEN random() < 0.5 THEN 0 ELSE random() * 0.6 END,
                        CASE WHEN i > 2 AND random() < 0.3
                             THEN format('(c%s * 3 + c%s) %% 5', i - 1, i - 2)
                             ELSE format('floor(random() * %s)::int', ceil(40 ^ random())) END,
                        i, query);
    END LOOP;
    DROP TABLE IF EXISTS t;
    EXECUTE 'CREATE TABLE t AS ' || query;
END $$;

CREATE FUNCTION try_options(seed int, nulls text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    label text := format('seed %s, NULLs %s, ', seed, nulls);
    supported text;
BEGIN
    CALL random_table(seed);
    SELECT string_agg(key, ', ' ORDER BY key) INTO supported
    FROM (SELECT key FROM t, jsonb_each_text(to_jsonb(t))
          GROUP BY key HAVING count(value) >= 0.75 * count(*)) columns;

    RETURN QUERY SELECT discovery_matches('''t''', 't', label || 'all', nulls);
    RETURN QUERY SELECT discovery_matches('''t''', 't', label || 'bounded', nulls, seed % 4);
    RETURN QUERY SELECT discovery_matches($a$'t', fields => '{c4,c1,c2,c1}'$a$,
                                          'SELECT c1, c2, c4 FROM t', label || 'fields', nulls);
    RETURN QUERY SELECT discovery_matches($a$'t', fields => '{c1,c2,c3,c4}', exclude => '{c2}'$a$,
                                          'SELECT c1, c3, c4 FROM t', label || 'exclude', nulls);
    RETURN QUERY SELECT discovery_matches($a$'t', fields => '{c2,c3,c4}', filter => 'c1 % 2 = 0'$a$,
                                          'SELECT c2, c3, c4 FROM t WHERE c1 % 2 = 0',
                                          label || 'filter', nulls);
    RETURN QUERY SELECT discovery_matches($a$'t', min_support => 0.75, sample_rows => 400$a$,
                                          format('SELECT %s FROM t', supported),
                                          label || 'min_support', nulls, 2);
END $$;

SELECT format('SELECT try_options(%s, %L)', seed, nulls)
FROM generate_series(1, 30) AS seed, unnest('{equal,distinct}'::text[]) AS nulls \gexec

-- Past 64 fields a set of fields takes several words.  Constant columns change nothing for the
-- others, so the oracle can pass over them.
CALL random_table(8);
SELECT format('CREATE VIEW wide AS SELECT %s FROM t',
              string_agg(CASE WHEN i % 32 = 0 THEN 'c' || i / 32 ELSE '0 AS pad' || i END, ', '))
FROM generate_series(1, 200) AS i \gexec
SELECT fds_match($$cod3_discover('wide') WHERE rhs NOT LIKE 'pad%'$$, 't', '200 fields: dependencies');
SELECT keys_match($$cod3_discover_keys('wide')$$, 't', '200 fields: keys');

SELECT results_eq(
    $$SELECT lhs, rhs FROM cod3_discover('t')$$,
    $$SELECT * FROM oracle_fds('t') ORDER BY cardinality(lhs), lhs, rhs$$,
    'dependencies come by size, then left side, then right side');
SELECT results_eq(
    $$SELECT fields FROM cod3_discover_keys('t')$$,
    $$SELECT * FROM oracle_keys('t') ORDER BY cardinality(fields), fields$$,
    'keys come by size, then fields');
SELECT results_eq($$SELECT DISTINCT error FROM cod3_discover('t')$$, 'VALUES (0::float8)',
                  'exact dependencies have no error');

SELECT * FROM finish();
