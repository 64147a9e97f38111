-- cod3_references: which pairs it finds, and which it does not.
\ir helpers/documents.sql
\ir helpers/errors.sql
SET client_min_messages = warning;
SELECT plan(51);
SELECT FROM setseed(0.3);
CREATE FUNCTION any_of(n int) RETURNS int LANGUAGE sql RETURN 1 + floor(random() * n);
CREATE FUNCTION has_wordnet() RETURNS bool LANGUAGE sql
RETURN (pg_stat_file(current_setting('cod3.wordnet_directory') || '/data.noun', true)).size IS NOT NULL;

CREATE SCHEMA shop;
SET search_path = shop, public;
CREATE TABLE users AS SELECT i AS id, 'user' || i || '@example.com' AS email, any_of(60) AS age FROM generate_series(1, 200) AS i;
CREATE TABLE people AS SELECT i AS id, CASE WHEN i > 1 THEN any_of(i - 1) END AS manager_id FROM generate_series(1, 90) AS i;
CREATE TABLE categories AS SELECT i AS id, any_of(5) AS parent_id FROM generate_series(1, 30) AS i;
CREATE TABLE tags AS SELECT i AS id, 'tag ' || i AS name FROM generate_series(1, 12) AS i;
CREATE TABLE profiles AS SELECT i AS user_id, any_of(90) AS person_id FROM generate_series(1, 200) AS i;
CREATE TABLE order_statuses AS SELECT i AS id FROM generate_series(1, 4) AS i;
CREATE TABLE ticket_statuses AS SELECT i AS id FROM generate_series(1, 4) AS i;
CREATE TABLE devices AS SELECT md5(i::text)::uuid AS id FROM generate_series(1, 50) AS i;
CREATE TABLE products AS
SELECT i AS id, any_of(30) AS "categoryID", ARRAY[any_of(12), any_of(12)] AS tag_ids, 1000 + i AS product_no,
       any_of(200) AS created_by, any_of(30) AS tag_count
FROM generate_series(1, 500) AS i;
CREATE TABLE orders AS
SELECT i AS id, buyer AS user_id, 'user' || buyer || '@example.com' AS user_email,
       'user' || any_of(200) || '@example.com' AS recipient, any_of(4) AS status_id,
       md5(any_of(50)::text)::uuid AS source, 700000 + i / 2 AS external_id
FROM (SELECT i, any_of(210) AS buyer FROM generate_series(1, 1000) AS i) AS o;
CREATE TABLE order_lines AS
SELECT o AS order_id, n AS line_no, any_of(500) AS prod_id, any_of(12) AS quantity
FROM generate_series(1, 1000) AS o, generate_series(1, 3) AS n;
CREATE TABLE notes AS SELECT i AS id, CASE WHEN i % 3 = 0 THEN any_of(i - 1) END AS reply_to FROM generate_series(1, 3000) AS i;
CREATE TABLE premium_users AS SELECT i AS user_id FROM generate_series(1, 200) AS i;
CREATE TABLE returns AS SELECT i AS id, any_of(1000) AS order_id, any_of(3) AS line_no FROM generate_series(1, 150) AS i;

SELECT bag_eq('SELECT pairs()', ARRAY[
    'people.manager_id -> people.id', 'categories.parent_id -> categories.id', 'profiles.user_id -> users.id',
    'profiles.person_id -> people.id', 'products.categoryID -> categories.id', 'products.tag_ids[*] -> tags.id',
    'products.created_by -> users.id', 'orders.user_id -> users.id', 'orders.recipient -> users.email',
    'orders.status_id -> order_statuses.id', 'orders.source -> devices.id', 'order_lines.order_id -> orders.id',
    'order_lines.prod_id -> products.id', 'returns.order_id -> orders.id',
    'notes.reply_to -> notes.id', 'premium_users.user_id -> users.id',
    'returns.order_id+line_no -> order_lines.order_id+line_no'],
    'the references of an ordinary schema, and no count, serial or copy');
SELECT sql_agrees('min_score => 0', 'the SQL of every pair agrees with its figures');
SELECT is((SELECT orphans FROM cod3_references('{orders,users}') WHERE from_fields = '{user_id}'),
          (SELECT count(*) FROM orders WHERE user_id > 200), 'orphans are counted');
