-- cod3_flatten: names, types, keys, the latest rows, limits and privileges.
\ir helpers/errors.sql
\ir helpers/flatten.sql
SELECT plan(77);

-- The functions that the views call.
SELECT results_eq($$SELECT cod3_scalar('{"a": {"b c": 1.50}, "o": {"$oid": "ff"}, "l": [1], "t": true}', path)
                    FROM unnest('{"$.a.\"b c\"",$.o,$.t,$.a,$.l,$.l.0,$.x,$}'::text[]) path$$,
                  '{1.50,ff,true,NULL,NULL,NULL,NULL,NULL}'::text[], 'cod3_scalar gives scalars alone, by a path that may vary');
SELECT results_eq($$SELECT e.* FROM unnest('{"[7,null]",7,"{}"}'::jsonb[]) doc, cod3_elements(doc, '$') e$$,
                  $$VALUES (1, '7'::jsonb), (2, 'null')$$, 'cod3_elements opens only arrays');
SELECT results_eq($$SELECT e.* FROM unnest(ARRAY['{"a": 1, "b": [2]}', '[1]', '{"$oid": "ff"}']::jsonb[]) doc,
                                    cod3_entries(doc, '$', '{a,NULL}') e$$,
                  $$VALUES ('b', '[2]'::jsonb)$$, 'cod3_entries opens only objects');
SELECT is(cod3_remainder('{"a": {"b": 1, "c": "x", "d": null}, "e": [1], "f": [null, 2], "g": {}}',
                         '{"$.a.b: integer","$.a.c: integer",$.e[*],NULL}'),
          '{"a": {"c": "x"}, "f": [null, 2]}', 'cod3_remainder keeps what is not taken');
SELECT refuses(call, '22023', call) FROM unnest(ARRAY[
    $$SELECT cod3_scalar('{}', 'a.b')$$, $$SELECT cod3_scalar('{}', '$.a[*]')$$, $$SELECT cod3_remainder('{}', '{""}')$$,
    $$SELECT cod3_remainder('{}', '{"$.a: money"}')$$, $$SELECT cod3_remainder('{}', '{"$.a: date, soon"}')$$]) call;

-- Names and types.
CREATE TABLE "Odd Names" (id serial PRIMARY KEY, n int, doc jsonb);
INSERT INTO "Odd Names" (n, doc)
SELECT i, jsonb_build_object('id', i, 'userId', 'a', 'user_id', 'b', 'user', '{"id": "c"}'::jsonb, 'select', true, '', 'e',
                             'xmin', 0.5, 'имя', 'f', 'none', NULL, 'empty', '[]'::jsonb, 'json', '{"a": 1}',
                             'size', CASE WHEN i = 1 THEN 'N/A' ELSE i::text END, 'mixed', CASE WHEN i % 2 = 0 THEN '"x"'::jsonb ELSE '7' END,
                             'pkey', '[{"id": 5}]'::jsonb,
                             repeat('outer', 9), jsonb_build_object(repeat('inner', 9), '{"last_word": "g"}'::jsonb))
FROM generate_series(1, 40) i;
SELECT flatten('"Odd Names"', true);
SELECT is(columns_of('flat.odd_names'),
          'id integer, n integer, doc_id bigint, unnamed text, json text, mixed text, select boolean, size bigint, size_text text, '
          'user_id text, user_id_2 text, doc_xmin numeric, имя text, '
          'outerouterouterouteroutero_innerinnerinnerinnerinneri_last_word text, user_id_3 text, remainder jsonb',
          'columns have readable names, and only misfits bring a text column');
SELECT results_eq($$SELECT columns ->> 'user_id', columns ->> 'size_text', columns ->> 'remainder', columns ? 'id' FROM planned WHERE role = 'root'$$,
                  $$VALUES ('doc.user_id', 'doc.size', 'doc', false)$$, 'columns maps all but the key');
SELECT is(columns_of('flat.odd_names_pkey_2'), 'id integer, pkey_position integer, pkey_id bigint, remainder jsonb',
          'a child does not take the name of an index');
SELECT is(constraints_of('flat.odd_names_pkey_2'),
          'PRIMARY KEY (id, pkey_position); FOREIGN KEY (id) REFERENCES flat.odd_names(id) ON DELETE CASCADE', 'and has its keys');

