-- cod3_references: its counts are exact, however the values are stored and written.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(279);

-- Keys 1 to 40 and references 1 to 50, twice each, as two expressions in i write them.
CREATE FUNCTION joins(key text, reference text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE parts AS SELECT %s AS id FROM generate_series(1, 40) AS i', key);
    EXECUTE format('CREATE TABLE uses AS SELECT %s AS part_id FROM generate_series(1, 50) AS i, generate_series(1, 2)',
                   reference);
    RETURN NEXT results_eq(
        $q$SELECT overlap, orphans::int, count_rows(orphans_sql)::int, count_rows(join_sql)::int
           FROM cod3_references('{parts,uses}')$q$,
        'VALUES (0.8::float8, 20, 20, 80)', format('%s from %s', key, reference));
    DROP TABLE parts, uses;
END $$;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE VIEW numbers(form) AS
VALUES ('i'), ('i::bigint'), ('i::numeric(9, 2)'), ('i::float8'), ('i::positive'), ('i::text'), ('i::char(9)'),
       ($$'+' || i$$), ('to_jsonb(i)'), ('to_jsonb(i::text)'), ('to_json(i * 1.0)'), ($$to_jsonb(i || '.0')$$),
       ('CASE i % 2 WHEN 0 THEN to_jsonb(i) ELSE to_jsonb(i::text) END');
SELECT joins(a.form, b.form) FROM numbers AS a, numbers AS b;

CREATE VIEW uuids(form) AS
VALUES ('md5(i::text)::uuid'), ('md5(i::text)::uuid::text'), ('to_jsonb(upper(md5(i::text)::uuid::text))');
SELECT joins(a.form, b.form) FROM uuids AS a, uuids AS b;

CREATE VIEW strings(form) AS
VALUES ($$'é' || i$$), ($$('é' || i)::varchar$$), ($$('é' || i)::char(9)$$), ($$to_jsonb('é' || i)$$),
       ($$('é' || i) COLLATE "C"$$), ($$('é' || i) COLLATE "POSIX"$$);
SELECT joins(a.form, b.form) FROM strings AS a, strings AS b;

SELECT joins(form, form)
FROM (VALUES ($$date '2024-01-01' + i$$), ($$inet '10.0.0.0' + i$$), ('int4send(i)'), ('i::oid'), ('-i'), ('i * 1000'), ('i + 2147483620::bigint'),
             ('i + 9223372036854775780.0'), ($$lpad(i::text, 5, '0')$$)) AS forms(form);
SELECT joins('i + 1e25', 'to_jsonb((i + 1e25)::text)');
SELECT joins('(i + 1e25)::text', '(i + 1e25)::text');
SELECT joins('i', $$CASE WHEN i > 45 THEN 'x' ELSE i::text END$$);

-- Zeros in front, and values that are no key at all, leave the other spellings their matches.
CREATE VIEW dirty_numbers(form) AS
VALUES ($$lpad(i::text, 6, '0')$$), ($$lpad(i::text, 6, '0')::char(8)$$),
       ($$CASE WHEN i > 45 THEN 'x' ELSE (ARRAY[' ' || i, i || '.0', '+0' || i, i || E'\r'])[i % 4 + 1] END$$),
       ($$CASE WHEN i > 45 THEN repeat('9', i) || 'x' WHEN i > 40 THEN repeat('9', i) ELSE '0' || i END$$),
       ($$(ARRAY[to_jsonb(i * 1.0), to_jsonb('0' || i), '1.5', 'true', '"x"'])[CASE WHEN i > 45 THEN 3 + i % 3 ELSE 1 + i % 2 END]$$);
SELECT joins(clean, form) FROM dirty_numbers, unnest('{i,i::text,to_jsonb(i)}'::text[]) AS clean;
SELECT joins(form, clean) FROM dirty_numbers, unnest('{i,to_jsonb(i)}'::text[]) AS clean;

CREATE TABLE accounts (code text PRIMARY KEY);
INSERT INTO accounts SELECT zeros || i FROM generate_series(1, 20) AS i, unnest('{"",00}'::text[]) AS zeros;
CREATE TABLE postings (account_code text REFERENCES accounts);
INSERT INTO postings SELECT generate_series(1, 20);
SELECT is((SELECT count_rows(join_sql)::int FROM cod3_references('{accounts,postings}')), 20,
          'a string joins only the key that is written as it is');
SELECT joins(form, $$to_jsonb(CASE WHEN i > 45 THEN 'other' WHEN i % 2 = 0 THEN upper(md5(i::text)::uuid::text)
                                   ELSE '{' || md5(i::text)::uuid || '}' END)$$)
FROM uuids;

CREATE SCHEMA elsewhere;
CREATE EXTENSION citext SCHEMA elsewhere;
SELECT joins($$('Part' || i)::elsewhere.citext$$, $$('PART' || i)::elsewhere.citext$$);
SELECT joins('i', $$('0' || i)::elsewhere.citext$$);

-- Random documents, whose paths hold anything, against the SQL and against a recursive query
CREATE TABLE a (doc jsonb);
CREATE TABLE b (doc jsonb);
CREATE FUNCTION clutter(value jsonb) RETURNS jsonb LANGUAGE sql
RETURN CASE WHEN random() < 0.85 THEN value ELSE pick('{null,"{}",[],[3],"{\"x\": 3}","\"\""}'::jsonb[]) END;
CREATE FUNCTION some_key() RETURNS jsonb LANGUAGE sql
RETURN (SELECT clutter(pick(ARRAY[to_jsonb(n), to_jsonb(n::text), to_jsonb(n * 1.0)]))
        FROM (SELECT floor(random() * 70)::int) AS r(n));

CREATE FUNCTION round_with(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM setseed(seed / 100.0);
    DELETE FROM a;
    DELETE FROM b;
    INSERT INTO a SELECT jsonb_build_object('id', i) FROM generate_series(1, 60) AS i;
    INSERT INTO a SELECT random_json(0) FROM generate_series(1, 5);
    INSERT INTO b
    SELECT jsonb_build_object(
        'a_id', some_key(), 'a_ids', clutter(jsonb_build_array(some_key(), some_key())),
        'it''s', clutter(jsonb_build_array(jsonb_build_object(
            'in', clutter(jsonb_build_array(clutter(jsonb_build_object('a_id', some_key()))))))),
        'by_day', jsonb_build_object(date '2024-01-01' + i, jsonb_build_object('a_id', some_key())),
        'rest', random_json(2))
    FROM generate_series(1, 80) AS i;

    RETURN NEXT sql_agrees($q$'{a,b}', min_score => 0$q$, format('seed %s: SQL', seed));
    RETURN NEXT bag_eq(
        $q$SELECT from_fields[1], orphans FROM cod3_references('{a,b}') WHERE from_fields[1] ~ 'a_id(s\[\*\])?$'$q$,
        $q$SELECT regexp_replace(field, '"2024.*"', '*'),
                  count(*) FILTER (WHERE (value #>> '{}')::numeric NOT BETWEEN 1 AND 60)
           FROM b, flatten(doc)
           WHERE field ~ 'a_id(s\[\*\])?$' AND jsonb_typeof(value) IN ('number', 'string') AND value <> '""'
           GROUP BY 1$q$, format('seed %s: orphans', seed));
END $$;
SELECT round_with(seed) FROM generate_series(1, 10) AS seed;

-- A key of two fields, one of which is in an array
CREATE TABLE items AS SELECT t AS tenant_id, 's' || s AS sku_code FROM generate_series(1, 5) AS t, generate_series(t, 20) AS s;
CREATE TABLE carts AS
SELECT i % 5 + 1 AS tenant_id,
       jsonb_build_array(jsonb_build_object('sku_code', 's' || (i % 20 + 1)), 1, '{"sku_code": "s20"}'::jsonb) AS lines
FROM generate_series(1, 100) AS i;
DELETE FROM items WHERE sku_code = 's7';
SELECT results_eq($$SELECT from_fields, orphans::int FROM cod3_references('{items,carts}')$$,
                  $$VALUES (ARRAY['tenant_id', 'lines[*].sku_code'], 5)$$, 'a composite pair reaches into an array');
SELECT sql_agrees($$'{items,carts}'$$, 'and its SQL agrees');

SELECT finish();
