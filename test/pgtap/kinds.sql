-- cod3_kinds finds the field that tells kinds of row apart, and no field that merely looks like one.
SELECT plan(52);
SELECT setseed(0.18) \gset

-- The field and the number of kinds, or what is wrong with them as the filters and cod3_schema see it.
CREATE FUNCTION kinds_of(rel regclass) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    kind record;
    actual bigint;
    tests text[];
    result text = 'none';
BEGIN
    FOR kind IN SELECT *, count(*) OVER () AS kinds, row_number() OVER () AS place FROM cod3_kinds(rel) LOOP
        result := kind.field || ' ' || kind.kinds;
        tests := tests || format('((%s) IS TRUE)::int', kind.filter);
        CONTINUE WHEN kind.place > 8;
        EXECUTE format('SELECT count(*) FROM %s WHERE %s', rel, kind.filter) INTO actual;
        IF actual <> kind.rows OR kind.fields <> array(SELECT field FROM cod3_schema(rel, filter => kind.filter)
                                                       WHERE types <> '{}') THEN
            RETURN 'wrong: ' || kind::text;
        END IF;
    END LOOP;
    IF tests IS NOT NULL THEN
        EXECUTE format('SELECT count(*) FROM %s WHERE %s <> 1', rel, array_to_string(tests, ' + ')) INTO actual;
    END IF;
    RETURN CASE WHEN actual > 0 THEN 'not split exactly' ELSE result END;
END $$;

