-- The measurements of test/bench/normalize, on the tables in schema "suite".

CREATE VIEW bench.columns AS
SELECT relname::text COLLATE "default" AS rel, attname::text COLLATE "default" AS name, attnum,
       atttypid IN ('text'::regtype, 'varchar'::regtype) AS is_text
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE relnamespace = to_regnamespace('suite') AND attnum > 0;
CREATE VIEW bench.foreign_keys AS
SELECT k.* FROM bench.truth,
     jsonb_to_recordset(labels -> 'foreign_keys') AS k ("from" text, from_columns text[], "to" text, to_columns text[]);

-- The tables in the present wide one, and its columns.  "key" has names of the wide table.
CREATE TABLE bench.parts (part int, parent int, path text[], key text[], source text, could_return bool);
CREATE TABLE bench.cells (position serial, name text, part int, own_name text, is_text bool, varies bool);

CREATE TABLE bench.runs (database text, rel text, fault text, rows bigint, exceptions bigint, cells bigint,
                         new_cells bigint, normalize_seconds numeric, schema_seconds numeric);
CREATE TABLE bench.outcomes (database text, rel text, kind text, outcome text, subject text);

-- Adds the columns of a table but for its key, under their own names if those are free.
CREATE PROCEDURE bench.add_cells(new_part int, of_rel text, but text[]) LANGUAGE sql AS $$
    INSERT INTO bench.cells (name, part, own_name, is_text)
    SELECT (SELECT n FROM unnest(ARRAY[c.name, left(of_rel, 25) || '_' || left(c.name, 30),
                                       left(of_rel, 25) || new_part || '_' || left(c.name, 30)]) n
            WHERE n NOT IN (SELECT name FROM bench.cells) LIMIT 1), new_part, name, is_text
    FROM bench.columns c WHERE rel = of_rel AND name <> ALL (but) ORDER BY attnum
$$;

-- Joins to a part the tables that it refers to, and so on.
CREATE PROCEDURE bench.add_parts(referrer int, referrer_path text[]) LANGUAGE plpgsql AS $$
DECLARE
    k record;
    new_key text[];
    new_part int;
BEGIN
    FOR k IN SELECT * FROM bench.foreign_keys WHERE "from" = referrer_path[1] AND "to" <> ALL (referrer_path) LOOP
        new_key := array(SELECT name FROM unnest(k.from_columns) WITH ORDINALITY AS f (own_name, n)
                     JOIN bench.cells USING (own_name) WHERE part = referrer ORDER BY n);
        CONTINUE WHEN cardinality(new_key) < cardinality(k.from_columns) OR cardinality(referrer_path) > 3
                   OR EXISTS (SELECT FROM bench.parts p WHERE key @> new_key AND key <@ new_key)
                   OR (SELECT count(*) FROM bench.cells) + (SELECT count(*) FROM bench.columns WHERE rel = k."to") > 100;
        new_part := (SELECT max(part) + 1 FROM bench.parts);
        INSERT INTO bench.parts
        SELECT new_part, referrer, k."to" || referrer_path, new_key,
               format('LEFT JOIN (SELECT DISTINCT ON (%s) * FROM suite.%I) t%s ON %s', string_agg(quote_ident(t), ', '),
                      k."to", new_part, string_agg(format('t%s.%I::text = t%s.%I::text', new_part, t, referrer, f), ' AND '))
        FROM unnest(k.from_columns, k.to_columns) AS pair (f, t);
        CALL bench.add_cells(new_part, k."to", k.to_columns);
        CALL bench.add_parts(new_part, k."to" || referrer_path);
    END LOOP;
END $$;

CREATE FUNCTION bench.count_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) q', query) INTO result;
    RETURN result;
END $$;

CREATE FUNCTION bench.list(names text[]) RETURNS text
RETURN (SELECT string_agg(quote_ident(name), ', ') FROM unnest(names) name);

-- The combinations of some columns of the wide table.  None stand for all its rows.
CREATE FUNCTION bench.count_values(names text[]) RETURNS bigint
RETURN bench.count_of(CASE WHEN names IS NULL THEN 'TABLE wide'
                           ELSE format('SELECT DISTINCT %1$s FROM wide WHERE num_nulls(%1$s) = 0', bench.list(names)) END);

