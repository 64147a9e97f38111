-- The measurements of test/bench/suggestions, on the tables in schema "suite".

CREATE TABLE bench.rules (
    database text, rel text, kind text, rule text, filter text, max_error float8, held bool, lasted bool);
CREATE TABLE bench.faults (database text, rel text, fault text, field text, caught bool);

-- A rule on the schema can only be watched.  It is the only watch of its table.
CREATE FUNCTION bench.holds(r bench.rules) RETURNS bool
RETURN CASE r.kind WHEN 'schema' THEN (SELECT holds FROM cod3_check_all(ARRAY[r.rel::regclass]))
       ELSE (SELECT holds FROM cod3_check(r.rel::regclass, r.rule, r.filter, max_error => r.max_error)) END IS TRUE;

-- The fields to spoil: how to read each as text, and how to set it to some text.
CREATE FUNCTION bench.fields(rel text)
RETURNS TABLE (field text, is_number bool, is_text bool, support float8, distinct_values bigint, value text, setter text)
LANGUAGE sql AS $$
    WITH found AS (
        SELECT s.*, a.attname, a.atttypid, a.atttypmod, string_to_array(s.field, '.') AS steps,
               coalesce(hidden_type, type) ~ '^(smallint|integer|bigint|numeric|real|double|float|number)' AS is_number
        FROM cod3_schema(rel::regclass) s
        LEFT JOIN pg_attribute a ON attrelid = rel::regclass AND s.field IN (attname, '"' || attname || '"')
        WHERE distinct_values > 0 AND (a.attnum IS NOT NULL OR s.field ~ '^doc(\.\w+)+$')),
    described AS (
        SELECT *, CASE WHEN atttypid IS NULL THEN format('doc #>> %L', steps[2:]) ELSE format('%I::text', attname) END AS value
        FROM found)
    SELECT field, is_number, hidden_type IS NULL AND type ~ '^(text|character|string)', support, distinct_values, value,
           CASE WHEN atttypid IS NOT NULL THEN format('%I = (%%s)::%s', attname, format_type(atttypid, atttypmod))
                ELSE format('doc = jsonb_set_lax(doc, %L, to_jsonb((%%s)::%s), false)', steps[2:],
                            CASE WHEN type = 'string' THEN 'text' ELSE 'numeric' END) END
    FROM described WHERE atttypid IS NOT NULL OR type = 'string' OR is_number
$$;

-- For each sort of fault, up to two fields that suit it, chosen without regard to the rules.
CREATE FUNCTION bench.plan_faults(rel text) RETURNS TABLE (fault text, field text, statement text) LANGUAGE sql AS $$
    WITH fields AS MATERIALIZED (SELECT * FROM bench.fields(rel)),
    referring AS (
        SELECT key -> 'from_columns' ->> 0 AS name FROM bench.truth, jsonb_array_elements(labels -> 'foreign_keys') key
        WHERE format('suite.%I', key ->> 'from') = rel AND key ? 'from_columns'),
    suited AS (
        SELECT f.fault, field, format(setter, f.value) AS assignment,
               row_number() OVER (PARTITION BY f.fault ORDER BY md5(f.fault || field)) AS place
        FROM fields,
        LATERAL (SELECT btrim(field, '"') IN (TABLE referring) AS refers, field ~* '(id|key)"?$' AS is_id) n,
        LATERAL (VALUES ('nulls', 'NULL', true),
                        ('orphans', '''32000''', refers AND is_number),
                        ('wrong unit', format('(%s)::numeric * 1000', value), is_number AND NOT refers AND NOT is_id AND distinct_values > 20),
                        ('new spelling', format('%s || ''_''', value), is_text AND distinct_values <= 20)) AS f (fault, value, suits)
        WHERE suits AND support >= 0.8)
    SELECT fault, field, format('UPDATE %s SET %s WHERE ctid IN (TABLE last_rows)', rel, assignment) FROM suited WHERE place <= 2
    UNION ALL
    VALUES ('loaded twice', NULL, format('INSERT INTO %1$s SELECT * FROM %1$s WHERE ctid IN (TABLE last_rows)', rel)),
           ('rows lost', NULL, format('DELETE FROM %s WHERE hashtid(ctid) %% 5 <> 0', rel))
$$;

-- NULL if the column's type refuses the fault.  Only the rules that name the field can notice it.
CREATE FUNCTION bench.is_caught(statement text, field text, rules bench.rules[]) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    word text := substring(field FROM '([^."]*)"?$');
    caught bool;
BEGIN
    BEGIN
        EXECUTE statement;
    EXCEPTION WHEN data_exception THEN
        RETURN NULL;
    END;
    caught := EXISTS (
        SELECT FROM unnest(rules) r
        WHERE CASE WHEN r.lasted AND coalesce(strpos(r.rule, word) > 0 OR r.kind = 'schema', r.kind IN ('key', 'volume'))
                   THEN NOT bench.holds(r) END);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN caught;
END $$;

