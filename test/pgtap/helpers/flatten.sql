-- Runs what cod3_flatten returns, and compares the cells with the documents by brute force.  The
-- source has a unique column n, which is not its primary key.
SET client_min_messages = warning;
SET TimeZone = 'UTC';
SET jit = off;

CREATE TABLE planned (name text, role text, parent text, columns jsonb, statement text, place bigint);

CREATE FUNCTION plan_flat(rel regclass, materialize bool = false, latest_by text = NULL, filter text = NULL,
                          key text[] = NULL) RETURNS void LANGUAGE sql AS $$
    DROP SCHEMA IF EXISTS flat CASCADE;
    DELETE FROM planned;
    INSERT INTO planned SELECT * FROM cod3_flatten(rel, 'flat', materialize, latest_by, filter, key) WITH ORDINALITY $$;

CREATE FUNCTION run_flat() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    command text;
BEGIN
    FOR command IN SELECT statement FROM planned ORDER BY place LOOP
        EXECUTE command;
    END LOOP;
END $$;

CREATE FUNCTION flatten(rel regclass, materialize bool = false, latest_by text = NULL, filter text = NULL,
                        key text[] = NULL) RETURNS void LANGUAGE sql AS $$
    SELECT plan_flat(rel, materialize, latest_by, filter, key);
    SELECT run_flat() $$;

CREATE FUNCTION columns_of(rel regclass) RETURNS text
RETURN (SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = rel AND attnum > 0);

CREATE FUNCTION constraints_of(rel regclass) RETURNS text
RETURN (SELECT string_agg(pg_get_constraintdef(oid), '; ' ORDER BY contype DESC, conname) FROM pg_constraint
        WHERE conrelid = rel AND contype <> 'n');

-- Each scalar with the keys and positions that lead to it.  MongoDB's wrappers are no steps, and a
-- date is the same as its midnight.
CREATE FUNCTION scalars(start text[], doc jsonb) RETURNS TABLE (path text[], value text) LANGUAGE sql IMMUTABLE AS $$
    WITH RECURSIVE node (path, value) AS (
        SELECT start, doc
        UNION ALL
        SELECT CASE WHEN step IN ('$oid', '$date', '$numberLong', '$numberInt') THEN path ELSE path || step END, child
        FROM node, LATERAL (
            SELECT * FROM jsonb_each(CASE jsonb_typeof(value) WHEN 'object' THEN value END)
            UNION ALL
            SELECT '#' || i, e FROM jsonb_array_elements(CASE jsonb_typeof(value) WHEN 'array' THEN value END)
                                    WITH ORDINALITY AS a (e, i)) c (step, child))
    SELECT path, replace(value #>> '{}', 'T00:00:00+00:00', '') FROM node
    WHERE jsonb_typeof(value) NOT IN ('object', 'array', 'null') $$;

-- The steps of a field, with the positions and keys of one row in place of its [*] and .*.
CREATE FUNCTION steps_of(field text, links text[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    step text;
    steps text[] := '{}';
    used int := 0;
BEGIN
    FOR step IN SELECT m[1] FROM regexp_matches(field, '(\[\*\]|\*|"(?:[^"\\]|\\.)*"|\w+)', 'g') m LOOP
        used := used + (step IN ('[*]', '*'))::int;
        CONTINUE WHEN step IN ('"$oid"', '"$date"', '"$numberLong"', '"$numberInt"');
        steps := steps || CASE WHEN step = '[*]' THEN '#' || links[used] WHEN step = '*' THEN links[used]
                               WHEN step ^@ '"' THEN step::jsonb #>> '{}' ELSE step END;
    END LOOP;
    RETURN steps;
END $$;

CREATE FUNCTION links_of(part planned) RETURNS text[]
RETURN array(SELECT quote_ident(attname) FROM pg_attribute
             WHERE attrelid = part.name::regclass AND attnum > 0 AND NOT part.columns ? attname::text ORDER BY attnum);

-- A child's row gets its n by way of its links.
CREATE FUNCTION cells() RETURNS TABLE (n int, path text[], value text) LANGUAGE plpgsql AS $$
DECLARE
    part planned;
    topmost planned;
    shared int;
BEGIN
    FOR part IN SELECT * FROM planned WHERE role <> 'schema' ORDER BY place LOOP
        IF part.role <> 'child' THEN
            topmost := part;
            shared := cardinality(links_of(part));
        END IF;
        RETURN QUERY EXECUTE format(
            'SELECT n, s.* FROM (SELECT %s.n, to_jsonb(r.*) AS cells, ARRAY[%s]::text[] AS links FROM %s) r,
                  jsonb_each(cells) c, scalars(steps_of($1 ->> c.key, links), c.value) s
             WHERE $1 ? c.key AND $1 ->> c.key <> ''n'' AND c.value <> ''null''',
            CASE part.role WHEN 'child' THEN 'p' ELSE 'r' END,
            (SELECT string_agg('r.' || link || '::text', ', ') FROM unnest((links_of(part))[shared + 1:]) link),
            CASE part.role WHEN 'child'
                 THEN format('%s r JOIN (SELECT n, %s FROM %s) p USING (%2$s)', part.name,
                             array_to_string(links_of(topmost), ', '), topmost.name)
                 ELSE part.name || ' r' END) USING part.columns;
    END LOOP;
END $$;

-- The query gives the n of each row that should be there, and the row's documents in one object.
CREATE FUNCTION loses_nothing(documents text, description text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    differences text[];
    nvalues bigint;
BEGIN
    EXECUTE format($q$
        WITH wanted AS (SELECT n, s.* FROM (%s) d (n, docs), scalars('{}', docs) s), found AS (SELECT * FROM cells())
        SELECT (SELECT count(*) FROM wanted), array(
            (SELECT 'lost ' || l::text FROM (TABLE wanted EXCEPT ALL TABLE found) l LIMIT 3) UNION ALL
            (SELECT 'extra ' || e::text FROM (TABLE found EXCEPT ALL TABLE wanted) e LIMIT 3))$q$, documents)
    INTO nvalues, differences;
    RETURN is(CASE WHEN nvalues > 0 THEN differences END, '{}', description);
END $$;
