-- What real tables hold that looks like a mistake and is none.  Each table is also spoilt in a way
-- that must be repaired, which shows that a rule was found and that it is the evidence which decides.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(18);

CREATE FUNCTION draw(n int, seed int, choices int) RETURNS int RETURN abs(hashint4extended(n, seed) % choices);
CREATE FUNCTION repairs(rel text) RETURNS text RETURN repairs_in(format('cod3_repairs(%L)', rel));
CREATE FUNCTION surest(rel regclass) RETURNS float8
RETURN (SELECT max(confidence) FROM cod3_repairs(rel, min_confidence => 0));

-- NULLs.
CREATE TABLE sales (id int PRIMARY KEY, product int, tax int, status text, day date);
CREATE FUNCTION fills(is_null text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$
        TRUNCATE sales;
        INSERT INTO sales
        SELECT id, draw(id, 1, 30), draw(id, 1, 30) / 3, (ARRAY['paid', 'void'])[1 + (draw(id, 2, 20) = 0)::int],
               date '2020-01-01' + id / 40
        FROM generate_series(1, 2000) id;
        UPDATE sales SET tax = NULL WHERE %s$q$, is_null);
    RETURN (SELECT count(*) FROM cod3_repairs('sales') WHERE kind = 'missing');
END $$;
SELECT is(fills('id % 20 = 0'), 100::bigint, 'NULLs that fall at random are filled');
SELECT is(fills($$status = 'void'$$), 0::bigint, 'those that another field explains are not');
SELECT is(fills($$status = 'void' AND id % 5 > 0$$), 0::bigint, 'even if it does so only as a rule');
SELECT is(fills('id BETWEEN 390 AND 490'), 0::bigint, 'nor are those of a run');
SELECT is(fills('id % 3 > 0'), 0::bigint, 'nor those of an optional field');

CREATE TABLE twice AS
SELECT row_number() OVER () AS id, draw(n, 1, 1000) AS amount, nullif(draw(n, 2, 6), 0) AS branch
FROM generate_series(1, 300) n, generate_series(1, 2);
SELECT is(repairs('twice'), '', 'rows that were loaded twice do not fill each other''s');

-- Placeholders.
CALL create_addresses('t');
UPDATE t SET city = 'N/A' WHERE zip = 0 AND id > 40;
SELECT is_empty($$SELECT FROM cod3_repairs('t') WHERE found = 'Albany' OR suggested = 'N/A'$$, 'placeholders outvote nothing');

-- Values that recur.
CREATE FUNCTION confidence_with(copies int, city text) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE t;
    CALL create_addresses('t');
    INSERT INTO t SELECT 1000 + i, 0, CASE WHEN i <= copies THEN confidence_with.city ELSE 'Albany' END, 'NY', i % 50
    FROM generate_series(1, 500) i;
    RETURN surest('t');
END $$;
SELECT cmp_ok(confidence_with(1, 'Albamy'), '>', 0.9::float8, 'a slip that is made once');
SELECT cmp_ok(confidence_with(1, 'Colonie'), '>', 0.5::float8, 'another name, once');
SELECT cmp_ok(confidence_with(8, 'Colonie'), '<', 0.5::float8, 'the same name in several rows is a second value');
SELECT cmp_ok(confidence_with(8, 'ALBANY'), '>', 0.9::float8, 'but another case is a habit');

-- Times and identifiers.
CREATE TABLE invoices AS
SELECT id, id / 20 AS invoice, id / 60 AS week, draw(id, 3, 50) AS item FROM generate_series(0, 2999) id;
ALTER TABLE invoices ADD PRIMARY KEY (id);
UPDATE invoices SET week = 7 WHERE id = 100;
SELECT is(repairs('invoices'), '100 week: 7 > 1', 'a number that its group outvotes');
ALTER TABLE invoices ALTER week TYPE date USING date '2020-01-01' + 7 * week;
SELECT is(repairs('invoices'), '', 'a time needs more than that');
ALTER TABLE invoices ALTER week TYPE text USING to_char(week, 'FMMonth FMDD, YYYY');
SELECT is(repairs('invoices'), '', 'also as text');

CREATE TABLE loans AS
SELECT id, id / 60 AS reader, 'card ' || id / 60 AS card, id / 20 AS visit FROM generate_series(0, 2999) id;
ALTER TABLE loans ADD PRIMARY KEY (id);
UPDATE loans SET reader = 7 WHERE id = 100;
SELECT is(repairs('loans'), '100 reader: 7 > 1', 'an identifier that the rest of its row contradicts');
UPDATE loans SET card = NULL WHERE id = 100 OR reader = 7;
SELECT is(repairs('loans'), '', 'but not one that only shares a value with others');

-- The rest of the table.
DROP TABLE t;
CALL create_addresses('t');
UPDATE t SET city = 'Ithaca' WHERE id = 40;
SELECT surest('t') AS alone \gset
UPDATE t SET city = overlay(city PLACING chr(97 + id % 26) FROM 3 FOR 0) WHERE id % 41 = 7;
SELECT cmp_ok(confidence, '>', :alone::float8, 'a doubtful cell is more likely wrong among clear mistakes')
FROM cod3_repairs('t') WHERE found = 'Ithaca';
SELECT bag_eq($$SELECT row_key, confidence FROM cod3_repairs('t', min_confidence => 0.95)$$,
              $$SELECT row_key, confidence FROM cod3_repairs('t', min_confidence => 0) WHERE confidence >= 0.95$$,
              'the threshold changes no confidence');

SELECT * FROM finish();
ROLLBACK;
