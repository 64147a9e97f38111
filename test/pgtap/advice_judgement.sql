-- Advice leaves out what later rows would break, what costs more than it gains, and what it is told to.
\ir helpers/cleaning.sql
BEGIN;
SET client_min_messages = warning;
SELECT plan(42);

-- What each statement is on: the first list of columns, or for statistics the kinds and the fields.
CREATE FUNCTION advised(rel regclass, kind text, exclude text[] = NULL, filter text = NULL, sample_rows bigint = NULL)
RETURNS text
RETURN (SELECT coalesce(string_agg(subject, ' ' ORDER BY subject COLLATE "C"), '')
        FROM cod3_advice(rel, NULL, exclude, filter, sample_rows) a,
             coalesce(substring(statement, '^CREATE STATISTICS \S+ (.*) FROM'), substring(statement, '\(+[^()]*\)+')) AS subject
        WHERE a.kind = advised.kind);
CREATE FUNCTION misjudgement(rel regclass, condition text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT FROM %s WHERE %s', rel, condition);
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN round(exp(abs(ln(count_of(query) / (plan->0->'Plan'->>'Plan Rows')::float8))));
END $$;

-- Unique constraints
CREATE TABLE payments AS
SELECT timestamptz '2024-05-01' + i * interval '3701 ms' AS paid_at, 1714559400123 + i * 3701 AS created,
       (1714559400 + i * 37)::text AS seen, to_char(timestamp '2024-05-01' + i * interval '1 h', 'DD-Mon-YYYY HH24:MI') AS booked,
       i * i * 13 AS cents, '$' || i * i * 7 AS fee, i * i + 0.25 || 'kg' AS weight, 'paid at stand ' || i AS note,
       translate(md5(i::text), '0123456789', 'ghijklmnop') AS surname, (100000 + i * 1777)::text AS postal,
       md5(i || 'session')::uuid AS session_id, i % 50 AS shop, abs(hashint4(i)) % 100003 AS batch
FROM generate_series(1, 300) i;
SELECT is(advised('payments', 'unique', '{session_id}'), '', 'times, amounts, words and lucky pairs are not meant to be unique');
ALTER TABLE payments ADD payment_id serial, ADD receipt text;
UPDATE payments SET receipt = 'R-' || payment_id * 91;
SELECT is(advised('payments', 'unique'), '(payment_id) (receipt)', 'an identifier and a code are, but not the id of something else');
SELECT is(advised('payments', 'unique', filter => 'payment_id <= 40'), '(payment_id)', 'a code needs more rows');
SELECT is(advised('payments', 'unique', filter => 'payment_id <= 2'), '', 'and any needs a few');
SELECT is(array(SELECT round(score::numeric, 1) FROM cod3_advice('payments') WHERE kind = 'unique'), '{1.0,0.7}', 'scores');
UPDATE payments SET receipt = 'N/A' WHERE payment_id = 7;
SELECT is(advised('payments', 'unique'), '(payment_id)', 'one placeholder will be followed by another');
SELECT is(advised('payments', 'unique', '{payment_id,session_id}'), '', 'exclude');
UPDATE payments SET payment_id = 1 WHERE payment_id = 300;
SELECT is(advised('payments', 'unique', '{session_id}', 'shop > 0') || advised('payments', 'unique', '{session_id}', sample_rows => 20),
          '', 'a duplicate counts though a filter or a sample misses it');

CREATE TABLE enrolments AS SELECT i / 8 AS student_id, (i / 8 + i % 8 * 3) % 30 AS course_id FROM generate_series(0, 399) i;
SELECT is(advised('enrolments', 'unique'), '(student_id, course_id)', 'a pair that luck would have repeated');
CREATE TABLE visits AS SELECT i / 2 AS guest_id, abs(hashint4(i)) % 150 AS room_id FROM generate_series(0, 79) i;
SELECT is(advised('visits', 'unique'), '', 'unlike one that it would not');

-- Foreign keys
CREATE SCHEMA shop;
CREATE TABLE shop.customers AS SELECT 'C' || i * 7 AS customer_id FROM generate_series(1, 200) i;
CREATE TABLE shop.orders AS
SELECT i AS order_id, 'C' || (1 + i % 200) * 7 AS customer_id, 'Town ' || i % 200 / 2 AS town FROM generate_series(1, 900) i;
SELECT is(advised('shop.orders', 'foreign key') || advised('shop.orders', 'normalize'), '(customer_id)',
          'a field that gets a foreign key needs no lookup table');
SELECT is(advised('shop.orders', 'foreign key', '{customer_id}'), '', 'an excluded one gets neither');
UPDATE shop.orders SET customer_id = 'C1' WHERE order_id = 1;
SELECT matches(statement, 'NOT VALID$', 'an orphan counts though a filter misses it')
FROM cod3_advice('shop.orders', filter => 'order_id > 1') WHERE kind = 'foreign key';
UPDATE shop.orders SET customer_id = '' WHERE order_id = 1;
SELECT is(advised('shop.orders', 'foreign key'), '', 'a constraint would refuse the next blank');
CREATE TABLE shop.visits AS SELECT 'customers/C' || (1 + i % 200) * 7 AS customer_id FROM generate_series(1, 900) i;
SELECT is(advised('shop.visits', 'foreign key'), '', 'or a value behind a prefix');

CREATE SCHEMA site;
CREATE TABLE site.members AS SELECT i AS member_id, 'Name ' || i AS name FROM generate_series(1, 200) i;
CREATE TABLE site.phones AS SELECT member_id, member_id % 3 AS sort FROM site.members WHERE member_id % 10 > 0;
SELECT is(array(SELECT kind FROM cod3_advice('site.phones')), '{foreign key}', 'a member may get a second phone');
CREATE TABLE site.imports AS SELECT (1 + i % 200)::text AS member_id FROM generate_series(1, 900) i;
SELECT is(advised('site.imports', 'foreign key'), '', 'a foreign key takes no cast');
CREATE TABLE site.photos AS SELECT i AS photo_id FROM generate_series(1, 60) i;
CREATE TABLE site.likes AS
SELECT CASE i % 2 WHEN 0 THEN 'Member' ELSE 'Photo' END AS likeable_type, 1 + i / 2 % CASE i % 2 WHEN 0 THEN 200 ELSE 60 END AS likeable_id
FROM generate_series(1, 900) i;
SELECT is(advised('site.likes', 'foreign key'), '', 'nor a polymorphic field, though one table has all of its values');
CREATE TABLE site.tags AS SELECT photo_id, member_id FROM site.photos, site.members WHERE abs(hashint4(photo_id * 200 + member_id)) % 10 = 0;
CREATE TABLE site.ratings AS SELECT *, photo_id % 5 AS stars FROM site.tags WHERE (photo_id + member_id) % 5 > 0;
SELECT is(advised('site.ratings', 'foreign key'), '(member_id) (photo_id)', 'siblings refer to their parents, and not to each other');
CREATE TABLE site.member_settings AS SELECT member_id, member_id % 2 = 0 AS is_public FROM site.members;
SELECT is(advised('site.members', 'foreign key') || ';' || advised('site.member_settings', 'foreign key'), ';(member_id)',
          'two tables with the same keys do not each wait for the other''s row');
CREATE SCHEMA chain;
CREATE TABLE chain.stores AS SELECT i AS store_id FROM generate_series(1, 30) i;
CREATE TABLE chain.budgets AS SELECT store_id, term FROM chain.stores, generate_series(101, 130) term WHERE (store_id + term) % 3 > 0;
CREATE TABLE chain.audits AS SELECT * FROM chain.budgets WHERE store_id * term % 7 > 0;
CREATE TABLE chain.expenses AS SELECT b.*, item FROM chain.budgets b, generate_series(1, 3) item;
SELECT is(advised('chain.expenses', 'foreign key'), '(store_id)', 'a combination with a parent may be a sibling''s');
ALTER TABLE chain.budgets ADD PRIMARY KEY (store_id, term);
SELECT is(advised('chain.audits', 'foreign key'), '(store_id)', 'even a declared one');
SELECT matches(advised('chain.expenses', 'foreign key'), '\(store_id, term\)', 'unless the table has several rows for each');
CREATE SCHEMA bank;
CREATE TABLE bank.balances AS SELECT 'AC' || i * 7 AS account_no, i % 9 AS amount FROM generate_series(1, 200) i;
CREATE TABLE bank.limits AS SELECT account_no, amount % 2 AS level FROM bank.balances;
SELECT is(advised('bank.balances', 'foreign key') || advised('bank.limits', 'foreign key'), '', 'nor does either, if no name tells which comes first');

-- Lookup tables.  Twenty drivers share their birthdays, and none of those has a code.
CREATE TABLE results AS
SELECT i, date '1950-01-01' + 31 * CASE WHEN d <= 20 THEN d / 2 ELSE d END AS born, 'Name ' || d AS surname, d AS driver_id,
       CASE WHEN d > 150 THEN 'C' || d % 45 END AS initials, 'Town ' || d % 20 AS town, 'Land ' || d % 5 AS land
FROM generate_series(1, 3000) i, int4(1 + i % 200) d;
SELECT is(advised('results', 'normalize', '{town,land}'), '(driver_id, born, surname, initials)', 'a field goes with its owner');
SELECT is(advised('results', 'normalize', '{born,initials}'), '(driver_id, surname, town) (town, land)',
          'unless a rule holds among the owners too');
UPDATE results SET surname = 'Nme 2' WHERE i = 1;
SELECT is(advised('results', 'normalize', '{born,initials,land}'), '(driver_id, town)', 'a misspelt name does not become the key');

CREATE TABLE parcels AS
SELECT CASE WHEN i % 7 = 0 THEN (ARRAY['', 'N/A'])[1 + i % 2] ELSE 'z' || i % 20 END AS zip, 'Town ' || i % 10 AS town,
       i % 20 + 0.5 AS rate, i
FROM generate_series(1, 400) i;
SELECT is(advised('parcels', 'normalize'), '(zip, town, rate)', 'an amount is no key, and blanks hide none');
SELECT run_all($$SELECT * FROM cod3_advice('parcels') WHERE kind = 'normalize'$$) \gset
SELECT is(count(*), 20::bigint, 'placeholders get no row') FROM parcels_zip_lookup;
DROP TABLE parcels_zip_lookup;
INSERT INTO parcels VALUES ('z1', '', 1.5, 0);
SELECT is(advised('parcels', 'normalize'), '(zip, rate)', 'a blank beside a value would give a key two rows');
INSERT INTO parcels VALUES ('-', 'Town 1', 1.5, -1), ('-', 'Town 2', 2.5, -1);
SELECT is(advised('parcels', 'normalize', filter => 'i >= 0'), '', 'as would a placeholder that was not seen');

-- Statistics
CREATE TABLE lines AS
SELECT k AS order_id, k % 7 AS a, k % 11 AS b, k % 13 AS c, k % 17 AS d, k % 19 AS e, k % 23 AS f, k % 29 AS g, k % 2 AS odd
FROM generate_series(1, 12000) i, int4(i % 300) k;
SELECT is(advised('lines', 'statistics', '{a,b,c,d,e,odd}'),
          '(dependencies, ndistinct) ON order_id, f (dependencies, ndistinct) ON order_id, g', 'many values take dependencies, in pairs');
SELECT is(advised('lines', 'statistics', '{a,b,c,d,e,f,g}'), '', 'an estimate that is nearly right takes none');
SELECT run_all($$SELECT * FROM cod3_advice('lines') WHERE kind = 'statistics'$$) \gset
SELECT is(array(SELECT stxname::text FROM pg_statistic_ext WHERE stxrelid = 'lines'::regclass ORDER BY 1),
          array(SELECT format('lines_order_id_%s_stat', name) FROM unnest('{b,c,d,e,f,g}'::text[]) AS name),
          'the allowance goes to the worst estimates');
SELECT is(advised('lines', 'statistics'), '', 'and is then spent');
ANALYZE lines;
SELECT is(misjudgement('lines', 'order_id = 5 AND f = 5 AND g = 5'), 1::float8, 'the planner combines them');

CALL create_addresses('addresses');
UPDATE addresses SET city = 'Albny' WHERE id <= 39;
SELECT is(advised('addresses', 'statistics', '{state}'), '(mcv) ON zip, city', 'few values take a list, which dirt does not spoil');
DELETE FROM addresses WHERE id = 1;
SELECT is(advised('addresses', 'statistics'), '', 'a small table takes none');
CREATE TABLE products AS SELECT k AS sku, k % 10 AS shelf, k % 8 AS colour, k * 1.5 AS price FROM generate_series(1, 2000) i, int4(i % 80) k;
SELECT is(advised('products', 'statistics'), '(mcv) ON sku, shelf, colour', 'one list serves several fields, but no amount');
SELECT run_all($$SELECT * FROM cod3_advice('products') WHERE kind = 'statistics'$$) \gset
ANALYZE products;
SELECT is(misjudgement('products', 'sku = 3 AND shelf = 3 AND colour = 3'), 1::float8, 'and mends their estimate');

SELECT refuses($$SELECT cod3_advice('products', exclude => '{skew}')$$, '42703', 'an unknown field');
SELECT refuses($$SELECT cod3_advice('products', sample_rows => 0)$$, '22023', 'an empty sample');

SELECT * FROM finish();
ROLLBACK;
