-- Makes a table of :rows order lines, with a key and dependencies of one and two fields.

SET client_min_messages = warning;
DROP TABLE IF EXISTS orders;
CREATE UNLOGGED TABLE orders AS
SELECT id, id / 4 AS invoice, customer, 'city ' || customer % 5000 AS city, customer % 5000 % 40 AS country,
       date '2020-01-01' + id / 4 / (:rows / 4000 + 1) AS day, product, product % 97 AS category, quantity,
       quantity * (1 + product % 500) AS amount
FROM (SELECT id, abs(hashint4(id / 4) % (:rows / 40 + 1)) AS customer, abs(hashint4(-id) % 20000) AS product,
             1 + abs(hashtext(id::text) % 12) AS quantity
      FROM (SELECT generate_series(1, :rows) AS id) AS ids) AS lines;
VACUUM orders;
