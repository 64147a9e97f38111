-- cod3_identifiers reads values as the other judging functions do.
SELECT plan(15);
SELECT setseed(0.15) \gset

CREATE FUNCTION listed(rel regclass) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(format('%s %s', fields, features -> 'rows'), ', ' ORDER BY fields) FROM cod3_identifiers(rel));

CREATE TABLE people AS
SELECT CASE WHEN i <= 20 THEN 'N/A' ELSE 'p' || i END AS passport, CASE WHEN i <= 21 THEN '' ELSE 't' || i END AS tax_no
FROM generate_series(1, 100) AS i;
SELECT is(listed('people'), '{passport} 80', 'placeholders are no duplicates, and give no support');
TRUNCATE people;
ALTER TABLE people ADD PRIMARY KEY (passport, tax_no);
INSERT INTO people VALUES ('N/A', 't1'), ('N/A', 't2'), ('p3', '');
SELECT is(listed('people'), '{passport,tax_no} 0', 'a declared key is listed whatever it holds');

CREATE TABLE countries AS SELECT unnest('{DE,FR,NA,US}'::text[]) AS code;
SELECT is(listed('countries'), '{code} 4', 'NA among countries is a value');

CREATE TABLE dim_date AS
SELECT to_char(date '2024-01-01' + i, 'YYYYMMDD')::int AS date_key, 1714559400 + i AS loaded_at FROM generate_series(0, 365) AS i;
SELECT results_eq($$SELECT field, hidden_type, (features -> 'type')::float8, selected
                    FROM cod3_identifiers('dim_date') JOIN cod3_schema('dim_date') ON fields = ARRAY[field] ORDER BY score DESC$$,
                  $$VALUES ('date_key', 'date', 1::float8, true), ('loaded_at', 'timestamp', 0, false)$$,
                  'a date in digits is of the type of a key, and an epoch is not');

CREATE TABLE exported AS SELECT i || '.0' AS id, i || '.00' AS price FROM generate_series(1, 50) AS i;
SELECT bag_eq($$SELECT fields[1], (features -> 'type')::float8 FROM cod3_identifiers('exported')$$,
              $$VALUES ('id', 1::float8), ('price', 0)$$, 'and so is an integer that was written as a float');

CREATE TABLE census AS
SELECT 'land ' || i / 20 AS country, 1990 + i % 20 AS year, i * i * 37 AS people, i * i * 5 + i AS births FROM generate_series(0, 199) AS i;
CREATE TABLE typed_answer AS SELECT fields, score, selected FROM cod3_identifiers('census');
ALTER TABLE census ALTER year TYPE text, ALTER people TYPE text, ALTER births TYPE text;
SELECT results_eq($$SELECT fields, score, selected FROM cod3_identifiers('census')$$, 'TABLE typed_answer', 'integers count the same as text');
SELECT results_eq($$SELECT fields::text FROM cod3_identifiers('census') WHERE selected$$, $$VALUES ('{country,year}')$$,
                  'so amounts in text are not selected');

-- A table gives the same with placeholders as with nulls.
CREATE FUNCTION same_as_with_nulls(seed int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    CREATE TABLE t AS
    SELECT CASE WHEN random() > 0.1 THEN i::text END AS id, CASE WHEN random() > 0.2 THEN (i / 9)::text END AS batch_no,
           CASE WHEN random() > 0.05 * seed THEN (i % 9)::text END AS line_no, CASE WHEN random() > 0.1 THEN i / 2.0 END::float8 AS x
    FROM generate_series(1, 200) AS i;
    CREATE TABLE expected AS SELECT * FROM cod3_identifiers('t');
    UPDATE t SET id = coalesce(id, ('{N/A,-,""}'::text[])[1 + floor(random() * 3)]), batch_no = coalesce(batch_no, '?'),
                 line_no = coalesce(line_no, 'none'), x = coalesce(x, 'NaN');
    result := results_eq($q$SELECT * FROM cod3_identifiers('t')$q$, 'SELECT * FROM expected', 'seed ' || seed);
    ASSERT EXISTS (TABLE expected);
    DROP TABLE t, expected;
    RETURN result;
END $$;
SELECT same_as_with_nulls(seed) FROM generate_series(1, 8) AS seed;

SELECT finish();
