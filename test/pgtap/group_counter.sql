-- The group counter against brute force, as cod3_violations and a monitor's repairs read it, and
-- the memory that cod3_violations needs.  watch_random.sql has its totals under deletes.
\ir helpers/cleaning.sql
SELECT plan(103);
SELECT setseed(0.31) \gset

CREATE TABLE t (a int, b int, c int, d int, n serial);

-- The groups that conflict, in the order that cod3_violations promises.  A NULL rhs means a key.
CREATE FUNCTION oracle_violations(lhs text[], rhs text, nulls text)
RETURNS TABLE (lhs_values jsonb, rhs_counts jsonb, rows bigint, selected bigint) LANGUAGE sql AS $$
    WITH checked AS (
        SELECT n, left_side, fields->>rhs AS value
        FROM t, to_jsonb(t) AS fields,
             LATERAL (SELECT coalesce(jsonb_object_agg(name, fields->name), '{}') AS left_side,
                             coalesce(bool_or(fields->>name IS NULL), false) AS has_null
                      FROM unnest(lhs) AS name) AS l
        WHERE (nulls = 'equal' OR NOT has_null) AND (nulls <> 'ignore' OR rhs IS NULL OR fields->>rhs IS NOT NULL)
    ), tallies AS (
        SELECT left_side, value, count(*) AS rows, min(n) AS first,
               CASE WHEN rhs IS NULL OR (value IS NULL AND nulls = 'distinct') THEN 1 ELSE count(*) END AS weight
        FROM checked GROUP BY 1, 2
    )
    SELECT left_side, CASE WHEN rhs IS NOT NULL THEN jsonb_object_agg(coalesce(value, 'null'), rows) END,
           sum(rows)::bigint, sum(rows)::bigint
    FROM tallies GROUP BY 1 HAVING sum(rows) > max(weight) ORDER BY sum(rows) - max(weight) DESC, min(first)
$$;

CREATE FUNCTION violations_match(rows int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CALL fill_randomly('t', rows);
    RETURN QUERY
    SELECT is(array(SELECT ROW(lhs_values, rhs_counts, v.rows, count_of(query))::text
                    FROM cod3_violations('t', rule, nulls => nulls) AS v),
              array(SELECT o::text FROM oracle_violations(lhs, rhs, nulls) AS o),
              format('%s; %s rows; %s', rule, rows, nulls))
    FROM (VALUES ('{}'::text[], 'd'), ('{a}', 'd'), ('{b, a}', 'd'), ('{a, b, d}', 'c'),
                 ('{a}', NULL), ('{c, b}', NULL), ('{a, b, d}', NULL)) AS rules (lhs, rhs),
         array_to_string(lhs, ', ') AS names, coalesce(names || ' -> ' || rhs, 'unique(' || names || ')') AS rule,
         unnest('{equal,distinct,ignore}'::text[]) AS nulls;
END $$;
SELECT violations_match(rows) FROM unnest('{2,9,60,400}'::int[]) AS rows;
SELECT cmp_ok(count(*), '>', 10::bigint, 'the last table has many conflicts') FROM oracle_violations('{a, b, d}', 'c', 'equal');

-- Rows as such take neither memory nor temporary files.
CREATE VIEW long AS SELECT i % 10 AS a, i % 3 AS b FROM (SELECT generate_series(1, 200000) AS i) AS series;
SET cod3.max_memory = '256kB';
SET temp_file_limit = 0;
SELECT is(count(*), 10::bigint, 'many rows with few values fit the lowest limit') FROM cod3_violations('long', 'a -> b');
RESET cod3.max_memory;
RESET temp_file_limit;

-- After random deletes, a monitor's votes are those that a fresh count gives.  The rows of the other
-- groups keep it from counting afresh itself.
CREATE TABLE voted (id serial PRIMARY KEY, k int, v int);
INSERT INTO voted (k, v) SELECT -i, 0 FROM generate_series(1, 8000) AS i;
INSERT INTO voted (k, v) SELECT i % 20, nullif(floor(random() ^ 3 * 3), 2) FROM generate_series(1, 400) AS i;
SELECT cod3_attach('voted', fds => false, clean => true, clean_rules => '{k -> v}') \gset
SELECT cod3_sync('voted') \gset
SELECT step FROM generate_series(1, 8) AS round, LATERAL (VALUES
    (1, 'DELETE FROM voted WHERE k >= 0 AND random() < CASE v WHEN ' || round % 2 || ' THEN 0.7 ELSE 0.1 END'),
    (2, 'INSERT INTO voted (k, v) SELECT i % 20, ' || (round + 1) % 2 || ' FROM generate_series(1, 70) AS i'),
    (3, $$DO 'BEGIN PERFORM cod3_sync(''voted''); END'$$),
    (4, format('INSERT INTO voted SELECT %s + k, k, %s FROM generate_series(0, 19) AS k', round * 100000, round + 10)),
    (5, $$DO 'BEGIN PERFORM cod3_sync(''voted''); END'$$),
    (6, format($$SELECT bag_eq(%L, %L, 'votes in round %s')$$,
               format('SELECT row_key, suggested, confidence FROM cod3_repair_log WHERE found = %L', round + 10),
               format($$SELECT row_key, suggested, confidence FROM cod3_repairs('voted', rules => '{k -> v}') WHERE found = %L$$, round + 10),
               round)),
    (7, format($$SELECT isnt_empty(%L, 'which suggest something')$$,
               format('SELECT FROM cod3_repair_log WHERE found = %L', round + 10)))) AS steps (number, step)
ORDER BY round, number \gexec

-- A monitor keeps its counts if it is cancelled while it publishes.
CREATE FUNCTION removals_after_cancel(deleted int) RETURNS bigint LANGUAGE c STRICT AS '$libdir/cod3_test';
SELECT is(removals_after_cancel(8), 6::bigint, 'a cancel in the middle of ranking leaves the totals right');

SELECT * FROM finish();