CREATE TABLE t (n serial, doc jsonb);
INSERT INTO t (doc)
SELECT jsonb_build_object('_id', jsonb_build_object('$oid', lpad(i::text, 24, '0')),
                          'at', CASE WHEN i % 2 = 0 THEN '{"$date": {"$numberLong": "86400000"}}'::jsonb ELSE '{"$date": "1970-01-02T00:00:00Z"}' END,
                          'count', CASE WHEN i % 2 = 0 THEN '{"$numberInt": "7"}'::jsonb ELSE '{"$numberLong": "7"}' END,
                          'price', '1.234,50')
FROM generate_series(1, 20) i;
SELECT flatten('t');
SELECT results_eq('SELECT DISTINCT pg_typeof(id)::text, at, count, price, remainder FROM flat.t',
                  $$VALUES ('text', timestamptz '1970-01-02', 7::bigint, 1234.5, NULL::jsonb)$$, 'wrappers of one field share a column');
SELECT unalike(columns_of('flat.t'), '%row_id%', 'a view with no children needs no link');
INSERT INTO t (doc) VALUES ('{"price": 1.500, "count": "many", "new": 1}');
SELECT results_eq('SELECT price, count, remainder FROM flat.t WHERE n = 21',
                  $$VALUES (1.5, NULL::bigint, '{"count": "many", "new": 1}'::jsonb)$$,
                  'a later number is not read by the decimal comma, and a later misfit is in the remainder');

CREATE TABLE codes AS SELECT n, jsonb_build_object('zip', 90000 + n, 'parcel', (1e24 + n)::text) AS doc FROM generate_series(1, 20) n;
SELECT flatten('codes');
INSERT INTO codes VALUES (21, '{"zip": "01907", "parcel": "0071"}'), (22, '{"zip": "0", "parcel": "70"}');
SELECT results_eq('SELECT zip, parcel, remainder FROM flat.codes WHERE n > 20 ORDER BY n',
                  $$VALUES (NULL::bigint, NULL::numeric, '{"zip": "01907", "parcel": "0071"}'::jsonb), (0, 70, NULL)$$,
                  'a later code keeps its leading zeros');

-- Rows that are alike, and rows that come between two statements.
CREATE TABLE twins (doc jsonb);
INSERT INTO twins SELECT '{"tags": ["a", "b"]}' FROM generate_series(1, 3);
SELECT format($$SELECT flatten('twins', %L)$$, m),
       $$SELECT results_eq('SELECT count(*) FROM flat.twins JOIN flat.twins_tags USING (row_id) GROUP BY row_id',
                           '{2,2,2}'::bigint[], 'equal rows each have their own children')$$
FROM unnest('{f,t}'::bool[]) m \gexec
SELECT plan_flat('twins', true);
SELECT statement, $$INSERT INTO twins VALUES ('{"tags": ["c"]}')$$ FROM planned ORDER BY place \gexec
SELECT is(count(*), 7::bigint, 'a child table leaves out the rows that came after its parent was filled') FROM flat.twins_tags;

CREATE TABLE landed (n int, at timestamptz, place point, doc jsonb);
INSERT INTO landed SELECT i, timestamptz '2024-01-30' + i * interval '1 day', point(i, 0), jsonb_build_object('id', i % 2, 'tags', '["a"]'::jsonb)
FROM generate_series(1, 6) i;
SELECT plan_flat('landed', true, 'at', key => '{doc.id}');
SELECT statement FROM planned WHERE role <> 'child' ORDER BY place \gexec
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'SQL, DMY';
UPDATE landed SET place = point(n, 1);
SELECT statement FROM planned WHERE role = 'child' \gexec
SET TimeZone = 'UTC';
RESET DateStyle;
SELECT bag_eq('SELECT n FROM flat.landed JOIN flat.landed_tags USING (row_id)', '{5,6}'::int[],
              'a child finds its parent under other settings, and after an update beside the document');

