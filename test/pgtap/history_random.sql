-- History tells what brute force saw after each of some seeded random changes.
\ir helpers/monitor.sql
SELECT plan(74);
SELECT setseed(0.6) \gset

CREATE TABLE t (id serial, a int DEFAULT floor(random() * 2), b text DEFAULT nullif(floor(random() * 4), 3),
                doc jsonb DEFAULT jsonb_strip_nulls(jsonb_build_object(
                    'x', floor(random() * 3), 'rare', CASE WHEN random() < 0.12 THEN 'yes' END)));
CREATE VIEW recent AS SELECT * FROM t ORDER BY id DESC LIMIT 6;
CREATE TABLE steps (step int, at timestamptz, rows jsonb[], fields text[], source text);
CREATE TABLE answers (step int, lhs text[], rhs text);

-- Keeps a copy of the window, and what holds in it.
CREATE PROCEDURE record(step int) LANGUAGE plpgsql AS $$
DECLARE
    source text;
BEGIN
    PERFORM cod3_sync('t');
    EXECUTE format('CREATE TABLE step%s AS TABLE recent', step);
    source := flattened('step' || step, 'a, b');
    EXECUTE format('INSERT INTO steps SELECT $1, clock_timestamp(),
                           array(SELECT jsonb_strip_nulls(to_jsonb(r)) FROM (%s) AS r), oracle_columns($2), $2', source)
    USING step, source;
    INSERT INTO answers SELECT step, * FROM oracle_fds(source);
END $$;

SELECT cod3_attach('t', exclude => '{id}', window_by => 'id', window_rows => 6) \gset
CALL record(0);
SELECT format(CASE floor(random() * 5)
           WHEN 0 THEN 'DELETE FROM t WHERE id %% 3 = %s'
           WHEN 1 THEN 'UPDATE t SET b = DEFAULT, doc = DEFAULT WHERE id %% 3 = %s'
           ELSE 'INSERT INTO t SELECT FROM generate_series(0, %s)' END, floor(random() * 3)),
       format('CALL record(%s)', step)
FROM generate_series(1, 60) AS step \gexec

CREATE FUNCTION step_of(changed_at timestamptz) RETURNS int LANGUAGE sql
RETURN (SELECT min(step) FROM steps WHERE at >= changed_at);
CREATE TABLE history AS SELECT step_of(changed_at) AS step, * FROM cod3_history('t');
CREATE TABLE counts AS SELECT step_of(changed_at) AS step, * FROM cod3_fd_counts('t');

SELECT bag_eq(format($$SELECT * FROM cod3_fds('t', as_of => %L)$$, at),
              format('SELECT lhs, rhs FROM answers WHERE step = %s', step), 'as of step ' || step) FROM steps;

SELECT bag_eq('SELECT step, change, lhs, rhs FROM history', $$
    SELECT step, CASE WHEN old.step IS NULL THEN 'gained'
                      WHEN NOT fields @> (lhs || rhs) THEN 'removed'
                      WHEN oracle_holds(source, lhs, rhs, 'equal') THEN 'generalized'
                      ELSE 'violated' END, lhs, rhs
    FROM (SELECT step + 1 AS step, lhs, rhs FROM answers) AS old FULL JOIN answers AS new USING (step, lhs, rhs)
    JOIN steps USING (step) WHERE old.step IS NULL OR new.step IS NULL$$, 'each change, with its cause');
SELECT set_eq('SELECT change FROM history', '{gained,violated,generalized,removed}'::text[], 'all causes occur');
SELECT is_empty($$SELECT * FROM history WHERE (evidence IS NOT NULL) <> (change = 'violated')$$,
                'just the violations have evidence');
SELECT is_empty($$
    SELECT history.* FROM history JOIN steps USING (step),
         jsonb_strip_nulls(evidence -> 0) AS one, jsonb_strip_nulls(evidence -> 1) AS other
    WHERE change = 'violated' AND NOT (
        ARRAY[one, other] <@ rows AND one -> rhs IS DISTINCT FROM other -> rhs
        AND NOT EXISTS (SELECT FROM unnest(lhs) AS field WHERE one -> field IS DISTINCT FROM other -> field))$$,
    'which is two of the window''s rows that agree on the left and differ on the right');

SELECT results_eq('SELECT step, rows::int, fds FROM counts', $$
    SELECT step, cardinality(rows), (SELECT count(*) FROM answers a WHERE a.step = steps.step)
    FROM steps WHERE step IN (SELECT step FROM history UNION SELECT step_of(changed_at) FROM cod3_schema_changes('t'))
    ORDER BY step$$, 'the counts at each change');

SELECT bag_eq($$SELECT step_of(changed_at), field, change FROM cod3_schema_changes('t')$$, $$
    SELECT step, field, CASE WHEN old.step IS NULL THEN 'added' ELSE 'removed' END
    FROM (SELECT step + 1 AS step, unnest(fields) AS field FROM steps) AS old
    FULL JOIN (SELECT step, unnest(fields) AS field FROM steps) AS new USING (step, field)
    WHERE (old.step IS NULL OR new.step IS NULL) AND step <= 60$$, 'the fields that came and went');

SELECT bag_eq(format($$SELECT changed_at, change, lhs, rhs FROM cod3_history('t', since => %L)$$, at),
              'SELECT changed_at, change, lhs, rhs FROM history WHERE step > 30', 'since a time')
FROM steps WHERE step = 30;

CREATE FUNCTION expected_stability(since timestamptz, until timestamptz)
RETURNS TABLE (lhs text[], rhs text, held numeric) LANGUAGE sql AS $$
    SELECT lhs, rhs, extract(epoch FROM sum(ends - begins)) / extract(epoch FROM until - since)
    FROM (SELECT step, greatest(changed_at, since) AS begins,
                 least(lead(changed_at) OVER (ORDER BY step), until) AS ends FROM counts) AS spans
    JOIN answers USING (step) WHERE ends > begins GROUP BY lhs, rhs
$$;
SELECT is_empty(format($$SELECT * FROM cod3_stability('t', NULL, %1$L, %2$L) AS got
                         FULL JOIN expected_stability(%1$L, %2$L) AS wanted USING (lhs, rhs)
                         WHERE (abs(got.held - wanted.held) < 1e-9) IS NOT TRUE$$, since.at, until.at),
                format('stability from step %s to %s', since.step, until.step))
FROM steps AS since, steps AS until WHERE (since.step, until.step) IN ((0, 60), (10, 25), (40, 41), (45, 60));
SELECT is(array_agg(held), array_agg(held ORDER BY held DESC), 'longest held first') FROM cod3_stability('t');
SELECT bag_eq(format($$SELECT * FROM cod3_stability('t', NULL, %1$L, %1$L)$$, at),
              'SELECT lhs, rhs, 1::float8 FROM answers WHERE step = 20', 'a period of no length is its instant')
FROM steps WHERE step = 20;

SELECT * FROM finish();
