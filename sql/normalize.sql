-- From a wide table to third normal form.
CREATE TABLE sales AS
SELECT i AS sale_id, c AS customer_id, 'Customer ' || c AS customer, 'Z' || c % 20 AS zip, 'City ' || c % 20 / 2 AS city,
       p AS product_id, 'Product ' || p AS product, p * 2.5 AS price, 1 + i % 7 AS quantity
FROM generate_series(1, 3000) i, int4(1 + i % 101) c, int4(1 + i % 30) p;
UPDATE sales SET city = 'Ctiy 4' WHERE sale_id = 7;

\pset format unaligned
SELECT name, reason FROM cod3_normalize('sales', 'shop') WHERE role IN ('lookup', 'main');
\pset format aligned
\set ECHO none
SELECT statement FROM cod3_normalize('sales', 'shop') \gexec
\set ECHO all

SELECT sale_id, city, differs_in FROM shop.exceptions;
(TABLE sales EXCEPT ALL TABLE shop.sales_original) UNION ALL (TABLE shop.sales_original EXCEPT ALL TABLE sales);
DELETE FROM shop.exceptions WHERE sale_id = 7;
SELECT city FROM shop.sales_original WHERE sale_id = 7;

SET client_min_messages = warning;
DROP SCHEMA shop CASCADE;
DROP TABLE sales;
