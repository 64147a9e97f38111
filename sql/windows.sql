-- Windows, history and replay, with the COD3 paper's study of how stable dependencies are.
SET TimeZone = UTC;
SET DateStyle = ISO;

CREATE TABLE readings (at timestamptz, sensor text, room text);
INSERT INTO readings VALUES
    ('2025-01-06 09:00Z', 's1', 'hall'), ('2025-01-06 09:10Z', 's2', 'hall'), ('2025-01-06 09:20Z', 's3', 'attic');

SELECT cod3_attach('readings', exclude => '{at}',
                   window_by => 'at', window_size => '1 hour', window_end => 'latest');
SELECT * FROM cod3_fds('readings');

-- A bad row breaks sensor -> room, and history has the two rows.
SELECT clock_timestamp() AS before \gset
INSERT INTO readings VALUES ('2025-01-06 09:30Z', 's1', 'attic');
SELECT * FROM cod3_fds('readings');

-- An hour later it has left the window, though not the table.
INSERT INTO readings VALUES
    ('2025-01-06 10:30Z', 's1', 'hall'), ('2025-01-06 10:40Z', 's2', 'hall'), ('2025-01-06 10:50Z', 's3', 'attic');
SELECT change, lhs, rhs, evidence FROM cod3_history('readings');
SELECT * FROM cod3_fds('readings', as_of => :'before');
SELECT field, change, old_type, new_type FROM cod3_schema_changes('readings');

-- A replay finds the same in the stored rows.
SELECT * FROM cod3_replay('readings', 'at', window_size => '1 hour', exclude => '{at}');

-- Times in documents.
CREATE TABLE events (doc jsonb);
CREATE INDEX ON events (cod3_time(doc -> 'at'));
SELECT cod3_attach('events', window_by => 'doc.at', window_size => '1 day', window_end => 'latest');
INSERT INTO events VALUES
    ('{"at": "2025-01-06T10:00:00+01:00"}'), ('{"at": 1736154000000}'), ('{"at": "06/01/2025"}');
SELECT doc -> 'at' AS written, cod3_time(doc -> 'at') AS read FROM events;
SELECT cod3_sync('events');
SELECT rows, unreadable_rows, unreadable_example FROM cod3_monitors WHERE rel = 'events'::regclass;

-- Times in a text column.  The stored rows settle their format, or else a message names the doubt.
CREATE TABLE sales (sold text, logged text, short text, serial text COLLATE "C");
INSERT INTO sales VALUES ('30/01/2025', 'Jan 30 10:00:00', '25/01/30', '9'), ('02/02/2025', 'Feb 2 10:00:00', '25/02/02', '10');
SELECT up_to, rows FROM cod3_replay('sales', 'sold', window_size => '7 days');
SELECT up_to FROM cod3_replay('sales', 'logged', window_size => '7 days');
SELECT up_to FROM cod3_replay('sales', 'logged', window_rows => 1);
SELECT up_to FROM cod3_replay('sales', 'short', window_rows => 1);
SELECT up_to FROM cod3_replay('sales', 'serial', window_rows => 1);

-- The number of dependencies over time, from history.
SELECT rows, fds, round(avg(fds) OVER so_far, 2) AS mean, round(stddev_pop(fds) OVER so_far, 2) AS deviation
FROM cod3_fd_counts('readings') WINDOW so_far AS (ORDER BY changed_at);

-- The dependencies that held longest, from history.  How long they did depends on the machine.
CREATE VIEW stability AS SELECT * FROM cod3_stability('readings');
SELECT lhs, rhs FROM stability ORDER BY held DESC LIMIT 5;

CREATE VIEW summary AS
SELECT (SELECT field FROM stability, unnest(lhs) AS field
        GROUP BY field ORDER BY sum(held) DESC, field LIMIT 1) AS commonest_left,
       (SELECT rhs FROM stability GROUP BY rhs ORDER BY sum(held) DESC, rhs LIMIT 1) AS commonest_right,
       (SELECT round((sum(held * cardinality(lhs)) / sum(held))::numeric, 2) FROM stability) AS mean_left_size;
TABLE summary;

-- The same from a replay of thirteen hours of stored rows.
CREATE TABLE air AS
SELECT timestamptz '2025-01-06 11:00Z' + n * interval '10 s' AS at,
       n / 40 % 3 AS pressure, n * n % 7 AS humidity, n / 4 % 5 AS wind, (n / 40 % 3 + n * n % 7) / 4 AS rain
FROM generate_series(0, 13 * 360 - 1) AS n;

CREATE TABLE steps AS
SELECT minutes, step, up_to::timestamptz AS at, fds, details
FROM unnest('{1,2,6,20}'::int[]) AS minutes,
     cod3_replay('air', 'at', window_size => minutes * interval '1 min', exclude => '{at}', details => true);

CREATE VIEW curves AS
SELECT minutes, at, fds, round(avg(fds) OVER so_far, 2) AS mean, round(stddev_pop(fds) OVER so_far, 2) AS deviation
FROM steps WINDOW so_far AS (PARTITION BY minutes ORDER BY step);
SELECT * FROM curves WHERE at = '2025-01-06 17:00Z' ORDER BY minutes;

CREATE VIEW spans AS
SELECT minutes, lhs, rhs, change, step AS first,
       lead(step, 1, (SELECT max(step) + 1 FROM steps))
           OVER (PARTITION BY minutes, lhs, rhs ORDER BY step) AS next
FROM steps, jsonb_each(details) AS changes(change, list), jsonb_to_recordset(list) AS fd(lhs text[], rhs text);

CREATE OR REPLACE VIEW stability AS
SELECT lhs, rhs, sum(next - first)::float8 / (SELECT max(step) FROM steps) AS held
FROM spans WHERE change = 'gained' AND minutes = 6 GROUP BY lhs, rhs;

SELECT lhs, rhs, round(held::numeric, 2) AS held FROM stability ORDER BY 3 DESC, 1, 2 LIMIT 5;
TABLE summary;

-- The shares add up to the mean number of dependencies.
SELECT (SELECT round(sum(held)::numeric, 6) FROM stability) = round(avg(fds), 6) AS agree
FROM steps WHERE minutes = 6;

-- A window ends now unless it is told otherwise, so on old rows it is empty.
CREATE TABLE archive AS SELECT date '2015-01-01' + i AS day FROM generate_series(1, 9) i;
SELECT cod3_attach('archive', window_by => 'day', window_size => '30 days');
SELECT * FROM cod3_fds('archive');
SELECT cod3_alter('archive', window_end => 'latest');
SELECT * FROM cod3_fds('archive');

DROP VIEW summary, stability, spans, curves;
DROP TABLE readings, events, sales, air, steps, archive;
