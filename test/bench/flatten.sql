-- Two tables of events for test/bench/flatten, and views of them as they would be written by hand.
-- The documents of "large" are compressed.  It takes the variable "rows".
SELECT setseed(0.5);

CREATE FUNCTION event(i int, kind int, note text) RETURNS jsonb
RETURN jsonb_build_object('id', i, 'at', timestamptz '2026-01-01' + i * interval '7 s', 'note', note,
                          'actor', jsonb_build_object('id', i % 5000, 'login', 'user' || i % 5000,
                                                      'org', jsonb_build_object('name', 'org' || i % 70))) ||
       CASE kind
       WHEN 0 THEN jsonb_build_object('type', 'visit', 'url', '/page/' || i % 900, 'seconds', i % 300)
       ELSE jsonb_build_object(
           'type', 'purchase', 'total', round(random()::numeric * 900, 2), 'paid', i % 9 > 0,
           'items', (SELECT jsonb_agg(jsonb_build_object('sku', 'SKU-' || (i + j) % 800, 'quantity', j, 'price', j * 4.5))
                     FROM generate_series(1, 1 + i % 5) j)) END;

CREATE TABLE small (id serial PRIMARY KEY, doc jsonb);
CREATE TABLE large (LIKE small INCLUDING ALL);
CREATE TABLE one_kind (LIKE small INCLUDING ALL);
INSERT INTO small (doc) SELECT event(i, i % 3, md5(i::text)) FROM generate_series(1, :rows) i;
INSERT INTO large (doc) SELECT event(i, i % 3, repeat(md5(i::text), 100)) FROM generate_series(1, :rows / 4) i;
INSERT INTO one_kind (doc) SELECT event(i, 1, md5(i::text)) FROM generate_series(1, :rows) i;
VACUUM ANALYZE small, large, one_kind;

SELECT format($$
    CREATE SCHEMA %1$s_by_hand;
    CREATE VIEW %1$s_by_hand.purchase AS
    SELECT id, (doc ->> 'id')::bigint AS doc_id, (doc ->> 'at')::timestamptz AS at, doc ->> 'note' AS note,
           (doc ->> 'paid')::boolean AS paid, (doc ->> 'total')::numeric AS total, doc ->> 'type' AS type,
           (doc #>> '{actor,id}')::bigint AS actor_id, doc #>> '{actor,login}' AS actor_login,
           doc #>> '{actor,org,name}' AS actor_org_name
    FROM %1$s WHERE doc ->> 'type' = 'purchase';
    CREATE VIEW %1$s_by_hand.purchase_items AS
    SELECT id, position, (item ->> 'price')::numeric AS price, (item ->> 'quantity')::bigint AS quantity, item ->> 'sku' AS sku
    FROM %1$s, jsonb_array_elements(doc -> 'items') WITH ORDINALITY AS e (item, position)
    WHERE doc ->> 'type' = 'purchase'$$, name)
FROM unnest('{small,large}'::text[]) name \gexec

SELECT statement FROM cod3_flatten('small', 'small_flat') \gexec
SELECT statement FROM cod3_flatten('large', 'large_flat') \gexec