CREATE TABLE ancestor (id int PRIMARY KEY, n int, doc jsonb);
CREATE TABLE heir () INHERITS (ancestor);
INSERT INTO ancestor VALUES (1, 1, '[1]');
INSERT INTO heir VALUES (1, 2, '[2]');
SELECT flatten('ancestor');
SELECT loses_nothing($$SELECT n, jsonb_build_object('id', id, 'doc', doc) FROM ancestor$$, 'a key does not cover inheritance children');

CREATE TABLE nothing (n int, doc jsonb);
SELECT flatten('nothing');
INSERT INTO nothing VALUES (1, '{"a": [1]}'), (2, '"text"'), (3, NULL);
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM nothing$$, 'an empty table can be planned for');

CREATE TABLE deep AS SELECT 1 AS n, (repeat('[', 40) || '7' || repeat(']', 40))::jsonb AS doc;
SELECT flatten('deep', true);
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM deep$$, 'arrays lie deeper than a key has columns');

-- Kinds, and the references between them.  The serial column has every customer's id too.
CREATE TABLE shop (id serial PRIMARY KEY, n serial, doc jsonb);
INSERT INTO shop (doc)
SELECT CASE WHEN i % 4 = 0 THEN jsonb_build_object('type', 'customer', 'id', i / 4, 'name', 'name ' || i, 'city', 'city ' || i % 7)
            ELSE jsonb_build_object('type', 'purchase', 'id', 5000 + i, 'customer_id', 1 + i * 7 % 100, 'total', i * 1.5,
                                    'lines', jsonb_build_array(jsonb_build_object('sku', 'sku' || i % 5))) END
FROM generate_series(1, 400) i;
SELECT flatten('shop', true);
SELECT results_eq('SELECT name, role, parent FROM planned ORDER BY place',
                  $$VALUES ('flat', 'schema', NULL), ('flat.other_shop', 'root', NULL), ('flat.purchase', 'kind', NULL),
                           ('flat.purchase_lines', 'child', 'flat.purchase'), ('flat.customer', 'kind', NULL)$$, 'each kind has a table');
SELECT is(constraints_of('flat.purchase'),
          'UNIQUE (doc_id); PRIMARY KEY (id); FOREIGN KEY (customer_id) REFERENCES flat.customer(doc_id)', 'which refers to another');
SELECT is(constraints_of('flat.customer'), 'UNIQUE (doc_id); PRIMARY KEY (id)', 'by the id in the documents');
SELECT flatten('shop', true, filter => 'n <> 8');
SELECT is(constraints_of('flat.purchase'), 'UNIQUE (doc_id); PRIMARY KEY (id)', 'but not if it has orphans');
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM shop WHERE n <> 8$$, 'a filter chooses the rows');
SELECT flatten('shop');
INSERT INTO shop (doc) VALUES ('{"type": "refund", "of": 5001}');
SELECT results_eq('SELECT type, remainder FROM flat.other_shop', $$VALUES ('refund', '{"of": 5001}'::jsonb)$$, 'a new kind is in the root');

CREATE TABLE namesakes AS
SELECT n, CASE doc ->> 'type' WHEN 'customer' THEN doc - 'id' || jsonb_build_object('customer_id', doc -> 'id') ELSE doc END AS doc FROM shop;
SELECT flatten('namesakes', true);
SELECT is(constraints_of('flat.purchase'),
          'UNIQUE (id); PRIMARY KEY (row_id); FOREIGN KEY (customer_id) REFERENCES flat.customer(customer_id)',
          'one path can be the key of one kind and a reference in another');

SELECT results_eq($$SELECT name FROM cod3_flatten('shop', 'x', by_kind => false)$$, '{x,x.shop,x.shop_lines}'::text[],
                  'the kinds can stay together');

CREATE TABLE resources AS
SELECT jsonb_build_object('type', 'Patient', 'id', md5('p' || i)::uuid, 'name', 'name ' || i, 'born', 1950 + i % 30,
                          'identifier', jsonb_build_array(jsonb_build_object('value', md5('p' || i)::uuid))) AS doc
FROM generate_series(1, 60) i UNION ALL
SELECT jsonb_build_object('type', 'Visit', 'id', md5('v' || i % 199)::uuid, 'patient', 'Patient/' || md5('p' || 1 + i % 60)::uuid,
                          'patient_id', 'unrelated', 'minutes', i % 45)
