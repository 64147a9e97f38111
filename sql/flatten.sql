-- From raw events to tables.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
CREATE TABLE events (id serial PRIMARY KEY, doc jsonb);
INSERT INTO events (doc)
SELECT jsonb_build_object('type', 'customer', 'customerId', 'C' || i, 'name', 'Customer ' || i,
                          'age', CASE WHEN i = 2 THEN 'N/A' ELSE (20 + i % 40)::text END,
                          'address', jsonb_build_object('city', (ARRAY['Lyon', 'Oslo', 'Riga'])[1 + i % 3]))
FROM generate_series(1, 50) i;
INSERT INTO events (doc)
SELECT jsonb_build_object('type', 'purchase', 'purchaseId', 'P' || i, 'customerId', 'C' || 1 + i * 7 % 50,
                          'paidAt', 1767225600 + i * 3600,
                          'items', (SELECT jsonb_agg(jsonb_build_object('sku', 'SKU-' || (i + j) % 9, 'price', j * 4.5))
                                    FROM generate_series(1, 1 + i % 2) j))
FROM generate_series(1, 150) i;

SELECT name, role, parent FROM cod3_flatten('events', 'shop');
\pset format unaligned
SELECT statement FROM cod3_flatten('events', 'shop') WHERE name IN ('shop.customer', 'shop.purchase_items');
\pset format aligned
\set ECHO none
SELECT statement FROM cod3_flatten('events', 'shop') \gexec
\set ECHO all

SELECT * FROM shop.customer ORDER BY id LIMIT 2;
SELECT purchase_id, paid_at, items_position, sku, price
FROM shop.purchase JOIN shop.purchase_items USING (id) ORDER BY id, items_position LIMIT 3;

-- Rows that nobody planned for.
INSERT INTO events (doc) VALUES
    ('{"type": "purchase", "purchaseId": "P151", "customerId": "C1", "paidAt": "soon", "coupon": "SPRING"}'),
    ('{"type": "refund", "purchaseId": "P7"}');
SELECT purchase_id, paid_at, remainder FROM shop.purchase WHERE remainder IS NOT NULL;
SELECT * FROM shop.other_events;

-- Tables, with their keys.
\set ECHO none
SELECT statement FROM cod3_flatten('events', 'warehouse', materialize => true) \gexec
\set ECHO all
SELECT conrelid::regclass::text AS table, pg_get_constraintdef(oid) AS constraint FROM pg_constraint
WHERE connamespace = 'warehouse'::regnamespace AND contype <> 'n' ORDER BY 1, 2;

-- Only the latest version of each customer.
INSERT INTO events (doc) VALUES
    ('{"type": "customer", "customerId": "C1", "name": "Customer 1", "age": "21", "address": {"city": "Bern"}}');
\set ECHO none
SELECT statement FROM cod3_flatten('events', 'latest', latest_by => 'id', key => '{doc.customerId}',
                                   filter => $$doc ->> 'type' = 'customer'$$) \gexec
\set ECHO all
SELECT id, customer_id, address_city FROM latest.events WHERE customer_id = 'C1';

SET client_min_messages = warning;
DROP SCHEMA shop, warehouse, latest CASCADE;
DROP TABLE events;
