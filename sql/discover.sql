--
-- Finding the dependencies and keys of a table
--
CREATE TABLE orders (id int, customer text, zip text, city text, coupon text, currency text);
INSERT INTO orders VALUES
    (1, 'acme',   '10115', 'Berlin', NULL,     'EUR'),
    (2, 'acme',   '10115', 'Berlin', 'SPRING', 'EUR'),
    (3, 'acme',   '20095', 'Hamburg', NULL,    'EUR'),
    (4, 'globex', '10117', 'Berlin', NULL,     'EUR'),
    (5, 'globex', '20095', 'Hamburg', 'WINTER', 'EUR');

-- Rows that agree on lhs agree on rhs.  Only minimal left sides are listed, smallest first, and
-- an empty one marks a constant.
SELECT lhs, rhs FROM cod3_discover('orders');

-- The minimal sets of fields on which no two rows agree.
SELECT fields FROM cod3_discover_keys('orders');

-- A key determines everything, which is no news.  Leave it out, and keep to short left sides.
SELECT lhs, rhs FROM cod3_discover('orders', exclude => '{id}', max_lhs => 1);

-- One wrong row is enough to break zip -> city ...
INSERT INTO orders VALUES (6, 'initech', '10115', 'Berln', NULL, 'EUR');
SELECT lhs, rhs FROM cod3_discover('orders', fields => '{zip,city}');

-- ... and a filter shows where it still holds.
SELECT lhs, rhs FROM cod3_discover('orders', fields => '{zip,city}', filter => 'id < 6');

-- NULLs are equal, as in GROUP BY, so the coupon is no key.  As in a unique index, it is one.
SELECT fields FROM cod3_discover_keys('orders', fields => '{coupon}');
SELECT fields FROM cod3_discover_keys('orders', fields => '{coupon}', nulls => 'distinct');

-- min_support leaves out fields that are mostly NULL.
SELECT fields FROM cod3_discover_keys('orders', min_support => 0.5);

-- A view will do as well as a table, which is how to ask about expressions and joins.
CREATE VIEW regions AS SELECT left(zip, 2) AS "zip area", left(city, 4) AS city FROM orders;
SELECT lhs, rhs FROM cod3_discover('regions');

-- A sample gives a first look at a large table.
CREATE TABLE days AS
SELECT day, extract(isodow FROM day) AS weekday, extract(isodow FROM day) > 5 AS weekend
FROM generate_series(timestamp '2000-01-01', '2024-12-31', '1 day') AS day;
SELECT lhs, rhs FROM cod3_discover('days', sample_rows => 500);

-- Mistakes come with a hint.
SELECT * FROM cod3_discover('orders', fields => '{zip,ctiy}');
SELECT * FROM cod3_discover('orders', nulls => 'skip');
SELECT * FROM cod3_discover('orders', filter => 'town = ''Berlin''');

-- An answer is whole or it is an error.
SET cod3.max_results = 3;
SELECT * FROM cod3_discover('orders');
RESET cod3.max_results;

DROP VIEW regions;
DROP TABLE orders, days;
