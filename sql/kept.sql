-- A monitor keeps references current.
CREATE TABLE customers AS SELECT 1000 + 7 * i AS id, 'name' || i % 9 AS name FROM generate_series(1, 50) i;
CREATE TABLE orders AS SELECT i AS order_id, 1007 + 7 * (i % 50) AS customer_id FROM generate_series(1, 200) i;

SELECT cod3_attach('customers', fds => false, refs => true);
SELECT cod3_attach('orders', fds => false, refs => true);

DELETE FROM customers WHERE id = 1007;
SELECT from_rel, from_fields, to_rel, to_fields, orphans FROM cod3_references('{customers,orders}');

-- A key that is loaded many times over is one no more.
SELECT cod3_sync();
INSERT INTO customers SELECT c.* FROM customers c, generate_series(1, 9);
SELECT cod3_sync();
SELECT change, from_rel, from_fields, to_rel, to_fields FROM cod3_reference_changes();

DROP TABLE customers, orders;
