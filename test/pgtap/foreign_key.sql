-- The rule "foreign key" in one call, against plain SQL on seeded random rows.
CREATE EXTENSION citext;
SELECT plan(20);
SET jit = off;
SELECT setseed(0.17) \gset

CREATE TYPE tier AS ENUM ('t0', 't1', 't2', 't3', 't4', 't5', 't6', 't7', 't8', 't9');
CREATE DOMAIN small AS int;
CREATE FUNCTION pick() RETURNS int LANGUAGE sql RETURN CASE WHEN random() > 0.15 THEN floor(random() * 10) END;
CREATE FUNCTION some_json() RETURNS jsonb LANGUAGE sql
RETURN CASE WHEN random() < 0.2 THEN '["N/A", "", null, true, 1.5, 2.0, "03", [1], {"a": 1}]'::jsonb -> pick()
            WHEN random() < 0.3 THEN to_jsonb(pick()::text) ELSE to_jsonb(pick()) END;
CREATE VIEW random_rows AS
SELECT i AS id, pick() AS i, pick()::bigint * 3000000000 AS big, pick() / 2.0 AS n, pick()::float8 / 4 AS f, pick()::small AS d,
       'k' || pick() || repeat(' ', pick() / 8) AS t, ('k' || pick())::char(4) AS c, some_json() #>> '{}' AS digits,
       ((ARRAY['k', 'K'])[1 + i % 2] || pick())::citext AS ci, md5(pick()::text)::uuid AS u, upper(md5(pick()::text)::uuid::text) AS ut,
       date '2024-01-01' + pick() AS day, timestamp '2024-01-01' + pick() * interval '12 hours' AS ts,
       (date '2024-01-01' + pick())::text AS dayt, ('t' || pick())::tier AS e, ('10.0.0.' || pick())::inet AS ip,
       ARRAY[pick(), pick()] AS element,
       jsonb_build_object('a', some_json(), 'ids', CASE WHEN i % 9 = 0 THEN some_json() ELSE jsonb_build_array(some_json(), some_json()) END,
                          'items', jsonb_build_array(jsonb_build_object('a', pick(), 'b', pick(), 'c', ARRAY[pick(), pick()]), 7)) AS doc
FROM generate_series(1, 80) i;
CREATE TABLE t AS TABLE random_rows;
CREATE TABLE p AS SELECT * FROM random_rows LIMIT 8;

CREATE FUNCTION scalar(j jsonb) RETURNS text LANGUAGE sql RETURN CASE WHEN jsonb_typeof(j) NOT IN ('array', 'object') THEN j #>> '{}' END;
CREATE FUNCTION members(j jsonb) RETURNS SETOF jsonb LANGUAGE sql
AS $$SELECT jsonb_array_elements(CASE jsonb_typeof(j) WHEN 'array' THEN j END)$$;
CREATE FUNCTION number(t text, misfit numeric) RETURNS numeric LANGUAGE sql
RETURN CASE WHEN t ~ '^[0-9.]+$' THEN t::numeric WHEN t IS NOT NULL THEN misfit END;

-- The fields of a rule, the same as SQL, and what gives a row for each element.
CREATE TABLE cases (fields text, keys text, ours text[], theirs text[], members text DEFAULT '');
INSERT INTO cases (fields, keys) VALUES
    ('i', 'i'), ('big', 'big'), ('i', 'n'), ('n', 'i'), ('n', 'n'), ('f', 'f'), ('f', 'n'), ('d', 'i'), ('t', 't'), ('c', 'c'), ('ci', 'ci'),
    ('u', 'u'), ('day', 'ts'), ('ts', 'day'), ('e', 'e'), ('ip', 'ip'), ('element', 'element'), ('i, t', 'd, t'), ('ci, i', 'ci, i');
UPDATE cases SET ours = string_to_array('t.' || replace(fields, ', ', ',t.'), ','), theirs = string_to_array('p.' || replace(keys, ', ', ',p.'), ',');
INSERT INTO cases VALUES
    ('t', 'c', '{rtrim(t.t)}', '{p.c::text}', ''), ('ut', 'u', '{t.ut::uuid}', '{p.u}', ''), ('u', 'ut', '{t.u}', '{p.ut::uuid}', ''),
    ('dayt', 'day', '{t.dayt::date}', '{p.day}', ''), ('digits', 'i', '{"number(t.digits, -1)"}', '{p.i}', ''),
    ('i', 'digits', '{t.i}', '{"number(p.digits, -2)"}', ''), ('doc.a', 'i', $${"number(scalar(t.doc->'a'), -1)"}$$, '{p.i}', ''),
    ('doc.a', 'doc.a', $${scalar(t.doc->'a')}$$, $${scalar(p.doc->'a')}$$, ''),
    ('doc.ids[*]', 'i', '{"number(scalar(m), -1)"}', '{p.i}', $$, members(t.doc->'ids') m$$),
    ('element[*]', 'i', '{m}', '{p.i}', ', unnest(t.element) m'),
    ('doc.items[*].c[*]', 'i', '{scalar(m)::int}', '{p.i}', $$, members(t.doc->'items') o, members(o->'c') m$$),
    ('doc.items[*].a, t, doc.items[*].b', 'i, t, d', $${(m->>'a')::int, t.t, (m->>'b')::int}$$, '{p.i, p.t, p.d}', $$, members(t.doc->'items') m$$);