FROM generate_series(1, 200) i;
SELECT flatten('resources', true);
SELECT is(constraints_of('flat.visit'), 'PRIMARY KEY (row_id); FOREIGN KEY (patient_id_2) REFERENCES flat.patient(id)',
          'a key behind a prefix gets a column, and an id that repeats is not unique');
SELECT is(count(*), 200::bigint, 'that column has the key') FROM flat.visit WHERE patient = 'Patient/' || patient_id_2;
SELECT results_eq($$SELECT columns ? 'patient', columns ? 'patient_id_2' FROM planned WHERE name = 'flat.visit'$$,
                  'VALUES (true, false)', 'and is a link, so that the value is in one mapped cell');
SELECT is(constraints_of('flat.patient_identifier'),
          'PRIMARY KEY (row_id, identifier_position); FOREIGN KEY (row_id) REFERENCES flat.patient(row_id) ON DELETE CASCADE',
          'a copy of the parent''s own id is no reference');
SELECT flatten('resources', true, filter => $$doc ->> 'name' IS DISTINCT FROM 'name 7'$$);
SELECT unalike(columns_of('flat.visit'), '%patient_id_2%', 'with orphans there is no such column');

CREATE TABLE traffic AS
SELECT CASE WHEN i % 2 = 0 THEN jsonb '{"type": "dns", "tags": [1], "dns": {"type": "query", "rrname": "a", "answers": [2], "tags": [3]}}'
            ELSE '{"type": "flow", "flow": {"bytes": 7, "age": 3}}' END AS doc
FROM generate_series(1, 100) i;
SELECT flatten('traffic');
SELECT is(columns_of('flat.dns'), 'row_id tid, type text, rrname text, dns_type text, remainder jsonb',
          'a column does not repeat its kind unless it must');
SELECT bag_eq($$SELECT name FROM planned WHERE role = 'child'$$, '{flat.dns_tags,flat.dns_answers,flat.dns_dns_tags}'::text[],
              'nor does a child');

CREATE TABLE long_ids AS
SELECT jsonb_build_object('id', (SELECT string_agg(md5(i || ' ' || j), '') FROM generate_series(1, i * 50) j)) AS doc
FROM generate_series(1, 3) i;
SELECT flatten('long_ids', true);
SELECT is(constraints_of('flat.long_ids'), 'PRIMARY KEY (row_id)', 'an id that is too long for an index is no key');

CREATE TABLE long_keys AS
SELECT n, jsonb_build_object((SELECT string_agg(md5(n || ' ' || i), '') FROM generate_series(1, CASE n WHEN 1 THEN 200 ELSE 1 END) i),
                             '["a"]'::jsonb) AS doc
FROM generate_series(1, 100) n;
SELECT flatten('long_keys', true);
SELECT is(constraints_of('flat.long_keys_entry'), 'FOREIGN KEY (row_id) REFERENCES flat.long_keys(row_id) ON DELETE CASCADE',
          'nor is the key of a map');
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM long_keys$$, 'whose entries are all there');

CREATE TABLE pull_request_review_comment_event AS SELECT jsonb '{"payload": {"pull_request": {"requested_teams": [1]}}}' AS doc;
SELECT is(name, 'x.pull_request_review_comment_event_pull_request_requested_teams', 'a long name loses a whole word')
FROM cod3_flatten('pull_request_review_comment_event', 'x') WHERE role = 'child';

CREATE TABLE exchanges AS SELECT 1 AS n, jsonb '{"size": 7, "tags": ["a"]}' AS request, json '{"size": 8, "tags": ["b"]}' AS reply;
SELECT flatten('exchanges', true);
SELECT is(columns_of('flat.exchanges'),
          'row_id uuid, n integer, request_size bigint, request_remainder jsonb, reply_size bigint, reply_remainder jsonb',
          'several documents are told apart by their columns');
SELECT loses_nothing($$SELECT n, to_jsonb(e) - 'n' FROM exchanges e$$, 'and so are their children');

CREATE TABLE typed AS SELECT n, doc ->> 'type' AS "t", doc - 'type' AS value FROM shop;
SELECT flatten('typed');
SELECT is(count(*), 100::bigint, 'a column can tell the kinds') FROM flat.customer;
SELECT loses_nothing($$SELECT n, to_jsonb(typed.*) - 'n' FROM typed$$, 'and have the name of an alias');

