-- The tables of parallel_scan.pl.
CREATE EXTENSION citext;
SELECT setseed(0.19);

-- The leader would be done with so small a table before a worker has started.
CREATE FUNCTION head_start(id int) RETURNS bool IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
    IF id = 1 THEN
        PERFORM pg_sleep(coalesce(current_setting('test.pause', true)::float8, 0));
    END IF;
    RETURN true;
END $$;
CREATE FUNCTION unsafe(id int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN id > 5; END';

CREATE FUNCTION checked_in_parallel() RETURNS float8 STABLE PARALLEL SAFE LANGUAGE plpgsql
AS $$ BEGIN RETURN (cod3_check('plain', 'a -> broken')).error; END $$;

-- The minimal dependencies with at most one field on the left.  A point is compared as text.
CREATE FUNCTION brute_force(rel regclass) RETURNS TABLE (lhs text[], rhs text) LANGUAGE plpgsql AS $$
DECLARE
    names text[] := ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = rel AND attnum > 0 AND NOT attisdropped);
    rows text := format('(SELECT %s FROM %s) AS r',
        (SELECT string_agg(n || CASE n WHEN 'place' THEN '::text' ELSE '' END, ', ') FROM unnest(names) n), rel);
    name text;
    holds bool;
BEGIN
    FOREACH rhs IN ARRAY names LOOP
        EXECUTE format('SELECT count(*) = 1 FROM (SELECT DISTINCT %I FROM %s) AS d', rhs, rows) INTO holds;
        lhs := '{}';
        IF holds THEN
            RETURN NEXT;
            CONTINUE;
        END IF;
        FOREACH name IN ARRAY array_remove(names, rhs) LOOP
            EXECUTE format('SELECT NOT EXISTS (SELECT FROM (SELECT DISTINCT %1$I, %2$I FROM %3$s) AS d
                                               GROUP BY %1$I HAVING count(*) > 1)', name, rhs, rows) INTO holds;
            lhs := ARRAY[name];
            IF holds THEN
                RETURN NEXT;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- Single rows, far apart, break a -> broken, make "token" no key and keep "late" from being constant.
CREATE TABLE plain AS
SELECT id, a, a / 3 AS b, a / 2 + (id = 7001)::int AS broken, nullif(a % 4, 0)::text AS sparse,
       md5((id % 11990)::text) AS token, CASE WHEN id = 11999 THEN 'x' END AS late, NULL::int AS nothing
FROM (SELECT id, (random() * 500)::int AS a FROM generate_series(1, 12000) id) AS r;
DELETE FROM plain WHERE id BETWEEN 3000 AND 4000;

CREATE TABLE changing AS SELECT id, a, b FROM plain;
CREATE VIEW computed AS SELECT id, a + b AS sum, upper(token) AS token, b, a FROM plain WHERE a % 7 <> 3 OR id = 1;
CREATE VIEW joined AS SELECT id, p.a, c.b FROM plain p JOIN changing c USING (id);

-- Equal values are spelled differently from one stretch of rows to the next.
CREATE TYPE pair AS (n numeric, t text);
CREATE TABLE odd_types AS
SELECT id, a, round(a, id / 500) AS amount, (CASE WHEN id / 300 % 2 = 0 THEN 'k' ELSE 'K' END || a)::citext AS word,
       (a || repeat(' ', id / 700))::bpchar AS padded, (a * CASE WHEN id > 1500 THEN -1 ELSE 1 END::float8) * 0 AS zero,
       a::bit(8) AS bits, point(a, 0.1::float8 + 0.2::float8 * (a % 2)) AS place, (round(a, id % 3), 'x')::pair AS pair,
       interval '1 day' * a * (id % 2) + interval '24 hours' * a * (1 - id % 2) AS span
FROM (SELECT id, (random() * 200)::int AS a FROM generate_series(1, 3000) id) AS r;

