-- The examples in README.md
CREATE TABLE customers AS SELECT i AS id, 'user' || i || '@example.org' AS email FROM generate_series(1, 500) i;
CREATE TABLE orders AS SELECT i AS id, 1 + i * 7 % 500 AS customer_id FROM generate_series(1, 5000) i;
SET client_min_messages = warning;
SELECT name, rule FROM cod3_guard() WHERE rel = 'orders'::regclass;
RESET client_min_messages;

INSERT INTO orders VALUES (5001, 999);
SELECT cod3_sync();
SELECT rel, name, evidence FROM cod3_incidents;

DROP TABLE orders, customers;

CREATE TABLE readings (id int, sensor text, room text);
INSERT INTO readings VALUES (1, 's1', 'hall'), (2, 's1', 'hall'), (3, 's2', 'hall'), (4, 's3', 'attic');
SELECT cod3_attach('readings');
SELECT * FROM cod3_fds('readings');

INSERT INTO readings VALUES (5, 's1', 'attic');
SELECT * FROM cod3_fds('readings');

DROP TABLE readings;
