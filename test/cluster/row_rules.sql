-- A table, rules on it, and what plain SQL says of them.  See row_rules.pl.

-- Times are whole hours and a half from the start, so no verdict turns while the test runs.
CREATE TABLE t (
    id serial PRIMARY KEY,
    a int DEFAULT nullif(floor(random() * 5), 0),
    b int DEFAULT nullif(floor(random() * 5), 0),
    at timestamptz DEFAULT now() - (nullif(floor(random() * 9), 8) + 0.5) * interval '1 hour',
    doc jsonb DEFAULT (ARRAY['{"n": 1}', '{"n": 7, "ok": true}', '{"n": null}', '{"n": {"m": 1}}', '{}', '5', 'null', NULL,
                             '{"n": "many"}'])[1 + floor(random() * 9)]::jsonb);
CREATE VIEW recent AS SELECT * FROM t ORDER BY id DESC LIMIT 6;

-- A rule has a condition for each offending row, or else an aggregate for its verdict.
CREATE TABLE rules AS
SELECT row_number() OVER () AS number, rule, offence, verdict, nullif(concat_ws(' AND ', own_filter, filter), '') AS filter,
       CASE WHEN offence IS NOT NULL AND filter IS NOT NULL THEN 0.3 ELSE 0 END::float8 AS max_error
FROM (VALUES
    ('not_null(a)', 'a IS NULL', NULL, NULL),
    ('not_null(doc.n)', $$coalesce(doc -> 'n', 'null') = 'null'$$, NULL, NULL),
    ('not_null(doc)', $$coalesce(doc, 'null') = 'null'$$, NULL, NULL),
    ('check(a <= b)', 'a > b', NULL, NULL),
    ($$check((doc->>'n')::int < 5 OR a = 1)$$, $$doc -> 'n' = '7' AND a <> 1$$, NULL, $$jsonb_typeof(doc->'n') = 'number'$$),
    ('row_count(3, 8)', NULL, 'count(*) BETWEEN 3 AND 8', NULL),
    ('row_count(null, 0)', NULL, 'count(*) = 0', NULL),
    ($$fresh(at, '2 hours')$$, NULL, $$(max(at) > now() - interval '2 hours') IS TRUE$$, NULL)
) AS r(rule, offence, verdict, own_filter), unnest(ARRAY[NULL, 'b > 1']) AS filter;

CREATE FUNCTION oracle(r rules, source text, OUT holds bool, OUT error float8, OUT rows_checked bigint, OUT ids int[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT %s, count(*), coalesce(array_agg(id ORDER BY id) FILTER (WHERE %s), ''{}'') FROM %s WHERE %s',
                   coalesce(r.verdict, 'NULL'), coalesce(r.offence, 'false'), source, coalesce(r.filter, 'true'))
        INTO holds, rows_checked, ids;
    IF r.offence IS NOT NULL THEN
        error := cardinality(ids)::float8 / nullif(rows_checked, 0);
        holds := error <= r.max_error;
    END IF;
END $$;

CREATE FUNCTION ids_of(query text) RETURNS int[] LANGUAGE plpgsql AS $$
DECLARE
    ids int[];
BEGIN
    EXECUTE format('SELECT array(SELECT id FROM (%s) AS q ORDER BY id)', query) INTO ids;
    RETURN ids;
END $$;

CREATE TABLE watches AS
SELECT rules AS r, monitor, source, monitor || number AS name
FROM rules, (VALUES ('trigger', 't'), ('logical', 't'), ('window', 'recent')) AS m(monitor, source);
BEGIN;
SELECT cod3_attach('t', 'trigger', fds => false), cod3_attach('t', 'logical', fds => false, capture => 'logical'),
       cod3_attach('t', 'window', fds => false, window_by => 'id', window_rows => 6);
SELECT count(cod3_watch('t', name, (r).rule, monitor, (r).filter, max_error => (r).max_error)) FROM watches;
COMMIT;

-- Each of these views has a row for each wrong answer.
CREATE VIEW wrong_watches AS
SELECT name, got.rule, got.holds, got.error, evidence, wanted::text
FROM watches LEFT JOIN cod3_watches AS got USING (name), oracle(r, source) AS wanted,
     LATERAL (SELECT array(SELECT (jsonb_array_elements(evidence) ->> 'id')::int)) AS e(shown)
WHERE got.since IS NULL OR (got.holds, got.error) IS DISTINCT FROM (wanted.holds, wanted.error)
   OR (r).offence IS NOT NULL AND NOT (shown <@ ids AND cardinality(shown) = least(5, cardinality(ids)));

CREATE VIEW wrong_checks AS
SELECT rule, filter, got::text, wanted::text
FROM rules, cod3_check('t', rule, filter, max_error => max_error) AS got, oracle(rules, 't') AS wanted
WHERE (got.holds, got.error, got.rows_checked) IS DISTINCT FROM (wanted.holds, wanted.error, wanted.rows_checked)
   OR CASE WHEN offence IS NULL THEN violating_rows IS NOT NULL
           ELSE (violating_rows, ids_of(query)) IS DISTINCT FROM (cardinality(ids), ids) END;

CREATE VIEW wrong_violations AS
SELECT name, (r).rule, ids FROM watches, oracle(r, source)
WHERE CASE WHEN (r).offence IS NOT NULL THEN ids <> array(
    SELECT unnest(listed) AS id FROM cod3_violations('t', NULL, watch => name), ids_of(query) AS listed
    WHERE rows = cardinality(listed) ORDER BY id) END;