-- One partition is empty, one has its columns in another order, and one is partitioned again.
CREATE TABLE parted (id int, a int, b int, broken int) PARTITION BY RANGE (id);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (1) TO (3000);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES FROM (3000) TO (4000);
CREATE TABLE parted_3 (broken int, gone text, b int, a int, id int);
ALTER TABLE parted_3 DROP gone;
ALTER TABLE parted ATTACH PARTITION parted_3 FOR VALUES FROM (4000) TO (7000);
CREATE TABLE parted_4 PARTITION OF parted DEFAULT PARTITION BY HASH (a);
CREATE TABLE parted_5 PARTITION OF parted_4 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_6 PARTITION OF parted_4 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT id, a, b, broken FROM plain;
CREATE INDEX ON parted_3 (a);
ANALYZE parted;
CREATE VIEW recent AS SELECT * FROM parted WHERE id < 7000 + length(current_database()) * 0;
CREATE VIEW indexed_part AS SELECT * FROM parted WHERE a = 17;
UPDATE parted SET a = 17, b = 5, broken = 8 WHERE id = 1;

CREATE TABLE parent AS SELECT id, a, b FROM plain WHERE id < 2000;
CREATE TABLE child (extra text) INHERITS (parent);
INSERT INTO child SELECT id, a, b + (id = 9000)::int FROM plain WHERE id >= 2000;

-- Paths come and go, and have keys that need quotes.
CREATE TABLE documents AS
SELECT id, jsonb_build_object('n', round(a, id / 4000), 'half', (a / 2)::text, 'in ' || id / 2500, a, '', b,
                              'a.b"[*]', jsonb_build_object('(', CASE WHEN a % 2 = 0 THEN to_jsonb(b) ELSE to_jsonb(b::text) END),
                              'items', (SELECT jsonb_agg(jsonb_build_object('k', a + i, 'v', (a + i) / 2))
                                        FROM generate_series(1, a % 4) i)) AS doc,
       json_build_object('a', a, 'b', b, 'c', a % 5 = 0) AS text_doc
FROM plain WHERE id % 3 = 1;
CREATE TABLE long_arrays AS
SELECT id, (SELECT jsonb_agg(CASE WHEN i % 1000 = 0 THEN jsonb_build_object('k', i + id, 'v', (i + id) / 2) END)
            FROM generate_series(1, CASE WHEN id % 500 = 0 THEN 70000 ELSE 1 END) i) AS doc
FROM generate_series(1, 2000) id;

CREATE TABLE long AS
SELECT id, md5((id % 99990)::text) AS token, id / 4 AS basket, id % 4 AS line, hashint4(id / 4) & 255 AS customer
FROM generate_series(1, 100000) id;

CREATE TABLE large_values AS
SELECT id, a, CASE WHEN a % 100 = 0 THEN repeat(a::text, 100000) ELSE a::text END AS body, id / 2 AS half
FROM plain WHERE id < 3000;

CREATE ROLE reader;
CREATE ROLE unsafe_reader;
CREATE TABLE secured AS
SELECT id, a, CASE WHEN id % 10 = 0 THEN -id ELSE b END AS b, token, CASE WHEN id % 10 <> 0 THEN 'reader' END AS owner
FROM plain;
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON secured TO reader USING (owner = current_user);
CREATE POLICY unsafe ON secured TO unsafe_reader USING (unsafe(id));
GRANT SELECT (id, a, b) ON secured TO reader, unsafe_reader;

-- Functions are unsafe unless they are marked.
SET client_min_messages = warning;
CREATE TYPE code;
CREATE FUNCTION code_in(cstring) RETURNS code IMMUTABLE STRICT LANGUAGE internal AS 'int4in';
CREATE FUNCTION code_out(code) RETURNS cstring IMMUTABLE STRICT LANGUAGE internal AS 'int4out';
CREATE TYPE code (INPUT = code_in, OUTPUT = code_out, LIKE = int4);
CREATE TYPE holder AS (codes code[]);
CREATE TABLE unsafe_types AS
SELECT id, a::text::code AS bare, ARRAY[a::text::code] AS listed, ROW(ARRAY[a::text::code])::holder AS nested FROM plain;
