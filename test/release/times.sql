-- Stores results of cod3_time and cod3_ordinal in every way that a user can, for values that release
-- 0.1.0 misread.  This must stay valid in that release.

CREATE EXTENSION cod3;
CREATE EXTENSION amcheck;
CREATE ROLE keeper;
GRANT CREATE ON SCHEMA public TO keeper;
SET ROLE keeper;

CREATE TABLE events AS
SELECT to_jsonb(to_char(timestamp '2024-05-01' + i * interval '1 min',
                        (ARRAY['YYYY-MM-DD HH24:MI', 'YYYYMMDDHH24MI', 'DD-MON-YY HH24.MI.SS'])[1 + i % 3])) AS at
FROM generate_series(1, 300) i;

CREATE FUNCTION parsed(value jsonb) RETURNS timestamptz IMMUTABLE RETURN cod3_time(value);
CREATE FUNCTION quoted(value jsonb) RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    ASSERT current_user = 'keeper' OR current_query() !~ '^ALTER EXTENSION', 'runs as another role';
    RETURN public.parsed(value);
END $$;
CREATE OPERATOR @@@ (FUNCTION = cod3_time, RIGHTARG = jsonb);

CREATE INDEX ON events (cod3_time(at));
CREATE INDEX ON events (cod3_ordinal(at));
CREATE INDEX ON events (at) WHERE cod3_time(at) > '2000-01-01Z';
CREATE INDEX ON events (parsed(at));
CREATE INDEX ON events (quoted(at));
CREATE INDEX ON events ((@@@ at));
CREATE INDEX untouched ON events (at);
CREATE TABLE untouched_file AS SELECT pg_relation_filenode('untouched');

CREATE TABLE hashed (at jsonb) PARTITION BY HASH (at);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE INDEX ON hashed (cod3_time(at));
INSERT INTO hashed TABLE events;

CREATE VIEW instants AS SELECT at, cod3_time(at) AS instant FROM events;
CREATE MATERIALIZED VIEW kept AS TABLE instants;
CREATE INDEX ON kept (cod3_ordinal(at));

-- These two turn out to be one time.
CREATE TABLE twice (at jsonb);
INSERT INTO twice VALUES ('"202405011030"'), ('"2024-05-01 10:30"');
CREATE UNIQUE INDEX once ON twice (cod3_time(at));

CREATE TABLE ranged (at jsonb) PARTITION BY RANGE (cod3_time(at));
CREATE TABLE recent PARTITION OF ranged FOR VALUES FROM ('2000-01-01Z') TO (MAXVALUE);
CREATE TABLE other PARTITION OF ranged DEFAULT;
INSERT INTO ranged TABLE events;

CREATE TABLE derived (at jsonb CONSTRAINT is_past CHECK (cod3_time(at) < '2030-01-01Z'),
                      instant timestamptz GENERATED ALWAYS AS (cod3_time(at)) STORED);
INSERT INTO derived TABLE events;
CREATE STATISTICS spread ON (cod3_time(at)) FROM derived;

-- This index's function tries to add a table to the extension while that is updated.
CREATE FUNCTION add_table() RETURNS void LANGUAGE sql AS 'CREATE TABLE public.added ()';
CREATE FUNCTION creating(value jsonb) RETURNS timestamptz IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_query() ~ '^ALTER EXTENSION' AND to_regclass('public.added') IS NULL THEN
        PERFORM public.add_table();
    END IF;
    RETURN public.cod3_time(value);
END $$;
CREATE INDEX creates ON twice (creating(at));
