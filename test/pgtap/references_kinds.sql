-- cod3_references: references that are not one plain value for a whole key.
\ir helpers/documents.sql
SET client_min_messages = warning;
SELECT plan(28);
SELECT FROM setseed(0.4);
CREATE FUNCTION any_of(n int) RETURNS int LANGUAGE sql RETURN 1 + floor(random() * n);
CREATE FUNCTION uuid_of(seed text) RETURNS uuid LANGUAGE sql RETURN md5(seed)::uuid;
CREATE PROCEDURE start_schema(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE SCHEMA %1$I; SET search_path = %1$I, public', name);
END $$;

-- One test: each from_filter picks as many rows as its pair has values.
CREATE FUNCTION filters_agree(description text) RETURNS text LANGUAGE sql AS $$
    SELECT ok(bool_and(count_rows(format('SELECT FROM %s WHERE %s', from_rel, from_filter)) = (features ->> 'values')::int),
              description)
    FROM cod3_references() WHERE from_filter IS NOT NULL
$$;

CALL start_schema('prefixes');
CREATE TABLE patients AS SELECT uuid_of('p' || i) AS id FROM generate_series(1, 40) AS i;
CREATE TABLE planets AS SELECT i AS id, 'https://example.org/planets/' || i || '/' AS url FROM generate_series(1, 30) AS i;
CREATE TABLE customers AS SELECT i AS id FROM generate_series(1, 50) AS i;
CREATE TABLE visits AS
SELECT i AS id, 'Patient/' || uuid_of('p' || any_of(42)) AS subject, 'urn:uuid:' || uuid_of('p' || any_of(40)) AS payer,
       'http://api.example.org/v1/planets/' || any_of(30) || '/' AS origin, 'CUST-' || lpad(any_of(50)::text, 4, '0') AS customer,
       'room/' || any_of(20) AS place
FROM generate_series(1, 300) AS i;
SELECT bag_eq('SELECT pairs()', ARRAY['visits.subject -> patients.id', 'visits.payer -> patients.id',
                                      'visits.origin -> planets.id', 'visits.customer -> customers.id'],
              'values behind a path or a tag refer, but not a row''s own URL nor numbers that nothing names');
SELECT sql_agrees('min_score => 0', 'the SQL takes the prefixes off');
SELECT is((SELECT orphans FROM cod3_references() WHERE from_fields = '{subject}'),
          (SELECT count(*) FROM visits WHERE substr(subject, 9)::uuid NOT IN (TABLE patients)), 'their orphans are exact');
SELECT is_empty($$SELECT * FROM cod3_advice('visits') WHERE kind = 'foreign key'$$, 'no constraint can make them');

CALL start_schema('polymorphic');
CREATE TABLE posts AS SELECT i AS id FROM generate_series(1, 60) AS i;
CREATE TABLE photos AS SELECT i AS id FROM generate_series(1, 25) AS i;
CREATE TABLE likes AS
SELECT i AS id, (ARRAY['Blog::Post', 'Photo'])[1 + i % 2] AS item_type, any_of((ARRAY[60, 27])[1 + i % 2]) AS item_id
FROM generate_series(1, 400) AS i;
CREATE TABLE audits AS
SELECT i AS id, (ARRAY['posts', 'photos'])[1 + i % 2] AS table_name, any_of(25) AS record_id FROM generate_series(1, 90) AS i;
CREATE TABLE links AS
SELECT i AS id, (ARRAY['Post/', 'Photo/'])[1 + i % 2] || any_of(25) AS target FROM generate_series(1, 90) AS i;
SELECT bag_eq($$SELECT from_rel::text, to_rel::text, kind, from_filter FROM cod3_references()$$,
              $$VALUES ('likes', 'posts', 'polymorphic', 'item_type = ''Blog::Post'''),
                       ('likes', 'photos', 'polymorphic', 'item_type = ''Photo'''),
                       ('audits', 'posts', 'polymorphic', 'table_name = ''posts'''),
                       ('audits', 'photos', 'polymorphic', 'table_name = ''photos'''),
                       ('links', 'posts', 'polymorphic', 'pg_catalog.starts_with(target, ''Post/'')'),
                       ('links', 'photos', 'polymorphic', 'pg_catalog.starts_with(target, ''Photo/'')')$$,
              'a label or a prefix names the target of each row');
SELECT is((SELECT orphans FROM cod3_references() WHERE from_rel = 'likes'::regclass AND to_rel = 'photos'::regclass),
          (SELECT count(*) FROM likes WHERE item_type = 'Photo' AND item_id > 25), 'only its own rows are a pair''s orphans');
SELECT sql_agrees('min_score => 0', 'the SQL applies the filters');
SELECT filters_agree('the filters run by themselves');

CALL start_schema('opaque_labels');
CREATE TABLE files AS SELECT uuid_of('f' || i) AS id FROM generate_series(1, 40) AS i;
CREATE TABLE folders AS SELECT uuid_of('d' || i) AS id FROM generate_series(1, 40) AS i;
CREATE TABLE shares AS
SELECT 1 + i % 2 AS object_kind, uuid_of((ARRAY['f', 'd'])[1 + i % 2] || any_of(40)) AS object_id FROM generate_series(1, 200) AS i;
SELECT bag_eq($$SELECT to_rel::text, kind, orphans::int FROM cod3_references()$$,
              $$VALUES ('files', 'polymorphic', 0), ('folders', 'polymorphic', 0)$$,
              'where labels name nothing, values that cannot match by chance tell the targets');
SELECT filters_agree('a label may be a number');

CALL start_schema('one_table');
CREATE TABLE documents AS
SELECT jsonb_build_object('type', 'customer', 'id', i, 'city', 'c' || i % 7) AS doc FROM generate_series(1, 40) AS i
UNION ALL
SELECT jsonb_build_object('type', 'order', 'id', i, 'customer_id', any_of(44)) FROM generate_series(1, 150) AS i;
SELECT bag_eq('SELECT pairs()', ARRAY['documents.doc.customer_id -> documents.doc.id'], 'one kind of document refers to another');
SELECT is((SELECT orphans FROM cod3_references()), (SELECT count(*) FROM documents WHERE (doc -> 'customer_id')::int > 40),
          'the key of a third kind is no match');
SELECT sql_agrees('min_score => 0', 'the SQL keeps to the kind');

CALL start_schema('other_keys');
CREATE TABLE nurses AS SELECT i AS row_id, 14000 + i AS cg_id FROM generate_series(1, 500) AS i;
CREATE TABLE charts AS SELECT i AS row_id, 14000 + any_of(30) * 16 AS cg_id FROM generate_series(1, 900) AS i;
CREATE TABLE raw_clients AS
SELECT uuid_of('r' || i) AS raw_id, jsonb_build_object('id', 'cl_' || left(md5((i % 200)::text), 10)) AS data FROM generate_series(1, 215) AS i;
CREATE TABLE raw_bills AS
SELECT uuid_of('b' || i) AS raw_id, jsonb_build_object('client_id', 'cl_' || left(md5((i % 200)::text), 10)) AS data
FROM generate_series(1, 800) AS i;
SELECT bag_eq('SELECT pairs()', ARRAY['charts.cg_id -> nurses.cg_id', 'raw_bills.data.client_id -> raw_clients.data.id'],
              'a second key is a target, and so is one that was loaded twice');
SELECT sql_agrees('', 'a key''s duplicates do not count twice');

CALL start_schema('types');
CREATE TYPE tier AS ENUM ('bronze', 'silver', 'gold');
CREATE TABLE tiers AS SELECT unnest(enum_range(NULL::tier)) AS tier;
CREATE TABLE countries AS SELECT ('c' || chr(96 + i))::char(5) AS code FROM generate_series(1, 20) AS i;
CREATE TABLE days AS SELECT date '2024-01-01' + i AS day FROM generate_series(1, 60) AS i;
CREATE TABLE devices AS SELECT uuid_of(i::text) AS id FROM generate_series(1, 30) AS i;
CREATE TABLE members AS SELECT 1000 + i AS id FROM generate_series(1, 30) AS i;
CREATE TABLE sales AS
SELECT (enum_range(NULL::tier))[any_of(3)]::text AS tier, 'c' || chr(96 + any_of(20)) AS country_code,
       to_char(date '2024-01-01' + any_of(60), 'YYYY-MM-DD') AS day, upper(md5(any_of(30)::text)) AS device,
       uuid_of(any_of(30)::text)::char(40) AS scanner,
       CASE i WHEN 4 THEN 'NaN'::float8 ELSE 1000 + any_of(30) END AS member_id
FROM generate_series(1, 200) AS i;
SELECT bag_eq('SELECT pairs()', ARRAY['sales.tier -> tiers.tier', 'sales.country_code -> countries.code', 'sales.day -> days.day',
                                      'sales.device -> devices.id', 'sales.scanner -> devices.id', 'sales.member_id -> members.id'],
              'a value is the same in another type');
SELECT is((SELECT sum(orphans) FROM cod3_references()), 0::numeric, 'padding and NaN make no orphans');
SELECT sql_agrees('min_score => 0', 'the SQL converts them alike');

CALL start_schema('odd_values');
CREATE TABLE shops AS SELECT i::text AS shop_id FROM generate_series(1, 40) AS i;
CREATE TABLE visits AS
SELECT CASE WHEN i % 10 = 0 THEN 'N/A' WHEN i % 10 = 1 THEN '-' WHEN i = 2 THEN '7b' ELSE any_of(40)::text END AS shop_id
FROM generate_series(1, 300) AS i;
SELECT results_eq('SELECT orphans::int, (features -> $$values$$)::int FROM cod3_references()', 'VALUES (1, 240)',
                  'placeholders are no values, and a slip is an orphan');
SELECT sql_agrees('', 'also in SQL');
CREATE TABLE parts AS SELECT i AS id, CASE WHEN i % 6 = 0 THEN '-' ELSE 'P' || 1000 + i END AS label FROM generate_series(1, 300) AS i;
CREATE TABLE kits AS SELECT 'P' || 1000 + any_of(40) * 6 + 1 AS part_label FROM generate_series(1, 200);
SELECT bag_eq($$SELECT pairs($q$'{parts,kits}'$q$)$$, ARRAY['kits.part_label -> parts.label'], 'nor do placeholders spoil a key');

CALL start_schema('names');
CREATE TABLE "Клиенты" AS SELECT i AS "Код" FROM generate_series(1, 40) AS i;
CREATE TABLE tblproducts AS SELECT i AS id FROM generate_series(1, 50) AS i;
CREATE TABLE kundenauftraege AS SELECT i AS id FROM generate_series(1, 60) AS i;
CREATE TABLE facts AS
SELECT any_of(9) AS "КодКлиента", any_of(9) AS productid, any_of(9) AS kunde_auftraeg_id FROM generate_series(1, 200);
SELECT bag_eq('SELECT to_rel::text FROM cod3_references()', ARRAY['"Клиенты"', 'tblproducts', 'kundenauftraege'],
              'names may be in another script, or run together');
CREATE TABLE users AS SELECT i AS id FROM generate_series(1, 70) AS i;
CREATE TABLE notes AS SELECT any_of(5) AS modifiedby FROM generate_series(1, 50);
SELECT bag_eq($$SELECT pairs($q$'{users,notes}'$q$)$$, ARRAY['notes.modifiedby -> users.id'], 'so may a participle and "by"');
CREATE TABLE papers AS SELECT i AS pid FROM generate_series(1, 70) AS i;
CREATE TABLE cites AS SELECT any_of(5) AS pid FROM generate_series(1, 50);
SELECT bag_eq($$SELECT pairs($q$'{papers,cites}'$q$)$$, ARRAY['cites.pid -> papers.pid'], 'or an initial and "id"');

CALL start_schema('declared');
CREATE TABLE wide (a int, b int, c int, d int, e int, f int, g int, h int, i int, j int, PRIMARY KEY (a, b, c, d, e, f, g, h, i, j));
CREATE TABLE wider (LIKE wide, FOREIGN KEY (a, b, c, d, e, f, g, h, i, j) REFERENCES wide);
CREATE TABLE networks (address cidr PRIMARY KEY);
CREATE TABLE hosts (network inet REFERENCES networks);
SELECT bag_eq('SELECT from_rel::text, cardinality(from_fields), declared FROM cod3_references()',
              $$VALUES ('wider', 10, true), ('hosts', 1, true)$$, 'a foreign key is listed whatever its size, types and rows');
SELECT is((SELECT sum(count_rows(join_sql) + count_rows(orphans_sql)) FROM cod3_references()), 0::numeric, 'and its SQL runs');

-- Under node2vec a field is close to a key if the graph joins their names, and that is all it knows.
CALL start_schema('embedding');
CREATE TABLE devices AS SELECT uuid_of(i::text) AS id FROM generate_series(1, 30) AS i;
CREATE TABLE events AS
SELECT uuid_of(any_of(30)::text) AS device_id, uuid_of(any_of(30)::text) AS origin, uuid_of('x' || i % 30) AS old_device_id,
       i % 5 AS level, 'n' || i % 3 AS note
FROM generate_series(1, 200) AS i;
CREATE VIEW closeness AS
SELECT from_fields[1] AS field, (features -> 'embedding')::float8 AS embedding
FROM cod3_references('{devices,events}', min_score => 0) WHERE to_rel = 'devices'::regclass;
SELECT cmp_ok((SELECT embedding FROM closeness WHERE field = 'device_id'), '>', (SELECT embedding FROM closeness WHERE field = 'origin'),
              'a like name brings a field closer');
SELECT is((SELECT embedding FROM closeness WHERE field = 'old_device_id'), (SELECT embedding FROM closeness WHERE field = 'device_id'),
          'matching values do not');

SELECT finish();