-- Makes the table "wide" from at most 50,000 rows of another.
CREATE PROCEDURE bench.widen(root text, dirt float8) LANGUAGE plpgsql AS $$
BEGIN
    TRUNCATE bench.parts, bench.cells;
    INSERT INTO bench.parts (part, path, source) VALUES (0, ARRAY[root], format('(TABLE suite.%I LIMIT 50000) t0', root));
    CALL bench.add_cells(0, root, '{}');
    CALL bench.add_parts(0, ARRAY[root]);
    EXECUTE format('CREATE TABLE wide AS SELECT %s FROM %s',
                   (SELECT string_agg(format('t%s.%I AS %I', part, own_name, name), ', ' ORDER BY position) FROM bench.cells),
                   (SELECT string_agg(source, ' ' ORDER BY part) FROM bench.parts));
    UPDATE bench.cells SET varies = bench.count_of(format('SELECT DISTINCT %I::text FROM wide WHERE %1$I IS NOT NULL LIMIT 2', name)) > 1;
    UPDATE bench.parts p
    SET could_return = EXISTS (SELECT FROM bench.cells c WHERE c.part = p.part AND varies)
                       AND bench.count_values(key) <= 0.9 * bench.count_of(
                           format('SELECT DISTINCT %s FROM wide WHERE num_nulls(%s) = 0',
                                  (SELECT coalesce(bench.list(key), 'ctid') FROM bench.parts WHERE part = p.parent),
                                  bench.list(key)))
    WHERE part > 0;

    PERFORM setseed(0.5);
    ALTER TABLE wide RENAME TO clean;
    EXECUTE format('CREATE TABLE wide AS SELECT %s FROM clean',
                   (SELECT string_agg(CASE WHEN part = 0 OR name IN (SELECT unnest(key) FROM bench.parts) THEN quote_ident(name)
                                           ELSE format('CASE WHEN random() >= %s THEN %2$I %s END AS %2$I', dirt, name,
                                                       CASE WHEN is_text THEN format('WHEN random() < 0.7 THEN %I || ''x''', name) END)
                                      END, ', ' ORDER BY position)
                    FROM bench.cells));
    DROP TABLE clean;
END $$;

-- The new tables, with their keys and other columns.
CREATE TABLE bench.steps (name text, role text, reason text, statement text, n bigint);
CREATE VIEW bench.made AS
SELECT s.name, role, array_agg(attname::text COLLATE "default") FILTER (WHERE attnum = ANY (conkey)) AS key,
       array_agg(attname::text COLLATE "default" ORDER BY attnum) FILTER (WHERE attnum <> ALL (conkey)) AS others, count(*) AS width
FROM bench.steps s JOIN pg_attribute ON attrelid = to_regclass(s.name) AND attnum > 0
LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
WHERE role IN ('lookup', 'main', 'exceptions') GROUP BY s.name, role;