-- The latest rows.
CREATE TABLE orders (n serial, loaded int, doc jsonb);
INSERT INTO orders (loaded, doc)
SELECT version, jsonb_build_object('order_id', 'o' || i, 'customer', 'c' || i % 90, 'total', i * 3, 'status', 's' || version,
                                   'updated', to_char(date '2024-01-30' + version, 'DD/MM/YYYY'), 'lines', jsonb_build_array(version))
FROM generate_series(1, 100) i, generate_series(1, 1 + i % 3) version ORDER BY md5(i || ' ' || version);
INSERT INTO orders (loaded, doc) SELECT 1, '{"order_id": "N/A", "updated": "31/01/2024"}' FROM generate_series(1, 2);
CREATE VIEW latest AS
SELECT * FROM orders o WHERE loaded = (SELECT max(loaded) FROM orders WHERE doc -> 'order_id' = o.doc -> 'order_id');
SELECT format('SELECT flatten(''orders'', %s)', arguments),
       format($$SELECT bag_eq('SELECT n, value FROM flat.orders LEFT JOIN flat.orders_lines USING (row_id)',
                              'SELECT n, (doc #> ''{lines,0}'')::bigint FROM latest', %L)$$, 'the latest rows and their children: ' || arguments)
FROM unnest(ARRAY[$$latest_by => 'doc.updated'$$, $$true, 'loaded'$$, $$false, 'loaded', key => '{doc.order_id}'$$]) arguments \gexec
SELECT flatten('orders', true, 'loaded', $$doc ->> 'order_id' <> 'N/A'$$);
SELECT is(constraints_of('flat.orders'), 'UNIQUE (order_id); PRIMARY KEY (row_id)', 'a table of them has its business key');

CREATE TABLE mixed (n serial, doc jsonb);
INSERT INTO mixed (doc)
SELECT CASE kind WHEN 1 THEN jsonb_build_object('type', 'person', 'person_id', 'p' || i, 'name', 'name ' || i, 'age', i % 9)
                 ELSE jsonb_build_object('type', 'place', 'place_id', 'q' || i, 'street', 'street ' || i, 'floor', i % 7) END
FROM generate_series(1, 2) copy, generate_series(1, 2) kind, generate_series(1, 50) i ORDER BY copy;
SELECT flatten('mixed', latest_by => 'n');
SELECT results_eq('SELECT count(*), min(n) > 100 FROM flat.person UNION ALL SELECT count(*), min(n) > 100 FROM flat.place',
                  'VALUES (50::bigint, true), (50, true)', 'each kind may have a key of its own');

CREATE TABLE dated AS SELECT jsonb_build_object('day', '0' || i || '/02/2024', 'a', 1) AS doc FROM generate_series(1, 5) i, generate_series(1, 30);
CREATE TABLE costs AS SELECT i AS n, jsonb_build_object('cost', i * i * 37.25) AS doc FROM generate_series(1, 100) i;
CREATE TABLE few AS SELECT i AS n, jsonb_build_object('colour', chr(96 + i) || 'ish') AS doc FROM generate_series(1, 9) i;
DROP SCHEMA flat CASCADE;
CREATE VIEW versioned AS SELECT xmin, doc FROM t;
CREATE TEMPORARY TABLE passing (doc jsonb);
SELECT refuses('SELECT cod3_flatten(' || arguments || ')', code, arguments, hint) FROM (VALUES
    ($$'t', 'public'$$, '42P06', 'new schema'), ($$'t', 'pg_x'$$, '42939', 'another'), ($$'t', repeat('x', 64)$$, '22023', '63'),
    ($$'t', 'x', key => '{n}'$$, '22023', 'latest_by'), ($$'t', 'x', latest_by => 'doc.nope'$$, '42703', 'cod3_schema'),
    ($$'t', 'x', false, 'n', key => '{doc.nope}'$$, '42703', 'cod3_schema'), ($$'dated', 'x', latest_by => 'doc.day'$$, '22023', 'view'),
    ($$'costs', 'x', latest_by => 'n'$$, '22023', 'key'), ($$'few', 'x', latest_by => 'n'$$, '22023', 'key'),
    ($$'dated', 'x', latest_by => 'doc.a'$$, '22023', 'key'), ($$'passing', 'x'$$, '42P16', 'materialize'),
    ($$'versioned', 'x', true$$, '22023', 'renames')) v (arguments, code, hint);

