-- cod3_identifiers: keys that are declared, that link two tables, or whose records come more than once.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(52);

CREATE FUNCTION listed(rel regclass, wanted text[]) RETURNS jsonb LANGUAGE sql
RETURN (SELECT features - '{cardinality,name,depth,type,length}'::text[] FROM cod3_identifiers(rel) WHERE fields = wanted);
CREATE FUNCTION best(rel regclass) RETURNS text[] LANGUAGE sql
RETURN (SELECT fields FROM cod3_identifiers(rel) WHERE selected LIMIT 1);

-- Declared keys
CREATE TABLE empty (a int, b text, PRIMARY KEY (b, a), c int UNIQUE);
SELECT results_eq($$SELECT fields::text, selected, features ->> 'declared' FROM cod3_identifiers('empty')$$,
                  $$VALUES ('{a,b}', true, 'primary key'), ('{c}', true, 'unique')$$, 'an empty table has its declared keys');

SELECT format('CREATE TABLE wide (id int, %s int, PRIMARY KEY (%s))', string_agg('c' || n, ' int, '), string_agg('c' || n, ', ')),
       format('INSERT INTO wide SELECT i, %s FROM generate_series(1, 50) AS i', string_agg('i / ' || n, ', '))
FROM generate_series(1, 32) AS n \gexec
SELECT is(cardinality(best('wide')), 32, 'a primary key comes first, however many columns it has and needs');

CREATE TABLE users (id int PRIMARY KEY UNIQUE, email text UNIQUE, nick text, a int, b int, UNIQUE (a, b));
CREATE UNIQUE INDEX ON users (nick) WHERE id < 2;
CREATE UNIQUE INDEX ON users (nick, (id + 0));
INSERT INTO users SELECT i, CASE WHEN i < 4 THEN 'u' || i END, 'n', nullif(i, 1), nullif(i, 2) FROM generate_series(1, 20) AS i;
SELECT bag_eq($$SELECT fields::text, features ->> 'declared', (features -> 'rows')::int FROM cod3_identifiers('users')
                WHERE features ? 'declared'$$,
              $$VALUES ('{id}', 'primary key', 20), ('{email}', 'unique', 3), ('{a,b}', 'unique', 18)$$,
              'each is listed once, with the rows that have it; partial and expression indexes declare nothing');
CREATE TABLE more_users () INHERITS (users);
INSERT INTO more_users (id) VALUES (1), (2);
SELECT is(listed('users', '{id}') -> 'duplicates', '2', 'duplicates that an index cannot see are counted');

CREATE VIEW some_columns AS SELECT a, nick FROM users;
SELECT is((SELECT count(*) FROM cod3_identifiers('some_columns') WHERE features ? 'declared'), 0::bigint, 'a view declares nothing');

-- Signs of design
CREATE TABLE film_category AS SELECT i AS film_id, i % 7 AS category_id, now() AS last_update FROM generate_series(1, 90) AS i;
SELECT is(best('film_category'), '{film_id,category_id}', 'a link table is identified by its pair');
SELECT isnt(listed('film_category', '{film_id}'), NULL, 'and the side that is unique so far is listed too');
CREATE TABLE order_items AS SELECT i / 3 AS order_id, i AS item_id, i % 4 AS quantity FROM generate_series(1, 90) AS i;
SELECT is(best('order_items'), '{item_id}', 'a table with content of its own is no link table');
CREATE TABLE stock AS SELECT i / 9 AS product_id, i % 9 AS shop_id, md5(i::text)::uuid AS rowguid FROM generate_series(1, 90) AS i;
SELECT is(best('stock'), '{product_id,shop_id}', 'leading columns come before a generated value at the end');
ALTER TABLE stock RENAME rowguid TO id;
SELECT is(best('stock'), '{id}', 'unless that is named as the key');
CREATE TABLE pairings AS SELECT i / 3 AS host_id, i AS guest_id FROM generate_series(1, 90) AS i;
SELECT is(best('pairings'), '{host_id,guest_id}', 'two references are a link under any name, if the first repeats');
CREATE TABLE mentors AS SELECT i AS pupil_id, i / 3 AS tutor_id FROM generate_series(1, 90) AS i;
SELECT is(best('mentors'), '{pupil_id}', 'and otherwise the second describes the first');
CREATE TABLE cars AS SELECT 1000 + i AS vin, i AS engine_id FROM generate_series(1, 90) AS i;
SELECT is(best('cars'), '{vin}', 'the first column comes before a reference that has not repeated yet');
CREATE TABLE points AS SELECT i / 9 AS league_id, i % 9 AS rank, i % 9 * 2 AS points FROM generate_series(0, 89) AS i;
SELECT is(best('points'), '{league_id,rank}', 'and the first columns before a measure that is named like the table');
CREATE TABLE jobs AS SELECT date '2020-01-01' + i * 7 AS week, 130000 + i * 97 AS employed FROM generate_series(1, 90) AS i;
SELECT is(best('jobs'), '{week}', 'a time series is identified by its date, and not by a measure that never repeats');
ALTER TABLE jobs ALTER week TYPE text;
SELECT is(best('jobs'), '{week}', 'also if that is text');
ALTER TABLE jobs ADD job_id serial;
SELECT is(best('jobs'), '{job_id}', 'unless a column is named as the key');
CREATE TABLE income AS
SELECT 'The United Provinces of ' || md5(i::text) AS country, 500 + i * i * 13 AS income FROM generate_series(1, 90) AS i;
SELECT is(best('income'), '{country}', 'an amount is no key for being named like its table');
CREATE TABLE account AS SELECT income AS account, left(md5(country), 9) AS token FROM income;
SELECT is(best('account'), '{account}', 'unless it comes first');