SELECT matches((SELECT features ->> 'demoted' FROM cod3_references(min_score => 0)
                WHERE from_fields = '{user_email}' AND to_fields = '{email}'), 'copied', 'features say why a pair lost');
SELECT is(ARRAY(SELECT score FROM cod3_references()), ARRAY(SELECT score FROM cod3_references() ORDER BY 1 DESC),
          'the best come first');
SELECT results_eq($$SELECT * FROM cod3_references('{users,orders,devices,users}')$$,
                  $$SELECT * FROM cod3_references('{devices,orders,users}')$$, 'the order of tables does not matter');
SELECT results_eq($$SELECT * FROM cod3_references(from_rels => '{profiles,users}')$$,
                  $$SELECT * FROM cod3_references() WHERE from_rel = 'profiles'::regclass$$, 'from_rels only narrows');
SELECT results_eq($$SELECT * FROM cod3_references(min_score => 0) WHERE score >= 0.5$$,
                  $$SELECT * FROM cod3_references(NULL, NULL, NULL, NULL, NULL)$$, 'a lower threshold only adds');
SELECT set_eq($$SELECT overlap, orphans, features ? 'containment' FROM cod3_references('{users,profiles}', 'names')$$,
              $$VALUES (NULL::float8, NULL::bigint, false)$$, 'names alone compare no values');

-- Declared keys
ALTER TABLE tags ADD PRIMARY KEY (id);
ALTER TABLE order_lines ADD FOREIGN KEY (quantity) REFERENCES tags;
SELECT results_eq($$SELECT from_fields::text, score, orphans::int FROM cod3_references() WHERE declared$$,
                  $$VALUES ('{quantity}', 1::float8, 0)$$, 'a foreign key is listed whatever its name');

-- Names that say little, and need the values
CREATE SCHEMA league;
SET search_path = league, public;
CREATE TABLE users AS SELECT i AS id FROM generate_series(1, 500) AS i;
CREATE TABLE teams AS SELECT i AS id, any_of(9) AS games, any_of(5) AS updated_by FROM generate_series(1, 30) AS i;
CREATE TABLE games AS
SELECT i AS id, any_of(30) AS home_team, any_of(30) AS team_score, any_of(20) AS referee_id,
       490 + any_of(30) AS sponsor_id, any_of(9) AS child_id
FROM generate_series(1, 300) AS i;
CREATE TABLE schedule AS SELECT i AS game_slot_id FROM generate_series(1, 50) AS i;
SELECT bag_eq('SELECT pairs()',
              ARRAY['games.home_team -> teams.id', 'teams.updated_by -> users.id'] ||
              CASE WHEN has_wordnet() THEN ARRAY['games.referee_id -> users.id'] END,
              'roles refer if their values fit, and counts and other serials do not');

CREATE TABLE ilce AS SELECT i AS kimlik FROM generate_series(1, 20) AS i;
CREATE TABLE okul AS SELECT i AS kimlik FROM generate_series(1, 40) AS i;
SELECT is_empty($$SELECT pairs($q$'{ilce,okul}'$q$)$$, 'serial keys may share a name that is no known marker');

CREATE TABLE files AS SELECT md5(i::text)::uuid AS id FROM generate_series(1, 50) AS i;
CREATE TABLE events AS SELECT md5((i % 100)::text)::uuid AS subject FROM generate_series(1, 300) AS i;
SELECT results_eq($$SELECT from_fields::text, overlap FROM cod3_references('{files,events}')$$,
                  $$VALUES ('{subject}', 0.5::float8)$$, 'UUIDs match by no chance, even if half are orphans');

CREATE TABLE wards AS SELECT 'w' || i AS ward_code, 100000 + i * 37 AS phone FROM generate_series(1, 40) AS i;
CREATE TABLE calls AS SELECT 100000 + any_of(40) * 37 AS ward, 100000 + any_of(40) * 37 AS began FROM generate_series(1, 200);
SELECT bag_eq($$SELECT pairs($q$'{wards,calls}'$q$)$$, ARRAY['calls.ward -> wards.phone'],
              'a second key may be a number without a marker, if a name leads to it');

