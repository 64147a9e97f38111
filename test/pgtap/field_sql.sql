-- The SQL that cod3 writes for a field reads that field, whatever its keys and the settings are.
SET client_min_messages = warning;
SET escape_string_warning = off;
SELECT plan(35);
SELECT setseed(0.14) \gset

CREATE FUNCTION values_of(query text, conforming bool) RETURNS text[] LANGUAGE plpgsql
SET standard_conforming_strings = on AS $$
DECLARE
    result text[];
BEGIN
    PERFORM set_config('standard_conforming_strings', conforming::text, true);
    EXECUTE format('SELECT array(SELECT v::text FROM (%s) AS q(v) WHERE v IS NOT NULL ORDER BY 1)', query) INTO result;
    RETURN result;
END $$;

CREATE FUNCTION random_key() RETURNS text LANGUAGE sql AS $$
    SELECT 'k' || string_agg((ARRAY['a', ' ', '''', '"', '\', '$1', '$100000000', '->', '%s', '.'])[1 + floor(random() * 10)], '')
    FROM generate_series(1, 4)
$$;

-- Rows 1 to 40 have one value at the path, and row 41 another.  The others have none, each in its own way.
CREATE FUNCTION path_is_rendered(column_type text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    outer_key text := random_key();
    inner_key text := random_key();
    path text := format('doc.%s.%s', to_json(outer_key), to_json(inner_key));
    everyone text[] := array(SELECT i::text FROM generate_series(1, 41) AS i ORDER BY 1);
BEGIN
    DROP TABLE IF EXISTS t;
    EXECUTE format('CREATE TABLE t (id int, doc %s)', column_type);
    EXECUTE format('INSERT INTO t SELECT n, doc::%s FROM unnest($1) WITH ORDINALITY AS u(doc, n)', column_type)
    USING array(SELECT jsonb_build_object(outer_key, jsonb_build_object(inner_key, value))
                FROM unnest(array_fill('"a\\b"'::jsonb, '{40}') || '{7, "null", "{}"}'::jsonb[]) AS value) ||
          ARRAY[jsonb_build_object(outer_key, 1), '{}', NULL];
    RETURN QUERY
        SELECT is(values_of(format('SELECT id FROM (%s) AS q', query), conforming), everyone,
                  format('cod3_check of %s in %s', path, column_type))
        FROM cod3_check('t', '-> ' || path), unnest('{t,f}'::bool[]) AS conforming;
    RETURN QUERY
        SELECT is(values_of(format('SELECT %s FROM t', expression), conforming), '7'::text || array_fill('a\b'::text, '{40}'),
                  format('cod3_schema of %s in %s', path, column_type))
        FROM cod3_schema('t'), unnest('{t,f}'::bool[]) AS conforming WHERE distinct_values = 2;
END $$;

CREATE DOMAIN text_document AS json;
CREATE DOMAIN document AS jsonb;
SELECT path_is_rendered(type) FROM unnest('{jsonb,json,document,text_document}'::text[]) AS type;

-- A filter's constants, beside names and strings that look like what stands in for them.
CREATE TABLE notes (id int, note text, "$100000000\'" text, bytes bytea, at timestamp);
INSERT INTO notes SELECT i, (ARRAY['a\', 'a\b', '$100000000', 'x''a\'])[1 + i % 4], '\' || i % 3,
                         int2send(i::int2), '2024-01-01'::timestamp + i * interval '1 ms'
FROM generate_series(1, 24) AS i;
SELECT is(values_of(format('SELECT id FROM (%s) AS q', query), conforming),
          values_of('SELECT id FROM notes WHERE ' || filter, true), filter)
FROM unnest(ARRAY[$$note IN ('a\', 'x''a\')$$, $$note = '$100000000' OR note = 'a\b'$$, $$"$100000000\'" = '\1'$$,
                  $$bytes < '\x0005'$$, $$note = ANY ('{"a\\b", "a\\"}')$$, $$note = 'a\bc'::varchar(3)$$,
                  $$trim(TRAILING '\' FROM note) = 'a'$$, $$extract('millisecon\' FROM at) < 5$$,
                  $$extract('milliseconds FROM at) > 0 OR EXTRACT(year' FROM at) < 5$$]) AS filter,
     cod3_check('notes', '-> id', filter), unnest('{t,f}'::bool[]) AS conforming;

SELECT alike(query, $$%WHERE ((note = E'a\\\\b'::text) AND (EXTRACT(year FROM at) > (0)::numeric))%$$,
             'otherwise a filter is as the server prints it')
FROM cod3_check('notes', '-> id', $$note = 'a\b' AND extract(year FROM at) > 0$$);

SELECT * FROM finish();
