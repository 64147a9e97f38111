-- The measurements of test/bench/advice, on the tables in schema "suite".

-- "trial" is 'whole' for advice on whole tables, 'early' for that on their first rows, and
-- 'declared' for the constraints that the former leaves in the catalogs.
CREATE TABLE bench.outcomes (database text, trial text, kind text, statement text, fault text);
CREATE TABLE bench.costs (database text, advised bool, analyze_ms float8, misestimates bigint);
CREATE TABLE bench.probes (query text, rows bigint);

CREATE VIEW bench.tables AS
SELECT key AS name, format('suite.%I', key) AS rel FROM bench.truth, jsonb_each(labels->'columns');

-- Returns the first error of some statements, or NULL.  Their work is undone unless it is to be kept.
CREATE FUNCTION bench.error_of(keep bool, VARIADIC statements text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE array_to_string(statements, '; ');
    IF NOT keep THEN
        RAISE SQLSTATE 'UNDO0';
    END IF;
    RETURN NULL;
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN NULL;
    WHEN OTHERS THEN RETURN SQLERRM;
END $$;

-- Advises on a table's first rows, with the other tables whole, and then tries each piece on the rest.
-- A lookup table is broken if it could no longer be made.
CREATE FUNCTION bench.try_later_rows(database text, rel text) RETURNS SETOF bench.outcomes LANGUAGE plpgsql AS $$
DECLARE
    add_rest text := format('INSERT INTO %s TABLE later_rows', rel);
    advice bench.outcomes[];
BEGIN
    EXECUTE format('CREATE TEMP TABLE early_rows AS TABLE %1$s LIMIT (SELECT count(*) * 0.6 FROM %1$s);
                    CREATE TEMP TABLE later_rows AS TABLE %1$s OFFSET (SELECT count(*) * 0.6 FROM %1$s);
                    TRUNCATE %1$s; INSERT INTO %1$s TABLE early_rows; DROP TABLE early_rows', rel);
    advice := array(SELECT (database, 'early', kind, statement, NULL)::bench.outcomes FROM cod3_advice(rel)
                    WHERE kind <> 'statistics');
    RETURN QUERY SELECT database, trial, kind, statement,
                        CASE kind WHEN 'normalize' THEN bench.error_of(false, add_rest, statement)
                                  ELSE bench.error_of(false, statement, add_rest) END
    FROM unnest(advice) AS a (_, trial, kind, statement);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN;
END $$;

-- For every pair of a table's columns, asks for the values that three of its rows have there.
CREATE PROCEDURE bench.choose_probes() LANGUAGE plpgsql AS $$
DECLARE
    t record;
    picked jsonb;
    conditions text[];
BEGIN
    TRUNCATE bench.probes;
    FOR t IN TABLE bench.tables LOOP
        FOR picked IN EXECUTE format('SELECT to_jsonb(r.*) FROM %s r ORDER BY md5(ctid::text) LIMIT 3', t.rel) LOOP
            WITH cells AS (SELECT key, format('%I = %L', key, value #>> '{}') AS test FROM jsonb_each(picked)
                           WHERE jsonb_typeof(value) IN ('string', 'number', 'boolean') LIMIT 30)
            SELECT array_agg(a.test || ' AND ' || b.test) INTO conditions FROM cells a JOIN cells b ON a.key < b.key;
            CONTINUE WHEN conditions IS NULL;
            EXECUTE format('INSERT INTO bench.probes SELECT $1 || unnest($2), unnest(ARRAY[%s]) FROM %s',
                           (SELECT string_agg(format('count(*) FILTER (WHERE %s)', c), ', ') FROM unnest(conditions) c),
                           t.rel)
            USING format('SELECT FROM %s WHERE ', t.rel), conditions;
        END LOOP;
    END LOOP;
END $$;

CREATE FUNCTION bench.estimate(query text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN plan->0->'Plan'->>'Plan Rows';
END $$;

CREATE PROCEDURE bench.measure_planner(database text, advised bool) LANGUAGE plpgsql AS $$
DECLARE
    started numeric := public.cpu_seconds();
    spent float8;
BEGIN
    EXECUTE 'ANALYZE ' || (SELECT string_agg(rel, ', ') FROM bench.tables);
    spent := 1000 * (public.cpu_seconds() - started);
    INSERT INTO bench.costs
    SELECT database, advised, spent, count(*) FROM bench.probes
    WHERE abs(log(bench.estimate(query) / greatest(rows, 1))) >= 1;
END $$;

CREATE FUNCTION bench.column_names(rel oid, attnums int2[]) RETURNS jsonb
RETURN (SELECT jsonb_agg(attname) FROM pg_attribute WHERE attrelid = rel AND attnum = ANY (attnums));

CREATE FUNCTION bench.same_set(a jsonb, b jsonb) RETURNS bool RETURN a @> b AND b @> a;

-- A key is in the truth if it is a primary key there, or the target of a foreign key.
CREATE VIEW bench.declared AS
WITH true_references AS (
    SELECT value AS pair FROM bench.truth,
        jsonb_array_elements((labels->'foreign_keys') || coalesce(labels->'acceptable', '[]'))),
true_keys AS (
    SELECT key AS name, jsonb_array_elements(value) AS columns FROM bench.truth, jsonb_each(labels->'primary_keys')
    UNION ALL SELECT pair->>'to', pair->'to_columns' FROM true_references)
SELECT 'unique' AS kind, pg_get_indexdef(indexrelid) AS statement,
       EXISTS (SELECT FROM true_keys WHERE name = t.name
               AND bench.same_set(columns, bench.column_names(indrelid, indkey))) AS is_true
FROM bench.tables t JOIN pg_index ON indrelid = t.rel::regclass
UNION ALL
SELECT 'foreign key', f.name || ' ' || pg_get_constraintdef(c.oid),
       EXISTS (SELECT FROM true_references WHERE pair->>'from' = f.name AND pair->>'to' = t.name
               AND bench.same_set(pair->'from_columns', bench.column_names(conrelid, conkey))
               AND bench.same_set(pair->'to_columns', bench.column_names(confrelid, confkey)))
FROM pg_constraint c JOIN bench.tables f ON conrelid = f.rel::regclass JOIN bench.tables t ON confrelid = t.rel::regclass;

-- All advice is gathered before any is followed, as a script would do.
CREATE PROCEDURE bench.measure(database text) LANGUAGE plpgsql AS $$
DECLARE
    advice bench.outcomes[];
BEGIN
    CALL bench.choose_probes();
    CALL bench.measure_planner(database, false);
    INSERT INTO bench.outcomes
    SELECT o.* FROM unnest(array(SELECT rel FROM bench.tables)) rel, bench.try_later_rows(database, rel) o;
    advice := array(SELECT (database, 'whole', kind, statement, NULL)::bench.outcomes
                    FROM cod3_advice_all(array(SELECT rel::regclass FROM bench.tables)));
    INSERT INTO bench.outcomes
    SELECT database, trial, kind, statement, bench.error_of(true, statement) FROM unnest(advice) AS a (_, trial, kind, statement);
    CALL bench.measure_planner(database, true);
    INSERT INTO bench.outcomes
    SELECT database, 'declared', kind, statement, CASE WHEN NOT is_true THEN 'not in the truth' END FROM bench.declared;
END $$;

CREATE FUNCTION bench.summary(databases text) RETURNS TABLE (figures text) BEGIN ATOMIC
    WITH o AS (SELECT * FROM bench.outcomes WHERE database LIKE databases),
         c AS (SELECT advised, round(sum(analyze_ms)) AS ms, sum(misestimates) AS off
               FROM bench.costs WHERE database LIKE databases GROUP BY 1)
    SELECT array_to_string(
        array(SELECT (SELECT count(*)::text FROM o WHERE trial = 'whole' AND kind = k)
              FROM unnest('{statistics, unique, foreign key, normalize}'::text[]) k)
        || (SELECT count(fault)::text FROM o WHERE trial = 'whole')
        || array(SELECT (SELECT count(fault) || '/' || count(*) FROM o WHERE trial = t AND kind = k)
                 FROM (VALUES ('declared', 'unique'), ('declared', 'foreign key'), ('early', 'unique'),
                              ('early', 'foreign key'), ('early', 'normalize')) AS v (t, k))
        || (SELECT ARRAY[string_agg(ms::text, '>' ORDER BY advised), string_agg(off::text, '>' ORDER BY advised)] FROM c),
        '|');
END;

CREATE VIEW bench.faults AS
SELECT database, trial, statement, fault FROM bench.outcomes WHERE fault IS NOT NULL ORDER BY trial, kind, 1, 3;
