-- Advice, normal forms and suggested rules are the same beyond cod3.max_memory as within it.
\ir helpers/spill.sql
BEGIN;
SELECT plan(17);
SET client_min_messages = error;
SET cod3.wordnet_directory = '';
CREATE SCHEMA shop;
SET search_path = shop, public;
SELECT setseed(0.19) \gset

-- Lines of orders, stored in no order, with lookups within lookups, dirt, NULLs and placeholders.
CREATE FUNCTION mix(n int, among int) RETURNS int RETURN abs(hashint4(n) % among);
CREATE TABLE products AS SELECT 'P-' || i AS sku FROM generate_series(0, 8999) i;
CREATE TABLE lines AS
SELECT i AS line_id, md5(i::text) AS token, i / 3 AS order_id, i % 3 AS position_no, customer AS customer_id,
       CASE WHEN random() < 0.001 THEN 'typo ' || i ELSE 'name ' || customer END AS customer_name,
       nullif(customer % 500, 7) AS city_id, 'city ' || nullif(customer % 500, 7) AS city_name, customer % 500 % 12 AS region,
       'P-' || mix(i, 9010) AS sku, round(mix(mix(i, 9010), 5000) / 10.0, mix(-i, 2) + 1) AS price,
       CASE WHEN i % 50 = 0 THEN 'N/A' ELSE 'AB-' || lpad(mix(i, 90000)::text, 5, '0') END AS voucher,
       (ARRAY['new', 'paid', 'sent'])[1 + mix(i, 3)] AS status, CASE WHEN mix(i, 3) = 2 THEN mix(i, 999) END AS parcel,
       now() - (36000 - i) * interval '1 minute' AS created_at, now() - (36000 - i - mix(i, 900)) * interval '1 minute' AS due_at
FROM generate_series(1, 36000) i, mix(i / 3, 4000) AS customer ORDER BY random();

CREATE TABLE events AS
SELECT jsonb_build_object('id', CASE WHEN i % 5000 = 0 THEN i - 1 ELSE i END, 'type', (ARRAY['sale', 'visit'])[1 + i % 2]) ||
       CASE i % 2 WHEN 0 THEN jsonb_build_object('sku', 'P-' || mix(i, 9000), 'amount', mix(i, 70000) / 100.0, 'count', mix(i, 9)::text)
                  ELSE jsonb_build_object('page_id', mix(i, 900), 'page', 'p' || mix(i, 900), 'session', md5(i::text)) END AS doc
FROM generate_series(1, 30000) i;

-- A reference with placeholders gets a trial of its own, and a wide table a sieve.
CREATE SCHEMA bank;
CREATE TABLE bank.accounts AS SELECT md5(i::text) || repeat('x', 20) AS account_id FROM generate_series(1, 40000) i;
CREATE TABLE bank.payments AS
SELECT CASE WHEN i % 4000 = 0 THEN 'N/A' ELSE md5((1 + mix(i, 40010))::text) || repeat('x', 20) END AS account_id FROM generate_series(1, 40000) i;
CREATE SCHEMA survey;
SELECT format('CREATE TABLE survey.wide AS SELECT i %% 400 AS shop_id, %s FROM generate_series(1, 8000) i',
              string_agg(format('mix(%s + %s, 1000) AS c%2$s', CASE WHEN n % 40 = 0 THEN 'i % 400' ELSE 'i * 131' END, n), ', '))
FROM generate_series(1, 130) n \gexec

CREATE TABLE calls (call, expected) AS VALUES
    ($$cod3_advice('lines')$$, ARRAY['CREATE STATISTICS', 'UNIQUE', 'lines_customer_id_lookup|lines_order_id_lookup']),
    ($$cod3_advice_all('{lines,events}')$$, ARRAY['events.*CREATE STATISTICS']),
    ($$cod3_normalize('lines', 'split')$$, ARRAY['customer_name', 'city_name', 'exceptions']),
    ($$cod3_normalize('lines', 'split', exclude => '{line_id,token}')$$, ARRAY['PRIMARY KEY \(order_id, position_no\)']),
    ($$cod3_normalize('survey.wide', 'split')$$, ARRAY['same c40, c80 and c120']),
    ($$cod3_suggest('{bank.payments}')$$, ARRAY['foreign key \(account_id\).*All but']),
    ($$cod3_suggest('{lines}')$$, ARRAY['unique\(line_id\)', 'foreign key \(sku\)', '->', 'voucher pattern', 'status values', 'price range',
                                        'due_at not before created_at', 'fresh\(', 'parcel not null']),
    ($$cod3_suggest('{events}')$$, ARRAY['unique\(doc.id\)', 'foreign key \(doc.sku\)', 'visit.*->', 'amount range']);
-- Each field takes some memory however few the rows, most of all in the search for references.
SELECT is(answer(call, CASE WHEN call ~ 'normalize..lines' THEN '1MB' ELSE '5MB' END), answer(call, '1GB'), call) FROM calls;
SELECT is(array(SELECT pattern FROM unnest(expected) AS pattern WHERE NOT EXISTS (SELECT FROM unnest(rows) AS r WHERE r ~ pattern)),
          '{}', 'what was planted is found by ' || call)
FROM calls, answer(call, '1GB') AS rows;
SELECT is((SELECT count(*) FROM pg_ls_tmpdir() WHERE name LIKE 'pgsql\_tmp' || pg_backend_pid() || '.%'), 0::bigint, 'no file is left');

SELECT * FROM finish();
ROLLBACK;
