-- Holds cod3_identifiers and cod3_references against the labels of a suite of tables.

-- The fields of a label: columns by their names, or paths with $.a.b for doc.a.b.
CREATE FUNCTION bench.fields(names jsonb) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(CASE WHEN labels ? 'columns' THEN name ELSE 'doc' || substr(name, 2) END ORDER BY n)
    FROM bench.truth, jsonb_array_elements_text(names) WITH ORDINALITY AS p(name, n)
$$;

-- Labels do not quote the names of tables and columns.
CREATE FUNCTION bench.unquoted(name text) RETURNS text LANGUAGE sql
RETURN CASE WHEN name ~ '^"([^"]|"")*"$' THEN (parse_ident(name))[1] ELSE name END;

CREATE FUNCTION bench.key(fields text[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(bench.unquoted(f), ', ' ORDER BY bench.unquoted(f)) FROM unnest(fields) AS f);

-- A reference as one string, whatever the order of its fields.
CREATE FUNCTION bench.pair(from_rel text, from_fields text[], to_rel text, to_fields text[])
RETURNS text LANGUAGE sql AS $$
    SELECT format('%s -> %s: %s', bench.unquoted(from_rel), bench.unquoted(to_rel),
                  bench.key(array_agg(bench.unquoted(f) || ' = ' || bench.unquoted(t))))
    FROM unnest(from_fields, to_fields) AS u(f, t)
$$;

CREATE VIEW bench.labelled AS
SELECT bench.pair(r ->> 'from', bench.fields(coalesce(r -> 'from_paths', r -> 'from_columns')),
                  r ->> 'to', bench.fields(coalesce(r -> 'to_paths', r -> 'to_columns'))),
       bool_or(kind <> 'acceptable') AS required
FROM bench.truth, unnest('{references,foreign_keys,acceptable}'::text[]) AS kind,
     jsonb_array_elements(labels -> kind) AS r
GROUP BY 1;

-- Each pair that is found or required, for the tables on the search path.  A pair that the labels
-- only call acceptable counts neither way.
CREATE FUNCTION bench.verdicts(evidence text) RETURNS TABLE (pair text, verdict text) LANGUAGE sql AS $$
    SELECT pair, CASE WHEN found.pair IS NULL THEN 'missed' WHEN required THEN 'right'
                      WHEN NOT required THEN 'neither' ELSE 'false' END
    FROM (SELECT DISTINCT bench.pair(from_rel::text, from_fields, to_rel::text, to_fields)
          FROM cod3_references(evidence => evidence)) AS found
    FULL JOIN bench.labelled USING (pair)
    WHERE found.pair IS NOT NULL OR required
$$;

CREATE FUNCTION bench.quality(evidence text)
RETURNS TABLE ("precision" numeric, recall numeric, neither bigint) LANGUAGE sql AS $$
    SELECT round(coalesce(hits / nullif(hits + wrong, 0), 0), 2), round(coalesce(hits / nullif(hits + missed, 0), 0), 2),
           neither
    FROM (SELECT count(*) FILTER (WHERE verdict = 'right')::numeric, count(*) FILTER (WHERE verdict = 'false'),
                 count(*) FILTER (WHERE verdict = 'missed'), count(*) FILTER (WHERE verdict = 'neither')
          FROM bench.verdicts(evidence)) AS counts(hits, wrong, missed, neither)
$$;

-- Is each table's first identifier a labelled one?
CREATE FUNCTION bench.identifiers()
RETURNS TABLE (rel text, best text, labelled text, is_right bool) LANGUAGE sql AS $$
    SELECT rel, best.key, string_agg(bench.key(bench.fields(names)), ' or '),
           coalesce(bool_or(bench.key(bench.fields(names)) = best.key), false)
    FROM bench.truth, jsonb_each(coalesce(labels -> 'identifiers', labels -> 'primary_keys')) AS i(rel, keys)
    LEFT JOIN LATERAL (SELECT bench.key(fields) FROM cod3_identifiers(quote_ident(rel)::regclass) LIMIT 1) AS best ON true,
    jsonb_array_elements(keys) AS names
    GROUP BY 1, 2
$$;

CREATE VIEW bench.summary AS
SELECT (SELECT count(*) FROM pg_tables WHERE schemaname = 'suite') AS tables,
       (SELECT count(*) FILTER (WHERE is_right) || '/' || count(*) FROM bench.identifiers()) AS identifiers,
       (SELECT count(*) FROM bench.labelled WHERE required) AS "references", a.*,
       n.precision AS names_precision, n.recall AS names_recall
FROM bench.quality('all') AS a, bench.quality('names') AS n;

CREATE VIEW bench.errors AS
SELECT format('  %s %s', verdict, pair) FROM bench.verdicts('all') WHERE verdict IN ('false', 'missed')
UNION ALL
SELECT format('  identifier of %s: %s, not %s', rel, coalesce(best, 'none'), labelled)
FROM bench.identifiers() WHERE NOT is_right
ORDER BY 1;
