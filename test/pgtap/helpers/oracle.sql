-- Dependencies and keys by brute force: GROUP BY on every set of columns.
--
-- A "source" is a relation's name or a query, whose columns are the fields.  For documents, name
-- each column as cod3 names the path, or let flattened() write the query.

CREATE FUNCTION oracle_from(source text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN source ~* '^\s*(select|with|values|table)\M'
            THEN format('(%s) AS source', source) ELSE source END;

CREATE FUNCTION oracle_columns(source text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    columns text[];
BEGIN
    EXECUTE format('SELECT array(SELECT json_object_keys(to_json(r)))
                    FROM (SELECT s.* FROM (SELECT) one
                          LEFT JOIN (SELECT * FROM %s) s ON false) r', oracle_from(source))
    INTO columns;
    RETURN columns;
END $$;

-- All subsets with at most max_size elements, smallest first.
CREATE FUNCTION oracle_subsets(columns text[], max_size int) RETURNS SETOF text[] LANGUAGE sql AS $$
    WITH RECURSIVE subsets(subset, last) AS (
        VALUES ('{}'::text[], 0)
        UNION ALL
        SELECT subset || columns[next], next
        FROM subsets, generate_series(last + 1, cardinality(columns)) AS next
        WHERE max_size IS NULL OR cardinality(subset) < max_size)
    SELECT subset FROM subsets ORDER BY cardinality(subset)
$$;

-- Do no two rows agree on lhs and differ on rhs?  A NULL rhs asks whether lhs is a key.
CREATE FUNCTION oracle_holds(source text, lhs text[], rhs text, nulls text)
RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    grouping text := (SELECT string_agg(quote_ident(name), ', ') FROM unnest(lhs) AS name);
    comparable text := 'true';
    differ text := 'true';
    holds bool;
BEGIN
    IF nulls = 'distinct' AND grouping IS NOT NULL THEN
        comparable := format('num_nulls(%s) = 0', grouping);
    END IF;
    IF rhs IS NOT NULL THEN
        differ := format('count(DISTINCT %1$I) + %2$s > 1', rhs, format(
            CASE nulls WHEN 'distinct' THEN 'sum(num_nulls(%I))' ELSE 'max(num_nulls(%I))' END, rhs));
    END IF;
    EXECUTE format('SELECT NOT EXISTS (SELECT FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1 AND %s)',
                   oracle_from(source), comparable, coalesce(grouping, '()'), differ)
    INTO holds;
    RETURN holds;
END $$;

-- The fewest rows to remove for a rule to hold, and the rows that count.  A NULL rhs means a key.
CREATE FUNCTION oracle_removals(source text, lhs text[], rhs text, nulls text,
                                OUT removals bigint, OUT rows bigint)
LANGUAGE plpgsql AS $$
DECLARE
    -- With a row's number in its place, a value equals no other.
    loner text := CASE nulls WHEN 'distinct' THEN 'n' ELSE '0' END;
    left_side text := coalesce((SELECT string_agg(format('%1$I, CASE WHEN %1$I IS NULL THEN %s END',
                                                         name, loner), ', ') FROM unnest(lhs) name), '');
BEGIN
    EXECUTE format($q$
        SELECT coalesce(sum(total - most), 0), coalesce(sum(total), 0) FROM (
            SELECT sum(count) AS total, max(count) AS most FROM (
                SELECT ROW(%s) AS left_side, count(*)
                FROM (SELECT *, row_number() OVER () AS n FROM %s) numbered WHERE %s
                GROUP BY 1, %s) tallies
            GROUP BY left_side) groups$q$,
        left_side, oracle_from(source),
        CASE nulls WHEN 'ignore' THEN (SELECT format('num_nulls(%s) = 0', string_agg(quote_ident(name), ', '))
                                       FROM unnest(lhs || rhs) name) ELSE 'true' END,
        CASE WHEN rhs IS NULL THEN 'n'
             ELSE format('%1$I, CASE WHEN %1$I IS NULL THEN %s END', rhs, loner) END)
    INTO removals, rows;
END $$;

CREATE FUNCTION oracle_left_sides(source text, rhs text, nulls text, max_size int, max_error float8)
RETURNS SETOF text[] LANGUAGE plpgsql AS $$
DECLARE
    lhs text[];
    minimal jsonb[] := '{}';
BEGIN
    FOR lhs IN SELECT oracle_subsets(array_remove(oracle_columns(source), rhs), max_size) LOOP
        CONTINUE WHEN to_jsonb(lhs) @> ANY (minimal);
        CONTINUE WHEN NOT CASE max_error
            WHEN 0 THEN oracle_holds(source, lhs, rhs, nulls)
            ELSE (SELECT removals::float8 / greatest(rows, 1) <= max_error
                  FROM oracle_removals(source, lhs, rhs, nulls)) END;
        minimal := minimal || to_jsonb(lhs);
        RETURN NEXT lhs;
    END LOOP;
END $$;

CREATE FUNCTION oracle_fds(source text, nulls text = 'equal', max_lhs int = NULL, max_error float8 = 0)
RETURNS TABLE (lhs text[], rhs text) LANGUAGE sql AS $$
    SELECT lhs, rhs
    FROM unnest(oracle_columns(source)) AS rhs,
         oracle_left_sides(source, rhs, nulls, max_lhs, max_error) AS lhs
$$;

CREATE FUNCTION oracle_keys(source text, nulls text = 'equal', max_size int = NULL, max_error float8 = 0)
RETURNS TABLE (fields text[]) LANGUAGE sql AS $$
    SELECT oracle_left_sides(source, NULL, nulls, max_size, max_error)
$$;

-- The leaves of a document, under the names that cod3 gives them.
CREATE FUNCTION oracle_leaves(name text, doc jsonb)
RETURNS TABLE (field text, value jsonb) LANGUAGE sql AS $$
    WITH RECURSIVE nodes(field, value) AS (
        VALUES (name, doc)
        UNION ALL
        SELECT field || '.' || CASE WHEN key ~ '^[A-Za-z_][A-Za-z0-9_]*$' THEN key
                                    ELSE to_json(key)::text END, child
        FROM nodes, jsonb_each(CASE jsonb_typeof(value) WHEN 'object' THEN value END) AS e(key, child))
    SELECT * FROM nodes WHERE jsonb_typeof(value) NOT IN ('object', 'null')
$$;

-- A query with a column for each path of the source's column "doc", after those in "others".
CREATE FUNCTION flattened(source text, others text = NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    paths text;
BEGIN
    EXECUTE format($query$
        SELECT string_agg(format('leaves -> %%1$L AS %%1$I', field), ', ' ORDER BY field COLLATE "C")
        FROM (SELECT DISTINCT leaf.field FROM %s, oracle_leaves('doc', doc::jsonb) AS leaf) fields
    $query$, oracle_from(source)) INTO paths;
    RETURN format($query$
        SELECT %s FROM %s, LATERAL (SELECT jsonb_object_agg(leaf.field, leaf.value) AS leaves
                                    FROM oracle_leaves('doc', doc::jsonb) AS leaf) document
    $query$, concat_ws(', ', others, paths), oracle_from(source));
END $$;

-- One test each: a call such as cod3_fds('t') gives what the oracle does, in any order.
CREATE FUNCTION fds_match(call text, source text, description text,
                          nulls text = 'equal', max_lhs int = NULL, max_error float8 = 0)
RETURNS text LANGUAGE sql
RETURN bag_eq(format('SELECT lhs, rhs FROM %s', call),
              format('SELECT * FROM oracle_fds(%L, %L, %L, %L)', source, nulls, max_lhs, max_error),
              description);

CREATE FUNCTION keys_match(call text, source text, description text,
                           nulls text = 'equal', max_size int = NULL, max_error float8 = 0)
RETURNS text LANGUAGE sql
RETURN bag_eq(format('SELECT fields FROM %s', call),
              format('SELECT * FROM oracle_keys(%L, %L, %L, %L)', source, nulls, max_size, max_error),
              description);

-- Two tests: both discovery functions, given "arguments", agree with the oracle on "source".
CREATE FUNCTION discovery_matches(arguments text, source text, description text,
                                  nulls text = 'equal', max_size int = NULL)
RETURNS SETOF text LANGUAGE sql AS $$
    SELECT fds_match(format('cod3_discover(%s, nulls => %L, max_lhs => %L)', arguments, nulls, max_size),
                     source, description || ': dependencies', nulls, max_size)
    UNION ALL
    SELECT keys_match(format('cod3_discover_keys(%s, nulls => %L, max_size => %L)',
                             arguments, nulls, max_size),
                      source, description || ': keys', nulls, max_size)
$$;
