-- Brute force for the overseer, on tables whose column "doc" has flat documents with a time "at".
\ir monitor.sql

CREATE FUNCTION minute(n float8) RETURNS timestamptz LANGUAGE sql IMMUTABLE
RETURN to_timestamp(1714557600 + n * 60);

CREATE FUNCTION oversee(rel regclass, minutes int = 3, fds bool = false) RETURNS void LANGUAGE sql AS $$
    SELECT cod3_attach(rel, window_by => 'doc.at', window_size => minutes * interval '1 minute',
                       slide => '1 minute', window_end => 'latest', fds => fds);
$$;

-- The documents in the panes of a window that ends at the latest row, or so many slides earlier.
CREATE FUNCTION pane_documents(rel regclass, minutes int = 3, earlier int = 0) RETURNS SETOF jsonb
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format($q$
        SELECT doc FROM %1$s,
            (SELECT date_trunc('minute', max(cod3_time(doc->'at'))) + (1 - $2) * interval '1 minute' AS stop
             FROM %1$s WHERE cod3_time(doc->'at') <= now() + '1 day') w
        WHERE cod3_time(doc->'at') >= stop - $1 * interval '1 minute' AND cod3_time(doc->'at') < stop
    $q$, rel) USING minutes, earlier;
END $$;

CREATE FUNCTION leaves(docs jsonb[]) RETURNS TABLE (n bigint, field text, value jsonb, type text)
LANGUAGE sql AS $$
    SELECT n, 'doc.' || key, value, jsonb_typeof(value)
    FROM unnest(docs) WITH ORDINALITY d (doc, n), jsonb_each(doc) WHERE value <> 'null';
$$;

CREATE FUNCTION roles(docs jsonb[]) RETURNS TABLE (field text, role text) LANGUAGE sql AS $$
    SELECT field, CASE WHEN count(*) FILTER (WHERE type IN ('string', 'boolean')) * 2 > count(*) THEN 'dimension'
                       WHEN bool_or(type = 'number') THEN 'measure' END
    FROM leaves(docs) WHERE field <> 'doc.at' GROUP BY field;
$$;

-- A row for each group and measure.  The digits of an average depend on the scale of the sum.
CREATE FUNCTION flat_summary(rel regclass, as_of timestamptz = NULL)
RETURNS TABLE (group_values jsonb, rows bigint, field text, figures numeric[]) LANGUAGE sql AS $$
    SELECT group_values, rows, key,
           ARRAY[m->>'count', m->>'sum', m->>'min', m->>'max']::numeric[] || (m->>'avg')::float4::numeric
    FROM cod3_summary(rel, as_of => as_of) LEFT JOIN jsonb_each(measures) e (key, m) ON true;
$$;

CREATE FUNCTION true_summary(docs jsonb[], group_by text[])
RETURNS TABLE (group_values jsonb, rows bigint, field text, figures numeric[]) LANGUAGE sql AS $$
    WITH measures AS MATERIALIZED (SELECT field FROM roles(docs) WHERE role = 'measure' AND field <> ALL (group_by))
    SELECT g, count(*), field, ARRAY[count(x), sum(x), min(x), max(x), avg(x)::float4::numeric]
    FROM (SELECT doc, (SELECT coalesce(jsonb_object_agg(f, doc->substr(f, 5)), '{}') FROM unnest(group_by) f) g
          FROM unnest(docs) doc OFFSET 0) d
    LEFT JOIN measures ON true,
    LATERAL (SELECT CASE jsonb_typeof(doc->substr(field, 5)) WHEN 'number'
                    THEN (doc->substr(field, 5))::numeric END x) v
    GROUP BY g, field;
$$;

CREATE FUNCTION true_strengths(docs jsonb[]) RETURNS TABLE (lhs text, rhs text, strength float8)
LANGUAGE sql AS $$
    WITH cells AS MATERIALIZED (SELECT * FROM leaves(docs) JOIN roles(docs) USING (field) WHERE role = 'dimension')
    SELECT a.field, b.field, count(DISTINCT a.value)::float8 / count(DISTINCT (a.value, b.value))
    FROM cells a JOIN cells b ON a.n = b.n AND a.field <> b.field GROUP BY 1, 2;
$$;

CREATE FUNCTION chosen(rel regclass, as_of timestamptz = NULL) RETURNS text[] LANGUAGE sql AS $$
    SELECT group_by FROM cod3_queries(rel, as_of => as_of) WHERE chosen;
$$;

CREATE FUNCTION same_rows(a anyarray, b anyarray) RETURNS bool LANGUAGE sql
AS 'SELECT a @> b AND b @> a AND cardinality(a) = cardinality(b)';

CREATE FUNCTION summary_is_exact(rel regclass, docs jsonb[], as_of timestamptz = NULL) RETURNS bool
LANGUAGE sql AS $$
    SELECT same_rows(ARRAY(SELECT to_jsonb(s) FROM flat_summary(rel, as_of) s),
                     ARRAY(SELECT to_jsonb(s) FROM true_summary(docs, chosen(rel, as_of)) s));
$$;

-- The names of the answers that differ from brute force.
CREATE FUNCTION wrong_answers(rel regclass, minutes int = 3) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    docs jsonb[] := ARRAY(SELECT pane_documents(rel, minutes));
    before jsonb[] := ARRAY(SELECT pane_documents(rel, minutes, 1));
    total float8 := nullif(cardinality(docs), 0);
BEGIN
    RETURN ARRAY(SELECT name FROM (VALUES
        ('panes', same_rows(
            ARRAY(SELECT jsonb_build_array(pane_start, rows) FROM cod3_panes(rel) WHERE in_window AND rows > 0),
            ARRAY(SELECT jsonb_build_array(date_trunc('minute', cod3_time(d->'at')), count(*))
                  FROM unnest(docs) d GROUP BY date_trunc('minute', cod3_time(d->'at'))))),
        ('support', same_rows(
            ARRAY(SELECT to_jsonb(s) FROM cod3_support(rel) s),
            ARRAY(SELECT to_jsonb(s) FROM (
                SELECT field, coalesce(a.count / total, 0) support,
                       coalesce(b.count, 0)::float8 / nullif(cardinality(before), 0) previous
                FROM (SELECT field, count(*) FROM leaves(docs) GROUP BY 1) a
                FULL JOIN (SELECT field, count(*) FROM leaves(before) GROUP BY 1) b USING (field)) s))),
        ('profile', same_rows(
            ARRAY(SELECT key || round(sum(value::float8 * rows)) FROM cod3_profile(rel), jsonb_each(fields) GROUP BY key),
            ARRAY(SELECT field || count(*) FROM leaves(docs) GROUP BY field))),
        ('strengths', same_rows(ARRAY(SELECT to_jsonb(s) FROM cod3_afds(rel) s),
                                ARRAY(SELECT to_jsonb(s) FROM true_strengths(docs) s))),
        ('representativeness', (
            WITH cells AS MATERIALIZED (SELECT n, field FROM leaves(docs))
            SELECT NOT EXISTS (SELECT FROM cod3_queries(rel) WHERE representativeness <>
                (SELECT count(DISTINCT n) / total FROM cells WHERE field = ANY (group_by))))),
        ('summary', summary_is_exact(rel, docs))
    ) checks (name, holds) WHERE holds IS NOT TRUE);
END $$;