-- Rare paths, and more paths than the server has room for.
CREATE TABLE rare AS
SELECT n, jsonb_build_object('a', 'x', 'b', n + 1) || CASE n WHEN 1 THEN '{"once": 5, "list": [2]}'::jsonb ELSE '{}' END AS doc
FROM generate_series(1, 300) n;
SELECT flatten('rare');
SELECT is(columns_of('flat.rare'), 'n integer, a text, b bigint, remainder jsonb', 'a rare path has no column');
SELECT results_eq('SELECT remainder FROM flat.rare WHERE remainder IS NOT NULL', $$VALUES ('{"once": 5, "list": [2]}'::jsonb)$$, 'it remains');

CREATE TABLE wide AS
SELECT n, (SELECT jsonb_object_agg('field_' || translate(i::text, '0123456789', 'abcdefghij'),
                                   CASE WHEN i % 2 = 0 THEN to_jsonb(i + n) ELSE to_jsonb('x' || left(md5(i || ' ' || n), i % 30)) END)
           FROM generate_series(1, 1700) i) AS doc
FROM generate_series(1, 2) n;
SELECT flatten('wide');
SELECT cmp_ok(relnatts::int, '>=', 1599, 'a view has as many columns as it may') FROM pg_class WHERE oid = 'flat.wide'::regclass;
SELECT alike(statement, '%OFFSET 0%', 'and fetches a large document once') FROM planned WHERE role = 'root';
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM wide$$, 'and loses nothing');
SELECT flatten('wide', true);
SELECT cmp_ok(relnatts::int, '>', 400, 'a table has as many as fit in a row') FROM pg_class WHERE oid = 'flat.wide'::regclass;
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM wide$$, 'and loses nothing');

-- The statements mean the same under other settings, and lend nothing.
CREATE DOMAIN code AS varchar(10);
CREATE TABLE "It's" ("Key" code PRIMARY KEY, n int, day date, doc json);
INSERT INTO "It's" VALUES ('k', 1, '2024-02-01', '{"back\\slash": ["x"], "same": 1, "same": 2}'), ('l', 2, '2024-01-02', '{}');
SELECT plan_flat('"It''s"', true, filter => $$day = '2024-02-01' AND "Key" <> E'\\'$$);
SET search_path = '';
SET standard_conforming_strings = off;
SET DateStyle = 'SQL, DMY';
SELECT statement FROM public.planned ORDER BY place \gexec
RESET search_path;
RESET standard_conforming_strings;
RESET DateStyle;
SELECT results_eq('SELECT n, same, value FROM flat.it_s JOIN flat.it_s_back_slash USING ("Key")', $$VALUES (1, 2::bigint, 'x')$$,
                  'settings make no difference');

BEGIN;
SELECT flatten('shop');
CREATE ROLE flatten_reader;
GRANT USAGE ON SCHEMA flat TO flatten_reader;
GRANT SELECT ON ALL TABLES IN SCHEMA flat TO flatten_reader;
GRANT SELECT (id) ON shop TO flatten_reader;
SET ROLE flatten_reader;
SELECT throws_ok('TABLE flat.customer', '42501', NULL, 'a view lends no privilege');
SELECT throws_ok('TABLE flat.purchase_lines', '42501', NULL, 'nor does a child');
SELECT throws_ok($$SELECT cod3_flatten('shop', 'x')$$, '42501', NULL, 'planning needs all columns');
RESET ROLE;
GRANT SELECT ON shop TO flatten_reader;
ALTER TABLE shop ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON shop USING (id <= 8);
SET ROLE flatten_reader;
SELECT is(count(*), 2::bigint, 'row security applies to the reader of a view') FROM flat.customer;
SELECT is_empty($$SELECT FROM cod3_flatten('shop', 'x') WHERE statement ~ 'refund'$$, 'and to planning');
RESET ROLE;
DROP OWNED BY flatten_reader;
DROP ROLE flatten_reader;
COMMIT;

SELECT * FROM finish();