CREATE FUNCTION count_of(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) q', query) INTO result;
    RETURN result;
END $$;

CREATE TABLE trials AS
SELECT rule, nulls, filter, count_of(checked) AS checked, count_of(format('%s AND NOT EXISTS (SELECT FROM p WHERE %s)', checked, matches)) AS orphans
FROM cases, (VALUES ('ignore', NULL), ('equal', 'id % 2 = 0'), ('distinct', 'element[1] < 8')) v (nulls, filter),
     format('foreign key (%s) references p (%s)', fields, keys) AS rule,
     LATERAL (SELECT string_agg(format(CASE nulls WHEN 'equal' THEN '%s IS NOT DISTINCT FROM %s' ELSE '%s = %s' END, a, b), ' AND ') AS matches,
                     format('SELECT FROM t %s WHERE %s AND %s', members, coalesce(filter, 'true'),
                            string_agg(CASE nulls WHEN 'ignore' THEN a || ' IS NOT NULL' ELSE 'true' END, ' AND ')) AS checked
              FROM unnest(ours, theirs) u (a, b)) s;

SELECT is((SELECT count(*) FROM trials WHERE orphans > 0), 93::bigint, 'every trial has orphans');
SELECT cmp_ok((SELECT count(*) FROM trials WHERE orphans < checked), '>', 80::bigint, 'and nearly every one has matches');
SELECT bag_eq('SELECT rule, nulls, rows_checked, violating_rows, holds, error FROM trials, cod3_check(''t'', rule, filter, nulls)',
              'SELECT rule, nulls, checked, orphans, orphans = 0 AS holds, orphans::float8 / checked FROM trials', 'the counts are those of SQL');
SELECT bag_eq('SELECT rule, nulls, count_of(query) FROM trials, cod3_check(''t'', rule, filter, nulls)',
              'SELECT rule, nulls, orphans FROM trials', 'the query returns the orphans');
CREATE TABLE listed AS SELECT rule, t.nulls, v.* FROM trials t, cod3_violations('t', rule, filter => filter, nulls => t.nulls) v;
SELECT bag_eq('SELECT rule, nulls, sum(rows)::bigint FROM listed GROUP BY 1, 2', 'SELECT rule, nulls, orphans FROM trials', 'all are listed');
SELECT is_empty('SELECT * FROM listed WHERE rows IS DISTINCT FROM count_of(query)', 'and each value has a query for its rows');

CREATE TABLE "odd (\" ("the, key" int);
CREATE TABLE few AS SELECT * FROM (VALUES ('1'), ('x''y'), ('2'), ('02'), (''), (NULL)) v (a);
INSERT INTO "odd (\" VALUES (1);
SELECT results_eq($$SELECT lhs_values, rows FROM cod3_violations('few', 'FOREIGN  KEY(a)REFERENCES public."odd (\"("the, key")')$$,
                  $$VALUES ('{"a": 2}'::jsonb, 2::bigint), ('{"a": "x''y"}', 1), ('{"a": ""}', 1)$$, 'the worst comes first, and a blank is an orphan');
SELECT results_eq($$SELECT holds FROM unnest('{0.79, 0.8}'::float8[]) e, cod3_check('few', 'foreign key (a) references "odd (\" ("the, key")', max_error => e)$$,
                  'VALUES (false), (true)', 'max_error is a rate of orphans');
SELECT is(holds, true, 'a table may refer to itself') FROM cod3_check('t', 'foreign key (i) references t (id)', 'i > 0');
SELECT is(holds, NULL, 'nothing checked is not known to hold') FROM cod3_check('t', 'foreign key (i) references p (i)', 'false');
SELECT is(holds, NULL, 'nor is an array that no row has') FROM cod3_check('t', 'foreign key (doc.gone[*]) references p (i)');

SELECT throws_ok(format('SELECT cod3_check(''t'', %L)', rule), code, NULL, rule) FROM (VALUES
    ('foreign key (i) references p', '22023'), ('foreign key (i, n) references p (i)', '22023'),
    ('foreign key (doc.ids[*], element[*]) references p (i, n)', '22023'), ('foreign key (i) references nothing (i)', '42P01'),
    ('foreign key (i[*]) references p (i)', '42703'), ('foreign key (doc.gone) references p (i)', '42703'),
    ('foreign key (i) references p (u)', '42804')) v (rule, code);

BEGIN;
CREATE ROLE cod3_key_reader;
GRANT SELECT ON t TO cod3_key_reader;
GRANT SELECT (i) ON p TO cod3_key_reader;
SET ROLE cod3_key_reader;
SELECT lives_ok($$SELECT count_of(query) FROM cod3_check('t', 'foreign key (i) references p (i)')$$, 'SELECT on the key is enough');
SELECT throws_ok($$SELECT cod3_check('t', 'foreign key (i) references p (d)')$$, '42501', NULL, 'and is needed');
SELECT * FROM finish();
ROLLBACK;
