-- Holds cod3_identifiers and cod3_references against the labels of a suite of collections.
CREATE SCHEMA bench;
CREATE TABLE bench.truth (labels jsonb);

-- Labels write the path doc.a.b as $.a.b.
CREATE FUNCTION bench.fields(paths jsonb) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg('doc' || substr(path, 2) ORDER BY n)
    FROM jsonb_array_elements_text(paths) WITH ORDINALITY AS p(path, n)
$$;

-- A reference as one string, whatever the order of its fields.
CREATE FUNCTION bench.pair(from_rel text, from_fields text[], to_rel text, to_fields text[])
RETURNS text LANGUAGE sql AS $$
    SELECT format('%s -> %s: %s', trim('"' FROM from_rel), trim('"' FROM to_rel),
                  string_agg(f || ' = ' || t, ', ' ORDER BY f, t))
    FROM unnest(from_fields, to_fields) AS u(f, t)
$$;

CREATE VIEW bench.labelled AS
SELECT kind, bench.pair(r ->> 'from', bench.fields(r -> 'from_paths'),
                               r ->> 'to', bench.fields(r -> 'to_paths'))
FROM bench.truth, unnest('{references,acceptable}'::text[]) AS kind,
     jsonb_array_elements(labels -> kind) AS r;

-- Each pair that is found or required, for the tables on the search path.  A pair that the labels
-- call acceptable is neither right nor wrong.
CREATE FUNCTION bench.verdicts(evidence text)
RETURNS TABLE (pair text, found bool, required bool) LANGUAGE sql AS $$
    SELECT pair, found.pair IS NOT NULL, required.pair IS NOT NULL
    FROM (SELECT bench.pair(from_rel::text, from_fields, to_rel::text, to_fields)
          FROM cod3_references(evidence => evidence)) AS found
    FULL JOIN (SELECT pair FROM bench.labelled WHERE kind = 'references') AS required
        USING (pair)
    WHERE required.pair IS NOT NULL OR pair NOT IN (SELECT pair FROM bench.labelled)
$$;

CREATE FUNCTION bench.quality(evidence text)
RETURNS TABLE ("precision" numeric, recall numeric, f1 numeric) LANGUAGE sql AS $$
    SELECT round(coalesce(hits / nullif(found, 0), 0), 2), round(hits / required, 2),
           round(2 * hits / (found + required), 2)
    FROM (SELECT count(*) FILTER (WHERE found AND required)::numeric AS hits,
                 count(*) FILTER (WHERE found) AS found, count(*) FILTER (WHERE required) AS required
          FROM bench.verdicts(evidence)) AS counts
$$;

-- Is each table's best identifier a labelled one?
CREATE FUNCTION bench.identifiers()
RETURNS TABLE (rel text, best text[], is_right bool) LANGUAGE sql AS $$
    SELECT rel, best.fields,
           EXISTS (SELECT FROM jsonb_array_elements(keys) AS paths
                   WHERE bench.fields(paths) @> best.fields AND bench.fields(paths) <@ best.fields)
    FROM bench.truth, jsonb_each(labels -> 'identifiers') AS i(rel, keys)
    LEFT JOIN LATERAL (SELECT fields FROM cod3_identifiers(quote_ident(rel)::regclass) LIMIT 1) AS best ON true
    WHERE keys <> '[]'
$$;

CREATE VIEW bench.summary AS
SELECT (SELECT count(*) FROM pg_tables WHERE schemaname = 'suite') AS tables,
       (SELECT count(*) FILTER (WHERE is_right) || '/' || count(*) FROM bench.identifiers()) AS identifiers,
       (SELECT count(*) FROM bench.labelled WHERE kind = 'references') AS "references", a.*, n.*
FROM bench.quality('all') AS a, bench.quality('names') AS n(names_precision, names_recall, names_f1);