CREATE TABLE stock AS SELECT i / 10 AS shop_id, i % 10 AS item_id FROM generate_series(0, 99) AS i;
CREATE TABLE offers AS SELECT * FROM stock WHERE (shop_id + item_id) % 3 <> 0;
DELETE FROM stock WHERE (shop_id + item_id) % 3 = 1;
SELECT is_empty($$SELECT pairs($q$'{stock,offers}'$q$)$$, 'tables that share half of their combinations are only alike');

-- Names
CREATE SCHEMA names;
SET search_path = names, public;
CREATE FUNCTION found_by_name(target text, key text, field text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    EXECUTE format('CREATE TABLE %I AS SELECT i AS %I FROM generate_series(1, 9) AS i;
                    CREATE TABLE facts AS SELECT 100 + i / 2 AS %I FROM generate_series(1, 9) AS i', target, key, field);
    result := EXISTS (SELECT FROM cod3_references(ARRAY['facts', quote_ident(target)]::regclass[], 'names'));
    EXECUTE format('DROP TABLE facts, %I', target);
    RETURN result;
END $$;
SELECT is(found_by_name(target, key, field), found, format('%s and %s.%s', field, target, key))
FROM (VALUES
    ('addresses', 'id', 'billing_address_id', true), ('Companies', 'Id', 'CompanyId', true),
    ('customer', 'C_CUSTKEY', 'CUSTKEY', true), ('line_items', 'id', 'lineitemid', true),
    ('departments', 'id', 'dept_id', true), ('tbl_user', 'id', 'user_id', true),
    ('warehouses', 'id', 'warehuse_id', true),
    ('客户', 'id', '客户_id', true), ('客户', 'id', '客户ID', true), ('größe', 'id', 'größe_id', true),
    ('t12', 'id', 't12_id', true), ('t12', 'id', 't13_id', false), ('agents', 'id', 'age', false),
    ('orders', 'id', 'order_count', false), ('users', 'id', 'tenant_id', false), ('客户', 'id', '订单_id', false),
    ('clientes', 'id', 'idcliente', true), ('produto', 'codigo', 'codproduto', true), ('客户', '编号', '客户编号', true),
    ('dim_date', 'date_sk', 'ship_date_sk', true), ('auftragspositionen', 'id', 'auftrag_id', false),
    ('orders', 'id', 'order', true), ('orders', 'id', 'orders', false), ('loans', 'id', 'no_of_loans', false)
) AS cases(target, key, field, found);

SELECT CASE WHEN NOT has_wordnet() THEN skip('WordNet is not installed')
            ELSE ok(found_by_name('places', 'COUNTRYKEY', 'NATIONKEY') AND found_by_name('customers', 'id', 'client_id')
                    AND found_by_name('children', 'id', 'child_id'), 'synonyms and irregular plurals') END;
SELECT CASE WHEN NOT has_wordnet() THEN skip('WordNet is not installed')
            ELSE ok(found_by_name('productmodel', 'id', 'productmodelid') AND found_by_name('logos', 'id', 'logoid')
                    AND found_by_name('students', 'StuID', 'stuid') AND found_by_name('species', 'id', 'species'),
                    'words that could be cut or read in two ways') END;
BEGIN;
SELECT found_by_name('customers', 'id', 'client_id') \gset
SET LOCAL cod3.wordnet_directory = '/nonexistent';
SELECT ok(NOT found_by_name('customers', 'id', 'client_id') AND found_by_name('customers', 'id', 'customerid'),
          'without WordNet only synonyms are lost, though the transaction has read it');
COMMIT;

SELECT refuses(format('SELECT cod3_references(%s)', argument), code, argument)
FROM (VALUES ($$'{}'$$, '22023'), ($$'{NULL}'$$, '22023'), ($$from_rels => '{}'$$, '22023'),
             ($$evidence => 'values'$$, '22023'), ('min_score => 2', '22023'), ('min_support => -1', '22023'),
             ($$'{shop.tags_pkey}'$$, '42809'), ($$'{1}'$$, '42P01')) AS cases(argument, code);
SELECT is_empty('SELECT pairs()', 'no tables, no references');

SELECT finish();