CREATE FUNCTION bench.seconds_of(query text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    started numeric := cpu_seconds();
BEGIN
    EXECUTE query;
    RETURN cpu_seconds() - started;
END $$;

CREATE FUNCTION bench.migrate() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE (SELECT string_agg(statement, '; ' ORDER BY n) FROM bench.steps);
    RETURN CASE WHEN bench.count_of(format('SELECT FROM (SELECT ROW(w.*)::text, 1 FROM wide w UNION ALL SELECT ROW(v.*)::text, -1 FROM %s v)
                                            AS both_sides (cells, copies) GROUP BY cells HAVING sum(copies) <> 0',
                                           (SELECT name FROM bench.steps WHERE role = 'view'))) > 0 THEN 'the view differs' END;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLERRM;
END $$;

CREATE PROCEDURE bench.score(database text, rel text) LANGUAGE sql AS $$
    WITH lookups AS MATERIALIZED (
        SELECT m.*, p.part FROM bench.made m LEFT JOIN bench.parts p ON p.key @> m.key AND p.key <@ m.key WHERE role = 'lookup')
    INSERT INTO bench.outcomes
    SELECT database, rel, 'table', CASE WHEN part IN (SELECT part FROM lookups) THEN 'right' ELSE 'missed' END,
           format('%s by %s', path[1], key)
    FROM bench.parts WHERE could_return
    UNION ALL
    SELECT database, rel, 'column',
           CASE WHEN EXISTS (SELECT FROM lookups l WHERE l.part = p.part AND c.name = ANY (others)) THEN 'right' ELSE 'misplaced' END,
           c.name
    FROM bench.cells c JOIN bench.parts p USING (part) WHERE could_return AND varies
    UNION ALL
    SELECT database, rel, 'lookup',
           CASE WHEN part IS NOT NULL THEN 'right'
                WHEN EXISTS (SELECT FROM bench.parts p WHERE p.key <@ (l.key || others) AND p.part NOT IN (SELECT part FROM lookups WHERE part > 0)
                             AND bench.count_values(p.key) >= 0.9 * bench.count_values(l.key)) THEN 'other key'
                ELSE 'unjoined' END,
           format('%s -> %s', key, others)
    FROM lookups l
$$;

CREATE PROCEDURE bench.measure(database text, dirt float8) LANGUAGE plpgsql AS $$
DECLARE
    run bench.runs;
    root text;
BEGIN
    FOREACH root IN ARRAY array(SELECT DISTINCT "from" FROM bench.foreign_keys WHERE "from" <> "to" ORDER BY 1) LOOP
        CONTINUE WHEN bench.count_of(format('SELECT FROM suite.%I LIMIT 200', root)) < 200;
        CALL bench.widen(root, dirt);
        TRUNCATE bench.steps;
        run := ROW(database, root, NULL, bench.count_of('TABLE wide'));
        run.cells := run.rows * (SELECT count(*) FROM bench.cells);
        run.schema_seconds := bench.seconds_of($q$SELECT count(*) FROM cod3_schema('wide')$q$);
        run.normalize_seconds := bench.seconds_of($q$INSERT INTO bench.steps SELECT * FROM cod3_normalize('wide', 'tidy') WITH ORDINALITY$q$);
        run.fault := bench.migrate();
        SELECT sum(rows) FILTER (WHERE role = 'exceptions'), sum(rows * width) INTO run.exceptions, run.new_cells
        FROM bench.made, bench.count_of('TABLE ' || name) AS rows;
        INSERT INTO bench.runs SELECT run.*;
        CALL bench.score(database, root);
        DROP SCHEMA IF EXISTS tidy CASCADE;
        DROP TABLE wide;
        COMMIT;
    END LOOP;
END $$;

CREATE FUNCTION bench.summary(pattern text)
RETURNS TABLE (tables bigint, lossy bigint, found text, placed text, lookups bigint, other_key bigint, unjoined bigint,
               exceptions numeric, cells numeric, normalize_seconds numeric, schema_seconds numeric)
LANGUAGE sql AS $$
    SELECT r.tables, r.lossy, o.*, r.exceptions, r.cells, r.normalize_seconds, r.schema_seconds
    FROM (SELECT count(*), count(fault), round(sum(exceptions) / sum(rows), 3), round(sum(new_cells) / sum(cells), 2),
                 round(sum(normalize_seconds), 2), round(sum(schema_seconds), 2)
          FROM bench.runs WHERE database LIKE pattern) AS r (tables, lossy, exceptions, cells, normalize_seconds, schema_seconds),
         (SELECT count(*) FILTER (WHERE kind = 'table' AND outcome = 'right') || '/' || count(*) FILTER (WHERE kind = 'table'),
                 count(*) FILTER (WHERE kind = 'column' AND outcome = 'right') || '/' || count(*) FILTER (WHERE kind = 'column'),
                 count(*) FILTER (WHERE kind = 'lookup'), count(*) FILTER (WHERE outcome = 'other key'),
                 count(*) FILTER (WHERE outcome = 'unjoined')
          FROM bench.outcomes WHERE database LIKE pattern) AS o
$$;

CREATE VIEW bench.faults AS
SELECT database, rel, 'lossy' AS outcome, fault AS subject FROM bench.runs WHERE fault IS NOT NULL
UNION ALL
SELECT database, rel, outcome, string_agg(subject, '; ') FROM bench.outcomes WHERE outcome <> 'right' GROUP BY 1, 2, 3
ORDER BY 1, 2, 3;
