-- Runs the statements of cod3_normalize into the schema "tidy", and checks the view.
CREATE TABLE steps (name text, role text, reason text, statement text, n bigint);

CREATE PROCEDURE plan_steps(rel regclass, max_error float8 = NULL, exclude text[] = NULL, sample_rows bigint = NULL)
LANGUAGE sql AS $$
    DROP SCHEMA IF EXISTS tidy CASCADE;
    DELETE FROM steps;
    INSERT INTO steps SELECT * FROM cod3_normalize(rel, 'tidy', max_error, exclude, sample_rows) WITH ORDINALITY;
$$;

-- Counts the rows, as they print, that the view has more or less often than a relation.
CREATE FUNCTION differences(rel regclass) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('WITH old AS (SELECT ROW(r.*)::text FROM %s r), new AS (SELECT ROW(r.*)::text FROM %s r)
                    SELECT count(*) FROM ((TABLE old EXCEPT ALL TABLE new) UNION ALL (TABLE new EXCEPT ALL TABLE old)) d',
                   rel, (SELECT name FROM steps WHERE role = 'view')) INTO result;
    RETURN result;
END $$;

CREATE VIEW new_tables AS
SELECT relname, role, string_agg(attname, ' ' ORDER BY attnum) FILTER (WHERE attnum = ANY (conkey)) AS key,
       string_agg(attname, ' ' ORDER BY attnum) FILTER (WHERE attnum <> ALL (conkey)) AS others
FROM steps JOIN pg_class c ON c.oid = to_regclass(name) JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'
WHERE role IN ('lookup', 'main') GROUP BY relname, role;

-- Returns "table(key: other columns)" for each new table, or raises an error if the view differs.
CREATE FUNCTION migrate(rel regclass, max_error float8 = NULL, exclude text[] = NULL, sample_rows bigint = NULL)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    step text;
BEGIN
    CALL plan_steps(rel, max_error, exclude, sample_rows);
    FOREACH step IN ARRAY array(SELECT statement FROM steps ORDER BY n) LOOP
        EXECUTE step;
    END LOOP;
    IF differences(rel) > 0 THEN
        RAISE 'the view differs from %', rel;
    END IF;
    RETURN (SELECT string_agg(format('%s(%s: %s)', relname, key, others), ' ' ORDER BY relname) FROM new_tables);
END $$;
