-- The reading of values: random values come back from each way of writing them, and no string raises an error.
SET timezone = UTC;
SET jit = off;
SET client_min_messages = warning;
SELECT plan(132);
SELECT setseed(0.15) \gset

CREATE FUNCTION pick(choices text[]) RETURNS text RETURN choices[1 + floor(random() * cardinality(choices))];
CREATE FUNCTION grouped(n numeric, marks text) RETURNS text RETURN translate(to_char(n, 'FM999,999,999,990.00'), ',.', marks);

-- Writes 300 values, spoils a few, and reads them back from a column and from a path, under other settings.
CREATE FUNCTION comes_back(type text, name text, value text, written text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    found record;
BEGIN
    EXECUTE format($q$
        CREATE TABLE t AS
        SELECT CASE WHEN spoilt IS NULL THEN x END AS truth, spoilt, s AS %1$I, jsonb_build_object(%1$L, s) AS doc
        FROM (SELECT %2$s AS x, CASE WHEN i %% 100 = 0 THEN 'see note'
                                     WHEN random() < 0.2 THEN pick('{""," ",N/A,NA,-,?,None,"NULL",\\N}') END AS spoilt
              FROM generate_series(1, 300) AS i) AS v, LATERAL (SELECT coalesce(spoilt, (%3$s)::text)) AS w (s)$q$,
        name, value, written);
    FOR found IN SELECT * FROM cod3_schema('t') WHERE field IN (name, 'doc.' || name) LOOP
        SET LOCAL timezone = 'Pacific/Chatham';
        SET LOCAL datestyle = 'German, DMY';
        RETURN NEXT results_eq(
            format('SELECT %L, %s, %s, count(*) FILTER (WHERE %s IS DISTINCT FROM truth) FROM t',
                   found.hidden_type, found.placeholders, found.misfits, found.typed_expression),
            format($q$SELECT %L, count(spoilt)::int - 3, 3, 0::bigint FROM t$q$, type), found.field || ': ' || written);
    END LOOP;
    SET LOCAL timezone = UTC;
    SET LOCAL datestyle = ISO;
    DROP TABLE t;
END $$;

SELECT comes_back('float', 'v', 'round((10 ^ (random() * 9) * sign(random() - 0.2))::numeric, 2)', written)
FROM (VALUES ('x'), ($$replace(x::text, '.', ',')$$), ($$grouped(x, ',.')$$), ($$grouped(x, '.,')$$), ($$grouped(x, ' ,')$$),
             ($$grouped(x, U&'\202F,') || U&'\00A0€'$$), ($$'CHF ' || grouped(x, '''.')$$), ($$x || '%'$$),
             ($$x || pick('{kg," KG"," kilos"}')$$), ($$replace(x::text, '-', U&'\2212')$$),
             ($$format(CASE WHEN x < 0 THEN '($%s)' ELSE '$%s' END, grouped(abs(x), ',.'))$$),
             ($$to_char(x, 'FM99,99,99,99,990.00')$$), ($$translate(x::text, '0123456789.-', '０１２３４５６７８９．－')$$)) AS w (written);
SELECT comes_back('integer', 'v', 'floor(10 ^ (random() * 8))::bigint', written)
FROM (VALUES ('x'), ($$to_char(x, 'FM999,999,999')$$), ($$replace(to_char(x, 'FM999,999,999'), ',', '.')$$),
             ($$x || ' ms'$$)) AS w (written);
SELECT comes_back('boolean', 'v', 'random() < 0.3', format('(%L::text[])[1 + x::int]', words))
FROM (VALUES ('{false,true}'), ('{N,Y}'), ('{No,Yes}'), ('{f,t}')) AS w (words);
SELECT comes_back('uuid', 'uuid', 'md5(random()::text)::uuid', written)
FROM (VALUES ('x'), ($$upper('{' || x || '}')$$), ($$'urn:uuid:' || x$$), ($$replace(x::text, '-', '')$$)) AS w (written);
SELECT comes_back('date', 'v', $$date '1975-01-01' + floor(random() * 20000)::int$$, format('to_char(x, %L)', form))
FROM unnest('{YYYY-MM-DD,DD.MM.YYYY,FMMM/FMDD/YYYY,DD/MM/YY,DD-MON-YY,"FMMonth FMDDth, YYYY",YYYYMMDD}'::text[]) AS form;
SELECT comes_back('timestamp', 'seen_at', 'to_timestamp(floor(4e8 + random() * 1.5e9))', written)
FROM (VALUES ($$to_char(x, 'YYYY-MM-DD"T"HH24:MI:SS"Z"')$$), ($$to_char(x, 'MM/DD/YYYY HH12:MI:SS AM')$$),
             ($$to_char(x, 'DD.MM.YYYY HH24:MI:SS')$$), ($$to_char(x, 'YYYYMMDDHH24MISS')$$),
             ($$to_char(x, 'Dy Mon DD HH24:MI:SS "UTC" YYYY')$$), ('extract(epoch FROM x)'),
             ('(extract(epoch FROM x) * 1e3)::bigint'), ('(extract(epoch FROM x) * 1e6)::bigint'),
             ('(extract(epoch FROM x) * 1e9)::bigint')) AS w (written);
SELECT comes_back('json', 'v', $$jsonb_build_object('a', ARRAY[random()], 'b', '"]}')$$, written)
FROM (VALUES ('x'), ('jsonb_pretty(x)')) AS w (written);

-- The least and the greatest of a few numbers, in any mixture of spellings.
CREATE TABLE few (s text);
CREATE FUNCTION range_agrees() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM few;
    INSERT INTO few
    SELECT pick('{"","",-,+," "}') || pick('{0,1,9,10,19}') || pick('{.,.0,.05,.5,.50,.501234,.5e0,".5 "}') FROM generate_series(1, 3);
    RETURN (SELECT (minimum::numeric, maximum::numeric) FROM cod3_schema('few')) = (SELECT (min(s::numeric), max(s::numeric)) FROM few);
END $$;
SELECT is(count(*) FILTER (WHERE range_agrees()), 300::bigint, 'numbers in strings have the order of numbers') FROM generate_series(1, 300);

-- Strings made of the pieces of all grammars.
CREATE TABLE fuzz AS
SELECT i, string_agg(pick(ARRAY['0', '1', '12', '31', '234', '500', '2024', '20240501', '1714559400', '999999999', '.', '.', ',', ',',
                                ' ', '-', '+', '/', ':', '(', ')', '[', ']', '{', '}', '"', '''', 'e', 'E', 'T', 'Z', '$', '€', '%',
                                'kg', 'EUR ', 'May', 'N/A', 'na', 'no', 'false', U&'\00A0', U&'\2212', '７', E'\t', '\',
                                'a0eebc999c0b4ef8bb6d6bb9bd380a11', '2024-05-01', '01/02/']), '') AS s
FROM generate_series(1, 20000) AS i, generate_series(0, i % 5) GROUP BY i;
CREATE TABLE calls (call text);
INSERT INTO calls
SELECT format('cod3_to_%s(%%s, %L)', type, form)
FROM unnest('{bigint,numeric}'::text[]) AS type,
     unnest(ARRAY['', 'decimal comma', 'thousands separators, in EUR', 'decimal comma, thousands separators']) AS form
UNION ALL
SELECT format('cod3_to_%s(%%s, %L)', type, form)
FROM unnest('{date,timestamptz}'::text[]) AS type, unnest(ARRAY['', 'day first', 'month first', 'compact']) AS form
UNION ALL
VALUES ($$cod3_to_timestamptz(%s, 'epoch seconds')$$), ($$cod3_to_timestamptz(%s, 'epoch milliseconds, of any year')$$),
       ('cod3_to_boolean(%s)'), ('cod3_to_uuid(%s)'), ('cod3_to_jsonb(%s)'), ($$cod3_to_text(%s, 'NA, -')$$);
SELECT results_eq(format('SELECT count(%1$s) > 0 AND every(%1$s IS NOT DISTINCT FROM %2$s) FROM fuzz',
                         format(call, 's'), format(call, 'to_jsonb(s)')), 'VALUES (true)', call || ' reads text and JSON alike')
FROM calls;

CREATE FUNCTION cast_or_null(s text) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN s::numeric;
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;
SELECT is_empty($$SELECT s FROM fuzz WHERE s ~ '^[-+0-9.eE \t]*$' AND s !~ '[eE]([-+]?[0-9]{4}|[ \t])'
                  AND cod3_to_numeric(s) IS DISTINCT FROM cast_or_null(s)$$, 'a plain number is read as a cast reads it');
SELECT is_empty($$SELECT s FROM fuzz WHERE cod3_to_bigint(s) <> cod3_to_numeric(s)$$, 'and an integer as that number');
SELECT is_empty($$SELECT s FROM fuzz WHERE cod3_to_timestamptz(s, 'any') IS DISTINCT FROM cod3_time(to_jsonb(s))
                  AND cod3_time(to_jsonb(s)) IS NOT NULL$$, 'the format "any" reads all that cod3_time does');

-- Counts come from spellings alone, and must be those of the values that the SQL cannot read.
CREATE FUNCTION counts_agree(usual text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found record;
    nulls bigint;
BEGIN
    CREATE TABLE t AS SELECT s FROM fuzz WHERE i <= 3000 UNION ALL SELECT usual FROM generate_series(1, 60000);
    SELECT * INTO found FROM cod3_schema('t');
    EXECUTE format('SELECT count(*) - count(%s) FROM t', found.typed_expression) INTO nulls;
    DROP TABLE t;
    RETURN is(ROW(found.misfits > 0, found.placeholders + found.misfits)::text, ROW(true, nulls)::text, 'counts among ' || usual);
END $$;
DELETE FROM fuzz WHERE s ~ '(^|[^0-9７])0[0-9７]';
SELECT counts_agree(usual)
FROM unnest(ARRAY['-7', '0.25', '1.234,5', '0.5 kg', '$1,234.5', 'yes', '2024-05-01', '31/01/2024 10:30', '[]',
                  'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11']) AS usual;

-- A tally depends only on the values that are left, and not on their order or on how it was put together.
CREATE FUNCTION count_spellings(documents jsonb[], copies int[]) RETURNS text
LANGUAGE c STRICT AS '$libdir/cod3_test';
CREATE TABLE changes AS
SELECT i % 10 AS round, CASE i % 7 WHEN 0 THEN to_jsonb(i / 4.0) ELSE to_jsonb(s) END AS doc, 1 + i % 3 AS added,
       floor(random() * (2 + i % 3))::int AS removed
FROM fuzz;
SELECT is((SELECT count_spellings(array_agg(doc), array_agg(copies))
           FROM (SELECT doc, copies FROM changes, unnest(ARRAY[added, -removed]) AS copies WHERE round = r ORDER BY random()) AS c),
          (SELECT count_spellings(array_agg(doc), array_agg(1))
           FROM changes, generate_series(1, added - removed) WHERE round = r), 'round ' || r || ': a tally follows deletes')
FROM generate_series(0, 9) AS r;

SELECT finish();
