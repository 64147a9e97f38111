-- The keys, references, dependencies, volumes and feeds that cod3_suggest proposes, and those that it must not.
\ir helpers/errors.sql
SELECT plan(83);
SET client_min_messages = warning;
SELECT setseed(0.5) \gset

-- The rules of one kind for a table, with their filters.  A tolerance shows as "~".
CREATE FUNCTION rules(tab regclass, of_kind text) RETURNS text[]
RETURN array(SELECT concat_ws(' ', rule, 'where ' || filter, CASE WHEN max_error > 0 THEN '~' END)
             FROM cod3_suggest(ARRAY[tab]) WHERE kind = of_kind ORDER BY rule COLLATE "C", filter COLLATE "C");
CREATE FUNCTION statement_of(tab regclass, of_name text) RETURNS text
RETURN (SELECT statement FROM cod3_suggest(ARRAY[tab]) WHERE name = of_name);
CREATE FUNCTION holds(tab regclass, rule text, filter text, max_error float8) RETURNS bool
RETURN rule = 'schema(strict)' OR (cod3_check(tab, rule, filter, max_error => max_error)).holds IS TRUE;

-- Starts a part.  First it tests what must be true of all suggestions for the tables of the last one.
CREATE FUNCTION finish_part(part text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE found ON COMMIT DROP AS SELECT * FROM cod3_suggest() WITH ORDINALITY;
    RETURN NEXT is(array(SELECT rule FROM found WHERE NOT holds(rel, rule, filter, max_error)), '{}', part || ': all hold');
    RETURN NEXT ok((SELECT count(DISTINCT (rel, name)) = count(*) AND max(octet_length(name)) <= 63
                           AND bool_and(confidence > 0.5 AND confidence <= 1 AND reason ~ '\.$') FROM found),
                   part || ': each has a name of its own, a confidence and a reason');
    RETURN NEXT results_eq('SELECT * FROM cod3_suggest() WITH ORDINALITY', 'TABLE found', part || ': a second call agrees');
    RETURN NEXT lives_ok((SELECT string_agg(statement, '; ') FROM found), part || ': all statements run');
    RETURN NEXT is(array(SELECT rule FROM cod3_suggest() WHERE kind IN ('key', 'reference') AND filter IS NULL AND statement IS NOT NULL),
                   '{}', part || ': what is enforced is not suggested again');
    DROP SCHEMA s CASCADE;
    CREATE SCHEMA s;
END $$;

CREATE SCHEMA s;
SET search_path = s, public;

-- Keys

CREATE TABLE users AS
SELECT i AS id, 'user' || i || '@example.org' AS email, random() AS score, 'Name ' || md5(i::text) AS remark
FROM generate_series(1, 400) i;
SELECT is(rules('users', 'key'), '{unique(email),unique(id)}', 'identifiers, but no amount or text that is unique by accident');
SELECT is(statement_of('users', 'id unique'), 'CREATE UNIQUE INDEX IF NOT EXISTS users_id_key ON s.users (id)', 'the index');
CREATE TABLE visits AS SELECT user_id, day_no FROM generate_series(1, 40) user_id, generate_series(1, 30) day_no;
SELECT is(rules('visits', 'key'), '{"unique(user_id, day_no)"}', 'a key of two fields');
CREATE TABLE user_phones AS SELECT i * 2 AS user_id, i % 3 AS sort FROM generate_series(1, 150) i;
SELECT is(rules('user_phones', 'key'), '{}', 'a reference that has not repeated yet is no key');
CREATE TABLE teams AS SELECT i AS id FROM generate_series(501, 520) i;
CREATE TABLE memberships AS SELECT i AS user_id, 501 + i % 20 AS team_id FROM generate_series(1, 300) i;
SELECT is(rules('memberships', 'key'), '{"unique(user_id, team_id)"}', 'but a table of links has each pair once');
CREATE TABLE follows AS SELECT user_id, team_id FROM generate_series(1, 400) user_id, generate_series(501, 520) team_id WHERE random() < 0.8;
INSERT INTO follows SELECT * FROM follows LIMIT 3;
SELECT is(rules('follows', 'key'), '{"unique(user_id, team_id) ~"}', 'also if a few links came twice');
CREATE TABLE cheers AS SELECT 1 + floor(random() * 400)::int AS user_id, 501 + floor(random() * 20)::int AS team_id FROM generate_series(1, 150);
SELECT is(rules('cheers', 'key'), '{}', 'but not if they repeat as chance has it');
CREATE TABLE songs AS SELECT i AS song_id, md5(i::text) AS title FROM generate_series(10001, 14000) i;
CREATE TABLE singers AS SELECT i AS singer_id, md5(i::text) AS name FROM generate_series(20001, 24000) i;
CREATE TABLE credits AS SELECT 10001 + i * 2 / 3 AS song_id, 20001 + i * 7 % 4000 AS singer_id FROM generate_series(0, 5999) i;
SELECT is(rules('credits', 'key'), '{"unique(song_id, singer_id) ~"}', 'links too sparse to tell get room for chance');
CREATE TABLE loads AS SELECT CASE WHEN i % 1000 = 0 THEN i - 1 ELSE i END AS load_id FROM generate_series(1, 5000) i;
SELECT is(rules('loads', 'key'), '{"unique(load_id) ~"}', 'a few duplicates are tolerated');
SELECT is(statement_of('loads', 'load_id unique'), NULL, 'and no index could be built');
CREATE TABLE notes AS SELECT jsonb_build_object('id', CASE i WHEN 1 THEN '"2"' ELSE to_jsonb(i) END) AS doc FROM generate_series(1, 2000) i;
SELECT is(statement_of('notes', 'doc.id unique'), NULL, 'nor one that would take 2 and "2" for the same');
CREATE TABLE declared (id int PRIMARY KEY, user_id int);
INSERT INTO declared SELECT i, 1 + i % 300 FROM generate_series(1, 600) i;
SELECT is(rules('declared', 'key'), '{}', 'a declared key needs no rule');
CREATE TABLE parts (id int, zone int) PARTITION BY LIST (zone);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 PARTITION OF parts DEFAULT;
INSERT INTO parts SELECT i, i % 2 FROM generate_series(1, 200) i;
SELECT results_eq($$SELECT rel::text, rule, statement FROM cod3_suggest() WHERE kind = 'key' AND rel::text ^@ 'parts'$$,
                  $$VALUES ('parts', 'unique(id)', NULL)$$, 'a partitioned table is one table, and can have no such index');
SELECT is(rules('parts_0', 'reference'), '{}', 'a partition does not refer to its table');
CREATE VIEW some_users AS SELECT id FROM users WHERE id > 100;
SELECT results_eq($$SELECT rule, statement FROM cod3_suggest('{some_users}') WHERE kind = 'key'$$,
                  $$VALUES ('unique(id)', NULL)$$, 'a view has rules, but no constraints');
CREATE TABLE empty (id int, doc jsonb);
CREATE TABLE no_columns AS SELECT FROM generate_series(1, 3);
CREATE TABLE tiny AS SELECT 1 AS id, now() AS at;
SELECT is_empty($$SELECT rule FROM cod3_suggest('{empty,no_columns,tiny}') WHERE kind <> 'schema'$$, 'too few rows show nothing');
SELECT finish_part('keys');

-- References

CREATE TABLE customers AS SELECT i AS id FROM generate_series(1001, 1300) i;
CREATE TABLE products AS SELECT 'P-' || i AS sku FROM generate_series(1, 200) i;
CREATE TABLE orders AS
SELECT i AS id, 1001 + i * 7 % 300 AS customer_id,
       jsonb_build_object('items', jsonb_build_array(jsonb_build_object('sku', 'P-' || 1 + i % 200),
                                                     jsonb_build_object('sku', 'P-' || 1 + i * 3 % 200))) AS doc
FROM generate_series(5001, 8000) i;
SELECT is(rules('orders', 'reference'),
          ARRAY['foreign key (customer_id) references s.customers (id)', 'foreign key (doc.items[*].sku) references s.products (sku)'],
          'a column and a path through an array, to tables that were not named');
SELECT is(statement_of('orders', 'customer_id refers to customers'),
          'CREATE UNIQUE INDEX IF NOT EXISTS customers_id_key ON s.customers (id); '
          'ALTER TABLE s.orders ADD FOREIGN KEY (customer_id) REFERENCES s.customers (id)', 'the constraint');
CREATE TABLE calls AS SELECT CASE WHEN i % 500 = 0 THEN i ELSE 1001 + i % 300 END AS customer_id FROM generate_series(2001, 12000) i;
SELECT is(rules('calls', 'reference'), ARRAY['foreign key (customer_id) references s.customers (id) ~'], 'a few orphans');
SELECT matches(statement_of('calls', 'customer_id refers to customers'), 'NOT VALID$', 'which the constraint spares');
SELECT max_error AS tolerance FROM cod3_suggest('{calls}') WHERE kind = 'reference' \gset
SELECT cmp_ok(:tolerance, '<', 0.005, 'a batch of 30 more would pass the tolerance of 10,000 rows');
CREATE TABLE mails AS SELECT CASE WHEN i % 5 = 0 THEN 'N/A' ELSE (1001 + i % 300)::text END AS customer_id FROM generate_series(1, 2000) i;
CREATE TABLE chats AS SELECT jsonb_build_object('sku', 'P-' || 1 + i % 200 || ' ') AS doc FROM generate_series(1, 2000) i;
SELECT is((SELECT count(*) FROM cod3_references() WHERE from_rel IN ('mails', 'chats') AND to_rel IN ('customers', 'products') AND orphans = 0),
          2::bigint, 'the search forgives placeholders and padding');
SELECT is(rules('mails', 'reference') || rules('chats', 'reference'), '{}', 'but a rule would not');
CREATE TABLE comments AS
SELECT (ARRAY['Customer', 'Order'])[1 + i % 2] AS subject_type, CASE i % 2 WHEN 0 THEN 1001 + i / 2 % 300 ELSE 5001 + i / 3 END AS subject_id
FROM generate_series(1, 2000) i;
SELECT results_eq($$SELECT name, (cod3_check(rel, rule, filter)).rows_checked FROM cod3_suggest('{comments}') WHERE kind = 'reference' ORDER BY 1$$,
                  $$VALUES ('Customer: subject_id refers to customers', 1000::bigint), ('Order: subject_id refers to orders', 1000)$$,
                  'a polymorphic reference has a filter for each parent');
CREATE TABLE "it's a ""table""" AS
SELECT i AS id, 1001 + i % 300 AS "a name that is so very long, übrigens, that it is customer_id" FROM generate_series(1, 900) i;
CREATE TABLE lists AS SELECT ARRAY[1001 + i % 300, 1001 + i * 7 % 300] AS customer_ids FROM generate_series(1, 900) i;
SELECT is(rules('lists', 'reference'), ARRAY['foreign key (customer_ids[*]) references s.customers (id)'], 'an SQL array');
SET search_path = public;
SELECT is(cardinality(rules('s.orders', 'reference')), 2, 'parents are also sought in the schema of a named table');
SET search_path = s, public;
SELECT finish_part('references');

-- Dependencies, and the order of arrival

CREATE TABLE places AS
SELECT i AS id, 'z' || z AS zip, 'city' || z / 3 AS city, 'state' || z / 15 AS state, floor(random() * 4)::int AS noise
FROM (SELECT i, floor(random() * 90)::int AS z FROM generate_series(1, 3000) i) z;
SELECT is(rules('places', 'dependency'), '{"city -> state","zip -> city"}', 'none that follows from others, or from a key');
CREATE TABLE typos AS SELECT zip, CASE WHEN id % 600 = 0 THEN 'ctiy' ELSE city END AS city FROM places;
SELECT is(rules('typos', 'dependency'), '{"zip -> city ~"}', 'a few exceptions are tolerated');
CREATE TABLE moves AS SELECT zip, CASE WHEN zip = 'z7' AND id > 2400 THEN 'city9' ELSE city END AS city FROM places;
SELECT ok((cod3_check('moves', 'zip -> city')).error BETWEEN 0.0005 AND 0.005, 'as few exceptions');
SELECT is(rules('moves', 'dependency'), '{}', 'are not tolerated if they show that a value changes');
CREATE TABLE payments AS
SELECT 'surname' || n % 195 AS surname, 'born' || n % 195 % 40 AS born, n AS payer_id
FROM (SELECT floor(random() * 200)::int AS n FROM generate_series(1, 3000)) n;
SELECT is(rules('payments', 'dependency'), '{"payer_id -> born","payer_id -> surname"}',
          'a name that has had few namesakes gives way to the identifier');
CREATE TABLE flights AS SELECT 'name of ' || city AS airport, city AS airport_code FROM places;
SELECT is(rules('flights', 'dependency'), '{"airport_code -> airport"}', 'of two fields that go together, the identifier is on the left');
CREATE TABLE pairs AS SELECT 'name of ' || city AS town, city FROM places;
SELECT is(rules('pairs', 'dependency'), '{"town -> city"}', 'and one rule is enough for them');
CREATE TABLE rare AS SELECT i % 500 AS a, (i % 500 = 7)::int AS b FROM generate_series(1, 3000) i;
SELECT is(rules('rare', 'dependency'), '{}', 'a right side that is nearly constant confirms nothing');

-- The rule has had no chance to break in the later half of the rows, which are stored first.
CREATE TABLE stopped (n serial, a int, b int);
INSERT INTO stopped (a, b) SELECT i % 60, i % 60 / 2 FROM generate_series(1, 1000) i;
INSERT INTO stopped (a, b) SELECT 100 + i, i % 30 FROM generate_series(1, 1000) i;
CREATE TABLE unnumbered AS SELECT a, b FROM stopped ORDER BY n DESC;
CREATE TABLE dated AS SELECT date '2000-01-01' + n AS day, a, b FROM stopped ORDER BY n DESC;
CREATE TABLE spelled AS
SELECT jsonb_build_object('created', to_char(date '2000-01-01' + n, 'DD/MM/YYYY')) AS doc, a, b FROM stopped ORDER BY random();
CREATE INDEX backwards ON stopped (n DESC);
CLUSTER stopped USING backwards;
SELECT is(rules('unnumbered', 'dependency'), '{"a -> b"}', 'without a clue, the stored order is that of arrival');
SELECT is(rules('stopped', 'dependency'), '{}', 'a sequence gives the order');
SELECT is(rules('dated', 'dependency'), '{}', 'so does a time, if the newest rows come first');
SELECT is(rules('spelled', 'dependency'), '{}', 'and a time of creation, however it is written');
SELECT finish_part('dependencies');

-- Volume and freshness

CREATE TABLE kept AS SELECT i AS id FROM generate_series(1, 1234) i;
CREATE TABLE pruned AS SELECT i AS id FROM generate_series(2001, 3234) i;
CREATE TABLE jobs (id int GENERATED ALWAYS AS IDENTITY (START 1000000));
INSERT INTO jobs SELECT FROM generate_series(1, 100);
SELECT is(rules('kept', 'volume'), '{"row_count(1100, null)"}', 'a table that has lost no row may lose few');
SELECT is(rules('pruned', 'volume'), '{"row_count(610, null)"}', 'another may lose half');
SELECT is(rules('jobs', 'volume'), '{}', 'a queue may be empty');

CREATE FUNCTION age_for(times text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS feed;
    EXECUTE format('CREATE TABLE feed AS SELECT * FROM (%s) t (at)', times);
    RETURN array_to_string(rules('feed', 'freshness'), '; ');
END $$;
SELECT is(age_for(times), rule, description) FROM (VALUES
    ($$SELECT now() - i * interval '10 min' FROM generate_series(500, 0, -1) i$$, $$fresh(at, '30 minutes')$$, 'a timer'),
    ($$SELECT now() - i * interval '10 min' FROM generate_series(500, 20, -1) i$$, '', 'one that has stopped'),
    ($$SELECT now() - i * interval '10 min' FROM generate_series(500, -20, -1) i$$, '', 'times in the future'),
    ($$SELECT now() - i * interval '10 ms' FROM generate_series(500, 0, -1) i$$, '', 'a load that has just run'),
    ($$SELECT now() - i * interval '10 min' FROM generate_series(15, 0, -1) i$$, '', 'too few times'),
    ($$SELECT now() - i * interval '1 hour' FROM generate_series(900, 0, -1) i WHERE i % 168 < 110$$, $$fresh(at, '10 days')$$,
     'weekends'),
    ($$SELECT now() - i * interval '10 min' FROM generate_series(300, 0, -1) i WHERE i % 144 < 60$$, $$fresh(at, '3 days')$$,
     'nights, and no weekend yet'),
    ($$SELECT now() - i * interval '1 hour' FROM generate_series(900, 0, -1) i WHERE i NOT BETWEEN 50 AND 90$$, '',
     'a pause that the earlier times did not foretell'),
    ($$SELECT to_char(now() AT TIME ZONE 'UTC' - i * interval '1 day', 'DD/MM/YYYY') FROM generate_series(90, 0, -1) i$$,
     $$fresh(at, '3 days', 'day first')$$, 'days as text'),
    ($$SELECT unnest('{-infinity,0001-01-01}'::timestamptz[]) UNION ALL SELECT now() - i * interval '1 hour' FROM generate_series(90, 0, -1) i$$,
     $$fresh(at, '3 hours')$$, 'times that stand for never')) AS cases (times, rule, description);
DROP FUNCTION age_for;
SELECT finish_part('volume and freshness');

-- Kinds of document

CREATE TABLE events AS
SELECT CASE i % 2
       WHEN 0 THEN jsonb_build_object('type', 'it''s sold', 'at', now() - (2000 - i) * interval '5 min', 'price', i % 7, 'till', i % 5,
                                      'code', i / 2 % 80, 'label', 'l' || i / 2 % 80 / 2)
       ELSE jsonb_build_object('type', 'login', 'at', now() - (2500 - i) * interval '5 min', 'host', 'h' || i % 9, 'port', i % 11,
                               'code', i / 2 % 80, 'label', 'l' || floor(random() * 40)) END AS doc
FROM generate_series(1, 2000) i;
SELECT results_eq($$SELECT name, (cod3_check(rel, rule, filter)).rows_checked FROM cod3_suggest('{events}')
                    WHERE kind IN ('dependency', 'freshness') AND filter IS NOT NULL ORDER BY 1$$,
                  $$VALUES ('it''s sold: doc.code determines doc.label', 1000::bigint), ('it''s sold: freshness', 1000)$$,
                  'a kind has the rules that only its rows follow');
CREATE TABLE scores AS
SELECT i AS id, jsonb_build_object('by_user', jsonb_build_object('u' || i, 1, 'v' || i, 2)) AS doc FROM generate_series(1, 2000) i;
SELECT is(rules('scores', 'key'), '{unique(id)}', 'the keys of a map are not fields');
SELECT finish_part('kinds');

-- Privileges

BEGIN;
CREATE ROLE suggest_reader;
GRANT USAGE ON SCHEMA s TO suggest_reader;
CREATE TABLE customers AS SELECT i AS id, 'c' || i || '@example.org' AS email FROM generate_series(1001, 1300) i;
CREATE TABLE orders AS SELECT i AS id, 1001 + i % 300 AS customer_id FROM generate_series(1, 900) i;
GRANT SELECT ON orders TO suggest_reader;
CREATE FUNCTION as_reader() RETURNS text[] SET role = suggest_reader
RETURN array(SELECT rel || ': ' || name FROM cod3_suggest() WHERE kind IN ('key', 'reference') OR rule ~ 'email');
SELECT is(as_reader(), '{"orders: id unique"}', 'nothing comes from a table that the caller may not read');
GRANT SELECT (id) ON customers TO suggest_reader;
SELECT is(as_reader(), '{"customers: id unique","orders: id unique","orders: customer_id refers to customers"}', 'nor from such a column');
SET LOCAL ROLE suggest_reader;
SELECT throws_ok($$SELECT cod3_suggest('{customers}')$$, '42501', NULL, 'naming it is an error');
RESET ROLE;
ALTER TABLE customers OWNER TO suggest_reader, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY everything ON customers USING (true);
SELECT is(as_reader(), '{"orders: id unique"}', 'nor from one whose rows may be hidden');
ROLLBACK;
SELECT refuses($$SELECT cod3_suggest('{NULL}')$$, '22023', 'a null is no table');
