-- Watches follow seeded random changes exactly, on a whole table and in a window.
\ir helpers/monitor.sql
\ir helpers/rules.sql
SELECT plan(57);
SET jit = off;
SELECT setseed(0.8) \gset

CREATE VIEW recent AS SELECT * FROM flat ORDER BY id DESC LIMIT 5;
CREATE TABLE watches AS
SELECT rules AS rule, monitor, monitor || name AS name, (name::int % 3) * 0.2 AS max_error
FROM rules, unnest('{flat,recent}'::text[]) AS monitor WHERE monitor = 'flat' OR (rules.filter IS NULL AND name::int % 2 = 0);

BEGIN;
SELECT cod3_attach('t', 'flat', fds => false), cod3_attach('t', 'recent', window_by => 'id', window_rows => 5) \gset
SELECT count(cod3_watch('t', name, (rule).rule, monitor, (rule).filter, (rule).nulls, max_error)) FROM watches \gset
COMMIT;

CREATE FUNCTION all_match(step int) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT cod3_sync();
    SELECT bag_eq('SELECT name, holds, error, evidence IS NOT NULL FROM cod3_watches',
                  'SELECT name, error <= max_error AS holds, error, (error > 0) IS TRUE
                   FROM watches, oracle_check(rule, monitor)',
                  format('step %s: verdicts', step))
    UNION ALL
    SELECT is_empty($q$
        SELECT name, evidence FROM cod3_watches JOIN watches AS w USING (name),
             regexp_replace(coalesce((w.rule).rhs, ''), '^x', 'doc.x') AS rhs
        WHERE evidence IS NOT NULL AND NOT EXISTS (
            SELECT FROM objects AS one JOIN objects AS other ON one.id <> other.id
            WHERE one.fields @> (evidence -> 0) AND other.fields @> (evidence -> 1)
              AND (evidence -> 0) - rhs = (evidence -> 1) - rhs
              AND (rhs = '' OR nulls = 'distinct' OR evidence -> 0 <> evidence -> 1))$q$,
        format('step %s: evidence is two rows in conflict', step))
$$;
CREATE VIEW objects AS SELECT id, jsonb_build_object('a', a, 'b', b, 'c', c, 'doc.x', x) AS fields FROM flat;

SELECT all_match(0);
SELECT format(CASE floor(random() * 4)
           WHEN 0 THEN 'DELETE FROM t WHERE id %% 3 = %s'
           WHEN 1 THEN 'UPDATE t SET b = DEFAULT, doc = DEFAULT WHERE id %% 3 = %s'
           ELSE 'INSERT INTO t SELECT FROM generate_series(0, %s)' END, floor(random() * 3)),
       format('SELECT all_match(%s)', step)
FROM generate_series(1, 25) AS step \gexec

-- So many values come and go that the counters sweep.
INSERT INTO t (a, b) SELECT n, n FROM generate_series(10, 3000) AS n;
SELECT cod3_sync() \gset
DELETE FROM t WHERE a >= 10;
SELECT all_match(26);
DELETE FROM t;
SELECT all_match(27);

SELECT is(max(rebuilds), 1::bigint, 'no change needed a rebuild') FROM cod3_monitors;
SELECT * FROM finish();
