-- The statements of cod3_repairs do what they say, and cod3_cleaned foresees the result.
\ir helpers/cleaning.sql
BEGIN;
SELECT plan(169);

-- Three tests, on a table whose repairs change so many cells.
CREATE FUNCTION repairs_work(rel regclass, rules text[], cells bigint, description text)
RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS foreseen, statements;
    EXECUTE format('CREATE TABLE foreseen AS SELECT c::text FROM cod3_cleaned(NULL::%s, rules => %L) c', rel, rules);
    CREATE TABLE statements AS SELECT statement FROM cod3_repairs(rel, rules => rules);
    RETURN NEXT is(run_all('TABLE statements'), cells, description || ': each statement changes its row');
    RETURN NEXT bag_eq(format('SELECT c::text FROM %s c', rel), 'TABLE foreseen', description || ': as foreseen');
    RETURN NEXT is(run_all('TABLE statements'), 0::bigint, description || ': and only once');
END $$;

CREATE TYPE mood AS ENUM ('sad', 'it''s fine');
CREATE DOMAIN humour AS mood;
CREATE DOMAIN short AS varchar(5) NOT NULL;
CREATE TYPE pair AS (n int, t text);
-- The bad value is the left side as well, unless it is a placeholder, which no repair goes through.
CREATE FUNCTION type_works(type text, good text, bad text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS "Odd ""Table""";
                    CREATE TABLE "Odd ""Table""" (dropped int, "the key" %1$s, "select" %1$s);
                    ALTER TABLE "Odd ""Table""" DROP dropped;
                    INSERT INTO "Odd ""Table""" VALUES (%4$L, %2$L), (%4$L, %2$L), (%4$L, %3$L)',
                   type, good, bad, CASE WHEN bad IN ('', 'NaN') THEN good ELSE bad END);
    RETURN NEXT is(count_of(query), 3::bigint, type || ': the query of a violation')
    FROM cod3_violations('"Odd ""Table"""', 'the key -> select');
    RETURN QUERY SELECT repairs_work('"Odd ""Table"""', '{the key -> select}', 1, type);
END $$;
SET datestyle = 'SQL, DMY';
SET extra_float_digits = -3;
SELECT type_works(type, good, bad) FROM (VALUES
    ('text', $$O'Brien \ "x" %s $1$$, $$'; DROP TABLE t; --\$$), ('text', 'Zürich', ''), ('char(4)', 'a', 'b '),
    ('short', 'a', 'b'), ('int', '-1', '-2'), ('numeric(6,2)', '1.50', 'NaN'), ('real', '0.1', '-Infinity'),
    ('float8', '0.30000000000000004', '0.3'), ('bool', 't', 'f'), ('date', '2020-01-02', 'infinity'),
    ('timestamptz', '2020-01-02 03:04:05.678+09', '2020-02-01'), ('interval', '-1 day +02:00', '1 mon'),
    ('bytea', '\x005c27', '\x'), ('uuid', gen_random_uuid()::text, gen_random_uuid()::text), ('bit(3)', '101', '001'),
    ('mood', 'it''s fine', 'sad'), ('humour', 'sad', 'it''s fine'), ('pair', '(1,"a,b")', '(,)'),
    ('text[]', '{a,"b\\c",NULL}', '{}'), ('point', '(1,2)', '(3,4)'), ('inet', '::1', '10.0.0.0/8'),
    ('int4range', '[1,5)', 'empty'), ('regclass', 'pg_class', 'pg_proc'), ('money', '1.50', '2'),
    ('jsonb', '"it''s \\"', '[1, {"a": 2}]'), ('json', '5', '"5"')
) AS types (type, good, bad);
RESET datestyle;
RESET extra_float_digits;

CREATE TABLE documents (id int PRIMARY KEY, k int, doc jsonb);
INSERT INTO documents SELECT i, 1, '{"a": {"it''s": {"0": "x\\y"}}, "keep": 1}' FROM generate_series(1, 3) i;
INSERT INTO documents VALUES (4, 1, '{"a": {"it''s": {"0": 7, "keep": 2}}}'), (5, 1, '{"keep": 3}'),
    (6, 1, '{"a": null}'), (7, 1, NULL), (8, 1, '{"a": {"it''s": {"0": null}}}');
