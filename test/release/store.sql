-- Stores one of everything that users keep.  This must stay valid in release 0.1.0.

CREATE EXTENSION cod3;
CREATE TABLE readings (id int, at timestamptz, sensor text, room text, doc jsonb);
ALTER TABLE readings REPLICA IDENTITY FULL;
INSERT INTO readings
SELECT i, timestamptz '2026-01-01Z' + i * interval '1 min', 's' || i % 6, 'r' || i % 3,
       jsonb_build_object('kind', 'k' || i % 2, 'level', i % 5)
FROM generate_series(1, 120) i;

SELECT cod3_attach('readings', max_lhs => 3, nulls => 'distinct', filter => 'id > 0');
SELECT cod3_attach('readings', 'recent', exclude => '{id}', window_by => 'at', window_size => '1 hour',
                   window_end => 'latest', slide => '10 min');
SELECT cod3_attach('readings', 'cleaner', fields => '{sensor, room}', clean => true,
                   clean_rules => '{sensor -> room}');
SELECT cod3_attach('readings', 'decoded', fields => '{id, sensor, room}', capture => 'logical');
SELECT cod3_alter('readings', 'recent', alpha => 0.25, hidden => '{room}');
SELECT cod3_watch('readings', 'rooms', 'sensor -> room');
SELECT cod3_watch('readings', 'ids', 'unique(id)', max_error => 0.1);
SELECT cod3_watch('readings', 'shape', 'schema');
SELECT cod3_sync();
CREATE TABLE moment AS SELECT clock_timestamp() AS at;

INSERT INTO readings VALUES (121, '2026-01-01 02:15Z', 's1', 'attic', '{"kind": "k1", "note": "moved"}');
SELECT cod3_sync();

-- Users' views and indexes pin the functions' signatures.
CREATE VIEW dependencies AS SELECT * FROM cod3_fds('readings');
CREATE VIEW violations AS SELECT * FROM cod3_violations('readings', 'sensor -> room');
CREATE VIEW repairs AS SELECT * FROM cod3_repairs('readings', rules => '{sensor -> room}');
CREATE VIEW cleaned AS SELECT * FROM cod3_cleaned(NULL::readings, rules => '{sensor -> room}');
CREATE VIEW logged AS SELECT * FROM cod3_repair_log;
CREATE VIEW paths AS SELECT field, type, support FROM cod3_schema('readings', 'default');
CREATE VIEW clusters AS SELECT * FROM cod3_profile('readings', 'recent', as_of => '2026-01-01 02:00Z');
CREATE INDEX ON readings (cod3_time(doc -> 'at'));

-- A table with large values, whose rows release 0.1.0 queues in a form of its own.
CREATE TABLE files (id int, body text);
ALTER TABLE files ALTER body SET STORAGE EXTERNAL;
SELECT cod3_attach('files');
SELECT cod3_sync();
