-- Named rules by brute force, and a table of seeded random rows to try them on.

CREATE FUNCTION pick(choices int) RETURNS int LANGUAGE sql
RETURN CASE WHEN random() > 0.15 THEN floor(random() * choices) END;

CREATE TABLE t (id serial, a int DEFAULT pick(3), b text DEFAULT pick(4),
                c numeric DEFAULT round(pick(2), coalesce(pick(3), 0)),
                doc jsonb DEFAULT jsonb_build_object('x', '[1, 1.0, "1", [1], {}]'::jsonb -> pick(5)));

-- The columns of "flat" that stand for a rule's fields.  A NULL rhs asks for uniqueness.
CREATE VIEW flat AS SELECT *, nullif(nullif(doc -> 'x', 'null'), '{}') AS x FROM t;
CREATE TABLE rules AS
SELECT row_number() OVER ()::text AS name, * FROM (VALUES
    ('a -> b', '{a}'::text[], 'b'), ('a, b -> c', '{a,b}', 'c'), ('-> c', '{}', 'c'), ('doc.x -> a', '{x}', 'a'),
    ('b, c -> doc.x', '{b,c}', 'x'), ('unique(b)', '{b}', NULL), ('unique(a, c, doc.x)', '{a,c,x}', NULL)
) AS v(rule, lhs, rhs), unnest('{equal,distinct,ignore}'::text[]) AS nulls, unnest('{NULL,id % 3 > 0}'::text[]) AS filter;

-- "error" is NULL where nothing can be said, and "violating" has the ids of the conflicting groups.
CREATE FUNCTION oracle_check(rule rules, source text = 'flat', OUT error float8, OUT rows_checked bigint, OUT violating int[])
LANGUAGE plpgsql AS $$
DECLARE
    fields text := array_to_string(rule.lhs || rule.rhs, ', ');
    lhs text := array_to_string('{0}' || rule.lhs, ', ');
    apart text := CASE rule.nulls WHEN 'distinct' THEN 'CASE WHEN num_nulls(%s) > 0 THEN id END' ELSE 'id * 0' END;
BEGIN
    EXECUTE format($query$
        WITH checked AS (SELECT * FROM %s WHERE %s AND %s),
             tallies AS (SELECT ROW(%s, %s) AS key, array_agg(id) AS ids, count(*) FROM checked GROUP BY 1, %s, %s),
             groups AS (SELECT key, sum(count) - max(count) AS removals FROM tallies GROUP BY key)
        SELECT CASE WHEN %s THEN (SELECT sum(removals) FROM groups)::float8 / nullif(count(*), 0) END, count(*),
               array(SELECT unnest(ids) FROM tallies JOIN groups USING (key) WHERE removals > 0 ORDER BY 1)
        FROM checked$query$,
        source, coalesce(rule.filter, 'true'),
        CASE rule.nulls WHEN 'ignore' THEN format('num_nulls(%s) = 0', fields) ELSE 'true' END,
        lhs, format(apart, lhs), coalesce(rule.rhs, 'id'), format(apart, coalesce(rule.rhs, 'id')),
        CASE WHEN rule.rule ~ 'doc' THEN 'count(x) > 0' ELSE 'true' END)
    INTO error, rows_checked, violating;
END $$;
