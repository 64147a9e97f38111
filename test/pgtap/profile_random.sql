-- The profile of random columns and paths, against plain SQL.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(33);

CREATE FUNCTION utc_text(value anyelement) RETURNS text LANGUAGE sql
SET DateStyle = ISO SET TimeZone = UTC AS $$ SELECT value::text $$;

CREATE FUNCTION shown(value text) RETURNS text LANGUAGE sql
RETURN CASE WHEN length(value) > 80 THEN left(value, 80) || '...' ELSE value END;

-- The columns of a profile that plain SQL contradicts.
CREATE FUNCTION faults(rel regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    p record;
    found text[];
BEGIN
    FOR p IN SELECT * FROM cod3_schema(rel) LOOP
        EXECUTE format($q$
            WITH pairs AS MATERIALIZED (SELECT %s AS stored, %s AS typed FROM %s),
            groups AS (SELECT stored, count(*) FROM pairs WHERE stored IS NOT NULL GROUP BY 1),
            top AS (SELECT value, count, rank
                    FROM ROWS FROM (jsonb_to_recordset($1) AS (value text, count bigint)) WITH ORDINALITY AS t (value, count, rank))
            SELECT ARRAY(SELECT name FROM (VALUES
                ('distinct_values', $2 = (SELECT count(*) FROM groups)),
                ('typed_expression', (SELECT count(stored) - count(typed) = $3 + $4 FROM pairs)),
                ('minimum', $5 IS NULL OR $5 IN (SELECT shown(utc_text(typed)) FROM pairs
                                                 WHERE typed = (SELECT typed FROM pairs ORDER BY 1 LIMIT 1))),
                ('maximum', $6 IS NULL OR $6 IN (SELECT shown(utc_text(typed)) FROM pairs
                                                 WHERE typed = (SELECT typed FROM pairs ORDER BY 1 DESC NULLS LAST LIMIT 1))),
                ('a range', $5 IS NOT NULL AND $6 IS NOT NULL OR $8 OR (SELECT count(typed) = 0 FROM pairs)),
                ('top counts', ARRAY(SELECT count FROM top ORDER BY rank) = ARRAY(SELECT count FROM groups ORDER BY 1 DESC LIMIT 10)),
                ('top values', NOT EXISTS (SELECT value, count FROM top
                                           EXCEPT SELECT shown(utc_text(stored)), count FROM pairs JOIN groups USING (stored))),
                ('pattern', $7 IS NULL OR (SELECT count(*) FILTER (WHERE stored::text ~ $7) >= 0.95 * (count(stored) - $3) FROM pairs))
            ) AS checks (name, holds) WHERE holds IS NOT TRUE)$q$, p.expression, p.typed_expression, rel)
        INTO found
        USING p.top_values, p.distinct_values, p.placeholders, p.misfits, p.minimum, p.maximum, p.pattern,
              p.type = 'array' OR p.hidden_type = 'json' OR p.hidden_type IS NULL AND p.format IS NOT NULL;
        RETURN QUERY SELECT format('%s: %s in %s', p.field, unnest(found), p);
    END LOOP;
END $$;

-- A value as it is, or at the given rate a placeholder, a NULL or something that fits no format.
CREATE FUNCTION spoil(value text, rate float8) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN random() >= rate THEN value
                ELSE pick(ARRAY['', ' ', 'N/A', 'null', '-', 'NaN', NULL, 'see note', '1e999999', '2023-02-30', '99999999999999999999',
                                '12:00', '{"a', repeat('é', 400), '0000-00-00', '0']) END
$$;

CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN label AS varchar(500);
\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION linguistic FROM "und-x-icu";
\else
    CREATE COLLATION linguistic FROM "POSIX";
\endif

CREATE FUNCTION fill(nrows int, nvalues int, rate float8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS strings, typed, documents;
    CREATE TEMP TABLE draws ON COMMIT DROP AS
    SELECT n, timestamp '2023-12-20' + n * interval '31 hours 7 minutes' AS at
    FROM (SELECT floor(random() ^ 2 * nvalues)::int FROM generate_series(1, nrows)) AS s (n);

    CREATE TABLE strings AS
    SELECT spoil((n - 9)::text, rate) AS whole, spoil(replace((n * 0.25)::text, '.', ','), rate) AS comma,
           spoil(to_char(n * 777.7, 'FM$999,999,990.00'), rate)::label AS money, spoil(n || ' kg', rate) AS weight,
           spoil(pick('{yes,no,Y,N}'::text[]), rate) AS flag, spoil(md5(n::text)::uuid::text, rate) AS token,
           spoil(to_char(at, 'DD/MM/YYYY'), rate) AS day_first, spoil(to_char(at, 'FMMM/FMDD/YYYY HH12:MI AM'), rate) AS month_first,
           spoil(to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS') || pick('{Z,+05:30,-08:00}'::text[]), rate) AS zoned,
           spoil(extract(epoch FROM at)::bigint::text, rate) AS created_at, spoil(json_build_object('n', n)::text, rate) AS payload,
           spoil(pick('{AB,cd,É}'::text[]) || '-' || lpad(n::text, 4, '0'), rate) AS mixed_code,
           spoil('SKU(' || lpad(n::text, 5, '0') || ')', rate) AS code, spoil(repeat('long ', 70) || n, rate) AS prose
    FROM draws;

    CREATE TABLE typed AS
    SELECT n - 9 AS whole, round(n / 4.0, pick('{2,3}'::int[])) AS exact, pick(ARRAY[n / 8.0, 'NaN', '-0', 'Infinity']::float8[]) AS float,
           nullif(n % 3, 2) = 1 AS flag, md5(n::text)::uuid AS token, at::date AS day, at, at AT TIME ZONE 'UTC' AS zoned,
           n * interval '5 hours' AS span, (enum_range(NULL::mood))[1 + n % 3] AS mood, ARRAY[n % 3, n % 2] AS list,
           to_char(at, 'YYYYMMDD')::int AS order_date, (pick('{a,B,ä}'::text[]) || n) COLLATE linguistic AS collated,
           (pick('{a,B}'::text[]) || n)::char(7) AS padded
    FROM draws;

    CREATE TABLE documents AS
    SELECT jsonb_build_object('row', to_jsonb(s), 'list', jsonb_build_array(whole, whole), 'map', jsonb_build_object(gen, weight),
                              'number', round((random() * nvalues)::numeric, 1), 'whole', floor(random() * nvalues)::numeric(9, 1),
                              'some', pick(ARRAY['[1]', '{"a": 1}', '[2]']::jsonb[])) AS doc
    FROM (SELECT *, md5(random()::text) AS gen FROM strings) AS s;
    DROP TABLE draws;
END $$;

CREATE VIEW rels AS SELECT unnest('{strings,typed,documents}'::text[]) AS rel;

-- What must not depend on settings or on the order of rows.
CREATE FUNCTION outcome(rel regclass) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg((field, hidden_type, format, placeholders, misfits, typed_expression, minimum, maximum, top_values, pattern,
                      read_values(format('utc_text(%s)', typed_expression), rel))::text)
    FROM cod3_schema(rel)
$$;

CREATE FUNCTION outcome_elsewhere(rel regclass) RETURNS text[] LANGUAGE plpgsql
SET DateStyle = 'SQL, YMD' SET TimeZone = 'Pacific/Chatham' AS $$
BEGIN
    EXECUTE format('WITH gone AS (DELETE FROM %1$s RETURNING *) INSERT INTO %1$s SELECT * FROM gone ORDER BY random()', rel);
    RETURN outcome(rel);
END $$;

CREATE FUNCTION round_with(seed int, nrows int, nvalues int, rate float8) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 100.0);
    PERFORM fill(nrows, nvalues, rate);
    RETURN QUERY SELECT is_empty(format('SELECT faults(%L)', rel), format('seed %s, %s: the profile is true', seed, rel)) FROM rels;
    RETURN QUERY SELECT is(outcome(rel), outcome_elsewhere(rel), format('seed %s, %s: settings and order do not matter', seed, rel)) FROM rels;
END $$;

SELECT round_with(1, 1, 1, 0);
SELECT round_with(2, 30, 4, 0.1);
SELECT round_with(3, 100, 1000, 0.6);
SELECT round_with(4, 200, 30, 0);
SELECT round_with(5, 300, 500, 0.02);
SELECT cmp_ok(count(*), '>=', 8::bigint, 'those fields have hidden types beside misfits')
FROM cod3_schema('strings') WHERE hidden_type IS NOT NULL AND misfits > 0;
SELECT cmp_ok(count(pattern), '>=', 5::bigint, 'and patterns') FROM cod3_schema('strings');

-- Many values are counted through a queue, and summarized in parts.
CREATE TABLE many AS
SELECT n AS whole, n * 0.5 AS exact, md5(n::text)::uuid AS token, repeat('x', n % 131) || n AS word,
       jsonb_build_object('number', n * 0.5, 'code', 'C' || n) AS doc
FROM (SELECT CASE WHEN i < 34000 THEN i ELSE 33000 + floor(random() ^ 3 * 2000)::int END FROM generate_series(1, 36000) AS i) AS s (n);
SELECT is_empty($$SELECT faults('many')$$, 'the profile of many values is true');

SELECT finish();
