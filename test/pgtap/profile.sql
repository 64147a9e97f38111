-- The profile in cod3_schema: worked examples, every kind of type, and access.
\ir helpers/documents.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(32);

CREATE TABLE t (v text);

-- Replaces the rows with those of an expression in i.
CREATE FUNCTION pattern_of(expression text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM t;
    EXECUTE format('INSERT INTO t SELECT %s FROM generate_series(1, 200) AS i', expression);
    RETURN (SELECT pattern FROM cod3_schema('t'));
END $$;

SELECT is(pattern_of(expression), pattern, description)
FROM (VALUES
    ($$'SKU-' || lpad(i::text, 4, '0')$$, '^SKU-[0-9]{4}$', 'letters that all share are written out'),
    ($$chr(65 + i % 26) || i || '.x'$$, '^[A-Z][0-9]+\.[a-z]$', 'lengths may be free'),
    ($$md5(i::text)$$, '^[0-9a-f]{32}$', 'a hash'),
    ($$'東京' || 100 + i$$, '^東京[0-9]{3}$', 'characters are counted, and not bytes'),
    ($$'u' || i || '@example.org'$$, '^[^@ ]+@[^@ ]+\.[^@ ]+$', 'email addresses'),
    ($$'https://example.org/' || repeat('a', i * 3)$$, '^https?://', 'web addresses of any length'),
    ($$CASE WHEN i <= 10 THEN 'see note ' || i ELSE 'A-' || 100 + i END$$, '^[A-Z]-[0-9]{3}$', 'one in twenty may differ'),
    ($$CASE WHEN i <= 11 THEN 'see note ' || i ELSE 'A-' || 100 + i END$$, NULL, 'but no more'),
    ($$CASE WHEN i % 2 = 0 THEN 'N/A' ELSE 'A-' || 100 + i END$$, '^A-[0-9]{3}$', 'placeholders do not count'),
    ($$CASE WHEN i % 4 > 0 THEN '0' ELSE (date '2024-01-01' + i)::text END$$, NULL, 'nor do they make the pattern'),
    ($$'the quick brown fox ' || i$$, NULL, 'prose has none'),
    ($$repeat(chr(97 + i % 26), 4 + i % 5)$$, NULL, 'nor have plain words')
) AS cases(expression, pattern, description);

CREATE TABLE orders AS
SELECT i AS id, CASE WHEN i % 10 = 0 THEN 'N/A' WHEN i = 7 THEN 'ask' ELSE i || ',50' END AS total,
       to_char(date '2024-01-01' + i, 'DD/MM/YYYY') AS placed, to_char(date '2024-01-01' + i % 12, 'DD/MM/YYYY') AS due,
       jsonb_build_object('paid', i % 4 = 0, 'tags', jsonb_build_array(i % 2), 'qty', CASE i WHEN 3 THEN '"300"' ELSE to_jsonb(i) END) AS doc
FROM generate_series(1, 100) AS i;
SELECT results_eq(
    $$SELECT field, placeholders::int, misfits::int, minimum, maximum FROM cod3_schema('orders')$$,
    $$VALUES ('id', 0, 0, '1', '100'), ('total', 10, 1, '1.50', '99.50'), ('placed', 0, 0, '2024-01-02', '2024-04-10'),
             ('due', 0, 0, NULL, NULL), ('doc.paid', 0, 0, 'false', 'true'), ('doc.qty', 0, 0, '1', '300'),
             ('doc.tags', 0, 0, NULL, NULL), ('doc.tags[*]', 0, 0, '0', '1')$$,
    'a range goes by what the values are read as, and there is none where that is in doubt');
SELECT results_eq(
    $$SELECT top_values -> 0 FROM cod3_schema('orders') WHERE field IN ('id', 'total', 'doc.paid', 'doc.tags')$$,
    $$VALUES ('{"value": 1, "count": 1}'::jsonb), ('{"value": "N/A", "count": 10}'), ('{"value": false, "count": 75}'),
             ('{"value": [0], "count": 50}')$$,
    'the commonest values are as stored');
SELECT results_eq($$SELECT DISTINCT minimum, top_values, pattern FROM cod3_schema('orders', filter => 'id < 0')$$,
                  $$VALUES (NULL, '[]'::jsonb, NULL)$$, 'no rows have an empty profile');

-- Types
CREATE TYPE pair AS (a int, b json);
CREATE FUNCTION profile_of(type text, literals text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE typed AS SELECT v::%s FROM unnest($1) AS v', type) USING literals;
    SELECT concat_ws(' | ', minimum, maximum, top_values -> 0 -> 'value', top_values -> 0 -> 'count')
    INTO type FROM cod3_schema('typed');
    DROP TABLE typed;
    RETURN type;
END $$;

SET bytea_output = escape;
SET IntervalStyle = iso_8601;
SET extra_float_digits = -10;
SELECT is(profile_of(type, literals), profile, type)
FROM (VALUES
    ('bytea', '{b,a,b}'::text[], '\x61 | \x62 | "\\x62" | 2'),
    ('interval', '{"1 day","24 hours","1 day","1 hour"}', '01:00:00 | 1 day | "1 day" | 3'),
    ('float8', '{NaN,NaN,0.123456789,-Infinity}', '-Infinity | 0.123456789 | "NaN" | 2'),
    ('numeric', '{1.5,1.50,1.50,Infinity}', '1.50 | Infinity | 1.50 | 3'),
    ('date', '{infinity,"0044-03-15 BC"}', '0044-03-15 BC | infinity | "0044-03-15 BC" | 1'),
    ('inet', '{10.0.0.10,10.0.0.9}', '10.0.0.9 | 10.0.0.10 | "10.0.0.9" | 1'),
    ('name', '{b,a}', 'a | b | "a" | 1'),
    ('point', '{"(1,2)","(1,2)","(0,0)"}', '"(1,2)" | 2'),
    ('xid', '{7,7,8}', '"7" | 2'),
    ('pair', '{"(1,{})"}', '"(1,{})" | 1')
) AS cases(type, literals, profile);
\ir helpers/icu.sql
\if :has_icu
    CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    SELECT is(profile_of('text COLLATE any_case', '{Bob,bob,bob,alice,Carol}'), 'alice | Carol | "bob" | 3',
              'a nondeterministic collation');
\else
    SELECT skip('the server has no ICU');
\endif
RESET ALL;

-- Access
BEGIN;
CREATE TABLE staff AS
SELECT i AS id, CASE WHEN i > 3 THEN 'N/A' ELSE 'A-' || i END AS badge, jsonb_build_object('pay', i * 100) AS doc
FROM generate_series(1, 50) AS i;
CREATE VIEW juniors WITH (security_barrier) AS SELECT * FROM staff WHERE id <= 3;
CREATE TABLE allowed AS TABLE juniors;
CREATE ROLE profile_reader;
GRANT SELECT ON juniors, allowed TO profile_reader;
GRANT SELECT (id, badge) ON staff TO profile_reader;

SET LOCAL ROLE profile_reader;
SELECT refuses($$SELECT cod3_schema('staff')$$, '42501', 'a profile needs every column');
SELECT results_eq($$SELECT * FROM cod3_schema('juniors')$$, $$SELECT * FROM cod3_schema('allowed')$$,
                  'that of a view has only its rows');
RESET ROLE;

SELECT cod3_attach('staff', monitor => 'open', fields => '{id,badge}') \gset
SELECT cod3_attach('staff', monitor => 'by_pay', fields => '{id,badge}', filter => $$doc -> 'pay' > '4000'$$) \gset
SET LOCAL ROLE profile_reader;
SELECT results_eq($$SELECT field FROM cod3_schema('staff', 'open')$$, '{id,badge}'::text[], 'a monitor''s needs only its fields');
SELECT refuses($$SELECT cod3_schema('staff', 'by_pay')$$, '42501', 'and those of its filter');
SELECT refuses($$SELECT cod3_schema('staff', 'open', filter => 'doc IS NULL')$$, '42501', 'and of the caller''s');
RESET ROLE;

ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
CREATE POLICY juniors ON staff USING (id <= 3);
SET LOCAL ROLE profile_reader;
SELECT results_eq($$SELECT * FROM cod3_schema('staff', 'open')$$, $$SELECT * FROM cod3_schema('allowed') WHERE depth = 0$$,
                  'hidden rows leave no trace in any column');
RESET ROLE;
SELECT finish();
ROLLBACK;