-- The same for so many documents, given as an expression in i from 1.
CREATE FUNCTION kinds_in(size int, document text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL client_min_messages = warning;
    DROP TABLE IF EXISTS made;
    EXECUTE format('CREATE TABLE made AS SELECT i AS id, (%s)::jsonb AS doc FROM generate_series(1, %s) i', document, size);
    RETURN kinds_of('made');
END $$;

CREATE FUNCTION o(VARIADIC pairs text[]) RETURNS jsonb RETURN jsonb_strip_nulls(jsonb_object(pairs));
CREATE FUNCTION word(n int) RETURNS text RETURN translate(n::text, '0123456789', 'bcdfghjklm');
-- Two fields that only this kind has, and some that any row may have.
CREATE FUNCTION own(kind int) RETURNS jsonb RETURN o('x' || word(kind), 'v', 'y' || word(kind), 'v');
CREATE FUNCTION optional(count int) RETURNS jsonb VOLATILE
RETURN (SELECT coalesce(jsonb_object_agg('opt' || word(n), n), '{}') FROM generate_series(1, count) n WHERE random() < 0.5);

SELECT is(kinds_in(size, document), expected, description) FROM (VALUES
    (300, $$o('type', word(i % 3)) || own(i % 3) || optional(20)$$, 'doc.type 3', 'a tag among many optional fields'),
    (6, $$o('type', word(i % 2)) || own(i % 2)$$, 'doc.type 2', 'a few rows suffice for a field named as a tag'),
    (300, $$o('zz', word(i % 3)) || own(i % 3) || optional(3)$$, 'doc.zz 3', 'a tag of any name'),
    (300, $$jsonb_build_object('head', jsonb_build_object('t', i % 4), 'body', own(i % 4))$$, 'doc.head.t 4', 'a nested number'),
    (300, $$o('type', word(i % 2), 'name', 'v') || CASE i % 2 WHEN 0 THEN own(0) ELSE '{}' END$$, 'doc.type 2', 'a kind that extends another'),
    (300, $$jsonb_build_object('firm', i % 2 = 0) || own(i % 2)$$, 'doc.firm 2', 'a boolean'),
    (300, $$jsonb_build_object('type', word(i % 3), word(i % 3), own(0))$$, 'doc.type 3', 'an object for each kind'),
    (300, $$o('type', word(i % 3)) || own(i % 3) || own(10 + i % 6)$$, 'doc.type 3', 'two shapes for each kind'),
    (400, $$o('type', word(i % 20)) || own(i % 2)$$, 'doc.type 20', 'ten kinds for each shape'),
    (3000, $$o('event', word(i % 300), 'group', word(i % 5)) || own(i % 300)$$, 'doc.event 300',
     'hundreds of kinds, whose fields look like the keys of a map'),
    (30000, $$CASE i WHEN 29999 THEN '{"type": "rare"}' ELSE o('type', word(i % 2)) || own(i % 2) END$$, 'doc.type 3',
     'a kind that the sample may miss'),
    (300, $$CASE i % 30 WHEN 0 THEN '{}' WHEN 1 THEN '{"type": null}' WHEN 2 THEN '{"type": {"a": 1}}' WHEN 3 THEN '7'
            WHEN 4 THEN '["type"]' WHEN 5 THEN NULL ELSE o('type', word(i % 2)) || own(i % 2) END$$, 'doc.type 3',
     'rows without the tag are one kind, whatever they have in its place'),
    (300, $$jsonb_build_object('type', ('[1, "1", 1.0, true, [1]]'::jsonb) -> (i % 5)) || own(i % 5)$$, 'doc.type 4',
     'values are equal as under GROUP BY'),
    (300, $$o(E'it''s "a.b"\\ тип', (ARRAY[E'o''x\\', E'"\n$$ || '$$' || $$', '类'])[1 + i % 3]) || own(i % 3)$$,
     'doc."it''s \"a.b\"\\ тип" 3', 'odd characters in the key and the values'),
    (300, $$jsonb_build_object('labels', ARRAY[word(i % 3)]) || own(i % 3)$$, 'doc.labels 3', 'a list of tags'),
    (300, $$jsonb_build_object('labels', ARRAY[word(i % 3)], 'zz', word(i % 3)) || own(i % 3)$$, 'doc.zz 3', 'a scalar before a list'),
    (300, $$o('types', word(i % 3)) || own(i % 3)$$, 'doc.types 3', 'a plural that decides the fields'),
    (600, $$o('zz', word(i % 3), 'sender', word(i % 60)) || own(i % 3) || o('p', nullif(i % 4, 0)::text)$$, 'doc.zz 3',
     'not the sender, who always sends one kind'),

    (0, $$'{}'$$, 'none', 'no rows'),
    (300, $$o('type', 'a') || optional(8)$$, 'none', 'one value'),
    (300, $$o('type', word(i % 3)) || optional(30)$$, 'none', 'a type that decides nothing'),
    (300, $$o('status', word(i % 3), 'total', 'v', 'error', CASE i % 3 WHEN 0 THEN 'v' END)$$, 'none', 'a status with one field'),
    (300, $$o('status', word(i % 3), 'total', 'v') || CASE i % 3 WHEN 0 THEN jsonb_build_object('error', own(0) || own(1)) ELSE '{}' END$$,
     'none', 'a status with one object'),
    (300, $$o('status', word(i % 4), 'total', 'v', 'buyer', 'v', 'paid', CASE WHEN i % 4 > 0 THEN 'v' END,
              'sent', CASE WHEN i % 4 > 1 THEN 'v' END, 'signed', CASE WHEN i % 4 > 2 THEN 'v' END)$$, 'none', 'the stages of one thing'),
    (300, $$o('device_id', word(i % 3)) || own(i % 3)$$, 'none', 'an identifier'),
    (300, $$o('zz', md5((i % 3)::text)::uuid::text) || own(i % 3)$$, 'none', 'a UUID'),
    (300, $$o('zz', '2024-01-1' || i % 3) || own(i % 3)$$, 'none', 'a date'),
    (300, $$o('type', word(i * 2 / 3)) || own(i * 2 / 3 % 3)$$, 'none', 'a field that is nearly unique'),
    (900, $$o('owner', word(i % 60), 'p', nullif(i % 2, 0)::text, 'q', nullif(i % 3, 0)::text)$$, 'none', 'people, each with their habits'),
    (400, $$o('title', 'v', 'isbn', 'v') || CASE WHEN i % 3 = 0 THEN '{"categories": []}'
            ELSE jsonb_build_object('categories', ARRAY[word(i % 50)]) || optional(3) END$$, 'none', 'a list that is empty in incomplete rows'),
    (400, $$o('types', concat_ws(',', 'origin', CASE i % 2 WHEN 0 THEN 'felt' END, CASE i % 3 WHEN 0 THEN 'map' END),
              'felt', CASE i % 2 WHEN 0 THEN 'v' END, 'map', CASE i % 3 WHEN 0 THEN 'v' END, 'place', 'v', 'time', 'v')$$,
     'none', 'a list of optional parts, written as one string'),
    (400, $$o('title', 'v', 'isbn', 'v') || CASE WHEN i % 3 = 0 THEN '{"category": "other"}'
            ELSE o('category', word(i % 50)) || own(0) END$$, 'none', 'a category that incomplete rows have'),
    (400, $$jsonb_build_object('type', CASE WHEN i % 2 = 0 THEN '["a"]'::jsonb ELSE '[]' END, 'note', nullif(i % 2, 1))$$,
     'none', 'the elements of the list itself'),
    (900, $$o('zz', word(i % 3)) || (SELECT jsonb_object_agg(word(n), 1) FROM generate_series(0, 30) n
                                     WHERE n = 0 OR random() < CASE WHEN n % 3 = i % 3 THEN 0.02 ELSE 0.4 END)$$, 'none', 'a tendency')
) AS cases (size, document, expected, description);

CREATE TYPE vehicle AS ENUM ('car', 'boat', 'plane');
CREATE TABLE wide AS
SELECT i AS id, (enum_range(NULL::vehicle))[1 + i % 3] AS "Type", now() AS seen,
       CASE WHEN i % 3 = 0 THEN 4 END AS wheels, CASE WHEN i % 3 = 0 AND random() < 0.7 THEN 5 END AS doors,
       CASE WHEN i % 3 = 1 THEN 1.5 END AS draught, CASE WHEN i % 3 = 2 THEN 30 END AS span
FROM generate_series(1, 300) i;
UPDATE wide SET "Type" = NULL WHERE id <= 3;
SELECT is(kinds_of('wide'), 'Type 4', 'a wide table whose NULLs follow a column');
SELECT results_eq($$SELECT value, rows, fields FROM cod3_kinds('wide')$$,
                  $$VALUES ('"boat"'::jsonb, 99::bigint, '{id,Type,seen,draught}'::text[]), ('"car"', 99, '{id,Type,seen,wheels,doors}'),
                           ('"plane"', 99, '{id,Type,seen,span}'), (NULL, 3, '{id,seen,wheels,doors,draught,span}')$$,
                  'the largest come first, each with the columns that it fills');
CREATE VIEW imported AS
SELECT "Type"::char(8) AS kind, coalesce(wheels::text, '') AS wheels, coalesce(draught::text, 'N/A') AS draught FROM wide;
SELECT is(kinds_of('imported'), 'kind 4', 'placeholders count as NULLs');
SELECT is_empty($$SELECT FROM cod3_kinds('wide', $f$"Type" = 'car'$f$)$$, 'a filter may leave one kind');
CREATE TABLE landing AS SELECT (i % 3)::smallint AS code, own(i % 3)::json AS body FROM generate_series(1, 300) i;
SELECT is(kinds_of('landing'), 'code 3', 'a column beside the document');

-- A search that passes a limit names the field, and a call that answers.
CREATE TABLE mixed AS
SELECT i AS id, o('type', word(i % 4)) || (SELECT jsonb_object_agg(word(i % 4) || '_' || word(n), floor(random() * 3))
                                           FROM generate_series(1, 12) n) AS doc
FROM generate_series(1, 200) i;
CREATE FUNCTION hint_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    EXECUTE statement;
    RETURN NULL;
EXCEPTION WHEN program_limit_exceeded THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END $$;
CREATE FUNCTION follow_hint(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text = hint_of(statement);
    found bigint;
BEGIN
    IF hint IS NULL THEN
        RETURN 'no error';
    ELSIF hint !~ '^Field' THEN
        RETURN 'no field';
    END IF;
    EXECUTE format('SELECT count(*) FROM (%s) s', substring(hint FROM '(?n)^(SELECT.*);$')) INTO found;
    RETURN substring(hint FROM '^Field (\S+)') || CASE WHEN found > 0 THEN ' answers' END;
END $$;
SET cod3.max_results = 1500;
SELECT is(follow_hint('SELECT FROM ' || call), 'doc.type answers', call) FROM unnest(ARRAY[
    $$cod3_fds('mixed')$$, $$cod3_discover('mixed', exclude => '{id}', filter => $f$id > 1 OR doc ? '$'$f$)$$,
    $$cod3_discover('mixed', max_error => 0.01, max_lhs => 3)$$]) AS call;
SET cod3.max_results = 200;
SELECT is(follow_hint($$SELECT FROM cod3_discover_keys('mixed')$$), 'doc.type answers', 'a search for keys');
SELECT is(follow_hint($$SELECT FROM cod3_discover('mixed', filter => 'id % 4 = 0')$$), 'no field', 'one kind has the usual hint');
RESET cod3.max_results;
SELECT kinds_in(2000, $$o('type', word(i % 900)) || own(i % 900)$$) \gset
SELECT is(follow_hint($$SELECT FROM cod3_fds('made')$$), 'doc.type answers', 'too many fields');
SELECT cod3_attach('made') \gset
SELECT is(follow_hint($$SELECT cod3_sync('made')$$) || ', ' || follow_hint($$SELECT FROM cod3_fds('made')$$),
          'doc.type answers, doc.type answers', 'a monitor that has failed');
SELECT cod3_detach('made') \gset

CREATE TABLE secret AS SELECT doc ->> 'type' AS code, doc - 'type' AS body FROM mixed;

BEGIN;
SET LOCAL cod3.max_results = 300;
CREATE ROLE sees_some_kinds;
GRANT SELECT (body) ON landing, secret TO sees_some_kinds;
GRANT SELECT ON mixed TO sees_some_kinds;
ALTER TABLE mixed ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON mixed USING (id % 4 > 1);
SET ROLE sees_some_kinds;
SELECT throws_ok($$SELECT FROM cod3_kinds('landing')$$, '42501', NULL, 'it needs every column');
SELECT is(kinds_of('mixed'), 'doc.type 2', 'row security applies');
SELECT is(hint_of($$SELECT FROM cod3_fds('mixed')$$) ~ '''"[df]"''', true, 'a hint shows a kind that the caller sees');
SELECT is(hint_of($$SELECT FROM cod3_discover('secret', '{body}')$$) ~ 'code', false, 'and names no column that is closed');
RESET ROLE;
DROP OWNED BY sees_some_kinds;
DROP ROLE sees_some_kinds;
COMMIT;

-- cod3_schema says which array a field is in, and gives expressions that can stand side by side.
CREATE TABLE orders (doc jsonb);
INSERT INTO orders VALUES ('{"no": 1, "tags": ["a"], "items": [{"sku": "p"}, {}, {"sku": "q"}]}'), ('{"no": 2}');
SELECT string_agg(row_expression, ', ') AS list FROM cod3_schema('orders') WHERE type <> 'array' \gset
SELECT results_eq('SELECT ' || :'list' || ' FROM orders', $$VALUES ('{p,NULL,q}'::text[], '1', '{a}'::text[]), ('{}', '2', '{}')$$,
                  'no row is dropped or repeated');
SELECT is(array(SELECT each FROM cod3_schema('orders') WHERE type <> 'array'), '{doc.items[*],NULL,doc.tags[*]}', 'each names the array');

SELECT * FROM finish();