CREATE TABLE texts AS SELECT id, k, doc::json FROM documents;
SELECT repairs_work(rel, ARRAY['k -> doc.a."it''s"."0"'], 5, 'a path in ' || rel)
FROM unnest('{documents,texts}'::regclass[]) AS rel;
SELECT is(doc, '{"a": {"it''s": {"0": "x\\y", "keep": 2}}}', 'the rest of a document stays') FROM documents WHERE id = 4;
UPDATE documents SET doc = '{"a": "scalar"}' WHERE id = 5;
SELECT is(run_all($$SELECT * FROM cod3_repairs('documents', rules => ARRAY['k -> doc.a."it''s"."0"'])$$), 0::bigint,
          'a value in a path''s way is not overwritten');

-- Without a key, the first of a row's repairs moves the row.
CALL create_addresses('t');
UPDATE t SET city = '?', state = NULL WHERE id = 40;
UPDATE t SET city = 'Bufalo' WHERE id = 44;
CREATE TABLE keyless AS TABLE t;
CREATE TABLE hidden AS TABLE t;
CREATE VIEW shown AS TABLE hidden;
CREATE MATERIALIZED VIEW frozen AS TABLE t;
CREATE TABLE parted (LIKE t) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE t;
SELECT is((SELECT string_agg(DISTINCT key, ' ') FROM cod3_repairs(rel::regclass), jsonb_object_keys(row_key) key),
          keys, 'the row_key of ' || rel)
FROM (VALUES ('t', 'id'), ('keyless', 'ctid'), ('parted', 'ctid tableoid'), ('shown', 'city id noise state zip'))
    AS cases (rel, keys);
SELECT results_eq($$SELECT count(*), count(statement) FROM cod3_repairs('frozen')$$,
                  $$VALUES (3::bigint, 0::bigint)$$, 'a materialized view has no statements');

CREATE VIEW merged AS SELECT DISTINCT * FROM t;
SELECT results_eq($$SELECT count(*), count(statement) FROM cod3_repairs('merged')$$,
                  $$VALUES (3::bigint, 0::bigint)$$, 'nor has a view that cannot be updated');

CREATE TABLE stale AS SELECT statement FROM cod3_repairs('t');
SAVEPOINT edit;
UPDATE t SET city = 'edited', state = 'edited' WHERE id IN (40, 44);
SELECT run_all('TABLE stale') AS changed \gset
ROLLBACK TO edit;
SELECT is(:changed, 0, 'a statement does nothing to a cell that has changed');

CREATE ROLE reader;
GRANT SELECT (zip, city) ON t TO reader;
SET ROLE reader;
SELECT refuses(call, '42501', call) FROM unnest(ARRAY[
    $$SELECT cod3_repairs('t')$$, $$SELECT cod3_rules('t')$$, $$SELECT cod3_relevance('t')$$,
    $$SELECT cod3_advice('t')$$, $$SELECT cod3_violations('t', 'zip -> state')$$,
    $$SELECT cod3_violations('t', 'zip -> city', filter => 'id < 5')$$,
    $$SELECT cod3_violations('keyless', 'zip -> nothing')$$,
    $$SELECT cod3_cleaned(NULL::t, rules => '{zip -> city}')$$]) AS call;
SELECT bag_eq($$SELECT row_key FROM cod3_repairs('t', rules => '{zip -> city}')$$,
              $$VALUES ('{"zip": 0, "city": "?"}'::jsonb), ('{"zip": 4, "city": "Bufalo"}')$$,
              'a key that the caller may not read stays hidden');
RESET ROLE;
GRANT SELECT ON t TO reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY later ON t USING (id > 40);
SET ROLE reader;
SELECT is(repairs_in($$cod3_repairs('t')$$), '44 city: Bufalo > Buffalo', 'row security hides a repair');
SELECT is(count(*), 960::bigint, 'and cleaned rows') FROM cod3_cleaned(NULL::t);
RESET ROLE;

SELECT repairs_work(rel, NULL, 3, rel::text) FROM unnest('{t,keyless,shown,parted}'::regclass[]) AS rel;

CREATE TABLE fixed (a int, b int, c int, twice int GENERATED ALWAYS AS (c * 2) STORED, PRIMARY KEY (a, b));
INSERT INTO fixed VALUES (1, 1, 1), (2, 1, 1), (3, 2, 2);
SELECT is(array(SELECT field FROM cod3_repairs('fixed', rules => '{-> b,-> c,-> twice}')), '{c}',
          'key columns and generated ones are not repaired');

-- Rows that differ only in a path that one of them lacks.
CREATE TABLE sorts (doc jsonb);
INSERT INTO sorts SELECT '{"k": 1, "v": "a"}' FROM generate_series(1, 9);
INSERT INTO sorts VALUES ('{"k": 1, "v": "b"}');
INSERT INTO sorts SELECT '{"k": 1, "v": "b", "sort": 2}' FROM generate_series(1, 5);
CREATE VIEW sorts_shown AS TABLE sorts;
SELECT repairs_work('sorts_shown', '{doc.k -> doc.v,doc.sort -> doc.v}', 1, 'a lacking path');

