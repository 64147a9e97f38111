-- cod3_flatten: the constraints of tables hold for the values as the tables have them.
\ir helpers/flatten.sql
SELECT plan(49);

-- A map with a key that no index takes, even compressed, and an array below it.
CREATE FUNCTION noise(bytes int) RETURNS text
RETURN left((SELECT string_agg(md5(i::text), '') FROM generate_series(1, bytes / 32 + 1) i), bytes);
CREATE TABLE maps (id serial PRIMARY KEY, n serial, doc jsonb);
INSERT INTO maps (doc)
SELECT jsonb_build_object('tags', '["a"]'::jsonb, 'seen', jsonb_build_object(md5(i::text), '{"at": [5, 6]}'::jsonb,
                                                                             md5('x' || i), '{"at": [7]}'::jsonb))
FROM generate_series(1, 200) i;
SELECT flatten('maps', true);
SELECT alike(constraints_of('flat.maps_seen'), 'PRIMARY KEY (id, seen_key); %', 'the key of a map is part of a primary key');
INSERT INTO maps (doc) SELECT jsonb_build_object('seen', jsonb_build_object(noise(9000), '{"at": [8]}'::jsonb));
SELECT flatten('maps', true);
SELECT is(constraints_of(child), 'FOREIGN KEY (id) REFERENCES flat.maps(id) ON DELETE CASCADE', 'unless it is too long: ' || child)
FROM unnest('{flat.maps_seen,flat.maps_seen_at}'::regclass[]) child;
SELECT alike(constraints_of('flat.maps_tags'), 'PRIMARY KEY%', 'other children keep theirs');
SELECT loses_nothing($$SELECT n, jsonb_build_object('doc', doc) FROM maps$$, 'and nothing is lost');
SELECT flatten('maps', true, filter => 'n <= 200');
SELECT alike(constraints_of('flat.maps_seen'), 'PRIMARY KEY%', 'a row that is left out does not count');

CREATE TABLE long_keys (id text PRIMARY KEY, doc jsonb);
INSERT INTO long_keys VALUES (noise(2692), '[1]');
SELECT flatten('long_keys', true);
SELECT is(constraints_of(name::regclass), 'FOREIGN KEY (id) REFERENCES flat.long_keys(id) ON DELETE CASCADE',
          'the key of the source may leave no room for a position') FROM planned WHERE role = 'child';

-- Only the latest rows count.  Each customer has two versions, and only an old purchase is an orphan.
CREATE TABLE versions AS
SELECT v, jsonb_build_object('type', 'customer', 'id', 'c' || i, 'customer_id', i, 'name', 'name ' || i, 'city', i % 7) AS doc
FROM generate_series(1, 40) i, generate_series(1, 2) v UNION ALL
SELECT v, jsonb_build_object('type', 'purchase', 'id', 'p' || i, 'customer_id', CASE WHEN v + i = 2 THEN 99 ELSE 1 + i % 40 END,
                             'total', i * 1.5, 'paid', true)
FROM generate_series(1, 100) i, generate_series(1, 2) v;
SELECT flatten('versions', true, 'v', key => '{doc.id}');
SELECT alike(constraints_of('flat.purchase'), '%REFERENCES flat.customer(customer_id)', 'old versions break no constraint');
SELECT flatten('versions', true);
SELECT is(constraints_of('flat.purchase'), 'PRIMARY KEY (row_id)', 'unless they are kept');

-- Keys of each type, with one value that is sometimes spelled in another way, repeated or missing.
-- The server is the judge of which constraints hold.
CREATE FUNCTION spelled(type text, i int, oddly bool) RETURNS jsonb
RETURN CASE type WHEN 'integer' THEN CASE WHEN oddly THEN to_jsonb(i::text) ELSE to_jsonb(i) END
                 WHEN 'uuid' THEN to_jsonb(CASE WHEN oddly THEN upper(md5(i::text)::uuid::text) ELSE md5(i::text)::uuid::text END)
                 ELSE to_jsonb(CASE WHEN oddly THEN 'K' ELSE 'k' END || md5(i::text)) END;
CREATE TABLE trial (doc jsonb);
CREATE FUNCTION agrees_with_server(seed int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    type text := ('{integer,uuid,text}'::text[])[1 + seed % 3];
    is_unique bool;
    is_contained bool;
BEGIN
    PERFORM setseed(seed / 100.0);
    TRUNCATE trial;
    INSERT INTO trial
    SELECT jsonb_build_object('type', 'customer', 'name', 'name ' || i, 'city', i % 7, 'customer_id',
                              CASE WHEN i = 61 THEN spelled(type, 1 + (random() * 120)::int, random() < 0.5) ELSE spelled(type, i, false) END)
    FROM generate_series(1, 61) i UNION ALL
    SELECT jsonb_build_object('type', 'purchase', 'total', i * 1.5, 'paid', true, 'customer_id',
                              CASE WHEN i = 1 THEN spelled(type, 1 + (random() * 80)::int, random() < 0.5)
                                   WHEN i > 2 THEN spelled(type, 1 + i % 60, false) END)
    FROM generate_series(1, 150) i;
    PERFORM flatten('trial', true);
    EXECUTE 'SELECT count(DISTINCT customer_id) = count(customer_id),
                    NOT EXISTS (SELECT customer_id FROM flat.purchase WHERE customer_id IS NOT NULL EXCEPT SELECT customer_id FROM flat.customer)
             FROM flat.customer' INTO is_unique, is_contained;
    RETURN is(ARRAY[constraints_of('flat.customer') ~ 'UNIQUE \(customer_id', constraints_of('flat.purchase') ~ 'KEY \(customer_id'],
              ARRAY[is_unique, is_unique AND is_contained], format('seed %s: %s, unique %s, contained %s', seed, type, is_unique, is_contained));
END $$;
SELECT agrees_with_server(seed) FROM generate_series(1, 36) seed;

-- Ordinary columns.
CREATE TABLE plain AS SELECT i AS n, i::numeric(5, 1) + 0.5 AS amount, date '2024-01-01' + i AS day, noise(i * 900) AS long, '{}'::jsonb AS doc
FROM generate_series(1, 4) i;
SELECT format('SELECT flatten(''plain'', true, ''n'', key => %L)', ARRAY[key]),
       format($$SELECT is(constraints_of('flat.plain'), %L, %L)$$, wanted || 'PRIMARY KEY (row_id)', 'a business key in column ' || key)
FROM (VALUES ('amount', 'UNIQUE (amount); '), ('day', 'UNIQUE (day); '), ('long', '')) v (key, wanted) \gexec

-- More values than work_mem holds.
SET work_mem = '64kB';
CREATE TABLE many AS SELECT jsonb_build_object('id', md5(i::text), 'many_id', least(i, 4999)) AS doc FROM generate_series(1, 5000) i;
SELECT flatten('many', true);
SELECT is(constraints_of('flat.many'), 'UNIQUE (id); PRIMARY KEY (row_id)', 'one duplicate is found on disk');

SELECT * FROM finish();
