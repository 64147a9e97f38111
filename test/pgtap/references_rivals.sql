-- cod3_references: pairs that look good alone, and that the rest of the schema speaks against.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(16);
SELECT FROM setseed(0.5);
CREATE FUNCTION any_of(n int) RETURNS int LANGUAGE sql RETURN 1 + floor(random() * n);
CREATE PROCEDURE start_schema(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %1$I; SET search_path = %1$I, public', name);
END $$;

CALL start_schema('side_tables');
CREATE TABLE moves AS SELECT i AS id FROM generate_series(1, 100) AS i;
CREATE TABLE move_details AS SELECT i AS move_id, any_of(9) AS power FROM generate_series(1, 90) AS i;
CREATE TABLE move_texts AS SELECT i AS move_id, md5(i::text) AS body FROM generate_series(1, 90) AS i;
CREATE TABLE turns AS SELECT i AS id, any_of(90) AS move_id FROM generate_series(1, 900) AS i;
SELECT bag_eq('SELECT pairs()',
              ARRAY['move_details.move_id -> moves.id', 'move_texts.move_id -> moves.id', 'turns.move_id -> moves.id'],
              'a field has one parent, which is not a side table that it fits more closely');

CALL start_schema('subtypes');
CREATE TABLE parties AS SELECT i AS party_id FROM generate_series(1, 400) AS i;
CREATE TABLE vendors AS SELECT i * 5 AS party_id FROM generate_series(1, 40) AS i;
CREATE TABLE vendor_ratings AS SELECT any_of(40) * 5 AS party_id, any_of(5) AS stars FROM generate_series(1, 200);
CREATE TABLE phones AS SELECT any_of(400) AS party_id FROM generate_series(1, 900);
SELECT bag_eq('SELECT pairs()', ARRAY['vendors.party_id -> parties.party_id', 'phones.party_id -> parties.party_id',
                                      'vendor_ratings.party_id -> vendors.party_id'], 'but it may be a subtype');

CALL start_schema('own_keys');
CREATE TABLE results AS SELECT i AS result_id, i AS row_id FROM generate_series(1, 200) AS i;
CREATE TABLE team_results AS SELECT i AS team_result_id, i AS row_id FROM generate_series(1, 150) AS i;
CREATE TABLE fahrersresults AS SELECT i AS fahrer_result_id, i AS row_id FROM generate_series(1, 150) AS i;
SELECT is_empty('SELECT pairs()', 'the serial keys of tables do not refer to each other');

CALL start_schema('fuller_names');
CREATE TABLE types AS SELECT i AS id FROM generate_series(1, 8) AS i;
CREATE TABLE contest_types AS SELECT i AS id FROM generate_series(1, 9) AS i;
CREATE TABLE moves AS SELECT any_of(8) AS type_id, any_of(8) AS contest_type_id FROM generate_series(1, 200);
SELECT bag_eq('SELECT pairs()', ARRAY['moves.type_id -> types.id', 'moves.contest_type_id -> contest_types.id'],
              'a short name does not beat a fuller match');

CALL start_schema('positions');
CREATE TABLE recipes AS SELECT i AS recipe_id, any_of(5) AS rating FROM generate_series(1, 15) AS i;
CREATE TABLE slots AS SELECT i AS id FROM generate_series(1, 300) AS i;
CREATE TABLE steps AS
SELECT r AS recipe_id, n AS recipe_step_no, any_of(4) AS slot, any_of(15) AS minutes
FROM generate_series(1, 15) AS r, generate_series(1, r) AS n;
SELECT bag_eq('SELECT pairs()', ARRAY['steps.recipe_id -> recipes.recipe_id'], 'a position or a measure is no reference');

CALL start_schema('siblings');
CREATE TABLE shops AS SELECT i AS shop_id FROM generate_series(1, 12) AS i;
CREATE TABLE items AS SELECT i AS item_id FROM generate_series(1, 20) AS i;
CREATE TABLE stock AS SELECT shop_id, item_id, any_of(3) AS boxes FROM shops, items;
CREATE TABLE prices AS SELECT shop_id, item_id, any_of(3) AS cents FROM shops, items WHERE random() < 0.8;
CREATE TABLE rents AS SELECT shop_id, year FROM shops, generate_series(2000, 2020) AS year;
CREATE TABLE staffing AS SELECT shop_id, year FROM shops, generate_series(2010, 2020) AS year;
SELECT is_empty($$SELECT * FROM cod3_references() WHERE cardinality(from_fields) > 1$$,
                'tables that share only their parents'' keys, or years, do not refer to each other');
SELECT is((SELECT count(*) FROM cod3_references()), 6::bigint, 'each refers to the parents');
SELECT set_has($$SELECT from_rel::text, to_rel::text FROM cod3_references(min_score => 0) WHERE kind = 'sibling'$$,
               $$VALUES ('prices', 'stock'), ('staffing', 'rents')$$, 'a lower threshold shows them as siblings');
SELECT sql_agrees('min_score => 0', 'with SQL that joins them');

CREATE TABLE listings AS SELECT shop_id, item_id FROM shops, items WHERE (shop_id + item_id) % 4 = 0;
CREATE TABLE sales AS SELECT row_number() OVER () AS sale_id, listings.* FROM listings, generate_series(1, 4);
SELECT set_has($$SELECT pairs($q$'{shops,items,listings,sales}'$q$)$$,
               $$VALUES ('sales.shop_id+item_id -> listings.shop_id+item_id')$$, 'a list of allowed combinations is a parent');

CALL start_schema('overlap');
CREATE TABLE editions AS SELECT i AS edition_id FROM generate_series(1, 5) AS i;
CREATE TABLE maps AS SELECT edition_id, n AS slot_no FROM editions, generate_series(1, 40) AS n;
CREATE TABLE tools AS SELECT edition_id, n AS slot_no FROM editions, generate_series(6, 90) AS n;
SELECT is_empty($$SELECT * FROM cod3_references() WHERE cardinality(from_fields) > 1$$,
                'of two tables with one key, neither is the parent if each has rows of its own');

CALL start_schema('extracts');
CREATE TABLE stores AS SELECT 100 + i AS store_id FROM generate_series(1, 10) AS i;
CREATE TABLE bookings AS
SELECT any_of(10) AS store_id, any_of(20) AS room_id, any_of(20) AS guide_id, any_of(20) AS tour_id FROM generate_series(1, 100);
SELECT bag_eq('SELECT pairs()', ARRAY['bookings.store_id -> stores.store_id'], 'between extracts, a name is enough');
CREATE TABLE rooms AS SELECT i AS room_id FROM generate_series(1, 20) AS i;
CREATE TABLE guides AS SELECT i AS guide_id FROM generate_series(1, 20) AS i;
CREATE TABLE tours AS SELECT i AS tour_id FROM generate_series(1, 20) AS i;
SELECT bag_eq('SELECT to_rel::text FROM cod3_references()', ARRAY['rooms', 'guides', 'tours'], 'in a whole database it is not');
SELECT matches((SELECT features ->> 'demoted' FROM cod3_references(min_score => 0) WHERE to_rel = 'stores'::regclass),
               'no value matches', 'and features say so');

-- A key that repeats is not probed, so until it is measured it looks better than it is.
CALL start_schema('unprobed');
CREATE TABLE clients AS SELECT 1000 + i * 97 AS client_no FROM generate_series(1, 30) AS i;
CREATE TABLE buyers AS SELECT 1 + i % 20 AS buyer_id FROM generate_series(1, 40) AS i;
CREATE TABLE deals AS SELECT 1000 + any_of(30) * 97 AS buyer_id FROM generate_series(1, 200);
SELECT bag_eq('SELECT pairs()', ARRAY['deals.buyer_id -> clients.client_no'], 'values that all match beat a name that none does');

-- The same rows in another order
CALL start_schema('shuffled');
CREATE TABLE shops AS SELECT * FROM siblings.shops ORDER BY random();
CREATE TABLE items AS SELECT * FROM siblings.items ORDER BY random();
CREATE TABLE stock AS SELECT * FROM siblings.stock ORDER BY random();
CREATE TABLE prices AS SELECT * FROM siblings.prices ORDER BY random();
SELECT results_eq($$SELECT from_fields, to_fields, score, features FROM cod3_references(min_score => 0)$$,
                  $$SELECT from_fields, to_fields, score, features
                    FROM cod3_references('{siblings.shops,siblings.items,siblings.stock,siblings.prices}', min_score => 0)$$,
                  'the order of rows does not matter');

SELECT finish();