-- Once its b is filled, the first row looks like the second, whose a is backed by that b.
CREATE TABLE twins (k int, a text, b text);
INSERT INTO twins VALUES (1, 'y', NULL), (1, 'y', 'p');
INSERT INTO twins SELECT 1, 'x', NULL FROM generate_series(1, 9);
INSERT INTO twins SELECT 2, 'y', 'p' FROM generate_series(1, 30);
CREATE TABLE twin_paths AS
SELECT jsonb_build_object('k', k, 'in', jsonb_strip_nulls(jsonb_build_object('a', a, 'b', b))) AS doc FROM twins;
CREATE TABLE twins_hidden AS TABLE twins;
CREATE VIEW twins_shown AS TABLE twins_hidden;
SELECT repairs_work(rel, '{k -> a,k -> b,b -> a}', 10, 'a half-repaired row in ' || rel)
FROM unnest('{twins,twins_shown}'::regclass[]) AS rel;
SELECT repairs_work('twin_paths', '{doc.k -> doc.in.a,doc.k -> doc.in.b,doc.in.b -> doc.in.a}', 10,
                    'a half-repaired document');

CREATE TABLE scrambled (a int, b int, c int, d int);
CREATE FUNCTION any_order_works(rows int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    repairs text := $q$cod3_repairs('scrambled', NULL, '{a -> d,d -> a,d -> b,b -> d,c -> b}', 0.1)$q$;
    places tid[];
    sound text[];
BEGIN
    CALL fill_randomly('scrambled', rows);
    places := array(SELECT ctid FROM scrambled);
    EXECUTE format($q$SELECT array(SELECT ctid::text FROM scrambled EXCEPT SELECT row_key->>'ctid' FROM %s)$q$, repairs)
    INTO sound;
    PERFORM run_all(format('SELECT * FROM %s ORDER BY random()', repairs));
    RETURN bag_eq(format('SELECT ctid::text AS place FROM scrambled WHERE ctid = ANY(%L)', places), sound,
                  format('of %s random rows, just those with repairs change', rows));
END $$;
SELECT setseed(0.25) \gset
SELECT any_order_works(rows) FROM generate_series(50, 500, 50) AS rows;

CREATE TABLE slashes AS
SELECT 1 AS k, CASE i WHEN 1 THEN 'bad' ELSE 'good' END AS v, 'it''s\' AS "a'\", '{"\\": 1}'::jsonb AS doc
FROM generate_series(1, 5) i;
CREATE TABLE worded AS
SELECT (SELECT statement FROM cod3_repairs('slashes', rules => '{k -> v}', filter => filter)),
       (SELECT query FROM cod3_violations('slashes', 'k -> v', filter => filter)) AS violations,
       (SELECT query FROM cod3_check('slashes', 'doc."\\" -> v', filter => filter)) AS checked
FROM (VALUES ($$"a'\" = 'it''s\'$$)) AS given (filter);
SET standard_conforming_strings = off;
SELECT is(ARRAY[count_of(violations), count_of(checked), run_all('TABLE worded')], '{5,5,1}',
          'a filter''s backslash means the same without standard_conforming_strings') FROM worded;
RESET standard_conforming_strings;

CREATE TABLE quoted AS SELECT 1 AS k, jsonb_build_object('n', n) AS doc FROM unnest('{2,2,"\"2\""}'::jsonb[]) n;
SELECT is(found || ' > ' || suggested, '"2" > 2', 'a string is told from the number that it spells')
FROM cod3_repairs('quoted', rules => '{k -> doc.n}');

CREATE DOMAIN watched AS text;
CREATE TABLE guarded AS SELECT 1 AS k, v::watched FROM unnest('{a,a,b}'::text[]) v;
ALTER DOMAIN watched ADD CHECK (VALUE::int > 0) NOT VALID;
SELECT is(string_agg(v, ''), 'aaa', 'cod3_cleaned runs no checks of a domain')
FROM cod3_cleaned(NULL::guarded, rules => '{k -> v}');

CREATE TABLE bare AS SELECT FROM generate_series(1, 2);
SELECT is(count(*), 2::bigint, 'rows with no columns are kept') FROM cod3_cleaned(NULL::bare);

SELECT * FROM finish();
ROLLBACK;