CREATE PROCEDURE bench.inject_faults(database text, rel text) LANGUAGE plpgsql AS $$
DECLARE
    rules bench.rules[] := array(SELECT r FROM bench.rules r WHERE (r.database, r.rel) = ($1, $2));
    nrows bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM %s', rel) INTO nrows;
    IF nrows >= 500 THEN
        EXECUTE format('CREATE TEMP TABLE last_rows AS SELECT ctid AS place FROM %s OFFSET %s', rel, nrows * 9 / 10);
        ANALYZE last_rows;
        INSERT INTO bench.faults
        SELECT database, rel, fault, field, bench.is_caught(statement, field, rules) FROM bench.plan_faults(rel);
        DELETE FROM bench.faults WHERE caught IS NULL;
        DROP TABLE last_rows;
    END IF;
END $$;

-- Cuts some tables at once.  They end up as they began, in the same order.  No rows can break the
-- schema of a table without documents, so that rule is not counted.
CREATE PROCEDURE bench.measure_tables(name text, rels text[]) LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1..cardinality(rels) LOOP
        EXECUTE format('CREATE TEMP TABLE rows_%1$s AS TABLE %2$s; TRUNCATE %2$s;
                        INSERT INTO %2$s TABLE rows_%1$s LIMIT (SELECT count(*) * 0.6 FROM rows_%1$s)', i, rels[i]);
    END LOOP;
    INSERT INTO bench.rules
    SELECT $1, format('suite.%I', relname), kind, rule, filter, max_error
    FROM cod3_suggest(rels::regclass[]) JOIN pg_class ON oid = rel
    WHERE kind <> 'schema' OR filter IS NULL AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = rel AND atttypid = 'jsonb'::regtype);
    PERFORM cod3_attach(rel::regclass, fds => false), cod3_watch(rel::regclass, 'schema', rule)
    FROM bench.rules WHERE kind = 'schema' AND held IS NULL;
    UPDATE bench.rules r SET held = bench.holds(r) WHERE held IS NULL;
    FOR i IN 1..cardinality(rels) LOOP
        EXECUTE format('TRUNCATE %2$s; INSERT INTO %2$s TABLE rows_%1$s; DROP TABLE rows_%1$s', i, rels[i]);
    END LOOP;
    UPDATE bench.rules r SET lasted = bench.holds(r) WHERE lasted IS NULL;
    FOR i IN 1..cardinality(rels) LOOP
        CALL bench.inject_faults(name, rels[i]);
    END LOOP;
    PERFORM cod3_detach(rel::regclass) FROM bench.rules WHERE database = name AND kind = 'schema' AND rel = ANY (rels);
END $$;

CREATE VIEW bench.links AS
SELECT format('suite.%I', key ->> 'from') AS child, format('suite.%I', key ->> 'to') AS parent
FROM bench.truth, jsonb_array_elements(labels -> 'foreign_keys') key;

-- Each round takes tables of which none refers to another.
CREATE PROCEDURE bench.measure(database text) LANGUAGE plpgsql AS $$
DECLARE
    waiting text[] := array(SELECT format('suite.%I', tablename) FROM pg_tables WHERE schemaname = 'suite' ORDER BY 1);
    round text[];
    rel text;
BEGIN
    SET synchronize_seqscans = off;
    SET max_parallel_workers_per_gather = 0;
    WHILE waiting <> '{}' LOOP
        round := '{}';
        FOREACH rel IN ARRAY waiting LOOP
            CONTINUE WHEN EXISTS (SELECT FROM bench.links WHERE child = rel AND parent = ANY (round) OR parent = rel AND child = ANY (round));
            round := round || rel;
            waiting := array_remove(waiting, rel);
        END LOOP;
        CALL bench.measure_tables(database, round);
        COMMIT;
    END LOOP;
END $$;

CREATE FUNCTION bench.share(part bigint, whole bigint) RETURNS text
RETURN format('%s (%s%%)', part, round(100.0 * part / greatest(whole, 1), 1));

-- NULL stands for every database, or every kind.
CREATE FUNCTION bench.summary(of_database text, of_kind text, OUT rules bigint, OUT wrong bigint, OUT fired text)
LANGUAGE sql AS $$
    SELECT count(*), count(*) FILTER (WHERE NOT held), bench.share(count(*) FILTER (WHERE NOT lasted), count(*))
    FROM bench.rules WHERE (database = of_database) IS NOT FALSE AND (kind = of_kind) IS NOT FALSE
$$;

CREATE VIEW bench.findings AS
SELECT CASE WHEN held THEN 'fired' ELSE 'wrong' END AS finding, database, rel,
       concat_ws(' ', left(rule, 200), 'where ' || filter, 'within ' || nullif(max_error, 0)) AS subject
FROM bench.rules WHERE NOT (held AND lasted)
UNION ALL
SELECT 'missed', database, rel, concat_ws(' in ', fault, field) FROM bench.faults WHERE NOT caught
ORDER BY 1, 2, 3, 4;
