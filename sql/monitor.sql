-- A monitor keeps a table's dependencies and keys current.
CREATE TABLE readings (id int, sensor text, room text, unit text);
INSERT INTO readings VALUES
    (1, 's1', 'hall', 'C'), (2, 's1', 'hall', 'C'), (3, 's2', 'hall', 'C'), (4, 's3', 'attic', 'C');

SELECT cod3_attach('readings');
SELECT * FROM cod3_fds('readings');
SELECT * FROM cod3_keys('readings');

-- A sensor turns up in a second room, and sensor -> room no longer holds.
INSERT INTO readings VALUES (5, 's1', 'attic', 'C');
SELECT * FROM cod3_fds('readings');

-- A transaction sees the effect of its own changes.
BEGIN;
UPDATE readings SET unit = 'F' WHERE sensor = 's3';
SELECT * FROM cod3_fds('readings');
ROLLBACK;

-- Deleting the row brings the dependency back.  After a sync, the published answer is current.
DELETE FROM readings WHERE id = 5;
SELECT cod3_sync('readings');
SELECT * FROM cod3_fds('readings', wait => false);

-- A table can have more monitors, each with its own fields and rows.
SELECT cod3_attach('readings', 'hall', exclude => '{id}', filter => $$room = 'hall'$$);
SELECT * FROM cod3_fds('readings', 'hall');
SELECT cod3_alter('readings', 'hall', reset => '{filter}', max_lhs => 1);
SELECT * FROM cod3_fds('readings', 'hall');

SELECT cod3_sync();
SELECT rel, monitor, state, rows, fields, fds, keys FROM cod3_monitors;

-- No rows: the published answer equals a recomputation.
SELECT * FROM cod3_verify('readings');

SELECT cod3_detach('readings', 'hall');
SELECT * FROM cod3_fds('readings', 'hall');

-- A monitor goes with its table.
DROP TABLE readings;
SELECT count(*) FROM cod3_monitors;
