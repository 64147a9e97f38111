-- Every value of random documents is in exactly one cell, under its own path, also in rows that come later.
\ir helpers/flatten.sql
SELECT plan(24);

CREATE FUNCTION pick(choices anyarray) RETURNS anyelement LANGUAGE sql
AS 'SELECT choices[1 + floor(random() * cardinality(choices))::int]';

CREATE FUNCTION random_key() RETURNS text
RETURN pick(ARRAY['a', 'A', 'b', 'id', 'ID', '_id', 'n', 'a.b', 'a_b', 'aB', '', ' ', '*', '$', '[*]', 'x: integer', '0',
                  'it''s', 'say "x"', 'back\slash', E'new\nline', 'имя', '名前', 'select', 'xmin', 'value', 'remainder',
                  'row_id', 'a_position', 'a_text', 'pkey', repeat('long', 20), repeat('long', 20) || 'er', repeat('ж', 40)]);

CREATE FUNCTION random_scalar(sort int) RETURNS jsonb
RETURN CASE sort
    WHEN 0 THEN to_jsonb(2 + floor(random() * 900)::int)
    WHEN 1 THEN to_jsonb((2 + floor(random() * 900))::text)
    WHEN 2 THEN to_jsonb(round(2 + random()::numeric * 900, 2))
    WHEN 3 THEN to_jsonb(random() < 0.5)
    WHEN 4 THEN to_jsonb(date '2024-01-01' + floor(random() * 300)::int)
    WHEN 5 THEN to_jsonb(timestamptz '2024-01-01' + floor(random() * 1e7) * interval '1 s')
    WHEN 6 THEN to_jsonb(md5(random()::text)::uuid)
    WHEN 7 THEN jsonb_build_object(pick('{$numberLong,$numberInt}'::text[]), (2 + floor(random() * 900))::text)
    WHEN 8 THEN jsonb_build_object('$oid', left(md5(random()::text), 24))
    WHEN 9 THEN to_jsonb(pick(ARRAY['{"a": 1,  "a": 2}', '[1, 2]']))
    WHEN 10 THEN '123456789012345678901234567890'
    ELSE to_jsonb(pick(ARRAY['', 'N/A', 'unknown', 'word', 'it''s', 'null'])) END;

-- A template has a sort of scalar at each leaf, and writes a map as {"{}": template}.
CREATE FUNCTION random_template(depth int, choice float8) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN depth = 0 OR choice < 0.55 THEN to_jsonb(floor(random() * 12)::int)
                WHEN choice < 0.72 THEN jsonb_build_array(random_template(depth - 1, random()))
                WHEN choice < 0.78 THEN jsonb_build_object('{}', random_template(depth - 1, random()))
                ELSE (SELECT jsonb_object_agg(random_key(), random_template(depth - 1, random())) FROM generate_series(1, 5)) END;
END $$;

-- With the chance "noise", any part is something else altogether.
CREATE FUNCTION random_value(template jsonb, noise float8) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF random() < noise THEN
        RETURN CASE WHEN random() < 0.3 THEN pick('{"null","{}","[]","[null,[]]"}'::jsonb[])
                    ELSE random_value(random_template(1, random()), 0) END;
    END IF;
    RETURN CASE WHEN jsonb_typeof(template) = 'number' THEN random_scalar(template::int)
                WHEN jsonb_typeof(template) = 'array' THEN
                    (SELECT coalesce(jsonb_agg(random_value(template -> 0, noise)), '[]')
                     FROM generate_series(1, floor(random() * 3)::int))
                WHEN template ? '{}' THEN jsonb_build_object(
                    (1000 + floor(random() * 50))::text, random_value(template -> '{}', noise), 'fixed', random_scalar(0))
                ELSE (SELECT coalesce(jsonb_object_agg(CASE WHEN random() < noise THEN random_key() ELSE key END,
                                                       random_value(value, noise)), '{}')
                      FROM jsonb_each(template) WHERE random() < 0.95) END;
END $$;

CREATE FUNCTION random_documents(templates jsonb[], count int, noise float8) RETURNS SETOF jsonb LANGUAGE sql AS $$
    SELECT CASE WHEN jsonb_typeof(doc) = 'object' AND cardinality(templates) > 1
                THEN doc || jsonb_build_object('type', random_value('0', 1)) ||
                     CASE WHEN random() < noise THEN '{}' ELSE jsonb_build_object('type', 'kind ' || kind) END
                ELSE doc END
    FROM (SELECT kind, random_value(templates[kind], noise) AS doc
          FROM (SELECT 1 + i % cardinality(templates) AS kind FROM generate_series(1, count) i) k OFFSET 0) d $$;

CREATE TABLE seen (role text, statement text);

CREATE FUNCTION trial(seed int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    materialize bool := seed % 2 = 0;
    source text := (ARRAY['keyed', 'unkeyed', 'view', 'partitioned'])[1 + seed / 2 % 4];
    templates jsonb[];
    other jsonb;
    fill text := 'INSERT INTO t (doc, "Other") SELECT doc, random_value($2, $4) FROM random_documents($1, $3, $4) doc';
BEGIN
    PERFORM setseed(seed / 100.0);
    templates := array(SELECT random_template(3, CASE WHEN seed % 3 = 0 THEN 0.5 + random() / 2 ELSE 1 END)
                       FROM generate_series(1, 1 + seed % 3));
    other := random_template(1, random());
    DROP TABLE IF EXISTS t CASCADE;
    EXECUTE format('CREATE TABLE t (n serial, doc jsonb, "Other" json) %s',
                   CASE source WHEN 'partitioned' THEN 'PARTITION BY HASH (n)' END);
    IF source = 'partitioned' THEN
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    ELSIF source = 'keyed' THEN
        ALTER TABLE t ADD id serial PRIMARY KEY;
    END IF;
    CREATE VIEW v AS SELECT n, doc FROM t;
    EXECUTE fill USING templates, other, 45, 0.015;
    PERFORM plan_flat(CASE source WHEN 'view' THEN 'v' ELSE 't' END::regclass, materialize);
    EXECUTE fill USING templates, other, 25, 0.3;
    PERFORM run_flat();
    INSERT INTO seen SELECT role, statement FROM planned;
    RETURN loses_nothing(format('SELECT n, to_jsonb(s) - ''{n,id}''::text[] FROM %s s', CASE source WHEN 'view' THEN 'v' ELSE 't' END),
                         format('seed %s: %s as %s', seed, source, CASE WHEN materialize THEN 'tables' ELSE 'views' END));
END $$;

SELECT format('SELECT trial(%s)', seed) FROM generate_series(1, 23) seed \gexec

SELECT is_empty($$
    SELECT * FROM unnest('{cod3_to_bigint,cod3_to_numeric,cod3_to_boolean,cod3_to_date,cod3_to_timestamptz,cod3_to_uuid,
                           CASE WHEN,except_keys,e3.value,IS NOT TRUE}'::text[]) piece
    WHERE NOT EXISTS (SELECT FROM seen WHERE strpos(statement, piece) > 0)$$,
    'the trials met every type, misfits, maps, deep children and kinds');

SELECT * FROM finish();
