-- Checks and watches: the examples of docs/watches.md.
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

-- A monitor that only watches.
SELECT cod3_attach('addresses', fds => false);
SELECT cod3_watch('addresses', 'postal', 'zip -> city');
SELECT cod3_watch('addresses', 'shape', 'schema');
SELECT cod3_sync('addresses');
SELECT name, holds, reason, evidence FROM cod3_watches;

UPDATE addresses SET city = 'Rome', doc = '{"floor": 2}' WHERE id = 3;
SELECT cod3_sync('addresses');
SELECT name, holds, reason, evidence FROM cod3_watches;

-- To accept the new schema, make the watch anew.
SELECT cod3_unwatch('addresses', 'shape'), cod3_watch('addresses', 'shape', 'schema');
SELECT cod3_sync('addresses');
SELECT name, holds FROM cod3_watches;

DELETE FROM addresses;
SELECT cod3_sync('addresses');
SELECT name, holds, reason FROM cod3_watches;

DROP TABLE addresses;
