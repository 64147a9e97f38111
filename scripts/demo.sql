-- The tour that scripts/demo gives.  psql echoes what follows, comments included.
SELECT setseed(0.25) \gset
\set ECHO all

-- A small shop.  Nobody has declared a key or a constraint.
CREATE TABLE customers AS
SELECT i AS id, 'user' || i || '@example.org' AS email, (ARRAY['DE', 'FR', 'NL'])[1 + i % 3] AS country
FROM generate_series(1, 500) AS i;
CREATE TABLE orders AS
SELECT i AS id, 1 + floor(random() * 500)::int AS customer_id,
       (ARRAY['new', 'paid', 'sent'])[1 + floor(random() * 3)] AS status
FROM generate_series(1, 5000) AS i;

-- One call finds the rules that are likely to last, and watches them.
SELECT rel, name, rule FROM cod3_guard();

-- An order comes for a customer who does not exist.
INSERT INTO orders VALUES (5001, 999, 'new');
SELECT cod3_sync();
SELECT rel, name, closed_at, evidence FROM cod3_incidents;

-- Once the customer is there, the incident closes.
INSERT INTO customers VALUES (999, 'late@example.org', 'FR');
SELECT cod3_sync();
SELECT rel, name, closed_at, evidence FROM cod3_incidents;

-- Twelve sensors in four rooms report every minute for a week.
CREATE TABLE readings AS
SELECT timestamptz '2025-01-06 00:00+00' + minute * interval '1 minute' AS taken_at,
       sensor,
       (ARRAY['lab', 'office', 'cellar', 'roof'])[sensor % 4 + 1] AS room,
       (ARRAY['celsius', 'percent'])[(sensor - 1) / 6 + 1] AS unit,
       round((20 + 5 * sin(minute / 229.0) + random())::numeric, 1) AS value
FROM generate_series(0, 7 * 24 * 60 - 1) AS minute, generate_series(1, 12) AS sensor;

-- From here on a background worker keeps the table's dependencies and keys current.
SELECT cod3_attach('readings');
SELECT * FROM cod3_fds('readings');
SELECT * FROM cod3_keys('readings');

-- Sensor 4 is in the lab, but one reading says the roof.  {sensor} -> room no longer holds.
INSERT INTO readings VALUES ('2025-01-13 00:00+00', 4, 'roof', 'celsius', 21.5);
SELECT * FROM cod3_fds('readings');

-- Correct the row, and it holds again.
UPDATE readings SET room = 'lab' WHERE sensor = 4 AND room = 'roof';
SELECT * FROM cod3_fds('readings');

-- The table was scanned once.  The rest came from the changes alone.
SELECT rel, state, rows, fds, changes, rebuilds FROM cod3_monitors WHERE rel = 'readings'::regclass;

-- A second monitor sees only the last hour of readings, and watches one rule there.
SELECT cod3_attach('readings', 'last_hour', fields => '{sensor,room,unit}',
                   window_by => 'taken_at', window_size => '1 hour', window_end => 'latest');
SELECT cod3_watch('readings', 'one_room', 'sensor -> room', 'last_hour');
SELECT cod3_sync('readings');
LISTEN cod3;

-- Another bad reading.  The watch tells its listeners, and keeps the two rows that disagree.
INSERT INTO readings VALUES ('2025-01-13 00:01+00', 4, 'roof', 'celsius', 21.6);
SELECT cod3_sync('readings');
SELECT name, holds, evidence FROM cod3_watches WHERE name = 'one_room';

-- Nobody corrects this one, but an hour of good readings pushes it out of the window.
INSERT INTO readings
SELECT taken_at + interval '62 minutes', sensor, room, unit, value FROM readings
WHERE taken_at >= '2025-01-12 23:00+00' AND taken_at < '2025-01-13 00:00+00';
SELECT cod3_sync('readings');
SELECT name, holds, evidence FROM cod3_watches WHERE name = 'one_room';

-- The window has healed, and history tells the story.  The bad row is still in the table.
SELECT change, lhs, rhs, evidence FROM cod3_history('readings', 'last_hour') WHERE rhs = 'room';
SELECT holds, rows_checked, error FROM cod3_check('readings', 'sensor -> room');