-- Chance
CREATE TABLE invoices AS
SELECT i - (i % 25 = 0)::int AS invoice_id, 5 + i * 37 % 211 / 4.0 AS total, 'open' AS status FROM generate_series(1, 1000) AS i;
SELECT results_eq($$SELECT fields::text, selected, features -> 'duplicates' FROM cod3_identifiers('invoices')$$,
                  $$VALUES ('{invoice_id}', true, '40'::jsonb), ('{invoice_id,total}', false, '0')$$,
                  'an amount that happens to differ does not complete an id');
ALTER TABLE invoices RENAME invoice_id TO batch_id;
SELECT is(best('invoices'), NULL, 'not even when there is nothing better');
CREATE TABLE prices AS SELECT i / 20 AS product_id, 0.5 + i % 20 AS size FROM generate_series(0, 399) AS i;
SELECT is(best('prices'), '{product_id,size}', 'a fraction is part of a key where chance would have given duplicates');
INSERT INTO prices SELECT 20 + i / 20, 0.5 + i % 20 FROM generate_series(0, 999) AS i UNION ALL VALUES (0, 0.5);
SELECT is(best('prices'), NULL, 'but not once it has one');

-- Records that come more than once
CREATE TABLE raw_customers AS
SELECT md5('r' || i)::uuid AS _raw_id, jsonb_build_object('id', 'cus_' || i % 1000) AS data FROM generate_series(1, 1050) AS i;
SELECT is(listed('raw_customers', '{data.id}'), '{"rows": 1050, "duplicates": 50, "repeats": "copies"}',
          'a business key is listed in spite of copies');
CREATE TABLE lines AS
SELECT i / 5 AS order_id, i % 5 AS line_no, i % 3 AS quantity FROM generate_series(0, 199) AS i, generate_series(1, 2);
SELECT is(best('lines'), '{order_id,line_no}', 'so is a composite key of a table that was loaded twice');
CREATE TABLE people AS
SELECT i % 100 AS id, 'name' || i % 100 AS name, 'city' || i % 50 AS city, now() + i * interval '1 s' AS loaded_at
FROM generate_series(1, 250) AS i;
SELECT is(listed('people', '{id}'), '{"rows": 250, "duplicates": 150, "repeats": "versions"}',
          'and the key of records that differ in the time of their load');
CREATE TABLE readings AS
SELECT i % 100 AS id, i % 2 = 0 AS is_ok, i % 4 < 3 AS is_on, i * 7 % 31 AS level FROM generate_series(1, 250) AS i;
SELECT is(listed('readings', '{id}'), NULL, 'rows that share only an id and some flags are no versions of a record');
CREATE TABLE purchases AS
SELECT i AS id, i % 100 AS customer_id, 'name' || i % 100 AS name, 'city' || i % 50 AS city FROM generate_series(1, 250) AS i;
SELECT is(listed('purchases', '{customer_id}'), NULL, 'nor are rows that share a reference');
CREATE TABLE clicks AS SELECT i % 9 AS page_id, 'page' || i % 9 AS title FROM generate_series(1, 500) AS i;
SELECT is_empty($$SELECT cod3_identifiers('clicks')$$, 'nor are events of a few sorts');

-- Whatever is listed has the counts that SQL gives, in any order of the rows.
CREATE TABLE things (id int, shop_id int, part_no int, a int, b int, UNIQUE (id, shop_id, a, b) DEFERRABLE INITIALLY DEFERRED);
CREATE FUNCTION counted(fields text[]) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    result jsonb;
BEGIN
    EXECUTE format('SELECT jsonb_build_array(count(*), count(*) - count(DISTINCT ROW(%1$s))) FROM things WHERE ROW(%1$s) IS NOT NULL',
                   array_to_string(fields, ', ')) INTO result;
    RETURN result;
END $$;
CREATE TABLE kinds_seen (repeats text);
CREATE FUNCTION round_with(seed int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    before jsonb;
BEGIN
    PERFORM setseed(seed / 100.0);
    INSERT INTO things
    SELECT least(i, 60 - seed % 4), i / 6, i % 6, CASE WHEN random() < 0.95 THEN i * 3 END, floor(random() * 40)
    FROM generate_series(1, 60) AS i;
    INSERT INTO things SELECT id, shop_id, part_no, a, b + seed % 2 FROM things WHERE random() < seed / 12.0;
    RETURN NEXT results_eq(
        $q$SELECT fields, jsonb_build_array(features -> 'rows', features -> 'duplicates') FROM cod3_identifiers('things')$q$,
        $q$SELECT fields, counted(fields) FROM cod3_identifiers('things')$q$, format('seed %s: counts', seed));
    INSERT INTO kinds_seen SELECT features ->> 'repeats' FROM cod3_identifiers('things');

    before := (SELECT jsonb_agg(i) FROM cod3_identifiers('things') AS i);
    WITH gone AS (DELETE FROM things RETURNING *) INSERT INTO things SELECT * FROM gone ORDER BY random();
    RETURN NEXT is((SELECT jsonb_agg(i) FROM cod3_identifiers('things') AS i), before, format('seed %s: order', seed));
    DELETE FROM things;
END $$;
SELECT round_with(seed) FROM generate_series(1, 11) AS seed;
SELECT set_eq('TABLE kinds_seen', $$VALUES (NULL), ('copies'), ('versions')$$, 'those tables had every sort of key');

SELECT finish();
