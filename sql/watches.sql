-- Checks and watches.
CREATE TABLE addresses (id int, zip text, city text, doc jsonb);
INSERT INTO addresses VALUES
    (1, '00184', 'Rome'), (2, '00184', 'Rome'), (3, '00184', 'Roma'), (4, '70121', 'Bari'), (5, NULL, 'Pisa');

SELECT holds, error, rows_checked, violating_rows FROM cod3_check('addresses', 'zip -> city');
SELECT query FROM cod3_check('addresses', 'zip -> city') \gset
:query ORDER BY id;
SELECT holds FROM cod3_check('addresses', 'zip -> city', max_error => 0.25);
SELECT holds FROM cod3_check('addresses', 'unique(id)');

-- Checking nothing is not a pass.  This is the query of the dbt test, which fails if it has a row.
SELECT holds, error, rows_checked, violating_rows
FROM cod3_check('addresses', 'zip -> city', filter => 'id > 9') WHERE holds IS NOT TRUE;

-- Rules on each row, and on the rows as a whole.
SELECT rule, holds, error, violating_rows
FROM unnest(ARRAY['not_null(zip)', $$check(city IN ('Rome', 'Bari'))$$, 'row_count(1, 4)']) AS rule,
     cod3_check('addresses', rule);
SELECT lhs_values, rows FROM cod3_violations('addresses', $$check(city IN ('Rome', 'Bari'))$$);

-- A monitor that only watches.
SELECT cod3_attach('addresses', fds => false);
SELECT cod3_watch('addresses', 'postal', 'zip -> city');
SELECT cod3_watch('addresses', 'shape', 'schema');
SELECT cod3_sync('addresses');
SELECT name, holds, reason, evidence FROM cod3_watches;

UPDATE addresses SET city = 'Rome', doc = '{"floor": 2}' WHERE id = 3;
SELECT cod3_sync('addresses');
SELECT name, holds, reason, evidence FROM cod3_watches;

SELECT holds
FROM cod3_check('addresses', $$check((doc->'floor')::numeric < 200)$$, $$jsonb_typeof(doc->'floor') = 'number'$$);

-- To accept the new schema, make the watch anew.
SELECT cod3_unwatch('addresses', 'shape'), cod3_watch('addresses', 'shape', 'schema');
SELECT cod3_sync('addresses');
SELECT name, holds FROM cod3_watches;

DELETE FROM addresses;
SELECT cod3_sync('addresses');
SELECT name, holds, reason FROM cod3_watches;

-- Times that could be read in two ways need a format.
INSERT INTO addresses (doc) VALUES ('{"seen": "01/02/2024"}');
SELECT holds FROM cod3_check('addresses', $$fresh(doc.seen, '500 years')$$);
SELECT holds FROM cod3_check('addresses', $$fresh(doc.seen, '500 years', 'day first')$$);

DROP TABLE addresses;

-- With no watch left, an empty answer comes with a warning.
SELECT name, holds FROM cod3_check_all();
